"""Finds where in its own graph an object came from, for changes that reach it through another name."""

from collections.abc import Callable, Iterator

from determinism_lint.ir.model import Op, Type

ELEMENT = "[]"
"""This key stands for anything that iterating gives: an element of a list or a set, or a key of a dict."""
VALUE = "{}"
"""This key stands for a value whose key or index is not known."""

Key = str | int

APPENDING = frozenset({"append", "appendleft", "insert", "put_nowait"})
EXTENDING = frozenset({"extend", "extendleft", "update", "symmetric_difference_update"})
REMOVING = frozenset({"pop", "popleft", "popitem", "remove", "discard", "clear"})
MUTATING = APPENDING | EXTENDING | REMOVING | {
    "add", "setdefault", "sort", "reverse", "rotate", "move_to_end", "subtract", "difference_update",
    "intersection_update",
}  # fmt: skip
_CHANGING_THE_FIRST = frozenset({
    "heappush", "heappop", "heappushpop", "heapreplace", "heapify", "insort", "insort_left", "insort_right", "shuffle",
    "next", "anext",
})  # fmt: skip
# The other inputs of these operations are blocks.
_VALUE_INPUTS = {"phi": slice(None, None, 2), "either": slice(2)}
_PASSING = frozenset({"narrow", "declare", "await", "sorted", "enter"})


def key_of(op: Op) -> Key:
    """Returns the key that a subscript stands for."""
    if op.code != "constant" or len(op.labels) < 2:
        return VALUE
    return op.name if op.labels[0] == "str" else op.number


def called_name(ops: list[Op], call: Op) -> str:
    """Returns the last part of how the call's function is spelled."""
    return call.name or ops[call.inputs[0]].name


def is_slice(key: Op) -> bool:
    """Tells whether the key of an assignment is a slice. It is lowered as a list, which no real key can be."""
    return key.code == "display" and key.name == "list"


def parents(ops: list[Op], index: int) -> Iterator[tuple[int, Key | None]]:
    """Yields each value that this one lies in, with its key there, and each that it is the same as, with None."""
    op = ops[index]
    code = op.code
    if code == "phi":
        yield from ((each, None) for each in op.inputs[::2])
    elif code == "either":
        yield from ((each, None) for each in op.inputs[:2])
    elif code in _PASSING or op.is_augmented:
        yield op.inputs[0], None
    elif code == "attribute":
        yield op.inputs[0], None if op.name == "__dict__" else op.name
    elif code == "item" or (code == "call" and op.name in ("get", "setdefault") and len(op.inputs) > 1):
        yield op.inputs[0], key_of(ops[op.inputs[1]])
    elif code in ("each", "unpack"):
        yield op.inputs[0], ELEMENT
        if code == "each":
            yield from _behind_views(ops, op.inputs[0], is_pair=False)
        elif op.number == 1 and ops[op.inputs[0]].code == "each":
            yield from _behind_views(ops, ops[op.inputs[0]].inputs[0], is_pair=True)


def _behind_views(ops: list[Op], iterable: int, is_pair: bool) -> Iterator[tuple[int, Key]]:
    """Yields the collection whose elements a loop gets through calls such as `sorted` or `values`.

    With `is_pair`, it asks about the second of each pair, as `items` and `enumerate` give them.
    """
    op = ops[iterable]
    function = ops[op.inputs[0]].name if op.code == "call" and not op.name and op.labels[:1] == ("",) else ""
    if op.code == "call" and op.name == ("items" if is_pair else "values"):
        yield op.inputs[0], VALUE
    elif function in ("list", "tuple", "sorted", "reversed") or (is_pair and function == "enumerate"):
        is_pair &= function != "enumerate"
        if not is_pair:
            yield op.inputs[1], ELEMENT
        yield from _behind_views(ops, op.inputs[1], is_pair)


