"""Where an error goes that an operation raises."""

from msgspec import Struct

from determinism_lint.flow.program import Program
from determinism_lint.ir.origins import is_inside
from determinism_lint.resolve.domain.contexts import Context, Point

_ANYTHING = frozenset({"Exception", "BaseException"})


class Unwinding(Struct):
    handlers: list[Point] = []
    """Those that may get it."""
    skipped: list[tuple[Context, range]] = []
    """The operations that it keeps from running."""
    starts: list[Context] = []
    """Those of the workflow's starts that it may leave."""


def unwind(program: Program, context: Context, index: int) -> Unwinding:
    found, pending = Unwinding(), [(context, index)]
    error = _error_name(context, index)
    seen = set(pending)
    for context, index in pending:
        ops, end = context.ops, None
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
            found.starts += [context] if context in program.starts else []
            callers = [(caller, at) for caller, at, _ in program.callers.get(context, ()) if (caller, at) not in seen]
            seen.update(callers)
            pending += callers
    return found


def _end_of_body(context: Context, handler: int) -> int:
    """The handlers of a `try` come right after its body."""
    ops = context.ops
    while ops[handler - 1].code == "catch" and ops[handler - 1].number == ops[handler].number:
        handler -= 1
    return handler


def _error_name(context: Context, index: int) -> str:
    op = context.ops[index]
    raised = context.ops[op.inputs[0]] if op.code == "raise" and op.inputs else None
    return "" if raised is None else raised.name or (context.ops[raised.inputs[0]].name if raised.inputs else "")
