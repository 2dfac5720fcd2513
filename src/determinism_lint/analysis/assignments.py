"""Assignment to names, attributes and items."""

from determinism_lint.analysis import attributes, classes, conditions, containers, operators
from determinism_lint.analysis.annotations import annotated
from determinism_lint.analysis.facts import Write
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import Trait, only, picked, without
from determinism_lint.analysis.values import NONES, NOTHING, STR, Arguments, Collection, Instance, Typed, Value, widened
from determinism_lint.syntax import nodes


def assign(frame: Frame, target: nodes.Expression, value: Value) -> None:
    if isinstance(target, nodes.Name):
        _assign_name(frame, target, conditions.controlled(frame, value))
    elif isinstance(target, nodes.Attribute):
        attributes.set_attribute(
            frame, frame.evaluate(target.value), target.name, conditions.controlled(frame, value), target
        )
    elif isinstance(target, nodes.Subscript):
        _assign_item(frame, target, conditions.controlled(frame, value))
    elif isinstance(target, nodes.Starred):
        assign(frame, target.value, containers.build(frame, "list", target, value))
    elif isinstance(target, nodes.Display):
        has_rest = any(isinstance(item, nodes.Starred) for item in target.items)
        count = len(target.items)
        parts = (
            [containers.one_element(frame, value, target)] * count
            if has_rest
            else containers.unpack(frame, value, count, target)
        )
        for item, part in zip(target.items, parts, strict=True):
            assign(frame, item, part)


def run_assign(frame: Frame, node: nodes.Assign) -> None:
    if node.value is None:
        return
    value, first = frame.evaluate(node.value), node.targets[0]
    if node.annotation and isinstance(first, nodes.Attribute):
        for atom in frame.evaluate(first.value).atoms:
            if type(atom) is Instance:
                atom.declared.setdefault(first.name, Typed(node.annotation, frame.scope))
        if not all(atom in NONES for atom in value.atoms):
            value = annotated(value, node.annotation, frame.scope)
    elif node.annotation:
        value = annotated(value, node.annotation, frame.scope)
    for target in node.targets:
        assign(frame, target, value)


def run_augmented_assign(frame: Frame, node: nodes.AugmentedAssign) -> None:
    current, operand = frame.concrete(frame.evaluate(node.target)), frame.evaluate(node.value)
    collections = [atom for atom in current.atoms if type(atom) is Collection]
    for collection in collections:
        containers.changed(frame, collection, node.target, "append" if collection.kind == "list" else "change", node)
        if collection.kind == "dict":
            containers.update(frame, collection, operand, node)
        elif node.operator in ("add", "or", "xor"):
            added = containers.elements(frame, operand, node.value)
            containers.add(frame, collection, added.marked(containers.loop_order(frame, collection, node.target)))
    if not collections:
        value = operators.operate(frame, node.operator, current, operand, node)
        if value.atoms == STR.atoms and isinstance(node.target, nodes.Name | nodes.Attribute):
            value = value.marked(picked(tuple([mark for loop in frame.loops for mark in loop.order])))
        assign(frame, node.target, value)


def delete(frame: Frame, target: nodes.Expression) -> None:
    if isinstance(target, nodes.Display):
        for item in target.items:
            delete(frame, item)
    elif isinstance(target, nodes.Subscript):
        frame.evaluate(target.index)
        for atom in frame.concrete(frame.evaluate(target.value)).atoms:
            if type(atom) is Collection:
                containers.changed(frame, atom, target.value, "change", target)
    elif isinstance(target, nodes.Attribute):
        attributes.set_attribute(frame, frame.evaluate(target.value), target.name, NOTHING, target)


def _assign_name(frame: Frame, target: nodes.Name, value: Value) -> None:
    name, declared = target.id, frame.declared.get(target.id)
    if declared is None:
        frame.bind(name, value)
        return
    scope = frame.scope.top
    if declared == "nonlocal":
        scope = frame.scope
        while scope.parent and not (scope.function and name in scope.function.local_names):
            scope = scope.parent
    frame.let_go([value], target)
    frame.machine.grow((scope.rebound if scope.activation else scope.stored)[name], widened(value))
    if frame.in_run:
        frame.emit(Write(target, scope, target, "store"))


def _assign_item(frame: Frame, target: nodes.Subscript, value: Value) -> None:
    owner, key = frame.concrete(frame.evaluate(target.value)), frame.evaluate(target.index)
    for atom in owner.atoms:
        if type(atom) is Collection:
            # Only the keys of a dict that starts here are evidently new.
            order = containers.loop_order(frame, atom, target.value) if atom.creator is frame.activation else ()
            containers.changed(frame, atom, target.value, "store", target)
            containers.put(frame, atom, key.marked(only(order, Trait.ORDER)), value)
        elif type(atom) is Instance and (
            method := classes.special_method(frame, atom, atom.cls, ("__setitem__",), target)
        ):
            frame.call(method, Arguments([key, value]), target)
        elif atom not in NONES:
            frame.escape(without(key.marks, *containers.HIDDEN_BY_HASHING) + frame.deep_marks(value), "unknown", target)
            if frame.in_run and frame.is_workflow_state(target.value):
                frame.emit(Write(target, frame.machine.workflow, target.value, "store"))
