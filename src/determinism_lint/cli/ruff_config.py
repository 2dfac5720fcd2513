"""Defines `determinism-lint ruff-config`."""

import click

from determinism_lint import checker
from determinism_lint.cli.options import settings_flags
from determinism_lint.cli.terminal import warn
from determinism_lint.integrations.ruff import ruff_settings
from determinism_lint.project.discovery import discover
from determinism_lint.project.settings import SettingsFinder


@click.command("ruff-config")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@settings_flags
def ruff_config(paths: tuple[str, ...], finder: SettingsFinder) -> None:
    """Print a settings file for `ruff check --config`.

    It bans the catalog's plain names in the files that hold nothing but workflow code.
    """
    files = checker.workflow_only_files(discover(paths or ["."], finder), finder)
    if not files:
        warn("no file holds only workflow code, so ruff will check nothing with these settings")
    # As bytes, because TOML is UTF-8 whatever the locale is.
    click.echo(ruff_settings(files, finder).encode(), nl=False)
