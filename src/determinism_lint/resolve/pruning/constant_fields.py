"""The attributes that keep a constant from an object's making, and so decide branches: `Backoff(jitter=False)`."""

import re

from determinism_lint.ir.model import ENTRY
from determinism_lint.ir.origins import VALUE
from determinism_lint.ir.read_set import Mention
from determinism_lint.resolve.domain.abstract_values import GIVEN, MAYBE_NONE, VAGUE, ValueSet, widened
from determinism_lint.resolve.domain.contexts import Argument, ClassScope, Context, Instance
from determinism_lint.resolve.python import definitions

_OPENED = "opened up"
_DECIDING = r"\s*(?:[:)]|[=!]=)|\s+(?:is|in|not|and|or|else)\b", r".*\b(?:if|elif|while|match)\b.*\bself\."
_ASSIGNED = r"\s*(?::.*)?[|&^]?=(?!=)"


def is_tested(scope: ClassScope, attribute: str) -> bool:
    """By the class's own code."""
    return any(each.body.mentioning(Mention(attribute, *_DECIDING)) for each in scope.order)


def is_kept(context: Context, instance: Instance, argument: Argument) -> bool:
    """Whether an assignment is a constructor's, of one of its arguments."""
    op = context.ops[argument.source or ENTRY]
    op = context.ops[op.inputs[-1]] if op.code == "call" and context.ops[op.inputs[0]].name == "bool" else op
    return instance.origin == "built" and context.code.graph.name == "__init__" and op.code == "parameter"


def open_up(context: Context, objects: ValueSet) -> None:
    """Their attributes may be set in a way that is not followed, so they no longer decide a branch."""
    for kind in objects:
        if type(kind) is Instance and kind.origin == "built":
            context.heap.store(context, (kind, _OPENED), MAYBE_NONE)


def note_assignment(context: Context, owners: ValueSet, name: str) -> None:
    """An object that is unknown, or known by an annotation, may be one that the run has built."""
    if any(kind in VAGUE or (type(kind) is Instance and kind.origin == "annotation") for kind in owners):
        context.heap.store(context, (_OPENED, name), MAYBE_NONE)


def as_read(context: Context, instance: Instance, name: str, stored: ValueSet, is_of_class: bool = False) -> ValueSet:
    """What outlives the run keeps its constant only if nothing in the project assigns the attribute again."""
    if widened(stored) == stored:
        return stored
    if (is_of_class or instance.phase != "run") and _is_assigned(context, instance.scope, name, is_of_class):
        return widened(stored)
    # What was given is taken to stay so, whatever is assigned to objects that may be others.
    locations = [(instance, _OPENED), *[(_OPENED, each) for each in (name, VALUE) if not stored >= GIVEN]]
    return stored.union(*[context.heap.load(context, location) for location in locations])


def _is_assigned(context: Context, scope: ClassScope, name: str, is_of_class: bool) -> bool:
    def find() -> bool:
        on_self = Mention(name, _ASSIGNED, r".*\bself\.")
        methods = {unit.piece.name for each in scope.order for unit in each.body.mentioning(on_self)}
        word = re.escape(name)
        on_other = rf"{word}(?<=\.{word})(?<!self\.{word})\s*[|&^]?=(?!=)"
        is_own = methods - {"__init__"} and not is_of_class
        return bool(is_own or context.heap.project.files_matching(scope.file, f".{name}", on_other))

    return definitions.remembered(context.heap, context.scope.module, (scope.code, name, is_of_class), find)
