"""Groups the findings that share one entry of a report. The worst of a group comes first."""

from collections.abc import Callable, Iterable, Sequence

from determinism_lint.findings import WORST_FIRST, Finding
from determinism_lint.reports.impacts import tagged


def fold(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Groups the findings that share a line and a rule."""
    return _grouped(findings, lambda each: (each.path, each.row, each.code))


def folded_message(group: Sequence[Finding]) -> str:
    return tagged(group[0]) + (f" (and {len(group) - 1} more)" if len(group) > 1 else "")


def by_hazard(findings: Iterable[Finding]) -> list[list[Finding]]:
    return _grouped(findings, lambda each: (each.code, each.trace[-1]) if each.trace else each)


def urgency(finding: Finding) -> tuple[int, int, bool]:
    """Returns a sort key that puts the worst finding first."""
    return finding.rank, WORST_FIRST.index(finding.impact), bool(finding.patch)


def _grouped(findings: Iterable[Finding], key: Callable[[Finding], object]) -> list[list[Finding]]:
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(key(finding), []).append(finding)
    return [sorted(group, key=urgency) for group in groups.values()]
