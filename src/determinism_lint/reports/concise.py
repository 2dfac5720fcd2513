"""One line for each finding."""

from collections.abc import Sequence

from click import style

from determinism_lint.findings import Finding
from determinism_lint.reports.context import Context
from determinism_lint.reports.folding import fold, folded_message
from determinism_lint.reports.text import place

FIXABLE = f"[{style('*', fg='cyan')}]"


def render(findings: Sequence[Finding], context: Context) -> str:
    return "".join(f"{style(place(group[0]), bold=True)}: {headline(group, context)}\n" for group in fold(findings))


def headline(group: Sequence[Finding], context: Context) -> str:
    marker = f" {FIXABLE}" if all(map(context.is_fixable, group)) else ""
    return f"{style(group[0].code, fg='red', bold=True)}{marker} {folded_message(group)}"
