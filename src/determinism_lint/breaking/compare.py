"""Compares two command graphs of one workflow, and names each way in which the new one breaks runs of the old."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest
from math import inf

from determinism_lint.breaking.ambiguity import ARTEFACT, atoms
from determinism_lint.breaking.assumptions import decide
from determinism_lint.breaking.breakages import Breakage
from determinism_lint.breaking.command_graph import (
    ANY_HANDLER,
    COMMANDS,
    ENDINGS,
    CommandGraph,
    CommandStep,
    HandlerGraph,
    SourceRange,
)
from determinism_lint.breaking.fitting import Fitting
from determinism_lint.breaking.sides import Side, Sides
from determinism_lint.breaking.terms import TRUE, Term, text_of
from determinism_lint.breaking.walk import MARKERS, TESTS, Divergence, TooManyPathsError, Walk

ROWS_AROUND = 2
MOST_NAMED = 3
_ENDINGS = {
    "end": "the end",
    "failure": "a failure",
    "continuation": "continue-as-new",
    "blocked": "a wait",
    "await": "a wait",
}
_PatchFault = tuple[str, str, CommandStep | None]
"""A fault has the kind of breakage, the patch's id, and the step of the new code to report."""


def compare(old: CommandGraph, new: CommandGraph) -> Iterator[Breakage]:
    fitting = Fitting(old, new)
    sides = Sides(old, new, fitting)
    yield from fitting.breakages
    for key, handler in old.handlers.items():
        if key not in new.handlers:
            if _is_missed(sides, key, handler):
                yield Breakage(
                    "lost handler", f"the {handler.kind} `{handler.name}`", "", handler.place, subject=handler.name
                )
            continue
        judge = _Judge(sides, handler, new.handlers[key])
        try:
            yield from filter(None, map(judge.verdict, Walk(sides, handler, new.handlers[key]).divergences()))
        except TooManyPathsError:
            yield Breakage("undecided", "", "", subject=f"`{new.name}` has too many paths to compare")


def commands_near(graph: CommandGraph, edit: SourceRange) -> str:
    """Names the commands that follow an edit in its file, or else the first that the workflow issues."""
    steps = [step for handler in graph.handlers.values() for step in reversed(handler.steps) if step.kind in COMMANDS]

    def distance(step: CommandStep) -> float:
        ends = [each.end for each in step.place.call_chain() if each.path == edit.path and each.end > edit.start]
        return min(ends, default=inf)

    return _listed(_named(graph, step) for step in sorted(steps, key=distance))


def _named(graph: CommandGraph, step: CommandStep) -> str:
    form, label, _ = graph.terms[step.term]
    return _worded(step, label if form == "constant" and isinstance(label, str) else "")


def _listed(commands: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(commands))
    return ", ".join(distinct[:MOST_NAMED]) + (" and later commands" if distinct[MOST_NAMED:] else "")


def _is_missed(sides: Sides, key: str, handler: HandlerGraph) -> bool:
    old, registered = sides.old, sides.new.graph.registered
    if handler.name in registered or ANY_HANDLER in registered:
        return False
    deciding = {label for form, label, _ in old.rows(old.deciding) if form == "shared"}
    is_felt = any(key in writers and name in deciding for name, writers in old.graph.state.items())
    return handler.kind == "update" or is_felt or any(step.kind in COMMANDS for step in handler.steps)


