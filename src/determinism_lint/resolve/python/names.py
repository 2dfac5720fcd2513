"""Evaluates names: captured variables, globals, members of classes, and the names in annotations."""

from determinism_lint.catalog import Catalog
from determinism_lint.ir.files import Code, File
from determinism_lint.ir.model import Op
from determinism_lint.resolve.domain.abstract_values import AbstractValue, Library, Typed, ValueSet
from determinism_lint.resolve.domain.annotations import annotated, declared
from determinism_lint.resolve.domain.contexts import (
    Argument,
    Class,
    ClassScope,
    Context,
    Function,
    HeapLocation,
    Instance,
    roles_of,
)
from determinism_lint.resolve.domain.facts import LibraryRead, Link, Read, Unreadable, Write
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.value_sets import (
    FOREIGN,
    NOTHING,
    UNKNOWN,
    UNSET,
    as_global,
    as_option,
    has_annotations,
    of_type,
    one,
    ordered,
    union,
    widened,
)
from determinism_lint.resolve.entries import set_up
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.python.definitions import Binding, Target
from determinism_lint.syntax.bindings import SDK_IMPORTS

TOLD_APART = frozenset({"builtins.object()", "io.StringIO()", "io.BytesIO()", "dateutil.relativedelta.relativedelta()"})


def evaluate_name(context: Context, op: Op) -> ValueSet:
    found = None if op.number else _in_enclosing(context, context, op.name)
    if found is None:
        is_own = context.code.outer is None
        before = context.code.base + op.start if is_own else None
        found = values_of(context, definitions.of_global(context.heap, context.scope.module, op.name, before))
    return checked_read(context, found or UNSET)


def assign_name(context: Context, op: Op) -> ValueSet:
    owner: Context | None = context
    while owner and op.name not in owner.code.graph.boxed:
        owner = owner.outer
    home = owner if owner and not op.number else context.scope.module
    write(context, (home, op.name), context.argument(op.inputs[0]))
    return NOTHING


def write(context: Context, location: HeapLocation, argument: Argument, is_exact: bool = False) -> None:
    context.heap.store(context, location, as_option(argument.value) if is_exact else widened(argument.value))
    context.note(Write(location, argument))


def read(context: Context, location: HeapLocation) -> ValueSet:
    context.note(Read(location))
    return context.heap.load(context, location)


def linked(context: Context, source: Context, index: int, field: str = "", is_copy: bool = False) -> ValueSet:
    context.note(Link(source, index, field, is_copy))
    return context.heap.read(context, source, index)


def values_of(context: Context, targets: list[Target]) -> ValueSet:
    return union([_value_of(context, target) for target in targets])


def checked_read(context: Context, value: ValueSet) -> ValueSet:
    """Notes the reads of values such as `os.environ`, which are hazards without a call."""
    for kind in _banned_to_read(context.catalog, value):
        context.note(LibraryRead(kind.name))
        value = value - one(kind) | FOREIGN
    return value


@memoised
def _banned_to_read(catalog: Catalog, value: ValueSet) -> list[Library]:
    return [kind for kind in of_type(value, Library) if any(ban.when == "read" for ban in catalog.bans(kind.name))]


@memoised
def without_uninformative(catalog: Catalog, value: ValueSet) -> ValueSet:
    """Drops the names of those objects of libraries about which the catalog has no more to say."""
    for kind in value:
        name = kind.name if type(kind) is Library else ""
        is_object = ("()" in name or "[]" in name) and name not in TOLD_APART
        if is_object and not (catalog.continues(name) or catalog.roles(name) or catalog.bans(name)):
            value = value - one(kind) | (FOREIGN if catalog.knows(name) else UNKNOWN)
    return value


def concrete(context: Context, value: ValueSet) -> ValueSet:
    """Returns a set with its annotations looked up."""
    return _all_looked_up(context, value, ()) if has_annotations(value) else value


def spelled(context: Context, place: Code, spelling: str) -> ValueSet:
    """Returns the functions, classes and names of libraries that a dotted name stands for."""
    targets, rest = definitions.of_spelling(context.heap, place, spelling)
    value = defined(context, targets)
    for name in rest:
        members = [
            each for kind in of_type(value, Class) for each in definitions.of_member(context.heap, kind.scope, name)
        ]
        value = defined(context, members)
    return value


