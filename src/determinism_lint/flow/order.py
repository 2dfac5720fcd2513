"""Tells what is over before something else can run."""

from determinism_lint.flow.program import Program
from determinism_lint.ir.origins import is_loop_head
from determinism_lint.resolve.domain.contexts import Context, Function


def precedes(program: Program, context: Context, index: int, entry: Context, later: int) -> bool:
    """Whether an operation can only run before one of the workflow's entry method."""
    starts = [caller.values[1] for caller, _, _ in program.callers.get(entry, ()) if caller in program.starts]
    is_entry = all(type(kind) is Function and "entry" in kind.roles for value in starts for kind in value)
    if not is_entry or len(starts) != len(program.callers.get(entry, ())):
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
            is_awaited = any(caller.ops[user].code == "await" for user in caller.plan.users[at])
            if edge.how == "callback" or (context.code.graph.is_async and not is_awaited):
                return False
            pending += [(caller, at)] if caller is entry or caller not in seen else []
            seen.add(caller)
    return True


def _share_a_loop(context: Context, *indexes: int) -> bool:
    ops = context.ops
    heads = [ops[at] for at in context.plan.having("merge") if is_loop_head(ops, at)]
    return any(all(head.start <= ops[each].start < head.end for each in indexes) for head in heads)
