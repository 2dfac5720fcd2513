"""Defines `determinism-lint rule`."""

import sys

import click

from determinism_lint.cli.terminal import show_lines
from determinism_lint.descriptions import RULES
from determinism_lint.errors import UsageError


@click.command()
@click.argument("code", required=False)
def rule(code: str | None) -> None:
    """Explain a rule, given its code or name, or list all rules."""
    if code is None:
        width = max(len(entry.name) for entry in RULES.values())
        show_lines(f"{click.style(it.code, bold=True)}  {it.name:{width}}  {it.summary}" for it in RULES.values())
        return
    entry = RULES.get(code.upper()) or next((entry for entry in RULES.values() if entry.name == code), None)
    if entry is None:
        raise UsageError(f"unknown rule `{code}` (`determinism-lint rule` lists them)")
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(entry.markdown, code_theme="ansi_dark"))
    else:
        show_lines([entry.markdown.rstrip()])
