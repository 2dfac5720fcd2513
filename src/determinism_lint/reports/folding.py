"""One entry for the findings that share a line and a rule."""

from collections.abc import Iterable, Sequence

from determinism_lint.findings import Finding
from determinism_lint.reports.text import printable


def fold(findings: Iterable[Finding]) -> list[list[Finding]]:
    groups: dict[tuple[str, int, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.path, finding.row, finding.code), []).append(finding)
    return list(groups.values())


def folded_message(group: Sequence[Finding]) -> str:
    return printable(group[0].message) + (f" (and {len(group) - 1} more)" if len(group) > 1 else "")
