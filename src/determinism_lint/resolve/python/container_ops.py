"""Evaluates displays, subscripts, iteration, and the methods of collections and plain data."""

from typing import cast

from determinism_lint.ir.model import Op
from determinism_lint.ir.origins import APPENDING, ELEMENT, EXTENDING, MUTATING, VALUE, Key, is_slice, key_of
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Collection, Container, Library, ValueSet
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Class, Context, Instance
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.domain.modelled import Modelled
from determinism_lint.resolve.domain.value_sets import (
    ABSENT,
    BOOL,
    EMPTY_TUPLE,
    FLOAT,
    FOREIGN,
    GIVEN,
    INT,
    MAYBE_NONE,
    NONE,
    NOTHING,
    STR,
    UNKNOWN,
    UNSET,
    is_plain,
    of_type,
    one,
    ordered,
    text_of,
    union,
    widened,
)
from determinism_lint.resolve.models import callbacks, records
from determinism_lint.resolve.python import attributes, changes, classes, definitions, functions, names
from determinism_lint.resolve.python.definitions import Binding

SET_ALGEBRA = frozenset({"union", "intersection", "difference", "symmetric_difference"})
BUILTIN_METHODS = frozenset(name for kind in (str, bytes, int, float, list, dict, set) for name in dir(kind)) | MUTATING
ITEM_METHODS = ("__getitem__", "__missing__")
ONLY_ONE = "only one"
"""This is the note of a set that was written with one element."""
_TEXT_METHODS = frozenset(dir(str)) - frozenset(dir(list) + dir(dict)) - {"replace", "encode"}
_FIXED_RESULTS = {
    **{name: BOOL if name.endswith("with") or name.startswith("is") else STR for name in _TEXT_METHODS},
    **dict.fromkeys(["split", "rsplit", "splitlines", "partition", "rpartition"], containers.holding("list", STR)),
    **dict.fromkeys(["count", "index", "find", "rfind"], INT),
    **dict.fromkeys(["timestamp", "total_seconds"], FLOAT),
}


def elements(context: Context, source: int) -> ValueSet:
    """Returns what iterating over an operand gives."""
    value = context.values[source]
    if is_plain(value):
        return containers.elements(value)
    value = names.concrete(context, value)
    found = containers.elements(value)
    found |= functions.call_special(context, source, ("__next__", "__anext__"), how="callback")
    found |= containers.elements(functions.call_special(context, source, ("__iter__", "__aiter__"), how="callback"))
    for kind in ordered(value):
        if type(kind) is Library:
            if context.catalog.bans(kind.name + ".__iter__"):
                context.note(LibraryCall(kind.name + ".__iter__", Arguments()))
            found |= _library_item(context, kind)
        elif type(kind) is Class:
            found |= one(Instance(kind.scope, "annotation"))
        elif isinstance(kind, Modelled):
            found |= kind.iterate(context)
    found |= _of_fields(context, value, VALUE)
    return found or UNKNOWN


def _library_item(context: Context, kind: Library) -> ValueSet:
    return names.without_uninformative(context.catalog, attributes.library_member(context, kind, "[]"))


def fields_at(context: Context, value: ValueSet, place: Key) -> list[tuple[Instance, str]]:
    """Returns the fields of named tuples at a position, or at any. Class patterns index other records too."""
    found = []
    for kind in of_type(names.concrete(context, value), Instance):
        if kind.scope.is_record:
            fields = [*records.fields(kind.scope)]
            if isinstance(place, int) and not classes.owner_of(context, kind.scope, "__getitem__"):
                found += [(kind, name) for name in fields[place : place + 1]]
            elif "typing.NamedTuple" in kind.scope.library_bases:
                found += [(kind, name) for name in fields]
    return found


def _of_fields(context: Context, value: ValueSet, place: Key) -> ValueSet:
    fields = fields_at(context, value, place)
    return union([attributes.attribute(context, one(kind), name, None) for kind, name in fields])


def evaluate_each(context: Context, op: Op) -> ValueSet:
    return elements(context, op.inputs[0]) or UNSET


def evaluate_unpack(context: Context, op: Op) -> ValueSet:
    value = context.values[op.inputs[0]]
    if op.number >= 0 and containers.holds(value, "tuple"):
        return containers.item(value, op.number) or UNSET
    is_iterable = any(type(kind) is Instance and classes.owner_of(context, kind.scope, "__iter__") for kind in value)
    is_by_field = op.number >= 0 and not containers.containers_in(value) and not is_iterable
    if is_by_field and (field := _of_fields(context, value, op.number)):
        return field
    return elements(context, op.inputs[0]) or UNSET


def evaluate_display(context: Context, op: Op) -> ValueSet:
    parts = [
        elements(context, each) if label else context.values[each]
        for each, label in zip(op.inputs, op.labels, strict=True)
    ]
    if op.name == "set":
        for each in op.inputs:
            functions.call_implicit(context, each, ("__hash__",))
    if op.name == "tuple":
        return containers.row(parts) if parts else EMPTY_TUPLE
    note = ONLY_ONE if op.name == "set" and op.labels == ("",) else None
    return containers.holding(cast(Collection, op.name), union(parts), None, note)


