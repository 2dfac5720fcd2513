"""Resolves a call from its callee's points-to set: a function, a class, a callable object or a library's name."""

from determinism_lint.ir.model import ENTRY, Op
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
    AbstractValue,
    Constant,
    Container,
    Data,
    Library,
    Partial,
    ValueSet,
    depth_of,
)
from determinism_lint.resolve.domain.annotations import declared
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Class, ClassScope, Context, Function, Instance
from determinism_lint.resolve.domain.facts import Filled, Gap, LibraryCall, Scheduled
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.modelled import Modelled
from determinism_lint.resolve.domain.value_sets import (
    ABSENT,
    FOREIGN,
    MAYBE_NONE,
    NOTHING,
    STR,
    UNKNOWN,
    UNSET,
    is_plain,
    of_type,
    one,
    ordered,
    union,
)
from determinism_lint.resolve.models import callbacks, copies, libraries, protocols, records
from determinism_lint.resolve.models.model_call import ModelCall
from determinism_lint.resolve.models.standard_library import TEXT_METHODS
from determinism_lint.resolve.python import (
    attributes,
    classes,
    container_ops,
    decorators,
    definitions,
    functions,
    names,
    wrappers,
)
from determinism_lint.resolve.python.attributes import Inherited

_UNKNOWN_OBJECT = "its object's class is unknown; annotate the object"
_UNKNOWN_CALLEE = "the function that it holds is unknown; call the function by its name"


def evaluate_call(context: Context, op: Op) -> ValueSet:
    source = op.inputs[0]
    target = context.values[source]
    if not op.name:
        return call(context, target, container_ops.arguments_of(context, op), source, is_direct=True) or UNSET
    if is_plain(target):
        return _call_on_data(context, op, target, is_all=True)
    if op.name == "register":
        _add_overloads(context, source, context.values[op.inputs[-1]])
    target = names.concrete(context, target)
    data = _data_in(target)
    result = _call_on_data(context, op, data, is_all=data == target) if not data <= ABSENT else NOTHING
    if data != target:
        objects = target - data if data else target
        callee = names.checked_read(context, attributes.attribute(context, objects, op.name, source))
        called = call(context, callee, container_ops.arguments_of(context, op), source, is_direct=data <= ABSENT)
        result = result | called if result else called
    return result or UNSET


def evaluate_decorate(context: Context, op: Op) -> ValueSet:
    decorator, value = context.values[op.inputs[0]], context.values[op.inputs[1]]
    if op.name.endswith(".register") and context.ops[op.inputs[0]].inputs:
        _add_overloads(context, context.ops[op.inputs[0]].inputs[0], value)
    if roles := decorators.roles_without_a_call(context, op):
        return decorators.with_roles(context, value, roles)
    callbacks.hand_over(context, op.inputs[0], value)
    for kind in ordered(decorator):
        if type(kind) is Library:
            value = decorators.with_roles(context, value, context.catalog.roles(kind.name), kind)
        elif isinstance(kind, Modelled):
            value = kind.decorate(context, value)
    value = wrappers.within_managers(context, op.inputs[0], value)
    ours = frozenset([kind for kind in decorator if isinstance(kind, Function | Instance | Partial | Class)])
    if not ours:
        return value
    result = call(context, ours, Arguments([Argument(value, op.inputs[1])]), op.inputs[0])
    return decorators.as_wrapper(context, result, value)


def call(
    context: Context, callee: ValueSet, arguments: Arguments, source: int | None = None, is_direct: bool = False
) -> ValueSet:
    """Calls each value of the callee. `source` is the operation that gives it, or the object whose method it is."""
    kinds = _callable(names.concrete(context, callee))
    return union([_call(context, kind, arguments, source, is_direct and len(kinds) == 1) for kind in kinds])


@memoised
def _callable(value: ValueSet) -> tuple[AbstractValue, ...]:
    return ordered(value - ABSENT - UNSET or UNSET)


def call_back(context: Context, callee: ValueSet, arguments: Arguments) -> ValueSet:
    known = context.fact_count
    result = call(context, callee, arguments)
    functions.mark_edges(context, known, "callback")
    return result


def construct(context: Context, scope: ClassScope, arguments: Arguments) -> ValueSet:
    if scope.metaclass and (maker := classes.member(context, scope.metaclass, "__call__")):
        made = functions.invoke_all(context, classes.bound(maker, scope.metaclass, Class(scope)), arguments, None)
        # One table of singletons serves all the classes that have the metaclass.
        if own := frozenset([kind for kind in made if type(kind) is Instance and scope in kind.scope.order]):
            return own
    return _build(context, scope, arguments)


