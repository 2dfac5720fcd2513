"""Finds where a workflow really suspends. Its clock advances nowhere else, and an `await` alone does not tell."""

from bisect import bisect_left
from collections.abc import Iterator
from enum import IntEnum
from typing import Literal

from msgspec import Struct

from determinism_lint.flow.program import Program, facts_of
from determinism_lint.ir.model import ENTRY, LoopStatement
from determinism_lint.ir.views import Call, LoopBody, Merge, Phi, Wrapper
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.contexts import Argument, Context
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall, Link, Scheduled
from determinism_lint.resolve.domain.value_sets import ZERO

Suspends = Literal["never", "maybe", "always"]
_ENDLESS = ("count", "cycle", "repeat", "iter")


class Repetition(IntEnum):
    """It tells how often an operation may run within one workflow task."""

    ONCE = 0
    REPEATED = 1
    UNTIL_A_TEST = 2


class _Loop(Struct):
    head: int
    condition: range
    """These operations evaluate the test of a `while`."""
    start: int
    end: int
    suspends: Suspends
    is_endless: bool
    """Only `break`, `return` or `raise` ends it."""
    repetition: Repetition


class Suspensions:
    def __init__(self, program: Program, handlers: set[Context]) -> None:
        self._program = program
        self._awaits: dict[Context, dict[int, Suspends]] = {}
        self._order: dict[Context, list[int]] = {}
        self._loops: dict[Context, list[_Loop]] = {}
        self._contexts = dict.fromkeys(handlers, Repetition.REPEATED)

    def may_lie_between(self, context: Context, first: int, second: int) -> bool:
        if context not in self._order:
            self._order[context] = sorted(self._awaits_of(context))
        return bisect_left(self._order[context], first) < bisect_left(self._order[context], second)

    def repetition(self, context: Context, index: int) -> Repetition:
        if context not in self._contexts:
            self._contexts[context] = Repetition.UNTIL_A_TEST  # A recursive call gets this answer.
            callers = self._program.callers.get(context, ())
            is_recursive = any(edge.callee.code is context.code for _, _, edge in facts_of(context, CallEdge))
            is_repeated = len(callers) > 1 or any(edge.how == "callback" for _, _, edge in callers)
            own = _repetition(is_repeated or is_recursive, until_a_test=is_recursive)
            self._contexts[context] = max([own, *(self._through(*call) for call in callers)])
        return max([self._contexts[context], *(loop.repetition for loop in self._around(context, index))])

    def _through(self, caller: Context, index: int, edge: CallEdge) -> Repetition:
        """Returns how often a call runs. A loop that starts an asyncio task does not wait for that task's tests."""
        is_task = edge.callee.code.graph.is_async and any(
            caller.ops[each].name == "create_task" for each in caller.plan.users[index]
        )
        return min(self.repetition(caller, index), Repetition.REPEATED if is_task else Repetition.UNTIL_A_TEST)

    def spins_on(self, context: Context, test: int) -> bool:
        """Tells whether the test is what ends a loop that never suspends."""
        loops = self._around(context, test)
        return any(loop.suspends == "never" and (loop.is_endless or test in loop.condition) for loop in loops)

    def _around(self, context: Context, index: int) -> list[_Loop]:
        if context not in self._loops:
            statements = [self._loop(context, each) for each in context.code.graph.loops]
            self._loops[context] = [*statements, *_comprehensions(context)]
        start = context.ops[index].start
        return [loop for loop in self._loops[context] if loop.head < index and loop.start <= start < loop.end]

    def _loop(self, context: Context, loop: LoopStatement) -> _Loop:
        awaits = {at: how for at, how in self._awaits_of(context).items() if loop.head < at < loop.end}
        # The head lists the blocks in which iterations end only if a jump may leave the loop.
        iteration_ends = Merge(context.ops, loop.head).blocks[1:]
        suspends = _on_paths(context, awaits, loop.head, iteration_ends or (loop.body,))
        has_test = loop.test is not None
        is_endless = _is_endless(context, loop.body) if loop.kind == "for" else not has_test
        until_a_test = has_test or bool(iteration_ends) or (is_endless and suspends == "never")
        condition = range(loop.head, loop.body + 1) if has_test else range(0)
        head = context.ops[loop.head]
        repetition = _repetition(suspends != "always", until_a_test)
        return _Loop(loop.head, condition, head.start, head.end, suspends, is_endless, repetition)

    def _awaits_of(self, context: Context) -> dict[int, Suspends]:
        """Returns the `await` operations that may suspend."""
        if context not in self._awaits:
            self._awaits[context] = {0: "maybe"}  # A recursive call gets this answer.
            found: dict[int, Suspends] = {}
            for at, op in enumerate(context.ops):
                if op.code == "await" and context.values[op.block]:
                    awaited = Wrapper(context.ops, at).value
                    # What was started earlier may be done already.
                    found[at] = "maybe" if context.ops[awaited].start < op.start else self._of_call(context, awaited)
            self._awaits[context] = {at: how for at, how in found.items() if how != "never"}
        return self._awaits[context]

    def _of_call(self, context: Context, call: int) -> Suspends:
        found: set[Suspends] = set()
        for fact in context.facts.get(call, ()):
            if type(fact) is Scheduled:
                return "always"
            if type(fact) is LibraryCall and "command" in self._program.catalog.roles(fact.name):
                only_yields = fact.name == "asyncio.sleep" and _is_zero(context, fact.arguments.get(0, "delay"))
                return "never" if only_yields else "always"
            if type(fact) is CallEdge and fact.how == "call":
                callee = fact.callee
                ends = tuple([block for _, block in Phi(callee.ops, callee.code.graph.result).choices])
                is_async = callee.code.graph.is_async  # A plain function returns something else to wait for.
                found.add(_on_paths(callee, self._awaits_of(callee), ENTRY, ends) if is_async else "maybe")
        return found.pop() if len(found) == 1 else "maybe"


