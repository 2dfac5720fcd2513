"""Defines the abstract values, each of which stands for many objects at run time.

A `ValueSet` is the points-to set of an expression. For `time.time if live else None` it is `{Library("time.time"),
Constant(None, "None")}`. The code calls one member of such a set a `kind`. Sets only grow, and nesting is bounded, so
the solver reaches a fixed point.

Only what decides a callee, a branch or a rule is told apart. Collections have no identity and are described by what
they hold, so calls with plain data share a context. The project's own classes, instances and functions refer to
contexts, so they are in `contexts.py`.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Literal

from msgspec import Struct

from determinism_lint.ir.files import Code, Site
from determinism_lint.ir.model import Type
from determinism_lint.ir.origins import Key
from determinism_lint.project.imports import ModuleName
from determinism_lint.resolve.domain.memos import memoised


class AbstractValue(Struct, frozen=True, cache_hash=True):
    @property
    def depth(self) -> int:
        """Tells how deeply values are nested in this one. Whoever builds a value folds what is too deep."""
        return 0

    @property
    def family(self) -> Hashable:
        """Returns a key that is the same for all the objects of one class."""
        return self

    @property
    def general(self) -> AbstractValue:
        """Returns the value itself, or for one member of an enumeration the value for any member."""
        return self


ValueSet = frozenset[AbstractValue]


class Data(AbstractValue, frozen=True):
    """Stands for any value of a builtin type such as `int`, or is a marker of `value_sets`, such as `UNKNOWN`."""

    type: str


class Constant(AbstractValue, frozen=True):
    value: str | int | None
    type: str
    is_sure: bool = True
    """This is false for a string in a global, which code out of sight may rebind."""


class Library(AbstractValue, frozen=True):
    """Stands for a name in the catalog: `uuid.uuid4` is the function, and `uuid.uuid4()` is its result."""

    name: str
    state: str = ""
    """This is `naive`, `aware`, `clock` or `trusted`, or a decorator's sandbox option or activity name."""


class Package(AbstractValue, frozen=True):
    name: ModuleName


class Typed(AbstractValue, frozen=True):
    """Stands for an object that is known by its annotation, which is looked up only when the object is used."""

    type: Type
    place: Code
    is_payload: bool = False


Collection = Literal["list", "tuple", "set", "dict", "keys", "iterator", "keywords", "task", "context", "any"]


class Container(AbstractValue, frozen=True):
    """Stands for one thing that a collection holds: `(1, f)` is a set of two containers, with the keys 0 and 1."""

    collection: Collection
    item: AbstractValue
    key: Key | None = None
    """This is a constant key or index, or None for any. For a dict, `ELEMENT` stands for its keys."""
    note: Hashable = None
    """This tells how the collection was made, for example that a set was written with one element."""

    @property
    def depth(self) -> int:
        return 1 + self.item.depth


class Partial(AbstractValue, frozen=True):
    function: ValueSet
    arguments: tuple[tuple[str, ValueSet], ...]
    """Each argument has its keyword, or "" if it was given by position."""
    site: Site

    @property
    def depth(self) -> int:
        return 1 + depth_of([self.function, *(value for _, value in self.arguments)])


class Callbacks(AbstractValue, frozen=True):
    """Stands for a function that a library's object calls when it is used, such as an agent's tool."""

    function: AbstractValue


def depth_of(values: Iterable[ValueSet]) -> int:
    return max(map(_depth, values), default=0)


@memoised
def _depth(value: ValueSet) -> int:
    return max([kind.depth for kind in value], default=0)
