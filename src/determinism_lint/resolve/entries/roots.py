"""Finds the classes of a file that run as workflow code, which are the roots of the call graph."""

import re
from collections.abc import Iterator

from msgspec import Struct

from determinism_lint.catalog.lookup import ROOT_ROLE
from determinism_lint.ir.files import Code, File, Unit
from determinism_lint.ir.origins import called_name, dependencies
from determinism_lint.ir.read_set import Mention
from determinism_lint.resolve.domain.abstract_values import Library
from determinism_lint.resolve.domain.contexts import Class, ClassScope, Context, ContextKey, Heap, OpSubset, roles_of
from determinism_lint.resolve.domain.facts import CallEdge, Defined, Sandbox
from determinism_lint.resolve.domain.value_sets import UNKNOWN, of_type, union
from determinism_lint.resolve.entries import generated
from determinism_lint.resolve.python import classes, decorators, definitions, names
from determinism_lint.resolve.python.definitions import Binding
from determinism_lint.resolve.search import children, is_in_code

DEFINERS = ("defn", "define")
# These only choose what to parse.
_DEFINER = r"def(?:n|ine)\b(?<!\wdefn)(?<!\wdefine)(?<!activity\.defn)"
_INNER_CLASS = r"class(?<=[ \t]class)\s"
_LAST_BASE = r"[\s,]*\)"
_DECORATOR = re.compile(r"@([\w.]+)")
_ENTRY = r"@[\w.]*(?:run|entrypoint)\b"


class Root(Struct):
    scope: ClassScope
    sdk: str
    """The class uses this package's `workflow` API. It is "" where only a setting says that it is a workflow."""
    sandbox: Sandbox = "unknown"
    title: str = "a workflow"
    base: ClassScope | None = None
    """If a framework builds the workflow around the class, it finds the class by this base."""


class DefiningCode(Struct):
    """This statement, or this part of a function, may define workflows."""

    code: Code
    part: OpSubset | None = None


def sources(heap: Heap, file: File) -> list[DefiningCode]:
    found = []
    for unit in file.body.units:
        if unit.piece.keyword == "class" or _may_define(heap, unit):
            if unit.piece.is_decorated or not (unit.piece.keyword == "def" or _is_base_of_workflow(heap, unit)):
                found.append(DefiningCode(unit.code))
            found += _in_functions(unit)
    return found


def roots_in(heap: Heap, source: DefiningCode) -> list[Root]:
    """Evaluates the code as at import, and returns the classes that turn out to be workflows."""
    code = source.code
    given = (UNKNOWN,) * len(code.graph.parameters)
    first = heap.enter(ContextKey(code, heap.module(code.file), "import", given, part=source.part))
    reader = heap.lookup_context(first)
    found, written = _classes_reached(reader, first)
    is_generated = any(scope not in written for scope in found)
    for scope in written:
        if scope in found and found[scope].sdk:
            continue
        if root := _undecorated(reader, scope):
            found[scope] = root
        elif scope not in found and not is_generated and (base := generated.base_of(scope)) and base is not scope:
            found[scope] = Root(scope, generated.sdk_of(heap, base), base=base)
    return list(found.values())


def _classes_reached(reader: Context, first: Context) -> tuple[dict[ClassScope, Root], list[ClassScope]]:
    """Walks the call graph. Returns the classes that it makes workflows of, and those that the file writes out."""
    defined: dict[ClassScope, Root] = {}
    written: list[ClassScope] = []
    contexts, seen = [first], {first}
    for context in contexts:
        for fact in (fact for facts in context.facts.values() for fact in facts):
            if type(fact) is Defined:
                sdk = _package(fact.definer)
                defined[fact.scope] = Root(fact.scope, sdk, "off" if sdk == "mistralai_workflows" else fact.sandbox)
            elif type(fact) is CallEdge and fact.callee not in seen:
                seen.add(fact.callee)
                contexts.append(fact.callee)
        if context.code.file is first.code.file and (context is first or context.code.graph.kind == "statement"):
            made = union([context.values[at] for at in context.plan.having("class")])
            for scope in (kind.scope for kind in of_type(made, Class)):
                written.append(scope)
                contexts += generated.run_hook(reader, scope)
                inner = [unit.code for unit in scope.body.units if unit.piece.keyword == "class"]
                contexts += [reader.heap.enter(ContextKey(each, scope, "import")) for each in inner]
    return defined, written


