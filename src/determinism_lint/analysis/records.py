"""Dataclasses, attrs classes and pydantic models: their fields, default factories and validators."""

from functools import partial

from msgspec import Struct

from determinism_lint.analysis import classes, names
from determinism_lint.analysis.annotations import annotated, typed
from determinism_lint.analysis.facts import Edge, Phase
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.scopes import ProjectClass
from determinism_lint.analysis.values import (
    NOTHING,
    UNKNOWN,
    Arguments,
    Collection,
    CollectionKind,
    HeapObject,
    Instance,
    Routine,
    Value,
    as_given,
    in_place_of,
    join,
    single,
)
from determinism_lint.syntax import nodes

FIELD_FUNCTIONS = frozenset({"field", "Field", "ib", "attrib", "PrivateAttr"})
EMPTY_COLLECTIONS: dict[str | None, CollectionKind] = {"list": "list", "dict": "dict", "set": "set"}
AFTER_INIT = ("__post_init__", "__attrs_post_init__", "model_post_init")
NESTED_MODEL_DEPTH = 3


class Field(Struct):
    name: str
    owner: ProjectClass
    annotation: nodes.Expression | None
    default: nodes.Expression | None = None
    factory: nodes.Expression | None = None
    aliases: tuple[str, ...] = ()
    is_positional: bool = True


def fields(frame: Frame, cls: ProjectClass) -> dict[str, Field]:
    if cls.fields is None:
        order = classes.ancestry(frame, cls)
        cls.fields = {
            field.name: field
            for owner in reversed(order if cls.is_record else [])
            for statement in owner.body
            if isinstance(statement, nodes.Assign) and (field := _field(statement, owner))
        }
    return cls.fields


def fill(frame: Frame, instance: Instance, arguments: Arguments, node: nodes.Node) -> None:
    """Does what the generated constructor does."""
    passed: dict[str, Value] = {}
    positional = iter(arguments.positional)
    for field in fields(frame, instance.cls).values():
        value = next(positional, None) if field.is_positional else None
        for keyword in (field.name, field.name.lstrip("_"), *field.aliases):
            value = value or arguments.keywords.get(keyword)
        if value is not None:
            passed[field.name] = value = in_place_of(field.default, value)
        elif arguments.is_open:
            value = join(arguments.spread or NOTHING, arguments.keyword_spread or NOTHING)
        else:
            value = _default(frame, field, node)
        frame.store(instance, instance.named[field.name], annotated(value, field.annotation, field.owner))
    extras = [value for keyword, value in arguments.keywords.items() if keyword not in passed]
    frame.store(instance, instance.named[""], Value((), frame.all_marks(extras)))
    validate(frame, instance, node, None if arguments.is_open else passed)


def validate(frame: Frame, instance: Instance, node: nodes.Node, passed: dict[str, Value] | None = None) -> None:
    """Runs the model's own code. `passed` is None where we cannot tell which fields were given."""
    cls = instance.cls
    for name, (function, owner) in classes.methods(frame, cls).items():
        if name in AFTER_INIT or function.decorators:
            method = names.defined_in(frame, owner, name, node) or NOTHING
            roles = {role for atom in method.atoms if type(atom) is Routine for role in atom.roles}
            arguments = _validator_arguments(function, owner, passed)
            is_default = "default" in roles and passed is not None and _decorated_field(function) not in passed
            if name in AFTER_INIT or is_default or ("validator" in roles and arguments):
                frame.call(classes.bound(method, cls, instance), arguments or Arguments(spread=UNKNOWN), node)
    for field in fields(frame, cls).values():
        if passed is None or field.name in passed:
            for validator in _inline_validators(field):
                _run_in_class(frame, field, validator, Arguments([UNKNOWN]), f"validates `{field.name}`", node)


def receive(frame: Frame, value: Value, node: nodes.Node, depth: int = NESTED_MODEL_DEPTH) -> None:
    """A payload is decoded in the workflow, so the validators of its models run there."""
    for atom in frame.concrete(value).atoms if depth else ():
        if type(atom) is Collection:
            receive(frame, frame.read(atom.items), node, depth - 1)
        elif type(atom) is Instance and (own := fields(frame, atom.cls)):
            decoding = frame.machine.once(
                (atom.cls, "decode", frame.phase), atom.cls, frame.phase, partial(_decode, atom, own, depth)
            )
            frame.emit(Edge(node, decoding, f"receives a `{atom.cls.node.name}`"))


def missing_field(frame: Frame, instance: Instance, field: Field, node: nodes.Node) -> Value:
    """The default of a field that whoever sent the payload may have left out."""
    if instance.origin != "payload" or not (field.factory or field.default):
        return NOTHING
    return join(_default(frame, field, node), typed(field.annotation, field.owner, is_payload=True))


