"""Builds the abstract values of collections, and reads their elements back."""

from collections.abc import Hashable

from determinism_lint.ir.origins import ELEMENT, VALUE, Key
from determinism_lint.resolve.domain.abstract_values import (
    AbstractValue,
    Collection,
    Constant,
    Container,
    Data,
    Library,
    ValueSet,
)
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.value_sets import (
    ABSENT,
    FOREIGN,
    FOREIGN_KIND,
    NOTHING,
    NUMBERS,
    SCALARS,
    STR,
    UNKNOWN,
    UNKNOWN_KIND,
    UNSET,
    UNSET_KIND,
    is_plain,
    one,
    passed,
    union,
    widened,
)

DEEPEST = 3
DEEPEST_SET = 5
MOST_POSITIONS = 12
"""A longer tuple's positions are not told apart, since recursion could make one of any length."""
FROZEN = "frozen"
"""This is the note of what `frozenset` and `tuple` give."""
MAPPINGS: tuple[Collection, ...] = ("dict", "keywords")
_UNCHANGING = union(SCALARS.values()) | ABSENT | FOREIGN
NO_ARGUMENTS: ValueSet = frozenset({Container("tuple", UNSET_KIND, None, "arguments")})
NO_KEYWORDS: ValueSet = frozenset({Container("keywords", UNSET_KIND)})


@memoised
def holding(collection: Collection, items: ValueSet, key: Key | None = None, note: Hashable = None) -> ValueSet:
    """Returns a collection of the items. It keeps plain data only if a set's order or a call depends on that."""
    is_exact = collection == "keywords" or note == "arguments"
    keeps_data = is_exact or collection in ("set", "tuple", "task", "context")
    found = set()
    uninformative = FOREIGN_KIND if widened(items) - UNSET <= _UNCHANGING else UNKNOWN_KIND
    kept = passed(items) if is_exact else widened(items) or UNSET
    for item in kept:
        if type(item) is Container and item.depth >= DEEPEST:
            item = _folded(item)
        if keeps_data or not _is_uninformative(item, collection, key):
            is_placed = is_exact or collection != "dict" or key == ELEMENT or not _is_library_object(item)
            found.add(Container(collection, item, key if is_placed else None, note))
        else:
            found.add(Container(collection, item if item in UNSET else uninformative, None, note))
    return frozenset(found)


def _folded(container: Container) -> Container:
    """Flattens a deep nest: `[[[f]]]` becomes "`f` at any depth". With a set inside, it waits until `DEEPEST_SET`."""
    inner: AbstractValue = container
    while type(inner) is Container and inner.collection != "set":
        inner = inner.item
    if type(inner) is not Container:
        return Container("any", inner)
    if container.depth < DEEPEST_SET:
        return container
    return Container("any", Container("set", leaf(inner), None, inner.note))


def _is_uninformative(item: AbstractValue, collection: Collection, key: Key | None) -> bool:
    if type(item) is Container:
        return item.collection != "set" and _is_uninformative(item.item, "dict", None)
    if type(item) is Library:
        return item.name in ("builtins.object()", "datetime.timedelta()")
    return type(item) is Data and not (item in NUMBERS and (collection != "dict" or key == ELEMENT))


def _is_library_object(kind: AbstractValue) -> bool:
    return type(inner := leaf(kind)) is Library and "()" in inner.name


def leaf(kind: AbstractValue) -> AbstractValue:
    while type(kind) is Container:
        kind = kind.item
    return kind


@memoised
def mapping(key: ValueSet, place: Key, value: ValueSet) -> ValueSet:
    keys = [kind for kind in containers_in(holding("dict", key, ELEMENT)) if kind.key]
    return holding("dict", value, None if place == VALUE else place).union(keys)


def row(values: list[ValueSet]) -> ValueSet:
    if not 0 < len(values) <= MOST_POSITIONS:
        return holding("tuple", union(values))
    return union(holding("tuple", value, at) for at, value in enumerate(values))


@memoised
def containers_in(value: ValueSet) -> tuple[Container, ...]:
    return tuple([kind for kind in value if type(kind) is Container])


@memoised
def holds(value: ValueSet, *collections: Collection) -> bool:
    return any(kind.collection in collections for kind in containers_in(value))


def is_frozen(value: ValueSet) -> bool:
    return all(kind.note == FROZEN or kind.collection == "tuple" for kind in containers_in(value))


@memoised
def elements(value: ValueSet) -> ValueSet:
    """Returns what iterating over the collections and the plain data in a set gives."""
    found = [_content(kind) for kind in containers_in(value) if kind.collection not in MAPPINGS or kind.key == ELEMENT]
    has_plain_keys = holds(value, *MAPPINGS) and not any(kind.key == ELEMENT for kind in containers_in(value))
    return union([*found, _parts_of_data(value), UNKNOWN if has_plain_keys else NOTHING])


@memoised
def item(value: ValueSet, key: Key = VALUE) -> ValueSet:
    """Returns what a subscript of the collections and the plain data in a set gives."""
    fitting = [
        kind for kind in containers_in(value) if kind.key != ELEMENT and (key == VALUE or kind.key in (key, None))
    ]
    return union([*map(_content, fitting), _parts_of_data(value)])


def entered(managers: ValueSet) -> ValueSet:
    """Returns what `with` binds: what a generator yields, or a library's object itself."""
    generators = frozenset([kind for kind in containers_in(managers) if kind.collection == "iterator"])
    return managers - generators | elements(generators)


def _content(container: Container) -> ValueSet:
    return frozenset((container, container.item)) if container.collection == "any" else one(container.item)


def _parts_of_data(value: ValueSet) -> ValueSet:
    data = frozenset([kind for kind in value - ABSENT if type(kind) in (Data, Constant)])
    return union(kind if kind in (STR, UNSET) else UNKNOWN for kind in (widened(one(each)) for each in data))


@memoised
def merged(value: ValueSet) -> ValueSet:
    """Returns what `dict(value)` gives."""
    pairs = union(_content(kind) for kind in containers_in(value) if kind.collection not in MAPPINGS)
    own = [holding("dict", one(kind.item), kind.key) for kind in containers_in(value) if kind.collection in MAPPINGS]
    from_pairs = mapping(item(pairs, 0), VALUE, item(pairs, 1)) if pairs else NOTHING
    return union([*own, from_pairs]) or holding("dict", UNKNOWN)


@memoised
def is_worth_keeping(added: ValueSet) -> bool:
    """Tells whether putting this into a collection adds anything that a rule or the call graph needs."""
    return any(
        kind.collection in ("set", "keywords", "context") or kind.item in NUMBERS or type(kind.item) is not Data
        for kind in containers_in(added)
    ) or not is_plain(added)


@memoised
def may_have(value: ValueSet, key: Key) -> bool:
    """Tells whether the key may be there. Only `**kwargs`, whose names are all known, can rule one out."""
    return not value or any(
        type(kind) is not Container or kind.collection != "keywords" or kind.key == key for kind in value
    )


@memoised
def must_have(value: ValueSet, key: Key) -> bool:
    return all(type(kind) is Container and kind.collection == "keywords" for kind in value) and may_have(value, key)
