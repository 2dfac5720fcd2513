"""Where a workflow really suspends. Its clock moves nowhere else, and an `await` alone does not tell."""

from bisect import bisect_left
from enum import IntEnum
from typing import Literal

from msgspec import Struct

from determinism_lint.flow.program import Program, facts_of
from determinism_lint.ir.model import ENTRY
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import ZERO
from determinism_lint.resolve.domain.contexts import Argument, Context
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall, Link, Scheduled

Suspends = Literal["never", "maybe", "always"]
_ENDLESS = ("count", "cycle", "repeat", "iter")


class Repetition(IntEnum):
    """How often an operation may run within one task."""

    ONCE = 0
    REPEATED = 1
    UNTIL_A_TEST = 2


class Loop(Struct):
    head: int
    start: int
    end: int
    suspends: Suspends
    is_endless: bool
    """Only a jump ends it."""
    repetition: Repetition


class Suspensions:
    def __init__(self, program: Program, handlers: set[Context]) -> None:
        self._program = program
        self._awaits: dict[Context, dict[int, Suspends]] = {}
        self._order: dict[Context, list[int]] = {}
        self._loops: dict[Context, list[Loop]] = {}
        self._contexts = dict.fromkeys(handlers, Repetition.REPEATED)

    def may_lie_between(self, context: Context, first: int, second: int) -> bool:
        if context not in self._order:
            self._order[context] = sorted(self._awaits_of(context))
        return bisect_left(self._order[context], first) < bisect_left(self._order[context], second)

    def repetition(self, context: Context, index: int) -> Repetition:
        if context not in self._contexts:
            self._contexts[context] = Repetition.UNTIL_A_TEST  # for a function that leads back to itself
            callers = self._program.callers.get(context, ())
            is_recursive = any(edge.callee.code is context.code for _, _, edge in facts_of(context, CallEdge))
            is_repeated = len(callers) > 1 or any(edge.how == "callback" for _, _, edge in callers)
            own = Repetition.UNTIL_A_TEST if is_recursive else Repetition(is_repeated)
            self._contexts[context] = max([own, *(self._through(*call) for call in callers)])
        return max([self._contexts[context], *(loop.repetition for loop in self._around(context, index))])

    def _through(self, caller: Context, index: int, edge: CallEdge) -> Repetition:
        """A loop that starts a task does not wait for that task's tests."""
        is_task = edge.callee.code.graph.is_async and any(
            caller.ops[each].name == "create_task" for each in caller.plan.users[index]
        )
        return min(self.repetition(caller, index), Repetition.REPEATED if is_task else Repetition.UNTIL_A_TEST)

    def spins_on(self, context: Context, branch: int) -> bool:
        """Whether the test is what ends a loop that never suspends."""
        return any(
            loop.suspends == "never" and (loop.is_endless or self._is_condition(context, loop, branch))
            for loop in self._around(context, branch)
        )

    def _is_condition(self, context: Context, loop: Loop, branch: int) -> bool:
        text, start = context.code.file.text, context.code.base + loop.start
        return text.startswith("while", start) and not text[start + 5 : context.site(branch).start].strip(" \n(")

    def _around(self, context: Context, index: int) -> list[Loop]:
        if context not in self._loops:
            self._loops[context] = self._loops_of(context)
        start = context.ops[index].start
        return [loop for loop in self._loops[context] if loop.head < index and loop.start <= start < loop.end]

    def _loops_of(self, context: Context) -> list[Loop]:
        found: dict[int, Loop] = {}
        ops, text, base = context.ops, context.code.file.text, context.code.base
        for at, op in enumerate(ops):
            if op.code == "append" and ops[op.block].code in ("loop", "branch"):  # the end of a comprehension
                head = op.block
                while ops[head].code == "branch":
                    head = ops[head].block
                if ops[head].code == "loop" and ops[head].start >= op.start:  # and not a `yield`
                    repetition = Repetition(1 + _is_endless(context, head))
                    found.setdefault(op.start, Loop(head, op.start, op.end, "maybe", False, repetition))
            elif op.code == "merge" and op.start not in found:
                is_while = text.startswith("while", base + op.start)
                if is_while or text.startswith(("for", "async for"), base + op.start):
                    found[op.start] = self._loop(context, at, is_while)
        return list(found.values())

    def _loop(self, context: Context, head: int, is_while: bool) -> Loop:
        ops, op = context.ops, context.ops[head]
        site = context.site(head)
        margin = site.file.text[site.file.text.rfind("\n", 0, site.start) + 1 : site.start]
        end = op.start + len(site.text.partition(f"\n{margin}else")[0])
        awaits = {at: how for at, how in self._awaits_of(context).items() if at > head and ops[at].start < end}
        first = next((at for at in range(head + 1, len(ops)) if ops[at].code in ("branch", "loop")), head)
        has_test = is_while and not context.code.file.text.startswith(("True:", "1:"), context.site(head).start + 6)
        if is_while:
            is_endless = not has_test
            body = (
                next((at for at in range(first, len(ops)) if _opens_body(context, at, head)), head)
                if has_test
                else head
            )
        else:
            is_endless, body = _is_endless(context, first), first
        # The head has the ends of the turns as its inputs only where a jump leaves the loop.
        suspends = _on_paths(context, awaits, head, op.inputs[1:] or (body,))
        is_decided = has_test or len(op.inputs) > 1 or (is_endless and suspends == "never")
        repetition = Repetition.ONCE if suspends == "always" else Repetition(1 + is_decided)
        return Loop(head, op.start, op.end, suspends, is_endless, repetition)

    def _awaits_of(self, context: Context) -> dict[int, Suspends]:
        """Those that may suspend."""
        if context not in self._awaits:
            self._awaits[context] = {0: "maybe"}  # for a function that leads back to itself
            live = [at for at, op in enumerate(context.ops) if op.code == "await" and context.values[op.block]]
            found = {at: self._of_call(context, context.ops[at].inputs[0]) for at in live}
            # What was started earlier may be done already.
            found |= {
                at: "maybe" for at in live if context.ops[context.ops[at].inputs[0]].start < context.ops[at].start
            }
            self._awaits[context] = {at: how for at, how in found.items() if how != "never"}
        return self._awaits[context]

    def _of_call(self, context: Context, call: int) -> Suspends:
        found: set[Suspends] = set()
        for fact in context.facts.get(call, ()):
            if type(fact) is Scheduled:
                return "always"
            if type(fact) is LibraryCall and "command" in self._program.catalog.roles(fact.name):
                return (
                    "never"
                    if fact.name == "asyncio.sleep" and _is_zero(context, fact.arguments.get(0, "delay"))
                    else "always"
                )
            if type(fact) is CallEdge and fact.how == "call":
                callee = fact.callee
                ends = callee.ops[callee.code.graph.result].inputs[1::2]
                is_async = callee.code.graph.is_async  # if not, it gives something else to wait for
                found.add(_on_paths(callee, self._awaits_of(callee), ENTRY, ends) if is_async else "maybe")
        return found.pop() if len(found) == 1 else "maybe"


