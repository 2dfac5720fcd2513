"""Bases that make a workflow of each subclass, in `__init_subclass__` or in a factory beside it."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from determinism_lint.ir.files import Code, Site
from determinism_lint.ir.read_set import Mention
from determinism_lint.project.factories import HOOKED
from determinism_lint.resolve.domain.abstract_values import Library
from determinism_lint.resolve.domain.contexts import SUBCLASS_HOOK, Class, ClassScope, Context, ContextKey, Heap, Phase
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.python import classes, definitions, functions
from determinism_lint.resolve.search import codes_with

_ABOUT_ACTIVITIES = [Mention(start, after="") for start in ("activity", "execute_", "start_")]


def run_hook(reader: Context, scope: ClassScope) -> list[Context]:
    """As Python does when the class is defined."""
    hooked = [base for base in scope.order[1:] if base.subclass_hooks]
    factories = reader.heap.project.factories(scope.file) if hooked else ()
    units = [unit for base in hooked for unit in base.subclass_hooks]
    if all(_way_of(base) != "hook" for base in hooked) and not any(
        unit.mentions(name) for unit in units for name in factories
    ):
        return []
    return call_of_hook(reader, scope, "import")


def call_of_hook(reader: Context, scope: ClassScope, phase: Phase) -> list[Context]:
    hook = classes.bound(classes.member(reader, scope, SUBCLASS_HOOK, after=scope), scope, Class(scope))
    call = functions.stand_in(scope.module, scope.code.name_site, ())
    return [reader.heap.enter(ContextKey(call, scope.module, phase, (hook,)))] if hook else []


def base_of(scope: ClassScope) -> ClassScope | None:
    """It only registers its subclasses, while a function beside it builds a workflow around such a class."""
    return next((base for base in scope.order if _way_of(base) == "factory"), None)


@memoised
def _way_of(base: ClassScope) -> Literal["hook", "factory", ""]:
    if not base.subclass_hooks:
        return ""
    factories = [unit for unit in base.file.body.units if unit.piece.keyword == "def" and unit.matches(HOOKED)]
    calling = [HOOKED, *[rf"{unit.piece.name}\(" for unit in factories]]
    if any(unit.matches(pattern) for unit in base.body.units for pattern in calling):
        return "hook"
    takes_it = rf"[tT]ype\[[\"']?{re.escape(base.name)}\b"
    sites = [Site(base.file, unit.piece.start, unit.piece.end) for unit in factories]
    return "factory" if any(site.matches(takes_it) for site in sites) else ""


def runs_activities(heap: Heap, base: ClassScope) -> bool:
    """Tells whether the code in the file of a framework's base defines or starts activities."""
    for name in _libraries_called(heap, codes_with(base.file, *_ABOUT_ACTIVITIES)):
        roles = heap.project.catalog.roles(name)
        starts_work = "names-its-target" in roles and not roles.isdisjoint(("returns-result", "starts-work"))
        if "activity" in roles or (starts_work and "starts-child" not in roles):
            return True
    return False


def _libraries_called(heap: Heap, codes: Iterable[Code]) -> Iterator[str]:
    """Yields the catalog's names of what the code calls, or applies as a decorator."""
    for code in codes:
        spellings = [each.spelling for each in code.graph.decorators]
        spellings += [definitions.callee_spelling(code, op) for op in code.ops]
        for dotted in filter(None, spellings):
            targets, _ = definitions.of_spelling(heap, code, dotted)
            yield from (each.name for each in targets if isinstance(each, Library))
