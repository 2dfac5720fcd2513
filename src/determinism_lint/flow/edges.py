"""The single steps that a value takes inside its context, and those from a block to what depends on it."""

from collections.abc import Iterator

from determinism_lint.flow.edge_kinds import EdgeKind, FlowEdge
from determinism_lint.flow.edges_at_calls import by_facts, in_call
from determinism_lint.ir.model import BLOCKS, ENTRY, Op
from determinism_lint.ir.origins import ELEMENT, VALUE, changed_by, is_slice, lineage
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import STR, Package, is_plain, widened
from determinism_lint.resolve.domain.contexts import Class, Context, Function, Instance
from determinism_lint.resolve.domain.facts import CallEdge, Write
from determinism_lint.resolve.python.container_ops import fields_at, place_of


def edges_from(context: Context, index: int) -> list[FlowEdge]:
    known: dict[int, list[FlowEdge]] = context.summary.get(FlowEdge) or context.summary.setdefault(FlowEdge, {})
    if index not in known:
        ops, values = context.ops, context.values
        users = [each for each in dict.fromkeys(context.plan.users[index]) if values[ops[each].block]]
        step = _from_block if ops[index].code in BLOCKS else _from_value
        known[index] = [edge for user in users for edge in step(context, index, user, ops[user])]
        if any(type(fact) is CallEdge for fact in context.facts.get(index, ())):
            known[index] += by_facts(context, index, index, ops[index])  # a constructor works on its own result
    return known[index]


def _from_value(context: Context, source: int, at: int, op: Op) -> Iterator[FlowEdge]:
    facts = context.facts.get(at, ())
    if facts:
        yield from by_facts(context, source, at, op)
    if changed_by(context.ops, op) == source and not any(type(fact) is CallEdge for fact in facts):
        yield FlowEdge("changes", context, at)
    for position in (each for each, operand in enumerate(op.inputs) if operand == source):
        if op.code == "call":
            yield from in_call(context, position, at, op)
        elif edge := _in_operation(context, position, at, op):
            yield edge
    if op.code in ("item", "unpack", "each") and op.inputs[0] == source and not is_plain(context.values[source]):
        number = op.number if op.code == "unpack" and op.number >= 0 else VALUE
        place = place_of(context, op.inputs[1]) if op.code == "item" else number
        fields = fields_at(context.heap.lookup_context(context), context.values[source], place)
        yield from (FlowEdge("attribute", context, at, at, name) for _, name in fields)
    if op.code == "dict":
        yield from _through_spread(context, source, at)
    if op.code == "each":
        loops = [user for user in context.plan.users[at] if context.ops[user].code == "loop"]
        yield from (FlowEdge("repeats", context, at, loop) for loop in loops)


def _through_spread(context: Context, source: int, display: int) -> Iterator[FlowEdge]:
    """A call may take a dict that is written out for it as keywords."""
    for user in context.plan.users[display]:
        if user in context.facts:
            yield from by_facts(context, source, user, context.ops[user])
        elif context.ops[user].code == "dict":
            yield from _through_spread(context, source, user)


