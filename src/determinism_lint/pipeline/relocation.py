"""Keeps a result across an edit that leaves the shape of the code as it was, such as a comment or a log message."""

import re
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.findings import Finding, Position, Step
from determinism_lint.fixes.evidence import Spot
from determinism_lint.graph.files import File, lowered_text
from determinism_lint.graph.shapes import shape
from determinism_lint.pipeline.outcome import Candidate, Outcome
from determinism_lint.pipeline.silencing import Comments
from determinism_lint.project.cache import Cache
from determinism_lint.project.modules import Modules
from determinism_lint.syntax.skim import Piece, head_end, skim

Moved = TypeVar("Moved")

# Comparing means parsing twice, which for more than this is no quicker than a new analysis.
LONGEST_COMPARED = 150_000


class _OnChangedLineError(Exception):
    pass


class _Shift(Struct):
    """The lines that were replaced, in the old text, and how far those after them moved."""

    start: int
    end: int
    first_row: int
    end_row: int
    characters: int
    rows: int


class Relocation:
    def __init__(self, modules: Modules, cache: Cache) -> None:
        self._modules = modules
        self._cache = cache
        self._shifts: dict[tuple[str, str], _Shift | None] = {}

    def relocated(self, path: str, outcome: Outcome) -> Outcome | None:
        """None where the workflows have to be analysed again."""
        workspace = self._modules.workspace
        changed = workspace.changed(outcome.answers)
        if any(each.finding.code == "DET901" for each in outcome.candidates) or any(each[0] != "c" for each in changed):
            return None
        shifts = {}
        for question in changed:
            key = question[1:], outcome.answers[question]
            if key not in self._shifts:
                self._shifts[key] = self._shift(*key)
            if (shift := self._shifts[key]) is None:
                return None
            shifts[key[0]] = shift
        try:
            moved = _Mover(shifts).outcome(outcome)
        except _OnChangedLineError:
            return None
        comments = Comments()
        for at, each in enumerate(moved.candidates):
            if not shifts.keys().isdisjoint([spot.path for spot in each.way]):
                way = [(self._modules.load(spot.path), spot.start, spot.end) for spot in each.way]
                moved.candidates[at] = comments.candidate(each.finding, way)
        moved.comments = list(comments.that_could_be_unused(self._modules.load(path), moved.classes))
        moved.answers = outcome.answers | {question: workspace.digest(question[1:]) for question in changed}
        return moved

    def remember_texts(self, outcomes: list[Outcome]) -> None:
        """Of the files that these rest on, for the comparison after the next edit."""
        answers = [each for outcome in outcomes for each in outcome.answers.items()]
        digests = {question[1:]: answer for question, answer in answers if question[0] == "c"}
        known = self._cache.read("texts", dict[str, str]) or {}
        news = {path: digest for path, digest in digests.items() if known.get(path) != digest and path.endswith(".py")}
        for path, digest in news.items():
            self._cache.write(f"text {path}", (digest, self._modules.load(path).source.text))
        if news:
            self._cache.write("texts", known | news)

    def _shift(self, path: str, digest: str) -> _Shift | None:
        stored = self._cache.read(f"text {path}", tuple[str, str])
        if not stored or stored[0] != digest:
            return None
        file = File(self._modules.load(path))
        old, new = stored[1], file.text
        shift = _difference(old, new)
        start, end = _statements_around(file, shift.start, shift.end + shift.characters)
        if file.is_broken or end - start > LONGEST_COMPARED:
            return None
        try:
            texts = old[start : end - shift.characters].rstrip(), new[start:end].rstrip()
            before, after = (shape(lowered_text(file, text)) for text in texts)
        except UnreadableSourceError:
            return None
        return shift if before == after and _indent(texts[0]) == _indent(texts[1]) else None


