"""DET403: whether the run is being replayed decides a command or the workflow's state."""

from collections.abc import Hashable, Iterator

from determinism_lint.flow.edge_kinds import Hop
from determinism_lint.flow.edges import is_workflow
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import Slice, State, Trait, Use
from determinism_lint.ir.model import ENTRY
from determinism_lint.resolve.domain.contexts import Frame
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.rules.hazard import Hazard


class _Replaying(Trait):
    def carry(self, state: State, hop: Hop) -> Hashable | None:
        if hop.way == "chooses" and _is_same_either_way(hop.frame, hop.at):
            return None
        # Objects that the workflow merely holds are left out: those are where metrics are counted.
        return None if hop.way == "stores" and not _changes_workflow(hop) else state.label


def check(program: Program) -> Iterator[Hazard]:
    roles = program.catalog.roles
    starts = [
        State(frame, at, "replaying")
        for frame, at, call in program.facts(LibraryCall)
        if "replaying" in roles(call.name)
    ]
    used = Slice(program, _Replaying(), starts, _matters).enough
    for start in (each for each in starts if each in used):
        problem = "`is_replaying()` decides a command, a result or state, so a replay takes another path"
        site = start.frame.site(start.index)
        yield Hazard(
            "DET403", start.frame, start.index, site, problem, "use it only to guard logs and metrics", starts=(start,)
        )


def _is_same_either_way(frame: Frame, phi: int) -> bool:
    """As where an interceptor hands its work on, at once in a replay and otherwise after a log line."""
    ops = frame.ops

    def expression(at: int, depth: int) -> Hashable:
        op = ops[at]
        if op.code in ("await", "narrow", "declare"):
            return expression(op.inputs[0], depth)
        is_compared = depth and op.code in ("call", "attribute", "name")
        return (op.name, *[expression(each, depth - 1) for each in op.inputs]) if is_compared else at

    inputs = zip(ops[phi].inputs[::2], ops[phi].inputs[1::2], strict=True)
    return len({expression(value, 4) for value, block in inputs if frame.values[block]}) == 1


def _matters(use: Use) -> bool:
    return use.hop.way in ("command", "result", "guards", "stores", "callee")


def _changes_workflow(hop: Hop) -> bool:
    if hop.cell:
        return is_workflow(hop.cell[0])
    changed = hop.frame.ops[hop.target or ENTRY]
    is_own = changed.code == "attribute" and any(map(is_workflow, hop.frame.values[changed.inputs[0]]))
    return (is_own and hop.frame.ops[hop.at].name != "add") or (is_own and not hop.frame.facts.get(hop.at))
