"""Tells what is over before something else can run."""

from determinism_lint.flow.program import Program
from determinism_lint.ir.origins import is_loop_head
from determinism_lint.resolve.domain.contexts import Frame, Function


def precedes(program: Program, frame: Frame, index: int, entry: Frame, later: int) -> bool:
    """Whether an operation can only run before one of the workflow's entry method."""
    starts = [caller.values[1] for caller, _, _ in program.callers.get(entry, ()) if caller in program.starts]
    is_entry = all(type(kind) is Function and "entry" in kind.roles for value in starts for kind in value)
    if not is_entry or len(starts) != len(program.callers.get(entry, ())):
        return False
    pending, seen = [(frame, index)], {frame}
    while pending:
        frame, index = pending.pop()
        if frame is entry:
            if index > later or _share_a_loop(frame, index, later):
                return False
            continue
        if frame in program.starts:
            return False
        for caller, at, edge in program.callers.get(frame, ()):
            is_awaited = any(caller.ops[user].code == "await" for user in caller.plan.users[at])
            if edge.how == "callback" or (frame.code.graph.is_async and not is_awaited):
                return False
            pending += [(caller, at)] if caller is entry or caller not in seen else []
            seen.add(caller)
    return True


def _share_a_loop(frame: Frame, *indexes: int) -> bool:
    ops = frame.ops
    heads = [ops[at] for at in frame.plan.having("merge") if is_loop_head(ops, at)]
    return any(all(head.start <= ops[each].start < head.end for each in indexes) for head in heads)
