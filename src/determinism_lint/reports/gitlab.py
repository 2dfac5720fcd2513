"""Writes GitLab's Code Quality report."""

from collections.abc import Sequence

from determinism_lint.findings import Finding
from determinism_lint.reports.context import ReportContext
from determinism_lint.reports.impacts import severity, tagged
from determinism_lint.reports.json import dump
from determinism_lint.reports.repository import fingerprinted, repository_path


def render(findings: Sequence[Finding], context: ReportContext) -> str:
    return dump(
        [
            {
                "check_name": finding.code,
                "description": f"{finding.code}: {tagged(finding)}",
                "severity": severity(finding).gitlab,
                "fingerprint": fingerprint,
                "location": {
                    "path": repository_path(finding.path),
                    "lines": {"begin": finding.row, "end": finding.end.row},
                },
            }
            for finding, fingerprint in fingerprinted(findings, context.sources)
        ]
    )
