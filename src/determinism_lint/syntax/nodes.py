"""Defines the summary of one file: a small syntax tree that holds what the analysis reads and nothing else.

`start` and `end` are offsets into `Source.text`. Chains that are deep in LibCST (`elif`, `a + b + c`) are flat here.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple


class Node(Struct, tag=True, tag_field="node", array_like=True, eq=False, gc=False):
    start: int
    end: int


class Name(Node):
    id: str


class Const(Node):
    type: str
    value: str | int | float | bool | None = None
    """It is left out for long strings and integers, and for the types that no rule reads."""


class Attribute(Node):
    value: Expression
    name: str


class Subscript(Node):
    value: Expression
    index: Expression


class Arg(Node):
    value: Expression
    keyword: str | None = None
    star: str = ""


class Call(Node):
    function: Expression
    arguments: tuple[Arg, ...]


class Await(Node):
    value: Expression


class Yield(Node):
    value: Expression | None
    delegates: bool


class Not(Node):
    value: Expression


class Logical(Node):
    operator: Literal["and", "or"]
    operands: tuple[Expression, ...]


class Arithmetic(Node):
    """It is computed from left to right. Operators have the names of their special methods; one operand is unary."""

    operators: tuple[str, ...]
    operands: tuple[Expression, ...]


class Compare(Node):
    operators: tuple[str, ...]
    operands: tuple[Expression, ...]


class Conditional(Node):
    test: Expression
    then: Expression
    otherwise: Expression


class Starred(Node):
    value: Expression


class Display(Node):
    kind: Literal["list", "tuple", "set", "slice"]
    items: tuple[Expression, ...]
    is_head: bool = False
    """It is true for a slice that has only an end."""


class DictDisplay(Node):
    keys: tuple[Expression | None, ...]
    """None stands for `**`."""
    values: tuple[Expression, ...]


class Clause(Node):
    target: Expression
    iterable: Expression
    conditions: tuple[Expression, ...]
    is_async: bool


class Comprehension(Node):
    kind: Literal["list", "set", "dict", "generator"]
    key: Expression | None
    element: Expression
    clauses: tuple[Clause, ...]


class Formatted(Node):
    parts: tuple[Expression, ...]
    lead: str = ""
    tail: str = ""
    """These two hold the text before the first part and after the last, unless several strings are concatenated."""
    literals: tuple[str, ...] = ()
    """These are all the pieces of text around the parts, without the format specifications."""


class Walrus(Node):
    target: Expression
    value: Expression


class Parameter(Node):
    name: str
    kind: Literal["", "keyword", "*", "**"]
    annotation: Expression | None
    default: Expression | None


class FunctionDef(Node):
    """It is a `def`, or a lambda, which has no name."""

    name: str
    name_start: int
    parameters: tuple[Parameter, ...]
    body: Block
    local_names: tuple[str, ...]
    rebound: tuple[str, ...]
    """It, or a function in it, declares these names `nonlocal`."""
    is_generator: bool
    is_async: bool = False
    decorators: tuple[Expression, ...] = ()
    returns: Expression | None = None
    type_bounds: tuple[Expression, ...] = ()


class ClassDef(Node):
    name: str
    name_start: int
    arguments: tuple[Arg, ...]
    body: Block
    decorators: tuple[Expression, ...]
    type_bounds: tuple[Expression, ...]


class Evaluate(Node):
    value: Expression


class Assign(Node):
    targets: tuple[Expression, ...]
    value: Expression | None
    annotation: Expression | None = None


class AugmentedAssign(Node):
    target: Expression
    operator: str
    value: Expression


class Return(Node):
    value: Expression | None


class Simple(Node):
    keyword: Literal["pass", "break", "continue", "raise", "assert", "del"]
    values: tuple[Expression, ...] = ()


class Declare(Node):
    keyword: Literal["global", "nonlocal"]
    names: tuple[str, ...]


class Alias(Node):
    name: str
    renamed: str | None


class Import(Node):
    module: str | None
    """It is None in a plain `import`. Relative names keep their dots."""
    aliases: tuple[Alias, ...]


class Branch(Node):
    test: Expression
    body: Block


class If(Node):
    branches: tuple[Branch, ...]
    otherwise: Block


class While(Node):
    test: Expression
    body: Block
    otherwise: Block
    assigned: tuple[str, ...]
    """An iteration may bind these names."""


class For(Node):
    target: Expression
    iterable: Expression
    body: Block
    otherwise: Block
    assigned: tuple[str, ...]
    is_async: bool


class WithItem(Node):
    manager: Expression
    target: Expression | None


class With(Node):
    items: tuple[WithItem, ...]
    body: Block
    is_async: bool


class ExceptHandler(Node):
    type: Expression | None
    target: Expression | None
    body: Block


class Try(Node):
    body: Block
    handlers: tuple[ExceptHandler, ...]
    otherwise: Block
    final: Block


PatternPath = tuple[tuple[Literal["item", "attribute", "rest"], str | int | float | None], ...]
"""It lists the steps from the subject of a `match` to a part of it, each with its key where that is written out."""


class Case(Node):
    compared: tuple[Expression, ...]
    captures: tuple[Name, ...]
    guard: Expression | None
    body: Block
    test: Literal["one of", "instance of", "match class", "match"] = "match"
    """It matches just what equals, or is an instance of, one of `compared`; or at most instances of the first."""
    places: tuple[PatternPath, ...] = ()
    """These tell which part of the subject each capture gets."""


class Match(Node):
    subject: Expression
    cases: tuple[Case, ...]


class Summary(Struct, array_like=True, eq=False):
    body: Block
    comments: tuple[int, ...]
    """The comments start at these offsets."""


Expression = (
    Name | Const | Attribute | Subscript | Call | Await | Yield | Not | Logical | Arithmetic | Compare
    | Conditional | Starred | Display | DictDisplay | Comprehension | Formatted | Walrus | FunctionDef
)  # fmt: skip
Statement = (
    FunctionDef | ClassDef | Evaluate | Assign | AugmentedAssign | Return | Simple | Declare | Import
    | If | While | For | With | Try | Match
)  # fmt: skip
Block = tuple[Statement, ...]


def name_of(definition: FunctionDef | ClassDef) -> Name:
    """Returns the place to show for a definition."""
    return Name(definition.name_start, definition.name_start + len(definition.name or "lambda"), definition.name)


def children(node: Node) -> Iterator[Node]:
    for field in astuple(node)[2:]:
        if isinstance(field, Node):
            yield field
        elif type(field) is tuple:
            yield from (item for item in field if isinstance(item, Node))


def walk(roots: Iterable[Node]) -> Iterator[Node]:
    pending = list(roots)
    while pending:
        yield (node := pending.pop())
        pending.extend(children(node))


def enclosing(summary: Summary, start: int, end: int) -> list[Node]:
    """Returns the nodes that hold the stretch, outermost first."""
    path: list[Node] = []
    fields: tuple[object, ...] = (summary.body,)
    while found := next(
        (node for field in fields for node in _near(field, start) if node.start <= start and end <= node.end), None
    ):
        path.append(found)
        fields = astuple(found)[2:]
    return path


def _near(field: object, offset: int) -> Iterable[Node]:
    """Returns the nodes of a field that may hold the offset. A block can be long, and is in order."""
    if type(field) is not tuple:
        return (field,) if isinstance(field, Node) else ()
    if field and isinstance(field[0], Statement):
        after = bisect_right(field, offset, key=lambda node: node.start)
        return field[max(after - 1, 0) : after]
    return (each for each in field if isinstance(each, Node))


def blocks(statement: Node) -> tuple[Block, ...]:
    """Returns the blocks of a compound statement that belong to the same scope."""
    if isinstance(statement, If):
        return *(branch.body for branch in statement.branches), statement.otherwise
    if isinstance(statement, While | For):
        return statement.body, statement.otherwise
    if isinstance(statement, With):
        return (statement.body,)
    if isinstance(statement, Try):
        return statement.body, *(handler.body for handler in statement.handlers), statement.otherwise, statement.final
    if isinstance(statement, Match):
        return tuple(case.body for case in statement.cases)
    return ()


def dotted(node: Node | None) -> str | None:
    """Returns `a.b.c` as text, or None for any other expression."""
    suffix = ""
    while type(node) is Attribute:
        suffix = f".{node.name}{suffix}"
        node = node.value
    return node.id + suffix if type(node) is Name else None


def caught(handler: ExceptHandler) -> tuple[str, ...]:
    """Returns the last name of each error that the handler catches."""
    if handler.type is None:
        return ()
    errors = handler.type.items if type(handler.type) is Display else (handler.type,)
    return tuple([(dotted(each) or "").rpartition(".")[2] for each in errors])
