"""Finds where an error goes that an operation raises."""

from msgspec import Struct

from determinism_lint.flow.program import Program
from determinism_lint.ir.origins import called_name, is_inside
from determinism_lint.resolve.domain.contexts import Context, Point

_ANYTHING = frozenset({"Exception", "BaseException"})


class Unwinding(Struct):
    handlers: list[Point] = []
    """These `except` blocks may get the error."""
    skipped: list[tuple[Context, range]] = []
    """The error keeps these operations from running."""
    starts: list[Context] = []
    """The error may leave the workflow through these of its starts."""


def unwind(program: Program, context: Context, index: int) -> Unwinding:
    found = Unwinding()
    pending = [(context, index)]
    error = _error_name(context, index)
    seen = set(pending)
    for context, index in pending:
        ops = context.ops
        end = None
        for handler in (at for at in context.plan.having("catch") if ops[at].number <= index < at):
            if index < _end_of_body(context, handler) and context.values[handler]:
                found.handlers.append((context, handler))
                labels = ops[handler].labels
                is_sure = not labels or error in labels or not _ANYTHING.isdisjoint(labels)
                if is_sure and not any(is_inside(ops, ops[at].block, handler) for at in context.plan.having("raise")):
                    end = handler
                    break
        found.skipped.append((context, range(index + 1, end or len(ops))))
        if end is None:
            if context in program.starts:
                found.starts.append(context)
            callers = [(caller, at) for caller, at, _ in program.callers.get(context, ()) if (caller, at) not in seen]
            seen.update(callers)
            pending += callers
    return found


def _end_of_body(context: Context, handler: int) -> int:
    """Returns the first handler of the same `try`, which comes right after its body."""
    ops = context.ops
    while ops[handler - 1].code == "catch" and ops[handler - 1].number == ops[handler].number:
        handler -= 1
    return handler


def _error_name(context: Context, index: int) -> str:
    op = context.ops[index]
    if op.code != "raise" or not op.inputs:
        return ""
    raised = context.ops[op.inputs[0]]
    return called_name(context.ops, raised) if raised.inputs else raised.name
