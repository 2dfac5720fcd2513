"""Writes findings as the lines that GitHub Actions shows as annotations."""

from collections.abc import Sequence

from determinism_lint.findings import Finding
from determinism_lint.reports.context import ReportContext
from determinism_lint.reports.impacts import consequence_steps, severity, tagged
from determinism_lint.reports.repository import repository_path
from determinism_lint.reports.text import place, printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(findings: Sequence[Finding], context: ReportContext) -> str:
    return "".join(map(_annotation, findings))


def _annotation(finding: Finding) -> str:
    properties = {
        "title": f"determinism-lint ({finding.code})",
        "file": printable(repository_path(finding.path)),
        "line": finding.row,
        "endLine": finding.end.row,
    }
    # GitHub takes columns only within one line.
    if finding.end.row == finding.row:
        properties |= {"col": finding.start.column, "endColumn": finding.end.column}
    # The job's log shows only the message, so the place is repeated there.
    lines = [f"{place(finding)}: {finding.code} {tagged(finding)}"]
    lines += [f"  {place(step)}: {printable(step.message)}" for step in (*finding.trace, *consequence_steps(finding))]
    head = ",".join(f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    message = "\n".join(lines).translate(_IN_MESSAGE)
    return f"::{severity(finding).github} {head}::{message}\n"
