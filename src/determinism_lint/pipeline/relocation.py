"""Keeps a result across the edits that cannot change it, and moves its places along.

Such an edit is to code that the analysis did not read, or leaves the shape of the code as it was: see `ir/shapes.py`.
"""

import os
import re
from functools import cache
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.findings import Finding, Position, Step
from determinism_lint.fixes.evidence import ClassSpot, Spot
from determinism_lint.ir.files import lowered_text
from determinism_lint.ir.read_set import ReadSet
from determinism_lint.ir.shapes import shape
from determinism_lint.pipeline.merging import united
from determinism_lint.pipeline.outcome import Candidate, Outcome
from determinism_lint.pipeline.silencing import Comments
from determinism_lint.project.cache import Cache
from determinism_lint.project.factories import AFFECTS_FACTORIES
from determinism_lint.project.modules import Module, Modules
from determinism_lint.source import Source
from determinism_lint.syntax.differences import ChangedStatements, Differences
from determinism_lint.syntax.limits import MAX_CHARACTERS, check_limits
from determinism_lint.syntax.validity import is_plainly_valid

Moved = TypeVar("Moved")

# Comparing means parsing twice, which for more than this is no quicker than a new analysis.
LONGEST_COMPARED = 150_000
KEPT_BATCHES = 2_000


class _OnChangedLineError(Exception):
    pass


class Relocation:
    def __init__(self, modules: Modules, stored: Cache) -> None:
        self._modules = modules
        self._cache = stored
        self._batches, self._read_sets = stored.read("read sets", tuple[list[str], dict[str, ReadSet]]) or ([], {})
        self._edits: dict[tuple[str, str], _Edit | None] = {}

    def relocated(self, path: str, outcome: Outcome) -> Outcome | None:
        """Returns the outcome at its new positions, or None where the workflows have to be analysed again."""
        workspace = self._modules.workspace
        changed = workspace.changed(outcome.answers)
        is_whole = outcome.batch in self._batches and all(each.finding.code != "DET901" for each in outcome.candidates)
        if not is_whole or any(question[0] != "c" for question in changed):
            return None
        differences = {}
        for question in changed:
            edited = question[1:]
            edit = self._edit(edited, outcome.answers[question])
            own = ReadSet(bodies=outcome.ran.get(edited, set()), patterns={AFFECTS_FACTORIES})
            if edit is None or edit.matters_to(self._read_sets.get(edited, own) | own):
                return None
            differences[edited] = edit.differences
        try:
            moved = _Mover(differences).outcome(outcome)
        except _OnChangedLineError:
            return None
        comments = Comments()
        for at, each in enumerate(moved.candidates):
            if not differences.keys().isdisjoint([spot.path for spot in each.call_chain]):
                call_chain = [(self._modules.load(spot.path), spot.start, spot.end) for spot in each.call_chain]
                moved.candidates[at] = comments.candidate(each.finding, call_chain)
        moved.comments = list(comments.that_could_be_unused(self._modules.load(path), moved.classes))
        moved.answers = outcome.answers | {question: workspace.digest(question[1:]) for question in changed}
        moved.ran = outcome.ran
        return moved

    def remember_read_sets(self, new: dict[str, ReadSet]) -> str:
        """Adds them to those of earlier analyses, and gives the name by which their outcomes find them."""
        self._batches = [os.urandom(8).hex(), *self._batches[:KEPT_BATCHES]]
        self._read_sets = united([self._read_sets, new])
        self._cache.write("read sets", (self._batches, self._read_sets))
        return self._batches[0]

    def remember_texts(self, outcomes: list[Outcome]) -> None:
        """Stores the texts of the files that the outcomes rest on, for the comparison after the next edit."""
        answers = [each for outcome in outcomes for each in outcome.answers.items()]
        digests = {question[1:]: answer for question, answer in answers if question[0] == "c"}
        known = self._cache.read("texts", dict[str, str]) or {}
        news = {path: digest for path, digest in digests.items() if known.get(path) != digest and path.endswith(".py")}
        for path, digest in news.items():
            self._cache.write(f"text {path}", (digest, self._modules.load(path).source.text))
        if news:
            self._cache.write("texts", known | news)

    def _edit(self, path: str, digest: str) -> "_Edit | None":
        if (path, digest) not in self._edits:
            stored, module = self._cache.read(f"text {path}", tuple[str, str]), self._modules.load(path)
            is_readable = not module.error and len(module.source.text) <= MAX_CHARACTERS
            self._edits[path, digest] = (
                _Edit(module, Source(stored[1])) if stored and stored[0] == digest and is_readable else None
            )
        return self._edits[path, digest]


