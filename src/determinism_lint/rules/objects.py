"""Follows an object, and the objects in it, to the places that change them."""

from collections.abc import Hashable, Iterator
from functools import cached_property

from determinism_lint.flow.edge_kinds import Hop
from determinism_lint.flow.edges import hops_from
from determinism_lint.flow.program import Program, worked_out
from determinism_lint.flow.slices import Slice, State, Trait
from determinism_lint.ir.origins import ELEMENT, VALUE, Key, called_name, changed_by, lineage
from determinism_lint.ir.shapes import needed_in
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
    ABSENT,
    FOREIGN,
    SCALARS,
    UNSET,
    Constant,
    Holder,
    Kind,
    Library,
    Package,
    Value,
    one,
    union,
)
from determinism_lint.resolve.domain.contexts import Cell, Class, Frame, Function, Instance, Point
from determinism_lint.resolve.domain.facts import LibraryCall, Link, Read, Write
from determinism_lint.resolve.python import classes
from determinism_lint.resolve.python.container_ops import place_of

_IMMUTABLE = union(SCALARS.values()) | ABSENT | FOREIGN | UNSET
_KEEPING = ("same", "item", "attribute", "each", "put", "picked", "changes")
_COPYING_CALLS = ("list", "dict", "set", "copy", "deepcopy")
# The objects in a followed collection, before and after a shallow copy of it.
_HELD, _COPIED = "held in it", "held in a copy"


class Object(Trait):
    may_spread = False

    def __init__(self, program: Program) -> None:
        self._program = program

    def carry(self, state: State, hop: Hop) -> Hashable | None:
        label, op = state.label, hop.frame.ops[hop.at]
        if hop.option == _HELD:
            return _HELD
        if _is_shallow_copy(hop):
            if label == _HELD:
                return _COPIED if _is_view(hop) or not self._copies_in_place else None
            # A copy of a row no longer tells the object from those beside it.
            return label if state.path and not isinstance(state.path[0], int) else None
        if label == _HELD or (hop.way not in _KEEPING and hop.way != "extreme"):
            return None
        if hop.way == "changes" and op.code == "binary":  # `+=` makes a new number or text
            return label if containers.holders(hop.frame.values[hop.at]) else None
        if hop.take is None or len(state.path) > (label == _COPIED):  # it takes no part out of what is followed
            return label
        if label == _COPIED and hop.way == "item" and hop.take not in self._kept_keys:
            return None
        part = hop.frame.values[hop.target] if hop.target and not hop.edge and hop.put is None else UNSET
        return "shared" if part <= UNSET or may_be_changed(hop.frame, part) else None

    def hops(self, program: Program, state: State) -> list[Hop]:
        frame, index, value = state.frame, state.index, state.frame.values[state.index]
        if not (state.path or value <= UNSET | FOREIGN or may_be_changed(frame, value)) or _calls_it(frame, index):
            return []
        found = hops_from(frame, index)
        copies = [] if state.path else list(filter(_is_shallow_copy, found))
        if any(map(_is_view, copies)):
            place = VALUE
        elif copies and containers.holders(value) and may_be_changed(frame, containers.item(value)):
            place = VALUE if containers.holds(value, *containers.MAPPINGS) else ELEMENT
        else:
            return found
        return [*found, Hop("put", frame, index, index, put=place, option=_HELD)]

    @cached_property
    def _kept_keys(self) -> set[Key]:
        """Those that a dict has from import, and under which the run never puts anything of its own."""
        outside = {key for frame in self._program.outside for key in worked_out(frame, _assigned_keys, _assigned_keys)}
        return {key for key in outside.difference(self._program.gather(_assigned_keys), [VALUE]) if type(key) is str}

    @cached_property
    def _copies_in_place(self) -> bool:
        """Whether the run may replace all that a copy holds."""
        return bool(self._program.gather(_replacements))


def _calls_it(frame: Frame, index: int) -> bool:
    """`self.factory()` reads an attribute, and gives something else."""
    op, reads = frame.ops[index], (fact.cell for fact in frame.facts.get(index, ()) if type(fact) is Read)
    return op.code == "call" and any(cell[1] == op.name and frame.loaded.get((cell, index)) for cell in reads)


