"""A program is the call graph of one workflow, with the indexes that the rules and the taint analysis need."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar, cast

from determinism_lint.resolve.domain.contexts import Context, Fact, HeapLocation, Point
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall, Link, Read, Scheduled, SetUp, Write
from determinism_lint.resolve.domain.value_sets import NONE, NOTHING
from determinism_lint.resolve.entries.workflows import Workflow

Kind = TypeVar("Kind", bound=Fact)
Found = TypeVar("Found")
CallSite = tuple[Context, int, CallEdge]
"""A call site is the caller, the operation that calls, and the edge to the callee."""
OpTest = Callable[[Context, int], object]
"""It says something of an operation, by a true or a false value."""

ACTS = frozenset({"command", "schedules", "draw", "context", "forwards", "waits"})


def worked_out(context: Context, key: Hashable, work: Callable[[Context], Found]) -> Found:
    """Caches an answer about one context for all the workflows that share it."""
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


def calls_with_role(context: Context, role: str) -> list[int]:
    roles, calls = context.heap.project.catalog.roles, facts_of(context, LibraryCall)
    return worked_out(context, (LibraryCall, role), lambda _: [at for _, at, call in calls if role in roles(call.name)])


def has_fact(context: Context, index: int, kind: type[Fact]) -> bool:
    return kind in map(type, context.facts.get(index, ()))


def is_awaited(context: Context, index: int) -> bool:
    return any(context.ops[user].code == "await" for user in context.plan.users[index])


def explore(starts: Iterable[Context], is_barred: OpTest | None = None) -> dict[Context, CallSite | None]:
    """Maps all that runs without the barred calls, nearest first, to the last call of a shortest call chain to it."""
    found: dict[Context, CallSite | None] = dict.fromkeys(starts)
    queue = deque(found)
    while queue:
        for caller, at, edge in facts_of(queue.popleft(), CallEdge):
            if edge.callee not in found and edge.how != "thread" and not (is_barred and is_barred(caller, at)):
                found[edge.callee] = caller, at, edge
                queue.append(edge.callee)
    return found


class Program:
    def __init__(self, workflow: Workflow, starts: list[Context] | None = None) -> None:
        self.workflow = workflow
        self.catalog = workflow.project.catalog
        self.starts = set(workflow.starts if starts is None else starts)
        self.reached = explore(workflow.starts if starts is None else starts)
        self._gathered: dict[Hashable, list[Any]] = {}
        self._answers: dict[Hashable, object] = {}
        self._reaching: dict[Hashable, Reaching] = {}
        self._called_inside: dict[OpTest, Collection[Context]] = {}

    def gather(self, work: Callable[[Context], list[Found]]) -> list[Found]:
        """Joins the answers about all reached contexts. Each answer has to depend on its context alone."""
        if work not in self._gathered:
            found = self._gathered[work] = []
            for context in self.reached:
                own = context.summary.get(work)
                found += worked_out(context, work, work) if own is None else own
        return self._gathered[work]

    def once(self, work: "Callable[[Program], Found]") -> Found:
        """Caches an answer about the whole program."""
        if work not in self._answers:
            self._answers[work] = work(self)
        return cast(Found, self._answers[work])

    def facts(self, kind: type[Kind]) -> list[tuple[Context, int, Kind]]:
        if kind not in self._gathered:
            self._gathered[kind] = [each for context in self.reached for each in context.summary[Fact].get(kind, ())]
        return self._gathered[kind]

    def calls(self, role: str) -> list[tuple[Context, int, LibraryCall]]:
        """Returns the calls of the library functions that have this role in the catalog."""
        return [each for each in self.facts(LibraryCall) if role in self.catalog.roles(each[2].name)]

    def acts(self, *wanted: str) -> list[tuple[Context, int, str, str]]:
        """Returns the operations that play one of these `ACTS`, each with that role and the name that it calls."""
        return [each for each in self.gather(_acts) if each[2] in wanted]

    def runs_inside(self, context: Context, index: int, test: OpTest) -> bool:
        """Tells whether the test holds for an operation, or for a call on any call chain that leads to it."""
        if test not in self._called_inside:
            calls = [edge for caller, at, edge in self.facts(CallEdge) if edge.how != "thread" and test(caller, at)]
            self._called_inside[test] = explore(edge.callee for edge in calls)
        return context in self._called_inside[test] or bool(test(context, index))

    @cached_property
    def outside(self) -> list[Context]:
        """Lists what ran at import or in a worker's set-up, as far as the workflow reads from it."""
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
        outside = [each for context in self.outside for each in facts_of(context, CallEdge)]
        for call in self.facts(CallEdge) + outside:
            if call[2].how != "thread":
                found[call[2].callee].append(call)
        return found

    @cached_property
    def readers(self) -> dict[Point | HeapLocation, list[tuple[Context, int, Link | None]]]:
        """Lists the operations that read each heap location, and each value of another context."""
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
        """Lists the arguments that a constructor keeps in each attribute, and that its caller may still hold."""
        found = defaultdict(list)
        for context, _, write in self.facts(Write):
            if write.argument.source and context.code.graph.name == "__init__" and write.argument.key is None:
                found[write.location].append((context, write.argument.source))
        return found

    def call_chain_to(
        self, context: Context, ends_at: Callable[[Context], bool] = lambda _: False
    ) -> tuple[Context, list[CallSite]]:
        """Returns the head and the calls of the shortest chain from a start, or from where `ends_at` first holds."""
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
        """Leads to the commands, which a replay compares, and to the tasks and random draws that affect them."""
        return self.issuing("command", "schedules", "draw")


