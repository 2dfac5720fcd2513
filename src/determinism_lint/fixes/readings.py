"""What the uses of a clock reading demand of its replacement."""

from collections import defaultdict
from collections.abc import Hashable

from determinism_lint.flow.hops import Hop, hops_from, is_workflow
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import Slice, State, Trait, Use
from determinism_lint.graph.model import BLOCKS
from determinism_lint.graph.origins import is_inside
from determinism_lint.resolve import times
from determinism_lint.resolve.frames import Frame, Link, Point
from determinism_lint.resolve.kinds import ABSENT, NONE, Value, library_names

# What is followed: the reading, possibly shifted; a value that is computed from it; and the difference of two.
READING, COMPUTED, ELAPSED = "reading", "computed", "elapsed"
INDIFFERENT = frozenset({
    "year", "month", "day", "hour", "minute", "second", "microsecond", "date", "time", "weekday", "isoweekday",
    "isocalendar", "toordinal", "ctime",
})  # fmt: skip
CHILD_ID_OPTIONS = ("id", "execution_id")


class _Reading(Trait):
    def carry(self, state: State, hop: Hop) -> Hashable | None:
        if hop.way in ("log", "enters", "stores", "fills"):
            return None
        if hop.way == "arithmetic" and hop.detail == "sub" and not times.is_duration(_other(hop)):
            return ELAPSED
        if state.label != READING or hop.way == "same" or (state.path and hop.take is not None) or hop.way == "put":
            return state.label
        is_shift = hop.way == "arithmetic" and times.DATETIME in library_names(hop.frame.values[hop.at])
        keeps_zone = _method(hop) == "replace" and "tzinfo" not in hop.frame.ops[hop.at].labels
        return READING if is_shift or keeps_zone else COMPUTED

    def hops(self, program: Program, state: State) -> list[Hop]:
        found = hops_from(state.frame, state.index)
        is_block = state.frame.ops[state.index].code in BLOCKS
        return [hop for hop in found if hop.way == "chooses" and _is_flag(hop)] if is_block else found


class Readings:
    def __init__(self, program: Program, points: list[Point]) -> None:
        self._starts = [State(frame, index, READING) for frame, index in points]
        self._slice = Slice(program, _Reading(), self._starts)
        self.needs: dict[Point, set[str]] = defaultdict(set)
        by_need = defaultdict(list)
        for use in self._slice.uses:
            for need in _needs(program, use):
                by_need[need].append(use)
        meetings = self._meetings()
        by_need["naive"] += [
            use
            for use in by_need.pop("unless tied", ())
            if use.hop.at not in meetings[use.hop.frame] or not _is_clock(_other(use.hop))
        ]
        for need, uses in by_need.items():
            for start in self._slice.reaching(uses).keys() & self._starts:
                self.needs[start.frame, start.index].add(need)
        pairs = [uses for own in meetings.values() for uses in own.values()]
        self.meets = self._groups(pairs)
        self.ties = self._groups(
            [tied for uses in pairs if (tied := [use for use in uses if use.state.label == READING])]
        )

    def _meetings(self) -> dict[Frame, dict[int, list[Use]]]:
        """The operations that have a reading on both sides."""
        found: dict[Point, list[Use]] = defaultdict(list)
        for use in self._slice.uses:
            if use.hop.way in ("arithmetic", "compared") and not use.state.path:
                found[use.hop.frame, use.hop.at].append(use)
        meetings: dict[Frame, dict[int, list[Use]]] = defaultdict(dict)
        for (frame, at), uses in found.items():
            if len({use.hop.option for use in uses}) > 1:
                meetings[frame][at] = uses
        return meetings

    def _groups(self, meetings: list[list[Use]]) -> dict[Point, Point]:
        """For each reading that meets others, the one that stands for them all."""
        leading = self._slice.reaching(use for uses in meetings for use in uses)
        leaders: dict[State, State] = {}

        def leader(state: State) -> State:
            while (above := leaders.get(state, state)) != state:
                leaders[state] = state = leaders.get(above, above)
            return state

        joined = [(uses[0].state, use.state) for uses in meetings for use in uses]
        for first, second in [
            *joined,
            *((state, earlier) for state in leading for earlier in self._slice.before(state)),
        ]:
            leaders[leader(first)] = leader(second)
        firsts: dict[State, Point] = {}
        starts = [start for start in self._starts if start in leading]
        return {(each.frame, each.index): firsts.setdefault(leader(each), (each.frame, each.index)) for each in starts}


def _needs(program: Program, use: Use) -> list[str]:
    state, hop = use.state, use.hop
    frame, way, found = hop.frame, hop.way, []
    if way == "command" and hop.option in CHILD_ID_OPTIONS and "starts-child" in program.catalog.roles(hop.detail):
        found.append("names-child")
    if (
        way == "arithmetic"
        and state.label == ELAPSED
        and hop.option == 1
        and hop.detail in ("truediv", "floordiv", "mod")
    ):
        found.append("divisor")
    if way == "test" and _spins(frame, hop.at):
        found.append("spins")
    if way in ("arithmetic", "compared") and len(frame.ops[hop.at].inputs) == 2:
        other = frame.ops[hop.at].inputs[hop.option == 0]
        links = [fact for fact in frame.facts.get(other, ()) if type(fact) is Link and fact.frame.phase == "import"]
        if any(
            op.code == "call" and op.name in ("time", "monotonic", "now", "utcnow", "perf_counter")
            for link in links
            for op in link.frame.ops
        ):
            found.append("meets-import")
    return found + _awareness(use) if state.label == READING else found


def _awareness(use: Use) -> list[str]:
    state, hop = use.state, use.hop
    method = _method(hop)
    if hop.cell:
        return [] if is_workflow(hop.cell[0]) else ["naive"]
    if hop.way in ("same", "test", "truth", "identical") or (hop.take is not None and state.path):
        return []
    if hop.way in ("arithmetic", "compared") and not state.path:
        other = _other(hop) - ABSENT
        return [] if times.is_duration(other) else ["aware"] if other == times.AWARE else ["unless tied"]
    if method in ("timestamp", "astimezone"):  # these take a naive value for the host's local time
        return ["aware"]
    if method == "strftime":
        op = hop.frame.ops[hop.at]
        return ["naive"] if times.may_show_zone(hop.frame.values[op.inputs[-1]]) else []
    return [] if method in INDIFFERENT or method == "replace" else ["naive"]


def _method(hop: Hop) -> str:
    return hop.detail.rpartition(".")[2] if hop.way in ("method", "attribute") else ""


def _other(hop: Hop) -> Value:
    inputs = hop.frame.ops[hop.at].inputs
    return hop.frame.values[inputs[hop.option == 0]] if len(inputs) == 2 else NONE


def _is_clock(value: Value) -> bool:
    return value - ABSENT == times.CLOCK


def _is_flag(hop: Hop) -> bool:
    return all(getattr(kind, "type", "") == "bool" for kind in hop.frame.values[hop.at])


def _spins(frame: Frame, branch: int) -> bool:
    """Whether the test is in a `while` loop that never suspends."""
    ops, block = frame.ops, frame.ops[branch].block
    while block:
        op = ops[block]
        is_while = op.code == "merge" and frame.site(block).text.startswith("while")
        if is_while and not any(
            each.code == "await" and is_inside(ops, each.block, block) and each.start < op.end for each in ops[block:]
        ):
            return True
        block = op.inputs[0] if op.code == "merge" else op.block
    return False
