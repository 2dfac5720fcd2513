"""Marks travel with values. A rule places one where a value is born, and reports it if it arrives where it matters."""

from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from determinism_lint.project.modules import Module
from determinism_lint.syntax.nodes import Node


class Site(Struct, frozen=True, gc=False):
    module: Module
    node: Node

    @property
    def text(self) -> str:
        return self.module.text_of(self.node)


class Trait(Enum):
    ORDER = auto()
    """A sequence in the order of a set."""
    PICKED = auto()
    """An element or a string that such an order decided."""
    IDENTITY = auto()
    IMPORTED = auto()
    """Computed from a hazard at import, and not yet read by the workflow."""
    IMPORT_READ = auto()
    REPLAYING = auto()
    GENERATOR = auto()
    CLOCK = auto()
    """A reading of the wall clock, possibly shifted."""
    FROM_CLOCK = auto()
    ELAPSED = auto()
    """The difference of two readings."""

    __hash__ = object.__hash__


class Mark(Struct, frozen=True, cache_hash=True, gc=False):
    trait: Trait
    site: Site
    label: str = ""
    source: tuple[Site, ...] = ()
    """The way from `site` to the hazard, where that is elsewhere."""
    code: str = ""
    """The rule that bans the hazard, for a value from import time."""
    from_import: bool = False

    def turned(self, trait: Trait) -> "Mark":
        return replace(self, trait=trait)


Marks = tuple[Mark, ...]

MAX_MARKS = 16
ORDERING = (Trait.ORDER, Trait.PICKED)
CLOCKS = (Trait.CLOCK, Trait.FROM_CLOCK)


def merged(first: Marks, *others: Marks) -> Marks:
    for other in others:
        if not first:
            first = other
        elif other and other != first:
            first = _bounded(tuple(dict.fromkeys(first + other)))
    return first


def _bounded(marks: Marks) -> Marks:
    """Clock readings are all kept: losing sight of one could make its fix look safe."""
    if len(marks) <= MAX_MARKS:
        return marks
    return marks[:MAX_MARKS] + only(marks[MAX_MARKS:], *CLOCKS, Trait.ELAPSED)


def only(marks: Marks, *traits: Trait) -> Marks:
    return tuple([mark for mark in marks if mark.trait in traits]) if marks else ()


def without(marks: Marks, *traits: Trait) -> Marks:
    return tuple([mark for mark in marks if mark.trait not in traits]) if marks else ()


def picked(marks: Marks) -> Marks:
    return tuple([mark.turned(Trait.PICKED) if mark.trait is Trait.ORDER else mark for mark in marks]) if marks else ()
