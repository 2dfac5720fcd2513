"""DET305 reports a value that the workflow uses, and that came from a hazard at import or as the worker started."""

from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.program import Program, worked_out
from determinism_lint.flow.slices import Slice, State, TaintPolicy, Use
from determinism_lint.ir.files import Site
from determinism_lint.resolve.domain.contexts import Context, Function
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
_SINKS = ("command", "result", "effect", "guards", "fails", "callee")


class _Imported(TaintPolicy):
    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        option = state.path[0] if edge.option == "**" and state.path else edge.option
        if option and edge.call is None and str(option).removesuffix("_seconds").endswith(UNCOMPARED_OPTIONS):
            return None
        # A call that is reported itself needs no second finding for what it is given.
        is_given = edge.kind in ("method", "derived", "effect") and edge.context.phase == "run"
        return None if is_given and edge.at in worked_out(edge.context, _banned_at, _banned_at) else state.label


class _UntilRead(_Imported):
    """This policy stops where the workflow gets hold of the value itself, and not only of something that holds it."""

    may_spread = False

    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        return None if edge.kind == "enters" else super().carry(state, edge)

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        return [] if _is_read(state) else super().edges(program, state)


def check(program: Program) -> Iterator[Hazard]:
    sources = _sources(program)
    followed = Slice(program, _UntilRead(), [State(use.context, use.index, "imported") for use in sources])
    ends = [use for use in followed.uses if use.edge.context in program.reached and _matters(use)]
    reads = [read for source in sources for read in _reads_of(followed, ends, source)]
    used = Slice(program, _Imported(), [read for _, read, _, is_used in reads if not is_used], _matters).enough
    for source, read, definitions, is_used in reads:
        if is_used or read in used:
            yield _hazard(source, read, definitions)


def _sources(program: Program) -> list[BannedUse]:
    in_run = {use.context.site(use.index) for use in program.gather(banned_uses)}
    uses = [use for context in program.outside for use in worked_out(context, banned_uses, banned_uses)]
    uses = [use for use in uses if use.code not in VALUELESS and use.context.phase != "types"]
    return [use for use in uses if use.context.phase != "set-up" or use.context.site(use.index) not in in_run]


def _reads_of(
    followed: Slice, ends: list[Use], source: BannedUse
) -> Iterator[tuple[BannedUse, State, list[Site], bool]]:
    """Yields each read of the source, the variables that led there, and whether it is known to reach a sink."""
    earlier_states = followed.onward_from(State(source.context, source.index, "imported"))
    reached = followed.program.reached
    for state, before in earlier_states.items():
        if _is_read(state) and state.context in reached and not (before and _is_read(before)):
            yield source, replace(state, entry=-1), _definitions(earlier_states, state), False
    for end in (use for use in ends if use.state in earlier_states):
        state = end.state
        while end.edge.kind == "result" and _is_being_returned(state) and (before := earlier_states[state]):
            state = before
        if state.context in reached:
            yield source, state, _definitions(earlier_states, state), True


def _is_being_returned(state: State) -> bool:
    graph = state.context.code.graph
    return graph.is_stand_in or state.index <= 0 or state.index == graph.result


def _definitions(earlier_states: dict[State, State | None], state: State) -> list[Site]:
    """Lists the assignments of globals through which a value came, nearest first."""
    found: list[Site] = []
    while earlier := earlier_states[state]:
        state = earlier
        op = state.context.ops[max(state.index, 0)]
        if op.code == "declare" and state.context.code.graph.kind == "statement" and not state.is_change:
            found.append(state.context.site(state.index))
    return found[:MOST_DEFINITIONS_SHOWN]


def _hazard(source: BannedUse, read: State, definitions: list[Site]) -> Hazard:
    context, site = read.context, read.context.site(read.index)
    op = context.ops[read.index]
    described = f"the default of `{op.name}`" if op.code == "parameter" else quoted(site)
    described = f"a value in {described}" if op.code == "call" else described
    via = ((site, f"reads {described}"), *((each, f"{quoted(each)} is set at import") for each in definitions))
    when = "at import" if source.context.phase == "import" else "outside the workflow"
    name = quoted(definitions[0]) if definitions else described
    problem = f"{name} comes from `{short_name(source.name)}` {when}, so it differs between workers"
    way_out = WAYS_OUT.get(source.code, "pass the value as input, or read it in an activity")
    place = source.context.site(source.index)
    return Hazard("DET305", context, read.index, place, problem, way_out, via, starts=(replace(read, entry=-1),))


def _is_read(state: State) -> bool:
    return state.context.phase == "run" and not state.path and state.index > 0 and not state.is_change


def _matters(use: Use) -> bool:
    state, edge = use.state, use.edge
    if edge.kind == "command" and edge.option == 0 and not state.path:
        kinds = state.context.values[state.index]
        named = {activity_name(kind) if type(kind) is Function else kind for kind in kinds}
        return len(kinds) == 1 or len(named) > 1
    return edge.kind in _SINKS and edge.context.phase == "run"


def _banned_at(context: Context) -> set[int]:
    return {use.index for use in worked_out(context, banned_uses, banned_uses)}
