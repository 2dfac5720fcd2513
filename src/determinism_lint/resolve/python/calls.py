"""Sends a call to what is called: a function, a class, an object or a library."""

from determinism_lint.ir.model import ENTRY, Op
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
    ABSENT,
    FOREIGN,
    MAYBE_NONE,
    NOTHING,
    STR,
    UNKNOWN,
    UNSET,
    Constant,
    Data,
    Holder,
    Kind,
    Library,
    Partial,
    Value,
    depth_of,
    is_plain,
    one,
    ordered,
    union,
)
from determinism_lint.resolve.domain.annotations import declared
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Class, ClassScope, Frame, Function, Instance
from determinism_lint.resolve.domain.facts import Filled, Gap, LibraryCall, Scheduled
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.modelled import Modelled
from determinism_lint.resolve.models import callbacks, copies, libraries, protocols, records
from determinism_lint.resolve.models.model_call import Use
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

_UNKNOWN_OBJECT = "nothing tells what it is called on"
_UNKNOWN_CALLEE = "nothing tells what it is"


def evaluate_call(frame: Frame, op: Op) -> Value:
    source = op.inputs[0]
    target = frame.values[source]
    if not op.name:
        return call(frame, target, container_ops.arguments_of(frame, op), source, is_direct=True) or UNSET
    if is_plain(target):
        return _call_on_data(frame, op, target, is_all=True)
    if op.name == "register":
        _add_overloads(frame, source, frame.values[op.inputs[-1]])
    target = names.concrete(frame, target)
    data = _data_in(target)
    result = _call_on_data(frame, op, data, is_all=data == target) if not data <= ABSENT else NOTHING
    if data != target:
        callee = names.checked_read(
            frame, attributes.attribute(frame, target - data if data else target, op.name, source)
        )
        called = call(frame, callee, container_ops.arguments_of(frame, op), source, is_direct=data <= ABSENT)
        result = result | called if result else called
    return result or UNSET


def evaluate_decorate(frame: Frame, op: Op) -> Value:
    decorator, value = frame.values[op.inputs[0]], frame.values[op.inputs[1]]
    if op.name.endswith(".register") and frame.ops[op.inputs[0]].inputs:
        _add_overloads(frame, frame.ops[op.inputs[0]].inputs[0], value)
    if roles := decorators.roles_without_a_call(frame, op):
        return decorators.with_roles(frame, value, roles)
    callbacks.hand_over(frame, op.inputs[0], value)
    for kind in ordered(decorator):
        if type(kind) is Library:
            value = decorators.with_roles(frame, value, frame.heap.project.catalog.roles(kind.name), kind)
        elif isinstance(kind, Modelled):
            value = kind.decorate(frame, value)
    value = wrappers.within_managers(frame, op.inputs[0], value)
    ours = frozenset([kind for kind in decorator if isinstance(kind, Function | Instance | Partial | Class)])
    if not ours:
        return value
    result = call(frame, ours, Arguments([Argument(value, op.inputs[1])]), op.inputs[0])
    return decorators.as_wrapper(frame, result, value)


def call(
    frame: Frame, callee: Value, arguments: Arguments, source: int | None = None, is_direct: bool = False
) -> Value:
    """`source` is the operation that gives the callee, or the object whose method it is."""
    kinds = _callable(names.concrete(frame, callee))
    if len(kinds) == 1:
        return _call(frame, kinds[0], arguments, source, is_direct)
    return union([_call(frame, kind, arguments, source, False) for kind in kinds])


@memoised
def _callable(value: Value) -> tuple[Kind, ...]:
    return ordered(value - ABSENT - UNSET or UNSET)


def call_back(frame: Frame, callee: Value, arguments: Arguments) -> Value:
    known = len(frame.facts.get(frame.index, ()))
    result = call(frame, callee, arguments)
    functions.mark_edges(frame, known, "callback")
    return result


def construct(frame: Frame, scope: ClassScope, arguments: Arguments) -> Value:
    if scope.metaclass and (maker := classes.member(frame, scope.metaclass, "__call__")):
        made = functions.invoke_all(frame, classes.bound(maker, scope.metaclass, Class(scope)), arguments, None)
        # One table of singletons serves all the classes that have the metaclass.
        if own := frozenset([kind for kind in made if type(kind) is Instance and scope in kind.scope.order]):
            return own
    return _build(frame, scope, arguments)


