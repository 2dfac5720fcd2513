"""Set-up that runs only once is no hazard where importing its module has already run it."""

from determinism_lint.flow.guards import reached_without
from determinism_lint.flow.program import Program, explore
from determinism_lint.ir.origins import is_inside
from determinism_lint.resolve.domain.contexts import Frame, FrameKey, Scope
from determinism_lint.resolve.domain.facts import Write
from determinism_lint.rules.hazard import Hazard
from determinism_lint.rules.memoisation import guard_of


def still_to_run(program: Program, hazards: list[Hazard]) -> list[Hazard]:
    writes = [(frame, at) for frame, at, write in program.facts(Write) if isinstance(write.cell[0], Scope)]
    guards = {frame: guard for frame, at in writes if hazards and (guard := guard_of(frame, at)) is not None}
    done = {frame: guard for frame, guard in guards.items() if _runs_at_import(frame)}
    if not done:
        return hazards

    def is_done(frame: Frame, index: int) -> bool:
        return frame in done and is_inside(frame.ops, frame.ops[index].block, done[frame])

    live = reached_without(program, is_done)
    return [each for each in hazards if each.frame in live and not is_done(each.frame, each.index)]


def _runs_at_import(frame: Frame) -> bool:
    """By a plain statement of its own module."""
    file, heap = frame.code.file, frame.heap
    own = [unit.piece.name for unit in file.body.units if unit.piece.keyword]
    units = [unit for unit in file.body.units if not unit.piece.keyword and "(" in unit.masked]
    units = [unit for unit in units if not unit.masked.lstrip().startswith("if ") and any(map(unit.mentions, own))]
    statements = [heap.enter(FrameKey(unit.code, heap.module(file), "import")) for unit in units]
    return any(each.code is frame.code for each in explore(statements))
