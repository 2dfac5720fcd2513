"""Models dataclasses, attrs classes and pydantic models: their fields, default factories and validators."""

from msgspec import Struct
from msgspec.structs import replace

from determinism_lint.ir.files import Code, File, Unit
from determinism_lint.ir.model import ENTRY, Decorator, Field, Graph, Op, Type
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Collection, Container, Library, ValueSet
from determinism_lint.resolve.domain.annotations import annotated, declared
from determinism_lint.resolve.domain.contexts import (
    Argument,
    Arguments,
    ClassScope,
    Context,
    ContextKey,
    Function,
    Instance,
)
from determinism_lint.resolve.domain.facts import CallEdge, Filled
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.value_sets import (
    MAYBE_NONE,
    NONE,
    NOTHING,
    UNKNOWN,
    UNSET,
    as_option,
    is_choice,
    is_plain,
    of_type,
    one,
    ordered,
    passed,
    text_of,
    union,
    widened,
)
from determinism_lint.resolve.models import model_config
from determinism_lint.resolve.pruning import constant_fields
from determinism_lint.resolve.python import classes, functions, names
from determinism_lint.resolve.search import is_in_code

AFTER_INIT = ("__post_init__", "__attrs_post_init__", "model_post_init")
_FLAG = Type("bool")
_DECODING = 1
_ENCODING = 2
_SELECTING = frozenset({"include", "exclude", "exclude_computed_fields", "round_trip"})
# These words spare looking up every annotation. Where a file's code has one, any name in it may be an alias.
_CHECKING = ("FutureDate", "PastDate", "FilePath", "DirectoryPath", "NewPath", "SocketPath")
_BUILT_EMPTY: tuple[Collection, ...] = ("list", "dict", "set")
_EMPTY_COLLECTIONS = {one(Library(f"builtins.{name}")): containers.holding(name, UNSET) for name in _BUILT_EMPTY}


class Member(Struct):
    field: Field
    code: Code
    owner: ClassScope

    def value(self, context: Context, index: int) -> ValueSet:
        return context.heap.read(context, self.statement(context), index)

    def statement(self, context: Context) -> Context:
        return context.heap.enter(ContextKey(self.code, self.owner, self.owner.phase))


def fields(scope: ClassScope) -> dict[str, Member]:
    return _fields(scope) if scope.is_record else {}


@memoised
def _fields(scope: ClassScope) -> dict[str, Member]:
    found = {name: Member(Field(name, None), each.code, each) for each in scope.order for name in each.listed_fields}
    for owner in reversed(scope.order):
        for unit in owner.body.units:
            if unit.piece.keyword or not unit.masked.strip("$ \t\n"):  # Definitions and docstrings need no parsing.
                continue
            field = unit.code.graph.declared
            if field and not (field.type and field.type.name.endswith("ClassVar")):
                found[field.name] = Member(field, unit.code, owner)
    return found


@memoised
def declaration(scope: ClassScope, name: str) -> Member | None:
    units = [(each, unit) for each in scope.order for unit in each.body.binding(name)]
    codes = [(owner, unit.code) for owner, unit in units if not unit.piece.keyword]
    members = [Member(field, code, owner) for owner, code in codes if (field := code.graph.declared)]
    return next((each for each in members if each.field.name == name), None)


def fill(context: Context, instance: Instance, arguments: Arguments, receiver: int, is_checked: bool = True) -> None:
    """Does what the generated constructor does."""
    given: dict[str, Argument] = {}
    positional, keywords = iter(arguments.positional), dict(arguments.keywords)
    for name, member in fields(instance.scope).items():
        argument = next(positional, None) if member.field.is_positional else None
        for keyword in (name, name.lstrip("_"), *member.field.aliases):
            argument = argument or keywords.pop(keyword, None)
        if argument:
            given[name] = argument
        _fill_field(context, instance, member, argument, arguments.is_open)
    for argument in (*keywords.values(), *arguments.spread, *arguments.keyword_spread):
        context.note(Filled("", argument))
    # A keyword may be an alias that a setting makes, and the fields of a base may take no position.
    if keywords or (arguments.positional and len(instance.scope.order) > 1):
        for name in _options(instance.scope):
            context.heap.store(context, (instance, name), MAYBE_NONE)
    validate(context, instance, receiver, None if arguments.is_open else given, is_checked)


def _fill_field(context: Context, instance: Instance, member: Member, argument: Argument | None, is_open: bool) -> None:
    """Stores a field's argument or default. With `is_open`, the call's `*args` or `**kwargs` may hold the argument."""
    field, name = member.field, member.field.name
    is_optional = name in _optional_fields(instance.scope)
    is_option = name in _options(instance.scope)
    value = NOTHING
    if argument:
        context.note(Filled(name, argument))
        is_converted = field.type == _FLAG and text_of(argument.value) is not None
        value = as_option(argument.value) if is_option and not is_converted else widened(argument.value)
        if is_optional:
            value |= functions.in_place_of(member.value(context, field.default or 0), passed(argument.value)) - NONE
    elif not is_open:
        value = default_of(context, member, name)
        if is_option and field.default and not value:
            value = member.value(context, field.default)
    # Plain data tells no more than the annotation does, and a context that stores nothing can be shared.
    if is_optional or is_option or not is_plain(value) or containers.holds(value, "set"):
        context.heap.store(context, (instance, name), value or MAYBE_NONE)


