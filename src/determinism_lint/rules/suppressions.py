"""The comments that silence a finding: `# noqa: DET101` and `# determinism: ignore[DET101]`."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from msgspec import Struct

from determinism_lint.project.modules import Module

MAY_SUPPRESS = re.compile(r"#\s*(?:(?i:noqa)\b(?!:)|determinism:)|DET\d*\b")
_NOQA = re.compile(r"#\s*noqa\b(?::\s*(?P<codes>[A-Z]+\d*(?:[,\s]+[A-Z]+\d*\b)*))?", re.IGNORECASE)
IGNORE = re.compile(r"#\s*determinism:\s*ignore\[(?P<codes>[^\]]*)\]")


class Suppression(Struct, frozen=True):
    start: int
    end: int
    codes: tuple[str, ...] | None
    """None for a bare `noqa`."""
    rows: range
    is_noqa: bool

    def silences(self, code: str, first_row: int, last_row: int) -> bool:
        # A formatter that splits a call moves a trailing comment to the closing bracket.
        is_near = first_row in self.rows or last_row in self.rows
        return is_near and (self.codes is None or code.startswith(self.codes))


def suppressions_of(module: Module) -> list[Suppression]:
    return list(_read(module.whole)) if MAY_SUPPRESS.search(module.source.text) else []


def _read(module: Module) -> Iterator[Suppression]:
    source = module.source
    for start in module.summary.comments:
        row, column = source.position(start).row, source.position(start).column
        line = source.lines[row - 1]
        offset = start - column + 1
        for found in _NOQA.finditer(line, column - 1):
            codes = _codes(found["codes"]) if found["codes"] else None
            yield Suppression(offset + found.start(), offset + found.end(), codes, range(row, row + 1), True)
        for found in IGNORE.finditer(line, column - 1):
            rows = _covered_rows(module, row, is_trailing=bool(line[: column - 1].strip()))
            yield Suppression(offset + found.start(), offset + found.end(), _codes(found["codes"]), rows, False)


def _codes(listing: str) -> tuple[str, ...]:
    return tuple(code for code in re.findall(r"\w+", listing.upper()) if code.startswith("DET"))


def _covered_rows(module: Module, row: int, is_trailing: bool) -> range:
    """On or above a statement's first line, or after a closing bracket, a comment covers all of the statement.

    So it holds when a formatter splits the line.
    """
    source, starts = module.source, module.summary.logical_lines
    while not is_trailing and row < len(source.lines) and source.lines[row - 1].lstrip()[:1] in ("#", ""):
        row += 1
    following = bisect_right(starts, row, key=source.row)
    first_row = source.row(starts[following - 1]) if following else row
    if row != first_row and not source.lines[row - 1].lstrip().startswith((")", "]", "}")):
        return range(row, row + 1)
    return range(first_row, source.row(starts[following]) if following < len(starts) else len(source.lines) + 1)
