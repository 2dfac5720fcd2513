"""Propagates taint from sources along flow edges, through calls, fields and the blocks that a value decides.

All the sources of one question are followed together, so each edge is taken once. A call returns only to the place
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
"""It says where in a value the taint lies: `("order", 0)` for `value.order[0]`, and `()` for the whole value."""
SHALLOW = 2
"""This many keys of an access path are always told apart."""
# Recursion nests a value without end, and objects that hold each other do so in every order.
MOST_DEEP_PATHS = 6
MOST_DEEP_PLACES = 60
# Exact calls cost the square of the number of paths. Past this, a result goes to all callers, and paths are shorter.
MOST_EXACT_STATES = 50_000
MOST_USES = 1_000_000
INSIDE: AccessPath = ("call",)
"""This is the path of a block that is tainted only because a tainted block calls its function."""

_KEEP_PATH = {"same", "copied", "item", "attribute", "each", "put", "member", "picked", "extreme", "mapped", "within"}
_RECOLLECT = {"recollected", "unordered", "ranked", "keyed"}
_NEED_THE_WHOLE = {"test", "truth", "identical", "repeats", "counted", "chooses", "fills", "changes", "callee"}


class State(Struct, frozen=True):
    """The value of the operation `index` is tainted at `path`. The policy gives the label its meaning."""

    context: Context
    index: int
    label: Hashable
    path: AccessPath = ()
    entry: int = -1
    """It numbers the state through which the taint entered the context, or is -1 if there is none."""
    is_change: bool = False
    """The taint was put into this object, so it goes back to where the object came from."""


class Use(Struct):
    state: State
    edge: FlowEdge


class TaintPolicy:
    """A policy says which edges carry a rule's taint. This one taints everything that depends on a source."""

    may_spread = True
    """If true, a long access path is cut, which taints all around its end. If false, the exact path is followed."""
    most_places = MOST_USES
    """One source reaches at most this many states. A policy that lowers it must assume the worst of `too_wide`."""

    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        """Returns the label after an edge, or None where the edge removes the taint."""
        return state.label

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        context, index = state.context, state.index
        if context.ops[index].code in BLOCKS and (witness := program.commands.under(context, index)):
            return [FlowEdge("guards", context, index, witness=witness)]  # Nothing else that it decides is worse.
        return edges_from(context, index)


