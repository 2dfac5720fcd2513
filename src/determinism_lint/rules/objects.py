"""Follows an object, and the objects in it, to the places that change them."""

from collections.abc import Hashable, Iterator
from functools import cached_property

from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges import edges_from
from determinism_lint.flow.program import Program, worked_out
from determinism_lint.flow.slices import Slice, State, TaintPolicy
from determinism_lint.ir.origins import ELEMENT, VALUE, Key, changed_by, lineage
from determinism_lint.ir.queries import call_at, worked_on
from determinism_lint.ir.shapes import needed_in
from determinism_lint.ir.views import Assignment, Call, DictLiteral
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
    AbstractValue,
    Constant,
    Container,
    Library,
    Package,
    ValueSet,
)
from determinism_lint.resolve.domain.contexts import Class, Context, Function, HeapLocation, Instance, Point
from determinism_lint.resolve.domain.facts import LibraryCall, Link, Read, Write
from determinism_lint.resolve.domain.value_sets import ABSENT, FOREIGN, SCALARS, UNSET, one, union
from determinism_lint.resolve.python import classes
from determinism_lint.resolve.python.container_ops import place_of

_IMMUTABLE = union(SCALARS.values()) | ABSENT | FOREIGN | UNSET
_KEEPING = ("same", "item", "attribute", "each", "put", "picked", "changes")
_COPYING_CALLS = ("list", "dict", "set", "copy", "deepcopy")
# These label the objects in a tainted collection, before and after a shallow copy of it.
_HELD, _COPIED = "held in it", "held in a copy"


class Object(TaintPolicy):
    """This policy taints the aliases of a mutable object and of its parts, and nothing that is computed from it."""

    may_spread = False

    def __init__(self, program: Program) -> None:
        self._program = program

    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        label = state.label
        if edge.option == _HELD:
            return _HELD
        if _is_shallow_copy(edge):
            return self._after_copy(state, edge)
        if label == _HELD or (edge.kind not in _KEEPING and edge.kind != "extreme"):
            return None
        if edge.kind == "changes" and edge.context.ops[edge.at].code == "binary":
            # On a number or a text, `+=` makes a new one.
            return label if containers.containers_in(edge.context.values[edge.at]) else None
        depth = 1 if label == _COPIED else 0
        return label if edge.take is None or len(state.path) > depth else self._of_part(state, edge)

    def _after_copy(self, state: State, edge: FlowEdge) -> Hashable | None:
        if state.label == _HELD:
            return _COPIED if _is_view(edge) or not self._copies_in_place else None
        # A copy of a tuple no longer tells the object from those beside it.
        return state.label if state.path and not isinstance(state.path[0], int) else None

    def _of_part(self, state: State, edge: FlowEdge) -> Hashable | None:
        """Returns the label of what an edge takes out of the tainted object."""
        if state.label == _COPIED and edge.kind == "item" and edge.take not in self._kept_keys:
            return None
        part = edge.context.values[edge.target] if edge.target and not edge.call and edge.put is None else UNSET
        return "shared" if part <= UNSET or may_be_changed(edge.context, part) else None

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        context, index, value = state.context, state.index, state.context.values[state.index]
        if not (state.path or value <= UNSET | FOREIGN or may_be_changed(context, value)) or _calls_it(context, index):
            return []
        found = edges_from(context, index)
        copies = [] if state.path else list(filter(_is_shallow_copy, found))
        if any(map(_is_view, copies)):
            place = VALUE
        elif copies and containers.containers_in(value) and may_be_changed(context, containers.item(value)):
            place = VALUE if containers.holds(value, *containers.MAPPINGS) else ELEMENT
        else:
            return found
        return [*found, FlowEdge("put", context, index, index, put=place, option=_HELD)]

    @cached_property
    def _kept_keys(self) -> set[Key]:
        """Returns the keys that a dict has from import, and under which the run never puts anything of its own."""
        outside = {
            key for context in self._program.outside for key in worked_out(context, _assigned_keys, _assigned_keys)
        }
        return {key for key in outside.difference(self._program.gather(_assigned_keys), [VALUE]) if type(key) is str}

    @cached_property
    def _copies_in_place(self) -> bool:
        """Tells whether the run may replace all that a copy holds."""
        return bool(self._program.gather(_replacements))


