"""Set-up that runs only once is no hazard where importing its module has already run it."""

from determinism_lint.flow.program import Program, explore, facts_of
from determinism_lint.ir.model import Op
from determinism_lint.ir.origins import is_inside
from determinism_lint.ir.queries import enclosing_blocks
from determinism_lint.resolve.domain.contexts import Context, ContextKey, Scope
from determinism_lint.resolve.domain.facts import CallEdge, Write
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

    live = explore(program.starts, is_done)
    return [each for each in hazards if each.context in live and not is_done(each.context, each.index)]


def _runs_at_import(context: Context) -> bool:
    """Tells whether a statement at the top of the function's own module surely calls it."""
    file, heap = context.code.file, context.heap
    defined = [unit.piece.name for unit in file.body.units if unit.piece.keyword]
    callees = []
    for unit in file.body.units:
        # The text only chooses the statements to parse. Their graphs decide.
        may_call = not unit.piece.keyword and "(" in unit.masked and any(map(unit.mentions, defined))
        if may_call and (calls := _unconditional_calls(unit.code.ops)):
            statement = heap.enter(ContextKey(unit.code, heap.module(file), "import"))
            edges = [edge for _, at, edge in facts_of(statement, CallEdge) if at in calls]
            callees += [edge.callee for edge in edges if edge.how != "thread"]
    return any(each.code is context.code for each in explore(callees))


def _unconditional_calls(ops: list[Op]) -> list[int]:
    calls = [at for at, op in enumerate(ops) if op.code == "call"]
    return [at for at in calls if all(ops[each].code != "branch" for each in enclosing_blocks(ops, ops[at].block))]
