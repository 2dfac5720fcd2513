"""Defines `determinism-lint server`."""

from importlib.util import find_spec

import click

from determinism_lint.cli.options import min_impact_flag
from determinism_lint.errors import UsageError
from determinism_lint.project.settings_file import WrittenSettings


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False, help="Some editors always pass it.")
@min_impact_flag
def server(min_impact: str | None) -> None:
    """Run the language server on standard input and output."""
    if find_spec("pygls") is None:
        raise UsageError('the language server needs the `lsp` extra: run `pip install ".[lsp]"` in the linter\'s clone')
    from determinism_lint.integrations.lsp.server import create_server

    create_server(WrittenSettings(min_impact=min_impact)).start_io()
