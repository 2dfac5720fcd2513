"""Arithmetic and comparisons."""

from determinism_lint.analysis import classes, containers, text, times
from determinism_lint.analysis.facts import NumericUse
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import ORDERING, Trait, merged, only, picked, without
from determinism_lint.analysis.scopes import ProjectClass
from determinism_lint.analysis.values import (
    BARE_OBJECT,
    BOOL,
    FALSE,
    NONE,
    NOTHING,
    SCALARS,
    STR,
    TRUE,
    UNKNOWN,
    ZERO,
    Arguments,
    Constant,
    Items,
    Library,
    Package,
    Routine,
    Special,
    TypeAlias,
    Value,
    join,
    library_names,
    single,
    widened,
)
from determinism_lint.syntax import nodes

SET_OPERATORS = ("or", "and", "sub", "xor")
COMPARISON_METHODS = {
    "==": "__eq__", "!=": "__eq__", "<": "__lt__", "<=": "__le__", ">": "__gt__", ">=": "__ge__",
    "in": "__contains__", "not in": "__contains__",
}  # fmt: skip
NUMBERS = frozenset({"builtins.int()", "builtins.float()", "builtins.bool()"})
DURATION = "datetime.timedelta()"


def used_as_number(frame: Frame, value: Value, node: nodes.Node) -> None:
    for mark in only(value.marks, Trait.GENERATOR):
        if all(name.endswith(".random()") for name in library_names(value)) and len(value.atoms) == 1:
            frame.emit(NumericUse(node, mark))


def operate(frame: Frame, operator: str, left: Value, right: Value, node: nodes.Node) -> Value:
    left, right = frame.concrete(widened(left)), frame.concrete(widened(right))
    if operator == "mod" and left.atoms == STR.atoms:
        return text.as_text(frame, [left, right], node)
    if (moment := times.shifted(frame, operator, left, right, node)) is not None:
        return moment
    if left.marks or right.marks:
        used_as_number(frame, left, node)
        used_as_number(frame, right, node)
        times.meet(frame, operator, left, right, node)
    if (collection := _of_collections(frame, operator, left, right, node)) is not None:
        return collection
    marks = frame.derived(merged(left.marks, right.marks), node, None)
    if operator == "sub":
        marks = merged(marks, times.elapsed(left, right))
    if operator == "sub" and times.DATETIME in library_names(left) and times.DATETIME not in library_names(right):
        # The unknown operand may be a duration, and then the result is still the reading.
        return join(UNKNOWN, left).marked(marks)
    return _of_objects(frame, operator, left, right, node).marked(marks)


def compare(frame: Frame, operator: str, left: Value, right: Value, node: nodes.Node) -> Value:
    if operator in ("is", "is not"):
        same = _are_same(left, right)
        if same is None:
            return BOOL.marked(
                only(merged(left.marks, right.marks), Trait.IMPORTED, Trait.IMPORT_READ, Trait.REPLAYING)
            )
        return TRUE if same == (operator == "is") else FALSE
    if left == right == ZERO:
        return TRUE if operator in ("==", "<=", ">=") else FALSE
    owner, other = (right, left) if operator.endswith("in") else (left, right)
    classes.call_special(frame, owner, COMPARISON_METHODS[operator], Arguments([other]), node)
    if not left.marks and not right.marks and operator not in ("in", "not in"):
        return BOOL
    if operator in ("in", "not in"):
        marks = merged(left.marks, without(frame.deep_marks(right), *ORDERING))
        return BOOL.marked(frame.derived(without(marks, Trait.IDENTITY), node))
    used_as_number(frame, left, node)
    used_as_number(frame, right, node)
    times.meet(frame, operator, left, right, node)
    marks = picked(merged(left.marks, right.marks))
    if operator in ("==", "!=") and only(left.marks, Trait.IDENTITY) and only(right.marks, Trait.IDENTITY):
        marks = without(marks, Trait.IDENTITY)
    return BOOL.marked(frame.derived(marks, node, None))


def _are_same(left: Value, right: Value) -> bool | None:
    if right.atoms == (BARE_OBJECT,) and left.atoms:  # a sentinel
        return None if BARE_OBJECT in left.atoms or Special.UNKNOWN in left.atoms else False
    if len(right.atoms) != 1 or type(expected := right.atoms[0]) is not Constant or not left.atoms:
        return None
    if left.given and right == NONE:
        return False
    verdicts: set[bool | None] = set()
    for atom in left.atoms:
        if type(atom) is Constant:
            verdicts.add(atom == expected)
        else:
            is_module = type(atom) is Package or (type(atom) is Library and atom.name == "temporalio.workflow")
            verdicts.add(False if is_module or type(atom) is Routine else None)
    return verdicts.pop() if len(verdicts) == 1 else None


def _of_collections(frame: Frame, operator: str, left: Value, right: Value, node: nodes.Node) -> Value | None:
    both = join(left, right)
    if operator in SET_OPERATORS and containers.has_kind(both, "set", "keys"):
        sources = left if operator in ("sub", "and") else both
        return containers.build(frame, "set", node, containers.members(frame, sources, node))
    if operator == "or" and containers.has_kind(both, "dict"):
        union = frame.new_collection("dict", node)
        containers.update(frame, union, both, node)
        return single(union)
    if operator in ("add", "mul") and (
        containers.has_kind(both, "list") or any(type(atom) is Items for atom in both.atoms)
    ):
        sources = both.with_atoms(
            [atom for atom in both.atoms if type(atom) is not Library or atom.name not in NUMBERS]
        )
        return containers.build(frame, "list", node, containers.elements(frame, sources, node))
    return None


def _of_objects(frame: Frame, operator: str, left: Value, right: Value, node: nodes.Node) -> Value:
    if operator == "or" and any(isinstance(atom, ProjectClass | TypeAlias) for atom in left.atoms + right.atoms):
        return Value(join(left, right).atoms)
    result = NOTHING
    for value, other, method in ((left, right, f"__{operator}__"), (right, left, f"__r{operator}__")):
        result = join(result, classes.call_special(frame, value, method, Arguments([other]), node))
        for atom in value.atoms:
            if type(atom) is Library and not atom.name.startswith("builtins."):
                spelled = f"{atom.name}.{method}()"
                if (name := frame.catalog.canonical(spelled)) != spelled:
                    result = join(result, single(Library(name)))
    if result is not NOTHING:
        return result
    found_names = {*library_names(left), *library_names(right)}
    if "builtins.str()" in found_names:
        return STR
    if found_names == {times.DATETIME} or (DURATION in found_names and found_names <= {DURATION, *NUMBERS}):
        return single(Library(DURATION))
    is_numeric = (
        found_names and found_names <= NUMBERS and len(library_names(join(left, right))) == len(join(left, right).atoms)
    )
    return SCALARS["int"] if is_numeric else UNKNOWN
