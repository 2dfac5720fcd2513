"""DET401: `workflow.random()` is taken for a number."""

from collections.abc import Hashable, Iterator

from determinism_lint.flow.edge_kinds import Hop
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import Slice, State, Trait, Use
from determinism_lint.resolve.domain.abstract_values import GIVEN
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.rules.hazard import Hazard

_TAKING_NUMBERS = ("math.", "datetime.timedelta", "asyncio.sleep")
_KEEPING = ("same", "put", "item", "attribute", "each")


class _Generator(Trait):
    def carry(self, state: State, hop: Hop) -> Hashable | None:
        is_kept = hop.way in _KEEPING and (bool(state.path) or hop.take is None)
        return (
            state.label if is_kept or (hop.way == "method" and not state.path) or _is_numeric(Use(state, hop)) else None
        )

    def hops(self, program: Program, state: State) -> list[Hop]:
        return super().hops(program, state) if state.path or _is_generator(state) else []


def check(program: Program) -> Iterator[Hazard]:
    roles = program.catalog.roles
    starts = {
        State(frame, at, "generator"): call.name.rpartition(".")[2]
        for frame, at, call in program.facts(LibraryCall)
        if "generator" in roles(call.name)
    }
    found = Slice(program, _Generator(), starts)
    numeric, drawn_from = found.ending_in(_is_numeric), found.ending_in(lambda use: use.hop.way == "method")
    for start in (each for each in starts if each in numeric):
        use = numeric[start]
        is_operand = use.state == start
        yield Hazard(
            "DET401",
            use.hop.frame if not is_operand else start.frame,
            use.hop.at,
            start.frame.site(start.index),
            f"`workflow.{starts[start]}()` returns a generator, and using it as a number raises TypeError",
            f"call `{{workflow}}.{starts[start]}().random()`",
            via=() if is_operand else ((use.hop.frame.site(use.hop.at), "uses it as a number"),),
            subject="" if start in drawn_from else "number",
            least="commands",
            harm="fails the workflow's task",
        )


def _is_generator(state: State) -> bool:
    kinds = state.frame.values[state.index] - GIVEN
    return any(getattr(kind, "name", "").endswith(("random()", "Random()")) for kind in kinds)


def _is_numeric(use: Use) -> bool:
    state, hop = use.state, use.hop
    is_wanted = hop.way in ("arithmetic", "compared", "numeric") or (
        hop.way in ("derived", "command", "effect")
        and (hop.detail.startswith(_TAKING_NUMBERS) or hop.detail.endswith(".sleep"))
    )
    return is_wanted and not state.path and len(state.frame.values[state.index] - GIVEN) == 1
