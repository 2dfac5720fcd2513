"""Reads the comments that silence a finding: `# noqa: DET101` and `# determinism: ignore[DET101]`, in all forms."""

import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from determinism_lint.project.modules import Module
from determinism_lint.syntax.lines import comment_starts, statement_starts
from determinism_lint.syntax.masking import masked

# Each starts with a literal, which makes the search many times faster.
_MAY_SUPPRESS = re.compile(r"#\s*(?:(?i:(?:flake8[:=]\s*)?noqa)\b(?!:)|determinism:)"), re.compile(r"DET\d*\b")
_NOQA_AND_CODES = r"noqa\b(?::\s*(?P<codes>[A-Z]+\d*(?:[,\s]+[A-Z]+\d*\b)*))?"
_NOQA = re.compile(rf"#\s*{_NOQA_AND_CODES}", re.IGNORECASE)
_FILE_NOQA = re.compile(rf"#\s*(?P<tool>flake8|ruff)[:=]\s*{_NOQA_AND_CODES}", re.IGNORECASE)
_IGNORE = re.compile(r"#\s*determinism:\s*ignore\[(?P<codes>[^\]#]*)\](?:\s+at=(?P<pin>[\w.:-]+))?")
_DOTTED_NAME = re.compile(r"\b[^\W\d]\w*+(?!\$)(?:\s*\.\s*\w+)*")


class Suppression(Struct, frozen=True):
    start: int
    end: int
    codes: tuple[str, ...] | None
    """It is None for a bare `noqa`."""
    rows: range | None
    """It is None for the whole file."""
    is_flake8s: bool = False
    """If true, flake8 applies the comment itself."""
    pin: str | None = None
    """It names the one hazard that the comment is for."""


def pin(hazard_text: str, other_file: str | None = None) -> str:
    """Returns a hazard's first name, which formatters and new arguments leave alone. Stored comments rely on this."""
    name = _DOTTED_NAME.search(masked(hazard_text))
    label = "".join(name[0].split()) if name else "..."
    if other_file is None:
        return label
    return re.sub(r"[^\w.-]", "_", os.path.basename(other_file), flags=re.ASCII) + ":" + label


class Suppressions:
    """It holds the suppressions of one file, indexed by row."""

    def __init__(self, module: Module) -> None:
        self._source = module.source
        self.all = list(self._read()) if any(each.search(module.source.text) for each in _MAY_SUPPRESS) else []
        self._file_wide = [each for each in self.all if each.rows is None]
        self._by_row: dict[int, list[Suppression]] = defaultdict(list)
        self._by_pin: dict[tuple[int, str], list[Suppression]] = defaultdict(list)
        for each in self.all:
            if each.rows and each.pin:
                self._by_pin[each.rows.start, each.pin].append(each)
            elif each.rows:
                for row in each.rows:
                    self._by_row[row].append(each)

    def covering(self, code: str, start: int, end: int) -> list[Suppression]:
        """Returns the comments that silence every such hazard which is at this place or behind it."""
        # A formatter that splits a call moves a trailing comment to the closing bracket.
        rows = {self._source.row(start), self._source.row(end)}
        return _naming(code, [each for row in rows for each in self._by_row.get(row, ())])

    def file_wide(self, code: str) -> list[Suppression]:
        return _naming(code, self._file_wide)

    def pinned(self, code: str, start: int, name: str) -> list[Suppression]:
        """Returns the comments on the statement at `start` that are each for one hazard of this name."""
        if not self._by_pin:
            return []
        return _naming(code, self._by_pin.get((self.statement_rows(self._source.row(start)).start, name), []))

    def statement_rows(self, row: int) -> range:
        """Returns the rows up to the next statement, so of a compound statement only those of the header."""
        starts = self._statement_starts
        following = bisect_right(starts, row)
        end = starts[following] if following < len(starts) else len(self._source.lines) + 1
        return range(starts[following - 1] if following else row, end)

    def _read(self) -> Iterator[Suppression]:
        for start in comment_starts(self._source.text):
            at = self._source.position(start)
            line = self._source.lines[at.row - 1]
            comment = line[at.column - 1 :]
            stands_alone = not line[: at.column - 1].strip()
            if stands_alone and (found := _FILE_NOQA.match(comment)):
                # A bare `ruff: noqa` speaks of ruff's own rules.
                if found["codes"] or found["tool"].lower() == "flake8":
                    is_flake8s = comment.lower().startswith("# flake8")
                    yield Suppression(start, start + found.end(), _codes(found), None, is_flake8s)
                continue
            for found in _NOQA.finditer(comment):
                rows = self._joined_rows(start)
                is_flake8s = found[0].lower().startswith("# noqa")
                yield Suppression(start + found.start(), start + found.end(), _codes(found), rows, is_flake8s)
            for found in _IGNORE.finditer(comment):
                row = self._next_code_row(at.row) if stands_alone else at.row
                rows = self.statement_rows(row) if found["pin"] else self._covered_rows(row)
                yield Suppression(start + found.start(), start + found.end(), _codes(found), rows, pin=found["pin"])

    def _joined_rows(self, comment: int) -> range:
        """As in flake8 and ruff, backslashes and multi-line strings make one line of several."""
        code = self._masked
        line_end = code.rfind("\n", 0, comment)
        while line_end > 0 and code[line_end - 1] == "\\":
            line_end = code.rfind("\n", 0, line_end)
        return range(self._source.row(line_end + 1), self._source.row(comment) + 1)

    def _covered_rows(self, row: int) -> range:
        """On or above a statement's first line, or after a closing bracket, a comment covers all of the statement.

        So it holds when a formatter splits the line.
        """
        rows = self.statement_rows(row)
        is_whole = row == rows.start or self._source.lines[row - 1].lstrip().startswith((")", "]", "}"))
        return rows if is_whole else range(row, row + 1)

    def _next_code_row(self, row: int) -> int:
        return self._code_rows[bisect_left(self._code_rows, row)]

    @cached_property
    def _code_rows(self) -> list[int]:
        """Lists the rows that hold code, and the last row, for a comment that nothing follows."""
        lines = self._source.lines
        return [*(row for row, line in enumerate(lines, 1) if line.lstrip()[:1] not in ("#", "")), len(lines)]

    @cached_property
    def _statement_starts(self) -> list[int]:
        return [self._source.row(start) for start in statement_starts(self._masked)]

    @cached_property
    def _masked(self) -> str:
        return self._source.code[1:]


def _codes(found: re.Match[str]) -> tuple[str, ...] | None:
    if found["codes"] is None:
        return None
    return tuple(code for code in re.findall(r"\w+", found["codes"].upper()) if code.startswith("DET"))


def _naming(code: str, suppressions: list[Suppression]) -> list[Suppression]:
    return [each for each in suppressions if each.codes is None or code.startswith(each.codes)]
