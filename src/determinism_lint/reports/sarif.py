"""SARIF 2.1.0, with each trace as a code flow."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from determinism_lint.descriptions import RULES
from determinism_lint.findings import Finding, Step
from determinism_lint.reports.context import Context
from determinism_lint.reports.json import dump
from determinism_lint.reports.repository import fingerprinted, repository_path
from determinism_lint.reports.text import printable
from determinism_lint.version import __version__

_LONGEST_DESCRIPTION = 1024  # GitHub's limit


def render(findings: Sequence[Finding], context: Context) -> str:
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
        "level": "error",
        "message": _message(finding),
        "locations": [_location(finding)],
        "partialFingerprints": {"determinismLint/v1": fingerprint},
    }
    if finding.trace:
        steps = [{"location": {**_location(step), "message": _message(step)}} for step in finding.trace]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _message(where: Finding | Step) -> dict[str, str]:
    # SARIF reads source such as `handlers[kind](order)` as a link.
    return {"text": re.sub(r"\[([^\[\]]*)\]\(", r"\\[\1\\](", _literal(printable(where.message)))}


def _literal(text: str) -> str:
    """A single brace would be part of a placeholder (section 3.11.5)."""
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
