"""Follows values forward, through calls, fields and the blocks that they decide.

All the values of one question are followed together, so each step is taken once. A call returns only to the place
that it was made from, unless the question grows very large.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from determinism_lint.flow.edge_kinds import EdgeKind, FlowEdge
from determinism_lint.flow.edges import edges_from, is_workflow
from determinism_lint.flow.program import Program, facts_of, worked_out
from determinism_lint.ir.model import BLOCKS
from determinism_lint.ir.origins import ELEMENT, VALUE, Key, contents, lineage, parents
from determinism_lint.resolve.domain.contexts import Context, HeapLocation, Instance, Point
from determinism_lint.resolve.domain.facts import CallEdge, Filled, Link, Read
from determinism_lint.resolve.domain.memos import memoised

AccessPath = tuple[Key, ...]
"""Where in a value the followed one lies."""
SHALLOW = 2
"""The keys of a path that are always told apart."""
# Recursion nests a value without end, and objects that hold each other do so in every order.
MOST_DEEP_PATHS = 6
MOST_DEEP_PLACES = 60
# Exact calls cost the square of the number of paths. Past this, a result goes to all callers, and paths are shorter.
MOST_EXACT_STATES = 50_000
MOST_USES = 1_000_000
INSIDE: AccessPath = ("call",)
"""The path of a block that is followed only because its function is called from a followed block."""

_KEEP_THE_PATH = frozenset(
    {"same", "copied", "item", "attribute", "each", "put", "member", "picked", "extreme", "mapped", "within"}
)
_RECOLLECT = frozenset({"recollected", "unordered", "ranked", "keyed"})
_NEED_THE_WHOLE = frozenset(
    {"test", "truth", "identical", "repeats", "counted", "chooses", "fills", "changes", "callee"}
)


class State(Struct, frozen=True):
    context: Context
    index: int
    label: Hashable
    path: AccessPath = ()
    entry: int = -1
    """Stands for the state through which its context was entered, if it was."""
    is_change: bool = False


class Use(Struct):
    state: State
    edge: FlowEdge


class TaintPolicy:
    """What a rule follows. As it stands, everything that depends on a value."""

    may_spread = True
    """Whether what lies deep in a value is taken for all that is around it. If not, its exact place is followed."""
    most_places = MOST_USES
    """To which one start is followed. A policy that lowers this has to assume the worst of `Slice.too_wide`."""

    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        """The label after a step, or None where the step hides what is followed."""
        return state.label

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        context, index = state.context, state.index
        if context.ops[index].code in BLOCKS and (witness := program.commands.under(context, index)):
            return [FlowEdge("guards", context, index, witness=witness)]  # nothing else that it decides is worse
        return edges_from(context, index)


class Slice:
    def __init__(
        self,
        program: Program,
        policy: TaintPolicy,
        starts: Iterable[State],
        is_enough: Callable[[Use], bool] | None = None,
    ) -> None:
        """A start is followed no further once it has led to a use that `is_enough`."""
        self.program = program
        self.states: list[State] = []
        self.uses: list[Use] = []
        """Each step that was taken, nearest first."""
        self.enough: dict[State, Use] = {}
        """The states that lead to such a use."""
        self.too_wide: list[State] = []
        self._policy = policy
        self._is_enough = is_enough
        self._numbers: dict[State, int] = {}
        self._is_coarse = False
        self._entries: dict[State, int] = {}
        self._locations: dict[tuple[HeapLocation, Hashable, AccessPath], State] = {}
        self._before: list[list[int]] = []
        self._after: list[list[int]] = []
        self._calls: dict[int, list[tuple[int, FlowEdge]]] = defaultdict(list)
        self._exits: dict[int, list[State]] = defaultdict(list)
        self._deep_paths: dict[Point, set[AccessPath]] = defaultdict(set)
        self._followed: set[int] = set()
        self._exhausted: set[int] = set()
        self._visited: set[int] = set()
        self._queue: deque[int] = deque()
        for start in starts:
            self._search(start)

    def _search(self, start: State) -> None:
        first = self._reach(None, start)
        self._visited, self._queue = {first}, deque([first])
        while self._queue and start not in self.enough:
            if len(self.uses) > MOST_USES:
                self.program.workflow.is_unfinished = True
                return
            if len(self._visited) > self._policy.most_places:
                self.too_wide.append(start)
                return
            self._is_coarse = len(self.states) > MOST_EXACT_STATES
            number = self._queue.popleft()
            if number in self._followed:
                self._visit(self._after[number])
            else:
                self._followed.add(number)
                self._follow(number)
        if start not in self.enough:
            self._exhausted |= self._visited

    def _visit(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            if number not in self._visited and number not in self._exhausted:
                self._visited.add(number)
                self._queue.append(number)

    def _settle(self, number: int, use: Use) -> None:
        pending = [number]
        while pending:
            if (state := self.states[number := pending.pop()]) not in self.enough:
                self.enough[state] = use
                pending += self._before[number]

    def reaching(self, uses: Iterable[Use]) -> dict[State, Use]:
        """For each state that leads to one of the uses, the first of them that it leads to."""
        found: dict[int, Use] = {}
        for use in uses:
            pending = [self._numbers[use.state]]
            while pending:
                if (number := pending.pop()) not in found:
                    found[number] = use
                    pending += self._before[number]
        return {self.states[number]: use for number, use in found.items()}

    def ending_in(self, matters: Callable[[Use], bool]) -> dict[State, Use]:
        return self.reaching(filter(matters, self.uses))

    def onward_from(self, start: State) -> dict[State, State | None]:
        """All that one start leads to, each with the state before it on a shortest way."""
        states, before = self.states, {self._numbers[start]: -1}
        for number in (queue := list(before)):
            for after in self._after[number]:
                if after not in before:
                    before[after] = number
                    queue.append(after)
        return {states[number]: states[earlier] if earlier >= 0 else None for number, earlier in before.items()}

    def before(self, state: State) -> list[State]:
        """The states from which it is one step away. The first is on a shortest way from a start."""
        return [self.states[each] for each in self._before[self._numbers[state]]]

    def _reach(self, source: int | None, state: State) -> int:
        number = self._numbers.setdefault(state, count := len(self.states))
        if number == count:
            self.states.append(state)
            self._before.append([])
            self._after.append([])
        if source is not None:
            self._before[number].append(source)
            self._after[source].append(number)
            if number != count and state in self.enough:
                self._settle(source, self.enough[state])
            if source in self._visited and number not in self._visited and number not in self._exhausted:
                self._visited.add(number)
                self._queue.append(number)
        return number

    def _follow(self, number: int) -> None:
        state = self.states[number]
        context, index, path = state.context, state.index, state.path
        if state.is_change:
            self._follow_back(number, state)
            return
        for edge in self._policy.edges(self.program, state):
            if not path or _path_after(path, edge.kind, edge.take, edge.put) is not None:  # most take another part
                self._take(number, state, edge)
        for reader, at, link in self.program.readers.get((context, index), ()):
            kind: EdgeKind = "copied" if link and link.is_copy else "same"
            self._take(number, state, FlowEdge(kind, reader, at, at, put=link.field or None if link else None))
        if index == context.code.graph.result and index:
            self._leave(number, state)

    def _take(self, number: int, state: State, edge: FlowEdge) -> None:
        path = self._path_of(state.path, edge)
        if path is None or (label := self._policy.carry(state, edge)) is None:
            return
        self.uses.append(use := Use(state, edge))
        if self._is_enough and self._is_enough(use):
            self._settle(number, use)
        if edge.location:
            self._store(number, state, edge.location, label, path)
        elif edge.call and edge.target is not None:
            self._enter(number, edge, State(edge.call.callee, edge.target, label, path))
        elif edge.target is not None:
            entry = state.entry if edge.context is state.context else -1
            self._reach(number, State(edge.context, edge.target, label, path, entry, edge.is_change))

    def _path_of(self, path: AccessPath, edge: FlowEdge) -> AccessPath | None:
        if len(path) > 1 and edge.kind == "paired" and edge.put is None and not self._policy.may_spread:
            return None
        after = _path_after(path, edge.kind, edge.take, edge.put)
        return self._bounded(after, len(path), edge.context, edge.at) if after and len(after) > 1 else after

    def _bounded(self, path: AccessPath, earlier: int, context: Context, index: int) -> AccessPath | None:
        """`earlier` is how long it was before the operation."""
        if self._policy.may_spread:
            return path[: 1 if self._is_coarse else SHALLOW]
        if len(path) <= max(SHALLOW, earlier):
            return path
        if len(self._deep_paths) < MOST_DEEP_PLACES or (context, index) in self._deep_paths:
            known = self._deep_paths[context, index]
            if len(known) < MOST_DEEP_PATHS or path in known:
                known.add(path)
                return path
        self.program.workflow.given_up.setdefault(type(self._policy), context.site(index))
        return None

    def _store(self, number: int, state: State, location: HeapLocation, label: Hashable, path: AccessPath) -> None:
        """A heap location gets a state of its own, so that its writers and its readers are not joined pair by pair."""
        if (
            state.context.phase in ("import", "set-up")
            and type(location[0]) is Instance
            and location[0].origin != "built"
        ):
            return  # it stands for every object of its class, and a change of one is followed through that one
        own = self._locations.setdefault(
            (location, label, path), State(state.context, -1 - len(self._locations), label, path)
        )
        known = self._reach(number, own)
        if known not in self._followed:
            self._followed.add(known)
            for reader, at, _ in self.program.readers.get(location, ()):
                self._reach(known, State(reader, at, label, path))

    def _enter(self, number: int, edge: FlowEdge, inner: State) -> None:
        if self._is_coarse:
            self._reach(number, inner)
            return
        entry = self._entries.setdefault(inner, len(self._entries))
        self._reach(number, State(inner.context, inner.index, inner.label, inner.path, entry, inner.is_change))
        self._calls[entry].append((number, edge))
        for leaving in self._exits[entry]:
            self._return(number, self.states[number].entry, edge, leaving)

    def _leave(self, number: int, state: State) -> None:
        """Through the result, or through a parameter whose object was changed."""
        if state.entry >= 0:
            self._exits[state.entry].append(state)
            for caller, edge in self._calls[state.entry]:
                self._return(caller, self.states[caller].entry, edge, state)
            return
        if state.context in self.program.starts and not state.is_change:
            self._take(number, state, FlowEdge("result", state.context, state.index))
        for context, at, call in self.program.callers.get(state.context, ()):
            self._return(number, -1, FlowEdge("same", context, at, call=call), state)

    def _return(self, source: int, entry: int, entering: FlowEdge, leaving: State) -> None:
        call, context = entering.call, entering.context
        assert call
        if leaving.is_change:
            edges = [
                FlowEdge("same", context, entering.at, argument.source, place, argument.key, is_change=True)
                for argument, parameter, place in call.bindings
                if parameter == leaving.index and argument.source is not None
            ]
        else:
            kind: EdgeKind = "derived" if call.how == "callback" else "same"
            edges = (
                []
                if call.how == "effect"
                else [FlowEdge(kind, context, entering.at, entering.at, put=call.field or None, detail="return")]
            )
        for edge in edges:
            path = self._path_of(leaving.path, edge)
            label = None if path is None else self._policy.carry(leaving, edge)
            if label is not None and path is not None and edge.target is not None:
                self._reach(source, State(context, edge.target, label, path, entry, edge.is_change))

    def _follow_back(self, number: int, state: State) -> None:
        context, index, label, path, entry = state.context, state.index, state.label, state.path, state.entry
        op = context.ops[index]
        if op.code == "constant" or any(map(is_workflow, context.values[index])):
            return
        self._reach(number, replace(state, is_change=False))
        for parent, place in parents(context.ops, index):
            kept = self._bounded(path if place is None else (place, *path), len(path), context, index)
            if kept is not None:
                self._reach(number, State(context, parent, label, kept, entry, True))
        for inner, place in _put_together(context, index) if len(path) > 1 else ():
            if _fits(place, path[0]) or _fits(path[0], place):
                self._reach(number, State(context, inner, label, path[1:], entry, True))
        for fact in context.facts.get(index, ()):
            if type(fact) is Read:
                self._store(number, state, fact.location, label, path)
                for writer, given in self.program.given_objects.get(fact.location, ()):
                    self._reach(number, State(writer, given, label, path, -1, True))
            elif type(fact) is CallEdge and fact.how == "call" and worked_out(fact.callee, _is_getter, _is_getter):
                result = State(fact.callee, fact.callee.code.graph.result, label, path, -1, True)
                self._enter(number, FlowEdge("same", context, index, call=fact), result)
            elif type(fact) is Link and fact.context.phase == context.phase:
                self._reach(number, State(fact.context, fact.source, label, path, -1, True))
        if op.code == "parameter":
            self._leave(number, state)


def _is_getter(context: Context) -> bool:
    """Whether it may return an attribute or a global itself, or what lies in one."""
    origins = lineage(context.ops, context.code.graph.result)
    return any(at in origins and context.ops[at].code != "call" for _, at, _ in facts_of(context, Read))


def _put_together(context: Context, index: int) -> list[tuple[int, Key]]:
    """What a display or a record was made of. pydantic copies the collections that it is given."""
    fills = [fact for fact in context.facts.get(index, ()) if type(fact) is Filled and fact.argument.key is None]
    is_copied = any(type(kind) is Instance and kind.scope.is_pydantic for kind in context.values[index])
    fields = [] if is_copied else [(each.argument.source, each.field) for each in fills]
    return [*contents(context.ops, context.ops[index]), *[(source, name) for source, name in fields if source and name]]


@memoised
def _path_after(path: AccessPath, kind: EdgeKind, take: Key | None, put: Key | None) -> AccessPath | None:
    """None where the step takes another part of the value."""
    if path and kind in _NEED_THE_WHOLE:
        return None
    if kind == "enters":
        return INSIDE
    was_inside = bool(path)
    if path and take is not None:
        if not _fits(path[0], take):
            return None
        path = path[1:]
    if kind in _RECOLLECT:
        if take is not None:  # the values or the items of a dict
            return (ELEMENT, *(() if put is None else (put,)), *path) if was_inside else ()
        return path if not path else (ELEMENT, *path[1:]) if _fits(path[0], ELEMENT) else None
    if kind == "mapped" and path[1:2] == (1,) and _fits(path[0], ELEMENT):  # a dict is made of pairs
        path = (VALUE, *path[2:])
    if kind == "paired":
        return (ELEMENT, *(() if put is None else (put, *path[1:]))) if path else ()
    if kind not in _KEEP_THE_PATH:
        path = ()
    return path if put is None else (put, *path)


def _fits(place: Key, taken: Key) -> bool:
    if place == taken or taken == VALUE:
        return True
    if taken == ELEMENT:
        return isinstance(place, int)
    return place == VALUE or (place == ELEMENT and isinstance(taken, int))
