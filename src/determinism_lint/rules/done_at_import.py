"""Set-up that runs only once is no hazard where importing its module has already run it."""

from determinism_lint.flow.guards import reached_without
from determinism_lint.flow.program import Program, explore
from determinism_lint.ir.origins import is_inside
from determinism_lint.resolve.domain.contexts import Context, ContextKey, Scope
from determinism_lint.resolve.domain.facts import Write
from determinism_lint.rules.hazard import Hazard
from determinism_lint.rules.memoisation import guard_of


def still_to_run(program: Program, hazards: list[Hazard]) -> list[Hazard]:
    writes = [(context, at) for context, at, write in program.facts(Write) if isinstance(write.location[0], Scope)]
    guards = {context: guard for context, at in writes if hazards and (guard := guard_of(context, at)) is not None}
    done = {context: guard for context, guard in guards.items() if _runs_at_import(context)}
    if not done:
        return hazards

    def is_done(context: Context, index: int) -> bool:
        return context in done and is_inside(context.ops, context.ops[index].block, done[context])

    live = reached_without(program, is_done)
    return [each for each in hazards if each.context in live and not is_done(each.context, each.index)]


def _runs_at_import(context: Context) -> bool:
    """By a plain statement of its own module."""
    file, heap = context.code.file, context.heap
    own = [unit.piece.name for unit in file.body.units if unit.piece.keyword]
    units = [unit for unit in file.body.units if not unit.piece.keyword and "(" in unit.masked]
    units = [unit for unit in units if not unit.masked.lstrip().startswith("if ") and any(map(unit.mentions, own))]
    statements = [heap.enter(ContextKey(unit.code, heap.module(file), "import")) for unit in units]
    return any(each.code is context.code for each in explore(statements))
