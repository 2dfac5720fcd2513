"""Carries what is put into a collection back to the variables, arguments and heap locations that it came from."""

from collections.abc import Iterator

from determinism_lint.ir.origins import ELEMENT, VALUE, parents
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import ValueSet
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import CallEdge, Link, Read


def add(context: Context, index: int, added: ValueSet) -> None:
    """Adds content to the collection at `index`. `added` describes that collection as if it held nothing else."""
    if not containers.is_worth_keeping(added):
        return
    heap = context.heap
    pending, seen = [(context, index, added, False)], set()
    while pending:
        entry = owner, index, added, is_in_callee = pending.pop()
        if entry in seen:
            continue
        seen.add(entry)
        facts, code = owner.facts.get(index, ()), owner.ops[index].code
        locations = [fact.location for fact in facts if type(fact) is Read]
        if code in ("name", "attribute") and locations:
            for location in locations:
                heap.store(context, location, added)
        elif code != "constant":
            # Other calls share the context of a callee, so only a heap location from which it took its result changes.
            if not is_in_callee:
                heap.grow(context, owner, index, added)
                pending += [(fact.context, fact.source, added, False) for fact in facts if type(fact) is Link]
                if code == "parameter":
                    _hand_out(owner, index, added)
            callees = [fact.callee for fact in facts if type(fact) is CallEdge and fact.how == "call"]
            pending += [(callee, callee.code.graph.result, added, True) for callee in callees]
            if code != "attribute":
                pending += [(owner, *change, is_in_callee) for change in _in_parents(owner, index, added)]


def _in_parents(context: Context, index: int, added: ValueSet) -> Iterator[tuple[int, ValueSet]]:
    """Yields each value that is or holds the changed collection, with what the change adds to it."""
    for parent, key in parents(context.ops, index):
        if key is None:
            yield parent, added
        elif key == ELEMENT or containers.holds(context.values[parent], "list", "tuple"):
            yield parent, containers.holding("list", added, None)
        else:
            yield parent, containers.holding("dict", added, None if key == VALUE else key)


def _hand_out(context: Context, parameter: int, added: ValueSet) -> None:
    known = context.outputs.get(parameter, frozenset())
    if not added <= known:
        context.outputs[parameter] = known | added
        for reader, at in context.watchers.get(context.code.graph.result, ()):
            context.heap.wake(reader, at)
