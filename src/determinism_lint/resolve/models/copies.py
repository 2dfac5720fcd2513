"""Models copies with changes. A copy shares its original's abstract value, whose fields may then be old or new."""

from determinism_lint.resolve.domain.abstract_values import ValueSet
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Context, Instance
from determinism_lint.resolve.domain.value_sets import is_plain, of_type, widened
from determinism_lint.resolve.models import records
from determinism_lint.resolve.pruning import constant_fields
from determinism_lint.resolve.python import container_ops, names


def replaced(context: Context, original: Argument, changes: Arguments) -> ValueSet:
    """Models `dataclasses.replace`, which runs the constructor again."""
    objects = names.concrete(context, original.value)
    for kind in of_type(objects, Instance):
        for name, member in records.fields(kind.scope).items():
            if not member.field.is_parameter:
                records.default_of(context, member, name)
        if kind.scope.is_record:
            records.validate(context, kind, original.source or context.index)
    return updated(context, objects, changes)


def changes_in(context: Context, arguments: Arguments) -> Arguments:
    """Returns the changes that a call of `model_copy` makes."""
    changes = Arguments()
    if update := arguments.keywords.get("update"):
        container_ops.spread_keywords(context, update, changes)
    return changes


def updated(context: Context, objects: ValueSet, changes: Arguments) -> ValueSet:
    for kind in of_type(objects, Instance):
        for name, argument in changes.keywords.items():
            if kind.origin == "built" or not is_plain(argument.value):
                context.heap.store(context, (kind, name), widened(argument.value))
    if changes.is_open:
        constant_fields.open_up(context, objects)
    return widened(objects)