def _build(context: Context, scope: ClassScope, arguments: Arguments) -> ValueSet:
    if classes.has_role(context, scope, "enumeration"):
        context.note(LibraryCall("enum.Enum", arguments))
        fallback = classes.bound(classes.member(context, scope, "_missing_"), scope, None)
        functions.invoke_all(context, fallback, arguments, None, "callback")
        return one(Instance(scope, "annotation"))
    if scope.is_typed_dict:
        return _call(context, Library("builtins.dict"), arguments, None, False)
    wraps = NOTHING.union(*[_callables_in(each.value) for each in arguments.all()])
    nesting = 1 + depth_of([wraps]) if wraps else 0
    if nesting > functions.DEEPEST:
        wraps, nesting = NOTHING, 0
    made: tuple[Instance, ...] = (
        Instance(scope, "built", context.origin(context.index), context.phase, wraps, nesting),
    )
    if allocator := classes.member(context, scope, "__new__"):
        given = Arguments([Argument(one(Class(scope))), *arguments.positional], arguments.keywords)
        made = of_type(functions.invoke_all(context, allocator, given, None), Instance) or made
    for each in made:
        _initialise(context, each, arguments, context.index)
    return frozenset(made)


def _initialise(context: Context, instance: Instance, arguments: Arguments, receiver: int) -> None:
    scope = instance.scope
    for base in scope.library_bases:
        if context.catalog.bans(base):
            context.note(LibraryCall(base, arguments))
    if constructor := classes.special_method(context, instance, "__init__"):
        functions.invoke_all(context, constructor, arguments, receiver, "effect")
    elif scope.is_record:
        records.fill(context, instance, arguments, receiver)
        if scope.is_pydantic:
            _build_nested(context, instance, arguments)
    else:
        for argument in arguments.all():
            context.note(Filled("", argument))


def _build_nested(context: Context, instance: Instance, arguments: Arguments) -> None:
    """Builds the inner model that pydantic makes of a dict which is written out for a field."""
    for name, argument in arguments.keywords.items():
        is_written_out = context.ops[argument.whole_source or ENTRY].code == "dict"
        if is_written_out and (member := records.fields(instance.scope).get(name)):
            kinds = names.concrete(context, declared(member.field.type, member.code)) - ABSENT
            for kind in of_type(kinds, Instance):
                if len(kinds) == 1 and kind.scope.is_record and kind.scope is not instance.scope:
                    _parse(context, kind.scope, "model_validate", Arguments([argument]))


@memoised
def _callables_in(value: ValueSet) -> ValueSet:
    of_libraries = [kind for kind in value if type(kind) is Library and "()" not in kind.name]
    return frozenset([*of_libraries, *[kind for kind in value if isinstance(kind, Function | Partial)]])


@memoised
def _data_in(value: ValueSet) -> ValueSet:
    return frozenset([kind for kind in value if type(kind) in (Container, Data, Constant)])


def _add_overloads(context: Context, source: int, value: ValueSet) -> None:
    for kind in of_type(context.values[source], Function):
        if "dispatcher" in kind.roles:
            context.heap.store(context, (kind.code, "overloads"), frozenset(filter(callbacks.is_ours, value)))


def _call(context: Context, kind: AbstractValue, arguments: Arguments, source: int | None, is_direct: bool) -> ValueSet:
    if type(kind) is Library:
        return libraries.call_library(context, kind, arguments, call_back, is_direct)
    if type(kind) is Function:
        return _call_function(context, kind, arguments, source)
    if type(kind) is Class:
        return construct(context, kind.scope, arguments)
    if type(kind) is Inherited:
        return _call_inherited(context, kind, arguments, source)
    if type(kind) is Partial:
        member = context.ops[context.index].name  # In a call such as `owner.member()`, the source is the owner.
        kept = [(name, Argument(own, source, member or name or at)) for at, (name, own) in enumerate(kind.arguments, 1)]
        positional = [*[each for name, each in kept if not name], *arguments.positional]
        keywords = {name: each for name, each in kept if name} | arguments.keywords
        return call(context, kind.function, Arguments(positional, keywords, arguments.spread, arguments.keyword_spread))
    if type(kind) is Instance and (method := classes.special_method(context, kind, "__call__")):
        return functions.invoke_all(context, method, arguments, source)
    if isinstance(kind, Modelled):
        return kind.call(context, arguments, call)
    context.note(LibraryCall("", arguments) if kind in FOREIGN else Gap(_UNKNOWN_CALLEE))
    libraries.run_callbacks(context, arguments, call_back)
    if kind in FOREIGN:
        return FOREIGN | libraries.handed_back(context, arguments)
    return UNSET if kind in UNSET else UNKNOWN


