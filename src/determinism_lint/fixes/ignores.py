"""Writes the comments that silence findings. They go above the statement, where no formatter moves them."""

from bisect import bisect_right
from collections import defaultdict

from determinism_lint.findings import Edit, Finding, Position
from determinism_lint.project.modules import Module
from determinism_lint.rules.suppressions import IGNORE


def comments(module: Module, findings: list[Finding]) -> list[Edit]:
    source, starts = module.source, module.summary.logical_lines
    codes: dict[int, set[str]] = defaultdict(set)
    for finding in findings:
        codes[source.row(starts[bisect_right(starts, source.offset(finding.start)) - 1])].add(finding.code)
    edits = []
    for row, own in codes.items():
        listing, line = ", ".join(sorted(own)), source.lines[row - 1]
        above = source.lines[row - 2] if row > 1 else ""
        if above.lstrip().startswith("#") and (existing := IGNORE.search(above)):
            end = Position(row - 1, existing.end("codes") + 1)
            edits.append(Edit(end, end, f", {listing}"))
        else:
            indent = line[: len(line) - len(line.lstrip())]
            edits.append(Edit(Position(row, 1), Position(row, 1), f"{indent}# determinism: ignore[{listing}]\n"))
    return edits
