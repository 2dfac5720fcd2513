"""Follows each value that a workflow reads from a clock to all its uses.

Such a value is called a reading here. Two readings meet where one is compared with or subtracted from the other.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from determinism_lint.fixes.clock import time_uses
from determinism_lint.fixes.clock import time_values as form
from determinism_lint.fixes.clock.suspensions import Repetition, Suspensions
from determinism_lint.fixes.conditions import Doubt
from determinism_lint.fixes.evidence import Need
from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges import is_workflow
from determinism_lint.flow.program import Program, facts_of
from determinism_lint.flow.slices import Slice, State, Use
from determinism_lint.ir.views import Call
from determinism_lint.resolve.domain.contexts import Context, Fact, Point
from determinism_lint.resolve.domain.facts import CallEdge, Filled, LibraryCall
from determinism_lint.resolve.domain.value_sets import text_of
from determinism_lint.rules.banned_name import BannedUse

_BY_NAME = ("builtins.getattr", "builtins.setattr", "builtins.object.__setattr__")
_READING_NO_ATTRIBUTE = [f"builtins.{name}" for name in ("isinstance", "hasattr", "type", "super", "id", "callable")]
_DURATIONS = (form.ELAPSED, form.ELAPSED_TEXT)
_EXPOSING_LOCALS = ("builtins.locals", "builtins.eval", "builtins.exec", "builtins.vars")
_UNSHIFTED = (form.MOMENT, form.SECONDS, form.STAMP, form.NAME)


class Readings:
    def __init__(self, program: Program, clocks: list[BannedUse], handlers: set[Context]) -> None:
        self.doubts: dict[Point, set[Doubt]] = defaultdict(set)
        self.needs: dict[Point, set[Need]] = defaultdict(set)
        self._program = program
        self._suspensions = Suspensions(program, handlers)
        self._starts = dict.fromkeys(State(each.context, each.index, _first_form(each.name)) for each in clocks)
        self._slice = Slice(program, form.TimeValue(), self._starts)
        self._meetings = self._find_meetings()
        self._met = self._leaders(self._meetings.values())
        self.meets = self._groups(self._met)
        tied = ([use for use in uses if use.state.label in form.DATETIMES] for uses in self._meetings.values())
        self.ties = self._groups(self._leaders([uses for uses in tied if uses]))
        self._judge_uses()
        self._judge_repetitions()
        self._judge_the_unfollowed()
        imported = {leader for (context, _), leader in self.meets.items() if context.phase != "run"}
        for point in (point for point, leader in self.meets.items() if leader in imported):
            self.doubts[point].add(Doubt.MEETS_IMPORT)

    def _judge_uses(self) -> None:
        doubts: dict[Doubt, list[Use]] = defaultdict(list)
        needs: dict[Need, list[Use]] = defaultdict(list)
        for use in self._slice.uses:
            for doubt in time_uses.doubts(use):
                doubts[doubt].append(use)
            for need in time_uses.needs(use, (use.edge.context, use.edge.at) in self._meetings):
                needs[need].append(use)
        for uses in self._meetings.values():
            sides = {use.edge.option for use in uses if use.edge.kind == "compared" and use.state.label in _UNSHIFTED}
            if len(sides) > 1:
                doubts[Doubt.AS_ORDER] += uses
        doubts[Doubt.AS_ORDER] += [_at(state) for state in self._slice.states if state.label == form.RANK]
        still, waited = self._intervals()
        doubts[Doubt.MAY_BE_ZERO] += still
        # The length of a wait is as good a number as it was, wherever it goes.
        lengths = [use for use in doubts[Doubt.UNKNOWN_USE] if use.state.label == form.ELAPSED]
        doubts[Doubt.UNKNOWN_USE] = [use for use in doubts[Doubt.UNKNOWN_USE] if use.state.label != form.ELAPSED]
        for point in set(self._leading_to(lengths)) - waited:
            self.doubts[point].add(Doubt.UNKNOWN_USE)
        doubts[Doubt.DYNAMIC] = self._within_reach_by_name()
        needs["naive"] += doubts[Doubt.DYNAMIC]
        for doubt, uses in doubts.items():
            for point in self._leading_to(uses):
                self.doubts[point].add(doubt)
        for need, uses in needs.items():
            for point in self._leading_to(uses):
                self.needs[point].add(need)

    def _judge_repetitions(self) -> None:
        uses, repetition = self._slice.uses, self._suspensions.repetition
        tests = [use for use in uses if use.edge.kind in ("test", "summed")]
        spinning = set(
            self._leading_to(use for use in tests if self._suspensions.spins_on(use.edge.context, use.edge.at))
        )
        for point in self._leading_to(tests):
            if repetition(*point) == Repetition.UNTIL_A_TEST:
                self.doubts[point].add(Doubt.SPINS if point in spinning else Doubt.MAY_SPIN)
        naming = self._leading_to(use for use in uses if use.state.label == form.NAME and _is_exit(use))
        for point in naming:
            if len(naming) > 1 or repetition(*point):
                self.doubts[point].add(Doubt.AS_NAME)

    def _judge_the_unfollowed(self) -> None:
        """A reading that was not followed to its end may have any use, and may meet or equal any other."""
        wide = [(start.context, start.index) for start in self._slice.too_wide]
        for point in wide:
            self.needs[point].update(("naive", "local"))
        if not wide:
            return
        uses = [use for use in self._slice.uses if use.edge.kind != "log"]
        others = [use for use in uses if use.edge.kind in ("compared", "arithmetic") or use.state.label == form.NAME]
        for point in (*wide, *self._leading_to(others)):
            self.doubts[point].add(Doubt.UNKNOWN_USE)

    def _intervals(self) -> tuple[list[Use], set[Point]]:
        """Returns the readings that meet an earlier one with no suspension in between, and those with one."""
        exits = (use for use in self._slice.uses if use.state.label in _DURATIONS and _is_exit(use))
        measuring = self._slice.reaching(exits)
        still, waited = [], set()
        for (context, _), taken in self._taken(sorted(self._starts, key=lambda each: each not in measuring)).items():
            for first, second in pairwise(sorted(taken)):
                if self._suspensions.may_lie_between(context, first, second):
                    waited.add((taken[second].context, taken[second].index))
                elif taken[second] in measuring:
                    still.append(_at(taken[second]))
        return still, waited

    def _taken(self, starts: list[State]) -> dict[tuple[Context, State], dict[int, State]]:
        """Lists by context and group the operations that take a reading, or call what takes one without suspending."""
        found: dict[tuple[Context, State], dict[int, State]] = defaultdict(dict)
        for start in (each for each in starts if each in self._met):
            pending = [(start.context, start.index)]
            for context, index in pending:
                taken = found[context, self._met[start]]
                if not taken and not self._suspensions.may_lie_between(context, 0, len(context.ops)):
                    pending += [(caller, at) for caller, at, _ in self._program.callers.get(context, ())]
                taken.setdefault(index, start)
        return found

    def _within_reach_by_name(self) -> list[Use]:
        opened = set(self._program.gather(_opened_contexts))
        found = [_at(state) for state in self._slice.states if state.context in opened] if opened else []
        stored = [use for use in self._slice.uses if use.edge.location and is_workflow(use.edge.location[0])]
        fine = [use for use in stored if use.state.label not in (form.COARSE, form.DAY, form.PROSE)]
        is_opened = bool(fine) and bool(self._program.gather(_opening_the_workflow))
        return found + fine if is_opened else found

    def _leading_to(self, uses: Iterable[Use]) -> list[Point]:
        return [(state.context, state.index) for state in self._slice.reaching(uses) if state in self._starts]

    def _find_meetings(self) -> dict[Point, list[Use]]:
        """Returns the operations that have a reading on both sides."""
        found: dict[Point, list[Use]] = defaultdict(list)
        for use in self._slice.uses:
            if use.edge.kind == "compared" or (use.edge.kind == "arithmetic" and not use.state.path):
                found[use.edge.context, use.edge.at].append(use)
        return {point: uses for point, uses in found.items() if len({use.edge.option for use in uses}) > 1}

    def _leaders(self, meetings: Iterable[list[Use]]) -> dict[State, State]:
        """Maps each state that leads to a meeting to the representative of all that it is joined with."""
        meetings = list(meetings)
        leading = self._slice.reaching(use for uses in meetings for use in uses)
        leaders: dict[State, State] = {}

        def leader(state: State) -> State:
            while (above := leaders.get(state, state)) != state:
                leaders[state] = state = leaders.get(above, above)
            return state

        joined = [(uses[0].state, use.state) for uses in meetings for use in uses]
        # The difference of two readings no longer tells which clock they came from.
        onward = [state for state in leading if not self._is_difference(state)]
        joined += [(state, earlier) for state in onward for earlier in self._slice.before(state)]
        for first, second in joined:
            leaders[leader(first)] = leader(second)
        return {state: leader(state) for state in leading}

    def _is_difference(self, state: State) -> bool:
        return (state.context, state.index) in self._meetings and state.context.ops[state.index].name == "sub"

    def _groups(self, leaders: dict[State, State]) -> dict[Point, Point]:
        """Maps each reading that meets others to the first of them."""
        firsts: dict[State, Point] = {}
        points = {start: (start.context, start.index) for start in self._starts if start in leaders}
        return {point: firsts.setdefault(leaders[start], point) for start, point in points.items()}


def _first_form(clock: str) -> str:
    if clock.startswith("datetime.datetime"):
        return form.MOMENT
    return form.DAY if "today" in clock else form.SECONDS


def _at(state: State) -> Use:
    """Returns a use for a state whose real use has no flow edge."""
    return Use(state, FlowEdge("gap", state.context, state.index))


def _is_exit(use: Use) -> bool:
    return use.edge.kind in (*time_uses.LEAVING, "compared") or use.edge.location is not None


def _opened_contexts(context: Context) -> list[Context]:
    calls = [call for _, _, call in facts_of(context, LibraryCall) if call.name in _EXPOSING_LOCALS]
    return [context for call in calls if call.name != "builtins.vars" or not call.arguments.positional]


def _opening_the_workflow(context: Context) -> list[int]:
    """Returns the operations that hand the workflow's object, or its `__dict__`, to code that is not followed."""
    found = []
    for at, op in enumerate(context.ops):
        if op.code == "call":
            owners = Call(context.ops, at).arguments
        elif op.name == "__dict__":
            owners = context.view(at).operands[:1]
        else:
            continue
        is_opened = any(is_workflow(kind) for each in owners for kind in context.values[each])
        if is_opened and context.values[op.block] and not any(map(_is_followed, context.facts.get(at, ()))):
            found.append(at)
    return found


def _is_followed(fact: Fact) -> bool:
    if type(fact) is not LibraryCall:
        return isinstance(fact, CallEdge | Filled)
    is_named = fact.name in _BY_NAME and text_of(fact.arguments.value(1)) is not None
    return is_named or fact.name in _READING_NO_ATTRIBUTE