def _build(frame: Frame, scope: ClassScope, arguments: Arguments) -> Value:
    if classes.has_role(frame, scope, "enumeration"):
        frame.note(LibraryCall("enum.Enum", arguments))
        fallback = classes.bound(classes.member(frame, scope, "_missing_"), scope, None)
        functions.invoke_all(frame, fallback, arguments, None, "callback")
        return one(Instance(scope, "annotation"))
    if any(base.endswith(".TypedDict") for base in scope.library_bases):
        return _call(frame, Library("builtins.dict"), arguments, None, False)
    wraps = NOTHING.union(*[_functions_in(each.value) for each in arguments.all()])
    nesting = 1 + depth_of([wraps]) if wraps else 0
    wraps, nesting = (wraps, nesting) if nesting <= functions.DEEPEST else (NOTHING, 0)
    instance = Instance(scope, "built", frame.origin(frame.index), frame.phase, wraps, nesting)
    made = NOTHING
    if allocator := classes.member(frame, scope, "__new__"):
        given = Arguments([Argument(one(Class(scope))), *arguments.positional], arguments.keywords)
        made = frozenset(
            [kind for kind in functions.invoke_all(frame, allocator, given, None) if type(kind) is Instance]
        )
    for each in ordered(made or one(instance)):
        assert isinstance(each, Instance)
        initialise(frame, each, arguments, frame.index)
    return made or one(instance)


def initialise(frame: Frame, instance: Instance, arguments: Arguments, receiver: int) -> None:
    scope = instance.scope
    for base in scope.library_bases:
        if frame.heap.project.catalog.bans(base):
            frame.note(LibraryCall(base, arguments))
    if constructor := classes.special_method(frame, instance, "__init__"):
        functions.invoke_all(frame, constructor, arguments, receiver, "effect")
    elif scope.is_record:
        records.fill(frame, instance, arguments, receiver)
        _build_nested(frame, instance, arguments)
    else:
        for argument in arguments.all():
            frame.note(Filled("", argument))


def _build_nested(frame: Frame, instance: Instance, arguments: Arguments) -> None:
    """A model makes another of a dict that is written out for its field."""
    for name, argument in arguments.keywords.items() if instance.scope.is_pydantic else ():
        is_written_out = argument.key is None and frame.ops[argument.source or ENTRY].code == "dict"
        if is_written_out and (member := records.fields(instance.scope).get(name)):
            kinds = names.concrete(frame, declared(member.field.type, member.code)) - ABSENT
            for kind in kinds if len(kinds) == 1 else ():
                if type(kind) is Instance and kind.scope.is_record and kind.scope is not instance.scope:
                    _parse(frame, kind.scope, "model_validate", Arguments([argument]))


@memoised
def _functions_in(value: Value) -> Value:
    of_libraries = [kind for kind in value if type(kind) is Library and "()" not in kind.name]
    return frozenset([*of_libraries, *[kind for kind in value if isinstance(kind, Function | Partial)]])


@memoised
def _data_in(value: Value) -> Value:
    return frozenset([kind for kind in value if type(kind) in (Holder, Data, Constant)])


def _add_overloads(frame: Frame, source: int, value: Value) -> None:
    for kind in frame.values[source]:
        if type(kind) is Function and "dispatcher" in kind.roles:
            frame.heap.store(frame, (kind.code, "overloads"), frozenset(filter(callbacks.is_ours, value)))


def _call(frame: Frame, kind: Kind, arguments: Arguments, source: int | None, is_direct: bool) -> Value:
    if type(kind) is Library:
        return libraries.call_library(frame, kind, arguments, call_back, is_direct)
    if type(kind) is Function:
        return _call_function(frame, kind, arguments, source)
    if type(kind) is Class:
        return construct(frame, kind.scope, arguments)
    if type(kind) is Inherited:
        return _call_inherited(frame, kind, arguments, source)
    if type(kind) is Partial:
        member = frame.ops[frame.index].name  # for a call such as `owner.member()`, the source is the owner
        kept = [(name, Argument(own, source, member or name or at)) for at, (name, own) in enumerate(kind.arguments, 1)]
        positional = [*[each for name, each in kept if not name], *arguments.positional]
        keywords = {name: each for name, each in kept if name} | arguments.keywords
        return call(frame, kind.function, Arguments(positional, keywords, arguments.spread, arguments.keyword_spread))
    if type(kind) is Instance and (method := classes.special_method(frame, kind, "__call__")):
        return functions.invoke_all(frame, method, arguments, source)
    if isinstance(kind, Modelled):
        return kind.call(frame, arguments, call)
    frame.note(LibraryCall("", arguments) if kind in FOREIGN else Gap(_UNKNOWN_CALLEE))
    libraries.run_callbacks(frame, arguments, call_back)
    if kind in FOREIGN:
        return FOREIGN | libraries.handed_back(frame, arguments)
    return UNSET if kind in UNSET else UNKNOWN