class _Judge:
    def __init__(self, sides: Sides, old: HandlerGraph, new: HandlerGraph) -> None:
        self._sides, self._old, self._new = sides, old, new

    def verdict(self, divergence: Divergence) -> Breakage | None:
        old, new = divergence.old, divergence.new
        if divergence.doubt:
            return None if divergence.doubt == ARTEFACT else self._undecided(divergence)
        if old.kind == "local activity" and new.kind == "end" and self._is_last(old):
            return None
        found = self._described_breakage(divergence)
        if divergence.how == "id":
            return found("changed id")
        if divergence.how == "order":
            return found("overlapped" if new.order == "overlapped" else "serialised")
        if divergence.how in ("timer", "draw"):
            return self._shifted(divergence, found)
        if patch := self._misplaced_marker(divergence) or self._new_gate(divergence) or self._deployed_gate(divergence):
            kind, identity, step = patch
            return found(kind, subject=identity, new_place=step and step.place)
        return self._changed_commands(divergence, found)

    def _described_breakage(self, divergence: Divergence) -> partial[Breakage]:
        """Fills in the words, the places and the table of a breakage, which then lacks only its kind."""
        old, new, sides = divergence.old, divergence.new, self._sides
        earlier = [each.old for each in divergence.move.backwards() if each.old and each.is_shared_command]
        shared = [_described(sides.old, each) for each in reversed(earlier[:ROWS_AROUND])]
        rest = zip_longest(
            self._onward(sides.old, self._old, old, divergence),
            self._onward(sides.new, self._new, new, divergence),
            fillvalue="",
        )
        return partial(
            Breakage,
            old=_described(sides.old, old),
            new=_described(sides.new, new),
            old_place=None if old.kind in ENDINGS else old.place,
            new_place=None if new.kind in ENDINGS else new.place,
            rows=(*[(each, each) for each in shared], *rest),
            difference=len(shared),
        )

    def _changed_commands(self, divergence: Divergence, found: partial[Breakage]) -> Breakage:
        """Names the edit that best explains why the revisions are at different commands."""
        old, new, sides = divergence.old, divergence.new, self._sides
        ours, theirs = divergence.move.lone_tests()
        if new.kind in ("blocked", "await"):
            wait = next((each for each in reversed(theirs) if each.kind == "wait"), new)
            if wait.kind != "blocked" and not (old.kind == "timer" and self._is_gone(old)):
                return found("added wait", new_place=wait.place, subject=wait.text)
        if self._is_novel(new):
            return found("replaced" if self._is_gone(old) else "added")
        if self._is_gone(old):
            return found("removed", new_place=None)
        before, after = atoms(sides.old, ours, divergence.assumed), atoms(sides.new, theirs, divergence.assumed)
        if test := _changed_test(after, before, sides.old):
            return found("changed condition", new_place=test.place, subject=test.text)
        if test := _changed_test(before, after, sides.new):
            return found("changed condition", old_place=test.place, new_place=None, subject=test.text)
        return found("removed" if new.kind in ENDINGS else "reordered")

    def _undecided(self, divergence: Divergence) -> Breakage:
        old, new, sides = divergence.old, divergence.new, self._sides
        steps = (new, *reversed(divergence.move.lone_tests()[1]))
        near = next((each.place for each in steps if each.kind not in ENDINGS and each.text in divergence.doubt), None)
        ahead = zip_longest(_commands_from(sides.old, self._old, old), _commands_from(sides.new, self._new, new))
        at_stake = _listed(each for pair in ahead for each in pair if each)
        return Breakage("undecided", at_stake, "", old.place, near, subject=divergence.doubt)

    def _shifted(self, divergence: Divergence, found: partial[Breakage]) -> Breakage:
        """Reports the timer or the random draw that only one side has."""
        moves, kind = list(divergence.move.backwards()), divergence.how
        ours = [each.old for each in moves if each.old and not each.new and each.old.kind == kind]
        theirs = [each.new for each in moves if each.new and not each.old and each.new.kind == kind]
        is_added = len(theirs) >= len(ours)
        more, fewer = (theirs, ours) if is_added else (ours, theirs)
        matched = {each.syntax for each in fewer}
        step = [*[each for each in more if each.syntax not in matched], *more, divergence.new][0]
        return found(
            "shifted timer" if kind == "timer" else "shifted draw",
            old_place=None if is_added else step.place,
            new_place=step.place if is_added else None,
            subject=divergence.new.text,
        )

    def _misplaced_marker(self, divergence: Divergence) -> _PatchFault | None:
        """Finds a patch whose marker only one revision has at the divergence."""
        sides, old, new = self._sides, divergence.old, divergence.new
        if old.kind in MARKERS:
            identity = sides.old.terms[old.term]
            name = str(identity.label)
            if new.kind in MARKERS or not self._is_novel(new):
                markers = [each for each in self._new.steps if each.kind in MARKERS]
                calls = [each for each in markers if sides.new.terms[each.term] is identity]
                return ("moved patch", name, calls[-1]) if calls else ("lost patch", name, None)
            if self._is_gone(old) and identity.label not in sides.new.deprecations:
                return "lost patch", name, None
        elif new.kind in MARKERS:
            return "reused patch" if self._is_novel(new) else "moved patch", str(sides.new.terms[new.term].label), new
        return None

    def _new_gate(self, divergence: Divergence) -> _PatchFault | None:
        """Finds a new patch that lies at most one shared command before the divergence."""
        commands, sides = 0, self._sides
        for move in divergence.move.backwards():
            if move.is_shared_command:
                commands += 1
            if commands > 1:
                break
            if move.new and move.new.kind == "patch" and sides.new.terms[move.new.term].label in sides.new_patches:
                return "ungated path", str(sides.new.terms[move.new.term].label), move.new
        return None

    def _deployed_gate(self, divergence: Divergence) -> _PatchFault | None:
        """Finds a patch that both revisions have, and in whose true branch they diverge."""
        moves, old, new = divergence.move.since_command(), divergence.old, divergence.new
        marker = moves[0].earlier.new if moves and moves[0].earlier else None
        test = next((each for each in moves if each.old and each.new), None)
        if not (marker and marker.kind == "patch" and test and test.old and test.new):
            return None
        ours, theirs = _reachable(self._old, test.old.otherwise), _reachable(self._new, test.new.otherwise)
        if (old in ours and new in theirs) or not test.new.place.start <= marker.place.start < test.new.place.end:
            return None
        is_removal = new.kind in ENDINGS or self._is_gone(old)
        return "reused patch", str(self._sides.new.terms[marker.term].label), None if is_removal else new

    def _is_gone(self, old: CommandStep) -> bool:
        command = self._sides.old.command(old)
        return self._sides.new.sites[command] < self._sides.old.sites[command]

    def _is_novel(self, new: CommandStep) -> bool:
        command = self._sides.new.command(new)
        return self._sides.new.sites[command] > self._sides.old.sites[command]

    def _is_last(self, step: CommandStep) -> bool:
        following = _reachable(self._old, step.then)
        return self._old.kind == "entry point" and not any(each.kind in COMMANDS for each in following)

    def _onward(self, side: Side, handler: HandlerGraph, step: CommandStep, divergence: Divergence) -> list[str]:
        """Describes the steps from the divergence on, along a path on which nothing fails."""
        found = [_described(side, step)]
        while len(found) <= ROWS_AROUND and step.kind not in ENDINGS:
            outcome = decide(side.terms[step.term], divergence.assumed) if step.kind in TESTS else TRUE
            while outcome.form != "constant":
                assumed = (*divergence.assumed, (outcome, outcome.form not in ("fails", "raises")))
                divergence, outcome = divergence._replace(assumed=assumed), decide(side.terms[step.term], assumed)
            step = handler.steps[step.successor(outcome is TRUE)]
            if step.kind in COMMANDS or step.kind in ("end", "continuation"):
                found.append(_described(side, step))
        return found


