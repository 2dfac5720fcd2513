"""Defines the common points-to sets, and what the analysis asks and makes of any such set."""

from collections.abc import Iterable
from typing import TypeVar

from determinism_lint.ir.origins import ELEMENT
from determinism_lint.resolve.domain.abstract_values import (
    AbstractValue,
    Constant,
    Container,
    Data,
    Library,
    Typed,
    ValueSet,
)
from determinism_lint.resolve.domain.memos import memoised

Wanted = TypeVar("Wanted", bound=AbstractValue)

NOTHING: ValueSet = frozenset()
UNKNOWN_KIND = Data("unknown")
UNSET_KIND = Data("unset")
FOREIGN_KIND = Data("foreign")
MAYBE_NONE_KIND = Data("maybe-none")
GIVEN_KIND = Data("given")
UNKNOWN: ValueSet = frozenset({UNKNOWN_KIND})
UNSET: ValueSet = frozenset({UNSET_KIND})
"""Nothing is known to have been stored yet. Unlike UNKNOWN, this leaves no gap once something else is known."""
FOREIGN: ValueSet = frozenset({FOREIGN_KIND})
"""This is a known library's object, of which the catalog has nothing to say."""
MAYBE_NONE: ValueSet = frozenset({MAYBE_NONE_KIND})
"""This is a None that was stored, and that code out of sight may have replaced."""
GIVEN: ValueSet = frozenset({GIVEN_KIND})
"""This marks a set whose value the caller passed in place of a default such as None, so `is None` is false."""
MAY_BE_LEFT_OUT: ValueSet = frozenset({Data("left out")})
"""This marks a set as an argument that a handler's caller may leave out."""
NONE: ValueSet = frozenset({Constant(None, "None")})
TRUE: ValueSet = frozenset({Constant(1, "bool")})
FALSE: ValueSet = frozenset({Constant(0, "bool")})
ZERO: ValueSet = frozenset({Constant(0, "int")})
NOT_ZERO: ValueSet = frozenset({Constant(1, "int")})
EMPTY_TUPLE: ValueSet = frozenset({Container("tuple", UNSET_KIND, None, "empty")})
SCALARS: dict[str, ValueSet] = {name: frozenset({Data(name)}) for name in ("bool", "int", "float", "str", "bytes")}
BOOL, INT, FLOAT, STR = (SCALARS[name] for name in ("bool", "int", "float", "str"))
NONES = NONE | MAYBE_NONE
ABSENT = NONES | GIVEN | MAY_BE_LEFT_OUT
"""These have no attributes or elements."""
VAGUE = UNKNOWN | UNSET | FOREIGN
NUMBERS = BOOL | INT | FLOAT
BARE_OBJECT = Library("builtins.object()")
_VALUE_OF_ANSWER = {True: TRUE, False: FALSE, None: BOOL}


@memoised
def one(kind: AbstractValue) -> ValueSet:
    return frozenset((kind,))


def union(values: Iterable[ValueSet]) -> ValueSet:
    parts = [*values]
    return parts[0] if len(parts) == 1 else NOTHING.union(*parts)  # A set that is reused keeps its hash.


@memoised
def ordered(value: ValueSet) -> tuple[AbstractValue, ...]:
    """Returns the members of a set in an order that no hash seed changes."""
    return tuple(value if len(value) < 2 else sorted(value, key=_spelling))


_spelling = memoised(repr)


@memoised
def of_type(value: ValueSet, wanted: type[Wanted]) -> tuple[Wanted, ...]:
    return tuple([kind for kind in ordered(value) if isinstance(kind, wanted)])


@memoised
def has_annotations(value: ValueSet) -> bool:
    return any(type(kind) is Typed for kind in value)


@memoised
def is_plain(value: ValueSet) -> bool:
    """Tells whether a set holds only data, through which nothing can be called."""
    return all(
        type(kind) in (Data, Constant) or (type(kind) is Container and is_plain(one(kind.item))) for kind in value
    )


