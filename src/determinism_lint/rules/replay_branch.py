"""DET403 reports `is_replaying()` where it decides a command or the workflow's state."""

from collections.abc import Hashable, Iterator

from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges import is_workflow
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import Slice, State, TaintPolicy
from determinism_lint.ir.queries import origin, worked_on
from determinism_lint.ir.views import Phi
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.rules.hazard import Hazard

_SINKS = ("command", "result", "guards", "stores", "callee")


class _Replaying(TaintPolicy):
    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        if edge.kind == "chooses" and _is_same_either_way(edge.context, edge.at):
            return None
        # Objects that the workflow merely holds are left out: those are where metrics are counted.
        return None if edge.kind == "stores" and not _changes_workflow(edge) else state.label


def check(program: Program) -> Iterator[Hazard]:
    starts = [State(context, at, "replaying") for context, at, _ in program.calls("replaying")]
    used = Slice(program, _Replaying(), starts, lambda use: use.edge.kind in _SINKS).enough
    for start in (each for each in starts if each in used):
        problem = "`is_replaying()` decides a command, a result or state, so a replay takes another path"
        way_out = "use it only to guard logs and metrics"
        site = start.context.site(start.index)
        yield Hazard("DET403", start.context, start.index, site, problem, way_out, starts=(start,))


def _is_same_either_way(context: Context, phi: int) -> bool:
    """Tells whether all paths give the same expression, as where an interceptor logs only outside a replay."""
    ops = context.ops

    def expression(at: int, depth: int) -> Hashable:
        at = origin(ops, at)
        if ops[at].code == "await":
            return expression(worked_on(ops, at), depth)
        if depth and ops[at].code in ("call", "attribute", "name"):
            return ops[at].name, *[expression(each, depth - 1) for each in context.view(at).operands]
        return at

    return len({expression(value, 4) for value, block in Phi(ops, phi).choices if context.values[block]}) == 1


def _changes_workflow(edge: FlowEdge) -> bool:
    if edge.location:
        return is_workflow(edge.location[0])
    context, ops = edge.context, edge.context.ops
    if edge.target is None or ops[edge.target].code != "attribute":
        return False
    is_metric = ops[edge.at].name == "add" and context.facts.get(edge.at)
    return not is_metric and any(map(is_workflow, context.values[worked_on(ops, edge.target)]))
