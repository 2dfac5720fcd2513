"""The values of names: captured variables, globals, members of classes, and the names in annotations."""

from determinism_lint.catalog import Catalog
from determinism_lint.ir.files import Code, File
from determinism_lint.ir.model import Op
from determinism_lint.ir.origins import type_written_at
from determinism_lint.resolve.domain.abstract_values import (
    FOREIGN,
    NOTHING,
    UNKNOWN,
    UNSET,
    Kind,
    Library,
    Typed,
    Value,
    as_global,
    as_option,
    has_annotations,
    one,
    ordered,
    union,
    widened,
)
from determinism_lint.resolve.domain.annotations import annotated, declared
from determinism_lint.resolve.domain.contexts import (
    Argument,
    Cell,
    Class,
    ClassScope,
    Frame,
    Function,
    Instance,
    roles_of,
)
from determinism_lint.resolve.domain.facts import LibraryRead, Link, Read, Unreadable, Write
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.entries import set_up
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.python.definitions import Binding, Target
from determinism_lint.syntax.bindings import SDK_IMPORTS

TOLD_APART = frozenset({"builtins.object()", "io.StringIO()", "io.BytesIO()", "dateutil.relativedelta.relativedelta()"})


def evaluate_name(frame: Frame, op: Op) -> Value:
    found = None if op.number else _in_enclosing(frame, frame, op.name)
    if found is None:
        is_own = frame.code.outer is None
        before = frame.code.base + op.start if is_own else None
        found = values_of(frame, definitions.of_global(frame.heap, frame.scope.module, op.name, before))
    return checked_read(frame, found or UNSET)


def assign_name(frame: Frame, op: Op) -> Value:
    owner: Frame | None = frame
    while owner and op.name not in owner.code.graph.boxed:
        owner = owner.outer
    write(frame, (owner if owner and not op.number else frame.scope.module, op.name), frame.argument(op.inputs[0]))
    return NOTHING


def write(frame: Frame, cell: Cell, argument: Argument, is_exact: bool = False) -> None:
    frame.heap.store(frame, cell, (as_option if is_exact else widened)(argument.value))
    frame.note(Write(cell, argument))


def read(frame: Frame, cell: Cell) -> Value:
    frame.note(Read(cell))
    return frame.heap.load(frame, cell)


def linked(frame: Frame, source: Frame, index: int, field: str = "", is_copy: bool = False) -> Value:
    frame.note(Link(source, index, field, is_copy))
    return frame.heap.read(frame, source, index)


def values_of(frame: Frame, targets: list[Target]) -> Value:
    if len(targets) == 1:
        return _value_of(frame, targets[0])
    return union([_value_of(frame, target) for target in targets])


def checked_read(frame: Frame, value: Value) -> Value:
    """Notes values such as `os.environ`, for which looking is enough."""
    for kind in _banned_to_read(frame.heap.project.catalog, value):
        frame.note(LibraryRead(kind.name))
        value = value - one(kind) | FOREIGN
    return value


@memoised
def _banned_to_read(catalog: Catalog, value: Value) -> list[Library]:
    libraries = [kind for kind in ordered(value) if type(kind) is Library]
    return [kind for kind in libraries if any(ban.when == "read" for ban in catalog.bans(kind.name))]


@memoised
def dulled(catalog: Catalog, value: Value) -> Value:
    """Without the names of libraries' objects about which there is nothing more to say."""
    for kind in value:
        name = kind.name if type(kind) is Library else ""
        is_object = ("()" in name or "[]" in name) and name not in TOLD_APART
        if is_object and not (catalog.continues(name) or catalog.roles(name) or catalog.bans(name)):
            value = value - one(kind) | (FOREIGN if catalog.knows(name) else UNKNOWN)
    return value


def concrete(frame: Frame, value: Value) -> Value:
    """The value with its annotations looked up."""
    if not has_annotations(value):
        return value
    return union([_looked_up(frame, each, ()) if type(each) is Typed else one(each) for each in ordered(value)])


def spelled(frame: Frame, place: Code, spelling: str) -> Value:
    """The functions, classes and names of libraries that a dotted name stands for."""
    targets, rest = definitions.of_spelling(frame.heap, place, spelling)
    value = defined(frame, targets)
    for name in rest:
        scopes = [kind.scope for kind in ordered(value) if type(kind) is Class]
        members = [each for scope in scopes for each in definitions.of_member(frame.heap, scope, name)]
        value = defined(frame, members)
    return value


