"""Arithmetic on numbers, texts, collections and objects."""

from determinism_lint.ir.model import Op
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
    ABSENT,
    INT,
    NOTHING,
    NUMBERS,
    STR,
    UNKNOWN,
    UNSET,
    VAGUE,
    Library,
    ValueSet,
    is_plain,
    library_names,
    one,
    ordered,
    widened,
)
from determinism_lint.resolve.domain.contexts import Class, Context
from determinism_lint.resolve.models import times
from determinism_lint.resolve.python import changes, container_ops, functions, names

SET_OPERATORS = ("or", "and", "sub", "xor")
_UNARY_METHODS = ("__neg__", "__invert__", "__pos__")


def evaluate_binary(context: Context, op: Op) -> ValueSet:
    left, right = (widened(context.values[each]) for each in op.inputs)
    both = left | right
    if op.name == "mod" and left == STR:
        is_listed = context.ops[op.inputs[1]].code == "display"
        for each in context.ops[op.inputs[1]].inputs if is_listed else op.inputs[1:]:
            functions.call_implicit(context, each, ("__str__", "__repr__"))
    if containers.containers_in(both) and (collection := _of_collections(context, op, left, both)):
        return collection
    if op.name == "merge":
        return containers.holding("dict", UNKNOWN)
    found = (
        NOTHING
        if is_plain(both)
        else _of_objects(context, op, names.concrete(context, left), names.concrete(context, right))
    )
    if op.name == "truediv" and both >= STR and not found:
        return one(Library("pathlib.Path()"))  # nothing else is divided by a text
    return found or (STR if both >= STR else INT if both <= NUMBERS else UNSET if both <= UNSET | NUMBERS else UNKNOWN)


def evaluate_unary(context: Context, op: Op) -> ValueSet:
    return functions.call_implicit(context, op.inputs[0], _UNARY_METHODS) or widened(context.values[op.inputs[0]])


def _of_collections(context: Context, op: Op, left: ValueSet, both: ValueSet) -> ValueSet:
    operator, result = op.name, NOTHING
    if operator in SET_OPERATORS and containers.holds(both, "set", "keys"):
        result = containers.holding("set", containers.elements(left if operator in ("sub", "and") else both))
    elif operator == "merge" or (operator == "or" and containers.holds(both, *containers.MAPPINGS)):
        result = containers.merged(both)
    elif operator in ("add", "mul") and containers.holds(both, "list", "tuple", "iterator"):
        added = container_ops.elements(context, op.inputs[1]) if operator == "add" else NOTHING
        result = containers.holding("list", containers.elements(left - NUMBERS) | added)
    if op.number and result and not (containers.containers_in(left) and containers.is_frozen(left)):
        changes.add(context, op.inputs[0], result)
    return result


def _of_objects(context: Context, op: Op, left: ValueSet, right: ValueSet) -> ValueSet:
    operator, (first, second) = op.name, op.inputs
    if moment := times.shifted(operator, left, right):
        return moment
    if operator == "or" and any(type(kind) is Class for kind in left | right):
        return left | right
    found, catalog = NOTHING, context.heap.project.catalog
    for value, own, other, method in (
        (left, first, second, f"__{operator}__"),
        (right, second, first, f"__r{operator}__"),
    ):
        in_place = [f"__i{operator}__"] if op.number and own == first else []
        found |= functions.call_special(context, own, (*in_place, method), other, how="callback")
        for kind in ordered(value):
            if (
                type(kind) is Library
                and (name := catalog.canonical(f"{kind.name}.{method}()")) != f"{kind.name}.{method}()"
            ):
                found |= one(Library(name))
    libraries = {*library_names(left), *library_names(right)}
    if operator == "sub" and times.DATETIME in library_names(left) and times.DATETIME not in library_names(right):
        return left - ABSENT | UNKNOWN  # the unknown operand may be a duration
    is_duration = libraries == {times.DATETIME} or (libraries == {times.DURATION} and (left | right).isdisjoint(VAGUE))
    return found or (one(Library(times.DURATION)) if is_duration else NOTHING)