def evaluate_dict(context: Context, op: Op) -> ValueSet:
    values = context.values
    pairs = zip(op.inputs[::2], op.inputs[1::2], strict=True)
    entries = [containers.mapping(values[key], _written_place(context, key), values[value]) for key, value in pairs]
    return union(entries) or containers.holding("dict", UNSET)


def evaluate_append(context: Context, op: Op) -> ValueSet:
    target, value, *key = op.inputs
    collection = cast(Collection, context.ops[target].name or "dict")
    added = context.values[value]
    added = containers.mapping(context.values[key[0]], VALUE, added) if key else containers.holding(collection, added)
    context.heap.grow(context, context, target, added)
    return NOTHING


def evaluate_item(context: Context, op: Op) -> ValueSet:
    source, key = op.inputs
    owner, place = context.values[source], place_of(context, key)
    if is_plain(owner):
        return containers.item(owner, place) or UNSET
    owner = names.concrete(context, owner)
    found = containers.item(owner, place) | functions.call_special(context, source, ITEM_METHODS, key)
    found |= _of_fields(context, owner, place)
    for kind in ordered(owner):
        if type(kind) is Library:
            is_generic = "()" not in kind.name and kind.name.startswith(("typing", "collections.", "builtins."))
            found |= one(kind) if is_generic else _library_item(context, kind)
        elif type(kind) is Class:
            hook = classes.member(context, kind.scope, "__class_getitem__")
            arguments = Arguments([Argument(one(kind)), context.argument(key)])
            functions.invoke_all(context, hook, arguments, None, "callback")
            found |= one(kind)
    return found or (UNSET if containers.containers_in(owner) else UNKNOWN)


def evaluate_slice(context: Context, op: Op) -> ValueSet:
    owner = context.values[op.inputs[0]]
    if containers.containers_in(owner):
        return containers.holding("list", containers.elements(owner))
    if found := functions.call_implicit(context, op.inputs[0], ("__getitem__",)):
        return found
    tables = [kind for kind in of_type(owner, Library) if "table" in context.catalog.roles(kind.name)]
    rows = union([attributes.library_member(context, kind, "[]") for kind in tables])
    return rows or (STR if widened(owner) == STR else UNKNOWN)


def assign_item(context: Context, op: Op) -> ValueSet:
    source, value, key = op.inputs
    owner, added = context.values[source], context.values[value]
    if not is_plain(owner):
        functions.call_special(context, source, ("__setitem__",), key, value, how="effect")
        callbacks.hand_over(context, source, added)
    if containers.holds(owner, "list"):
        added = elements(context, value) if is_slice(context.ops[key]) else added
        changes.add(context, source, containers.holding("list", added))
    elif containers.holds(owner, "keywords") and context.ops[source].code == "parameter":
        place = VALUE if is_plain(added) else place_of(context, key)
        changes.add(context, source, containers.holding("dict", added, None if place == VALUE else place))
    else:
        changes.add(context, source, containers.mapping(context.values[key], place_of(context, key), added))
    return NOTHING


def call_method(context: Context, op: Op, owner: ValueSet) -> ValueSet | None:
    """Calls a method of the collections and the data in `owner`. Returns None if they have no such method."""
    name = op.name
    first = context.values[op.inputs[1]] if op.labels[:1] == ("",) else NOTHING
    if name == "get" or (name in ("pop", "setdefault") and first):
        return _look_up(context, op, owner, first)
    if name == "join" and first:
        functions.call_implicit(context, op.inputs[1], ("__iter__",))
    if name in _FIXED_RESULTS:
        return _FIXED_RESULTS[name]
    if name in MUTATING or (name == "set" and containers.holds(owner, "context")):
        _fill(context, op, owner)
        if name == "popitem":
            return _entries(owner)
        return containers.elements(owner) if name.startswith("pop") else MAYBE_NONE
    return _read_through_method(context, op, owner)


def _look_up(context: Context, op: Op, owner: ValueSet, key: ValueSet) -> ValueSet:
    """Models `get`, `pop` and `setdefault`."""
    if containers.holds(owner, "context"):
        return _current(context, owner) | widened(key)
    default = MAYBE_NONE if op.name == "get" else NOTHING
    if op.labels == ("", ""):
        default = context.values[op.inputs[2]]
    place = place_of(context, op.inputs[1]) if key else VALUE
    if op.name == "setdefault":
        changes.add(context, op.inputs[0], containers.mapping(key, place, default))
    if place != VALUE and not containers.may_have(owner, place):
        return default
    if place != VALUE and containers.must_have(owner, place):
        return functions.in_place_of(NONE, containers.item(owner, place))
    return containers.item(owner, place) | widened(default)


