"""The code that a workflow can reach, as a graph that the rules ask questions of."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from determinism_lint.resolve.domain.abstract_values import NONE, NOTHING
from determinism_lint.resolve.domain.contexts import Cell, Fact, Frame, Point
from determinism_lint.resolve.domain.facts import Edge, LibraryCall, Link, Read, Scheduled, SetUp, Write
from determinism_lint.resolve.entries.workflows import Workflow

Kind = TypeVar("Kind", bound=Fact)
Found = TypeVar("Found")
Call = tuple[Frame, int, Edge]
"""A caller, and its call."""

ACTS = frozenset({"command", "schedules", "draw", "context", "forwards", "waits"})


def worked_out(frame: Frame, key: Hashable, work: Callable[[Frame], Found]) -> Found:
    """Keeps an answer about one frame for all the workflows that share it."""
    summary = frame.summary
    found: Found | None = summary.get(key)
    if found is None:
        found = summary[key] = work(frame)
    return found


def facts_of(frame: Frame, kind: type[Kind]) -> list[tuple[Frame, int, Kind]]:
    return worked_out(frame, Fact, _by_type).get(kind, [])


def _by_type(frame: Frame) -> dict[type, list[Any]]:
    found: dict[type, list[Any]] = {}
    for index in sorted(frame.facts):
        for fact in frame.facts[index]:
            found.setdefault(type(fact), []).append((frame, index, fact))
    return found


def explore(starts: Iterable[Frame]) -> dict[Frame, Call | None]:
    """All that runs on the workflow's thread, nearest first, each with the last call of a shortest way to it."""
    found: dict[Frame, Call | None] = dict.fromkeys(starts)
    queue = deque(found)
    while queue:
        for call in facts_of(queue.popleft(), Edge):
            if call[2].callee not in found and call[2].how != "thread":
                found[call[2].callee] = call
                queue.append(call[2].callee)
    return found


class Program:
    def __init__(self, workflow: Workflow, starts: list[Frame] | None = None) -> None:
        self.workflow = workflow
        self.catalog = workflow.project.catalog
        self.starts = set(workflow.starts if starts is None else starts)
        self.reached = explore(workflow.starts if starts is None else starts)
        self._gathered: dict[Hashable, list[Any]] = {}
        self._reaching: dict[Hashable, Reaching] = {}

    def gather(self, work: Callable[[Frame], list[Found]]) -> list[Found]:
        """The answers about each frame that is reached, which have to depend on that frame alone."""
        if work not in self._gathered:
            found = self._gathered[work] = []
            for frame in self.reached:
                own = frame.summary.get(work)
                found += worked_out(frame, work, work) if own is None else own
        return self._gathered[work]

    def once(self, work: "Callable[[Program], list[Found]]") -> list[Found]:
        """An answer about all of it."""
        if work not in self._gathered:
            self._gathered[work] = work(self)
        return self._gathered[work]

    def facts(self, kind: type[Kind]) -> list[tuple[Frame, int, Kind]]:
        if kind not in self._gathered:
            self._gathered[kind] = [each for frame in self.reached for each in frame.summary[Fact].get(kind, ())]
        return self._gathered[kind]

    def acts(self, *wanted: str) -> list[tuple[Frame, int, str, str]]:
        """The operations that play one of these roles, each with that role and its name."""
        return [each for each in self.gather(_acts) if each[2] in wanted]

    @cached_property
    def outside(self) -> list[Frame]:
        """What ran at import or in a worker's set-up, as far as the workflow reads from it."""
        found = dict.fromkeys(self.gather(_sources))
        pending = list(found)
        while pending:
            new = [frame for frame in worked_out(pending.pop(), _sources, _sources) if frame not in found]
            found.update(dict.fromkeys(new))
            pending += new
        return list(found)

    @cached_property
    def callers(self) -> dict[Frame, list[Call]]:
        found = defaultdict(list)
        for call in [*self.facts(Edge), *[each for frame in self.outside for each in facts_of(frame, Edge)]]:
            if call[2].how != "thread":
                found[call[2].callee].append(call)
        return found

    @cached_property
    def readers(self) -> dict[Point | Cell, list[tuple[Frame, int, Link | None]]]:
        """Of each cell, and of each value that other frames read."""
        found = defaultdict(list)
        for frame in (*self.reached, *self.outside):
            for source, reader in worked_out(frame, _readings, _readings):
                found[source].append(reader)
        return found

    @cached_property
    def given_objects(self) -> dict[Cell, list[Point]]:
        """Of each attribute, the arguments that a constructor keeps there, and that its caller may still hold."""
        found = defaultdict(list)
        for frame, _, write in self.facts(Write):
            source = write.argument.source
            if source and frame.code.graph.name == "__init__" and write.argument.key is None:
                found[write.cell].append((frame, source))
        return found

    def way_to(self, frame: Frame, ends_at: Callable[[Frame], bool] = lambda _: False) -> tuple[Frame, list[Call]]:
        """The shortest, from a start or from the nearest frame on it that `ends_at` accepts: that, and the calls."""
        calls = []
        while (call := self.reached.get(frame)) and not ends_at(frame):
            calls.append(call)
            frame = call[0]
        return frame, calls[::-1]

    def issuing(self, *acts: str) -> "Reaching":
        if acts not in self._reaching:
            self._reaching[acts] = Reaching(self, [(frame, index) for frame, index, _, _ in self.acts(*acts)])
        return self._reaching[acts]

    @property
    def commands(self) -> "Reaching":
        """What a replay compares, or what shifts it."""
        return self.issuing("command", "schedules", "draw")


