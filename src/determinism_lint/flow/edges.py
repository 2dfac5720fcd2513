"""Derives the flow edges that leave an operation: to the users of a value, or to what depends on a block."""

from collections.abc import Iterator

from determinism_lint.flow.edge_kinds import EdgeKind, FlowEdge
from determinism_lint.flow.edges_at_calls import by_facts, in_call
from determinism_lint.flow.program import has_fact
from determinism_lint.ir.model import BLOCKS, ENTRY, Op, Opcode
from determinism_lint.ir.origins import ELEMENT, VALUE, changed_by, is_slice
from determinism_lint.ir.queries import is_local
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Package
from determinism_lint.resolve.domain.contexts import Class, Context, Function, Instance
from determinism_lint.resolve.domain.facts import CallEdge, Write
from determinism_lint.resolve.domain.value_sets import STR, is_plain, widened
from determinism_lint.resolve.python.container_ops import fields_at, place_of

# These are the kinds of the edges from the first operand and from the others.
_BY_OPERAND: dict[Opcode, tuple[EdgeKind, EdgeKind]] = {
    "sorted": ("ranked", "derived"),
    "slice": ("recollected", "derived"),
    "branch": ("test", "test"),
    "format": ("text", "text"),
    "not": ("truth", "truth"),
    "unary": ("arithmetic", "arithmetic"),
}


def edges_from(context: Context, index: int) -> list[FlowEdge]:
    known: dict[int, list[FlowEdge]] = context.summary.get(FlowEdge) or context.summary.setdefault(FlowEdge, {})
    if index not in known:
        ops, values = context.ops, context.values
        users = [each for each in dict.fromkeys(context.plan.users[index]) if values[ops[each].block]]
        step = _from_block if ops[index].code in BLOCKS else _from_value
        known[index] = [edge for user in users for edge in step(context, index, user, ops[user])]
        if has_fact(context, index, CallEdge):
            known[index] += by_facts(context, index, index, ops[index])  # A constructor works on its own result.
    return known[index]


def _from_value(context: Context, source: int, at: int, op: Op) -> Iterator[FlowEdge]:
    if at in context.facts:
        yield from by_facts(context, source, at, op)
    if changed_by(context.ops, op) == source and not has_fact(context, at, CallEdge):
        yield FlowEdge("changes", context, at)
    for position in (each for each, operand in enumerate(op.inputs) if operand == source):
        if op.code == "call":
            yield from in_call(context, position, at, op)
        elif edge := _in_operation(context, position, at, op):
            yield edge
    if op.code in ("item", "unpack", "each") and op.inputs[0] == source and not is_plain(context.values[source]):
        yield from _to_fields(context, source, at, op)
    if op.code == "dict":
        yield from _through_spread(context, source, at)
    if op.code == "each":
        loops = [user for user in context.plan.users[at] if context.ops[user].code == "loop"]
        yield from (FlowEdge("repeats", context, at, loop) for loop in loops)


def _to_fields(context: Context, source: int, at: int, op: Op) -> list[FlowEdge]:
    """The elements of a named tuple are its fields too."""
    number = op.number if op.code == "unpack" and op.number >= 0 else VALUE
    place = place_of(context, op.inputs[1]) if op.code == "item" else number
    fields = fields_at(context.heap.lookup_context(context), context.values[source], place)
    return [FlowEdge("attribute", context, at, at, name) for _, name in fields]


def _through_spread(context: Context, source: int, display: int) -> Iterator[FlowEdge]:
    """A call may take a dict that is written out for it as keywords."""
    for user in context.plan.users[display]:
        if user in context.facts:
            yield from by_facts(context, source, user, context.ops[user])
        elif context.ops[user].code == "dict":
            yield from _through_spread(context, source, user)


def _in_operation(context: Context, position: int, at: int, op: Op) -> FlowEdge | None:
    """Returns the edge from the operand at this position of an operation that is no call."""
    match op.code:
        case "phi" | "either" | "narrow" | "declare" | "await" | "enter" | "decorate":
            return _passed_on(context, position, at, op)
        case "attribute" | "item" | "each" | "unpack":
            return _taken_out(context, position, at, op)
        case "display" | "dict":
            return _into_literal(context, position, at, op)
        case "append" | "set-item" | "set-attribute" if position:
            return _into_object(context, position, at, op)
        case "log" | "raise":
            return FlowEdge("log" if op.code == "log" else "raised", context, at)
        case "binary":
            kind = _arithmetic(context, at, op)
            if kind not in ("arithmetic", "text") and op.is_augmented and position:
                return FlowEdge(kind, context, at, op.inputs[0], is_change=True)
        case "compare" if op.name in ("in", "not in"):
            kind = "searched" if position else "contained"
        case "compare":
            kind = "identical" if op.name in ("is", "is not") else "compared"
        case code if code in _BY_OPERAND:
            kind = _BY_OPERAND[code][min(position, 1)]
        case _:
            return None
    return FlowEdge(kind, context, at, at, detail=op.name, option=position)