@memoised
def _optional_fields(scope: ClassScope) -> set[str]:
    """Returns the fields with a default of None or "" that the model's own code may fill in or replace."""
    defaults = {name: each.code.ops[each.field.default or ENTRY] for name, each in fields(scope).items()}
    return {
        name
        for name, op in defaults.items()
        if op.code == "constant" and op.labels[0] in ("None", "str") and not op.name
        if _hooks(scope) or constant_fields.is_tested(scope, name, ("is", "is not"))
    }


@memoised
def _options(scope: ClassScope) -> set[str]:
    """Returns the flags and modes whose constants decide branches. A validator or a settings source rules all out."""
    if classes.decorated_methods(scope, ("validator",)) or any("Settings" in base for base in scope.library_bases):
        return set()
    return {
        name
        for name, member in fields(scope).items()
        if name not in _optional_fields(scope) and _is_kept_as_given(member)
        if constant_fields.is_tested(scope, name) or member.field.type == _FLAG
    }


def _is_kept_as_given(member: Member) -> bool:
    is_declared = member.owner.code.graph.decorators or member.owner.library_bases  # A plain subclass adds none.
    field = member.field
    return bool(is_declared) and not (field.validators or field.aliases or "converter" in field.keywords)


def default_of(context: Context, member: Member, name: str = "") -> ValueSet:
    """Evaluates a field's default. With `name`, it flows to that field of the object that is being built."""
    field = member.field
    if field.factory is not None:
        factory = member.value(context, field.factory)
        if factory in _EMPTY_COLLECTIONS:
            return _EMPTY_COLLECTIONS[factory]
        site = member.code.site(field.factory)
        return functions.call_at(context, site, factory, [], f"uses the default of `{field.name}`", name)
    if field.default is None or member.code.ops[field.default].code == "constant":
        return NOTHING
    return names.linked(context, member.statement(context), field.default, name, is_copy=True)


def validate(
    context: Context,
    instance: Instance,
    receiver: int,
    given: dict[str, Argument] | None = None,
    is_checked: bool = True,
) -> None:
    """Runs the model's own code. `given` is None where it is unknown which fields were given."""
    scope = instance.scope
    for unit in (each for each in _hooks(scope) if is_checked or each.piece.name in AFTER_INIT):
        method = classes.member(context, scope, unit.piece.name)
        for function in of_type(classes.bound(method, scope, instance), Function):
            if arguments := _hook_arguments(context, function, given, scope):
                functions.invoke_all(context, one(function), arguments, receiver, "effect")
    for name, member in _checked_fields(scope):
        if is_checked and (given is None or name in given):
            for index in member.field.validators:
                validator, site = member.value(context, index), member.code.site(index)
                functions.call_at(context, site, validator, [Argument(UNKNOWN)], f"validates `{name}`", name)
            _check_type(context, member)


def dump(context: Context, model: Argument, arguments: Arguments) -> None:
    """Runs what a dump computes, unless it selects fields, since it may then leave out the computed ones."""
    if _SELECTING.isdisjoint(arguments.keywords):
        serialise(context, model.value, model.source)


def serialise(context: Context, value: ValueSet, source: int | None) -> None:
    """Runs what the models in a value compute when they are dumped."""
    if context.phase != "run" or is_plain(value):
        return
    for kind in ordered(names.concrete(context, value)):
        if type(kind) is Container:
            serialise(context, one(kind.item), None)
        elif type(kind) is Instance and kind.scope.is_record:
            scope = kind.scope
            for unit in classes.decorated_methods(scope, ("computed_field", "_serializer")):
                method = classes.bound(classes.member(context, scope, unit.piece.name), scope, kind)
                functions.invoke_all(context, method, functions.anything(), source, "callback")
            for name, member in fields(scope).items():
                for index in member.field.serializers:
                    serializer, site = member.value(context, index), member.code.site(index)
                    functions.call_at(context, site, serializer, [Argument(UNKNOWN)], f"dumps `{name}`", name)
            if not is_plain(_field_types(scope)):
                _through_fields(context, scope, _ENCODING, "dumps")


def receive(context: Context, value: ValueSet) -> None:
    """Runs the validators of a payload's models, since a payload is decoded in the workflow."""
    if is_plain(value):
        return
    for kind in ordered(names.concrete(context, value)):
        if type(kind) is Container:
            receive(context, one(kind.item))
        elif type(kind) is Instance and kind.scope.is_record:
            _through_fields(context, kind.scope, _DECODING, "receives")


def evaluate_receive(context: Context, op: Op) -> ValueSet:
    value = context.values[op.inputs[0]]
    if not op.number:
        receive(context, value)
        return NOTHING
    for instance in of_type(value, Instance):
        if op.number == _ENCODING:
            serialise(context, _field_types(instance.scope), None)
        else:
            validate(context, instance, op.inputs[0])
            receive(context, _field_types(instance.scope))
    return NOTHING