def _call_on_data(frame: Frame, op: Op, data: Value, is_all: bool) -> Value:
    result = container_ops.call_method(frame, op, data)
    if op.name == "format":
        for each in op.inputs[1:]:
            functions.call_implicit(frame, each, TEXT_METHODS)
    if op.name == "format_map" and op.labels == ("",):
        functions.call_implicit(frame, op.inputs[1], container_ops.ITEM_METHODS)
    if op.name == "add_done_callback" and op.labels[:1] == ("",) and frame.phase == "run":
        call_back(frame, frame.values[op.inputs[1]], Arguments([frame.argument(op.inputs[0])]))
        return MAYBE_NONE
    if op.name == "sort" and "key" in op.labels:
        arguments = container_ops.arguments_of(frame, op)
        Use(frame, arguments, call_back).apply(arguments.value(None, "key"), frame.argument(op.inputs[0]))
    elif op.name == "sort":
        roles = frame.heap.project.catalog.roles("builtins.sorted")
        protocols.run_methods(frame, roles, Arguments([frame.argument(op.inputs[0])]))
    if result is not None:
        return result or UNSET
    if not data.isdisjoint(UNKNOWN) or (is_all and data <= UNSET | ABSENT):
        frame.note(Gap(_UNKNOWN_OBJECT))
    if not all(is_plain(frame.values[each]) for each in op.inputs[1:]):
        libraries.run_callbacks(frame, container_ops.arguments_of(frame, op), call_back)
    return UNSET if data <= UNSET | ABSENT else UNKNOWN if data >= UNKNOWN else FOREIGN


def _call_function(frame: Frame, function: Function, arguments: Arguments, source: int | None) -> Value:
    if function.roles:
        wrappers.run_around(frame, function)
    if "scheduled" in function.roles:
        frame.note(Scheduled(function, arguments))
        for argument in arguments.all():
            records.serialise(frame, argument.value, argument.source)
        return libraries.result_of_activity(frame, function)
    for name in definitions.qualified_names(function.code) if frame.heap.project.settings.catalogs else ():
        if definitions.is_catalogued(frame.heap, name):
            return libraries.call_library(frame, Library(name), arguments, call_back, False)
    receiver = function.receiver
    if type(receiver) is Instance and _may_be_heir(receiver) and function.code.complete.graph.is_abstract:
        return _call_abstract(frame, receiver.scope, function.code.graph.name, arguments, source)
    result = functions.invoke(frame, function, arguments, source)
    if "dispatcher" in function.roles:
        overloads = frame.heap.load(frame, (function.code, "overloads"))
        own = classes.bound(overloads, receiver.scope, receiver) if type(receiver) is Instance else overloads
        result |= functions.invoke_all(frame, own, arguments, source)
    if frame.code.graph.is_stand_in and not function.roles.isdisjoint(("entry", "handler", "query")):
        records.serialise(frame, result, None)
    return result


def _may_be_heir(instance: Instance) -> bool:
    """A base that registers its subclasses stands for them."""
    return instance.origin in ("annotation", "payload") or bool(instance.scope.subclass_hooks)


def _call_abstract(frame: Frame, scope: ClassScope, name: str, arguments: Arguments, source: int | None) -> Value:
    """An object that is known only by an abstract base may be of any subclass."""
    heirs = [
        Instance(kind.scope, "annotation") for kind in ordered(classes.subclasses(frame, scope)) if type(kind) is Class
    ]
    methods = union([classes.special_method(frame, heir, name) for heir in heirs])
    methods = frozenset(
        [kind for kind in methods if type(kind) is Function and not kind.code.complete.graph.is_abstract]
    )
    if not methods:
        frame.note(Gap(f"`{scope.name}` leaves it abstract, and nothing tells which class stands behind"))
        libraries.run_callbacks(frame, arguments, call_back)
    return call(frame, methods, arguments, source) if methods else UNKNOWN


def _call_inherited(frame: Frame, method: Inherited, arguments: Arguments, source: int | None) -> Value:
    owner, name = method.owner, method.name
    if name == "__new__":
        return one(Instance(owner.scope, "built", frame.origin(frame.index), frame.phase))
    if name == "__call__":
        return _build(frame, owner.scope, arguments)
    if name == "__subclasses__":
        return containers.holding("list", classes.subclasses(frame, owner.scope))
    if type(owner) is Class:
        return _parse(frame, owner.scope, name, arguments)
    assert isinstance(owner, Instance)
    if name == "__init__":
        records.fill(frame, owner, arguments, source or 0)
        return MAYBE_NONE
    original, is_copy = Argument(one(owner), source), name in ("model_copy", "_replace", "copy")
    options = copies.changes_in(frame, arguments) if is_copy and name != "_replace" else arguments
    frame.note(LibraryCall("copy.copy", Arguments([original], options.keywords, [], options.keyword_spread)))
    if is_copy:
        return copies.updated(frame, original.value, options)
    records.dump(frame, original, arguments)
    return STR if name.endswith("json") else containers.holding("dict", UNKNOWN)


def _parse(frame: Frame, scope: ClassScope, name: str, arguments: Arguments) -> Value:
    """`Model.model_validate(data)` and its kin."""
    if name.endswith("construct"):
        built = Instance(scope, "built", frame.origin(frame.index), frame.phase)
        records.fill(frame, built, Arguments([], arguments.keywords, [], arguments.keyword_spread), frame.index, False)
        return one(built)
    written = Arguments()
    if data := arguments.get(0):
        container_ops.spread_keywords(frame, data, written)
    if not written.is_open and arguments.positional:
        return construct(frame, scope, written)
    frame.note(LibraryCall("copy.deepcopy", Arguments(arguments.positional[:1])))
    instance = one(Instance(scope, "payload"))
    records.receive(frame, instance)
    return instance
