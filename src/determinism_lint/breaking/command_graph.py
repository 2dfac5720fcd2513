"""A command graph holds all of a workflow that its history depends on, as plain data.

Its steps refer to terms by their numbers in the graph's table.
"""

from typing import Literal

from msgspec import Struct, field

from determinism_lint.breaking.terms import Label

COMMANDS = frozenset({"activity", "local activity", "child", "timer", "upsert", "call", "patch", "deprecation"})
ENDINGS = ("end", "failure", "continuation", "blocked", "cut")
"""Every list of steps starts with these. After a `cut` the code goes on, but the graph does not."""
END, FAILURE, CONTINUATION, BLOCKED, CUT = range(len(ENDINGS))
ANY_HANDLER = "*"
"""Among the writers of an attribute, this stands for code that symbolic execution has left out."""
EXCEPT = "except "
"""The `syntax` of an `except` clause starts with this."""

Order = Literal["serial", "overlapped", "in a task"]


class SourceRange(Struct, frozen=True, array_like=True, gc=False):
    path: str
    start: int
    end: int
    caller: "SourceRange | None" = None
    """This call led to the command. An edit may be there, when a helper issues many kinds of command."""

    def call_chain(self) -> "list[SourceRange]":
        """Lists this place and then the calls that led to it, innermost first."""
        return [SourceRange(self.path, self.start, self.end), *(self.caller.call_chain() if self.caller else ())]


NOWHERE = SourceRange("", 0, 0)


class Reached(Struct, frozen=True, array_like=True, gc=False):
    """This is code that a workflow reaches: a definition from its name on, another statement, or a whole file."""

    place: SourceRange
    has_body: bool
    """If this is false, only the decorators and the signature or bases count, as for an activity."""


class CommandStep(Struct, array_like=True, eq=False, gc=False):
    kind: str
    """The kind is a command, an ending, `test`, `wait`, `await`, `draw`, or a `gap`, which may hide commands."""
    place: SourceRange = NOWHERE
    text: str = ""
    """This is the step's source, shortened for messages. No verdict rests on it."""
    syntax: str = ""
    """Steps that are written alike share this key, whatever their comments and layout."""
    function: str = ""
    term: int = 0
    """This is the name of a command, or the condition of a test."""
    detail: int = 0
    """This is the id of an activity or a child, or the condition of the wait that a timer limits."""
    then: int = CUT
    otherwise: int = CUT
    order: Order = "serial"
    """For a command that follows another in a task, this tells whether other tasks certainly run beside it."""
    is_guessed: bool = False
    """The test is for an error that may never happen, such as one in a helper or a guard against None."""
    handles_error: bool = False
    is_loop_test: bool = False
    """The test is the one by which a `for` or a `while` decides on another turn."""

    def successor(self, outcome: bool) -> int:
        return self.then if outcome else self.otherwise


class Shape(Struct, frozen=True, array_like=True):
    """A shape is one of the types that a payload may have."""

    name: str
    """The name is `model`, `choice`, `list`, `dict`, `None`, that of a scalar type, or `any`."""
    model: str = ""
    inner: tuple["Shape", ...] = ()
    choices: tuple[str, ...] = ()


class Slot(Struct, array_like=True):
    """A slot is a field of a model, or a parameter."""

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
    """The model's own code sees the raw data first, or it inherits fields from a class that cannot be read."""
    is_positional: bool = False


class HandlerGraph(Struct, array_like=True):
    kind: str
    """The kind is `entry point`, `signal` or `update`."""
    name: str
    place: SourceRange
    takes: str
    """This is the key of its input's model."""
    steps: list[CommandStep]
    start: int


class CommandGraph(Struct, array_like=True):
    name: str
    place: SourceRange
    sdk: str
    api: str
    is_pinned: bool = False
    handlers: dict[str, HandlerGraph] = field(default_factory=dict)
    """A key is a kind and a name, such as `signal approve`."""
    registered: list[str] = field(default_factory=list)
    """These handlers are set while the workflow runs. `ANY_HANDLER` stands for one that takes every name."""
    state: dict[str, list[str]] = field(default_factory=dict)
    """This maps each attribute that handlers write to those handlers."""
    results: dict[str, tuple[Shape, ...]] = field(default_factory=dict)
    """This maps the name of each activity and child to the types of its result."""
    arguments: dict[str, str] = field(default_factory=dict)
    """This maps the name of each activity to the model of its parameters."""
    models: dict[str, PayloadModel] = field(default_factory=dict)
    terms: list[tuple[str, Label, list[int]]] = field(default_factory=list)
    reached: list[Reached] = field(default_factory=list)
    unseen: list[Reached] = field(default_factory=list)
    """This reached code computes something that the steps rest on, and was too large to follow."""
    opaque_globals: dict[str, list[Reached]] = field(default_factory=dict)
    """For each global that the steps rest on and whose value is unknown, this is the code that sets or fills it."""
    libraries: list[str] = field(default_factory=list)
    """These are the names of all that the workflow calls outside the project."""
    obstacle: str = ""
    """This says why the steps are missing, or stop short of the end."""
    unreadable: str = ""
    """This is the path of the file that does not parse, if that is the obstacle."""