def _call_on_data(context: Context, op: Op, data: ValueSet, is_all: bool) -> ValueSet:
    result = container_ops.call_method(context, op, data)
    if op.name == "format":
        for each in op.inputs[1:]:
            functions.call_implicit(context, each, TEXT_METHODS)
    if op.name == "format_map" and op.labels == ("",):
        functions.call_implicit(context, op.inputs[1], container_ops.ITEM_METHODS)
    if op.name == "add_done_callback" and op.labels[:1] == ("",) and context.phase == "run":
        call_back(context, context.values[op.inputs[1]], Arguments([context.argument(op.inputs[0])]))
        return MAYBE_NONE
    if op.name == "sort" and "key" in op.labels:
        arguments = container_ops.arguments_of(context, op)
        ModelCall(context, arguments, call_back).apply(arguments.value(None, "key"), context.argument(op.inputs[0]))
    elif op.name == "sort":
        roles = context.catalog.roles("builtins.sorted")
        protocols.run_methods(context, roles, Arguments([context.argument(op.inputs[0])]))
    if result is not None:
        return result or UNSET
    is_unset = data <= UNSET | ABSENT
    if data >= UNKNOWN or (is_all and is_unset):
        context.note(Gap(_UNKNOWN_OBJECT))
    if not all(is_plain(context.values[each]) for each in op.inputs[1:]):
        libraries.run_callbacks(context, container_ops.arguments_of(context, op), call_back)
    if is_unset:
        return UNSET
    return UNKNOWN if data >= UNKNOWN else FOREIGN


def _call_function(context: Context, function: Function, arguments: Arguments, source: int | None) -> ValueSet:
    if function.roles:
        wrappers.run_wrappers(context, function)
    if "scheduled" in function.roles:
        context.note(Scheduled(function, arguments))
        for argument in arguments.all():
            records.serialise(context, argument.value, argument.source)
        return libraries.result_of_activity(context, function)
    if context.heap.project.settings.catalogs:
        for name in definitions.qualified_names(function.code):
            if definitions.is_catalogued(context.heap, name):
                return libraries.call_library(context, Library(name), arguments, call_back, False)
    receiver = function.receiver
    if type(receiver) is Instance and _may_be_of_subclass(receiver) and function.code.complete.graph.is_abstract:
        return _call_abstract(context, receiver.scope, function.code.graph.name, arguments, source)
    result = functions.invoke(context, function, arguments, source, context.phase)
    if "dispatcher" in function.roles:
        overloads = context.heap.load(context, (function.code, "overloads"))
        own = classes.bound(overloads, receiver.scope, receiver) if type(receiver) is Instance else overloads
        result |= functions.invoke_all(context, own, arguments, source)
    if context.code.graph.is_stand_in and not function.roles.isdisjoint(("entry", "handler", "query")):
        records.serialise(context, result, None)
    return result


def _may_be_of_subclass(instance: Instance) -> bool:
    """Tells whether an object may be of a subclass. A base that registers subclasses stands for them."""
    return instance.origin in ("annotation", "payload") or bool(instance.scope.subclass_hooks)


def _call_abstract(
    context: Context, scope: ClassScope, name: str, arguments: Arguments, source: int | None
) -> ValueSet:
    """Calls an abstract method on every subclass, since the object is known only by its base."""
    subclasses = [kind.scope for kind in of_type(classes.subclasses(context, scope), Class)]
    methods = union([classes.special_method(context, Instance(each, "annotation"), name) for each in subclasses])
    if concrete := [kind for kind in of_type(methods, Function) if not kind.code.complete.graph.is_abstract]:
        return call(context, frozenset(concrete), arguments, source)
    context.note(Gap(f"it is abstract in `{scope.name}`; annotate the object with a class that implements it"))
    libraries.run_callbacks(context, arguments, call_back)
    return UNKNOWN


def _call_inherited(context: Context, method: Inherited, arguments: Arguments, source: int | None) -> ValueSet:
    owner, name = method.owner, method.name
    if name == "__new__":
        return one(Instance(owner.scope, "built", context.origin(context.index), context.phase))
    if name == "__call__":
        return _build(context, owner.scope, arguments)
    if name == "__subclasses__":
        return containers.holding("list", classes.subclasses(context, owner.scope))
    if type(owner) is Class:
        return _parse(context, owner.scope, name, arguments)
    assert isinstance(owner, Instance)
    if name == "__init__":
        records.fill(context, owner, arguments, source or 0)
        return MAYBE_NONE
    original = Argument(one(owner), source)
    is_copy = name in ("model_copy", "_replace", "copy")
    options = copies.changes_in(context, arguments) if is_copy and name != "_replace" else arguments
    context.note(LibraryCall("copy.copy", Arguments([original], options.keywords, [], options.keyword_spread)))
    if is_copy:
        return copies.updated(context, original.value, options)
    records.dump(context, original, arguments)
    return STR if name.endswith("json") else containers.holding("dict", UNKNOWN)


def _parse(context: Context, scope: ClassScope, name: str, arguments: Arguments) -> ValueSet:
    """Models `Model.model_validate(data)` and the other class methods that build a model."""
    if name.endswith("construct"):
        built = Instance(scope, "built", context.origin(context.index), context.phase)
        keywords = Arguments([], arguments.keywords, [], arguments.keyword_spread)
        records.fill(context, built, keywords, context.index, is_checked=False)
        return one(built)
    written = Arguments()
    if data := arguments.get(0):
        container_ops.spread_keywords(context, data, written)
    if not written.is_open and arguments.positional:
        return construct(context, scope, written)
    context.note(LibraryCall("copy.deepcopy", Arguments(arguments.positional[:1])))
    instance = one(Instance(scope, "payload"))
    records.receive(context, instance)
    return instance