def _is_base_of_workflow(heap: Heap, unit: Unit) -> bool:
    """Tells whether a class has an entry method for the sake of a subclass, where all that can run is checked."""
    name = unit.piece.name
    if not name or not unit.matches(_ENTRY):
        return False
    users = [each for each in unit.file.body.mentioning(Mention(name, _LAST_BASE)) if each.piece.keyword == "class"]
    heirs = [each for each in users if any(op.code == "class" and op.labels == (name,) for op in each.code.ops)]
    return any("define" in definitions.decorator_roles(heap, heir.definition) for heir in heirs)


def _may_define(heap: Heap, unit: Unit) -> bool:
    if unit.matches(_DEFINER) or unit.matches(_INNER_CLASS):
        return True
    if not unit.piece.keyword and "(" in unit.masked and not unit.masked.startswith(("import ", "from ")):
        return any(map(unit.mentions, heap.project.factories(unit.file)))
    spellings = _DECORATOR.findall(unit.decorators)
    targets = [each for dotted in spellings for each in definitions.of_spelling(heap, unit.file.top, dotted)[0]]
    return any(isinstance(each, Binding) and is_in_code(_DEFINER, each.code.file) for each in targets)


def _in_functions(unit: Unit) -> Iterator[DefiningCode]:
    if not (unit.matches(_DEFINER, past=":") or unit.matches(_INNER_CLASS, past=":")):
        return
    pending = [unit.code]
    while pending:
        code = pending.pop()
        if code.graph.kind == "class":
            for member in code.body.units:
                yield from _in_functions(member)
            continue
        code = code.complete if code.graph.kind == "function" else code
        pending += children(code)
        if code.graph.kind == "function" and (defining := _defining_operations(code)):
            shared = [index for indexes in code.graph.exports.values() for index in indexes]
            yield DefiningCode(code, OpSubset(frozenset(dependencies(code.ops, (*defining, *shared)))))


def _defining_operations(code: Code) -> list[int]:
    found: list[int] = []
    for at, op in enumerate(code.ops):
        applies_definer = op.code == "call" and (called_name(code.ops, op) in DEFINERS or op.inputs[0] in found)
        if op.code == "class" or applies_definer or (op.code == "decorate" and op.inputs[1] in found):
            found.append(at)
    return found


def _undecorated(reader: Context, scope: ClassScope) -> Root | None:
    for unit in scope.body.units:
        if re.search(_ENTRY, unit.decorators):
            for role in sorted(roles_of(classes.member(reader, scope, unit.piece.name))):
                if role.startswith("entry of "):
                    return Root(scope, _package(role.removeprefix("entry of ")))
    for base in scope.library_bases:
        for role in sorted(reader.catalog.roles(base)):
            if role.startswith(ROOT_ROLE):
                return Root(scope, base.partition(".")[0], sandbox="off", title=role.removeprefix(ROOT_ROLE))
    listed = reader.heap.project.settings.workflow_bases
    if not listed:
        return None
    for owner in scope.order:
        place = reader.heap.lookup_context(owner.outer) if owner.outer else reader
        if any(decorators.is_listed(place, spelling, listed) for spelling in owner.spellings):
            return Root(scope, "")
    return None


def api_spelling(reader: Context, root: Root) -> str:
    """Returns how the class's decorator spells the SDK's API, such as `workflows.workflow`, or else ""."""
    code = root.scope.code
    for decorator in code.graph.decorators:
        owner = decorator.spelling.rpartition(".")[0]
        if owner and names.spelled(reader, code, owner) == {Library(f"{root.sdk}.workflow")}:
            return owner
    return ""


def _package(name: str) -> str:
    return name.partition(".workflow.")[0] if ".workflow." in name else ""
