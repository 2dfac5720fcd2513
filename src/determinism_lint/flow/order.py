"""Tells what is over before something else can run."""

from determinism_lint.flow.program import Program, is_awaited
from determinism_lint.ir.origins import is_loop_head
from determinism_lint.ir.queries import is_written_in
from determinism_lint.resolve.domain.contexts import Context, Function


def precedes(program: Program, context: Context, index: int, entry: Context, later: int) -> bool:
    """Tells whether an operation can only run before the operation `later` of the workflow's entry method."""
    if not all(_starts_the_run(program, caller) for caller, _, _ in program.callers.get(entry, ())):
        return False
    pending, seen = [(context, index)], {context}
    while pending:
        context, index = pending.pop()
        if context is entry:
            if index > later or _share_a_loop(context, index, later):
                return False
            continue
        if context in program.starts:
            return False
        for caller, at, edge in program.callers.get(context, ()):
            if edge.how == "callback" or (context.code.graph.is_async and not is_awaited(caller, at)):
                return False
            if caller is entry or caller not in seen:
                pending.append((caller, at))
            seen.add(caller)
    return True


def _starts_the_run(program: Program, start: Context) -> bool:
    """A start calls the method that is its first parameter."""
    return start in program.starts and all(type(each) is Function and "entry" in each.roles for each in start.values[1])


def _share_a_loop(context: Context, *indexes: int) -> bool:
    ops = context.ops
    heads = [ops[at] for at in context.plan.having("merge") if is_loop_head(ops, at)]
    return any(all(is_written_in(ops[each], head) for each in indexes) for head in heads)
