"""GitLab's Code Quality report."""

from collections.abc import Sequence

from determinism_lint.findings import Finding
from determinism_lint.reports.context import Context
from determinism_lint.reports.json import dump
from determinism_lint.reports.repository import fingerprinted, repository_path
from determinism_lint.reports.text import printable


def render(findings: Sequence[Finding], context: Context) -> str:
    return dump(
        [
            {
                "check_name": finding.code,
                "description": f"{finding.code}: {printable(finding.message)}",
                "severity": "major",
                "fingerprint": fingerprint,
                "location": {
                    "path": repository_path(finding.path),
                    "lines": {"begin": finding.row, "end": finding.end.row},
                },
            }
            for finding, fingerprint in fingerprinted(findings, context.sources)
        ]
    )