def _passed_on(context: Context, position: int, at: int, op: Op) -> FlowEdge | None:
    values = context.values
    if op.code == "enter" and containers.holds(values[op.inputs[0]], "iterator"):
        return FlowEdge("same", context, at, at, ELEMENT)
    if op.code == "phi":
        is_passed = position % 2 == 0 and bool(values[op.inputs[position + 1]])
    elif op.code == "either":
        is_passed = position == 0 or (position == 1 and bool(values[op.inputs[2]]))
    else:
        is_passed = position == (1 if op.code == "decorate" else 0)
    return FlowEdge("same", context, at, at) if is_passed else None


def _taken_out(context: Context, position: int, at: int, op: Op) -> FlowEdge | None:
    if op.code == "item" and position:
        return FlowEdge("key", context, at, at)
    if op.code == "item":
        return FlowEdge("item", context, at, at, place_of(context, op.inputs[1]))
    if op.code == "each":
        return FlowEdge("each", context, at, at, ELEMENT)
    if op.code == "unpack":
        take = ELEMENT if op.number < 0 else op.number
        return FlowEdge("each" if op.name == "1" else "picked", context, at, at, take)
    if any(type(fact) is CallEdge and fact.bindings for fact in context.facts.get(at, ())):
        return None  # The value goes into a property's getter instead.
    if op.name == "__dict__" or all(type(kind) is Function for kind in context.values[at]):
        return FlowEdge("same", context, at, at)
    return FlowEdge("attribute", context, at, at, op.name, detail=op.name)


def _into_literal(context: Context, position: int, at: int, op: Op) -> FlowEdge:
    if op.code == "dict" and position % 2:
        return FlowEdge("put", context, at, at, put=place_of(context, op.inputs[position - 1]))
    if op.code == "display" and op.labels[position]:
        kind: EdgeKind = "unordered" if op.name == "set" else "recollected"
        return FlowEdge(kind, context, at, at, detail=op.name, option=position)
    if op.code == "dict" or op.name == "set":
        return FlowEdge("member", context, at, at, put=ELEMENT)
    return FlowEdge("put", context, at, at, put=position if op.name == "tuple" else ELEMENT)


def _into_object(context: Context, position: int, at: int, op: Op) -> FlowEdge | None:
    owner = op.inputs[0]
    if op.code == "set-attribute":
        if all(isinstance(kind, Class | Package) or is_workflow(kind) for kind in context.values[owner]):
            return None  # The edge to the heap location says it all.
        return FlowEdge("put", context, at, owner, put=op.name, is_change=True)
    if op.code == "set-item" and position == 1 and is_slice(context.ops[op.inputs[2]]):
        return FlowEdge("recollected", context, at, owner, is_change=True)
    if position == 2 or context.ops[owner].name == "set":
        return FlowEdge("member", context, at, owner, put=ELEMENT, is_change=True)
    place = ELEMENT if len(op.inputs) == 2 else place_of(context, op.inputs[2])
    return FlowEdge("put", context, at, owner, put=place, is_change=True)


def _arithmetic(context: Context, at: int, op: Op) -> EdgeKind:
    result = context.values[at]
    if op.name == "merge" or containers.holds(result, "dict"):
        return "mapped"
    if containers.containers_in(result):
        return "unordered" if containers.holds(result, "set") else "recollected"
    return "text" if op.name == "mod" and widened(context.values[op.inputs[0]]) == STR else "arithmetic"


def _from_block(context: Context, block: int, at: int, op: Op) -> Iterator[FlowEdge]:
    values = context.values
    if op.code == "phi":
        live = {op.inputs[each] for each in range(0, len(op.inputs), 2) if values[op.inputs[each + 1]]}
        if block in op.inputs[1::2] and len(live) > 1:
            yield FlowEdge("chooses", context, at, at)
    elif op.code in BLOCKS:
        if values[at] and (op.code != "merge" or block in op.inputs):
            yield FlowEdge("within", context, at, at)
    elif op.code == "raise":
        yield FlowEdge("fails", context, at)
    elif op.block == block:
        yield from _to_effects(context, at, op)


def _to_effects(context: Context, at: int, op: Op) -> Iterator[FlowEdge]:
    """Yields the edges from a block to what one of its operations stores, calls or changes."""
    for fact in context.facts.get(at, ()):
        if type(fact) is Write:
            yield FlowEdge("stores", context, at, location=fact.location)
        elif type(fact) is CallEdge and fact.how != "thread":
            yield FlowEdge("enters", context, at, ENTRY, call=fact)
    changed = op.inputs[0] if op.code == "append" else changed_by(context.ops, op)
    if changed is None or op.code == "set-attribute":
        return
    if op.code != "binary" or containers.containers_in(context.values[at]):
        kind: EdgeKind = "fills" if is_local(context.ops, changed) else "stores"
        place = place_of(context, op.inputs[2]) if op.code == "set-item" else VALUE
        yield FlowEdge(kind, context, at, changed, put=None if place == VALUE else place, is_change=True)


def is_workflow(kind: object) -> bool:
    return type(kind) is Instance and kind.origin == "workflow"
