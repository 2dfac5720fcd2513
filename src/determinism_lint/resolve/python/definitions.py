"""Finds where a name of a module or a class is defined, across imports. The answer depends on the files alone."""

import builtins
import os
import re
import sys
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TypeVar

from msgspec import Struct

from determinism_lint.ir.files import Code, File
from determinism_lint.ir.model import Import, Op
from determinism_lint.ir.origins import spelling as spelling_of
from determinism_lint.project.imports import ModuleName
from determinism_lint.resolve.domain.abstract_values import AbstractValue, Data, Library, Package
from determinism_lint.resolve.domain.contexts import ContextKey, Heap, Scope
from determinism_lint.resolve.domain.value_sets import UNKNOWN_KIND

Found = TypeVar("Found")

# A pasted snippet has no imports.
USUAL_MEANINGS = {
    "workflow": "mistralai.workflows.workflow",
    "workflows": "mistralai.workflows",
    "activity": "mistralai.workflows.activity",
    "datetime": "datetime.datetime",
    "date": "datetime.date",
    "uuid4": "uuid.uuid4",
}


class Binding(Struct, frozen=True, dict=True):
    scope: Scope
    name: str
    code: Code
    index: int | None
    """This operation gives the value. It is None where the statement only declares a type."""

    @cached_property
    def is_variable(self) -> bool:
        return self.index is None or self.code.ops[self.index].code not in ("function", "class", "decorate")

    @cached_property
    def statement(self) -> ContextKey:
        return ContextKey(self.code, self.scope, self.scope.phase)


Target = Binding | AbstractValue | File
"""A file stands for a definition that cannot be read."""


def remembered(heap: Heap, asker: Scope, key: Hashable, find: Callable[[], Found]) -> Found:
    """Works something out once for a scope, and notes which files the answer rests on."""
    is_new = key not in asker.memos
    found: Found = heap.project.workspace.remembered(asker.memos, key, find)
    if is_new:
        asker.module.answers.update(asker.memos[key].answers)
    return found


def of_global(heap: Heap, module: Scope, name: str, before: int | None = None) -> list[Target]:
    """Finds a global's definitions. `before` is where the asking statement starts, if it is the module's own."""
    return remembered(heap, module, (name, before), lambda: _Search(heap).visible(module, name, before))


def of_member(heap: Heap, scope: Scope, name: str, before: int | None = None) -> list[Target]:
    return remembered(heap, scope, (name, before), lambda: _Search(heap).bound(scope, name, before))


def of_import(heap: Heap, module: Scope, imported: Import) -> list[Target]:
    return remembered(heap, module, imported, lambda: _Search(heap).imported(module, imported))


def of_package(heap: Heap, asker: Scope, package: ModuleName, name: str) -> list[Target]:
    return remembered(heap, asker.module, (package, name), lambda: _Search(heap).member(asker.module, package, name))


def of_spelling(heap: Heap, place: Code, spelling: str) -> tuple[list[Target], list[str]]:
    """Returns what a dotted name starts with, as far as modules lead, and the attributes that are left."""
    module = heap.module(place.file)
    return remembered(heap, module, (place, spelling), lambda: _of_spelling(heap, module, place, *spelling.split(".")))


def _of_spelling(heap: Heap, module: Scope, place: Code, first: str, *names: str) -> tuple[list[Target], list[str]]:
    rest = list(names)
    code: Code | None = place
    while code and not (code.graph.kind == "function" and first in code.graph.imports):
        code = code.outer
    imports = code.graph.imports[first] if code else ()
    targets = [each for imported in imports for each in of_import(heap, module, imported)]
    targets = targets or of_global(heap, module, first)
    while rest and (packages := [each for each in targets if isinstance(each, Package)]):
        targets = of_package(heap, module, packages[0].name, rest.pop(0))
    if rest and (libraries := [each for each in targets if isinstance(each, Library)]):
        return [library(heap, ".".join([each.name, *rest])) for each in libraries], []
    return targets, rest


def callee_spelling(code: Code, op: Op) -> str:
    """Returns the dotted name that a call or a decorator applies, or "" where it does not start with a global."""
    if op.code == "decorate":
        return op.name
    owner = spelling_of(code.ops, op.inputs[0]) if op.code == "call" else ""
    return f"{owner}.{op.name}" if owner and op.name else owner


def decorator_roles(heap: Heap, code: Code) -> set[str]:
    """Returns the roles that the catalog gives a definition's decorators, without evaluating anything."""
    targets = [each for decorator in code.graph.decorators for each in of_spelling(heap, code, decorator.spelling)[0]]
    return {role for each in targets if isinstance(each, Library) for role in heap.project.catalog.roles(each.name)}