class Reaching:
    """It tells which contexts and blocks lead to one of some operations, and to which."""

    def __init__(self, program: Program, points: list[Point]) -> None:
        self.points: dict[Context, list[tuple[int, Point]]] = defaultdict(list)
        """It lists each context's operations that are one of them or call one, with the one that they lead to."""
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
        """Returns one whose running depends on the block. Unless `is_lexical`, code after a jump in it counts too."""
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
                    if op.code == "merge":
                        pending += op.inputs[:1] if is_lexical else op.inputs
                    else:
                        pending.append(op.block)


def _acts(context: Context) -> list[tuple[Context, int, str, str]]:
    roles = context.heap.project.catalog.roles
    found = [(context, at, "command", fact.function.code.graph.name) for _, at, fact in facts_of(context, Scheduled)]
    for _, index, call in facts_of(context, LibraryCall):
        own = roles(call.name)
        if "timed-command" in own and _has_timeout(call):
            own |= {"command"}
        if own:
            found += [(context, index, act, call.name) for act in sorted(ACTS & own)]
    for index in context.plan.having("call"):
        if context.ops[index].name == "cancel" and context.values[index] and not has_fact(context, index, CallEdge):
            found.append((context, index, "schedules", "cancel"))
    return found


def _has_timeout(call: LibraryCall) -> bool:
    place = (0, "delay") if call.name.startswith("asyncio.timeout") else (1, "timeout")
    return call.arguments.value(*place) not in (NONE, NOTHING)


def _sources(context: Context) -> list[Context]:
    """Lists the contexts outside the run from which this one gets values."""
    found = [fact.context for _, _, fact in facts_of(context, Link)]
    found += [fact.context for _, _, fact in facts_of(context, SetUp)]
    for _, _, edge in facts_of(context, CallEdge):
        found.append(edge.callee)
        if edge.defaults and edge.callee.outer:
            found.append(edge.callee.outer)
    return [each for each in dict.fromkeys(found) if each.phase != "run"]


def _readings(context: Context) -> list[tuple[Point | HeapLocation, tuple[Context, int, Link | None]]]:
    found: list[tuple[Point | HeapLocation, tuple[Context, int, Link | None]]] = []
    found += [((link.context, link.source), (context, index, link)) for _, index, link in facts_of(context, Link)]
    found += [(read.location, (context, index, None)) for _, index, read in facts_of(context, Read)]
    for _, _, edge in facts_of(context, CallEdge):
        if outer := edge.callee.outer:
            found += [((outer, default), (edge.callee, at, Link(outer, default))) for default, at in edge.defaults]
    return found
