"""Carries what is put into a collection back to where that collection came from."""

from determinism_lint.ir.origins import ELEMENT, VALUE, parents
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Value
from determinism_lint.resolve.domain.contexts import Frame
from determinism_lint.resolve.domain.facts import Edge, Link, Read


def add(frame: Frame, index: int, added: Value) -> None:
    """`added` describes the collection at `index` as if it held only the new content."""
    if not containers.is_worth_keeping(added):
        return
    heap, pending, seen = frame.heap, [(frame, index, added, False)], set()
    while pending:
        entry = owner, index, added, is_in_callee = pending.pop()
        if entry in seen:
            continue
        seen.add(entry)
        facts = owner.facts.get(index, ())
        cells = [fact.cell for fact in facts if type(fact) is Read]
        if owner.ops[index].code in ("name", "attribute") and cells:
            for cell in cells:
                heap.store(frame, cell, added)
        elif owner.ops[index].code != "constant":
            # Other calls share the frame of a callee, so only a cell from which it took its result changes.
            if not is_in_callee:
                heap.grow(frame, owner, index, added)
                pending += [(fact.frame, fact.source, added, False) for fact in facts if type(fact) is Link]
                if owner.ops[index].code == "parameter":
                    _hand_out(owner, index, added)
            callees = [fact.callee for fact in facts if type(fact) is Edge and fact.how == "call"]
            pending += [(callee, callee.code.graph.result, added, True) for callee in callees]
            for parent, key in parents(owner.ops, index):
                is_dict = key != ELEMENT and not containers.holds(owner.values[parent], "list", "tuple")
                place = key if is_dict and key != VALUE else None
                outer = added if key is None else containers.holding("dict" if is_dict else "list", added, place)
                pending += [(owner, parent, outer, is_in_callee)] if owner.ops[index].code != "attribute" else []


def _hand_out(frame: Frame, parameter: int, added: Value) -> None:
    known = frame.outputs.get(parameter, frozenset())
    if not added <= known:
        frame.outputs[parameter] = known | added
        for reader, at in frame.watchers.get(frame.code.graph.result, ()):
            frame.heap.wake(reader, at)
