"""Defines the flags that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from determinism_lint.findings import WORST_FIRST
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.project.settings_file import WrittenSettings

TEXT_FORMATS = ("full", "concise")
_FORMATS = (*TEXT_FORMATS, "json", "sarif", "github", "gitlab")

diff_flag = click.option("--diff", is_flag=True, help="Print the rewrite as a patch and write nothing.")
format_flag = click.option("--output-format", type=click.Choice(_FORMATS), default="full", help="The report's format.")
exit_zero_flag = click.option("--exit-zero", is_flag=True, help="Exit with 0 even when findings remain.")
no_cache_flag = click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
min_impact_flag = click.option(
    "--min-impact",
    type=click.Choice(WORST_FIRST),
    metavar="LEVEL",
    help=f"Report only this impact and worse ones. Worst first: {', '.join(WORST_FIRST)}.",
)
_FLAGS = (
    click.option("--select", multiple=True, metavar="CODES", help="Run only these rules: codes, prefixes or ALL."),
    click.option("--extend-select", multiple=True, metavar="CODES", help="Run these rules as well."),
    click.option("--ignore", multiple=True, metavar="CODES", help="Switch these rules off."),
    click.option("--exclude", multiple=True, metavar="GLOBS", help="Skip these paths instead of the usual ones."),
    click.option("--extend-exclude", multiple=True, metavar="GLOBS", help="Skip these paths as well."),
    click.option("--force-exclude/--no-force-exclude", default=None, help="Skip excluded paths even when named."),
    click.option("--config", metavar="FILE", help="Take the settings from this TOML file."),
    click.option("--isolated", is_flag=True, help="Ignore every settings file."),
)


def settings_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags, and hands the command a `finder` in their place."""

    @wraps(command)
    def with_finder(*, config: str | None, isolated: bool, force_exclude: bool | None, **arguments: Any) -> None:
        if config is not None and isolated:
            raise click.UsageError("--config and --isolated exclude each other.")
        select, exclude = arguments.pop("select"), arguments.pop("exclude")
        overrides = WrittenSettings(
            select=_items(select) if select else None,
            extend_select=_items(arguments.pop("extend_select")),
            ignore=_items(arguments.pop("ignore")),
            min_impact=arguments.pop("min_impact", None),
            exclude=_items(exclude) if exclude else None,
            extend_exclude=_items(arguments.pop("extend_exclude")),
            force_exclude=force_exclude,
        )
        command(finder=SettingsFinder(overrides, config=config, isolated=isolated), **arguments)

    decorated: Callable[..., None] = with_finder
    for flag in reversed(_FLAGS):
        decorated = flag(decorated)
    return decorated


def _items(values: tuple[str, ...]) -> tuple[str, ...]:
    """Splits at commas. An empty item stays, to be refused: `--select "$UNSET"` must not pass by checking nothing."""
    return tuple(item.strip() for value in values for item in value.removesuffix(",").split(","))