def _is_view(hop: Hop) -> bool:
    return hop.way == "recollected" and hop.take == VALUE and hop.detail in ("values", "items")


def _is_shallow_copy(hop: Hop) -> bool:
    """It makes a new collection of the same objects."""
    if hop.take is not None:
        return _is_view(hop)
    if hop.way == "copied":
        return hop.detail in ("copy", "copy.copy")
    return hop.way in ("recollected", "ranked", "mapped") or (hop.way == "paired" and hop.put is not None)


def _assigned_keys(frame: Frame) -> list[Key]:
    found: list[Key] = []
    needed = needed_in(frame.code.graph)  # what is only logged changes no finding
    for op in (frame.ops[at] for at in frame.plan.having("dict", "set-item", "call") if at in needed):
        if op.code != "call":
            found += [place_of(frame, key) for key in (op.inputs[::2] if op.code == "dict" else op.inputs[2:])]
        elif called_name(frame.ops, op) in ("update", "dict"):
            found += op.labels
    return found


def _replacements(frame: Frame) -> list[int]:
    """The operations that put a new collection at a computed place."""
    ops = frame.ops
    stored = [ops[at].inputs[1] for at in frame.plan.having("set-item") if place_of(frame, ops[at].inputs[2]) == VALUE]
    copies = [at for at in stored if ops[at].code == "call" and called_name(ops, ops[at]) in _COPYING_CALLS]
    return copies + [at for at in stored if ops[at].code in ("display", "dict", "binary", "slice")]


class _Held(Trait):
    may_spread = False

    def carry(self, state: State, hop: Hop) -> Hashable | None:
        return state.label if hop.way in _KEEPING else None


def method_calls(program: Program, built: Point) -> Iterator[tuple[Frame, int, LibraryCall]]:
    """Of a library's object, wherever it goes from the call that builds it."""
    states = Slice(program, _Held(), [State(*built, "object")]).states
    for frame, index in dict.fromkeys((each.frame, each.index) for each in states if not each.path and each.index > 0):
        for at in dict.fromkeys(frame.plan.users[index]):
            if frame.ops[at].code == "call" and frame.ops[at].inputs[0] == index:
                yield from ((frame, at, fact) for fact in frame.facts.get(at, ()) if type(fact) is LibraryCall)


def may_be_changed(frame: Frame, value: Value) -> bool:
    return any(_is_mutable(frame, kind) for kind in value - _IMMUTABLE)


def _is_mutable(frame: Frame, kind: Kind) -> bool:
    if type(kind) is Library:
        return "stateful" in frame.heap.project.catalog.roles(kind.name)
    if type(kind) is Instance:
        return not classes.has_role(frame, kind.scope, "enumeration")
    if type(kind) is Holder:
        is_frozen = containers.is_frozen(one(kind))
        if is_frozen or kind.collection == "context":
            return may_be_changed(frame, one(kind.item) - UNSET) and (is_frozen or not kind.note)
        return True
    if type(kind) is Function:
        return type(kind.receiver) is Instance
    return not isinstance(kind, Constant | Class | Package)


def readings_of_changed(program: Program, frame: Frame, index: int) -> tuple[State, ...]:
    """Wherever the workflow looks at what an operation changes."""
    places: list[Point | Cell] = [fact.cell for fact in frame.facts.get(index, ()) if type(fact) is Write]
    changed = changed_by(frame.ops, frame.ops[index])
    changed = frame.ops[index].inputs[0] if changed is None else changed
    for origin in () if places else sorted(lineage(frame.ops, changed)):
        for fact in frame.facts.get(origin, ()):
            places += [fact.cell] if type(fact) is Read else [(fact.frame, fact.source)] if type(fact) is Link else []
    readers = [(reader, at) for place in places for reader, at, _ in program.readers.get(place, ())]
    found = [State(reader, at, "changed") for reader, at in readers if reader in program.reached]
    return (*found, State(frame, changed, "changed", is_change=True)) if not places else tuple(found)
