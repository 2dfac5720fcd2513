"""Resolves names: through the enclosing scopes, and across imports."""

import builtins
import os
import re
import sys
from functools import partial

from msgspec.structs import replace

from determinism_lint.analysis.annotations import annotated, typed
from determinism_lint.analysis.facts import GlobalRead, Phase
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import Marks, Trait, merged, only, without
from determinism_lint.analysis.scopes import ProjectClass, Scope
from determinism_lint.analysis.values import (
    MAYBE_NONE,
    NOTHING,
    STR,
    UNKNOWN,
    Collection,
    HeapObject,
    Library,
    Package,
    Value,
    any_arguments,
    join,
    join_all,
    single,
    widened,
)
from determinism_lint.project.imports import ModuleName
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import Binding

# A pasted snippet has no imports.
USUAL_MEANINGS = {
    "workflow": "mistralai.workflows.workflow",
    "workflows": "mistralai.workflows",
    "activity": "mistralai.workflows.activity",
    "datetime": "datetime.datetime",
    "date": "datetime.date",
    "uuid4": "uuid.uuid4",
}
MAX_SOURCE_STEPS = 3


def library(frame: Frame, name: str) -> Value:
    return single(Library(frame.catalog.canonical(name)))


def lookup(frame: Frame, node: nodes.Name) -> Value:
    name, function = node.id, frame.activation.function
    value = frame.variables.get(name)
    if function and (value is not None or name in function.local_names):
        value = value or NOTHING
        return join(value, frame.read(frame.scope.rebound[name])) if function.has_closures else value
    if value is not None:
        return value
    scope: Scope | None = frame.scope.top if frame.declared.get(name) == "global" else frame.scope
    while scope:
        if scope.activation and scope.function:
            if name in scope.function.local_names or name in scope.stored:
                return join(frame.read(scope.stored[name]), frame.read(scope.rebound[name]))
        elif scope is frame.scope or not isinstance(scope, ProjectClass):
            found = defined_in(frame, scope, name, node, node.start if scope is frame.scope else None)
            if found is not None:
                return found
        scope = scope.parent
    return _from_stars(frame, frame.scope.top, name, node, set()) or _unbound(frame, name)


def defined_in(frame: Frame, scope: Scope, name: str, node: nodes.Node, before: int | None = None) -> Value | None:
    """The value of a name in a scope that is not running, or None where the scope does not bind it."""
    if before is None and (settled := scope.definitions.get(name)):
        return frame.read(settled)
    bindings = scope.bindings.visible(name, before)
    is_class = isinstance(scope, ProjectClass)
    if not bindings and not is_class:
        bindings = scope.bindings.visible(name)
    declaration = None if is_class else scope.bindings.annotations.get(name)
    if not bindings and not declaration:
        parameters = scope.function.parameters if scope.function else ()
        return next((typed(each.annotation, scope) for each in parameters if each.name == name), None)
    value = NOTHING
    for binding in bindings:
        value = join(value, frame.once((binding, scope), scope, phase_of(scope), partial(_bound_value, binding)))
    if bindings and not isinstance(bindings[-1].statement, nodes.Assign | nodes.AugmentedAssign):
        if before is None and len(bindings) == 1:
            scope.definitions[name] = frame.machine.activations[bindings[0], scope].result
        return value
    if frame.in_run and not scope.parent:
        frame.emit(GlobalRead(node, scope, name))
    if not scope.parent:
        _complete(frame, scope, name, value)
    value = join(value, frame.read(scope.stored[name]))
    return annotated(value, declaration.annotation, scope) if declaration else value


def phase_of(scope: Scope | None) -> Phase:
    while scope and not scope.activation:
        scope = scope.parent
    return scope.activation.phase if scope and scope.activation else Phase.IMPORT


def imported(frame: Frame, statement: nodes.Import, alias: nodes.Alias) -> Value:
    if statement.module is None:
        name = ModuleName.parse(alias.name, frame.module.path)
        is_ours = frame.machine.project.imports.find(name) is not None
        dotted = alias.name if alias.renamed else alias.name.partition(".")[0]
        return single(Package(ModuleName(dotted, name.folder))) if is_ours else library(frame, dotted)
    return package_attribute(frame, ModuleName.parse(statement.module, frame.module.path), alias.name, alias)


def package_scope(frame: Frame, name: ModuleName) -> Scope | None:
    path = frame.machine.project.imports.find(name)
    return frame.machine.module_scope(path) if path and path.endswith(".py") else None


def package_attribute(frame: Frame, package: ModuleName, name: str, node: nodes.Node) -> Value:
    child, scope = package.child(name), package_scope(frame, package)
    if is_catalogued(frame, child.dotted):
        return library(frame, child.dotted)
    is_submodule = frame.machine.project.imports.find(child) is not None
    # The search spares parsing the `__init__.py` of each package on the way to a module.
    if scope and not (is_submodule and (scope is frame.scope.top or not _may_define(scope, name))):
        found = defined_in(frame, scope, name, node)
        if found is None and not is_submodule:
            found = _from_stars(frame, scope, name, node, set())
        if found is not None:
            return found
    if is_submodule:
        return single(Package(child))
    return UNKNOWN if scope or package.relative else library(frame, child.dotted)