def _read_through_method(context: Context, op: Op, owner: ValueSet) -> ValueSet | None:
    name = op.name
    if name == "values":
        return containers.holding("list", containers.item(owner))
    if name in ("items", "keys"):
        return containers.holding("keys", _entries(owner) if name == "items" else containers.elements(owner))
    if name in SET_ALGEBRA:
        parts = [containers.elements(owner)]
        if name in ("union", "symmetric_difference"):
            parts += [elements(context, each) for each in op.inputs[1:]]
        return containers.holding("set", union(parts))
    if name in ("result", "__next__", "__anext__", "send") and containers.containers_in(owner):
        return containers.elements(owner)
    if name == "copy" or (name == "replace" and widened(owner) == STR):
        return widened(owner)
    if name not in BUILTIN_METHODS:
        return None
    return FOREIGN if owner == FOREIGN else UNKNOWN


def _entries(mapping: ValueSet) -> ValueSet:
    return containers.row([containers.elements(mapping), containers.item(mapping)])


def _current(context: Context, variable: ValueSet) -> ValueSet:
    """Returns a context variable's value. Its default no longer counts once the run has set it."""
    # Another workflow may set it, and an answer cannot be taken back.
    context.is_workflow_specific |= not is_plain(variable)
    return containers.item(frozenset([each for each in containers.containers_in(variable) if each.note]) or variable)


def arguments_of(context: Context, op: Op) -> Arguments:
    result, values = Arguments(), context.values
    for source, label in zip(op.inputs[1:], op.labels, strict=True):
        if not label:
            (result.spread or result.positional).append(Argument(values[source], source))
        elif label == "*":
            _spread(context, source, result)
        elif label == "**":
            spread_keywords(context, context.argument(source), result)
        else:
            result.keywords[label] = Argument(values[source], source)
    return result


def spread_keywords(context: Context, mapping: Argument, result: Arguments) -> None:
    source, value = mapping.source, mapping.value
    if source is not None and context.ops[source].code == "dict" and len(context.plan.users[source]) == 1:
        pairs = context.ops[source].inputs
        keys = [key_of(context.ops[each]) for each in pairs[::2]]
        if VALUE not in keys:
            result.keywords |= {str(key): context.argument(each) for key, each in zip(keys, pairs[1::2], strict=True)}
            return
    mappings = containers.containers_in(value)
    for key in sorted({each.key for each in mappings if isinstance(each.key, str) and each.key != ELEMENT}):
        own = frozenset([each.item for each in mappings if each.key == key])
        result.keywords[key] = Argument(own, source, key)
    if any(type(kind) is not Container or kind.collection != "keywords" for kind in value - ABSENT):
        rest = frozenset([each.item for each in mappings if each.key is None and each.collection != "keywords"])
        result.keyword_spread.append(Argument(rest or UNKNOWN, source, VALUE))


def _spread(context: Context, source: int, result: Arguments) -> None:
    value = context.values[source]
    if value == containers.NO_ARGUMENTS:
        return
    places = {kind.key if type(kind) is Container and kind.collection == "tuple" else None for kind in value}
    if result.spread or not places or None in places:
        result.spread.append(Argument(elements(context, source), source, ELEMENT))
    else:
        result.positional += [Argument(containers.item(value, at), source, at) for at in range(len(places))]


def _fill(context: Context, op: Op, owner: ValueSet) -> None:
    name, source = op.name, op.inputs[0]
    if len(op.inputs) < 2:
        return
    last = context.values[op.inputs[-1]]
    collection: Collection = "set" if name == "add" or containers.holds(owner, "set") else "list"
    if name == "set":
        changes.add(context, source, containers.holding("context", last, note="set"))
    elif name == "update" and collection != "set":
        named = [
            containers.holding("dict", context.values[each], key)
            for each, key in zip(op.inputs[1:], op.labels, strict=True)
            if key.strip("*")
        ]
        changes.add(context, source, union(named) or containers.merged(last))
    elif name in EXTENDING:
        added = union([elements(context, each) for each in op.inputs[1:]])
        changes.add(context, source, containers.holding(collection, added))
    elif name in APPENDING or (name == "add" and containers.holds(owner, "set")):
        changes.add(context, source, containers.holding(collection, last))


def place_of(context: Context, key: int) -> Key:
    text = text_of(context.values[key])
    return _written_place(context, key) if text is None else text


def _written_place(context: Context, key: int) -> Key:
    value = context.values[key]
    if len(value) <= 2 and len(value - GIVEN) == 1:
        for kind in value:
            if type(kind) is Instance and kind.member:
                return _place_of_member(context, kind)
    return key_of(context.ops[key])


def _place_of_member(context: Context, kind: Instance) -> Key:
    """Returns the dict key of an enum's member. One may equal its text, and a plain one only equals itself."""
    for binding in definitions.of_member(context.heap, kind.scope, kind.member):
        if isinstance(binding, Binding) and binding.index:
            first = binding.code.ops[1]
            if first.labels[:1] == ("str",) and binding.index == 2:
                return key_of(first)
            if kind.scope.library_bases == ["enum.Enum"] and (first.code == "constant" or first.name == "auto"):
                return f".{kind.member}"
    return VALUE