class Reaching:
    """Tells which frames and blocks lead to one of some operations, and to which."""

    def __init__(self, program: Program, points: list[Point]) -> None:
        self.points: dict[Frame, list[tuple[int, Point]]] = defaultdict(list)
        """Each frame's operations that are one of them or call one, with the one that they lead to."""
        self._blocks: dict[tuple[Frame, bool], dict[int, Point]] = {}
        queue = deque((frame, index, (frame, index)) for frame, index in points)
        while queue:
            frame, index, witness = queue.popleft()
            if frame not in self.points:
                queue.extend((caller, at, witness) for caller, at, _ in program.callers.get(frame, ()))
            self.points[frame].append((index, witness))

    def in_frame(self, frame: Frame) -> Point | None:
        return self.points[frame][0][1] if frame in self.points else None

    def under(self, frame: Frame, block: int, is_lexical: bool = False) -> Point | None:
        """One whose running depends on the block. Unless `is_lexical`, code after a jump in the block counts."""
        if frame not in self.points:
            return None
        if (frame, is_lexical) not in self._blocks:
            self._blocks[frame, is_lexical] = dict(self._leading_blocks(frame, is_lexical))
        return self._blocks[frame, is_lexical].get(block)

    def _leading_blocks(self, frame: Frame, is_lexical: bool) -> Iterator[tuple[int, Point]]:
        ops, seen = frame.ops, set()
        for index, witness in sorted(self.points[frame], key=lambda each: each[0]):
            pending = [ops[index].block]
            while pending:
                if (block := pending.pop()) not in seen:
                    seen.add(block)
                    yield block, witness
                    op = ops[block]
                    pending += (op.inputs[:1] if is_lexical else op.inputs) if op.code == "merge" else [op.block]


def _acts(frame: Frame) -> list[tuple[Frame, int, str, str]]:
    roles = frame.heap.project.catalog.roles
    found = [(frame, index, "command", fact.function.code.graph.name) for _, index, fact in facts_of(frame, Scheduled)]
    for _, index, call in facts_of(frame, LibraryCall):
        own = roles(call.name)
        if "timed-command" in own and _has_timeout(call):
            own |= {"command"}
        found += [(frame, index, act, call.name) for act in sorted(ACTS & own)] if own else ()
    for index in [at for at in frame.plan.having("call") if frame.ops[at].name == "cancel"]:
        if frame.values[index] and not any(type(fact) is Edge for fact in frame.facts.get(index, ())):
            found.append((frame, index, "schedules", "cancel"))
    return found


def _has_timeout(call: LibraryCall) -> bool:
    place = (0, "delay") if call.name.startswith("asyncio.timeout") else (1, "timeout")
    return call.arguments.value(*place) not in (NONE, NOTHING)


def _sources(frame: Frame) -> list[Frame]:
    found = [fact.frame for _, _, fact in facts_of(frame, Link)] + [fact.frame for _, _, fact in facts_of(frame, SetUp)]
    for _, _, edge in facts_of(frame, Edge):
        found += [edge.callee, *([edge.callee.outer] if edge.defaults and edge.callee.outer else ())]
    return [each for each in dict.fromkeys(found) if each.phase != "run"]


def _readings(frame: Frame) -> list[tuple[Point | Cell, tuple[Frame, int, Link | None]]]:
    found: list[tuple[Point | Cell, tuple[Frame, int, Link | None]]] = []
    found += [((link.frame, link.source), (frame, index, link)) for _, index, link in facts_of(frame, Link)]
    found += [(read.cell, (frame, index, None)) for _, index, read in facts_of(frame, Read)]
    for _, _, edge in facts_of(frame, Edge):
        if outer := edge.callee.outer:
            found += [((outer, default), (edge.callee, at, Link(outer, default))) for default, at in edge.defaults]
    return found
