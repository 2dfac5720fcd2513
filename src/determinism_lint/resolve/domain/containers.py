"""What goes into a collection, and what comes out."""

from collections.abc import Hashable

from determinism_lint.ir.origins import ELEMENT, VALUE, Key
from determinism_lint.resolve.domain.abstract_values import (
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
    Collection,
    Constant,
    Data,
    Holder,
    Kind,
    Library,
    Value,
    is_plain,
    one,
    passed,
    union,
    widened,
)
from determinism_lint.resolve.domain.memos import memoised

DEEPEST, DEEPEST_SET = 3, 5
MOST_POSITIONS = 12
"""Of a tuple whose places are told apart. Recursion could make one of any length."""
FROZEN = "frozen"
"""The note of what `frozenset` and `tuple` give."""
MAPPINGS: tuple[Collection, ...] = ("dict", "keywords")
_UNCHANGING = union(SCALARS.values()) | ABSENT | FOREIGN
NO_ARGUMENTS: Value = frozenset({Holder("tuple", UNSET_KIND, None, "arguments")})
NO_KEYWORDS: Value = frozenset({Holder("keywords", UNSET_KIND)})


@memoised
def holding(collection: Collection, items: Value, key: Key | None = None, note: Hashable = None) -> Value:
    """Plain data is kept as far as a set's order, or an argument's presence, depends on it."""
    is_exact = collection == "keywords" or note == "arguments"
    found = set()
    dull = FOREIGN_KIND if widened(items) - UNSET <= _UNCHANGING else UNKNOWN_KIND
    for item in passed(items) if is_exact else widened(items) or UNSET:
        if type(item) is Holder and item.depth >= DEEPEST:
            item = _folded(item)
        if is_exact or collection in ("set", "tuple", "task", "context") or not _is_dull(item, collection, key):
            is_placed = is_exact or collection != "dict" or key == ELEMENT or not _is_library_object(item)
            found.add(Holder(collection, item, key if is_placed else None, note))
        else:
            found.add(Holder(collection, item if item in UNSET else dull, None, note))
    return frozenset(found)


def _folded(holder: Holder) -> Holder:
    """A set in it stays one. Since every level then passes for that set, this is put off for longer."""
    inner: Kind = holder
    while type(inner) is Holder and inner.collection != "set":
        inner = inner.item
    if type(inner) is not Holder:
        return Holder("any", inner)
    return holder if holder.depth < DEEPEST_SET else Holder("any", Holder("set", leaf(inner), None, inner.note))


def _is_dull(item: Kind, collection: Collection, key: Key | None) -> bool:
    if type(item) is Holder:
        return item.collection != "set" and _is_dull(item.item, "dict", None)
    if type(item) is Library:
        return item.name in ("builtins.object()", "datetime.timedelta()")
    return type(item) is Data and not (item in NUMBERS and (collection != "dict" or key == ELEMENT))


def _is_library_object(kind: Kind) -> bool:
    return type(inner := leaf(kind)) is Library and "()" in inner.name


def leaf(kind: Kind) -> Kind:
    while type(kind) is Holder:
        kind = kind.item
    return kind


@memoised
def mapping(key: Value, place: Key, value: Value) -> Value:
    return holding("dict", value, None if place == VALUE else place) | _as_keys(key)


def _as_keys(key: Value) -> Value:
    return frozenset([kind for kind in holding("dict", key, ELEMENT) if type(kind) is Holder and kind.key])


def row(values: list[Value]) -> Value:
    if not 0 < len(values) <= MOST_POSITIONS:
        return holding("tuple", union(values))
    return union(holding("tuple", value, at) for at, value in enumerate(values))


@memoised
def holders(value: Value) -> tuple[Holder, ...]:
    return tuple([kind for kind in value if type(kind) is Holder])


@memoised
def holds(value: Value, *collections: Collection) -> bool:
    return any(kind.collection in collections for kind in holders(value))


def is_frozen(value: Value) -> bool:
    return all(kind.note == FROZEN or kind.collection == "tuple" for kind in holders(value))


@memoised
def elements(value: Value) -> Value:
    """What iterating gives, of collections and plain data."""
    found = [_content(kind) for kind in holders(value) if kind.collection not in MAPPINGS or kind.key == ELEMENT]
    has_plain_keys = holds(value, *MAPPINGS) and not any(kind.key == ELEMENT for kind in holders(value))
    return union([*found, _parts_of_data(value), UNKNOWN if has_plain_keys else NOTHING])


@memoised
def item(value: Value, key: Key = VALUE) -> Value:
    """What a subscript gives, of collections and plain data."""
    fitting = [kind for kind in holders(value) if kind.key != ELEMENT and (key == VALUE or kind.key in (key, None))]
    return union([*map(_content, fitting), _parts_of_data(value)])


def entered(managers: Value) -> Value:
    """What `with` gives: of a generator what it yields, and of a library's object that object."""
    generators = frozenset([kind for kind in holders(managers) if kind.collection == "iterator"])
    return managers - generators | elements(generators)


def _content(holder: Holder) -> Value:
    return frozenset((holder, holder.item)) if holder.collection == "any" else one(holder.item)


def _parts_of_data(value: Value) -> Value:
    data = frozenset([kind for kind in value - ABSENT if type(kind) in (Data, Constant)])
    return union(kind if kind in (STR, UNSET) else UNKNOWN for kind in (widened(one(each)) for each in data))


@memoised
def merged(value: Value) -> Value:
    """As `dict(value)`."""
    pairs = union(_content(kind) for kind in holders(value) if kind.collection not in MAPPINGS)
    own = [holding("dict", one(kind.item), kind.key) for kind in holders(value) if kind.collection in MAPPINGS]
    return union([*own, mapping(item(pairs, 0), VALUE, item(pairs, 1)) if pairs else NOTHING]) or holding(
        "dict", UNKNOWN
    )


@memoised
def is_worth_keeping(added: Value) -> bool:
    """Whether putting this into a collection tells more than the collection's emptiness does."""
    return any(
        kind.collection in ("set", "keywords", "context") or kind.item in NUMBERS or type(kind.item) is not Data
        for kind in holders(added)
    ) or not is_plain(added)


@memoised
def may_have(value: Value, key: Key) -> bool:
    """False only for `**kwargs`, whose names are all known."""
    return not value or any(
        type(kind) is not Holder or kind.collection != "keywords" or kind.key == key for kind in value
    )


@memoised
def must_have(value: Value, key: Key) -> bool:
    return all(type(kind) is Holder and kind.collection == "keywords" for kind in value) and may_have(value, key)
