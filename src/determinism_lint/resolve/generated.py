"""Bases that make a workflow of each subclass, in `__init_subclass__` or in a factory beside it."""

import re

from determinism_lint.project.candidates import HOOKED
from determinism_lint.resolve import classes, functions
from determinism_lint.resolve.frames import Class, ClassScope, Frame

_HOOK = "__init_subclass__"


def run_hook(reader: Frame, scope: ClassScope) -> list[Frame]:
    """As Python does when the class is defined."""
    if not _hooked_bases(scope):
        return []
    hook = classes.bound(classes.member(reader, scope, _HOOK, after=scope), scope, Class(scope))
    call = functions.stand_in(scope.module, scope.code.name_site, ())
    return [reader.heap.enter(call, scope.module, None, "import", (hook,))]


def base_of(scope: ClassScope) -> ClassScope | None:
    """One that only registers its subclasses, while a function beside it builds a workflow around such a class."""
    return next(filter(_has_factory, _hooked_bases(scope)), None)


def _has_factory(base: ClassScope) -> bool:
    if _has_factory not in base.found:
        takes_it = re.compile(rf"[tT]ype\[[\"']?{base.name}\b")
        texts = [base.file.text[unit.piece.start : unit.piece.end] for unit in base.file.body.units]
        base.found[_has_factory] = any(takes_it.search(text) and re.search(HOOKED, text) for text in texts)
    return bool(base.found[_has_factory])


def _hooked_bases(scope: ClassScope) -> list[ClassScope]:
    return [base for base in scope.order[1:] if _HOOK in base.body.candidates and re.search(HOOKED, base.file.text)]
