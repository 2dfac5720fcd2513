"""What an operation does besides giving a value. The later stages read these."""

from collections.abc import Sequence
from typing import Literal

from determinism_lint.ir.files import File
from determinism_lint.ir.origins import Key
from determinism_lint.resolve.domain.contexts import (
    Argument,
    Arguments,
    ClassScope,
    Context,
    Fact,
    Function,
    HeapLocation,
)

CallManner = Literal["call", "callback", "thread", "effect"]
Sandbox = Literal["on", "off", "unknown"]
"""What a workflow's decorator says of the sandbox. A worker may still run the class without one."""


class CallEdge(Fact):
    callee: Context
    bindings: list[tuple[Argument, int, Key | None]]
    """Each argument, its parameter's operation, and its place in `*args` or `**kwargs`."""
    message: str
    how: CallManner = "call"
    """The result of a `call` is the operation's value, and that of an `effect` is dropped."""
    is_cached: bool = False
    field: str = ""
    """The field of the object that is being built, to which the result goes."""
    defaults: Sequence[tuple[int, int]] = ()
    """The defaults that are used: each one's operation where the callee was defined, and its parameter's."""


class LibraryCall(Fact):
    name: str
    arguments: Arguments
    is_direct: bool = False
    """The operation is a call that can be of this function only."""
    state: str = ""


class LibraryRead(Fact):
    """A look at a value such as `os.environ`."""

    name: str


class Scheduled(Fact):
    """An activity that runs elsewhere when it is called."""

    function: Function
    arguments: Arguments


class Link(Fact):
    """The value comes from another context: a global, a captured variable or a default."""

    context: Context
    source: int
    field: str = ""
    is_copy: bool = False


class Read(Fact):
    location: HeapLocation


class Write(Fact):
    location: HeapLocation
    argument: Argument


class Filled(Fact):
    """An argument becomes a field of the object that the operation builds."""

    field: str
    argument: Argument


class Defined(Fact):
    scope: ClassScope
    definer: str
    """The SDK's decorator; empty where a setting names one."""
    sandbox: Sandbox


class SetUp(Fact):
    """Code outside the workflow changes the global that the operation reads."""

    context: Context
    name: str
    activity: str
    """The activity that runs it, if any."""


class Unreadable(Fact):
    file: File


class Gap(Fact):
    """Something that could not be followed."""

    reason: str
