"""Models the functions that reach members, classes and modules by their names, such as `getattr`."""

import re
from collections.abc import Iterable

from determinism_lint.ir.model import ENTRY
from determinism_lint.ir.origins import ELEMENT, VALUE
from determinism_lint.project.imports import ModuleName
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import AbstractValue, Library, Package, ValueSet
from determinism_lint.resolve.domain.contexts import (
    Argument,
    Arguments,
    Class,
    ClassScope,
    Context,
    Function,
    Instance,
    Super,
    roles_of,
)
from determinism_lint.resolve.domain.facts import Gap
from determinism_lint.resolve.domain.value_sets import (
    BOOL,
    GIVEN,
    MAYBE_NONE,
    NOTHING,
    TRUE,
    UNKNOWN,
    UNSET,
    of_type,
    one,
    ordered,
    text_of,
    union,
    widened,
)
from determinism_lint.resolve.models.model_call import ModelCall
from determinism_lint.resolve.pruning import exact_types
from determinism_lint.resolve.python import attributes, classes, definitions, functions, names


def get_attribute(call: ModelCall) -> ValueSet:
    context, owner, name = call.context, call.arguments.get(0), call.arguments.get(1)
    if owner is None or name is None:
        return UNKNOWN
    texts = [text_of(one(kind)) for kind in ordered(name.value)]
    is_known = None not in texts
    wanted = [*filter(None, texts)] if is_known else _fitting_names(context, owner.value, name)
    found = union([attributes.attribute(context, owner.value, each, owner.source) for each in wanted])
    default = NOTHING if is_known and _has_methods(context, owner, wanted) else widened(call.arguments.value(2))
    return names.checked_read(context, found or UNKNOWN) | default


def has_attribute(call: ModelCall) -> ValueSet:
    """Models `hasattr`, which runs a property."""
    context, owner = call.context, call.arguments.get(0) or Argument(NOTHING)
    name = text_of(call.arguments.value(1))
    if not name:
        return BOOL
    for instance in of_type(owner.value, Instance):
        getter = classes.special_method(context, instance, name)
        if "property" in roles_of(getter):
            functions.invoke_all(context, getter, Arguments(), owner.source, "callback")
    return TRUE if _has_methods(context, owner, [name]) else BOOL


def _has_methods(context: Context, owner: Argument, wanted: list[str]) -> bool:
    """Tells whether each object surely has each of the methods. A property does not count, as it may raise."""
    if owner.key is not None or not exact_types.has_exact_type(context, owner.source or ENTRY):
        return False
    members = [
        classes.member(context, kind.scope, name) if type(kind) is Instance else NOTHING
        for kind in ordered(owner.value - GIVEN)
        for name in wanted
    ]
    is_method = [each and "property" not in roles_of(each) and {*map(type, each)} == {Function} for each in members]
    return bool(members) and all(is_method)


def _fitting_names(context: Context, owner: ValueSet, name: Argument) -> list[str]:
    """Returns the members that a computed name may stand for, as in `getattr(owner, f"handle_{kind}")`."""
    lead, tail = _constant_ends(context, name.source or 0)
    is_free = not (lead or tail)
    if is_free and not _is_called(context):
        return []
    kinds = [kind for kind in ordered(names.concrete(context, owner)) if not is_free or _is_table_of_functions(kind)]
    found = [each for kind in kinds for each in _member_names(context, kind, only_functions=is_free)]
    hidden = "_" if is_free else "__"
    return [each for each in found if each.startswith(lead) and each.endswith(tail) and not each.startswith(hidden)]


def _member_names(context: Context, kind: AbstractValue, only_functions: bool) -> Iterable[str]:
    """Returns the names in a class or a module. `only_functions` applies to a module."""
    if isinstance(kind, Class | Instance):
        return classes.member_names(kind.scope)
    if type(kind) is not Package or not (scope := definitions.package_scope(context.heap, context.scope, kind.name)):
        return ()
    if only_functions:
        return [each.piece.name for each in scope.body.units if each.piece.keyword == "def"]
    return scope.body.names


def _is_called(context: Context) -> bool:
    ops, users = context.ops, context.plan.users
    holding = [context.index, *[each for each in users[context.index] if ops[each].code in ("declare", "narrow")]]
    return any(
        ops[at].code == "call" and not ops[at].name and ops[at].inputs[0] == each
        for each in holding
        for at in users[each]
    )