@memoised
def widened(value: ValueSet) -> ValueSet:
    """Returns a set as the heap stores it, with types in place of constants: `"a"` becomes `str`."""
    value = value - EMPTY_TUPLE | {Container("tuple", UNSET_KIND)} if value >= EMPTY_TUPLE else value
    return union(
        SCALARS.get(kind.type, MAYBE_NONE) if type(kind) is Constant else one(kind.general) for kind in value - GIVEN
    )


@memoised
def as_global(value: ValueSet) -> ValueSet:
    texts = [kind for kind in value if type(kind) is Constant and kind.type == "str"]
    return widened(value.difference(texts)).union([Constant(text.value, "str", is_sure=False) for text in texts])


@memoised
def passed(value: ValueSet) -> ValueSet:
    """Returns a set as it crosses a call, with less detail, so that calls with similar data share a context."""
    texts = [kind for kind in value if type(kind) is Constant and kind.type == "str" and kind.value]
    value = frozenset([kind.general for kind in value.difference(texts)]) | (STR if texts else NOTHING)
    value = _at_any_depth(value) if len(value) > 1 else value
    if UNKNOWN_KIND in value:
        value = frozenset([kind for kind in value if kind in ABSENT or not _is_uninformative(kind)]) | UNKNOWN
    return value - UNSET if value - UNSET - ABSENT else value


def is_choice(kind: AbstractValue) -> bool:
    """Tells whether a value is one constant, or one member of an enumeration."""
    return type(kind) is Constant or kind.general is not kind


def as_option(value: ValueSet) -> ValueSet:
    """Returns a set as a constructor stores it: a single constant is kept, to decide branches later."""
    return value if len(value - GIVEN) == 1 and all(map(is_choice, value - GIVEN)) else passed(value)


def _at_any_depth(value: ValueSet) -> ValueSet:
    """Widens `[f]`, `[[f]]` and `[[[f]]]` to "`f` at any depth", since a loop is wrapping it again and again."""
    wrappings: dict[AbstractValue, list[AbstractValue]] = {}
    for kind in value:
        inner = kind
        while type(inner) is Container and inner.collection in ("list", "dict", "any") and inner.key != ELEMENT:
            inner = inner.item
        if not isinstance(inner, Container | Data):
            wrappings.setdefault(inner, []).append(kind)
    for inner, own in wrappings.items():
        if len(own) > 1 and (Container("any", inner) in value or len({kind.depth for kind in own}) > 2):
            value = value.difference([kind for kind in own if kind != inner]) | {Container("any", inner)}
    return value


def _is_uninformative(kind: AbstractValue) -> bool:
    if type(kind) is Container:
        return kind.collection in ("list", "dict", "iterator") and _is_uninformative(kind.item)
    return type(kind) is Data


@memoised
def truth(value: ValueSet) -> bool | None:
    """Returns the truth of a set, or None if it may be either."""
    return agreed({_truth(kind, GIVEN_KIND in value) for kind in value - GIVEN})


def agreed(answers: set[bool | None]) -> bool | None:
    """Returns the answer that all the abstract values of a set give, or None if they differ."""
    return answers.pop() if len(answers) == 1 else None


def as_value(answer: bool | None) -> ValueSet:
    return _VALUE_OF_ANSWER[answer]


def _truth(kind: AbstractValue, is_given: bool) -> bool | None:
    if type(kind) is Constant:
        return bool(kind.value) if kind.is_sure else None
    may_be_empty = type(kind) is Container or kind in INT or kind in BOOL or kind is MAYBE_NONE_KIND
    return True if is_given and not may_be_empty else None


def beside(known: ValueSet, value: ValueSet) -> ValueSet:
    """Returns what to add to `known` so that it stands for `value` too. It stays `GIVEN` only if both are."""
    if (known >= GIVEN) == (value >= GIVEN):
        return value
    return value | MAYBE_NONE if known >= GIVEN else value - GIVEN


@memoised
def text_of(value: ValueSet) -> str | None:
    texts = [kind.value if type(kind) is Constant else None for kind in value - GIVEN]
    return texts[0] if len(texts) == 1 and isinstance(texts[0], str) else None


def library_names(value: ValueSet) -> list[str]:
    return [kind.name for kind in of_type(value, Library)]