def _in_operation(context: Context, position: int, at: int, op: Op) -> FlowEdge | None:
    code, values = op.code, context.values
    kind: EdgeKind
    match code:
        case "phi" | "either":
            is_live = position % 2 == 0 if code == "phi" else position < 2
            block = op.inputs[position + 1] if is_live and (code == "phi" or position) else ENTRY
            return FlowEdge("same", context, at, at) if is_live and values[block] else None
        case "enter" if containers.holds(values[op.inputs[0]], "iterator"):
            return FlowEdge("same", context, at, at, ELEMENT)
        case "narrow" | "declare" | "await" | "enter" | "decorate":
            return FlowEdge("same", context, at, at) if position == (code == "decorate") else None
        case "attribute":
            is_whole = op.name == "__dict__" or all(type(kind) is Function for kind in values[at])
            is_property = any(type(fact) is CallEdge and fact.bindings for fact in context.facts.get(at, ()))
            edge = (
                FlowEdge("same", context, at, at)
                if is_whole
                else FlowEdge("attribute", context, at, at, op.name, detail=op.name)
            )
            return None if is_property else edge
        case "item":
            return (
                FlowEdge("key", context, at, at)
                if position
                else FlowEdge("item", context, at, at, place_of(context, op.inputs[1]))
            )
        case "each":
            return FlowEdge("each", context, at, at, ELEMENT)
        case "unpack":
            return FlowEdge(
                "each" if op.name == "1" else "picked", context, at, at, ELEMENT if op.number < 0 else op.number
            )
        case "display" if op.labels[position]:
            kind = "unordered" if op.name == "set" else "recollected"
        case "display":
            place = position if op.name == "tuple" else ELEMENT
            return FlowEdge("member" if op.name == "set" else "put", context, at, at, put=place)
        case "dict":
            place = place_of(context, op.inputs[position - 1]) if position % 2 else ELEMENT
            return FlowEdge("put" if position % 2 else "member", context, at, at, put=place)
        case "set-item" if position == 1 and is_slice(context.ops[op.inputs[2]]):
            return FlowEdge("recollected", context, at, op.inputs[0], is_change=True)
        case "append" | "set-item" if position:
            is_key = position == 2 or context.ops[op.inputs[0]].name == "set"
            place = ELEMENT if is_key or len(op.inputs) == 2 else place_of(context, op.inputs[2])
            return FlowEdge("member" if is_key else "put", context, at, op.inputs[0], put=place, is_change=True)
        case "set-attribute" if position:
            owner = values[op.inputs[0]]
            if all(isinstance(kind, Class | Package) or is_workflow(kind) for kind in owner):
                return None
            return FlowEdge("put", context, at, op.inputs[0], put=op.name, is_change=True)
        case "binary":
            kind = _arithmetic(context, at, op)
            if kind != "arithmetic" and kind != "text" and op.number and position:
                return FlowEdge(kind, context, at, op.inputs[0], is_change=True)
        case "compare":
            is_search = op.name in ("in", "not in")
            kind = "identical" if op.name in ("is", "is not") else "compared"
            kind = kind if not is_search else "searched" if position else "contained"
        case "sorted":
            kind = "derived" if position else "ranked"
        case "slice":
            kind = "derived" if position else "recollected"
        case "branch":
            kind = "test"
        case "log" | "raise":
            return FlowEdge("log" if code == "log" else "raised", context, at)
        case "format" | "not" | "unary":
            kind = "text" if code == "format" else "truth" if code == "not" else "arithmetic"
        case _:
            return None
    return FlowEdge(kind, context, at, at, detail=op.name, option=position)


def _arithmetic(context: Context, at: int, op: Op) -> EdgeKind:
    result = context.values[at]
    if op.name == "merge" or containers.holds(result, "dict"):
        return "mapped"
    if containers.containers_in(result):
        return "unordered" if containers.holds(result, "set") else "recollected"
    return "text" if op.name == "mod" and widened(context.values[op.inputs[0]]) == STR else "arithmetic"


def _from_block(context: Context, block: int, at: int, op: Op) -> Iterator[FlowEdge]:
    ops, values = context.ops, context.values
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
        for fact in context.facts.get(at, ()):
            if type(fact) is Write:
                yield FlowEdge("stores", context, at, location=fact.location)
            elif type(fact) is CallEdge and fact.how != "thread":
                yield FlowEdge("enters", context, at, ENTRY, call=fact)
        changed = op.inputs[0] if op.code == "append" else changed_by(ops, op)
        if (
            changed is not None
            and op.code != "set-attribute"
            and (op.code != "binary" or containers.containers_in(values[at]))
        ):
            is_local = all(ops[each].code not in ("name", "attribute", "parameter") for each in lineage(ops, changed))
            place = place_of(context, op.inputs[2]) if op.code == "set-item" else VALUE
            put = None if place == VALUE else place
            yield FlowEdge("fills" if is_local else "stores", context, at, changed, put=put, is_change=True)


def is_workflow(kind: object) -> bool:
    return type(kind) is Instance and kind.origin == "workflow"
