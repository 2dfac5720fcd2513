"""What the analysis learns, and what the rules read: activations and the events in them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from enum import Enum, auto
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from determinism_lint.analysis.marks import Mark, Marks, Site
from determinism_lint.analysis.scopes import Scope
from determinism_lint.analysis.values import Cell, Collection, HeapObject, Instance, Value
from determinism_lint.syntax import nodes

if TYPE_CHECKING:
    from determinism_lint.analysis.frame import Frame


class Phase(Enum):
    RUN = auto()
    IMPORT = auto()
    DETACHED = auto()
    """Code that runs elsewhere, and is read only for the types that it gives."""

    __hash__ = object.__hash__


class Activation:
    """One function with one set of arguments, or one expression that is evaluated for its own sake."""

    def __init__(
        self, scope: Scope, phase: Phase, body: Callable[[Frame], Value], function: nodes.Function | None = None
    ) -> None:
        self.scope = Scope(scope.module, scope, function, self) if function else scope
        self.module = scope.module
        self.phase = phase
        self.body = body
        self.function = function
        self.arguments: list[Cell] = []
        self.result = Cell()
        self.events: dict[Event, None] = {}
        self.instances: dict[Hashable, Instance] = {}
        self.collections: dict[Hashable, Collection] = {}
        self.runs = 0

    def site(self, node: nodes.Node) -> Site:
        return Site(self.module, node)


class Event(Struct, frozen=True):
    node: nodes.Node


class Edge(Event, frozen=True):
    callee: Activation
    message: str
    in_thread: bool = False
    is_cached: bool = False


Zone = Literal["none", "utc", "some", "unknown"]


class Banned(Event, frozen=True):
    name: str
    code: str
    is_direct: bool
    """The node is a call that can be of this function only."""
    zone: Zone
    """What a clock is given as its time zone."""


class Act(Enum):
    COMMAND = auto()
    SCHEDULE = auto()
    DRAW = auto()
    CONTEXT = auto()
    UNNAMED_CHILD = auto()
    UNORDERED_WAIT = auto()
    UNRESOLVED = auto()

    __hash__ = object.__hash__


class Action(Event, frozen=True):
    act: Act
    name: str


class Write(Event, frozen=True):
    target: HeapObject | Scope | None
    """None for a library's object that was made at import."""
    variable: nodes.Node
    """The expression for what is changed."""
    kind: Literal["store", "append", "change"]


class GlobalRead(Event, frozen=True):
    scope: Scope
    name: str


class Birth(Event, frozen=True):
    mark: Mark


Sink = Literal["command", "result", "unknown"]


class Escape(Event, frozen=True):
    marks: Marks
    sink: Sink


class Decision(Event, frozen=True):
    """Marked values decide whether, or in which order, a stretch of the function runs."""

    marks: Marks
    start: int
    end: int
    only_logs: bool = False


class LiveOnly(Event, frozen=True):
    """A stretch that a replay skips."""

    start: int
    end: int


class NumericUse(Event, frozen=True):
    mark: Mark


TimeNeed = Literal["naive", "aware", "ties", "meets", "divisor", "names-child", "spins", "meets-import"]


class TimeUse(Event, frozen=True):
    marks: Marks
    need: TimeNeed