class Slice:
    def __init__(
        self,
        program: Program,
        policy: TaintPolicy,
        starts: Iterable[State],
        is_enough: Callable[[Use], bool] | None = None,
    ) -> None:
        """Follows each source in `starts` until it reaches a sink, which is a use that `is_enough`."""
        self.program = program
        self.states: list[State] = []
        self.uses: list[Use] = []
        """It lists each edge that was taken, nearest first."""
        self.enough: dict[State, Use] = {}
        """It maps each state that leads to a sink to that sink."""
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
                for after in self._after[number]:
                    self._visit(after)
            else:
                self._followed.add(number)
                self._follow(number)
        if start not in self.enough:
            self._exhausted |= self._visited

    def _visit(self, number: int) -> None:
        if number not in self._visited and number not in self._exhausted:
            self._visited.add(number)
            self._queue.append(number)

    def _spread_back(self, found: dict[State, Use], number: int, use: Use) -> None:
        """Notes the use for a state and for all that lead to it, unless they have one already."""
        pending = [number]
        while pending:
            number = pending.pop()
            if (state := self.states[number]) not in found:
                found[state] = use
                pending += self._before[number]

    def reaching(self, uses: Iterable[Use]) -> dict[State, Use]:
        """Maps each state that leads to one of the uses to the first that it leads to."""
        found: dict[State, Use] = {}
        for use in uses:
            self._spread_back(found, self._numbers[use.state], use)
        return found

    def onward_from(self, start: State) -> dict[State, State | None]:
        """Maps each state that a source leads to, to the state before it on a shortest path."""
        states = self.states
        before = {self._numbers[start]: -1}
        queue = list(before)
        for number in queue:
            for after in self._after[number]:
                if after not in before:
                    before[after] = number
                    queue.append(after)
        return {states[number]: states[earlier] if earlier >= 0 else None for number, earlier in before.items()}

    def before(self, state: State) -> list[State]:
        """Returns the states from which one edge leads here. The first is on a shortest path from a source."""
        return [self.states[each] for each in self._before[self._numbers[state]]]

    def _reach(self, source: int | None, state: State) -> int:
        count = len(self.states)
        number = self._numbers.setdefault(state, count)
        if number == count:
            self.states.append(state)
            self._before.append([])
            self._after.append([])
        if source is not None:
            self._before[number].append(source)
            self._after[source].append(number)
            if number != count and state in self.enough:
                self._spread_back(self.enough, source, self.enough[state])
            if source in self._visited:
                self._visit(number)
        return number

    def _follow(self, number: int) -> None:
        state = self.states[number]
        context, index, path = state.context, state.index, state.path
        if state.is_change:
            self._follow_back(number, state)
            return
        for edge in self._policy.edges(self.program, state):
            if not path or _path_after(path, edge.kind, edge.take, edge.put) is not None:  # Most take another part.
                self._take(number, state, edge)
        for reader, at, link in self.program.readers.get((context, index), ()):
            kind: EdgeKind = "copied" if link and link.is_copy else "same"
            self._take(number, state, FlowEdge(kind, reader, at, at, put=link.field if link and link.field else None))
        if index == context.code.graph.result and index:
            self._leave(number, state)

    def _take(self, number: int, state: State, edge: FlowEdge) -> None:
        path = self._path_of(state.path, edge)
        if path is None or (label := self._policy.carry(state, edge)) is None:
            return
        self.uses.append(use := Use(state, edge))
        if self._is_enough and self._is_enough(use):
            self._spread_back(self.enough, number, use)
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
        """Cuts a path that has grown too long, or gives it up. `earlier` is its length before the operation."""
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
        owner = location[0]
        if state.context.phase in ("import", "set-up") and type(owner) is Instance and owner.origin != "built":
            return  # It stands for every object of its class, and a change of one is followed through that one.
        own = State(state.context, -1 - len(self._locations), label, path)
        known = self._reach(number, self._locations.setdefault((location, label, path), own))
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
        """Takes the taint back to the callers, through the result or a parameter whose object was changed."""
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
        elif call.how == "effect":
            return
        else:
            kind: EdgeKind = "derived" if call.how == "callback" else "same"
            edges = [FlowEdge(kind, context, entering.at, entering.at, put=call.field or None, detail="return")]
        for edge in edges:
            path = self._path_of(leaving.path, edge)
            label = None if path is None else self._policy.carry(leaving, edge)
            if label is not None and path is not None and edge.target is not None:
                self._reach(source, State(context, edge.target, label, path, entry, edge.is_change))

    def _follow_back(self, number: int, state: State) -> None:
        """Taints the aliases of a changed object: what it came from, what holds it, and what it was made of."""
        context, index, label, path, entry = state.context, state.index, state.label, state.path, state.entry
        op = context.ops[index]
        if op.code == "constant" or any(map(is_workflow, context.values[index])):
            return
        self._reach(number, replace(state, is_change=False))
        for parent, place in parents(context.ops, index):
            kept = self._bounded(_under(place, path), len(path), context, index)
            if kept is not None:
                self._reach(number, State(context, parent, label, kept, entry, True))
        if len(path) > 1:
            for inner, place in _put_together(context, index):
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
    """Tells whether a function may return an attribute or a global itself, or what lies in one."""
    origins = lineage(context.ops, context.code.graph.result)
    return any(at in origins and context.ops[at].code != "call" for _, at, _ in facts_of(context, Read))


def _put_together(context: Context, index: int) -> list[tuple[int, Key]]:
    """Returns what a literal or a record was made of, but not the collections that pydantic copies."""
    fills = [fact for fact in context.facts.get(index, ()) if type(fact) is Filled and fact.argument.key is None]
    is_copied = any(type(kind) is Instance and kind.scope.is_pydantic for kind in context.values[index])
    fields = [] if is_copied else [(each.argument.source, each.field) for each in fills]
    return [*contents(context.ops, context.ops[index]), *[(source, name) for source, name in fields if source and name]]


@memoised
def _path_after(path: AccessPath, kind: EdgeKind, take: Key | None, put: Key | None) -> AccessPath | None:
    """Returns the access path after an edge, or None where the edge takes another part of the value."""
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
        return _in_new_collection(path, take, put) if was_inside else ()
    if kind == "mapped" and path[1:2] == (1,) and _fits(path[0], ELEMENT):  # A dict is made of pairs.
        path = (VALUE, *path[2:])
    if kind == "paired":
        inner = () if put is None else (put, *path[1:])
        return (ELEMENT, *inner) if path else ()
    return _under(put, path if kind in _KEEP_PATH else ())


def _in_new_collection(path: AccessPath, take: Key | None, put: Key | None) -> AccessPath | None:
    if take is not None:  # These are the values or the items of a dict.
        return (ELEMENT, *_under(put, path))
    return (ELEMENT, *path[1:]) if _fits(path[0], ELEMENT) else None


def _under(key: Key | None, path: AccessPath) -> AccessPath:
    return path if key is None else (key, *path)


def _fits(place: Key, taken: Key) -> bool:
    if place == taken or taken == VALUE:
        return True
    if taken == ELEMENT:
        return isinstance(place, int)
    return place == VALUE or (place == ELEMENT and isinstance(taken, int))
