"""The single steps that a value takes inside its frame, and those from a block to what depends on it."""

from collections.abc import Iterator

from determinism_lint.flow.edge_kinds import Hop, Way
from determinism_lint.flow.edges_at_calls import by_facts, in_call
from determinism_lint.ir.model import BLOCKS, ENTRY, Op
from determinism_lint.ir.origins import ELEMENT, VALUE, changed_by, is_slice, lineage
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import STR, Package, is_plain, widened
from determinism_lint.resolve.domain.contexts import Class, Frame, Function, Instance
from determinism_lint.resolve.domain.facts import Edge, Write
from determinism_lint.resolve.python.container_ops import fields_at, place_of


def hops_from(frame: Frame, index: int) -> list[Hop]:
    known: dict[int, list[Hop]] = frame.summary.get(Hop) or frame.summary.setdefault(Hop, {})
    if index not in known:
        ops, values = frame.ops, frame.values
        users = [each for each in dict.fromkeys(frame.plan.users[index]) if values[ops[each].block]]
        step = _from_block if ops[index].code in BLOCKS else _from_value
        known[index] = [hop for user in users for hop in step(frame, index, user, ops[user])]
        if any(type(fact) is Edge for fact in frame.facts.get(index, ())):
            known[index] += by_facts(frame, index, index, ops[index])  # a constructor works on its own result
    return known[index]


def _from_value(frame: Frame, source: int, at: int, op: Op) -> Iterator[Hop]:
    facts = frame.facts.get(at, ())
    if facts:
        yield from by_facts(frame, source, at, op)
    if changed_by(frame.ops, op) == source and not any(type(fact) is Edge for fact in facts):
        yield Hop("changes", frame, at)
    for position in (each for each, operand in enumerate(op.inputs) if operand == source):
        if op.code == "call":
            yield from in_call(frame, position, at, op)
        elif hop := _in_operation(frame, position, at, op):
            yield hop
    if op.code in ("item", "unpack", "each") and op.inputs[0] == source and not is_plain(frame.values[source]):
        number = op.number if op.code == "unpack" and op.number >= 0 else VALUE
        place = place_of(frame, op.inputs[1]) if op.code == "item" else number
        fields = fields_at(frame.heap.bystander(frame), frame.values[source], place)
        yield from (Hop("attribute", frame, at, at, name) for _, name in fields)
    if op.code == "dict":
        yield from _through_spread(frame, source, at)
    if op.code == "each":
        loops = [user for user in frame.plan.users[at] if frame.ops[user].code == "loop"]
        yield from (Hop("repeats", frame, at, loop) for loop in loops)


def _through_spread(frame: Frame, source: int, display: int) -> Iterator[Hop]:
    """A call may take a dict that is written out for it as keywords."""
    for user in frame.plan.users[display]:
        if user in frame.facts:
            yield from by_facts(frame, source, user, frame.ops[user])
        elif frame.ops[user].code == "dict":
            yield from _through_spread(frame, source, user)


