"""What the tests around an operation say about the answers of the SDK."""

from collections.abc import Callable

from determinism_lint.flow.program import Program, facts_of, worked_out
from determinism_lint.ir.model import ENTRY
from determinism_lint.resolve.domain.contexts import Frame
from determinism_lint.resolve.domain.facts import Edge, LibraryCall


def answered_no(frame: Frame, index: int, role: str) -> int | None:
    """A call with this role that has to give False for the operation to run."""
    block = frame.ops[index].block if worked_out(frame, role, lambda _: _asks(frame, role)) else ENTRY
    while block != ENTRY:
        op = frame.ops[block]
        if op.code == "branch" and (call := _denied(frame, op.inputs[0], bool(op.number), role)):
            return call
        block = op.inputs[0] if op.code == "merge" else op.block
    return None


def reached_without(program: Program, is_barred: Callable[[Frame, int], object]) -> set[Frame]:
    """The frames that run even if the barred operations do not."""
    found, pending = set(program.starts), list(program.starts)
    while pending:
        calls = [each for each in facts_of(pending.pop(), Edge) if each[2].callee not in found]
        new = {edge.callee for frame, at, edge in calls if edge.how != "thread" and not is_barred(frame, at)}
        found |= new
        pending += new
    return found


def _asks(frame: Frame, role: str) -> bool:
    roles = frame.heap.project.catalog.roles
    return any(role in roles(call.name) for _, _, call in facts_of(frame, LibraryCall))


def _denied(frame: Frame, test: int, outcome: bool, role: str) -> int | None:
    op = frame.ops[test]
    if op.code in ("not", "declare", "narrow"):
        return _denied(frame, op.inputs[0], outcome != (op.code == "not"), role)
    if op.code == "either":
        both = op.inputs[:2] if outcome == (op.name == "and") else ()
        return next(filter(None, [_denied(frame, each, outcome, role) for each in both]), None)
    roles = frame.heap.project.catalog.roles
    calls = [fact for fact in frame.facts.get(test, ()) if type(fact) is LibraryCall]
    return test if not outcome and any(role in roles(call.name) for call in calls) else None
