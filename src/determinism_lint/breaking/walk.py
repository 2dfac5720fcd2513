"""Walks the old and the new steps of one handler side by side, and finds where they diverge.

A walk forgets its path condition at each shared command, which keeps it about linear. So it may take a path that no run
can. Each divergence is therefore walked to again, with the assumptions that led to it fixed from the start.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from determinism_lint.breaking.ambiguity import Ambiguity, Tests, doubt_of_error, doubt_of_value, is_same_call
from determinism_lint.breaking.assumptions import Assumptions, are_consistent, decide, resolved
from determinism_lint.breaking.command_graph import COMMANDS, EXCEPT, CommandStep, HandlerGraph
from determinism_lint.breaking.sides import Side, Sides
from determinism_lint.breaking.terms import NONE, TRUE, Label, Term, node

MOST_MOVES = 200_000
MOST_ASSUMED = 12
"""A path condition holds at most so many assumptions between two commands."""
MOST_ROUNDS = 4
TESTS, MARKERS = ("test", "wait"), ("patch", "deprecation")
_TANGLED = "too many conditions have changed around here"


class TooManyPathsError(Exception):
    pass


class CommonPast(NamedTuple):
    """Holds what matters later about the commands that both sides have passed."""

    unawaited: Term | None = None
    """This names the last command, unless the old code has waited since."""
    extra_draws: int = 0
    has_extra_timer: bool = False
    markers: frozenset[Label] = frozenset()
    doubt: str = ""
    """This is set past a gap that only one side has, since the two may be out of step from there on."""


class WalkState(NamedTuple):
    old: int
    new: int
    assumed: Assumptions
    past: CommonPast


class Transition(NamedTuple):
    """A transition, or move, leads to a state. The earlier moves make up the path to it."""

    state: WalkState
    earlier: Transition | None
    old: CommandStep | None = None
    """The old side has just passed this step, if any. `new` is the same for the new side."""
    new: CommandStep | None = None

    @property
    def is_shared_command(self) -> bool:
        return bool(self.old and self.new and self.old.kind in COMMANDS)

    def backwards(self) -> Iterator[Transition]:
        move: Transition | None = self
        while move:
            yield move
            move = move.earlier

    def since_command(self) -> list[Transition]:
        found = []
        for move in self.backwards():
            if move.is_shared_command:
                break
            found.append(move)
        return found[::-1]

    def lone_tests(self) -> tuple[Tests, Tests]:
        """Lists, for each side, the tests that it has passed without the other since the last shared command."""
        moves = self.since_command()
        old = [each.old for each in moves if each.old and not each.new and each.old.kind in TESTS]
        return old, [each.new for each in moves if each.new and not each.old and each.new.kind in TESTS]


class Divergence(NamedTuple):
    how: str
    """This says what differs: `commands`, `id`, `order`, `timer`, `draw` or `marker`."""
    move: Transition
    old: CommandStep
    new: CommandStep
    assumed: Assumptions
    doubt: str = ""


class Walk:
    def __init__(self, sides: Sides, old: HandlerGraph, new: HandlerGraph) -> None:
        self._sides, self._old, self._new = sides, old, new
        self._ambiguity = Ambiguity(sides)
        self._watched: set[Label] = set()
        """For these patches it matters whether a call is the first."""
        self._fixed: Assumptions = ()
        self._moves = 0
        self._has_met_gap = self._passes_gaps = False
        self._queue: deque[Transition] = deque()
        self._seen: set[WalkState] = set()
        self._divergences: list[Divergence] = []
        self._tests_ahead: dict[CommandStep, set[str]] = {}
        self._untimed = {sides.old.terms[step.term] for step in old.steps if step.kind == "wait"}
        self._untimed -= {sides.old.terms[step.detail] for step in old.steps if step.kind == "timer"}
        self._has_busy_handlers = any(
            step.kind in COMMANDS
            for each in sides.old.graph.handlers.values()
            if each is not old
            for step in each.steps
        )

    def divergences(self) -> Iterator[Divergence]:
        yield from self._confirmed_divergences()
        # Past a gap there are only doubts, so those paths get the moves that are left.
        if self._has_met_gap:
            self._passes_gaps = True
            yield from (each for each in self._confirmed_divergences() if each.move.state.past.doubt)

    def _confirmed_divergences(self) -> Iterator[Divergence]:
        watched = -1
        while watched != len(self._watched):
            watched, candidates = len(self._watched), self._explore(())
        by_places: dict[object, list[Divergence]] = {}
        for each in sorted(candidates, key=lambda each: bool(each.doubt)):
            key = each.old.place, each.old.kind, each.new.place, each.new.kind, bool(each.doubt)
            by_places.setdefault(key, []).append(each)
        # Each pair of places gets its first try before any gets another, in case the moves run out.
        while by_places:
            for places, tries in list(by_places.items()):
                if divergence := self._confirmed(tries.pop(0)):
                    yield divergence
                if divergence or not tries:
                    del by_places[places]

    def _confirmed(self, divergence: Divergence) -> Divergence | None:
        fixed: Assumptions = ()
        for _ in range(MOST_ROUNDS):
            before = fixed
            for atom, outcome in (each for move in divergence.move.backwards() for each in move.state.assumed):
                if (atom, outcome) not in fixed and are_consistent(fixed, atom, outcome):
                    fixed += ((atom, outcome),)
            if fixed == before:
                return divergence
            again = self._explore(fixed, divergence)
            if not again:
                return None
            divergence = again[0]
        return divergence._replace(doubt=divergence.doubt or _TANGLED)

    def _explore(self, fixed: Assumptions, wanted: Divergence | None = None) -> list[Divergence]:
        self._fixed, self._seen, self._divergences = fixed, set(), []
        self._decided: dict[tuple[Term, Assumptions], Term] = {}
        self._queue = deque([Transition(WalkState(self._old.start, self._new.start, (), CommonPast()), None)])
        while self._queue:
            self._moves += 1
            if self._moves > MOST_MOVES:
                raise TooManyPathsError
            self._advance(self._queue.popleft())
            while wanted and self._divergences:
                found = self._divergences.pop()
                if found.old is wanted.old and found.new is wanted.new and (wanted.doubt or not found.doubt):
                    return [found]
        return self._divergences

    def _advance(self, move: Transition) -> None:
        old, new = self._old.steps[move.state.old], self._new.steps[move.state.new]
        is_over = old.kind in ("failure", "continuation", "blocked") or old.kind == new.kind == "cut"
        if is_over or (old.kind == "end" and self._old.kind == "entry point"):
            return
        if old.kind in ("await", "draw", *MARKERS) and self._passes(move, old, self._sides.old, new):
            return
        if new.kind in ("draw", *MARKERS) and self._passes(move, new, self._sides.new, old):
            return
        self._match(move, old, new)

    def _match(self, move: Transition, old: CommandStep, new: CommandStep) -> None:
        """Goes on from two steps, neither of which can simply be skipped."""
        past = move.state.past
        if old.kind in TESTS or new.kind in TESTS:
            self._test(move, old, new)
        elif new.kind == "await":
            is_late = old.kind in COMMANDS and old.order == "serial"
            if is_late and past.unawaited is self._sides.new.terms[new.term]:
                self._diverge("commands", move, old, new)
            else:
                self._go(move, None, new)
        elif old.kind == "draw" or new.kind == "draw":
            self._draw(move, old, new)
        elif new.kind == "timer" and self._is_added_timeout(old, new):
            if self._has_busy_handlers:
                self._diverge("timer", move, old, new)
            self._go(move, None, new, past=past._replace(has_extra_timer=True))
        elif "cut" in (old.kind, new.kind):
            _, suspect = self._sides.unique_command(old, new)
            doubt = self._ambiguity.about_late_turn(*move.lone_tests(), self._fixed + move.state.assumed, suspect)
            self._diverge("commands", move, old, new, doubt)
        elif old.kind in COMMANDS or new.kind in COMMANDS or "gap" in (old.kind, new.kind):
            self._compare(move, old, new)

    def _passes(self, move: Transition, step: CommandStep, side: Side, other: CommandStep) -> bool:
        """Moves one side on, if the history has nothing to match this step."""
        sides, past, is_old = self._sides, move.state.past, side is self._sides.old
        steps = (step, None) if is_old else (None, step)
        if step.kind == "await":
            self._go(move, step, other if other.kind == "await" else None, past=past._replace(unawaited=None))
        elif step.kind == "draw":
            if side.terms[step.detail] is TRUE or step.term in side.deciding or step.term in side.in_ids:
                return False
            self._pass_draw(move, *steps)
        else:
            identity, theirs = side.terms[step.term], sides.new if is_old else sides.old
            is_unmatched = identity.label not in theirs.patches and identity.label not in theirs.deprecations
            outcome = TRUE if identity.label in sides.settled else self._decide(move, node("patched", "", identity))
            if identity.label in past.markers or (is_unmatched and (not is_old or step.kind == "deprecation")):
                self._go(move, *steps)
            elif outcome is TRUE:
                return False
            elif outcome.form == "constant":
                self._go(move, *steps)
            elif other.kind in MARKERS and theirs.terms[other.term] is identity and identity.label not in self._watched:
                return False
            else:
                self._assume(move, outcome)
        return True

    def _test(self, move: Transition, old: CommandStep, new: CommandStep) -> None:
        sides = self._sides
        ours = self._decide(move, sides.old.terms[old.term]) if old.kind in TESTS else None
        theirs = self._decide(move, sides.new.terms[new.term]) if new.kind in TESTS else None
        past = move.state.past._replace(unawaited=None) if old.kind == "wait" else move.state.past
        if ours and theirs and self._pass_together(move, old, ours, new, theirs):
            for outcome in _outcomes(ours):
                self._go(move, old, new, outcome, past=past)
        elif theirs and theirs.form == "constant":
            self._go(move, None, new, theirs is TRUE)
        elif ours and ours.form == "constant":
            self._go(move, old, None, ours is TRUE, past=past)
        elif len(move.state.assumed) >= MOST_ASSUMED:
            self._diverge("commands", move, old, new, _TANGLED)
        elif ours and theirs and old.syntax != new.syntax:
            # A test that the other side lacks comes first, so that the two may fall into step again.
            is_extra = old.syntax in self._ahead(new) or theirs not in sides.old.known
            self._assume(move, theirs if is_extra else ours)
        else:
            self._assume(move, ours or theirs or NONE)

    def _pass_together(self, move: Transition, old: CommandStep, ours: Term, new: CommandStep, theirs: Term) -> bool:
        """Tells whether two tests are taken to come out alike, and notes a doubt where that is not certain."""
        if self._sides.old.terms[old.term] is self._sides.new.terms[new.term]:
            return True
        if len(move.state.assumed) >= MOST_ASSUMED // 2 and old.syntax == new.syntax and ours is theirs:
            return True
        if are_alike := self._ambiguity.are_alike(old, ours, new, theirs):
            self._diverge("commands", move, old, new, doubt_of_value(new))
        return are_alike

    def _ahead(self, test: CommandStep) -> set[str]:
        """Returns the syntax of the new code's tests from this one to the next commands."""
        if test not in self._tests_ahead:
            following = [self._new.steps[at] for at in (test.then, test.otherwise)]
            self._tests_ahead[test] = {test.syntax}.union(
                *[self._ahead(each) for each in following if each.kind in TESTS]
            )
        return self._tests_ahead[test]

    def _draw(self, move: Transition, old: CommandStep, new: CommandStep) -> None:
        """Compares a random draw whose value decides a command."""
        if old.kind == new.kind and move.state.past.extra_draws:
            self._diverge("draw", move, old, new)
        elif old.kind == new.kind:
            self._go(move, old, new)
        else:
            self._pass_draw(move, *((old, None) if old.kind == "draw" else (None, new)))

    def _pass_draw(self, move: Transition, old: CommandStep | None, new: CommandStep | None) -> None:
        past = move.state.past
        self._go(move, old, new, past=past._replace(extra_draws=past.extra_draws + (1 if new else -1)))

    def _is_added_timeout(self, old: CommandStep, new: CommandStep) -> bool:
        """Tells whether a timer is a new timeout of an old wait, which is cancelled unsent once the wait ends."""
        condition = self._sides.new.terms[new.detail]
        if condition is NONE or (old.kind == "timer" and self._sides.old.terms[old.detail] is condition):
            return False
        return old.kind != "timer" or condition in self._untimed

    def _compare(self, move: Transition, old: CommandStep, new: CommandStep) -> None:
        sides, assumed = self._sides, self._fixed + move.state.assumed
        name, other = resolved(sides.old.terms[old.term], assumed), resolved(sides.new.terms[new.term], assumed)
        is_same_kind = old.kind == new.kind or (old.kind in MARKERS and new.kind in MARKERS)
        if old.kind == new.kind == "gap" and is_same_call(name, other):
            other = name
        if not is_same_kind or name is not other:
            self._watched.update(each.label for step, each in ((old, name), (new, other)) if step.kind in MARKERS)
            if "gap" in (old.kind, new.kind):
                return self._pass_gap(move, old, new)
            if not is_same_kind or self._ambiguity.differ(name, other):
                return self._diverge("commands", move, old, new)
            self._diverge("commands", move, old, new, f"the name in `{new.text}` is computed in another way")
        if old.kind in ("activity", "local activity", "child"):
            self._compare_ids(move, old, new, assumed)
        return self._pass_command(move, old, new, name)

    def _compare_ids(self, move: Transition, old: CommandStep, new: CommandStep, assumed: Assumptions) -> None:
        before = resolved(self._sides.old.terms[old.detail], assumed)
        after = resolved(self._sides.new.terms[new.detail], assumed)
        if before is not after:
            is_certain = self._ambiguity.differ(before, after)
            doubt = "" if is_certain else f"the id in `{new.text}` is computed in another way"
            self._diverge("id", move, old, new, doubt)

    def _pass_command(self, move: Transition, old: CommandStep, new: CommandStep, name: Term) -> None:
        """Moves both sides past a command of the same kind and name, unless it comes at another time."""
        sides, past = self._sides, move.state.past
        if {old.order, new.order} == {"serial", "overlapped"}:
            return self._diverge("order", move, old, new)
        if old.kind == "timer" and past.has_extra_timer:
            return self._diverge("timer", move, old, new)
        if old.kind in MARKERS and name.label not in sides.settled - sides.old.patches:
            ours, theirs = move.lone_tests()
            if any(each.kind == "wait" for each in ours) and not any(each.kind == "wait" for each in theirs):
                self._diverge("marker", move, old, new)
        # Commands from different places may only look alike.
        is_elsewhere = (old.function, old.syntax) != (new.function, new.syntax)
        if (self._fixed or move.state.assumed) and is_elsewhere and (doubt := self._doubt(move)):
            return self._diverge("commands", move, old, new, doubt)
        if old.kind in MARKERS and name.label in self._watched:
            past = past._replace(markers=past.markers | {name.label})
        return self._go(move, old, new, past=past._replace(unawaited=name))

    def _pass_gap(self, move: Transition, old: CommandStep, new: CommandStep) -> None:
        """Notes a doubt and goes on, so that a later edit still shows when this one has been found safe."""
        ours, theirs = [each if each.kind == "gap" else None for each in (old, new)]
        doubt = f"`{(theirs or old).text}` cannot be followed here"
        self._diverge("commands", move, old, new, doubt)
        self._has_met_gap = True
        if self._passes_gaps:
            past = move.state.past
            self._go(move, ours, theirs, past=past._replace(doubt=past.doubt or doubt))

    def _doubt(self, move: Transition) -> str:
        sides, lone = self._sides, move.lone_tests()
        old, new = self._old.steps[move.state.old], self._new.steps[move.state.new]
        only, _ = sides.unique_command(old, new)
        for side, step, tests in zip((sides.old, sides.new), (old, new), lone, strict=True):
            guesses = [each for each in tests if each.is_guessed and not each.syntax.startswith(EXCEPT)]
            if guesses and (step.kind == "failure" or step.handles_error) and only is not side:
                return doubt_of_error(guesses[-1])
        return self._ambiguity.about(*lone, self._fixed + move.state.assumed, only)

    def _diverge(self, how: str, move: Transition, old: CommandStep, new: CommandStep, doubt: str = "") -> None:
        doubt = doubt or move.state.past.doubt or self._doubt(move)
        self._divergences.append(Divergence(how, move, old, new, self._fixed + move.state.assumed, doubt))

    def _decide(self, move: Transition, test: Term) -> Term:
        key = test, move.state.assumed
        if key not in self._decided:
            self._decided[key] = decide(test, self._fixed + move.state.assumed)
        return self._decided[key]

    def _assume(self, move: Transition, atom: Term) -> None:
        for outcome in (True, False):
            self._add(Transition(move.state._replace(assumed=(*move.state.assumed, (atom, outcome))), move))

    def _go(
        self,
        move: Transition,
        old: CommandStep | None,
        new: CommandStep | None,
        outcome: bool = True,
        past: CommonPast | None = None,
    ) -> None:
        state = move.state
        at_old = old.successor(outcome) if old else state.old
        at_new = new.successor(outcome) if new else state.new
        assumed = () if old and new and old.kind in COMMANDS else state.assumed
        self._add(Transition(WalkState(at_old, at_new, assumed, past or state.past), move, old, new))

    def _add(self, move: Transition) -> None:
        if move.state not in self._seen:
            self._seen.add(move.state)
            self._queue.append(move)


def _outcomes(test: Term) -> tuple[bool, ...]:
    return (test is TRUE,) if test.form == "constant" else (True, False)
