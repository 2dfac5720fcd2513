"""DET301 reports a task group whose tasks clean up with commands, since it cancels them in the order of a set."""

from collections.abc import Iterator

from determinism_lint.flow.conditions import is_in_finally
from determinism_lint.flow.program import Program, facts_of, is_awaited
from determinism_lint.ir.origins import dependencies, is_loop_head
from determinism_lint.ir.queries import enclosing_blocks, is_written_in
from determinism_lint.ir.views import Assignment, Call, Catch
from determinism_lint.resolve.domain.contexts import Context, Point
from determinism_lint.resolve.domain.facts import CallEdge
from determinism_lint.rules.hazard import Hazard, quoted
from determinism_lint.rules.objects import method_calls

_HARM = "decides the order of those commands"
_CANCELLATION = frozenset({"CancelledError", "BaseException"})


def check(program: Program) -> Iterator[Hazard]:
    for context, index, _ in program.calls("issues group"):
        clean_ups = list(_clean_ups(program, (context, index)))
        if len(clean_ups) > 1:
            command = clean_ups[0][0].site(clean_ups[0][1])
            problem = f"a task group cancels its tasks in the order of a set, and they clean up with {quoted(command)}"
            way_out = "clean up after the group has ended, in a fixed order"
            yield Hazard("DET301", context, index, context.site(index), problem, way_out, least="commands", harm=_HARM)


def _clean_ups(program: Program, group: Point) -> Iterator[Point]:
    """Yields a command for each task that cleans up with one, and twice if the task may be started several times."""
    for owner, at, call in method_calls(program, group):
        coroutine = call.arguments.get(0, "coro") if "starts-task" in program.catalog.roles(call.name) else None
        if coroutine and coroutine.source is not None:
            for made, task in _coroutines(owner, coroutine.source):
                if command := _clean_up(Program(program.workflow, [task])):
                    yield command
                    if any(_is_repeated(program, (owner, each), group) for each in (at, made)):
                        yield command


def _coroutines(context: Context, source: int) -> Iterator[tuple[int, Context]]:
    """Yields the calls whose coroutines may be this value, also through a list or a wrapper such as `wait_for`."""
    origins = dependencies(context.ops, (source,))
    added = []
    for each in map(context.view, context.plan.having("append", "call")):
        match each:
            case Assignment(owner=owner, value=value) | Call(method="append", receiver=owner, arguments=[*_, value]):
                if owner in origins:
                    added.append(value)
    origins |= dependencies(context.ops, tuple(added))
    for _, at, edge in facts_of(context, CallEdge):
        if at in origins and edge.callee.code.graph.is_async and not is_awaited(context, at):
            yield at, edge.callee


def _clean_up(task: Program) -> Point | None:
    """Returns a command that the task issues only as it is cancelled, or then too."""
    commands = [(context, index) for context, index, _, _ in task.acts("command")]
    return next((each for each in commands if task.runs_inside(*each, _runs_when_cancelled)), None)


def _runs_when_cancelled(context: Context, index: int) -> bool:
    if is_in_finally(context, index) or context.code.graph.name == "__aexit__":
        return True
    op = context.ops[index]
    blocks = map(context.view, enclosing_blocks(context.ops, op.block))
    handlers = [block for block in blocks if isinstance(block, Catch) and is_written_in(op, block.op)]
    return any(not each.errors or not _CANCELLATION.isdisjoint(each.errors) for each in handlers)


def _is_repeated(program: Program, point: Point, group: Point) -> bool:
    """Tells whether it may run several times for one group: in a loop that the group is not in, or by several calls."""
    pending, seen = [point], {point}
    for context, index in pending:
        ops = context.ops
        for block in enclosing_blocks(ops, ops[index].block):
            if context is group[0] and block < group[1]:
                break
            if ops[block].code == "loop" or (is_loop_head(ops, block) and is_written_in(ops[index], ops[block])):
                return True
        callers = [] if context is group[0] else [(caller, at) for caller, at, _ in program.callers.get(context, ())]
        if len(callers) > 1:
            return True
        pending += [each for each in callers if each not in seen]
        seen.update(callers)
    return False
