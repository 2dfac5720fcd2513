"""DET305: the workflow depends on a value that was computed from a hazard at import, or as the worker started."""

from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from determinism_lint.flow.edge_kinds import Hop
from determinism_lint.flow.program import Program, worked_out
from determinism_lint.flow.slices import Slice, State, Trait, Use
from determinism_lint.ir.files import Site
from determinism_lint.resolve.domain.contexts import Frame, Function
from determinism_lint.resolve.python.decorators import activity_name
from determinism_lint.rules.banned_name import BannedUse, banned_uses
from determinism_lint.rules.hazard import Hazard, quoted, short_name

WAYS_OUT = {
    "DET101": "call `{workflow}.now()` in the workflow",
    "DET102": "call `{workflow}.uuid4()` in the workflow",
    "DET103": "draw it from `{workflow}.random()` in the workflow",
}
# What these give is a handle or nothing, not a value that differs from one import to the next.
VALUELESS = ("DET104", "DET206")
# Replay does not compare these options, and how a client connects is not in the history.
UNCOMPARED_OPTIONS = (
    "timeout", "retry_policy", "task_queue", "retry_delay",
    "api_key", "base_url", "server_url", "endpoint", "api_version", "credentials",
)  # fmt: skip
MOST_DEFINITIONS_SHOWN = 3
_MATTERING = ("command", "result", "effect", "guards", "fails", "callee")


class _Imported(Trait):
    def carry(self, state: State, hop: Hop) -> Hashable | None:
        option = state.path[0] if hop.option == "**" and state.path else hop.option
        if option and hop.edge is None and str(option).removesuffix("_seconds").endswith(UNCOMPARED_OPTIONS):
            return None
        # A call that is reported itself needs no second finding for what it is given.
        is_given = hop.way in ("method", "derived", "effect") and hop.frame.phase == "run"
        return None if is_given and hop.at in worked_out(hop.frame, _banned_at, _banned_at) else state.label


class _OnItsWay(_Imported):
    """It ends where the workflow gets hold of the value itself, and not only of something that holds it."""

    may_spread = False

    def carry(self, state: State, hop: Hop) -> Hashable | None:
        return None if hop.way == "enters" else super().carry(state, hop)

    def hops(self, program: Program, state: State) -> list[Hop]:
        return [] if _is_read(state) else super().hops(program, state)


def check(program: Program) -> Iterator[Hazard]:
    in_run = {use.frame.site(use.index) for use in program.gather(banned_uses)}
    sources = [use for frame in program.outside for use in worked_out(frame, banned_uses, banned_uses)]
    sources = [use for use in sources if use.code not in VALUELESS and use.frame.phase != "types"]
    sources = [use for use in sources if use.frame.phase != "set-up" or use.frame.site(use.index) not in in_run]
    ways = Slice(program, _OnItsWay(), [State(use.frame, use.index, "imported") for use in sources])
    ends = [use for use in ways.uses if use.hop.frame in program.reached and _matters(use)]
    reads = [read for source in sources for read in _reads_of(ways, ends, source)]
    used = Slice(program, _Imported(), [read for _, read, _, is_used in reads if not is_used], _matters).enough
    for source, read, definitions, is_used in reads:
        if is_used or read in used:
            yield _hazard(source, read, definitions)


def _reads_of(ways: Slice, ends: list[Use], source: BannedUse) -> Iterator[tuple[BannedUse, State, list[Site], bool]]:
    """Each with the variables through which it came, and whether it is known to matter."""
    way, reached = ways.onward_from(State(source.frame, source.index, "imported")), ways.program.reached
    for state, before in way.items():
        if _is_read(state) and state.frame in reached and not (before and _is_read(before)):
            yield source, replace(state, entry=-1), _definitions(way, state), False
    for end in (use for use in ends if use.state in way):
        state = end.state
        while end.hop.way == "result" and _is_on_its_way_out(state) and (before := way[state]):
            state = before
        if state.frame in reached:
            yield source, state, _definitions(way, state), True


def _is_on_its_way_out(state: State) -> bool:
    graph = state.frame.code.graph
    return graph.is_stand_in or state.index <= 0 or state.index == graph.result


def _definitions(way: dict[State, State | None], state: State) -> list[Site]:
    """The nearest first."""
    found: list[Site] = []
    while earlier := way[state]:
        state = earlier
        op = state.frame.ops[max(state.index, 0)]
        if op.code == "declare" and state.frame.code.graph.kind == "statement" and not state.is_change:
            found.append(state.frame.site(state.index))
    return found[:MOST_DEFINITIONS_SHOWN]


def _hazard(source: BannedUse, read: State, definitions: list[Site]) -> Hazard:
    frame, site = read.frame, read.frame.site(read.index)
    op = frame.ops[read.index]
    described = f"the default of `{op.name}`" if op.code == "parameter" else quoted(site)
    described = f"a value in {described}" if op.code == "call" else described
    via = ((site, f"reads {described}"), *((each, f"{quoted(each)} is set at import") for each in definitions))
    when = "at import" if source.frame.phase == "import" else "outside the workflow"
    name = quoted(definitions[0]) if definitions else described
    problem = f"{name} comes from `{short_name(source.name)}` {when}, so it differs between workers"
    way_out = WAYS_OUT.get(source.code, "pass the value as input, or read it in an activity")
    place, starts = source.frame.site(source.index), (replace(read, entry=-1),)
    return Hazard("DET305", frame, read.index, place, problem, way_out, via, starts=starts)


def _is_read(state: State) -> bool:
    return state.frame.phase == "run" and not state.path and state.index > 0 and not state.is_change


def _matters(use: Use) -> bool:
    state, hop = use.state, use.hop
    if hop.way == "command" and hop.option == 0 and not state.path:
        kinds = state.frame.values[state.index]
        named = {activity_name(kind) if type(kind) is Function else kind for kind in kinds}
        return len(kinds) == 1 or len(named) > 1
    return hop.way in _MATTERING and hop.frame.phase == "run"


def _banned_at(frame: Frame) -> set[int]:
    return {use.index for use in worked_out(frame, banned_uses, banned_uses)}
