"""The code that a workflow can reach, as a graph that the rules ask questions of."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from determinism_lint.resolve.domain.abstract_values import NONE, NOTHING
from determinism_lint.resolve.domain.contexts import Context, Fact, HeapLocation, Point
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall, Link, Read, Scheduled, SetUp, Write
from determinism_lint.resolve.entries.workflows import Workflow

Kind = TypeVar("Kind", bound=Fact)
Found = TypeVar("Found")
CallSite = tuple[Context, int, CallEdge]
"""A caller, and its call."""

ACTS = frozenset({"command", "schedules", "draw", "context", "forwards", "waits"})


def worked_out(context: Context, key: Hashable, work: Callable[[Context], Found]) -> Found:
    """Keeps an answer about one context for all the workflows that share it."""
    summary = context.summary
    found: Found | None = summary.get(key)
    if found is None:
        found = summary[key] = work(context)
    return found


def facts_of(context: Context, kind: type[Kind]) -> list[tuple[Context, int, Kind]]:
    return worked_out(context, Fact, _by_type).get(kind, [])


def _by_type(context: Context) -> dict[type, list[Any]]:
    found: dict[type, list[Any]] = {}
    for index in sorted(context.facts):
        for fact in context.facts[index]:
            found.setdefault(type(fact), []).append((context, index, fact))
    return found


def explore(starts: Iterable[Context]) -> dict[Context, CallSite | None]:
    """All that runs on the workflow's thread, nearest first, each with the last call of a shortest way to it."""
    found: dict[Context, CallSite | None] = dict.fromkeys(starts)
    queue = deque(found)
    while queue:
        for call in facts_of(queue.popleft(), CallEdge):
            if call[2].callee not in found and call[2].how != "thread":
                found[call[2].callee] = call
                queue.append(call[2].callee)
    return found


class Program:
    def __init__(self, workflow: Workflow, starts: list[Context] | None = None) -> None:
        self.workflow = workflow
        self.catalog = workflow.project.catalog
        self.starts = set(workflow.starts if starts is None else starts)
        self.reached = explore(workflow.starts if starts is None else starts)
        self._gathered: dict[Hashable, list[Any]] = {}
        self._reaching: dict[Hashable, Reaching] = {}

    def gather(self, work: Callable[[Context], list[Found]]) -> list[Found]:
        """The answers about each context that is reached, which have to depend on that context alone."""
        if work not in self._gathered:
            found = self._gathered[work] = []
            for context in self.reached:
                own = context.summary.get(work)
                found += worked_out(context, work, work) if own is None else own
        return self._gathered[work]

    def once(self, work: "Callable[[Program], list[Found]]") -> list[Found]:
        """An answer about all of it."""
        if work not in self._gathered:
            self._gathered[work] = work(self)
        return self._gathered[work]

    def facts(self, kind: type[Kind]) -> list[tuple[Context, int, Kind]]:
        if kind not in self._gathered:
            self._gathered[kind] = [each for context in self.reached for each in context.summary[Fact].get(kind, ())]
        return self._gathered[kind]

    def acts(self, *wanted: str) -> list[tuple[Context, int, str, str]]:
        """The operations that play one of these roles, each with that role and its name."""
        return [each for each in self.gather(_acts) if each[2] in wanted]

    @cached_property
    def outside(self) -> list[Context]:
        """What ran at import or in a worker's set-up, as far as the workflow reads from it."""
        found = dict.fromkeys(self.gather(_sources))
        pending = list(found)
        while pending:
            new = [context for context in worked_out(pending.pop(), _sources, _sources) if context not in found]
            found.update(dict.fromkeys(new))
            pending += new
        return list(found)

    @cached_property
    def callers(self) -> dict[Context, list[CallSite]]:
        found = defaultdict(list)
        for call in [
            *self.facts(CallEdge),
            *[each for context in self.outside for each in facts_of(context, CallEdge)],
        ]:
            if call[2].how != "thread":
                found[call[2].callee].append(call)
        return found

    @cached_property
    def readers(self) -> dict[Point | HeapLocation, list[tuple[Context, int, Link | None]]]:
        """Of each heap location, and of each value that other contexts read."""
        found = defaultdict(list)
        for context in (*self.reached, *self.outside):
            for source, reader in worked_out(context, _readings, _readings):
                found[source].append(reader)
        return found

    @cached_property
    def writers(self) -> dict[HeapLocation, list[Point]]:
        """Lists the values that are stored in each heap location."""
        found = defaultdict(list)
        for context, _, write in self.facts(Write):
            if write.argument.source:
                found[write.location].append((context, write.argument.source))
        return found

    @cached_property
    def given_objects(self) -> dict[HeapLocation, list[Point]]:
        """Of each attribute, the arguments that a constructor keeps there, and that its caller may still hold."""
        found = defaultdict(list)
        for context, _, write in self.facts(Write):
            source = write.argument.source
            if source and context.code.graph.name == "__init__" and write.argument.key is None:
                found[write.location].append((context, source))
        return found

    def call_chain_to(
        self, context: Context, ends_at: Callable[[Context], bool] = lambda _: False
    ) -> tuple[Context, list[CallSite]]:
        """The shortest, from a start or from the nearest context on it that `ends_at` accepts: that, and the calls."""
        calls = []
        while (call := self.reached.get(context)) and not ends_at(context):
            calls.append(call)
            context = call[0]
        return context, calls[::-1]

    def issuing(self, *acts: str) -> "Reaching":
        if acts not in self._reaching:
            self._reaching[acts] = Reaching(self, [(context, index) for context, index, _, _ in self.acts(*acts)])
        return self._reaching[acts]

    @property
    def commands(self) -> "Reaching":
        """What a replay compares, or what shifts it."""
        return self.issuing("command", "schedules", "draw")