def _is_table_of_functions(kind: object) -> bool:
    """Tells whether any name may be meant: in a module or a plain object, but not in a framework's."""
    if type(kind) is not Instance:
        return type(kind) is Package
    return kind.origin == "built" and not any(each.subclass_hooks for each in kind.scope.order)


def _constant_ends(context: Context, index: int) -> tuple[str, str]:
    """Returns the texts that a computed string starts and ends with."""
    op = context.ops[index]
    if op.code == "format":
        return op.labels[0], op.labels[1]
    if op.code == "binary" and op.name == "add":
        return _constant_ends(context, op.inputs[0])[0], _constant_ends(context, op.inputs[1])[1]
    if (op.code == "binary" and op.name == "mod") or (op.code == "call" and op.name == "format"):
        parts = re.split(r"%\w|\{.*\}", text_of(context.values[op.inputs[0]]) or "")
        return parts[0], parts[-1]
    text = text_of(context.values[index]) or ""
    return text, text


def set_attribute(call: ModelCall) -> ValueSet:
    owner, value = call.arguments.get(0), call.arguments.get(2)
    if owner and value and owner.source is not None:
        attributes.set_attribute(call.context, owner.source, text_of(call.arguments.value(1)) or VALUE, value)
    return MAYBE_NONE


def type_of(call: ModelCall) -> ValueSet:
    arguments, context = call.arguments, call.context
    if len(arguments.positional) != 3:
        return union(one(Class(kind.scope)) if type(kind) is Instance else UNKNOWN for kind in arguments.value(0))
    members = containers.containers_in(arguments.value(2))
    namespace = {
        str(each.key): containers.item(frozenset([other for other in members if other.key == each.key]))
        for each in members
        if each.key not in (None, ELEMENT)
    }
    code = functions.stand_in(context.scope.module, context.site(context.index), ())
    scope = classes.new_class(context, code, [containers.elements(arguments.value(1)) - UNSET])
    scope.namespace = namespace
    scope.name = text_of(arguments.value(0)) or "type(...)"
    return one(Class(scope))


def namespace(call: ModelCall) -> ValueSet:
    context = call.context
    scope = _bare_class(context, "types.SimpleNamespace", UNKNOWN if call.arguments.is_open else NOTHING)
    made = Instance(scope, "built", context.site(context.index), context.phase)
    for name, argument in call.arguments.keywords.items():
        names.write(context, (made, name), argument)
    return one(made)


def named_tuple(call: ModelCall) -> ValueSet:
    context, listed = call.context, call.arguments.get(1, "field_names")
    written = (listed.whole_source if listed else None) or ENTRY
    parts = context.ops[written].inputs if context.ops[written].code == "display" else (written,)
    texts = [text_of(context.values[each]) for each in parts]
    if None in texts:
        return UNKNOWN
    scope = _bare_class(context, "typing.NamedTuple")
    scope.name = text_of(call.arguments.value(0)) or scope.name
    scope.listed_fields = re.findall(r"\w+", " ".join(filter(None, texts)))
    return one(Class(scope))


def _bare_class(context: Context, base: str, other_base: ValueSet = NOTHING) -> ClassScope:
    """Returns a new class without members."""
    code = functions.stand_in(context.scope.module, context.site(context.index), ())
    scope = classes.new_class(context, code, [one(Library(base)), other_base])
    scope.namespace = {}
    scope.name = base.rpartition(".")[2]
    return scope


def super_of(call: ModelCall) -> ValueSet:
    context = call.context
    if type(context.scope) is not ClassScope or not context.code.graph.parameters:
        return UNKNOWN
    return frozenset([Super(kind, context.scope) for kind in context.values[1] if isinstance(kind, Class | Instance)])


def import_module(call: ModelCall) -> ValueSet:
    dotted, context = text_of(call.arguments.value(0)), call.context
    if not dotted or not dotted.replace(".", "_").isidentifier():
        return UNKNOWN
    name = ModuleName.parse(dotted, context.code.file.path)
    is_ours = definitions.package_scope(context.heap, context.scope, name)
    return one(Package(name) if is_ours else definitions.library(context.heap, dotted))


def evaluate(call: ModelCall) -> ValueSet:
    call.context.note(Gap("it runs code that is given as a string; write that code as a function"))
    return UNKNOWN
