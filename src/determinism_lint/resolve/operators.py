"""Arithmetic, comparisons, and what a condition tells about a value."""

from determinism_lint.graph.model import Op
from determinism_lint.resolve import changes, containers, functions, holders, names, times
from determinism_lint.resolve.annotations import declared
from determinism_lint.resolve.frames import Class, Frame, Function
from determinism_lint.resolve.kinds import (
    ABSENT,
    BARE_OBJECT,
    BOOL,
    FALSE,
    GIVEN,
    INT,
    MAYBE_NONE,
    NONE,
    NONES,
    NOTHING,
    NUMBERS,
    STR,
    TRUE,
    UNKNOWN,
    UNSET,
    VAGUE,
    ZERO,
    Collection,
    Constant,
    Holder,
    Kind,
    Library,
    Package,
    Value,
    is_plain,
    library_names,
    one,
    ordered,
    text_of,
    truth,
    widened,
)
from determinism_lint.resolve.memos import memoised

SET_OPERATORS = ("or", "and", "sub", "xor")
_UNARY_METHODS = ("__neg__", "__invert__", "__pos__")
# For each operand, the methods of which Python runs the first. `total_ordering` derives an order from any other.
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


def evaluate_binary(frame: Frame, op: Op) -> Value:
    left, right = (widened(frame.values[each]) for each in op.inputs)
    both = left | right
    if op.name == "mod" and left == STR:
        is_listed = frame.ops[op.inputs[1]].code == "display"
        for each in frame.ops[op.inputs[1]].inputs if is_listed else op.inputs[1:]:
            functions.call_implicit(frame, each, ("__str__", "__repr__"))
    if holders.holders(both) and (collection := _of_collections(frame, op, left, both)):
        return collection
    if op.name == "merge":
        return holders.holding("dict", UNKNOWN)
    found = (
        NOTHING if is_plain(both) else _of_objects(frame, op, names.concrete(frame, left), names.concrete(frame, right))
    )
    return found or (STR if both >= STR else INT if both <= NUMBERS else UNSET if both <= UNSET | NUMBERS else UNKNOWN)


def evaluate_unary(frame: Frame, op: Op) -> Value:
    if op.name:
        return UNKNOWN
    return functions.call_implicit(frame, op.inputs[0], _UNARY_METHODS) or widened(frame.values[op.inputs[0]])


def evaluate_compare(frame: Frame, op: Op) -> Value:
    if op.name == "match":
        return BOOL
    left, right = frame.values[op.inputs[0]], frame.values[op.inputs[1]]
    verdict = _verdict(op.name, left, right)
    listing = op if op.name == "one of" else frame.ops[op.inputs[1]]
    if op.name == "one of" or (op.name.endswith("in") and listing.code == "display" and not any(listing.labels)):
        found = {_verdict("==", left, frame.values[each]) for each in listing.inputs[listing is op :]}
        verdict = None if None in found and True not in found else (True in found) != (op.name == "not in")
    if verdict is not None:
        return TRUE if verdict else FALSE
    if op.name in _METHODS and not (is_plain(left) and is_plain(right)):
        first, second = op.inputs[:2]
        own, reflected = _METHODS[op.name]
        # The other operand is asked where the first cannot answer.
        if not functions.call_implicit(frame, first, own, second):
            functions.call_implicit(frame, second, reflected, first)
    return BOOL


def evaluate_either(frame: Frame, op: Op) -> Value:
    values, stops_on = frame.values, op.name == "or"
    left, right, block = op.inputs
    known = truth(values[left])
    if known is stops_on:
        return values[left]
    second = values[right] if values[block] else NOTHING
    # `unknown or True` is true, whichever operand it is.
    if known is not None or second == (TRUE if stops_on else FALSE):
        return second
    return (values[left] - NONES if stops_on else values[left] - GIVEN) | second


def evaluate_narrow(frame: Frame, op: Op) -> Value:
    return _narrowed(frame.values[op.inputs[0]], op.name, declared(op.type, frame.code))


