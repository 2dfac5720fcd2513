"""Follows an object, and the objects in it, to the places that change them."""

from collections.abc import Hashable, Iterator

from determinism_lint.flow.hops import Hop, hops_from
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import Slice, State, Trait
from determinism_lint.graph.origins import ELEMENT, VALUE, changed_by, lineage
from determinism_lint.resolve import classes, holders
from determinism_lint.resolve.facts import LibraryCall, Link, Read, Write
from determinism_lint.resolve.frames import Cell, Class, Frame, Function, Instance, Point
from determinism_lint.resolve.kinds import (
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

_IMMUTABLE = union(SCALARS.values()) | ABSENT | FOREIGN | UNSET
_KEEPING = ("same", "item", "attribute", "each", "put", "picked", "changes")


class Object(Trait):
    may_spread = False

    def carry(self, state: State, hop: Hop) -> Hashable | None:
        return state.label if hop.way in _KEEPING else None

    def hops(self, program: Program, state: State) -> list[Hop]:
        frame, index = state.frame, state.index
        if not state.path and not may_be_changed(frame, frame.values[index]):
            return []
        found = hops_from(frame, index)
        # The values of a dict that is followed are followed too, but the list of them is a new one.
        inner = [hop for hop in found if hop.detail in ("values", "items") and hop.take == VALUE]
        return [
            *found,
            *[Hop("put", frame, hop.at, hop.at, hop.take, ELEMENT) for hop in inner if hop.put is None],
        ]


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
        is_frozen = holders.is_frozen(one(kind))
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
