"""What the tests around an operation say about the answers of the SDK."""

from collections.abc import Callable

from determinism_lint.flow.program import Program, facts_of, worked_out
from determinism_lint.ir.model import ENTRY
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall


def answered_no(context: Context, index: int, role: str) -> int | None:
    """A call with this role that has to give False for the operation to run."""
    block = context.ops[index].block if worked_out(context, role, lambda _: _asks(context, role)) else ENTRY
    while block != ENTRY:
        op = context.ops[block]
        if op.code == "branch" and (call := _denied(context, op.inputs[0], bool(op.number), role)):
            return call
        block = op.inputs[0] if op.code == "merge" else op.block
    return None


def reached_without(program: Program, is_barred: Callable[[Context, int], object]) -> set[Context]:
    """The contexts that run even if the barred operations do not."""
    found, pending = set(program.starts), list(program.starts)
    while pending:
        calls = [each for each in facts_of(pending.pop(), CallEdge) if each[2].callee not in found]
        new = {edge.callee for context, at, edge in calls if edge.how != "thread" and not is_barred(context, at)}
        found |= new
        pending += new
    return found


def _asks(context: Context, role: str) -> bool:
    roles = context.heap.project.catalog.roles
    return any(role in roles(call.name) for _, _, call in facts_of(context, LibraryCall))


def _denied(context: Context, test: int, outcome: bool, role: str) -> int | None:
    op = context.ops[test]
    if op.code in ("not", "declare", "narrow"):
        return _denied(context, op.inputs[0], outcome != (op.code == "not"), role)
    if op.code == "either":
        both = op.inputs[:2] if outcome == (op.name == "and") else ()
        return next(filter(None, [_denied(context, each, outcome, role) for each in both]), None)
    roles = context.heap.project.catalog.roles
    calls = [fact for fact in context.facts.get(test, ()) if type(fact) is LibraryCall]
    return test if not outcome and any(role in roles(call.name) for call in calls) else None