def defined(context: Context, targets: list[Target]) -> ValueSet:
    """Returns what the defining statements give, without what is stored under their names later."""
    return union([_definition(context, target) for target in targets])


def _in_enclosing(context: Context, current: Context | None, name: str) -> ValueSet | None:
    while current:
        graph = current.code.graph
        if graph.kind == "statement":
            scope = current.scope
            if current is context and type(scope) is ClassScope:
                before = context.code.base + context.ops[context.index].start
                if targets := definitions.of_member(context.heap, scope, name, before):
                    return values_of(context, targets)
            current = scope.outer
        elif name in graph.boxed:
            return read(context, (current, name))
        elif name in graph.imports:
            found = [definitions.of_import(context.heap, context.scope.module, each) for each in graph.imports[name]]
            return union([values_of(context, targets) for targets in found])
        elif current is not context and name in graph.exports:
            return union([linked(context, current, index) for index in graph.exports[name]])
        elif current.outer is None:
            return _in_folded(context, current.code, name)
        else:
            current = current.outer
    return None


def _in_folded(context: Context, code: Code, name: str) -> ValueSet | None:
    """Reads a captured variable of a function that was nested too deeply to keep its defining context."""
    outer = code.outer
    while outer and not (outer.graph.kind == "function" and name in (*outer.graph.exports, *outer.graph.imports)):
        outer = outer.outer
    if outer is None:
        return None
    closures = of_type(context.heap.load(context, (code, "")), Function)
    return union([_in_enclosing(context, each.outer, name) or NOTHING for each in closures]) or UNKNOWN


def _value_of(context: Context, target: Target) -> ValueSet:
    if not isinstance(target, Binding):
        return _definition(context, target)
    graph = target.code.graph
    if not target.is_variable:
        value = _definition(context, target)
        if "dispatcher" in roles_of(value):
            set_up.prepare_overloads(context, target, value)
        return value
    value = NOTHING if target.index is None else linked(context, context.heap.enter(target.statement), target.index)
    if target.scope.outer is None:
        set_up.prepare(context, target, value)
    elif context.phase == "run" and type(target.scope) is ClassScope:
        set_up.prepare_class(context, target.scope, target.name, value)
    # A flag that is set beside the import of an SDK says that the SDK is there.
    if not any(each.module.startswith(SDK_IMPORTS) for own in graph.imports.values() for each in own):
        value = as_global(value)
    value |= read(context, (target.scope, target.name))
    return annotated(value, graph.declared.type, target.code) if graph.declared else value


def _definition(context: Context, target: Target) -> ValueSet:
    if isinstance(target, File):
        context.note(Unreadable(target))
        return UNKNOWN
    if not isinstance(target, Binding):
        return one(target)
    if target.index is None:
        return NOTHING
    return context.heap.read(context, context.heap.enter(target.statement), target.index)


def _all_looked_up(context: Context, value: ValueSet, seen: tuple[Typed, ...]) -> ValueSet:
    return union([_looked_up(context, each, seen) if type(each) is Typed else one(each) for each in ordered(value)])


def _looked_up(context: Context, typed: Typed, seen: tuple[Typed, ...]) -> ValueSet:
    annotation, place = typed.type, typed.place
    if annotation.arguments:  # Only `type[...]` keeps its argument.
        return spelled(context, place, annotation.arguments[0].name) or UNKNOWN
    for target in definitions.of_spelling(context.heap, place, annotation.name)[0]:
        if isinstance(target, Binding) and target.index and typed not in seen:
            op = target.code.ops[target.index]
            if op.name == "alias" and op.type:
                return _all_looked_up(context, declared(op.type, target.code, typed.is_payload), (*seen, typed))
    kinds = ordered(spelled(context, place, annotation.name))
    return union([instance_of(context, kind, typed.is_payload) for kind in kinds]) or UNKNOWN


def instance_of(context: Context, kind: AbstractValue, is_payload: bool = False) -> ValueSet:
    if type(kind) is Class:
        instance = Instance(kind.scope, "payload" if is_payload else "annotation")
        return UNKNOWN if kind.scope.is_typed_dict else one(instance)
    if type(kind) is Library and "()" not in kind.name and not kind.name.startswith("typing"):
        return without_uninformative(context.catalog, one(definitions.library(context.heap, kind.name + "()")))
    return UNKNOWN
