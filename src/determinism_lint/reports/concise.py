"""Writes one line for each finding."""

from collections.abc import Sequence

from click import style

from determinism_lint.findings import Finding
from determinism_lint.reports.context import ReportContext
from determinism_lint.reports.folding import fold, folded_message
from determinism_lint.reports.impacts import level
from determinism_lint.reports.text import place

FIXABLE = f"[{style('*', fg='cyan')}]"


def render(findings: Sequence[Finding], context: ReportContext) -> str:
    return "".join(
        f"{style(place(group[0]), bold=True)}: {code_and_marker(group, context)} {folded_message(group)}\n"
        for group in fold(findings)
    )


def code_and_marker(group: Sequence[Finding], context: ReportContext) -> str:
    marker = f" {FIXABLE}" if all(map(context.is_fixable, group)) else ""
    return style(group[0].code, fg=level(group[0]).colour, bold=True) + marker
