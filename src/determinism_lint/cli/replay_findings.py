"""Holds a replay's report against the linter's findings. Neither side knows the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from determinism_lint.findings import Finding
from determinism_replay.reporting.report import ReplayReport, displayed, first_few

#: These rules can explain a difference. The key is the change that exposed it.
_RULES = {
    "clock": "DET101 DET102 DET305",
    "random state": "DET102 DET103 DET305",
    "time zone": "DET101 DET105 DET305",
    "hash seed": "DET301 DET303 DET305",
    "memory layout": "DET301 DET302 DET303",
    "environment": "DET204 DET305",
    "working folder": "DET201 DET203 DET204 DET305",
    "warm worker": "DET304",
    "new process": "DET101 DET102 DET103 DET301 DET302 DET303 DET304 DET305 DET402 DET403",
}
_WORDS = {"confirmed": "confirmed", "suspected": "may be the cause", "not reached": "not reached"}


@dataclass
class FindingStatuses:
    statuses: list[tuple[Finding, str]]
    unexplained: list[str]

    def as_data(self) -> dict[str, Any]:
        findings = [
            {"code": finding.code, "path": finding.path, "row": finding.row, "status": status}
            for finding, status in self.statuses
        ]
        return {"findings": findings, "unexplained": self.unexplained}

    def as_lines(self) -> list[str]:
        lines = [
            f"{finding.code} at {finding.path}:{finding.row}: {_WORDS[status]}"
            for finding, status in self.statuses
            if status != "ran"
        ]
        if harmless := self._hazards_without_fault():
            lines.append(f"Flagged by the linter, and not the cause of a fault in this report: {first_few(harmless)}")
        lines += [f"No finding explains {fault}." for fault in self.unexplained]
        return list(map(displayed, dict.fromkeys(lines)))

    def _hazards_without_fault(self) -> list[str]:
        """Returns the hazards that ran without a fault. Each comes once, however many findings lead to it."""
        hazards = [(f"{finding.code} at {_hazard(finding)}", status) for finding, status in self.statuses]
        blamed = {hazard for hazard, status in hazards if status in ("confirmed", "suspected")}
        return list(dict.fromkeys(hazard for hazard, status in hazards if status == "ran" and hazard not in blamed))


def compare(report: ReplayReport, findings: Sequence[Finding]) -> FindingStatuses:
    own = [finding for finding in findings if finding.trace and any(line in report.lines for line in _rows(finding))]
    statuses = {finding: "ran" if _has_run(finding, report) else "not reached" for finding in own}
    unexplained = []

    def blame(suspects: list[Finding], fault: str) -> None:
        hazards = set(map(_hazard, suspects))
        for finding in suspects:
            if statuses[finding] != "confirmed":
                statuses[finding] = "confirmed" if len(hazards) == 1 else "suspected"
        if not suspects:
            unexplained.append(fault)

    reached = [finding for finding in own if statuses[finding] == "ran"]
    for effect in report.effects:
        at = f" at {effect.source}" if effect.source else ""
        blame([each for each in reached if effect.source in _places(each)], f"{effect.operation}{at}")
    for difference in report.differences:
        rules = _RULES.get(difference.exposed_by)
        suspects = [each for each in reached if rules is None or each.code in rules.split()]
        # What a file or variable holds reaches the commands through an effect.
        if suspects or not report.effects:
            blame(suspects, f"why the replay of {difference.history} {difference.verdict}")
    return FindingStatuses(list(statuses.items()), unexplained)


def _rows(place: Any) -> list[str]:
    return [f"{place.path}:{row}" for row in range(place.start.row, place.end.row + 1)]


def _places(finding: Finding) -> set[str]:
    return {*_rows(finding), *_rows(finding.trace[-1])}


def _hazard(finding: Finding) -> str:
    """Returns the line of the hazardous call. Several findings may lead to it, from different lines of a workflow."""
    return _rows(finding.trace[-1])[0]


def _has_run(finding: Finding, report: ReplayReport) -> bool:
    return all(report.lines.get(_rows(step)[0], True) for step in (finding, *finding.trace))
