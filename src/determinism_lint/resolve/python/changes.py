"""Carries what is put into a collection back to where that collection came from."""

from determinism_lint.ir.origins import ELEMENT, VALUE, parents
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import ValueSet
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import CallEdge, Link, Read


def add(context: Context, index: int, added: ValueSet) -> None:
    """`added` describes the collection at `index` as if it held only the new content."""
    if not containers.is_worth_keeping(added):
        return
    heap, pending, seen = context.heap, [(context, index, added, False)], set()
    while pending:
        entry = owner, index, added, is_in_callee = pending.pop()
        if entry in seen:
            continue
        seen.add(entry)
        facts = owner.facts.get(index, ())
        locations = [fact.location for fact in facts if type(fact) is Read]
        if owner.ops[index].code in ("name", "attribute") and locations:
            for location in locations:
                heap.store(context, location, added)
        elif owner.ops[index].code != "constant":
            # Other calls share the context of a callee, so only a heap location from which it took its result changes.
            if not is_in_callee:
                heap.grow(context, owner, index, added)
                pending += [(fact.context, fact.source, added, False) for fact in facts if type(fact) is Link]
                if owner.ops[index].code == "parameter":
                    _hand_out(owner, index, added)
            callees = [fact.callee for fact in facts if type(fact) is CallEdge and fact.how == "call"]
            pending += [(callee, callee.code.graph.result, added, True) for callee in callees]
            for parent, key in parents(owner.ops, index):
                is_dict = key != ELEMENT and not containers.holds(owner.values[parent], "list", "tuple")
                place = key if is_dict and key != VALUE else None
                outer = added if key is None else containers.holding("dict" if is_dict else "list", added, place)
                pending += [(owner, parent, outer, is_in_callee)] if owner.ops[index].code != "attribute" else []


def _hand_out(context: Context, parameter: int, added: ValueSet) -> None:
    known = context.outputs.get(parameter, frozenset())
    if not added <= known:
        context.outputs[parameter] = known | added
        for reader, at in context.watchers.get(context.code.graph.result, ()):
            context.heap.wake(reader, at)
