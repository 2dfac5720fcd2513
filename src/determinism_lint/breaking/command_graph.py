"""The outline of a workflow: all of it that a history depends on, as plain data. Terms are numbers in its table."""

from typing import Literal

from msgspec import Struct, field

from determinism_lint.breaking.terms import Label

COMMANDS = frozenset({"activity", "local activity", "child", "timer", "upsert", "call", "patch", "deprecation"})
ENDINGS = ("end", "failure", "continuation", "blocked", "cut")
"""Every list of steps starts with these. After a `cut` the code goes on, and the outline does not."""
END, FAILURE, CONTINUATION, BLOCKED, CUT = range(len(ENDINGS))
ANY_HANDLER = "*"
"""Among the writers of some state: code that was not unfolded."""
EXCEPT = "except "
"""The `syntax` of an `except` clause starts with this."""

Order = Literal["serial", "overlapped", "in a task"]


class SourceRange(Struct, frozen=True, array_like=True, gc=False):
    path: str
    start: int
    end: int
    caller: "SourceRange | None" = None
    """The call that led to a command. An edit may be there, when a helper issues many kinds of command."""

    def call_chain(self) -> "list[SourceRange]":
        """This place and its callers, each by itself."""
        return [SourceRange(self.path, self.start, self.end), *(self.caller.call_chain() if self.caller else ())]


NOWHERE = SourceRange("", 0, 0)


class Reached(Struct, frozen=True, array_like=True, gc=False):
    """A function or a class from its name on, another statement of a module or a class, or a whole file."""

    place: SourceRange
    has_body: bool
    """Otherwise only its decorators and its signature or bases count, as for an activity."""


class CommandStep(Struct, array_like=True, eq=False, gc=False):
    kind: str
    """A command; an ending; `test`, `wait`, `await`, `draw`, or a `gap`, which may hide commands."""
    place: SourceRange = NOWHERE
    text: str = ""
    """This is the step's source, shortened for messages. No verdict rests on it."""
    syntax: str = ""
    """Steps that are written alike share this key, whatever their comments and layout."""
    function: str = ""
    term: int = 0
    """The name or the condition."""
    detail: int = 0
    """The id of an activity or a child; the condition whose wait a timer limits."""
    then: int = CUT
    otherwise: int = CUT
    order: Order = "serial"
    """Of a command that follows another in a task: whether other tasks evidently run beside it."""
    is_guessed: bool = False
    """A test for an error that may never happen: one in a helper, or a guard against None."""
    handles_error: bool = False

    def successor(self, outcome: bool) -> int:
        return self.then if outcome else self.otherwise


class Shape(Struct, frozen=True, array_like=True):
    """One of the types that a payload may have."""

    name: str
    """`model`, `choice`, `list`, `dict`, `None`, a scalar, or `any`."""
    model: str = ""
    inner: tuple["Shape", ...] = ()
    choices: tuple[str, ...] = ()


class Slot(Struct, array_like=True):
    """A field or a parameter."""

    place: SourceRange
    title: str
    shapes: tuple[Shape, ...]
    default: int | None
    aliases: tuple[str, ...] = ()


class PayloadModel(Struct, array_like=True):
    place: SourceRange
    title: str
    slots: dict[str, Slot] = field(default_factory=dict)
    forbids_extras: bool = False
    adapts: bool = False
    """Its own code sees the raw data first, or it has fields that are out of sight."""
    is_positional: bool = False


class HandlerGraph(Struct, array_like=True):
    kind: str
    """`entry point`, `signal` or `update`."""
    name: str
    place: SourceRange
    takes: str
    """The model of its input."""
    steps: list[CommandStep]
    start: int


class CommandGraph(Struct, array_like=True):
    name: str
    place: SourceRange
    sdk: str
    api: str
    is_pinned: bool = False
    handlers: dict[str, HandlerGraph] = field(default_factory=dict)
    """By kind and name."""
    registered: list[str] = field(default_factory=list)
    """The names of handlers that are set while it runs; `ANY_HANDLER` for one that takes every name."""
    state: dict[str, list[str]] = field(default_factory=dict)
    """The attributes that handlers write, with those handlers."""
    results: dict[str, tuple[Shape, ...]] = field(default_factory=dict)
    """By activity or child."""
    arguments: dict[str, str] = field(default_factory=dict)
    """By activity, the model of its parameters."""
    models: dict[str, PayloadModel] = field(default_factory=dict)
    terms: list[tuple[str, Label, list[int]]] = field(default_factory=list)
    reached: list[Reached] = field(default_factory=list)
    unseen: list[Reached] = field(default_factory=list)
    """The part of that which computes something that the steps rest on, and was too large to follow."""
    opaque_globals: dict[str, list[Reached]] = field(default_factory=dict)
    """For each global that the steps rest on and whose value is unknown, this is the code that sets or fills it."""
    libraries: list[str] = field(default_factory=list)
    """The names of all that it calls outside the project."""
    obstacle: str = ""
    """Why its steps are missing, or stop short of the end."""
    unreadable: str = ""
    """The file that is the obstacle, if one is."""