class Reaching:
    """Tells which contexts and blocks lead to one of some operations, and to which."""

    def __init__(self, program: Program, points: list[Point]) -> None:
        self.points: dict[Context, list[tuple[int, Point]]] = defaultdict(list)
        """Each context's operations that are one of them or call one, with the one that they lead to."""
        self._blocks: dict[tuple[Context, bool], dict[int, Point]] = {}
        queue = deque((context, index, (context, index)) for context, index in points)
        while queue:
            context, index, witness = queue.popleft()
            if context not in self.points:
                queue.extend((caller, at, witness) for caller, at, _ in program.callers.get(context, ()))
            self.points[context].append((index, witness))

    def in_context(self, context: Context) -> Point | None:
        return self.points[context][0][1] if context in self.points else None

    def under(self, context: Context, block: int, is_lexical: bool = False) -> Point | None:
        """One whose running depends on the block. Unless `is_lexical`, code after a jump in the block counts."""
        if context not in self.points:
            return None
        if (context, is_lexical) not in self._blocks:
            self._blocks[context, is_lexical] = dict(self._leading_blocks(context, is_lexical))
        return self._blocks[context, is_lexical].get(block)

    def _leading_blocks(self, context: Context, is_lexical: bool) -> Iterator[tuple[int, Point]]:
        ops, seen = context.ops, set()
        for index, witness in sorted(self.points[context], key=lambda each: each[0]):
            pending = [ops[index].block]
            while pending:
                if (block := pending.pop()) not in seen:
                    seen.add(block)
                    yield block, witness
                    op = ops[block]
                    pending += (op.inputs[:1] if is_lexical else op.inputs) if op.code == "merge" else [op.block]


def _acts(context: Context) -> list[tuple[Context, int, str, str]]:
    roles = context.heap.project.catalog.roles
    found = [
        (context, index, "command", fact.function.code.graph.name) for _, index, fact in facts_of(context, Scheduled)
    ]
    for _, index, call in facts_of(context, LibraryCall):
        own = roles(call.name)
        if "timed-command" in own and _has_timeout(call):
            own |= {"command"}
        found += [(context, index, act, call.name) for act in sorted(ACTS & own)] if own else ()
    for index in [at for at in context.plan.having("call") if context.ops[at].name == "cancel"]:
        if context.values[index] and not any(type(fact) is CallEdge for fact in context.facts.get(index, ())):
            found.append((context, index, "schedules", "cancel"))
    return found


def _has_timeout(call: LibraryCall) -> bool:
    place = (0, "delay") if call.name.startswith("asyncio.timeout") else (1, "timeout")
    return call.arguments.value(*place) not in (NONE, NOTHING)


def _sources(context: Context) -> list[Context]:
    found = [fact.context for _, _, fact in facts_of(context, Link)] + [
        fact.context for _, _, fact in facts_of(context, SetUp)
    ]
    for _, _, edge in facts_of(context, CallEdge):
        found += [edge.callee, *([edge.callee.outer] if edge.defaults and edge.callee.outer else ())]
    return [each for each in dict.fromkeys(found) if each.phase != "run"]


def _readings(context: Context) -> list[tuple[Point | HeapLocation, tuple[Context, int, Link | None]]]:
    found: list[tuple[Point | HeapLocation, tuple[Context, int, Link | None]]] = []
    found += [((link.context, link.source), (context, index, link)) for _, index, link in facts_of(context, Link)]
    found += [(read.location, (context, index, None)) for _, index, read in facts_of(context, Read)]
    for _, _, edge in facts_of(context, CallEdge):
        if outer := edge.callee.outer:
            found += [((outer, default), (edge.callee, at, Link(outer, default))) for default, at in edge.defaults]
    return found