def contents(ops: list[Op], op: Op) -> Iterator[tuple[int, Key]]:
    """Yields the values that a collection literal puts together, each with its key."""
    if op.code == "dict":
        yield from ((value, key_of(ops[key])) for key, value in zip(op.inputs[::2], op.inputs[1::2], strict=True))
    elif op.code == "display" and "*" not in op.labels:
        yield from ((each, at if op.name == "tuple" else ELEMENT) for at, each in enumerate(op.inputs))


def lineage(ops: list[Op], index: int) -> set[int]:
    """Returns the value, and all that it came from or lies in."""
    return _closure([index], lambda each: {parent for parent, _ in parents(ops, each)})


def dependencies(ops: list[Op], indexes: tuple[int, ...]) -> set[int]:
    """Returns the values, and all that they are computed from."""
    return _closure([*indexes], lambda each: set(ops[each].inputs[_VALUE_INPUTS.get(ops[each].code, slice(None))]))


def _closure(pending: list[int], step: Callable[[int], set[int]]) -> set[int]:
    found = set(pending)
    while pending:
        new = step(pending.pop()) - found
        found |= new
        pending += new
    return found


def parent_block(ops: list[Op], block: int) -> int:
    """Returns the block that leads to this one. Where paths meet, that is the first of them."""
    op = ops[block]
    return op.inputs[0] if op.code == "merge" else op.block


def is_inside(ops: list[Op], block: int, outer: int) -> bool:
    """Tells whether a block runs only as a part of another."""
    while block > outer:
        block = parent_block(ops, block)
    return block == outer


def changed_by(ops: list[Op], op: Op) -> int | None:
    """Returns the object that an operation changes, if that is a collection or has no such method of its own."""
    if op.code in ("set-attribute", "set-item", "delete") or op.is_augmented:
        return op.inputs[0]
    if op.code == "call" and op.name in MUTATING:
        return op.inputs[0]
    if op.code != "call" or op.labels[:1] != ("",):
        return None
    is_changed = called_name(ops, op) in _CHANGING_THE_FIRST and op.name not in ("next", "anext")
    return op.inputs[1] if is_changed else None


def spelling(ops: list[Op], index: int) -> str:
    """Returns the dotted name that is read or assigned, or nothing where it does not start with a global."""
    op = ops[index]
    if op.code in ("attribute", "set-attribute") and (owner := spelling(ops, op.inputs[0])):
        return f"{owner}.{op.name}"
    return op.name if op.code == "name" else ""


def type_written_at(ops: list[Op], index: int) -> Type:
    """Reads an expression as an annotation."""
    op = ops[index]
    if op.code == "binary":
        return Type("|", tuple([type_written_at(ops, each) for each in op.inputs]))
    if op.code != "item":
        return Type(spelling(ops, index) or "Any")
    key = ops[op.inputs[1]]
    parameters = key.inputs if key.code == "display" else op.inputs[1:]
    return Type(spelling(ops, op.inputs[0]) or "Any", tuple([type_written_at(ops, each) for each in parameters]))


def alike_calls(ops: list[Op], most_positions: int) -> dict[int, int]:
    """Maps each call in a list's elements to the first that is written at the same place of an element.

    In `[Step(wait(1)), Step(wait(2))]`, the second `Step` maps to the first, and so does the second `wait`.
    """
    firsts: dict[object, int] = {}
    found = {}
    for at, op in enumerate(ops):
        if op.code == "display" and len(op.inputs) > (most_positions if op.name == "tuple" else 1):
            pending: list[tuple[int, object]] = [(each, at) for each in op.inputs]
            for index, place in pending:
                if (call := ops[index]).code == "call" and call.start >= op.start:
                    first = found[index] = firsts.setdefault((place, call.name, ops[call.inputs[0]].name), index)
                    arguments = enumerate(zip(call.inputs[1:], call.labels, strict=True))
                    pending += [(each, (first, label or position)) for position, (each, label) in arguments]
    return found


def is_loop_head(ops: list[Op], block: int) -> bool:
    """Tells whether the block starts a loop. Any other merge joins several blocks that come before it."""
    return ops[block].code == "merge" and sum(each < block for each in ops[block].inputs) == 1