def _changed_test(own: dict[Term, CommandStep], others: dict[Term, CommandStep], other: Side) -> CommandStep | None:
    """Returns the last test on one side's path to the divergence that the other revision does not have."""
    steps = [(atom, step) for atom, step in reversed(own.items()) if atom.form != "fails" or atom.label]
    unknown = [step for atom, step in steps if atom not in others and atom not in other.known]
    flipped = [step for atom, step in steps if atom.form == "fails"]
    written = [step for _, step in steps if step.syntax not in other.tests and not step.text.startswith("asyncio.")]
    return next(iter(unknown + flipped + written), None)


def _reachable(handler: HandlerGraph, start: int) -> set[CommandStep]:
    pending, seen = [start], set()
    while pending:
        if (step := handler.steps[pending.pop()]) not in seen:
            seen.add(step)
            pending += [step.then, step.otherwise]
    return seen


def _commands_from(side: Side, handler: HandlerGraph, first: CommandStep) -> list[str]:
    """Describes the nearest commands on any path from a step."""
    found, steps, seen = [], [first], {first}
    for step in steps:
        if step.kind in COMMANDS:
            found.append(_described(side, step))
        if len(set(found)) > MOST_NAMED:
            break
        following = [handler.steps[at] for at in (step.then, step.otherwise)]
        steps += [each for each in following if each not in seen]
        seen.update(following)
    return found


def _described(side: Side, step: CommandStep) -> str:
    return _worded(step, text_of(side.terms[step.term]) or "")


def _worded(step: CommandStep, name: str) -> str:
    if step.kind in _ENDINGS:
        return _ENDINGS[step.kind]
    if step.kind in ("call", "upsert"):
        return f"`{name}`"
    return step.kind if step.kind == "timer" else f"{step.kind} `{name or step.text}`"
