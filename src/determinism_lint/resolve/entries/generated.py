"""Finds the base classes that make a workflow of each subclass, in `__init_subclass__` or in a factory beside them."""

from collections.abc import Iterable, Iterator
from typing import Literal

from determinism_lint.ir.files import Code, Unit
from determinism_lint.ir.model import Type
from determinism_lint.ir.read_set import Mention
from determinism_lint.project.factories import HOOKED
from determinism_lint.resolve.domain.abstract_values import Library
from determinism_lint.resolve.domain.contexts import SUBCLASS_HOOK, Class, ClassScope, Context, ContextKey, Heap, Phase
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.python import classes, definitions, functions
from determinism_lint.resolve.search import codes_in, codes_with

_ABOUT_ACTIVITIES = [Mention(start, after="") for start in ("activity", "execute_", "start_")]


def run_hook(reader: Context, scope: ClassScope) -> list[Context]:
    """Runs `__init_subclass__` as Python does when the class is defined, if it may define a workflow."""
    hooked = [base for base in scope.order[1:] if base.subclass_hooks]
    factories = reader.heap.project.factories(scope.file) if hooked else ()
    units = [unit for base in hooked for unit in base.subclass_hooks]
    defines = any(_generator_of(base) == "hook" for base in hooked)
    if defines or any(unit.mentions(name) for unit in units for name in factories):
        return call_of_hook(reader, scope, "import")
    return []


def call_of_hook(reader: Context, scope: ClassScope, phase: Phase) -> list[Context]:
    hook = classes.bound(classes.member(reader, scope, SUBCLASS_HOOK, after=scope), scope, Class(scope))
    call = functions.stand_in(scope.module, scope.code.name_site, ())
    return [reader.heap.enter(ContextKey(call, scope.module, phase, (hook,)))] if hook else []


def base_of(scope: ClassScope) -> ClassScope | None:
    """Returns the base that only registers its subclasses, while a function beside it builds their workflows."""
    return next((base for base in scope.order if _generator_of(base) == "factory"), None)


def sdk_of(heap: Heap, base: ClassScope) -> str:
    """Returns `temporalio` where the factories beside a base define their workflows with it, and otherwise ""."""
    codes = [code for unit in _factories_beside(base) for code in codes_in(unit.code)]
    return "temporalio" if "temporalio.workflow.defn" in _libraries_called(heap, codes) else ""


@memoised
def _generator_of(base: ClassScope) -> Literal["hook", "factory", ""]:
    """Tells what makes workflows of a base's subclasses: its `__init_subclass__`, a factory, or nothing."""
    if not base.subclass_hooks:
        return ""
    factories = _factories_beside(base)
    calling = [HOOKED, *[rf"{unit.piece.name}[\s)]*\(" for unit in factories]]
    if any(unit.matches(pattern) for unit in base.body.units for pattern in calling):
        return "hook"
    for code in (code for unit in factories for code in codes_in(unit.code)):
        annotations = [
            code.graph.returns,
            *[each.type for each in code.graph.parameters],
            *[op.type for op in code.ops],
        ]
        if any(_names_subclass(each, base.name) for each in annotations if each):
            return "factory"
    return ""


def _factories_beside(base: ClassScope) -> list[Unit]:
    return [unit for unit in base.file.body.units if unit.piece.keyword == "def" and unit.matches(HOOKED)]


def _names_subclass(annotation: Type, base: str) -> bool:
    """Tells whether `type[base]` is part of the annotation."""
    if annotation.name.rpartition(".")[2] in ("type", "Type"):
        return any(each.name == base for each in annotation.arguments)
    return any(_names_subclass(each, base) for each in annotation.arguments)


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