def _calls_it(context: Context, index: int) -> bool:
    """`self.factory()` reads an attribute, and gives something else."""
    op, reads = context.ops[index], (fact.location for fact in context.facts.get(index, ()) if type(fact) is Read)
    return op.code == "call" and any(
        location[1] == op.name and context.loaded.get((location, index)) for location in reads
    )


def _is_view(edge: FlowEdge) -> bool:
    return edge.kind == "recollected" and edge.take == VALUE and edge.detail in ("values", "items")


def _is_shallow_copy(edge: FlowEdge) -> bool:
    """Tells whether an edge makes a new collection of the same objects."""
    if edge.take is not None:
        return _is_view(edge)
    if edge.kind == "copied":
        return edge.detail in ("copy", "copy.copy")
    return edge.kind in ("recollected", "ranked", "mapped") or (edge.kind == "paired" and edge.put is not None)


def _assigned_keys(context: Context) -> list[Key]:
    found: list[Key] = []
    needed = needed_in(context.code.graph)  # What is only logged changes no finding.
    for each in (context.view(at) for at in context.plan.having("dict", "set-item", "call") if at in needed):
        match each:
            case DictLiteral(keys=keys):
                found += [place_of(context, key) for key in keys]
            case Assignment(key=int(key)):
                found.append(place_of(context, key))
            case Call(name="update" | "dict", keywords=keywords):
                found += keywords
    return found


def _replacements(context: Context) -> list[int]:
    """Lists the new collections that are stored under a computed key."""
    ops = context.ops
    stores = [Assignment(ops, at) for at in context.plan.having("set-item")]
    stored = [each.value for each in stores if each.key and place_of(context, each.key) == VALUE]
    copies = [at for at in stored if (call := call_at(ops, at)) and call.name in _COPYING_CALLS]
    return copies + [at for at in stored if ops[at].code in ("display", "dict", "binary", "slice")]


class _Held(TaintPolicy):
    may_spread = False

    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        return state.label if edge.kind in _KEEPING else None


def method_calls(program: Program, built: Point) -> Iterator[tuple[Context, int, LibraryCall]]:
    """Yields the calls on a library's object, wherever it goes from the call that builds it."""
    states = Slice(program, _Held(), [State(*built, "object")]).states
    aliases = [(each.context, each.index) for each in states if not each.path and each.index > 0]
    for context, index in dict.fromkeys(aliases):
        for at in dict.fromkeys(context.plan.users[index]):
            if (call := call_at(context.ops, at)) and call.callee == index:
                yield from ((context, at, fact) for fact in context.facts.get(at, ()) if type(fact) is LibraryCall)


def may_be_changed(context: Context, value: ValueSet) -> bool:
    return any(_is_mutable(context, kind) for kind in value - _IMMUTABLE)


def _is_mutable(context: Context, kind: AbstractValue) -> bool:
    if type(kind) is Library:
        return "stateful" in context.heap.project.catalog.roles(kind.name)
    if type(kind) is Instance:
        return not classes.has_role(context, kind.scope, "enumeration")
    if type(kind) is Container:
        is_frozen = containers.is_frozen(one(kind))
        if is_frozen or kind.collection == "context":
            return may_be_changed(context, one(kind.item) - UNSET) and (is_frozen or not kind.note)
        return True
    if type(kind) is Function:
        return type(kind.receiver) is Instance
    return not isinstance(kind, Constant | Class | Package)


def readings_of_changed(program: Program, context: Context, index: int) -> tuple[State, ...]:
    """Returns the places where the workflow reads what an operation changes."""
    places: list[Point | HeapLocation] = [fact.location for fact in context.facts.get(index, ()) if type(fact) is Write]
    changed = changed_by(context.ops, context.ops[index]) or worked_on(context.ops, index)
    if not places:
        for fact in (fact for at in sorted(lineage(context.ops, changed)) for fact in context.facts.get(at, ())):
            if type(fact) is Read:
                places.append(fact.location)
            elif type(fact) is Link:
                places.append((fact.context, fact.source))
    if not places:
        return (State(context, changed, "changed", is_change=True),)
    readers = [(reader, at) for place in places for reader, at, _ in program.readers.get(place, ())]
    return tuple(State(reader, at, "changed") for reader, at in readers if reader in program.reached)
