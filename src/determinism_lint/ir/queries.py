"""Answers the questions that several rules and fixes ask of one graph."""

from collections.abc import Hashable, Iterator

from determinism_lint.ir.model import ENTRY, Graph, Op
from determinism_lint.ir.origins import lineage, parent_block
from determinism_lint.ir.views import Assignment, Call


def origin(ops: list[Op], index: int) -> int:
    """Returns the operation behind those that only narrow or declare the type of a value."""
    while ops[index].code in ("narrow", "declare"):
        index = ops[index].inputs[0]
    return index


def enclosing_blocks(ops: list[Op], block: int) -> Iterator[int]:
    """Yields the block and those that it runs in, innermost first, without the entry."""
    while block != ENTRY:
        yield block
        block = parent_block(ops, block)


def place(ops: list[Op], index: int) -> Hashable:
    """Returns a key that is equal for all the operations which read or assign one variable or attribute."""
    index = origin(ops, index)
    op = ops[index]
    if op.code in ("attribute", "set-attribute"):
        return place(ops, op.inputs[0]), op.name
    return op.name if op.code in ("name", "set-name") else index


def same_place(ops: list[Op], first: int, second: int) -> bool:
    return place(ops, first) == place(ops, second)


def worked_on(ops: list[Op], index: int) -> int:
    """Returns the `x` of `x.name`, `x.method()`, `x[key] = value`, `del x[key]` or `x += value`."""
    return ops[index].inputs[0]


def call_at(ops: list[Op], index: int) -> Call | None:
    return Call(ops, index) if ops[index].code == "call" else None


def assigned_value(ops: list[Op], index: int) -> int | None:
    """Returns the value that an operation assigns to an attribute, an item or a global."""
    return Assignment(ops, index).value if ops[index].code.startswith("set-") else None


def is_local(ops: list[Op], index: int) -> bool:
    """Tells whether an object comes from no global, attribute or parameter."""
    return all(ops[each].code not in ("name", "attribute", "parameter") for each in lineage(ops, index))


def is_written_in(inner: Op, outer: Op) -> bool:
    return outer.start <= inner.start < outer.end


def returned_values(graph: Graph) -> tuple[int, ...]:
    return graph.ops[graph.result].inputs[::2]
