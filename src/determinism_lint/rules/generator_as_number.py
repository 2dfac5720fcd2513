"""DET401 reports `workflow.random()` where it is taken for a number."""

from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import Slice, State, TaintPolicy, Use
from determinism_lint.resolve.domain.value_sets import GIVEN
from determinism_lint.rules.hazard import Hazard

_TAKING_NUMBERS = ("math.", "datetime.timedelta", "asyncio.sleep")
_KEEPING = ("same", "put", "item", "attribute", "each")


class _Generator(TaintPolicy):
    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        is_kept = edge.kind in _KEEPING and (bool(state.path) or edge.take is None)
        is_draw = edge.kind == "method" and not state.path
        return state.label if is_kept or is_draw or _is_numeric(Use(state, edge)) else None

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        return super().edges(program, state) if state.path or _is_generator(state) else []


def check(program: Program) -> Iterator[Hazard]:
    calls = program.calls("generator")
    starts = {State(context, at, "generator"): call.name.rpartition(".")[2] for context, at, call in calls}
    found = Slice(program, _Generator(), starts)
    numeric = found.reaching(filter(_is_numeric, found.uses))
    drawn_from = found.reaching(use for use in found.uses if use.edge.kind == "method")
    for start in (each for each in starts if each in numeric):
        edge = numeric[start].edge
        problem = f"`workflow.{starts[start]}()` returns a generator, and using it as a number raises TypeError"
        way_out = f"call `{{workflow}}.{starts[start]}().random()`"
        hazard = Hazard("DET401", edge.context, edge.at, start.context.site(start.index), problem, way_out)
        if numeric[start].state != start:
            hazard.via = ((edge.context.site(edge.at), "uses it as a number"),)
        subject = "" if start in drawn_from else "number"
        yield replace(hazard, subject=subject, least="commands", harm="fails the workflow's task")


def _is_generator(state: State) -> bool:
    kinds = state.context.values[state.index] - GIVEN
    return any(getattr(kind, "name", "").endswith(("random()", "Random()")) for kind in kinds)


def _is_numeric(use: Use) -> bool:
    state, edge = use.state, use.edge
    is_wanted = edge.kind in ("arithmetic", "compared", "numeric") or (
        edge.kind in ("derived", "command", "effect")
        and (edge.detail.startswith(_TAKING_NUMBERS) or edge.detail.endswith(".sleep"))
    )
    return is_wanted and not state.path and len(state.context.values[state.index] - GIVEN) == 1
