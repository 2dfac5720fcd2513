"""Writes SARIF 2.1.0, with each trace as a code flow."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from determinism_lint.descriptions import RULES
from determinism_lint.findings import Finding, Step
from determinism_lint.reports.context import ReportContext
from determinism_lint.reports.impacts import consequence_steps, severity, tagged
from determinism_lint.reports.json import dump
from determinism_lint.reports.repository import fingerprinted, repository_path
from determinism_lint.reports.text import printable
from determinism_lint.version import __version__

_LONGEST_DESCRIPTION = 1024  # GitHub allows no more.


def render(findings: Sequence[Finding], context: ReportContext) -> str:
    run = {
        "tool": {"driver": {"name": "determinism-lint", "version": __version__, "rules": list(map(_rule, RULES))}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, fingerprint) for finding, fingerprint in fingerprinted(findings, context.sources)],
    }
    return dump({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _rule(code: str) -> dict[str, object]:
    rule = RULES[code]
    return {
        "id": code,
        "name": rule.name,
        "shortDescription": {"text": _literal(rule.summary)},
        "fullDescription": {"text": _literal(" ".join(rule.why.partition("\n\n")[0].split()))[:_LONGEST_DESCRIPTION]},
        "help": dict.fromkeys(("text", "markdown"), _literal(rule.markdown)),
        "defaultConfiguration": {"level": "error"},
    }


def _result(finding: Finding, fingerprint: str) -> dict[str, object]:
    result: dict[str, object] = {
        "ruleId": finding.code,
        "level": severity(finding).sarif,
        "message": _message(tagged(finding)),
        "locations": [_location(finding)],
        "partialFingerprints": {"determinismLint/v1": fingerprint},
    }
    if finding.trace:
        result["codeFlows"] = [{"threadFlows": [{"locations": [{"location": _step(it)} for it in finding.trace]}]}]
    if finding.consequence:
        result["relatedLocations"] = list(map(_step, consequence_steps(finding)))
    if finding.has_impact:
        result["properties"] = {
            "impact": finding.impact,
            "refusedBySandbox": finding.is_refused,
            "patch": finding.patch,
        }
    return result


def _step(step: Step) -> dict[str, object]:
    return {**_location(step), "message": _message(step.message)}


def _message(text: str) -> dict[str, str]:
    # SARIF reads source such as `handlers[kind](order)` as a link.
    return {"text": re.sub(r"\[([^\[\]]*)\]\(", r"\\[\1\\](", _literal(printable(text)))}


def _literal(text: str) -> str:
    """Doubles each brace, since a single one would be part of a placeholder (section 3.11.5)."""
    return text.replace("{", "{{").replace("}", "}}")


def _location(where: Finding | Step) -> dict[str, object]:
    path = repository_path(where.path)
    uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
    region = {
        "startLine": where.start.row,
        "startColumn": where.start.column,
        "endLine": where.end.row,
        "endColumn": where.end.column,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
