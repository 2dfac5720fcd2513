"""Defines the facts that an operation notes besides its value. They form the call graph, and later stages read them."""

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
"""A workflow's decorator says this of the sandbox. A worker may still run the class without one."""


class CallEdge(Fact):
    callee: Context
    bindings: list[tuple[Argument, int, Key | None]]
    """Each has an argument, its parameter's operation, and its place in `*args` or `**kwargs`."""
    message: str
    how: CallManner = "call"
    """The result of a `call` is the operation's value, and that of an `effect` is dropped."""
    is_cached: bool = False
    field: str = ""
    """The result goes to this field of the object that is being built."""
    defaults: Sequence[tuple[int, int]] = ()
    """Each default that is used has its operation where the callee was defined, and its parameter's."""


class LibraryCall(Fact):
    name: str
    arguments: Arguments
    is_direct: bool = False
    """The operation is a call that can be of this function only."""
    state: str = ""


class LibraryRead(Fact):
    """The operation reads a value such as `os.environ`."""

    name: str


class Scheduled(Fact):
    """The operation calls an activity, which then runs outside the workflow."""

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
    """This is the SDK's decorator, or "" where a setting names one."""
    sandbox: Sandbox


class SetUp(Fact):
    """Code outside the workflow changes the global that the operation reads."""

    context: Context
    name: str
    activity: str
    """This activity runs that code, if any does."""


class Unreadable(Fact):
    file: File


class Gap(Fact):
    """The operation is a call that cannot be followed. Users see the reason, so it says what they can do."""

    reason: str
