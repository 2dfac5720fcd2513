"""Reduces a graph to its shape: all that it holds, but for its positions and the text that it logs."""

from msgspec.structs import astuple, replace

from determinism_lint.ir.model import Graph

# With constants for operands these neither call anything nor change anything.
_INERT = frozenset({"display", "dict", "unary", "binary", "compare", "not", "declare"})


def shape(graph: Graph) -> tuple[object, ...]:
    """Two graphs of one shape give the same findings, each at its own positions.

    Every field counts unless it is cleared here, so a new field is safe by default.
    """
    # The order of positions stays, since only it tells `await step()` from `pending = step(); await pending`.
    offsets = sorted({offset for op in graph.ops for offset in (op.start, op.end)})
    ranks = {offset: rank for rank, offset in enumerate(offsets)}
    ops = [replace(op, start=ranks[op.start], end=ranks[op.end]) for op in graph.ops]
    for op in ops:
        if op.code == "call":
            op.number = 0  # It is the position of the bracket.
    for op in (ops[index] for index in _only_logged(graph)):
        if op.code == "format":
            op.labels = op.literals = ()
        elif op.code == "constant":
            op.name = ""
    own = replace(graph, start=0, end=0, name_start=0, ops=ops, children=[])
    return astuple(own), [shape(child) for child in graph.children]


def _only_logged(graph: Graph) -> set[int]:
    """Returns the values that a function logs and has no other use for."""
    if graph.kind != "function":
        return set()
    logged = {each for op in graph.ops if op.code == "log" for each in op.inputs}
    used = {each for op in graph.ops if op.code != "log" for each in op.inputs}
    return logged.difference(used, *graph.exports.values())


def needed_in(graph: Graph) -> set[int]:
    """Returns all operations but the logging itself, and what is computed from constants and never used."""
    ops, field = graph.ops, graph.declared
    idle = {index for index, op in enumerate(ops) if op.code in ("constant", "log")}
    for index, op in enumerate(ops):
        if op.code in _INERT and idle.issuperset(op.inputs):
            idle.add(index)
    pending = [index for index in range(len(ops)) if index not in idle]
    pending += [index for indexes in graph.exports.values() for index in indexes]
    if field:
        pending += [each for each in (field.default, field.factory, *field.validators) if each is not None]
    needed: set[int] = set()
    while pending:
        if (index := pending.pop()) not in needed and ops[index].code != "constant":
            needed.add(index)
            pending += ops[index].inputs
    return needed
