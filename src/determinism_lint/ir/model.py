"""Defines the graph of one function or statement, whose operations are in static single assignment form.

An operation is known by its index, which also stands for its value. A block is an operation too: it has a value where
it can run. Positions count from the start of the text that was lowered, so a graph survives edits around it.
"""

from __future__ import annotations

from typing import Literal

from msgspec import Struct, field

ENTRY = 0
"""A graph starts in this block."""

# The inputs follow each name.
Opcode = Literal[
    "entry",
    "branch",  # test; runs where its truth is `number`
    "loop",  # an `each`
    "merge",  # blocks
    # The `name` of a catch is "with" where it stands for a context manager that drops errors, such as `suppress`.
    "catch",  # the calls of a short `try`, whose body starts at the operation `number`; `labels` are the errors
    "survive",  # a call that may always fail
    "constant",  # `name` is its text and `number` its value; `labels` holds its type
    "parameter",
    "name",  # not a local variable
    "attribute",  # owner
    "item",  # owner, key
    "slice",  # owner, bounds; `name` is "head" where it has only an end
    "call",  # callee, or the owner of the method `name`; arguments, whose `labels` are "", "*", "**" or keywords
    "log",  # arguments; `labels` holds how the logger is spelled
    "await",
    "not",
    "either",  # left, right, the block of right; `name` is "and" or "or"
    "compare",  # left, right
    "binary",  # left, right; `number` is 1 in an augmented assignment
    "unary",
    "display",  # items, whose `labels` are "" or "*"; `name` is the kind of collection
    "dict",  # key, value, key, value
    "each",  # iterable; gives an element; `number` is 1 in an `async for`
    "unpack",  # sequence; gives its element `number`, or any where that is -1
    "format",  # parts; `labels` are the text before and after them
    "function",  # defaults; its graph is the child `number`
    "class",  # bases, which `labels` spell, and then any metaclass; likewise
    "decorate",  # decorator, definition; `name` is how the decorator is spelled
    "phi",  # value, block, value, block
    "narrow",  # value, and for "instance" or "other" the classes of an `isinstance`
    "declare",  # value; with a `name` it only gives that a place
    "enter",  # context manager; `number` is 1 in an `async with`
    "sorted",  # list, the call of its `sort`
    "append",  # collection, element, and for a dict its key; for a comprehension or a `yield`
    "set-attribute",  # owner, value
    "set-item",  # owner, value, key
    "set-name",  # value; `number` is 1 for a global
    "delete",  # owner
    "raise",  # the error and its cause
    "receive",  # a payload, which is decoded; where `number` is set, one model that is decoded or encoded
]
BLOCKS = frozenset({"entry", "branch", "loop", "merge", "catch", "survive"})


class Type(Struct, frozen=True, array_like=True, cache_hash=True):
    """It is an annotation. A union has the name `|`."""

    name: str
    arguments: tuple[Type, ...] = ()


class Op(Struct, array_like=True, gc=False):
    code: Opcode
    block: int
    start: int
    end: int
    inputs: tuple[int, ...] = ()
    name: str = ""
    number: int | bool = 0
    labels: tuple[str, ...] = ()
    type: Type | None = None
    literals: tuple[str, ...] = ()
    """These are the pieces of text in an f-string, or the digits of a float."""

    @property
    def is_augmented(self) -> bool:
        """It tells `left += right` from `left + right`."""
        return self.code == "binary" and bool(self.number)


class Parameter(Struct, array_like=True, gc=False):
    """Its operation follows the entry and the earlier parameters."""

    name: str
    kind: Literal["", "keyword", "*", "**"]
    type: Type | None = None
    default: int | None = None
    """It is an operation of the graph in which the function is defined."""
    is_inspected: bool = False
    """The function compares it, or looks something up by it, so its exact text matters."""


class Decorator(Struct, array_like=True, gc=False):
    spelling: str
    texts: tuple[str, ...]
    """These are its arguments that are strings."""
    keywords: tuple[str, ...]


class Field(Struct, array_like=True, gc=False):
    """It is a declared name of a class or a module. The numbers are indexes of operations."""

    name: str
    type: Type | None
    default: int | None = None
    factory: int | None = None
    aliases: tuple[str, ...] = ()
    validators: tuple[int, ...] = ()
    is_positional: bool = True
    serializers: tuple[int, ...] = ()
    is_parameter: bool = True
    keywords: tuple[str, ...] = ()
    """These are the keywords of the calls in its annotation and its value, such as `gt` in `Field(gt=0)`."""


class Import(Struct, frozen=True, array_like=True, gc=False):
    module: str
    """Relative names keep their dots."""
    member: str = ""
    binds_root: bool = False
    """It is true for `import a.b`, which binds `a`."""


class LoopStatement(Struct, array_like=True, gc=False):
    """It describes a `for` or a `while`. The numbers are indexes of operations."""

    kind: Literal["for", "while"]
    head: int
    """Each iteration starts in this block."""
    test: int | None
    """It is None in a `for`, and where the test is a true constant."""
    body: int
    """The body starts in this block."""
    end: int
    """This operation is the first after the body, so an `else` is not part of the loop."""


class Graph(Struct, array_like=True, eq=False):
    kind: Literal["function", "statement", "class"]
    start: int
    end: int
    name: str = ""
    name_start: int = 0
    ops: list[Op] = field(default_factory=list)
    children: list[Graph] = field(default_factory=list)
    """These are the functions and classes that it defines, or the statements of a class."""
    imports: dict[str, list[Import]] = field(default_factory=dict)
    """The key is the name that they bind, or `*`."""
    exports: dict[str, list[int]] = field(default_factory=dict)
    """It holds what a statement binds, or the variables of a function that its inner functions read."""
    is_certain: bool = True
    """It tells whether a statement binds its names on every path."""
    declared: Field | None = None
    parameters: list[Parameter] = field(default_factory=list)
    returns: Type | None = None
    result: int = ENTRY
    boxed: tuple[str, ...] = ()
    """Inner functions assign these variables."""
    decorators: tuple[Decorator, ...] = ()
    is_async: bool = False
    is_abstract: bool = False
    """Its body is a stub, such as `...` or `raise NotImplementedError`."""
    is_stand_in: bool = False
    """It has no source, and makes a call that a library would make."""
    finals: tuple[tuple[int, int], ...] = ()
    """Each pair is the range of the operations of a `finally`."""
    tested: tuple[int, ...] = ()
    """It asks for the type of these parameters, as with `isinstance`."""
    loops: tuple[LoopStatement, ...] = ()
