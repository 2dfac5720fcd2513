"""Finds the call chains from a workflow to a context: the shortest for each call that leaves the workflow's file."""

from collections import deque
from collections.abc import Iterator

from determinism_lint.flow.program import CallSite, Program
from determinism_lint.resolve.domain.contexts import Context


def call_chains_into(program: Program, target: Context) -> Iterator[tuple[Context, list[CallSite]]]:
    """Yields a context that `program.reached` leads to, with the calls from there to the target."""
    home = program.workflow.home
    onward: dict[Context, CallSite | None] = {target: None}
    queue = deque([target])
    while queue:
        callee = queue.popleft()
        if program.reached[callee] is None:
            yield callee, _calls_from(onward, callee)
        for call in program.callers.get(callee, ()):
            caller = call[0]
            if caller in onward or caller not in program.reached:
                continue
            if caller.code.file is home:
                yield caller, [call, *_calls_from(onward, callee)]
            else:
                onward[caller] = call
                queue.append(caller)


def _calls_from(onward: dict[Context, CallSite | None], context: Context) -> list[CallSite]:
    calls = []
    while call := onward[context]:
        calls.append(call)
        context = call[2].callee
    return calls
