"""DET403: whether the run is being replayed decides a command or the workflow's state."""

from collections.abc import Hashable, Iterator

from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges import is_workflow
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import Slice, State, TaintPolicy, Use
from determinism_lint.ir.model import ENTRY
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.rules.hazard import Hazard


class _Replaying(TaintPolicy):
    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        if edge.kind == "chooses" and _is_same_either_way(edge.context, edge.at):
            return None
        # Objects that the workflow merely holds are left out: those are where metrics are counted.
        return None if edge.kind == "stores" and not _changes_workflow(edge) else state.label


def check(program: Program) -> Iterator[Hazard]:
    roles = program.catalog.roles
    starts = [
        State(context, at, "replaying")
        for context, at, call in program.facts(LibraryCall)
        if "replaying" in roles(call.name)
    ]
    used = Slice(program, _Replaying(), starts, _matters).enough
    for start in (each for each in starts if each in used):
        problem = "`is_replaying()` decides a command, a result or state, so a replay takes another path"
        site = start.context.site(start.index)
        yield Hazard(
            "DET403",
            start.context,
            start.index,
            site,
            problem,
            "use it only to guard logs and metrics",
            starts=(start,),
        )


def _is_same_either_way(context: Context, phi: int) -> bool:
    """As where an interceptor hands its work on, at once in a replay and otherwise after a log line."""
    ops = context.ops

    def expression(at: int, depth: int) -> Hashable:
        op = ops[at]
        if op.code in ("await", "narrow", "declare"):
            return expression(op.inputs[0], depth)
        is_compared = depth and op.code in ("call", "attribute", "name")
        return (op.name, *[expression(each, depth - 1) for each in op.inputs]) if is_compared else at

    inputs = zip(ops[phi].inputs[::2], ops[phi].inputs[1::2], strict=True)
    return len({expression(value, 4) for value, block in inputs if context.values[block]}) == 1


def _matters(use: Use) -> bool:
    return use.edge.kind in ("command", "result", "guards", "stores", "callee")


def _changes_workflow(edge: FlowEdge) -> bool:
    if edge.location:
        return is_workflow(edge.location[0])
    changed = edge.context.ops[edge.target or ENTRY]
    is_own = changed.code == "attribute" and any(map(is_workflow, edge.context.values[changed.inputs[0]]))
    return (is_own and edge.context.ops[edge.at].name != "add") or (is_own and not edge.context.facts.get(edge.at))