def enumeration_member(frame: Frame, cls: ProjectClass) -> Value:
    return frame.once(
        (cls, "member"), cls, Phase.DETACHED, lambda inner: single(inner.new_instance(cls, cls.node, "annotation"))
    )


def _decode(instance: Instance, own: dict[str, Field], depth: int, frame: Frame) -> Value:
    validate(frame, instance, nodes.name_of(instance.cls.node))
    for field in own.values():
        if field.annotation and field.owner.module is frame.module:
            receive(frame, typed(field.annotation, field.owner), field.annotation, depth - 1)
    return NOTHING


def _default(frame: Frame, field: Field, node: nodes.Node) -> Value:
    if field.factory:
        if kind := EMPTY_COLLECTIONS.get(nodes.dotted(field.factory)):
            return single(frame.new_collection(kind, node, field.name))
        return _run_in_class(frame, field, field.factory, Arguments(), f"uses the default of `{field.name}`", node)
    default = field.default
    if default is None or isinstance(default, nodes.Constant):
        return frame.evaluate(default) if default else UNKNOWN
    value = frame.once(
        (default, field.owner), field.owner, names.phase_of(field.owner), lambda inner: inner.evaluate(default)
    )
    # Each instance gets its own copy of a mutable default.
    copied = value.with_atoms([UNKNOWN.atoms[0] if isinstance(atom, HeapObject) else atom for atom in value.atoms])
    return copied.with_marks(frame.observed(frame.deep_marks(value), node))


def _run_in_class(
    frame: Frame, field: Field, function: nodes.Expression, arguments: Arguments, message: str, node: nodes.Node
) -> Value:
    def run(inner: Frame) -> Value:
        return inner.call(inner.evaluate(function), arguments, function)

    activation = frame.machine.once((function, field.owner, frame.phase), field.owner, frame.phase, run)
    frame.emit(Edge(node, activation, message))
    return frame.read(activation.result)


def _field(statement: nodes.Assign, owner: ProjectClass) -> Field | None:
    target, annotation, value = statement.targets[0], statement.annotation, statement.value
    if not isinstance(target, nodes.Name) or not (annotation or _called(value) in FIELD_FUNCTIONS):
        return None
    if annotation and "ClassVar" in owner.module.text_of(annotation):
        return None
    field = Field(target.id, owner, annotation, None if _called(value) in (*FIELD_FUNCTIONS, "Factory") else value)
    for call in (*_metadata(annotation), value):
        if isinstance(call, nodes.Call) and _called(call) in (*FIELD_FUNCTIONS, "Factory"):
            _read_options(field, call)
    return field


def _read_options(field: Field, call: nodes.Call) -> None:
    for argument in call.arguments:
        keyword, value = argument.keyword or ("factory" if _called(call) == "Factory" else "default"), argument.value
        if keyword in ("default_factory", "factory"):
            field.factory = value
        elif keyword == "default" and isinstance(value, nodes.Call) and _called(value) == "Factory":
            _read_options(field, value)
        elif keyword == "default":
            field.default = value
        elif keyword in ("alias", "validation_alias") and isinstance(value, nodes.Constant):
            field.aliases += (str(value.value),)
        elif keyword in ("init", "kw_only") and isinstance(value, nodes.Constant):
            field.is_positional &= value.value is (keyword == "init")


def _metadata(annotation: nodes.Expression | None) -> tuple[nodes.Expression, ...]:
    if isinstance(annotation, nodes.Subscript) and isinstance(annotation.index, nodes.Display):
        return annotation.index.items[1:]
    return ()


def _called(node: nodes.Expression | None) -> str:
    return (nodes.dotted(node.function) or "").rpartition(".")[2] if isinstance(node, nodes.Call) else ""


def _inline_validators(field: Field) -> list[nodes.Expression]:
    calls = [each for each in _metadata(field.annotation) if isinstance(each, nodes.Call) and each.arguments]
    return [call.arguments[0].value for call in calls if _called(call).endswith("Validator")]


def _decorated_field(function: nodes.Function) -> str:
    return (nodes.dotted(function.decorators[0]) or "").partition(".")[0]


def _validator_arguments(
    function: nodes.Function, owner: ProjectClass, passed: dict[str, Value] | None
) -> Arguments | None:
    """None for the validator of fields that were left out, which does not run."""
    decorator = function.decorators[0] if function.decorators else None
    written = decorator.arguments if isinstance(decorator, nodes.Call) else ()
    checked = [each.value.value for each in written if not each.keyword and isinstance(each.value, nodes.Constant)]
    if passed is None or not checked or "*" in checked:
        return Arguments(spread=UNKNOWN)
    if given := [as_given(passed[name]) for name in passed if name in checked]:
        return Arguments(given[:1], spread=UNKNOWN)
    runs_on_defaults = any(each.keyword == "always" for each in written) or "validate_default" in owner.module.text_of(
        owner.node
    )
    return Arguments(spread=UNKNOWN) if runs_on_defaults else None
