"""Answers the questions that several rules and fixes ask of one graph."""

from collections.abc import Hashable, Iterator

from determinism_lint.ir.model import ENTRY, Op


def origin(ops: list[Op], index: int) -> int:
    """Returns the operation behind those that only narrow or declare the type of a value."""
    while ops[index].code in ("narrow", "declare"):
        index = ops[index].inputs[0]
    return index


def enclosing_blocks(ops: list[Op], block: int) -> Iterator[int]:
    """Yields the block and those that it runs in, innermost first, without the entry.

    Where paths meet, it goes on along the first of them.
    """
    while block != ENTRY:
        yield block
        op = ops[block]
        block = op.inputs[0] if op.code == "merge" else op.block


def place(ops: list[Op], index: int) -> Hashable:
    """Returns a key that is equal for all the operations which read or assign one variable or attribute."""
    index = origin(ops, index)
    op = ops[index]
    if op.code in ("attribute", "set-attribute"):
        return place(ops, op.inputs[0]), op.name
    return op.name if op.code in ("name", "set-name") else index


def same_place(ops: list[Op], first: int, second: int) -> bool:
    return place(ops, first) == place(ops, second)
