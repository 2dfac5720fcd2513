"""Writes an array in ruff's shape, and adds each finding's trace and impact."""

import json
from collections.abc import Sequence

from determinism_lint.findings import Finding, Fix, Position, Step
from determinism_lint.reports.context import ReportContext


def render(findings: Sequence[Finding], context: ReportContext) -> str:
    return dump([_finding(finding) for finding in findings])


def dump(document: object) -> str:
    """Returns pure ASCII, so that control characters and undecodable file names arrive as escapes."""
    return json.dumps(document, indent=2) + "\n"


def _finding(finding: Finding) -> dict[str, object]:
    return {
        "code": finding.code,
        "message": finding.message,
        "filename": finding.path,
        "location": _location(finding.start),
        "end_location": _location(finding.end),
        "fix": _fix(finding.fix) if finding.fix else None,
        "trace": list(map(_step, finding.trace)),
        "impact": finding.impact if finding.has_impact else None,
        "consequence": _step(finding.consequence) if finding.consequence else None,
        "refused_by_sandbox": finding.is_refused,
        "patch": finding.patch,
    }


def _step(step: Step) -> dict[str, object]:
    return {"filename": step.path, "location": _location(step.start), "message": step.message}


def _fix(fix: Fix) -> dict[str, object]:
    return {
        "applicability": fix.applicability,
        "message": fix.message,
        "filename": fix.path,
        "edits": [
            {"content": edit.content, "location": _location(edit.start), "end_location": _location(edit.end)}
            for edit in fix.edits
        ],
    }


def _location(position: Position) -> dict[str, int]:
    return {"row": position.row, "column": position.column}
