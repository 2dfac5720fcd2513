"""Evaluates comparisons and `and`/`or`, and narrows a points-to set by the condition of its branch."""

from determinism_lint.ir.model import Op
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
    AbstractValue,
    Collection,
    Constant,
    Container,
    Library,
    Package,
    ValueSet,
)
from determinism_lint.resolve.domain.annotations import declared
from determinism_lint.resolve.domain.contexts import Class, Context, Function, Instance
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.value_sets import (
    ABSENT,
    BARE_OBJECT,
    BOOL,
    FALSE,
    GIVEN,
    MAYBE_NONE,
    NONE,
    NONES,
    NOTHING,
    TRUE,
    UNKNOWN,
    UNSET,
    VAGUE,
    ZERO,
    agreed,
    as_value,
    has_annotations,
    is_plain,
    one,
    text_of,
    truth,
    widened,
)
from determinism_lint.resolve.pruning import exact_types
from determinism_lint.resolve.python import functions, names

_ANNOTATED_AS = {"set": ("set",), "dict": ("dict",), "keywords": ("dict",), "any": ("list", "dict")}
_IS_NONE = {"is": FALSE, "is not": TRUE, "one of": FALSE}
# For each operand, Python runs the first of these methods. `total_ordering` derives an order from any other.
_ORDERS = ("__lt__", "__le__", "__gt__", "__ge__")
_METHODS = {
    "==": (("__eq__",), ("__eq__",)),
    "!=": (("__ne__", "__eq__"), ("__ne__", "__eq__")),
    "<": (("__lt__", *_ORDERS), ("__gt__",)),
    "<=": (("__le__", *_ORDERS), ("__ge__",)),
    ">": (("__gt__", *_ORDERS), ("__lt__",)),
    ">=": (("__ge__", *_ORDERS), ("__le__",)),
    **dict.fromkeys(["in", "not in"], ((), ("__contains__", "__iter__", "__getitem__"))),
}


def evaluate_compare(context: Context, op: Op) -> ValueSet:
    if op.name == "match":
        return BOOL
    left, right = context.values[op.inputs[0]], context.values[op.inputs[1]]
    if op.name == "match class":
        return FALSE if exact_types.is_instance(context, op.inputs[0], right) is False else BOOL
    if op.name == "instance of":
        classes = containers.row([context.values[each] for each in op.inputs[1:]])
        return as_value(exact_types.is_instance(context, op.inputs[0], classes))
    is_none_test = right == NONE and op.name in _IS_NONE and len(op.inputs) == 2
    if is_none_test and exact_types.cannot_be_none(context, op.inputs[0]):
        return _IS_NONE[op.name]
    listed = _listed_options(context, op)
    verdict = _verdict(op.name, left, right) if listed is None else _membership(op.name, left, listed)
    if verdict is not None:
        return as_value(verdict)
    if op.name in _METHODS and not (is_plain(left) and is_plain(right)):
        first, second = op.inputs[:2]
        own, reflected = _METHODS[op.name]
        # The other operand is asked where the first cannot answer.
        if not functions.call_implicit(context, first, own, second):
            functions.call_implicit(context, second, reflected, first)
    return BOOL


def _listed_options(context: Context, op: Op) -> list[ValueSet] | None:
    """Returns the options that are written out in `x in (a, b)` or `case a | b`, and None for other comparisons."""
    if op.name == "one of":
        return [context.values[each] for each in op.inputs[1:]]
    right = context.ops[op.inputs[1]]
    if op.name.endswith("in") and right.code == "display" and not any(right.labels):
        return [context.values[each] for each in right.inputs]
    return None


def _membership(operator: str, value: ValueSet, options: list[ValueSet]) -> bool | None:
    found = {_verdict("is" if each == NONE else "==", value, each) for each in options}
    if True in found:
        return operator != "not in"
    return None if None in found else operator == "not in"