class _Edit:
    """It holds all that has changed in one file."""

    def __init__(self, module: Module, old: Source) -> None:
        self._module = module
        self.differences = Differences(old, module.source)
        self._differs_in = cache(lambda word: (word in old.text) != (word in module.source.text))
        self._verdicts: dict[tuple[ChangedStatements, bool], bool] = {}

    def matters_to(self, read_set: ReadSet) -> bool:
        if any(map(self._differs_in, read_set.words)):
            return True
        for change in self.differences.changes:
            # A search that now finds another statement may change the answer, even if no graph has changed.
            before, after = (
                read_set.searches_in(each.text, each.code, each.head) for each in (change.before, change.after)
            )
            if before != after or not self._is_harmless(change, bool(before) or _is_seen(change, read_set)):
                return True
        return False

    def _is_harmless(self, change: ChangedStatements, is_seen: bool) -> bool:
        if (change, is_seen) not in self._verdicts:
            texts = change.before.text, change.after.text
            try:
                check_limits(texts[1])
                if is_seen and max(map(len, texts)) > LONGEST_COMPARED:
                    verdict = False
                elif is_seen:
                    verdict = shape(lowered_text(self._module, texts[0])) == shape(lowered_text(self._module, texts[1]))
                else:
                    verdict = is_plainly_valid(texts[1]) or bool(lowered_text(self._module, texts[1]))
            except UnreadableSourceError:
                verdict = False
            self._verdicts[change, is_seen] = verdict
        return self._verdicts[change, is_seen]


def _is_seen(change: ChangedStatements, read_set: ReadSet) -> bool:
    if change.function:
        return change.function in read_set.bodies
    return read_set.has_listed or bool(change.names & read_set.names)


class _Mover:
    def __init__(self, differences: dict[str, Differences]) -> None:
        self._differences = differences
        self._steps: dict[int, Step] = {}

    def outcome(self, outcome: Outcome) -> Outcome:
        for site in (*outcome.unresolved, *(step for each in outcome.candidates for step in _quoting(each))):
            self._placed(site, as_a_whole=True)
        return self._moved(replace(outcome, answers={}, ran={}, comments=[]))

    def _moved(self, value: Moved) -> Moved:
        moved: Any = value
        if isinstance(value, Step):
            if id(value) not in self._steps:
                self._steps[id(value)] = self._placed(value)
            moved = self._steps[id(value)]
        elif isinstance(value, Spot):
            moved = self._spot(value) if value.path in self._differences else value
        elif isinstance(value, Struct) and not isinstance(value, Position):
            moved = replace(value, **{name: self._moved(getattr(value, name)) for name in value.__struct_fields__})
            moved = self._finding(value, moved) if isinstance(value, Finding) else moved
        elif isinstance(value, list | tuple | frozenset):
            moved = type(value)(map(self._moved, value))
        result: Moved = moved
        return result

    def _spot(self, spot: Spot) -> Spot:
        class_ends = self._differences[spot.path].class_ends
        if type(spot) is ClassSpot and spot.end in class_ends:
            return replace(spot, start=self._span(spot.path, spot.start, spot.start)[0], end=class_ends[spot.end])
        start, end = self._span(spot.path, spot.start, spot.end)
        return replace(spot, start=start, end=end)

    def _finding(self, old: Finding, new: Finding) -> Finding:
        """Moves a finding, whose message may give the hazard's line."""
        row = re.compile(rf"(?<=\.py:){old.trace[-1].start.row}(?=\); [^;]*$)")
        placed: Finding = self._placed(replace(new, message=row.sub(str(new.trace[-1].start.row), new.message)))
        return placed

    def _placed(self, value: Any, as_a_whole: bool = False) -> Any:
        if value.path not in self._differences:
            return value
        old, new = self._differences[value.path].old, self._differences[value.path].new
        start, end = self._span(value.path, old.offset(value.start), old.offset(value.end), as_a_whole)
        return replace(value, start=new.position(start), end=new.position(end))

    def _span(self, path: str, start: int, end: int, as_a_whole: bool = False) -> tuple[int, int]:
        if span := self._differences[path].moved(start, end, as_a_whole=as_a_whole):
            return span
        raise _OnChangedLineError


def _quoting(candidate: Candidate) -> tuple[Step, ...]:
    """Returns the steps whose messages may quote their source."""
    finding = candidate.finding
    return *finding.trace[1 - len(candidate.call_chain) :], *([finding.consequence] if finding.consequence else ())
