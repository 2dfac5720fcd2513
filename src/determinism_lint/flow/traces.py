"""The ways from a workflow class to a context: the shortest for each place where one leaves the workflow's file."""

from collections import deque
from collections.abc import Iterator

from determinism_lint.flow.program import CallSite, Program
from determinism_lint.resolve.domain.contexts import Context

Onward = dict[Context, CallSite | None]


def call_chains_into(program: Program, target: Context) -> Iterator[tuple[Context, list[CallSite]]]:
    """Each is a context that `program.reached` leads to, and the calls from there on."""
    home = program.workflow.home
    onward: Onward = {target: None}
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


def _calls_from(onward: Onward, context: Context) -> list[CallSite]:
    kind = []
    while call := onward[context]:
        kind.append(call)
        context = call[2].callee
    return kind
