"""Counts the findings of each rule."""

from collections import Counter
from collections.abc import Sequence

from click import style

from determinism_lint.descriptions import RULES
from determinism_lint.findings import Finding
from determinism_lint.reports.context import ReportContext
from determinism_lint.reports.json import dump


def render(findings: Sequence[Finding], context: ReportContext, *, as_json: bool) -> str:
    counts = Counter(sorted(finding.code for finding in findings)).most_common()
    fixable = Counter(finding.code for finding in findings if context.is_fixable(finding))
    if as_json:
        return dump(
            [
                {
                    "code": code,
                    "name": RULES[code].name,
                    "count": count,
                    "fixable": fixable[code] == count,
                    "fixable_count": fixable[code],
                }
                for code, count in counts
            ]
        )
    width = max((len(str(count)) for _, count in counts), default=0)
    return "".join(
        f"{count:>{width}}  {style(code, fg='red', bold=True)}  {RULES[code].name}"
        + (f" ({fixable[code]} fixable)\n" if fixable[code] else "\n")
        for code, count in counts
    )
