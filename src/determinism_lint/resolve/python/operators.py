"""Evaluates arithmetic on numbers, strings, collections and objects."""

from determinism_lint.ir.model import Op
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Library, ValueSet
from determinism_lint.resolve.domain.contexts import Class, Context
from determinism_lint.resolve.domain.value_sets import (
    ABSENT,
    INT,
    NOTHING,
    NUMBERS,
    STR,
    UNKNOWN,
    UNSET,
    VAGUE,
    is_plain,
    library_names,
    one,
    widened,
)
from determinism_lint.resolve.models import times
from determinism_lint.resolve.python import changes, container_ops, functions, names

SET_OPERATORS = ("or", "and", "sub", "xor")
_UNARY_METHODS = ("__neg__", "__invert__", "__pos__")


def evaluate_binary(context: Context, op: Op) -> ValueSet:
    left, right = (widened(context.values[each]) for each in op.inputs)
    both = left | right
    if op.name == "mod" and left == STR:
        operand = context.ops[op.inputs[1]]
        formatted = operand.inputs if operand.code == "display" else op.inputs[1:]
        for each in formatted:
            functions.call_implicit(context, each, ("__str__", "__repr__"))
    if containers.containers_in(both) and (collection := _of_collections(context, op, left, both)):
        return collection
    if op.name == "merge":
        return containers.holding("dict", UNKNOWN)
    if not is_plain(both) and (found := _of_objects(context, op, left, right)):
        return found
    if both >= STR:  # Only a path is divided by a text.
        return one(Library("pathlib.Path()")) if op.name == "truediv" else STR
    if both <= NUMBERS:
        return INT
    return UNSET if both <= UNSET | NUMBERS else UNKNOWN


def evaluate_unary(context: Context, op: Op) -> ValueSet:
    return functions.call_implicit(context, op.inputs[0], _UNARY_METHODS) or widened(context.values[op.inputs[0]])


def _of_collections(context: Context, op: Op, left: ValueSet, both: ValueSet) -> ValueSet:
    operator = op.name
    result = NOTHING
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
    operator = op.name
    left, right = names.concrete(context, left), names.concrete(context, right)
    if moment := times.shifted(operator, left, right):
        return moment
    if operator == "or" and any(type(kind) is Class for kind in left | right):
        return left | right
    found = _by_method(context, op, left, f"__{operator}__", *op.inputs)
    found |= _by_method(context, op, right, f"__r{operator}__", *reversed(op.inputs))
    libraries = {*library_names(left), *library_names(right)}
    if operator == "sub" and times.DATETIME in library_names(left) and times.DATETIME not in library_names(right):
        return left - ABSENT | UNKNOWN  # The unknown operand may be a duration.
    is_duration = libraries == {times.DATETIME} or (libraries == {times.DURATION} and (left | right).isdisjoint(VAGUE))
    return found or (one(Library(times.DURATION)) if is_duration else NOTHING)


def _by_method(context: Context, op: Op, value: ValueSet, method: str, own: int, other: int) -> ValueSet:
    """Returns what one operand's method gives, be it the project's or one whose result the catalog names."""
    options = (f"__i{op.name}__", method) if op.number and own == op.inputs[0] else (method,)
    found = functions.call_special(context, own, options, other, how="callback")
    for result in [f"{name}.{method}()" for name in library_names(value)]:
        if (known := context.catalog.canonical(result)) != result:
            found |= one(Library(known))
    return found
