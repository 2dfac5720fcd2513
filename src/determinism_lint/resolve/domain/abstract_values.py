"""The kinds of value. A `ValueSet` is the set of those that an expression may have.

Only what decides a callee, a branch or a rule is told apart. Collections are described by what they hold, and have
no identity, so that calls with plain data look alike.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Literal, TypeVar

from msgspec import Struct

from determinism_lint.ir.files import Code, Site
from determinism_lint.ir.model import Type
from determinism_lint.ir.origins import ELEMENT, Key
from determinism_lint.project.imports import ModuleName
from determinism_lint.resolve.domain.memos import memoised


class AbstractValue(Struct, frozen=True, cache_hash=True):
    @property
    def depth(self) -> int:
        """How far kinds are nested in it. Whoever makes one folds what is too deep, which keeps them finite."""
        return 0

    @property
    def family(self) -> Hashable:
        """The same for all the objects of one class."""
        return self

    @property
    def general(self) -> AbstractValue:
        """Of a member of an enumeration, any member."""
        return self


ValueSet = frozenset[AbstractValue]
Wanted = TypeVar("Wanted", bound=AbstractValue)


class Data(AbstractValue, frozen=True):
    type: str


class Constant(AbstractValue, frozen=True):
    value: str | int | None
    type: str
    is_sure: bool = True
    """False for the text of a global, which code out of sight may rebind."""


class Library(AbstractValue, frozen=True):
    """Anything that is known by its name in the catalog."""

    name: str
    state: str = ""
    """`naive`, `aware`, `clock`, `unsandboxed`, `trusted`, or the name that a decorator gives an activity."""


class Package(AbstractValue, frozen=True):
    name: ModuleName


class Typed(AbstractValue, frozen=True):
    """An object that is known by its annotation, which is looked up only when something is done with it."""

    type: Type
    place: Code
    is_payload: bool = False


Collection = Literal["list", "tuple", "set", "dict", "keys", "iterator", "keywords", "task", "context", "any"]


class Container(AbstractValue, frozen=True):
    """A collection with one kind of thing at one place. Several describe a collection of several things."""

    collection: Collection
    item: AbstractValue
    key: Key | None = None
    """A constant key or index. For a dict, `ELEMENT` stands for its keys."""
    note: Hashable = None
    """What is known of how a set was made."""

    @property
    def depth(self) -> int:
        return 1 + self.item.depth


class Partial(AbstractValue, frozen=True):
    function: ValueSet
    arguments: tuple[tuple[str, ValueSet], ...]
    """With their keywords, or "" for those given by position."""
    site: Site

    @property
    def depth(self) -> int:
        return 1 + depth_of([self.function, *(value for _, value in self.arguments)])


class Callbacks(AbstractValue, frozen=True):
    """The functions that a library's object calls when it is used."""

    function: AbstractValue


NOTHING: ValueSet = frozenset()
UNKNOWN_KIND = Data("unknown")
UNSET_KIND = Data("unset")
FOREIGN_KIND = Data("foreign")
MAYBE_NONE_KIND = Data("maybe-none")
GIVEN_KIND = Data("given")
UNKNOWN: ValueSet = frozenset({UNKNOWN_KIND})
UNSET: ValueSet = frozenset({UNSET_KIND})
"""Nothing is known to have been put there. Unlike UNKNOWN, it is no gap once something else is known."""
FOREIGN: ValueSet = frozenset({FOREIGN_KIND})
"""A known library's object, of which the catalog has nothing to say."""
MAYBE_NONE: ValueSet = frozenset({MAYBE_NONE_KIND})
"""A None that was stored, and that code out of sight may have replaced."""
GIVEN: ValueSet = frozenset({GIVEN_KIND})
"""Beside other kinds: the caller passed this in place of a default that stands for "not given"."""
MAY_BE_LEFT_OUT: ValueSet = frozenset({Data("left out")})
"""Beside other kinds: whoever calls a handler may not pass this argument."""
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
    return parts[0] if len(parts) == 1 else NOTHING.union(*parts)  # a value that is kept keeps its hash


def depth_of(values: Iterable[ValueSet]) -> int:
    return max(map(_depth, values), default=0)


@memoised
def _depth(value: ValueSet) -> int:
    return max([kind.depth for kind in value], default=0)


@memoised
def ordered(value: ValueSet) -> tuple[AbstractValue, ...]:
    """In an order that no hash seed changes."""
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
    """Whether it is data through which nothing can be called."""
    return all(
        type(kind) in (Data, Constant) or (type(kind) is Container and is_plain(one(kind.item))) for kind in value
    )


@memoised
def widened(value: ValueSet) -> ValueSet:
    """As it is stored: constants become their types."""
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
    """As it crosses a call. Calls that differ only in other data then share their work."""
    texts = [kind for kind in value if type(kind) is Constant and kind.type == "str" and kind.value]
    value = frozenset([kind.general for kind in value.difference(texts)]) | (STR if texts else NOTHING)
    value = _at_any_depth(value) if len(value) > 1 else value
    if UNKNOWN_KIND in value:
        value = frozenset([kind for kind in value if kind in ABSENT or not _is_uninformative(kind)]) | UNKNOWN
    return value - UNSET if value - UNSET - ABSENT else value


def is_choice(kind: AbstractValue) -> bool:
    """Whether it is one constant, or one member of an enumeration."""
    return type(kind) is Constant or kind.general is not kind


def as_option(value: ValueSet) -> ValueSet:
    """As a constructor keeps it, to decide branches later."""
    return value if len(value - GIVEN) == 1 and all(map(is_choice, value - GIVEN)) else passed(value)


def _at_any_depth(value: ValueSet) -> ValueSet:
    """A kind that is at three depths of lists and dicts is being wrapped again and again, and will be at all."""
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
    """None where it may be either."""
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
    """What to add to a value so that it stands for another too. It stays given only if both are."""
    if (known >= GIVEN) == (value >= GIVEN):
        return value
    return value | MAYBE_NONE if known >= GIVEN else value - GIVEN


@memoised
def text_of(value: ValueSet) -> str | None:
    texts = [kind.value if type(kind) is Constant else None for kind in value - GIVEN]
    return texts[0] if len(texts) == 1 and isinstance(texts[0], str) else None


def library_names(value: ValueSet) -> list[str]:
    return [kind.name for kind in of_type(value, Library)]
