"""The worklist. It evaluates each operation once, and again only when something that it read has grown.

One solver serves one workflow, whose cells are its own. Frames that no cell has touched mean the same to every
workflow, so they stay in the pool for the next. So does what ran before the workflow, with what it stored.
"""

from collections import Counter
from collections.abc import Hashable
from heapq import heapify, heappop, heappush

from msgspec.structs import replace

from determinism_lint.ir.files import Code, File
from determinism_lint.ir.model import ENTRY
from determinism_lint.resolve.domain.abstract_values import NOTHING, Value, beside, depth_of
from determinism_lint.resolve.domain.contexts import Cell, Fact, Frame, FrameKey, Plan, Point, Scope
from determinism_lint.resolve.domain.facts import Edge
from determinism_lint.resolve.solver.context_cache import Pool

# The largest workflows that were measured take a tenth of this.
MOST_STEPS = 2_000_000
# In very dynamic code one value has thousands of kinds, and so many of them cost as much as an operation.
KINDS_PER_STEP = 8
# Deeper calls wait in the queue, so a call chain of any length needs no deeper stack.
DEEPEST_CALL = 2_000
MOST_TOLD_APART = 40

_NO_PLAN = Plan([], [], [])


class WorkLimitError(Exception):
    pass


class Solver:
    def __init__(self, pool: Pool) -> None:
        """What the pool's previous solver found is no longer valid after this."""
        pool.hand_to(self)
        self.project = pool.project
        self.frames: list[Frame] = []
        self.bystanders: list[Frame] = []
        self.steps = 0
        self._pool = pool
        self._evaluators = pool.evaluators
        self.cells: dict[Cell, Value] = {}
        self._readers: dict[Cell, dict[Point, None]] = {}
        self._writers: dict[Cell, frozenset[Frame]] = {}
        self._queue: dict[Frame, None] = {}
        self._counts: Counter[Code] = Counter()
        self._families: dict[Hashable, Frame] = {}
        self._depth = 0
        self._current: Frame | None = None

    def retire(self) -> tuple[list[Frame], list[Frame]]:
        frames, spoiled = self.frames, self.bystanders
        spoiled += [frame for frame in frames if frame.is_impure or frame.pending or frame.is_running]
        for frame in frames:
            frame.creator = None
        self.frames, self.bystanders = [], []
        for table in (self.cells, self._readers, self._writers, self._queue, self._families, self._counts):
            table.clear()
        return frames, spoiled

    def module(self, file: File) -> Scope:
        return self._pool.module(file)

    def bystander(self, place: Frame) -> Frame:
        frame = Frame(FrameKey(place.code, place.scope, place.phase, (), place.outer), _NO_PLAN)
        frame.heap = self
        self.bystanders.append(frame)
        return frame

    def enter(self, key: FrameKey) -> Frame:
        if key.given:
            self._count(1 + sum(map(len, key.given)) // KINDS_PER_STEP)
        frame = self._pool.frames.get(key)
        if frame is not None and frame.heap is self:
            return frame
        if self._counts.get(key.code, 0) > MOST_TOLD_APART and not key.part:
            return self._folded(key)
        return frame if frame is not None and self._adopt(frame) else self._new(key)

    def _folded(self, key: FrameKey) -> Frame:
        """Objects that call each other would get a frame for each combination. Further calls share one by class."""
        family = replace(key, given=()), frozenset([kind.family for value in key.given[:1] for kind in value])
        if self._current:
            self._current.is_impure = True
        frame = self._families.get(family)
        if frame is None:
            frame = self._families[family] = self._new(key, is_shared=True)
        self._widen(frame, key.given)
        return frame

    def _new(self, key: FrameKey, is_shared: bool = False) -> Frame:
        code, scope, outer, given, pool = key.code, key.scope, key.outer, key.given, self._pool
        plan = pool.plans.get((code, key.part))
        if plan is None:
            plan = pool.plans[code, key.part] = pool.planner(code, key.part)
        elif given and (earlier := (not is_shared and self._outgrown(key)) or self._recursion(key)):
            return earlier
        frame = Frame(key, plan)
        frame.creator, frame.is_impure = self._current, is_shared
        if not is_shared:
            pool.frames[key] = frame
            self._counts[code] += bool(given) and not code.graph.is_stand_in
        frame.heap, frame.values[1 : len(given) + 1] = self, given
        frame.depth = max(outer.depth if outer else scope.depth, 1 + depth_of(given) if given else 0)
        self.frames.append(frame)
        if lexical := outer or scope.outer:
            frame.needs[lexical] = lexical.watchers.setdefault(ENTRY, {})[frame, ENTRY] = None
        if self._depth < DEEPEST_CALL:
            self._run(frame)
        else:
            frame.cursor, frame.is_impure = len(frame.ops), True
            for index in plan.active:
                self.wake(frame, index)
        return frame

    def read(self, reader: Frame, frame: Frame, index: int) -> Value:
        reader.needs[frame] = None
        watchers = frame.watchers.get(index)
        if watchers is None:
            watchers = frame.watchers[index] = {}
        watchers[reader, reader.index] = None
        # What it sees of a frame that is under way depends on where a cycle was entered.
        reader.is_impure |= frame.is_running and index > frame.cursor
        return frame.values[index]

    def grow(self, writer: Frame, frame: Frame, index: int, value: Value) -> None:
        if writer is not frame:
            writer.is_impure = frame.is_impure = True
        if not value <= frame.values[index]:
            frame.values[index] |= value
            self._announce(frame, index)

    def load(self, reader: Frame, cell: Cell) -> Value:
        self._readers.setdefault(cell, {})[reader, reader.index] = None
        value = reader.loaded[cell, reader.index] = self.cells.get(cell, NOTHING)
        if value:
            reader.is_impure |= reader.phase == "run"
            reader.writers[cell] = self._writers[cell]
        return value

    def store(self, writer: Frame, cell: Cell, value: Value) -> None:
        writer.is_impure |= writer.phase == "run"
        writer.stored[cell] = writer.stored[cell] | value if cell in writer.stored else value
        self._fill(writer, cell, value)

    def _fill(self, writer: Frame, cell: Cell, value: Value) -> None:
        known = self.cells.get(cell, NOTHING)
        if not value <= known:
            self.cells[cell] = known | value if known else value
            self._writers[cell] = self._writers.get(cell, frozenset()) | {writer}
            for reader, index in self._readers.get(cell, ()):
                reader.is_impure |= writer.phase == "run"
                self.wake(reader, index)

    def wake(self, frame: Frame, index: int) -> None:
        if ENTRY < index <= frame.cursor and frame.heap is self:
            frame.pending.add(index)
            if not frame.is_running:
                self._queue[frame] = None

    def settle(self) -> None:
        while self._queue:
            batch, self._queue = self._queue, {}
            for frame in batch:
                self._resume(frame)

    def _resume(self, frame: Frame) -> None:
        frame.is_running, caller, self._current = True, self._current, frame
        self._drain(frame)
        self._current = caller

    def _outgrown(self, key: FrameKey) -> Frame | None:
        """A frame that only this call uses grows with the call's arguments, and saves making another."""
        caller, code, given = self._current, key.code, key.given
        if not caller or not caller.replaced:
            return None
        frame = caller.replaced.pop((code, given[0]), None) or caller.replaced.pop((code, None), None)
        if (
            not frame
            or frame.creator is not caller
            or self._pool.frames.get(frame.key) is not frame
            or replace(frame.key, given=given) != key
            or len(frame.watchers.get(code.graph.result, ())) != 1
        ):
            return None
        frame.is_impure |= not all(old <= new for old, new in zip(frame.key.given, given, strict=True))
        del self._pool.frames[frame.key]
        frame.key, self._pool.frames[key] = key, frame
        self._widen(frame, given)
        if not frame.is_running:
            self._resume(frame)
        return frame

    def _widen(self, frame: Frame, given: tuple[Value, ...]) -> None:
        for index, value in enumerate(given, 1):
            self.grow(frame, frame, index, beside(frame.values[index], value))

    def _recursion(self, key: FrameKey) -> Frame | None:
        """A function that leads back to itself shares its frame, or a walk over a tree would get one for each shape."""
        caller = earlier = self._current
        while earlier and not (earlier.code is key.code and earlier.outer is key.outer and earlier.phase == key.phase):
            earlier = earlier.creator
        if not caller or not earlier or earlier.key.part or key.code.graph.is_stand_in:
            return None
        if not set(earlier.key.evident).issubset(key.evident):
            return None
        earlier.is_impure = caller.is_impure = True
        self._widen(earlier, key.given)
        return earlier

    def _adopt(self, first: Frame) -> bool:
        """Takes a frame from the pool, with all that it needs, unless they saw what is not stored in this workflow."""
        taken, earlier = [first], [first.heap]
        first.heap = self
        for frame in taken:
            for needed in frame.needs:
                if needed.heap is not self:
                    taken.append(needed)
                    earlier.append(needed.heap)
                    needed.heap = self
        if misled := [each for each in taken if each.writers and not self._has_writers_of(each)]:
            for frame, heap in zip(taken, earlier, strict=True):
                frame.heap = heap
            self._pool.evict(misled)
            return False
        self.frames += taken
        self._counts.update([each.code for each in taken if each.key.given and not each.code.graph.is_stand_in])
        for frame in [each for each in taken if each.stored]:
            for cell, value in frame.stored.items():
                self._fill(frame, cell, value)
        for frame in [each for each in taken if each.loaded]:
            for (cell, index), seen in frame.loaded.items():
                self._readers.setdefault(cell, {})[frame, index] = None
                if self.cells.get(cell, NOTHING) != seen:
                    self.wake(frame, index)
        return True

    def _has_writers_of(self, frame: Frame) -> bool:
        return all(each.heap is self for writers in frame.writers.values() for each in writers)

    def _run(self, frame: Frame) -> None:
        ops, values, evaluators, looping = frame.ops, frame.values, self._evaluators, frame.plan.looping
        frame.is_running, caller, self._current = True, self._current, frame
        self._depth += 1
        self._count(len(ops))
        for index in frame.plan.active:
            op = ops[index]
            if values[op.block]:
                frame.index = frame.cursor = index
                value = evaluators[op.code](frame, op)
                values[index] = values[index] | value if values[index] else value
                if index in looping:
                    frame.pending.update(looping[index])
                if index in frame.watchers:
                    self._announce(frame, index)
        frame.cursor = len(ops)
        self._count(sum(map(len, values)) // KINDS_PER_STEP)
        self._drain(frame)
        self._depth -= 1
        self._current = caller

    def _drain(self, frame: Frame) -> None:
        """In the order of the code, so that each operation sees all that has changed above it."""
        ops, values, pending = frame.ops, frame.values, frame.pending
        waiting: list[int] = []
        queued: set[int] = set()
        while pending or waiting:
            if not waiting:
                heapify(waiting := list(queued := set(pending)))
                pending.clear()
            queued.remove(index := heappop(waiting))
            op = ops[index]
            if values[op.block]:
                self._count(1 + sum([len(values[each]) for each in (index, *op.inputs)]) // KINDS_PER_STEP)
                frame.index = index
                frame.replaced = _callees(facts) if (facts := frame.facts.pop(index, None)) else {}
                value = self._evaluators[op.code](frame, op)
                if not value <= values[index]:
                    values[index] |= value
                    self._announce(frame, index)
                for later in [each for each in pending if each > index] if pending else ():
                    pending.remove(later)
                    if later not in queued:
                        queued.add(later)
                        heappush(waiting, later)
        frame.is_running, frame.replaced = False, {}
        frame.summary.clear()

    def _announce(self, frame: Frame, index: int) -> None:
        for user in frame.plan.users[index]:
            self.wake(frame, user)
        for reader, at in frame.watchers.get(index, ()):
            self.wake(reader, at)

    def _count(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise WorkLimitError


def _callees(facts: list[Fact]) -> dict[Hashable, Frame]:
    """By their code, and where there are several, by the one object that each was called on."""
    called = [fact.callee for fact in facts if type(fact) is Edge and fact.callee.key.given]
    return {
        (each.code, first if len(first := each.key.given[0]) == 1 and called[1:] else None): each for each in called
    }
