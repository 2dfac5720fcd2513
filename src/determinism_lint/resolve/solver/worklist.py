"""Solves the points-to sets with a worklist: an operation is evaluated again only when a set that it read has grown.

A call `enter`s its callee's context, which is evaluated at once, so the call graph is built on the fly. `read` and
`load` subscribe an operation to another context's value or to a heap location. `grow` and `store` add to those and
`wake` the subscribers, which `settle` evaluates until nothing grows.

One solver serves one workflow, whose heap is its own. Contexts that this heap has not touched mean the same to every
workflow, so they stay in the context cache for the next. So does what ran before the workflow.
"""

from collections import Counter
from collections.abc import Hashable
from heapq import heappop, heappush

from msgspec.structs import replace

from determinism_lint.ir.files import Code, File
from determinism_lint.ir.model import ENTRY
from determinism_lint.resolve.domain.abstract_values import ValueSet, depth_of
from determinism_lint.resolve.domain.contexts import (
    Context,
    ContextKey,
    EvaluationPlan,
    Fact,
    HeapLocation,
    Point,
    Scope,
)
from determinism_lint.resolve.domain.facts import CallEdge
from determinism_lint.resolve.domain.value_sets import NOTHING, beside
from determinism_lint.resolve.solver.context_cache import ContextCache

# The largest workflows that were measured take a tenth of this.
MOST_STEPS = 2_000_000
# In very dynamic code one set has thousands of abstract values, and this many of them cost as much as an operation.
VALUES_PER_STEP = 8
# Deeper calls wait in the queue, so a call chain of any length needs no deeper stack.
DEEPEST_CALL = 2_000
MOST_CONTEXTS_PER_FUNCTION = 40

_NO_PLAN = EvaluationPlan([], [], [])


class WorkLimitError(Exception):
    """The workflow took more than `MOST_STEPS`, and is reported as unfinished."""


