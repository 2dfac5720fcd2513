"""Finds the attributes that keep a constructor's constant, and so decide branches, as in `Backoff(jitter=False)`."""

import re
from collections.abc import Iterator

from determinism_lint.ir.files import Code
from determinism_lint.ir.model import ENTRY
from determinism_lint.ir.origins import VALUE, called_name
from determinism_lint.ir.read_set import Mention
from determinism_lint.resolve.domain.abstract_values import ValueSet
from determinism_lint.resolve.domain.contexts import Argument, ClassScope, Context, HeapLocation, Instance
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.value_sets import GIVEN, MAYBE_NONE, VAGUE, widened
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.search import ASSIGNED, assignments_to, codes_in, is_self

_OPENED = "opened up"
_COMPARISONS = ("is", "is not", "==", "!=", "in", "not in", "one of", "instance of", "match class", "match")
# A read of the attribute itself is neither a call, nor a part of it, nor an assignment.
_READ_AS_A_WHOLE = r"\b(?!\s*(?:[.(\[]|=[^=]))"


@memoised
def is_tested(scope: ClassScope, attribute: str, comparisons: tuple[str, ...] = _COMPARISONS) -> bool:
    """Tells whether the class's own code branches on the attribute: on its truth, or on one of the comparisons."""
    methods = _methods_with(scope, attribute, _READ_AS_A_WHOLE)
    return any(attribute in _tested_attributes(code, comparisons) for code in methods)


def _methods_with(scope: ClassScope, attribute: str, after: str) -> Iterator[Code]:
    mention = Mention(attribute, after, r".*\bself\.")
    return (code for each in scope.order for unit in each.body.mentioning(mention) for code in codes_in(unit.code))


def _tested_attributes(code: Code, comparisons: tuple[str, ...]) -> Iterator[str]:
    pending = [op.inputs[0] for op in code.ops if op.code == "branch"]
    while pending:
        op = code.ops[pending.pop()]
        if op.code == "attribute" and is_self(code, op.inputs[0]):
            yield op.name
        elif op.code in ("not", "either", "narrow", "declare") or (op.code == "compare" and op.name in comparisons):
            pending += op.inputs[:2]
        elif op.code == "call" and called_name(code.ops, op) == "bool":
            pending += op.inputs[1:]


def is_kept(context: Context, instance: Instance, argument: Argument) -> bool:
    """Tells whether an assignment stores a constructor's own argument."""
    op = context.ops[argument.source or ENTRY]
    op = context.ops[op.inputs[-1]] if op.code == "call" and context.ops[op.inputs[0]].name == "bool" else op
    return instance.origin == "built" and context.code.graph.name == "__init__" and op.code == "parameter"


def open_up(context: Context, objects: ValueSet) -> None:
    """Notes that the objects' attributes may be set out of sight, so that they no longer decide a branch."""
    for kind in objects:
        if type(kind) is Instance and kind.origin == "built":
            context.heap.store(context, (kind, _OPENED), MAYBE_NONE)


def note_assignment(context: Context, owners: ValueSet, name: str) -> None:
    """Notes an assignment to an unknown or merely annotated object, which may be one that the run built."""
    if any(kind in VAGUE or (type(kind) is Instance and kind.origin == "annotation") for kind in owners):
        context.heap.store(context, (_OPENED, name), MAYBE_NONE)


def as_read(context: Context, instance: Instance, name: str, stored: ValueSet, is_of_class: bool = False) -> ValueSet:
    """Returns an attribute's value. What outlives the run keeps its constant only if nothing assigns it again."""
    if widened(stored) == stored:
        return stored
    if (is_of_class or instance.phase != "run") and _is_assigned(context, instance.scope, name, is_of_class):
        return widened(stored)
    # What was given is taken to stay so, whatever is assigned to objects that may be others.
    locations: list[HeapLocation] = [(instance, _OPENED)]
    if not stored >= GIVEN:
        locations += [(_OPENED, name), (_OPENED, VALUE)]
    return stored.union(*[context.heap.load(context, location) for location in locations])


def _is_assigned(context: Context, scope: ClassScope, name: str, is_of_class: bool) -> bool:
    """Tells whether the project assigns an attribute of that name, other than in the object's constructor."""

    def find() -> bool:
        ops = (op for code in _methods_with(scope, name, ASSIGNED) if code.graph.name != "__init__" for op in code.ops)
        if not is_of_class and any(op.code == "set-attribute" and op.name == name for op in ops):
            return True
        word = re.escape(name)
        on_other = rf"{word}(?<=\.{word})(?<!self\.{word}){ASSIGNED}"
        files = context.heap.project.files_matching(scope.file, f".{name}", on_other)
        return any(not is_self(*owner) for file in files for owner in assignments_to(file, name))

    return definitions.remembered(context.heap, context.scope.module, (scope.code, name, is_of_class), find)
