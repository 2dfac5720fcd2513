"""Models of the functions that reach members, classes and modules by their names."""

import re

from determinism_lint.ir.model import ENTRY
from determinism_lint.ir.origins import ELEMENT, VALUE
from determinism_lint.project.imports import ModuleName
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
    BOOL,
    GIVEN,
    MAYBE_NONE,
    NOTHING,
    TRUE,
    UNKNOWN,
    UNSET,
    Library,
    Package,
    ValueSet,
    one,
    ordered,
    text_of,
    union,
    widened,
)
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
from determinism_lint.resolve.models.model_call import ModelCall
from determinism_lint.resolve.pruning import exact_types
from determinism_lint.resolve.python import attributes, classes, definitions, functions, names


def get_attribute(use: ModelCall) -> ValueSet:
    context, owner, name = use.context, use.arguments.get(0), use.arguments.get(1)
    if owner is None or name is None:
        return UNKNOWN
    texts = [text_of(one(kind)) for kind in ordered(name.value)]
    is_known = None not in texts
    wanted = [*filter(None, texts)] if is_known else _fitting_names(context, owner.value, name)
    found = union([attributes.attribute(context, owner.value, each, owner.source) for each in wanted])
    default = NOTHING if is_known and _has_methods(context, owner, wanted) else widened(use.arguments.value(2))
    return names.checked_read(context, found or UNKNOWN) | default


def has_attribute(use: ModelCall) -> ValueSet:
    """It runs a property."""
    context, owner = use.context, use.arguments.get(0) or Argument(NOTHING)
    for kind in ordered(owner.value) if (name := text_of(use.arguments.value(1))) else ():
        if type(kind) is Instance and "property" in roles_of(
            getter := classes.special_method(context, kind, str(name))
        ):
            functions.invoke_all(context, getter, Arguments(), owner.source, "callback")
    return TRUE if name and _has_methods(context, owner, [name]) else BOOL


def _has_methods(context: Context, owner: Argument, wanted: list[str]) -> bool:
    """Whether each surely has each. A property may raise."""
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
    """The members that `getattr(owner, f"handle_{kind}")` can give."""
    lead, tail = _constant_ends(context, name.source or 0)
    found: list[str] = []
    for kind in ordered(names.concrete(context, owner)) if lead or tail or _is_called(context) else ():
        if not (lead or tail or _is_table_of_functions(kind)):
            continue
        if isinstance(kind, Class | Instance):
            found += classes.member_names(kind.scope)
        elif type(kind) is Package and (scope := definitions.package_scope(context.heap, context.scope, kind.name)):
            found += (
                scope.body.names
                if lead or tail
                else [each.piece.name for each in scope.body.units if each.piece.keyword == "def"]
            )
    hidden = "__" if lead or tail else "_"
    return [each for each in found if each.startswith(lead) and each.endswith(tail) and not each.startswith(hidden)]


def _is_called(context: Context) -> bool:
    ops, users = context.ops, context.plan.users
    holding = [context.index, *[each for each in users[context.index] if ops[each].code in ("declare", "narrow")]]
    return any(
        ops[at].code == "call" and not ops[at].name and ops[at].inputs[0] == each
        for each in holding
        for at in users[each]
    )


def _is_table_of_functions(kind: object) -> bool:
    """A module, or an object of a plain class. A framework's base has much that no name is meant to reach."""
    if type(kind) is not Instance:
        return type(kind) is Package
    return kind.origin == "built" and not any(each.subclass_hooks for each in kind.scope.order)


def _constant_ends(context: Context, index: int) -> tuple[str, str]:
    """The text that a computed string starts and ends with."""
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


def set_attribute(use: ModelCall) -> ValueSet:
    owner, value = use.arguments.get(0), use.arguments.get(2)
    if owner and value and owner.source is not None:
        attributes.set_attribute(use.context, owner.source, text_of(use.arguments.value(1)) or VALUE, value)
    return MAYBE_NONE


def type_of(use: ModelCall) -> ValueSet:
    arguments, context = use.arguments, use.context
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
    scope.namespace, scope.name = namespace, text_of(arguments.value(0)) or "type(...)"
    return one(Class(scope))


def namespace(use: ModelCall) -> ValueSet:
    context = use.context
    scope = _bare_class(context, "types.SimpleNamespace", UNKNOWN if use.arguments.is_open else NOTHING)
    made = Instance(scope, "built", context.site(context.index), context.phase)
    for name, argument in use.arguments.keywords.items():
        names.write(context, (made, name), argument)
    return one(made)


def named_tuple(use: ModelCall) -> ValueSet:
    context, listed = use.context, use.arguments.get(1, "field_names")
    written = listed.source if listed and listed.source and listed.key is None else ENTRY
    parts = context.ops[written].inputs if context.ops[written].code == "display" else (written,)
    texts = [text_of(context.values[each]) for each in parts]
    if None in texts:
        return UNKNOWN
    scope = _bare_class(context, "typing.NamedTuple")
    scope.name = text_of(use.arguments.value(0)) or scope.name
    scope.listed_fields = re.findall(r"\w+", " ".join(filter(None, texts)))
    return one(Class(scope))


def _bare_class(context: Context, base: str, other_base: ValueSet = NOTHING) -> ClassScope:
    """One without members."""
    code = functions.stand_in(context.scope.module, context.site(context.index), ())
    scope = classes.new_class(context, code, [one(Library(base)), other_base])
    scope.namespace, scope.name = {}, base.rpartition(".")[2]
    return scope


def super_of(use: ModelCall) -> ValueSet:
    context = use.context
    if type(context.scope) is not ClassScope or not context.code.graph.parameters:
        return UNKNOWN
    return frozenset([Super(kind, context.scope) for kind in context.values[1] if isinstance(kind, Class | Instance)])


def import_module(use: ModelCall) -> ValueSet:
    dotted, context = text_of(use.arguments.value(0)), use.context
    if not dotted or not dotted.replace(".", "_").isidentifier():
        return UNKNOWN
    name = ModuleName.parse(dotted, context.code.file.path)
    is_ours = definitions.package_scope(context.heap, context.scope, name)
    return one(Package(name) if is_ours else definitions.library(context.heap, dotted))


def evaluate(use: ModelCall) -> ValueSet:
    use.context.note(Gap("it runs code that is given as text"))
    return UNKNOWN
