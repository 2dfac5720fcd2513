"""DET301: a task group cancels its tasks in the order of a set, which shows when they clean up with commands."""

from collections.abc import Iterator

from determinism_lint.flow.program import Program, facts_of
from determinism_lint.ir.model import ENTRY
from determinism_lint.ir.origins import dependencies, is_inside, is_loop_head
from determinism_lint.resolve.domain.contexts import Context, Point
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall
from determinism_lint.rules.hazard import Hazard, quoted
from determinism_lint.rules.objects import method_calls

GROUP = "asyncio.TaskGroup"
_HARM = "decides the order of those commands"
_CANCELLATION = frozenset({"CancelledError", "BaseException"})


def check(program: Program) -> Iterator[Hazard]:
    for context, index, call in program.facts(LibraryCall):
        if call.name != GROUP:
            continue
        group, clean_ups = (context, index), []
        for owner, at, started in method_calls(program, group):
            coroutine = started.arguments.get(0, "coro") if started.name == f"{GROUP}().create_task" else None
            if coroutine and coroutine.source is not None:
                for made, task in _coroutines(owner, coroutine.source):
                    if found := _clean_up(program, task):
                        is_repeated = any(_is_repeated(program, (owner, each), group) for each in (at, made))
                        clean_ups += [found] * (1 + is_repeated)
        if len(clean_ups) > 1:
            command = clean_ups[0][0].site(clean_ups[0][1])
            problem = f"a task group cancels its tasks in the order of a set, and they clean up with {quoted(command)}"
            way_out = "clean up after the group has ended, in a fixed order"
            yield Hazard("DET301", context, index, context.site(index), problem, way_out, least="commands", harm=_HARM)


def _coroutines(context: Context, source: int) -> Iterator[tuple[int, Context]]:
    """The calls whose coroutines may be this value, also by way of a list or a wrapper such as `wait_for`."""
    ops, origins = context.ops, dependencies(context.ops, (source,))
    filled = [op.inputs[1] for op in ops if op.code == "append" and op.inputs[0] in origins]
    filled += [op.inputs[-1] for op in ops if op.code == "call" and op.name == "append" and op.inputs[0] in origins]
    origins |= dependencies(ops, tuple(filled))
    for _, at, edge in facts_of(context, CallEdge):
        is_awaited = any(ops[user].code == "await" for user in context.plan.users[at])
        if at in origins and edge.callee.code.graph.is_async and not is_awaited:
            yield at, edge.callee


def _clean_up(program: Program, task: Context) -> Point | None:
    """A command that the task issues only as it is cancelled, or then too."""
    commands, pending, seen = program.issuing("command"), [task], {task}
    for context in pending:
        for index, command in commands.points.get(context, ()):
            if _runs_when_cancelled(context, index):
                return command
        for _, _, edge in facts_of(context, CallEdge):
            if (
                edge.how != "thread"
                and edge.callee not in seen
                and (command_within := commands.in_context(edge.callee))
            ):
                if edge.callee.code.graph.name == "__aexit__":
                    return command_within
                seen.add(edge.callee)
                pending.append(edge.callee)
    return None


def _runs_when_cancelled(context: Context, index: int) -> bool:
    ops = context.ops
    if any(first <= index < end for first, end in context.code.graph.finals):
        return True
    return any(
        op.code == "catch"
        and (not op.labels or not _CANCELLATION.isdisjoint(op.labels))
        and is_inside(ops, ops[index].block, at)
        and _is_within(context, index, at)
        for at, op in enumerate(ops)
    )


def _is_within(context: Context, index: int, outer: int) -> bool:
    ops = context.ops
    return ops[outer].start <= ops[index].start < ops[outer].end


def _is_repeated(program: Program, point: Point, group: Point) -> bool:
    """Whether it may run several times for one group: in a loop that the group is not in, or from several calls."""
    pending, seen = [point], {point}
    for context, index in pending:
        ops, block = context.ops, context.ops[index].block
        while block != ENTRY and not (context is group[0] and block < group[1]):
            op = ops[block]
            if op.code == "loop" or (is_loop_head(ops, block) and _is_within(context, index, block)):
                return True
            block = op.inputs[0] if op.code == "merge" else op.block
        callers = [] if context is group[0] else [(caller, at) for caller, at, _ in program.callers.get(context, ())]
        if len(callers) > 1:
            return True
        pending += [each for each in callers if each not in seen]
        seen.update(callers)
    return False