def evaluate_either(context: Context, op: Op) -> ValueSet:
    values = context.values
    stops_on = op.name == "or"
    left, right, block = op.inputs
    known = truth(values[left])
    if known is stops_on:
        return values[left]
    second = values[right] if values[block] else NOTHING
    # `unknown or True` is true, whichever operand it is.
    if known is not None or second == (TRUE if stops_on else FALSE):
        return second
    return (values[left] - NONES if stops_on else values[left] - GIVEN) | second


def evaluate_narrow(context: Context, op: Op) -> ValueSet:
    value, stated = context.values[op.inputs[0]], declared(op.type, context.code)
    if has_annotations(stated) and not is_plain(value) and any(type(kind) is Instance for kind in value):
        named = [one(Class(kind.scope) if type(kind) is Instance else kind) for kind in names.concrete(context, stated)]
        value = frozenset([kind for kind in value if exact_types.is_one_of(kind, named) is not (op.name == "other")])
        if value <= ABSENT | UNSET:  # None of its objects gets here.
            return UNSET
    return _narrowed(value, op.name, stated)


@memoised
def _narrowed(value: ValueSet, how: str, stated: ValueSet) -> ValueSet:
    if how == "present":
        return value - NONES or (UNSET if value >= MAYBE_NONE else NOTHING)
    collections = {kind.collection for kind in containers.containers_in(stated)}
    if how == "other":  # Among collections only sets matter to a rule, so only those are ruled out.
        sets = [kind for kind in containers.containers_in(value) if kind.collection == "set" and "set" in collections]
        return value.difference(sets) or UNSET
    kept = frozenset([kind for kind in value - NONES - VAGUE if _may_be(kind, stated, collections)])
    return kept | stated if not kept - GIVEN or not value.isdisjoint(UNKNOWN) else kept


def _may_be(kind: AbstractValue, stated: ValueSet, collections: set[Collection]) -> bool:
    if not is_plain(stated) or stated >= UNKNOWN or kind in GIVEN:
        return not containers.holds(one(kind), "set") or "set" in collections
    if type(kind) is Container:
        return "iterator" in collections or not collections.isdisjoint(_ANNOTATED_AS.get(kind.collection, ("list",)))
    return widened(one(kind)) <= stated


@memoised
def _verdict(operator: str, left: ValueSet, right: ValueSet) -> bool | None:
    """Returns the outcome of a comparison, or None if it may be either."""
    same: bool | None = None
    if operator in ("is", "is not", "==", "!=") and _are_members(left, right):
        same = left - GIVEN == right - GIVEN
    elif operator in ("is", "is not"):
        same = _are_same(left, right)
    elif left == right == ZERO:
        return operator in ("==", "<=", ">=")
    elif operator in ("==", "!=") and all(type(kind) is Constant and kind.is_sure for kind in left | right):
        is_text = text_of(left) is not None and text_of(right) is not None
        same = left == right if is_text else None
    elif operator in ("in", "not in") and (key := text_of(left)) is not None and right:
        same = agreed({containers.must_have(right, key), containers.may_have(right, key)})
    return None if same is None else same == (operator in ("is", "==", "in"))


def _are_members(*sides: ValueSet) -> bool:
    """Tells whether each side is one member of an enumeration."""
    return all(len(side - GIVEN) == 1 and all(kind.general is not kind for kind in side - GIVEN) for side in sides)


def _are_same(left: ValueSet, right: ValueSet) -> bool | None:
    if right == one(BARE_OBJECT) and left:  # It is a sentinel.
        return None if BARE_OBJECT in left or not left.isdisjoint(VAGUE) else False
    if right not in (NONE, TRUE, FALSE) or not left - GIVEN:
        return None
    if right == NONE and left >= GIVEN and left.isdisjoint(NONES):
        return False
    verdicts: set[bool | None] = set()
    for kind in left - GIVEN:
        is_known = type(kind) in (Constant, Package, Function) or kind == Library("temporalio.workflow")
        verdicts.add(kind in right if is_known else None)
    return agreed(verdicts)