def package_scope(heap: Heap, asker: Scope, name: ModuleName) -> Scope | None:
    return remembered(heap, asker.module, name, lambda: _Search(heap).scope_of(name))


def library(heap: Heap, name: str) -> Library:
    return Library(heap.project.catalog.canonical(name))


def is_catalogued(heap: Heap, name: str) -> bool:
    """Tells whether a user's catalog bans or trusts one of the project's own names."""
    catalog = heap.project.catalog
    return bool(heap.project.settings.catalogs) and (catalog.is_trusted(name) or bool(catalog.bans(name)))


def qualified_names(code: Code) -> list[str]:
    """Returns the names under which a definition could be imported, from whichever root."""
    name, outer = code.graph.name, code.outer
    while outer:
        if outer.graph.name:
            name = f"{outer.graph.name}.{name}"
        outer = outer.outer
    parts = code.file.path.removesuffix(".py").removesuffix(os.sep + "__init__").split(os.sep)
    return [".".join([*parts[start:], name]) for start in range(1, len(parts))]


class _Search:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self._imports = heap.project.imports
        self._seen: set[tuple[Scope, str]] = set()

    def visible(self, module: Scope, name: str, before: int | None) -> list[Target]:
        if found := self.bound(module, name, before) or self._from_stars(module, name):
            return found
        if name in ("__file__", "__name__"):
            return [Data("str")]
        if name in vars(builtins):
            return [library(self._heap, f"builtins.{name}")]
        if name in USUAL_MEANINGS or name in sys.stdlib_module_names:
            return [library(self._heap, USUAL_MEANINGS.get(name, name))]
        return self._missing(module, name)

    def bound(self, scope: Scope, name: str, before: int | None = None) -> list[Target]:
        """Returns the last certain binding of a name, and the uncertain ones after it."""
        if (scope, name) in self._seen:
            return []
        self._seen.add((scope, name))
        found: list[Target] = []
        declared: list[Target] = []
        for unit in reversed(scope.body.binding(name.partition(".")[0])):
            if before is not None and unit.piece.start > before:
                continue
            code, graph = unit.code, unit.code.graph
            is_asking = before is not None and unit.piece.end > before
            own: list[Target] = [code.file] if code.is_broken else []
            own += [each for imported in graph.imports.get(name, ()) for each in self.imported(scope.module, imported)]
            own += [Binding(scope, name, code, index) for index in graph.exports.get(name, ()) if not is_asking]
            found += own
            if own and graph.is_certain:
                break
            if graph.declared and graph.declared.name == name and scope.outer is None:
                declared = [Binding(scope, name, code, None)]
        return found or declared

    def imported(self, module: Scope, imported: Import) -> list[Target]:
        name = ModuleName.parse(imported.module, module.file.path)
        if imported.member:
            return self.member(module, name, imported.member)
        dotted = name.dotted.partition(".")[0] if imported.binds_root else name.dotted
        return [Package(ModuleName(dotted, name.folder)) if self._imports.find(name) else library(self._heap, dotted)]

    def member(self, asker: Scope, package: ModuleName, name: str) -> list[Target]:
        child, scope = package.child(name), self.scope_of(package)
        if is_catalogued(self._heap, child.dotted):
            return [library(self._heap, child.dotted)]
        is_submodule = self._imports.find(child) is not None
        if scope and not (is_submodule and scope is asker):
            found = self.bound(scope, name) or ([] if is_submodule else self._from_stars(scope, name))
            if found:
                return found
        if is_submodule:
            return [Package(child)]
        if scope:
            return self._missing(scope, name)
        return [UNKNOWN_KIND if package.relative else library(self._heap, child.dotted)]

    def scope_of(self, name: ModuleName) -> Scope | None:
        path = self._imports.find(name)
        return self._heap.module(self._heap.project.file(path)) if path and path.endswith(".py") else None

    def _from_stars(self, module: Scope, name: str) -> list[Target]:
        found: list[Target] = []
        stars = [each for unit in module.body.binding("*") for each in unit.code.graph.imports.get("*", ())]
        for star in reversed(stars):
            package = ModuleName.parse(star.module, module.file.path)
            source = self.scope_of(package)
            if source is None:
                if not package.relative and name not in vars(builtins):
                    found.append(library(self._heap, f"{package.dotted}.{name}"))
            elif (source, name) not in self._seen:
                if own := self.bound(source, name):
                    return own
                found += self._from_stars(source, name)
        return found

    def _missing(self, module: Scope, name: str) -> list[Target]:
        """Explains a name that was not found, since a syntax error can hide its definition from the skim."""
        module.file.check_syntax(rf"{re.escape(name)}\b(?<!\w{re.escape(name)})")
        return [module.file if module.file.is_broken else UNKNOWN_KIND]
