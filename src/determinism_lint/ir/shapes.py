"""What a graph means to the analysis, without its positions and without what no finding can depend on."""

from msgspec.structs import astuple, replace

from determinism_lint.ir.model import Graph, Op

# With constants for operands these neither call anything nor change anything.
_INERT = frozenset({"display", "dict", "unary", "binary", "compare", "not", "declare"})
_READING_NUMBERS = frozenset({"item", "set-item", "compare", "dict", "delete"})


def shape(graph: Graph) -> object:
    """Two graphs of one shape give the same findings, each at its own positions."""
    ops, field = graph.ops, graph.declared
    needed = sorted(needed_in(graph))
    numbers = {index: number for number, index in enumerate(needed)}

    def operand(index: int | None, user: Op | None = None) -> object:
        op = ops[index] if index is not None else None
        if op is None or op.code != "constant":
            return op and numbers[index or 0]
        is_read = user is None or user.code in _READING_NUMBERS or user.name in ("get", "pop", "setdefault")
        return op.labels, op.name, op.number if is_read else bool(op.number)

    def described(op: Op) -> object:
        number = sum(each < op.number for each in needed) if op.code == "catch" else op.code != "call" and op.number
        is_logged = op.code == "format" and op in logged
        operands = [operand(each, op) for each in op.inputs]
        return op.code, numbers[op.block], operands, op.name, number, () if is_logged else op.literals, op.type

    logged = [ops[each] for op in ops if op.code == "log" for each in op.inputs]
    return (
        [described(ops[index]) for index in needed],
        [shape(child) for child in graph.children],
        {name: [operand(each) for each in indexes] for name, indexes in graph.exports.items()},
        [replace(each, default=each.default and 1) for each in graph.parameters],
        field
        and [
            field.name,
            field.type,
            field.aliases,
            field.keywords,
            field.is_positional,
            field.is_parameter,
            operand(field.default),
        ],
        field and [operand(each) for each in (field.factory, *field.validators)],
        [astuple(each) for each in graph.decorators],
        [graph.kind, graph.name, graph.imports, graph.returns, graph.boxed],
        [sum(each < first for each in needed) for first, _ in graph.finals],
        [graph.is_certain, graph.is_async, graph.is_abstract],
    )


def needed_in(graph: Graph) -> set[int]:
    """All but the logging itself, and what is computed from constants and never used."""
    ops, field = graph.ops, graph.declared
    idle = {index for index, op in enumerate(ops) if op.code in ("constant", "log")}
    for index, op in enumerate(ops):
        if op.code in _INERT and idle.issuperset(op.inputs):
            idle.add(index)
    pending = [index for index in range(len(ops)) if index not in idle]
    pending += [index for indexes in graph.exports.values() for index in indexes]
    pending += [each for each in (field.default, field.factory, *field.validators) if each is not None] if field else []
    needed: set[int] = set()
    while pending:
        if (index := pending.pop()) not in needed and ops[index].code != "constant":
            needed.add(index)
            pending += ops[index].inputs
    return needed