def _difference(old: str, new: str) -> _Shift:
    before, after = old.split("\n"), new.split("\n")
    pairs = enumerate(zip(before, after, strict=False))
    first = next((row for row, (one, other) in pairs if one != other), min(len(before), len(after)) - 1)
    pairs = enumerate(zip(before[:first:-1], after[:first:-1], strict=False))
    kept = next((count for count, (one, other) in pairs if one != other), min(len(before), len(after)) - first - 1)
    kept += before[-kept - 1] == after[-kept - 1] and min(len(before), len(after)) - kept > first
    start = sum(map(len, before[:first])) + first
    end = len(old) + 1 - sum(map(len, before[len(before) - kept :])) - kept
    return _Shift(start, end, first + 1, len(before) - kept + 1, len(new) - len(old), len(after) - len(before))


def _statements_around(file: File, start: int, end: int) -> tuple[int, int]:
    """Whole statements that hold the stretch: those of a class, where it lies in one's body."""
    pieces, limit = [unit.piece for unit in file.body.units], len(file.text)
    while True:
        first: Piece | None = next((each for each in reversed(pieces) if each.start < start), None)
        stop = next((each.start for each in pieces if each.start >= end), limit)
        is_in_one = first is not None and not any(first.start < each.start < stop for each in pieces)
        if not (first and is_in_one and first.keyword == "class"):
            return first.start if first else 0, stop
        members = skim(file.code, head_end(file.code, first), first.end + 1)
        if not members or start <= members[0].start:
            return first.start, stop
        pieces, limit = members, stop


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip(" \t"))


class _Mover:
    def __init__(self, shifts: dict[str, _Shift]) -> None:
        self._shifts = shifts
        self._steps: dict[int, Step] = {}

    def outcome(self, outcome: Outcome) -> Outcome:
        for site in (*outcome.unresolved, *(step for each in outcome.candidates for step in _quoting(each))):
            shift = self._shifts.get(site.path)
            if shift and site.start.row < shift.first_row <= site.end.row:
                raise _OnChangedLineError
        return self._moved(replace(outcome, answers={}, comments=[]))

    def _moved(self, value: Moved) -> Moved:
        moved: Any = value
        if isinstance(value, Step):
            if id(value) not in self._steps:
                self._steps[id(value)] = self._placed(value)
            moved = self._steps[id(value)]
        elif isinstance(value, Spot):
            if shift := self._shifts.get(value.path):
                moved = replace(value, start=_offset(value.start, shift), end=_offset(value.end - 1, shift) + 1)
        elif isinstance(value, Struct) and not isinstance(value, Position):
            moved = replace(value, **{name: self._moved(getattr(value, name)) for name in value.__struct_fields__})
            moved = self._finding(value, moved) if isinstance(value, Finding) else moved
        elif isinstance(value, list | tuple | frozenset):
            moved = type(value)(map(self._moved, value))
        result: Moved = moved
        return result

    def _finding(self, old: Finding, new: Finding) -> Finding:
        """Its message may give the hazard's line."""
        row = re.compile(rf"(?<=\.py:){old.trace[-1].start.row}(?=\); [^;]*$)")
        placed: Finding = self._placed(replace(new, message=row.sub(str(new.trace[-1].start.row), new.message)))
        return placed

    def _placed(self, value: Any) -> Any:
        shift = self._shifts.get(value.path)
        return replace(value, start=_position(value.start, shift), end=_position(value.end, shift)) if shift else value


def _quoting(candidate: Candidate) -> tuple[Step, ...]:
    """The steps whose messages may quote their source."""
    finding = candidate.finding
    return *finding.trace[1 - len(candidate.way) :], *([finding.consequence] if finding.consequence else ())


def _offset(offset: int, shift: _Shift) -> int:
    if shift.start <= offset < shift.end:
        raise _OnChangedLineError
    return offset + shift.characters if offset >= shift.end else offset


def _position(position: Position, shift: _Shift) -> Position:
    if shift.first_row <= position.row < shift.end_row:
        raise _OnChangedLineError
    return Position(position.row + shift.rows, position.column) if position.row >= shift.end_row else position