def field_value(context: Context, instance: Instance, member: Member, stored: ValueSet) -> ValueSet:
    is_payload = instance.origin == "payload"
    if is_payload:  # Whoever sent it may have left the field out.
        stored |= widened(default_of(context, member)) | UNKNOWN
    value = annotated(stored, member.field.type, member.code, is_payload)
    name, scope = member.field.name, instance.scope
    if stored and name in _options(scope) and instance.origin == "built":
        # A flag that only other code tests may be a setting, which a worker loads in ways that are not followed.
        is_fixed = instance.phase == "run" or constant_fields.is_tested(scope, name)
        return stored if is_fixed and all(map(is_choice, stored)) else widened(value) | UNSET
    return value if stored and name in _optional_fields(scope) else value | UNSET


@memoised
def _checked_fields(scope: ClassScope) -> list[tuple[str, Member]]:
    return [(name, each) for name, each in fields(scope).items() if each.field.validators or _possible_checks(each)]


@memoised
def _may_alias_checks(file: File) -> bool:
    return any(is_in_code(word, file) for word in _CHECKING)


def _possible_checks(member: Member) -> list[str]:
    """Returns the names in an annotation that may be pydantic's types which read the clock or the disk."""
    parts: list[Type] = [member.field.type] if member.field.type else []
    for each in parts:
        parts += each.arguments
    endings = ("Date", "Datetime", "Path")
    return [each.name for each in parts if _may_alias_checks(member.code.file) or each.name.endswith(endings)]


def _check_type(context: Context, member: Member) -> None:
    for kind in (kind for name in _possible_checks(member) for kind in names.spelled(context, member.code, name)):
        if type(kind) is Library and "checks-value" in context.catalog.roles(kind.name):
            site, message = member.code.whole_site, f"validates `{member.field.name}`"
            functions.call_at(context, site, one(kind), [], message, member.field.name)


def _through_fields(context: Context, scope: ClassScope, direction: int, message: str) -> None:
    """Converts a model in its one context for that direction, so that models which hold each other end."""
    model = one(Instance(scope, "annotation"))
    converting = context.heap.enter(ContextKey(_converter(scope, direction), scope.module, context.phase, (model,)))
    context.heap.read(context, converting, ENTRY)
    context.note(CallEdge(converting, [], f"{message} a `{scope.name}`", "effect"))


@memoised
def _field_types(scope: ClassScope) -> ValueSet:
    return union([declared(each.field.type, each.code) for each in fields(scope).values()])


def _converter(scope: ClassScope, direction: int) -> Code:
    if ("converter", direction) not in scope.found:
        site = scope.code.name_site
        ops = [Op("entry", ENTRY, site.start, site.end), Op("parameter", ENTRY, site.start, site.end)]
        ops.append(Op("receive", ENTRY, site.start, site.end, (1,), number=direction))
        graph = Graph("function", site.start, site.end, "", site.start, ops, is_stand_in=True)
        scope.found["converter", direction] = Code(graph, site.file, 0, None)
    code: Code = scope.found["converter", direction]
    return code


@memoised
def _hooks(scope: ClassScope) -> list[Unit]:
    after = [unit for _, unit in classes.method_units(scope) if unit.piece.name in AFTER_INIT]
    return after + classes.decorated_methods(scope, ("validator", ".default"))


def _hook_arguments(
    context: Context, function: Function, given: dict[str, Argument] | None, scope: ClassScope
) -> Arguments | None:
    """Returns what a hook is called with, or None if it does not run, as the validator of a field that was left out."""
    graph = function.code.graph
    if graph.name == "__post_init__" and given and len(graph.parameters) > 1:
        handed = [name for name, each in fields(scope).items() if each.field.type and "InitVar" in each.field.type.name]
        return _starting_with(*[given.get(name) or Argument(UNKNOWN) for name in handed])
    if graph.name in AFTER_INIT or not graph.decorators:
        return _starting_with()
    decorator = graph.decorators[0]
    if "default" in function.roles:
        is_left_out = given is not None and decorator.spelling.partition(".")[0] not in given
        return _starting_with() if is_left_out else None
    return _validator_arguments(context, decorator, given, scope) if "validator" in function.roles else None


def _validator_arguments(
    context: Context, decorator: Decorator, given: dict[str, Argument] | None, scope: ClassScope
) -> Arguments | None:
    if given is None or not decorator.texts or "*" in decorator.texts:
        return _starting_with()
    for name in decorator.texts:
        if argument := given.get(name):
            return _starting_with(replace(argument, value=functions.in_place_of(NONE, passed(argument.value))))
    checked = [member.field for name, member in fields(scope).items() if name in decorator.texts]
    checks_default = (
        "always" in decorator.keywords
        or any("validate_default" in field.keywords for field in checked)
        or model_config.may_switch_on(context.heap, scope, "validate_default")
    )
    return _starting_with() if checks_default else None


def _starting_with(*known: Argument) -> Arguments:
    return Arguments([*known], spread=[Argument(UNKNOWN)])