def _is_endless(context: Context, loop: int) -> bool:
    """Whether what a `for` goes through may have no end."""
    ops = context.ops
    source = ops[ops[loop].inputs[0]].inputs[0]
    name = ops[source].name or (ops[ops[source].inputs[0]].name if ops[source].code == "call" else "")
    is_ours = any(type(fact) is CallEdge and fact.how == "call" for fact in context.facts.get(source, ()))
    return name in _ENDLESS or (is_ours and containers.holds(context.values[source], "iterator"))


def _is_zero(context: Context, delay: Argument | None) -> bool:
    links = [each for each in context.facts.get(delay.source or 0, ()) if type(each) is Link] if delay else []
    return delay is not None and ZERO in [delay.value, *(link.context.values[link.source] for link in links)]


def _opens_body(context: Context, at: int, head: int) -> bool:
    """The two branches of a loop's test follow each other, the one that leaves it first."""
    ops = context.ops
    return ops[at].code == "branch" and ops[at].block == head and bool(ops[at].number) and any(
        op.code == "branch" and op.inputs == ops[at].inputs and not op.number for op in ops[head:at]
    )  # fmt: skip


def _on_paths(context: Context, awaits: dict[int, Suspends], start: int, ends: tuple[int, ...]) -> Suspends:
    """Of the ways from one block to some others."""
    suspending = {context.ops[at].block for at, how in awaits.items() if how == "always"}
    pending, seen = list(ends), set()
    while pending:
        if (block := pending.pop()) not in suspending and block not in seen:
            if block <= start:
                return "maybe" if awaits else "never"
            seen.add(block)
            op = context.ops[block]
            pending += [each for each in op.inputs if each < block] if op.code == "merge" else [op.block]
    return "always" if awaits else "never"