@memoised
def _narrowed(value: Value, how: str, stated: Value) -> Value:
    if how == "present":
        return value - NONES or (UNSET if value >= MAYBE_NONE else NOTHING)
    collections = {kind.collection for kind in holders.holders(stated)}
    if how == "other":  # of collections only a set matters, and only those that the test names are ruled out
        return frozenset([kind for kind in value if not ("set" in collections and _is_set(kind))]) or UNSET
    kept = frozenset([kind for kind in value - NONES - VAGUE if _may_be(kind, stated, collections)])
    return kept | stated if not kept - GIVEN or not value.isdisjoint(UNKNOWN) else kept


def _is_set(kind: Kind) -> bool:
    return type(kind) is Holder and kind.collection == "set"


def _may_be(kind: Kind, stated: Value, collections: set[Collection]) -> bool:
    if not is_plain(stated) or stated >= UNKNOWN or kind in GIVEN:
        return not _is_set(kind) or "set" in collections
    if type(kind) is Holder:
        is_mapping = kind.collection in holders.MAPPINGS
        family = (
            {"set"}
            if _is_set(kind)
            else {"dict"}
            if is_mapping
            else {"list", "dict"}
            if kind.collection == "any"
            else {"list"}
        )
        return "iterator" in collections or not collections.isdisjoint(family)
    return widened(one(kind)) <= stated


@memoised
def _verdict(operator: str, left: Value, right: Value) -> bool | None:
    """None where it may be either."""
    same: bool | None = None
    if (
        operator in ("is", "is not", "==", "!=")
        and len(members := (left | right) - GIVEN) <= 2
        and _are_members(left, right)
    ):
        same = len(members) == 1
    elif operator in ("is", "is not"):
        same = _are_same(left, right)
    elif left == right == ZERO:
        return operator in ("==", "<=", ">=")
    elif operator in ("==", "!=") and all(type(kind) is Constant and kind.is_sure for kind in left | right):
        is_text = text_of(left) is not None and text_of(right) is not None
        same = left == right if is_text else None
    elif operator in ("in", "not in") and (key := text_of(left)) is not None and right:
        same = True if holders.must_have(right, key) else None if holders.may_have(right, key) else False
    return None if same is None else same == (operator in ("is", "==", "in"))


def _are_members(*sides: Value) -> bool:
    """Each is one member of an enumeration."""
    return all(len(side - GIVEN) == 1 and all(kind.general is not kind for kind in side - GIVEN) for side in sides)


def _are_same(left: Value, right: Value) -> bool | None:
    if right == one(BARE_OBJECT) and left:  # a sentinel
        return None if BARE_OBJECT in left or not left.isdisjoint(VAGUE) else False
    if right not in (NONE, TRUE, FALSE) or not left - GIVEN:
        return None
    if right == NONE and left >= GIVEN and left.isdisjoint(NONES):
        return False
    verdicts: set[bool | None] = set()
    for kind in left - GIVEN:
        is_module = type(kind) is Package or kind == Library("temporalio.workflow")
        verdicts.add(
            kind in right if type(kind) is Constant else False if is_module or type(kind) is Function else None
        )
    return verdicts.pop() if len(verdicts) == 1 else None


def _of_collections(frame: Frame, op: Op, left: Value, both: Value) -> Value:
    operator, result = op.name, NOTHING
    if operator in SET_OPERATORS and holders.holds(both, "set", "keys"):
        result = holders.holding("set", holders.elements(left if operator in ("sub", "and") else both))
    elif operator == "merge" or (operator == "or" and holders.holds(both, *holders.MAPPINGS)):
        result = holders.merged(both)
    elif operator in ("add", "mul") and holders.holds(both, "list", "tuple", "iterator"):
        added = containers.elements(frame, op.inputs[1]) if operator == "add" else NOTHING
        result = holders.holding("list", holders.elements(left - NUMBERS) | added)
    if op.number and result:
        changes.add(frame, op.inputs[0], result)
    return result


def _of_objects(frame: Frame, op: Op, left: Value, right: Value) -> Value:
    operator, (first, second) = op.name, op.inputs
    if moment := times.shifted(operator, left, right):
        return moment
    if operator == "or" and any(type(kind) is Class for kind in left | right):
        return left | right
    found, catalog = NOTHING, frame.heap.project.catalog
    for value, own, other, method in (
        (left, first, second, f"__{operator}__"),
        (right, second, first, f"__r{operator}__"),
    ):
        in_place = [f"__i{operator}__"] if op.number and own == first else []
        found |= functions.call_special(frame, own, (*in_place, method), other, how="callback")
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
