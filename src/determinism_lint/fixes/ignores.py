"""Writes one comment for each hazard. They go above the statement, where no formatter moves them."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable

from determinism_lint.findings import Edit, Finding, Position
from determinism_lint.project.modules import Module, Modules
from determinism_lint.rules.suppressions import Suppressions, pin

# These comments of other tools stop working when a line comes between them and their statement.
_FOR_NEXT_LINE = re.compile(r"\s*#.*(?:disable-next|next-?line|noinspection|nosemgrep|(?:pyre|lint)-(?:fixme|ignore))")


def home(finding: Finding, writable: Container[str], modules: Modules) -> str:
    """Returns the file that gets the comment: the hazard's, or the workflow's where that one cannot take it."""
    path = finding.trace[-1].path
    # No comment is read in a helper that has a syntax error anywhere.
    return path if path in writable and modules.load(path).summary.body else finding.path


def comments(module: Module, findings: Iterable[Finding], modules: Modules) -> list[Edit]:
    statement_rows = Suppressions(module).statement_rows
    by_row: dict[int, dict[object, str]] = defaultdict(dict)
    for finding in sorted(findings, key=lambda each: (each.trace[-1], each.code)):
        hazard = finding.trace[-1]
        source = modules.load(hazard.path).source
        text = source.text[source.offset(hazard.start) : source.offset(hazard.end)]
        row, name = (
            (hazard.start.row, pin(text)) if hazard.path == module.path else (finding.row, pin(text, hazard.path))
        )
        identity = hazard.path, hazard.start, hazard.end, finding.code
        by_row[statement_rows(row).start][identity] = f"# determinism: ignore[{finding.code}] at={name}"
    lines, comment_rows = module.source.lines, set(map(module.source.row, module.summary.comments))
    edits = []
    for row, own in by_row.items():
        indent = lines[row - 1].removesuffix(lines[row - 1].lstrip())
        while row - 1 in comment_rows and _FOR_NEXT_LINE.match(lines[row - 2]):
            row -= 1
        edits.append(Edit(Position(row, 1), Position(row, 1), "".join(f"{indent}{each}\n" for each in own.values())))
    return edits
