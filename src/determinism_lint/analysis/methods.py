"""The methods of lists, sets and dicts."""

from determinism_lint.analysis import containers
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import Marks, Trait, only, picked, without
from determinism_lint.analysis.values import (
    BOOL,
    INT,
    MAYBE_NONE,
    NOTHING,
    UNKNOWN,
    Arguments,
    Collection,
    Constant,
    Value,
    items,
    join,
    join_all,
    single,
    text_constant,
    widened,
)
from determinism_lint.syntax import nodes

APPENDING = frozenset({"append", "appendleft", "insert", "extend", "extendleft"})
REMOVING = frozenset({"pop", "popleft", "popitem", "remove", "discard", "clear"})
MUTATING = APPENDING | REMOVING | {
    "add", "update", "setdefault", "sort", "reverse", "rotate", "move_to_end", "subtract", "difference_update",
    "intersection_update", "symmetric_difference_update",
}  # fmt: skip
SET_ALGEBRA = frozenset({"union", "intersection", "difference", "symmetric_difference"})


def receiver_of(node: nodes.Node) -> nodes.Node:
    if isinstance(node, nodes.Call) and isinstance(node.function, nodes.Attribute):
        return node.function.value
    return node


def call_method(frame: Frame, collection: Collection, name: str, arguments: Arguments, node: nodes.Node) -> Value:
    variable = receiver_of(node)
    if name in MUTATING:
        if name == "pop" and collection.kind == "set":
            taken = containers.one_element(frame, single(collection), node)
            containers.changed(frame, collection, variable, "change", node)
            return taken
        is_append = name in APPENDING
        containers.changed(
            frame, collection, variable, "append" if is_append else "store" if name == "setdefault" else "change", node
        )
        _fill(frame, collection, name, arguments, node)
    if collection.kind == "dict":
        return _read_dict(frame, collection, name, arguments, node)
    if name in SET_ALGEBRA:
        parts = [single(collection), *(arguments.values() if "union" in name or "symmetric" in name else ())]
        return containers.build(frame, "set", node, join_all([containers.members(frame, each, node) for each in parts]))
    if name == "copy":
        return containers.build(frame, collection.kind, node, containers.content(frame, collection))
    if name in ("pop", "popleft", "__next__", "__anext__", "send"):
        return containers.one_element(frame, single(collection), node)
    if name == "index":
        return INT.marked(picked(containers.content(frame, collection).marks))
    return MAYBE_NONE if name in MUTATING else BOOL if name.startswith("is") else UNKNOWN


def sort_order(frame: Frame, sequence: Value, arguments: Arguments, node: nodes.Node) -> Marks:
    """Calls the key, and returns the marks that decide the order once the sequence is sorted."""
    key = arguments.keywords.get("key")
    if key is None:
        return ()
    ranks = frame.call(key, Arguments([sequence.without(Trait.ORDER, Trait.PICKED)]), node)
    ties = only(sequence.marks, Trait.ORDER) if _evidently_ties(node) else ()
    return frame.derived(frame.deep_marks(ranks), node) + ties


def _evidently_ties(node: nodes.Node) -> bool:
    key = (
        next((each.value for each in node.arguments if each.keyword == "key"), None)
        if isinstance(node, nodes.Call)
        else None
    )
    if isinstance(key, nodes.Function) and isinstance(key.body[0], nodes.Return):
        key = key.body[0].value
        if isinstance(key, nodes.Operation) and not key.operators:
            key = key.operands[0]
        if isinstance(key, nodes.Comparison | nodes.Constant | nodes.Not):
            return True
        key = key.function if isinstance(key, nodes.Call) else None
    return nodes.dotted(key) in ("len", "bool")


def _fill(frame: Frame, collection: Collection, name: str, arguments: Arguments, node: nodes.Node) -> None:
    order = containers.loop_order(frame, collection, receiver_of(node))
    if name == "sort":
        ranks = sort_order(frame, containers.content(frame, collection), arguments, node)
        containers.add(frame, collection, Value((), ranks))
        if not collection.is_sorted and not only(ranks, Trait.ORDER):
            collection.is_sorted = True
            frame.machine.wake(collection.items)
            frame.machine.wake(collection.held)
    elif name == "setdefault":
        key = arguments.first.marked(order if collection.creator is frame.activation else ())
        containers.put(frame, collection, key, arguments.get(1) or MAYBE_NONE)
    elif name == "update" and collection.kind == "dict":
        containers.update(frame, collection, arguments.first, node)
        for keyword, value in arguments.keywords.items():
            containers.put(frame, collection, single(Constant(keyword, "str")), value)
    elif name in ("extend", "extendleft", "update", "symmetric_difference_update"):
        for value in arguments.values():
            containers.add(frame, collection, containers.elements(frame, value, node).marked(order))
    elif name in APPENDING or name == "add":
        added = arguments.values()[-1] if arguments.values() else NOTHING
        containers.add(frame, collection, (added if added.atoms else UNKNOWN.marked(added.marks)).marked(order))


def _read_dict(frame: Frame, collection: Collection, name: str, arguments: Arguments, node: nodes.Node) -> Value:
    if name in ("get", "pop", "setdefault"):
        found = containers.content(frame, collection, name=text_constant(arguments.first))
        default = arguments.get(1, "default") or (MAYBE_NONE if name == "get" else NOTHING)
        chosen_by = frame.derived(without(arguments.first.marks, Trait.IDENTITY), node)
        return join(found if found.atoms else UNKNOWN, widened(default)).marked(chosen_by)
    if name == "copy":
        copy = frame.new_collection("dict", node)
        containers.update(frame, copy, single(collection), node)
        return single(copy)
    if name not in ("keys", "values", "items", "popitem"):
        return MAYBE_NONE if name in MUTATING else UNKNOWN.marked(frame.deep_marks(single(collection)))
    keys, values = containers.content(frame, collection, keys=True), containers.content(frame, collection)
    if name == "keys":
        return containers.build(frame, "keys", node, keys)
    order = only(keys.marks, Trait.ORDER)
    if name == "values":
        return containers.build(frame, "list", node, values.marked(order))
    pair = items([keys.without(Trait.ORDER), values]).marked(order)
    return containers.build(frame, "keys", node, pair) if name == "items" else pair.with_marks(picked(order))