class Solver:
    def __init__(self, context_cache: ContextCache) -> None:
        """Takes over the context cache, after which the results of its previous solver are no longer valid."""
        context_cache.hand_to(self)
        self.project = context_cache.project
        self.contexts: list[Context] = []
        self.lookup_contexts: list[Context] = []
        self.steps = 0
        self._cache = context_cache
        self._evaluators = context_cache.evaluators
        self.locations: dict[HeapLocation, ValueSet] = {}
        self._readers: dict[HeapLocation, dict[Point, None]] = {}
        self._writers: dict[HeapLocation, frozenset[Context]] = {}
        self._queue: dict[Context, None] = {}
        self._counts: Counter[Code] = Counter()
        self._families: dict[Hashable, Context] = {}
        self._depth = 0
        self._current: Context | None = None

    def retire(self) -> tuple[list[Context], list[Context]]:
        contexts, unusable = self.contexts, self.lookup_contexts
        unusable += [
            context for context in contexts if context.is_workflow_specific or context.pending or context.is_running
        ]
        for context in contexts:
            context.creator = None
        self.contexts, self.lookup_contexts = [], []
        for table in (self.locations, self._readers, self._writers, self._queue, self._families, self._counts):
            table.clear()
        return contexts, unusable

    def module(self, file: File) -> Scope:
        return self._cache.module(file)

    def lookup_context(self, place: Context) -> Context:
        context = Context(ContextKey(place.code, place.scope, place.phase, (), place.outer), _NO_PLAN)
        context.heap = self
        self.lookup_contexts.append(context)
        return context

    def enter(self, key: ContextKey) -> Context:
        if key.given:
            self._count(1 + sum(map(len, key.given)) // VALUES_PER_STEP)
        context = self._cache.contexts.get(key)
        if context is not None and context.heap is self:
            return context
        if self._counts.get(key.code, 0) > MOST_CONTEXTS_PER_FUNCTION and not key.part:
            return self._folded(key)
        return context if context is not None and self._adopt(context) else self._new(key)

    def _folded(self, key: ContextKey) -> Context:
        """Shares one context among further calls on a class, as objects that call each other would need too many."""
        family = replace(key, given=()), frozenset([kind.family for value in key.given[:1] for kind in value])
        if self._current:
            self._current.is_workflow_specific = True
        context = self._families.get(family)
        if context is None:
            context = self._families[family] = self._new(key, is_shared=True)
        self._widen(context, key.given)
        return context

    def _new(self, key: ContextKey, is_shared: bool = False) -> Context:
        code, scope, outer, given = key.code, key.scope, key.outer, key.given
        plan = self._cache.plans.get((code, key.part))
        if plan is None:
            plan = self._cache.plans[code, key.part] = self._cache.planner(code, key.part)
        elif given:
            earlier = None if is_shared else self._outgrown(key)
            if earlier := earlier or self._recursion(key):
                return earlier
        context = Context(key, plan)
        context.heap = self
        context.creator = self._current
        context.is_workflow_specific = is_shared
        if not is_shared:
            self._cache.contexts[key] = context
            if given and not code.graph.is_stand_in:
                self._counts[code] += 1
        context.values[1 : len(given) + 1] = given
        context.depth = max(outer.depth if outer else scope.depth, 1 + depth_of(given) if given else 0)
        self.contexts.append(context)
        if lexical := outer or scope.outer:
            context.needs[lexical] = lexical.watchers.setdefault(ENTRY, {})[context, ENTRY] = None
        if self._depth < DEEPEST_CALL:
            self._run(context)
        else:
            context.cursor = len(context.ops)
            context.is_workflow_specific = True
            for index in plan.active:
                self.wake(context, index)
        return context

    def read(self, reader: Context, context: Context, index: int) -> ValueSet:
        reader.needs[context] = None
        context.watchers.setdefault(index, {})[reader, reader.index] = None
        # What it sees of a context that is under way depends on where a cycle was entered.
        reader.is_workflow_specific |= context.is_running and index > context.cursor
        return context.values[index]

    def grow(self, writer: Context, context: Context, index: int, value: ValueSet) -> None:
        if writer is not context:
            writer.is_workflow_specific = context.is_workflow_specific = True
        if not value <= context.values[index]:
            context.values[index] |= value
            self._announce(context, index)

    def load(self, reader: Context, location: HeapLocation) -> ValueSet:
        self._readers.setdefault(location, {})[reader, reader.index] = None
        value = reader.loaded[location, reader.index] = self.locations.get(location, NOTHING)
        if value:
            reader.is_workflow_specific |= reader.phase == "run"
            reader.writers[location] = self._writers[location]
        return value

    def store(self, writer: Context, location: HeapLocation, value: ValueSet) -> None:
        writer.is_workflow_specific |= writer.phase == "run"
        writer.stored[location] = writer.stored[location] | value if location in writer.stored else value
        self._fill(writer, location, value)

    def _fill(self, writer: Context, location: HeapLocation, value: ValueSet) -> None:
        known = self.locations.get(location, NOTHING)
        if not value <= known:
            self.locations[location] = known | value if known else value
            self._writers[location] = self._writers.get(location, frozenset()) | {writer}
            for reader, index in self._readers.get(location, ()):
                reader.is_workflow_specific |= writer.phase == "run"
                self.wake(reader, index)

    def wake(self, context: Context, index: int) -> None:
        if ENTRY < index <= context.cursor and context.heap is self:
            context.pending.add(index)
            if not context.is_running:
                self._queue[context] = None

    def settle(self) -> None:
        while self._queue:
            batch, self._queue = self._queue, {}
            for context in batch:
                self._resume(context)

    def _resume(self, context: Context) -> None:
        caller, self._current = self._current, context
        context.is_running = True
        self._drain(context)
        self._current = caller

    def _outgrown(self, key: ContextKey) -> Context | None:
        """Widens and returns the callee's earlier context if only this call uses it, to save making another."""
        caller, code, given = self._current, key.code, key.given
        if not caller or not caller.replaced:
            return None
        context = caller.replaced.pop((code, given[0]), None) or caller.replaced.pop((code, None), None)
        if (
            not context
            or context.creator is not caller
            or self._cache.contexts.get(context.key) is not context
            or replace(context.key, given=given) != key
            or len(context.watchers.get(code.graph.result, ())) != 1
        ):
            return None
        context.is_workflow_specific |= not all(old <= new for old, new in zip(context.key.given, given, strict=True))
        del self._cache.contexts[context.key]
        context.key = key
        self._cache.contexts[key] = context
        self._widen(context, given)
        if not context.is_running:
            self._resume(context)
        return context

    def _widen(self, context: Context, given: tuple[ValueSet, ...]) -> None:
        for index, value in enumerate(given, 1):
            self.grow(context, context, index, beside(context.values[index], value))

    def _recursion(self, key: ContextKey) -> Context | None:
        """Returns the context that a recursive call shares, or a walk over a tree would get one per shape."""
        caller = earlier = self._current
        while earlier and not (earlier.code is key.code and earlier.outer is key.outer and earlier.phase == key.phase):
            earlier = earlier.creator
        if not caller or not earlier or earlier.key.part or key.code.graph.is_stand_in:
            return None
        if not set(earlier.key.exactly_typed).issubset(key.exactly_typed):
            return None
        earlier.is_workflow_specific = caller.is_workflow_specific = True
        self._widen(earlier, key.given)
        return earlier

    def _adopt(self, first: Context) -> bool:
        """Takes over a cached context with all that it needs, unless they read what this workflow does not store."""
        taken, earlier = [first], [first.heap]
        first.heap = self
        for context in taken:
            for needed in context.needs:
                if needed.heap is not self:
                    taken.append(needed)
                    earlier.append(needed.heap)
                    needed.heap = self
        if misled := [each for each in taken if each.writers and not self._has_writers_of(each)]:
            for context, heap in zip(taken, earlier, strict=True):
                context.heap = heap
            self._cache.evict(misled)
            return False
        self.contexts += taken
        self._counts.update([each.code for each in taken if each.key.given and not each.code.graph.is_stand_in])
        self._replay_heap_accesses(taken)
        return True

    def _replay_heap_accesses(self, adopted: list[Context]) -> None:
        """Repeats the stores of cached contexts in this heap, and wakes each load whose answer is different here."""
        for context in [each for each in adopted if each.stored]:
            for location, value in context.stored.items():
                self._fill(context, location, value)
        for context in [each for each in adopted if each.loaded]:
            for (location, index), seen in context.loaded.items():
                self._readers.setdefault(location, {})[context, index] = None
                if self.locations.get(location, NOTHING) != seen:
                    self.wake(context, index)

    def _has_writers_of(self, context: Context) -> bool:
        return all(each.heap is self for writers in context.writers.values() for each in writers)

    def _run(self, context: Context) -> None:
        ops, values, evaluators, looping = context.ops, context.values, self._evaluators, context.plan.looping
        caller, self._current = self._current, context
        context.is_running = True
        self._depth += 1
        self._count(len(ops))
        for index in context.plan.active:
            op = ops[index]
            if values[op.block]:
                context.index = context.cursor = index
                value = evaluators[op.code](context, op)
                values[index] = values[index] | value if values[index] else value
                if index in looping:
                    context.pending.update(looping[index])
                if index in context.watchers:
                    self._announce(context, index)
        context.cursor = len(ops)
        self._count(sum(map(len, values)) // VALUES_PER_STEP)
        self._drain(context)
        self._depth -= 1
        self._current = caller

    def _drain(self, context: Context) -> None:
        """Evaluates the pending operations in the order of the code, so that each sees all the changes above it."""
        ops, values, pending = context.ops, context.values, context.pending
        waiting: list[int] = []
        queued: set[int] = set()
        while pending or waiting:
            if not waiting:
                queued = set(pending)
                waiting = sorted(queued)  # A sorted list is a heap.
                pending.clear()
            index = heappop(waiting)
            queued.remove(index)
            op = ops[index]
            if values[op.block]:
                self._count(1 + sum([len(values[each]) for each in (index, *op.inputs)]) // VALUES_PER_STEP)
                context.index = index
                context.replaced = _callees(facts) if (facts := context.facts.pop(index, None)) else {}
                value = self._evaluators[op.code](context, op)
                if not value <= values[index]:
                    values[index] |= value
                    self._announce(context, index)
                if not pending:
                    continue
                for later in [each for each in pending if each > index]:
                    pending.remove(later)
                    if later not in queued:
                        queued.add(later)
                        heappush(waiting, later)
        context.is_running = False
        context.replaced = {}
        context.summary.clear()

    def _announce(self, context: Context, index: int) -> None:
        for user in context.plan.users[index]:
            self.wake(context, user)
        for reader, at in context.watchers.get(index, ()):
            self.wake(reader, at)

    def _count(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise WorkLimitError


def _callees(facts: list[Fact]) -> dict[Hashable, Context]:
    """Indexes an operation's callees by their code, and where there are several, by their single receiver too."""
    called = [fact.callee for fact in facts if type(fact) is CallEdge and fact.callee.key.given]
    found: dict[Hashable, Context] = {}
    for callee in called:
        receiver = callee.key.given[0]
        found[callee.code, receiver if len(receiver) == 1 and len(called) > 1 else None] = callee
    return found
