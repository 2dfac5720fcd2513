"""Finds the line of an edit. Only the report needs the difference of the texts; no verdict rests on it."""

from difflib import SequenceMatcher

from determinism_lint.breaking.command_graph import SourceRange
from determinism_lint.findings import Position
from determinism_lint.project.modules import Modules

Hunk = tuple[bool, range, range]
"""A hunk says whether it is changed, and has its old and its new rows."""


class ChangedLines:
    def __init__(self, old: Modules, new: Modules) -> None:
        self._old, self._new = old, new
        self._hunks: dict[str, list[Hunk]] = {}

    def edited(self, place: SourceRange, *, is_new: bool = True) -> SourceRange:
        """Returns the place, or if its lines are as they were, the nearest call of it that is edited."""
        call_chain = place.call_chain()
        for each in call_chain:
            source = (self._new if is_new else self._old).load(each.path).source
            first, last = source.row(each.start), source.row(each.end)
            rows = [new if is_new else old for is_changed, old, new in self._of(each.path) if is_changed]
            if any(own and own.start <= last and first < own.stop for own in rows):
                return each
        return call_chain[0]

    def successor(self, old: SourceRange) -> SourceRange:
        """Returns the line that stands where some old code stood."""
        old = self.edited(old, is_new=False)
        row = self._old.load(old.path).source.row(old.start)
        _, ours, theirs = next(each for each in self._of(old.path) if row in each[1])
        return self._line(old.path, min(theirs.start + row - ours.start, max(theirs.start, theirs.stop - 1)))

    def first_edit(self, path: str) -> SourceRange:
        return self._line(path, next((new.start for is_changed, _, new in self._of(path) if is_changed), 1))

    def overlap(self, one: SourceRange, other: SourceRange) -> bool:
        """Tells whether two places of the new revision share a line."""
        if one.path != other.path:
            return False
        row = self._new.load(one.path).source.row
        return row(one.start) <= row(other.end) and row(other.start) <= row(one.end)

    def _line(self, path: str, row: int) -> SourceRange:
        """Returns the line, or if it is blank, the last one before it that is not."""
        after = self._new.load(path).source
        row = min(row, len(after.lines))
        while row > 1 and not after.lines[row - 1].strip():
            row -= 1
        line, start = after.lines[row - 1], after.offset(Position(row, 1))
        return SourceRange(path, start + len(line) - len(line.lstrip()), start + len(line))

    def _of(self, path: str) -> list[Hunk]:
        if path not in self._hunks:
            old, new = [[line.strip() for line in each.load(path).source.lines] for each in (self._old, self._new)]
            self._hunks[path] = [
                (kind != "equal", range(first + 1, last + 1), range(start + 1, end + 1))
                for kind, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes()
            ]
        return self._hunks[path]
