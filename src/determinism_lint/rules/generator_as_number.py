"""DET401: `workflow.random()` is taken for a number."""

from collections.abc import Hashable, Iterator

from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import Slice, State, TaintPolicy, Use
from determinism_lint.resolve.domain.abstract_values import GIVEN
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.rules.hazard import Hazard

_TAKING_NUMBERS = ("math.", "datetime.timedelta", "asyncio.sleep")
_KEEPING = ("same", "put", "item", "attribute", "each")


class _Generator(TaintPolicy):
    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        is_kept = edge.kind in _KEEPING and (bool(state.path) or edge.take is None)
        return (
            state.label
            if is_kept or (edge.kind == "method" and not state.path) or _is_numeric(Use(state, edge))
            else None
        )

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        return super().edges(program, state) if state.path or _is_generator(state) else []


def check(program: Program) -> Iterator[Hazard]:
    roles = program.catalog.roles
    starts = {
        State(context, at, "generator"): call.name.rpartition(".")[2]
        for context, at, call in program.facts(LibraryCall)
        if "generator" in roles(call.name)
    }
    found = Slice(program, _Generator(), starts)
    numeric, drawn_from = found.ending_in(_is_numeric), found.ending_in(lambda use: use.edge.kind == "method")
    for start in (each for each in starts if each in numeric):
        use = numeric[start]
        is_operand = use.state == start
        yield Hazard(
            "DET401",
            use.edge.context if not is_operand else start.context,
            use.edge.at,
            start.context.site(start.index),
            f"`workflow.{starts[start]}()` returns a generator, and using it as a number raises TypeError",
            f"call `{{workflow}}.{starts[start]}().random()`",
            via=() if is_operand else ((use.edge.context.site(use.edge.at), "uses it as a number"),),
            subject="" if start in drawn_from else "number",
            least="commands",
            harm="fails the workflow's task",
        )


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