def is_catalogued(frame: Frame, name: str) -> bool:
    """A user's catalog may ban or trust the project's own names."""
    catalog = frame.catalog
    return bool(frame.machine.project.settings.catalogs) and (catalog.is_trusted(name) or bool(catalog.bans(name)))


def qualified_names(scope: Scope, name: str) -> list[str]:
    """The names under which a definition could be imported, from whichever root."""
    while isinstance(scope, ProjectClass) and scope.parent:
        name, scope = f"{scope.node.name}.{name}", scope.parent
    parts = scope.module.path.removesuffix(".py").removesuffix(os.sep + "__init__").split(os.sep)
    return [".".join([*parts[start:], name]) for start in range(1, len(parts))]


def _may_define(scope: Scope, name: str) -> bool:
    return re.search(rf"(?<![.\w]){re.escape(name)}\b(?!\.| import)", scope.module.source.text) is not None


def _from_stars(frame: Frame, scope: Scope, name: str, node: nodes.Node, seen: set[Scope]) -> Value | None:
    seen.add(scope)
    candidates = []
    for spelled in reversed(scope.bindings.star_imports):
        module = ModuleName.parse(spelled, scope.module.path)
        source = package_scope(frame, module)
        if source is None:
            if not module.relative and name not in vars(builtins):
                candidates.append(library(frame, f"{module.dotted}.{name}"))
        elif source not in seen:
            if (found := defined_in(frame, source, name, node)) is not None:
                return found
            if (found := _from_stars(frame, source, name, node, seen)) is not None:
                candidates.append(found)
    return join_all(candidates) if candidates else None


def _unbound(frame: Frame, name: str) -> Value:
    if name in ("__file__", "__name__"):
        return STR
    if name in vars(builtins):
        return library(frame, f"builtins.{name}")
    if name in USUAL_MEANINGS or name in sys.stdlib_module_names:
        return library(frame, USUAL_MEANINGS.get(name, name))
    return UNKNOWN


def _bound_value(binding: Binding, frame: Frame) -> Value:
    statement, part = binding.statement, binding.part
    if isinstance(statement, nodes.Import) and isinstance(part, nodes.Alias):
        return imported(frame, statement, part)
    if isinstance(statement, nodes.Function | nodes.Class):
        return frame.define(statement)
    for condition in binding.conditions:
        frame.control = merged(frame.control, only(frame.evaluate(condition).marks, Trait.IMPORTED))
    if isinstance(statement, nodes.For):
        statement = nodes.For(statement.start, statement.end, statement.target, statement.iterable, (), ())
    elif isinstance(statement, nodes.With):
        statement = nodes.With(statement.start, statement.end, statement.items, ())
    frame.execute((statement,))
    value = frame.variables.get(frame.module.text_of(part), NOTHING)
    value = value.with_marks(_passing_through(frame, value.marks, part))
    return value if binding.proves_sdk else widened(value)


def _passing_through(frame: Frame, marks: Marks, name: nodes.Node) -> Marks:
    """Puts the definition on the trace of the hazards that it was computed from."""
    passed = [
        replace(mark, source=(frame.site(name), *mark.source[1 - MAX_SOURCE_STEPS :]))
        for mark in only(marks, Trait.IMPORTED)
    ]
    return (*passed, *without(marks, Trait.IMPORTED))


def _complete(frame: Frame, scope: Scope, name: str, value: Value) -> None:
    """Runs what gives a global its content after its definition: registrations, and functions that set it up."""
    key = (scope, name, "complete")
    if any(isinstance(atom, HeapObject) for atom in value.atoms):
        frame.once(key, scope, Phase.IMPORT, partial(_run_effects, name, value))
    elif value.atoms in ((), MAYBE_NONE.atoms) and name not in frame.declared:
        frame.once(key, scope, Phase.DETACHED, partial(_run_setters, name))


def _run_effects(name: str, value: Value, frame: Frame) -> Value:
    bindings = frame.scope.bindings
    mention = re.compile(rf"\b{re.escape(name)}\b")
    is_registry = any(not isinstance(atom, Collection) or not atom.items.value.atoms for atom in value.atoms)
    for statement in bindings.effects:
        if not isinstance(statement, nodes.Function | nodes.Class):
            if mention.search(frame.module.text_of(statement)):
                frame.execute((statement,))
        elif is_registry and any(_is_local(frame.scope, each) for each in statement.decorators):
            frame.define(statement)
    return NOTHING


def _is_local(scope: Scope, decorator: nodes.Expression) -> bool:
    spelled = nodes.dotted(decorator.function if isinstance(decorator, nodes.Call) else decorator) or ""
    bindings = scope.bindings.visible(spelled.partition(".")[0])
    return any(not isinstance(binding.statement, nodes.Import) for binding in bindings)


def _run_setters(name: str, frame: Frame) -> Value:
    declaration = re.compile(rf"\bglobal [\w, ]*\b{re.escape(name)}\b")
    for statement in frame.module.summary.body:
        if isinstance(statement, nodes.Function) and declaration.search(frame.module.text_of(statement)):
            frame.call(frame.define(statement), any_arguments(), statement)
    return NOTHING