def _repetition(is_repeated: bool, until_a_test: bool) -> Repetition:
    if not is_repeated:
        return Repetition.ONCE
    return Repetition.UNTIL_A_TEST if until_a_test else Repetition.REPEATED


def _comprehensions(context: Context) -> Iterator[_Loop]:
    ops = context.ops
    for op in ops:
        if op.code != "append":
            continue
        head = op.block
        while ops[head].code == "branch":
            head = ops[head].block
        # A `yield` appends too, but the loop around it starts before it.
        if ops[head].code == "loop" and ops[head].start >= op.start:
            repetition = _repetition(True, until_a_test=_is_endless(context, head))
            yield _Loop(head, range(0), op.start, op.end, "maybe", False, repetition)


def _is_endless(context: Context, body: int) -> bool:
    """Tells whether the iterable of a `for` may have no end."""
    source = context.view(LoopBody(context.ops, body).iterable)
    name = source.name if isinstance(source, Call) else source.op.name
    is_ours = any(type(fact) is CallEdge and fact.how == "call" for fact in context.facts.get(source.index, ()))
    return name in _ENDLESS or (is_ours and containers.holds(context.values[source.index], "iterator"))


def _is_zero(context: Context, delay: Argument | None) -> bool:
    links = [each for each in context.facts.get(delay.source or 0, ()) if type(each) is Link] if delay else []
    return delay is not None and ZERO in [delay.value, *(link.context.values[link.source] for link in links)]


def _on_paths(context: Context, awaits: dict[int, Suspends], start: int, ends: tuple[int, ...]) -> Suspends:
    """Tells whether the paths from one block to some others suspend."""
    suspending = {context.ops[at].block for at, how in awaits.items() if how == "always"}
    pending, seen = list(ends), set()
    while pending:
        if (block := pending.pop()) not in suspending and block not in seen:
            if block <= start:
                return "maybe" if awaits else "never"
            seen.add(block)
            current = context.view(block)
            earlier = current.blocks if isinstance(current, Merge) else (current.op.block,)
            pending += [each for each in earlier if each < block]
    return "always" if awaits else "never"