def _in_operation(frame: Frame, position: int, at: int, op: Op) -> Hop | None:
    code, values = op.code, frame.values
    way: Way
    match code:
        case "phi" | "either":
            is_live = position % 2 == 0 if code == "phi" else position < 2
            block = op.inputs[position + 1] if is_live and (code == "phi" or position) else ENTRY
            return Hop("same", frame, at, at) if is_live and values[block] else None
        case "enter" if containers.holds(values[op.inputs[0]], "iterator"):
            return Hop("same", frame, at, at, ELEMENT)
        case "narrow" | "declare" | "await" | "enter" | "decorate":
            return Hop("same", frame, at, at) if position == (code == "decorate") else None
        case "attribute":
            is_whole = op.name == "__dict__" or all(type(kind) is Function for kind in values[at])
            is_property = any(type(fact) is Edge and fact.bindings for fact in frame.facts.get(at, ()))
            hop = Hop("same", frame, at, at) if is_whole else Hop("attribute", frame, at, at, op.name, detail=op.name)
            return None if is_property else hop
        case "item":
            return Hop("key", frame, at, at) if position else Hop("item", frame, at, at, place_of(frame, op.inputs[1]))
        case "each":
            return Hop("each", frame, at, at, ELEMENT)
        case "unpack":
            return Hop("each" if op.name == "1" else "picked", frame, at, at, ELEMENT if op.number < 0 else op.number)
        case "display" if op.labels[position]:
            way = "unordered" if op.name == "set" else "recollected"
        case "display":
            place = position if op.name == "tuple" else ELEMENT
            return Hop("member" if op.name == "set" else "put", frame, at, at, put=place)
        case "dict":
            place = place_of(frame, op.inputs[position - 1]) if position % 2 else ELEMENT
            return Hop("put" if position % 2 else "member", frame, at, at, put=place)
        case "set-item" if position == 1 and is_slice(frame.ops[op.inputs[2]]):
            return Hop("recollected", frame, at, op.inputs[0], is_change=True)
        case "append" | "set-item" if position:
            is_key = position == 2 or frame.ops[op.inputs[0]].name == "set"
            place = ELEMENT if is_key or len(op.inputs) == 2 else place_of(frame, op.inputs[2])
            return Hop("member" if is_key else "put", frame, at, op.inputs[0], put=place, is_change=True)
        case "set-attribute" if position:
            owner = values[op.inputs[0]]
            if all(isinstance(kind, Class | Package) or is_workflow(kind) for kind in owner):
                return None
            return Hop("put", frame, at, op.inputs[0], put=op.name, is_change=True)
        case "binary":
            way = _arithmetic(frame, at, op)
            if way != "arithmetic" and way != "text" and op.number and position:
                return Hop(way, frame, at, op.inputs[0], is_change=True)
        case "compare":
            is_search = op.name in ("in", "not in")
            way = "identical" if op.name in ("is", "is not") else "compared"
            way = way if not is_search else "searched" if position else "contained"
        case "sorted":
            way = "derived" if position else "ranked"
        case "slice":
            way = "derived" if position else "recollected"
        case "branch":
            way = "test"
        case "log" | "raise":
            return Hop("log" if code == "log" else "raised", frame, at)
        case "format" | "not" | "unary":
            way = "text" if code == "format" else "truth" if code == "not" else "arithmetic"
        case _:
            return None
    return Hop(way, frame, at, at, detail=op.name, option=position)


def _arithmetic(frame: Frame, at: int, op: Op) -> Way:
    result = frame.values[at]
    if op.name == "merge" or containers.holds(result, "dict"):
        return "mapped"
    if containers.holders(result):
        return "unordered" if containers.holds(result, "set") else "recollected"
    return "text" if op.name == "mod" and widened(frame.values[op.inputs[0]]) == STR else "arithmetic"


def _from_block(frame: Frame, block: int, at: int, op: Op) -> Iterator[Hop]:
    ops, values = frame.ops, frame.values
    if op.code == "phi":
        live = {op.inputs[each] for each in range(0, len(op.inputs), 2) if values[op.inputs[each + 1]]}
        if block in op.inputs[1::2] and len(live) > 1:
            yield Hop("chooses", frame, at, at)
    elif op.code in BLOCKS:
        if values[at] and (op.code != "merge" or block in op.inputs):
            yield Hop("within", frame, at, at)
    elif op.code == "raise":
        yield Hop("fails", frame, at)
    elif op.block == block:
        for fact in frame.facts.get(at, ()):
            if type(fact) is Write:
                yield Hop("stores", frame, at, cell=fact.cell)
            elif type(fact) is Edge and fact.how != "thread":
                yield Hop("enters", frame, at, ENTRY, edge=fact)
        changed = op.inputs[0] if op.code == "append" else changed_by(ops, op)
        if (
            changed is not None
            and op.code != "set-attribute"
            and (op.code != "binary" or containers.holders(values[at]))
        ):
            is_local = all(ops[each].code not in ("name", "attribute", "parameter") for each in lineage(ops, changed))
            place = place_of(frame, op.inputs[2]) if op.code == "set-item" else VALUE
            put = None if place == VALUE else place
            yield Hop("fills" if is_local else "stores", frame, at, changed, put=put, is_change=True)


def is_workflow(kind: object) -> bool:
    return type(kind) is Instance and kind.origin == "workflow"