def defined(frame: Frame, targets: list[Target]) -> Value:
    """What the statements give, without what is stored there later."""
    return union([_definition(frame, target) for target in targets])


def as_annotation(frame: Frame, index: int) -> Value:
    """The payloads that an expression such as `set[str]` describes."""
    return declared(type_written_at(frame.ops, index), frame.code, is_payload=True)


def _in_enclosing(frame: Frame, current: Frame | None, name: str) -> Value | None:
    while current:
        graph = current.code.graph
        if graph.kind == "statement":
            scope = current.scope
            if current is frame and type(scope) is ClassScope:
                before = frame.code.base + frame.ops[frame.index].start
                if targets := definitions.of_member(frame.heap, scope, name, before):
                    return values_of(frame, targets)
            current = scope.outer
        elif name in graph.boxed:
            return read(frame, (current, name))
        elif name in graph.imports:
            found = [definitions.of_import(frame.heap, frame.scope.module, each) for each in graph.imports[name]]
            return union([values_of(frame, targets) for targets in found])
        elif current is not frame and name in graph.exports:
            return union([linked(frame, current, index) for index in graph.exports[name]])
        elif current.outer is None:
            return _in_folded(frame, current.code, name)
        else:
            current = current.outer
    return None


def _in_folded(frame: Frame, code: Code, name: str) -> Value | None:
    """For a function that has no frame of its own around it."""
    outer = code.outer
    while outer and not (outer.graph.kind == "function" and name in (*outer.graph.exports, *outer.graph.imports)):
        outer = outer.outer
    if outer is None:
        return None
    closures = [kind for kind in ordered(frame.heap.load(frame, (code, ""))) if type(kind) is Function]
    return union([_in_enclosing(frame, each.outer, name) or NOTHING for each in closures]) or UNKNOWN


def _value_of(frame: Frame, target: Target) -> Value:
    if not isinstance(target, Binding):
        return _definition(frame, target)
    graph = target.code.graph
    if not target.is_variable:
        value = _definition(frame, target)
        if "dispatcher" in roles_of(value):
            set_up.prepare_overloads(frame, target, value)
        return value
    value = NOTHING if target.index is None else linked(frame, frame.heap.enter(target.statement), target.index)
    if target.scope.outer is None:
        set_up.prepare(frame, target, value)
    elif frame.phase == "run" and type(target.scope) is ClassScope:
        set_up.prepare_class(frame, target.scope, target.name, value)
    # A flag that is set beside the import of an SDK says that the SDK is there.
    if not graph.imports or not any(
        each.module.startswith(SDK_IMPORTS) for own in graph.imports.values() for each in own
    ):
        value = as_global(value)
    value |= read(frame, (target.scope, target.name))
    return annotated(value, graph.declared.type, target.code) if graph.declared else value


def _definition(frame: Frame, target: Target) -> Value:
    if isinstance(target, File):
        frame.note(Unreadable(target))
        return UNKNOWN
    if not isinstance(target, Binding):
        return one(target)
    return NOTHING if target.index is None else frame.heap.read(frame, frame.heap.enter(target.statement), target.index)


def _looked_up(frame: Frame, typed: Typed, seen: tuple[Typed, ...]) -> Value:
    annotation, place = typed.type, typed.place
    if annotation.arguments:  # type[...]
        return spelled(frame, place, annotation.arguments[0].name) or UNKNOWN
    for target in definitions.of_spelling(frame.heap, place, annotation.name)[0] if typed not in seen else ():
        op = target.code.ops[target.index] if isinstance(target, Binding) and target.index else None
        if op and op.name == "alias" and op.type and isinstance(target, Binding):
            meant = ordered(declared(op.type, target.code, typed.is_payload))
            return union(
                [_looked_up(frame, each, (*seen, typed)) if type(each) is Typed else one(each) for each in meant]
            )
    kinds = ordered(spelled(frame, place, annotation.name))
    return union([instance_of(frame, kind, typed.is_payload) for kind in kinds]) or UNKNOWN


def instance_of(frame: Frame, kind: Kind, is_payload: bool = False) -> Value:
    if type(kind) is Class:
        is_mapping = any(base.endswith(".TypedDict") for base in kind.scope.library_bases)
        return UNKNOWN if is_mapping else one(Instance(kind.scope, "payload" if is_payload else "annotation"))
    if type(kind) is Library and "()" not in kind.name and not kind.name.startswith("typing"):
        return dulled(frame.heap.project.catalog, one(definitions.library(frame.heap, kind.name + "()")))
    return UNKNOWN
