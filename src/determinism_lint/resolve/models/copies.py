"""Copies with changes. One stands for the same objects as its original, whose fields may then be either."""

from determinism_lint.resolve.domain.abstract_values import Value, is_plain, ordered, widened
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Frame, Instance
from determinism_lint.resolve.models import records
from determinism_lint.resolve.pruning import constant_fields
from determinism_lint.resolve.python import container_ops, names


def replaced(frame: Frame, original: Argument, changes: Arguments) -> Value:
    """As `dataclasses.replace`, which runs the constructor again."""
    objects = names.concrete(frame, original.value)
    for kind in ordered(objects):
        if type(kind) is Instance and kind.scope.is_record:
            records.rebuild(frame, kind, original.source or frame.index)
    return updated(frame, objects, changes)


def changes_in(frame: Frame, arguments: Arguments) -> Arguments:
    """Those that a call of `model_copy` makes."""
    changes = Arguments()
    if update := arguments.keywords.get("update"):
        container_ops.spread_keywords(frame, update, changes)
    return changes


def updated(frame: Frame, objects: Value, changes: Arguments) -> Value:
    for kind in (each for each in objects if type(each) is Instance):
        for name, argument in changes.keywords.items():
            if kind.origin == "built" or not is_plain(argument.value):
                frame.heap.store(frame, (kind, name), widened(argument.value))
    if changes.is_open:
        constant_fields.open_up(frame, objects)
    return widened(objects)
