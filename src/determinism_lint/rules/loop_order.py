"""Finds what a loop leaves behind that shows the order of its turns, such as a list that each turn appends to."""

from collections.abc import Iterator

from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges_at_methods import ADDING_IN_ORDER, LOOKING_UP
from determinism_lint.flow.program import has_fact
from determinism_lint.ir.model import ENTRY
from determinism_lint.ir.origins import dependencies, is_inside, lineage
from determinism_lint.ir.queries import is_local, worked_on
from determinism_lint.ir.views import LoopBody, Phi
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import CallEdge
from determinism_lint.resolve.domain.value_sets import STR

# These label a sequence in the order of a set, a dict whose keys are in it, and a value that such an order chose.
ORDER, KEY_ORDER, PICKED = "order", "key order", "picked"
BY_LOOP = "in order"
"""An edge with this option comes from a loop, and its detail is the label of its target."""
_SELF = 1


def left_by_loop(context: Context, loop: int) -> Iterator[FlowEdge]:
    """Yields the edges from the body of a loop. The body of a callback, as for `map`, is its entry."""
    ops = context.ops
    for at, op in enumerate(ops):
        if op.code == "phi" and loop != ENTRY and _keeps_one_element(context, at, loop):
            yield _edge(context, at, at, PICKED)
        if at <= loop or not context.values[op.block] or not is_inside(ops, op.block, loop):
            continue
        if label := _filling(context, at):
            filled = worked_on(ops, at)
            if _is_common_to_turns(context, filled, loop) and (label == ORDER or is_local(ops, filled)):
                yield _edge(context, at, filled, label, is_change=True)
        elif op.is_augmented and context.values[at] == STR:
            yield _edge(context, at, at, PICKED)
        yield from _left_by_methods(context, at, loop)


def _edge(context: Context, at: int, target: int, label: str, is_change: bool = False) -> FlowEdge:
    return FlowEdge("derived", context, at, target, detail=label, option=BY_LOOP, is_change=is_change)


def _left_by_methods(context: Context, at: int, loop: int) -> Iterator[FlowEdge]:
    """Yields the edges to the lists of `self` that a method adds to, if each turn calls it on the same object."""
    callees = [fact.callee for fact in context.facts.get(at, ()) if type(fact) is CallEdge and fact.how == "call"]
    if not callees or not context.ops[at].name or _is_per_turn(context, worked_on(context.ops, at), loop):
        return
    for callee in callees:
        for adding in (each for each in range(len(callee.ops)) if _filling(callee, each) == ORDER):
            filled = worked_on(callee.ops, adding)
            if callee.ops[filled].code == "attribute" and _SELF in lineage(callee.ops, filled):
                yield _edge(callee, adding, filled, ORDER, is_change=True)


def _is_per_turn(context: Context, index: int, loop: int) -> bool:
    return loop != ENTRY and LoopBody(context.ops, loop).element in dependencies(context.ops, (index,))


def _is_common_to_turns(context: Context, collection: int, loop: int) -> bool:
    """Tells whether all turns add to one collection, and none makes its own or chooses it by its element."""
    for each in lineage(context.ops, collection):
        op = context.ops[each]
        is_fresh = each > loop and op.code in ("display", "dict", "call") and op.name not in LOOKING_UP
        if is_fresh or (op.code in ("item", "call", "each") and _is_per_turn(context, each, loop)):
            return False
    return True


def _filling(context: Context, at: int) -> str | None:
    """Returns the label of the collection that an operation adds to, if that keeps an order."""
    op = context.ops[at]
    is_added = op.code in ("append", "set-item") or (op.code == "call" and op.name in ADDING_IN_ORDER)
    if not is_added and not (op.is_augmented and containers.containers_in(context.values[at])):
        return None
    owner = context.values[worked_on(context.ops, at)]
    if not context.values[op.block] or containers.holds(owner, "set") or has_fact(context, at, CallEdge):
        return None
    is_keyed = op.code == "set-item" or op.name in ("update", "setdefault") or containers.holds(owner, "dict")
    return KEY_ORDER if is_keyed else ORDER


def _keeps_one_element(context: Context, at: int, loop: int) -> bool:
    """Tells whether a variable or the result keeps the element of the turn that left the loop, or of the last one."""
    ops = context.ops
    if is_inside(ops, ops[at].block, loop):
        return False
    element = LoopBody(ops, loop).element
    for value, block in Phi(ops, at).choices:
        found = dependencies(ops, (value,)) if context.values[block] and is_inside(ops, block, loop) else ()
        is_of_every_turn = value == element or ops[value].block == loop
        if element in found and (ops[at].name != "carried" or (is_of_every_turn and at not in found)):
            return True
    return False
