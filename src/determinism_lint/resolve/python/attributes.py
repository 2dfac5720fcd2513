"""Evaluates reads and writes of attributes, which are the loads and stores of the points-to analysis."""

from collections.abc import Hashable

from msgspec.structs import replace

from determinism_lint.ir.model import Op
from determinism_lint.ir.origins import VALUE
from determinism_lint.resolve.domain.abstract_values import (
    AbstractValue,
    Callbacks,
    Constant,
    Library,
    Package,
    ValueSet,
)
from determinism_lint.resolve.domain.annotations import annotated, declared, refined
from determinism_lint.resolve.domain.contexts import (
    Argument,
    Arguments,
    Class,
    ClassScope,
    Context,
    Function,
    Instance,
    Super,
)
from determinism_lint.resolve.domain.facts import Read
from determinism_lint.resolve.domain.modelled import Modelled
from determinism_lint.resolve.domain.value_sets import (
    ABSENT,
    BOOL,
    FOREIGN,
    NONE,
    NOTHING,
    STR,
    UNKNOWN,
    UNKNOWN_KIND,
    UNSET,
    is_plain,
    of_type,
    one,
    ordered,
    union,
)
from determinism_lint.resolve.models import records
from determinism_lint.resolve.pruning import constant_fields
from determinism_lint.resolve.python import classes, definitions, functions, names
from determinism_lint.resolve.python.definitions import Binding

MOST_NAME_STEPS = 8
# A record has these methods from its library, and `calls` models them.
RECORD_METHODS = frozenset(
    {"__init__", "model_copy", "_replace", "copy", "model_dump", "model_dump_json", "dict", "json"}
)


class Inherited(AbstractValue, frozen=True):
    owner: Class | Instance
    name: str

    @property
    def depth(self) -> int:
        return self.owner.depth


def evaluate_attribute(context: Context, op: Op) -> ValueSet:
    value = attribute(context, context.values[op.inputs[0]], op.name, op.inputs[0]) or UNSET
    return names.without_uninformative(context.catalog, names.checked_read(context, value))


def attribute(context: Context, owner: ValueSet, name: str, source: int | None) -> ValueSet:
    """Returns the points-to set of an attribute. `source` is the operation that gives the owner."""
    return union([_attribute(context, kind, name, source) for kind in ordered(names.concrete(context, owner))])


def assign_attribute(context: Context, op: Op) -> ValueSet:
    set_attribute(context, op.inputs[0], op.name, context.argument(op.inputs[1]))
    if op.type:
        for instance in of_type(context.values[op.inputs[0]], Instance):
            context.heap.store(context, (instance, f"{op.name}:"), declared(op.type, context.code))
    return NOTHING


def set_attribute(context: Context, source: int, name: str, argument: Argument) -> None:
    owners = names.concrete(context, context.values[source])
    if context.phase == "run":
        constant_fields.note_assignment(context, owners, name)
    for kind in ordered(owners):
        if type(kind) is Instance:
            _set_on_instance(context, kind, source, name, argument)
        elif type(kind) is Class:
            names.write(context, (kind.scope, name), argument)
        elif type(kind) is Package and (scope := definitions.package_scope(context.heap, context.scope, kind.name)):
            names.write(context, (scope, name), argument)
        elif type(kind) is Function and not name.startswith("__"):
            home: Hashable = kind.code
            if kind.outer:
                home = kind.outer if kind.outer.code.graph.kind == "function" else kind.outer.scope
            names.write(context, (home, f"{kind.code.graph.name}.{name}"), argument)


def _set_on_instance(context: Context, instance: Instance, source: int, name: str, value: Argument) -> None:
    method = context.code.graph.name
    if name == VALUE or (method != "__init__" and value.value == functions.EMPTY_TEXT):
        constant_fields.open_up(context, one(instance))
    if setter := classes.special_method(context, instance, f"{name}.setter"):
        functions.invoke_all(context, setter, Arguments([value]), source, "effect")
    else:
        names.write(context, (instance, name), value, constant_fields.is_kept(context, instance, value))
        if owner := classes.owner_of(context, instance.scope, name):
            descriptors = names.defined(context, definitions.of_member(context.heap, owner, name))
            setters = classes.special_methods(context, descriptors, "__set__")
            functions.invoke_all(context, setters, Arguments([Argument(one(instance), source), value]), None, "effect")
    if method != "__setattr__" and (hook := classes.special_method(context, instance, "__setattr__")):
        functions.invoke_all(context, hook, Arguments([Argument(STR), value]), source, "effect")


def library_member(context: Context, kind: Library, suffix: str) -> ValueSet:
    """Extends a library's name, but not past what the catalog knows, as a loop could extend it without end."""
    catalog, name = context.catalog, kind.name
    is_remote = "()" in name[:-2] or "[]" in name[:-2] or name.count(".") > 2
    if name.count(".") + name.count("[") > MOST_NAME_STEPS or (is_remote and not catalog.continues(name)):
        return FOREIGN if catalog.knows(name) else UNKNOWN
    return one(Library(catalog.canonical(name + suffix), kind.state))


def _attribute(context: Context, kind: AbstractValue, name: str, source: int | None) -> ValueSet:
    if type(kind) is Library:
        return library_member(context, kind, f".{name}")
    if type(kind) is Instance:
        found = _of_instance(context, replace(kind, member="") if kind.member else kind, name, source)
        if hook := classes.special_method(context, kind, "__getattribute__"):
            functions.invoke_all(context, hook, Arguments([Argument(STR)]), source, "callback")
        return found | _callable_values(context, kind) if name == "value" else found
    if type(kind) is Package:
        return _of_package(context, kind, name)
    if type(kind) is Class:
        return _of_class(context, kind.scope, name)
    if type(kind) is Super:
        return _of_super(context, kind, name, source)
    if kind in FOREIGN or kind in UNSET:
        return one(kind)
    if isinstance(kind, Modelled):
        return kind.attribute(name)
    if type(kind) is Function and name in ("__call__", "__wrapped__"):
        return one(kind)
    is_registration = type(kind) is Function and name == "register" and "dispatcher" in kind.roles
    if type(kind) is Callbacks or is_registration or kind in ABSENT:
        return NOTHING
    return STR if name in ("__name__", "__qualname__") else UNKNOWN


def _of_package(context: Context, package: Package, name: str) -> ValueSet:
    targets = definitions.of_package(context.heap, context.scope, package.name, name)
    if targets != [UNKNOWN_KIND]:
        return names.values_of(context, targets)
    fallback = names.defined(context, definitions.of_package(context.heap, context.scope, package.name, "__getattr__"))
    return functions.invoke_all(context, fallback, Arguments([Argument(one(Constant(name, "str")))]), None) or UNKNOWN


def _of_instance(context: Context, instance: Instance, name: str, source: int | None) -> ValueSet:
    scope = instance.scope
    if name == "__class__":
        return one(Class(scope))
    if name == "__dict__":
        constant_fields.open_up(context, one(instance))
    if field := records.fields(scope).get(name):
        stored = constant_fields.as_read(context, instance, name, names.read(context, (instance, name)))
        return records.field_value(context, instance, field, stored)
    stated, owner = records.declaration(scope, name), classes.owner_of(context, scope, name)
    if instance.origin in ("annotation", "payload") and not stated and not owner:
        _initialise(context, instance)
    stored = constant_fields.as_read(context, instance, name, context.heap.load(context, (instance, name)))
    known = context.fact_count
    member = classes.member(context, scope, name)
    if member and any(type(kind) is Function or _is_descriptor(context, kind) for kind in member):
        return stored | _through(context, member, scope, instance, source)
    if stored and member and not _is_augmented(context):  # What is set on the instance hides the class's data.
        del context.facts.setdefault(context.index, [])[known:]
        member = UNSET
    value = _data_of(context, instance, name, stored, member)
    if stated:
        return annotated(value, stated.field.type, stated.code, instance.origin == "payload")
    if value and is_plain(value) and (hinted := context.heap.load(context, (instance, f"{name}:"))):
        return refined(value, hinted)
    return value or _inherited(context, instance, name, source)


def _data_of(context: Context, instance: Instance, name: str, stored: ValueSet, member: ValueSet) -> ValueSet:
    """Joins what is stored on an instance with the data that its class has under the same name."""
    is_flag = member == BOOL and instance.origin == "built" and name.islower()
    if is_flag and (owner := classes.owner_of(context, instance.scope, name)):  # A subclass chooses its value.
        flag = names.defined(context, definitions.of_member(context.heap, owner, name))
        member = constant_fields.as_read(context, instance, name, flag, is_of_class=True)
        member |= context.heap.load(context, (owner, name))
    if member and not stored:
        context.notes["own", context.index] = False
    else:
        context.note(Read((instance, name)))
    return stored | member


def _callable_values(context: Context, instance: Instance) -> ValueSet:
    """Returns the functions in an enum's `.value`. All its members are read only if that is called at once."""
    scope, is_called = instance.scope, context.ops[context.index].code == "call"
    if not (instance.member or is_called) or not classes.has_role(context, scope, "enumeration"):
        return NOTHING
    members = [instance.member] if instance.member else classes.member_names(scope)
    targets = [each for name in members for each in definitions.of_member(context.heap, scope, name)]
    values = names.defined(context, [each for each in targets if isinstance(each, Binding) and each.is_variable])
    return frozenset([kind for kind in values if not is_plain(one(kind))])


def _is_augmented(context: Context) -> bool:
    """Tells whether the read is that of `self.items += [1]`, which changes the class's list first."""
    users = [context.ops[each] for each in context.plan.users[context.index]]
    is_own = ("own", context.index) not in context.notes
    return not is_own and any(op.is_augmented for op in users)


def _initialise(context: Context, instance: Instance) -> None:
    """Evaluates the constructor of an object that was built elsewhere, to learn its attributes."""
    known = context.fact_count
    for constructor in of_type(classes.special_method(context, instance, "__init__"), Function):
        functions.invoke(context, constructor, functions.anything(), None, "types")
    del context.facts.setdefault(context.index, [])[known:]


def _inherited(context: Context, instance: Instance, name: str, source: int | None) -> ValueSet:
    scope = instance.scope
    if fallback := classes.special_method(context, instance, "__getattr__"):
        return functions.invoke_all(context, fallback, Arguments([Argument(STR)]), source)
    if scope.is_record and name in RECORD_METHODS:
        return one(Inherited(instance, name))
    if instance.origin == "annotation" and not scope.library_bases and not scope.has_unknown_base:
        return UNKNOWN  # A subclass may have it.
    return _of_library_bases(context, scope, f"().{name}")


def _of_library_bases(context: Context, scope: ClassScope, suffix: str) -> ValueSet:
    found = frozenset([definitions.library(context.heap, base + suffix) for base in scope.library_bases])
    return found | UNKNOWN if scope.has_unknown_base else found


def _through(
    context: Context, member: ValueSet, scope: ClassScope, instance: AbstractValue | None, source: int | None
) -> ValueSet:
    """Binds methods, and runs properties and other descriptors."""
    if descriptors := [kind for kind in of_type(member, Instance) if _is_descriptor(context, kind)]:
        owners = Arguments([Argument(one(instance) if instance else NONE, source), Argument(one(Class(scope)))])
        getters = union([classes.special_method(context, kind, "__get__") for kind in descriptors])
        return functions.invoke_all(context, getters, owners, None)
    value = classes.bound(member, scope, instance)
    properties = frozenset([kind for kind in value if type(kind) is Function and "property" in kind.roles])
    return functions.invoke_all(context, properties, Arguments(), source) if properties and instance else value


def _is_descriptor(context: Context, kind: AbstractValue) -> bool:
    """Tells whether a value is a descriptor. A callable one is a decorator, whose `__get__` only binds it."""
    if type(kind) is not Instance or not classes.owner_of(context, kind.scope, "__get__"):
        return False
    return not classes.owner_of(context, kind.scope, "__call__")


def _of_class(context: Context, scope: ClassScope, name: str) -> ValueSet:
    member = classes.member(context, scope, name)
    if of_type(member, Function):
        return _through(context, member, scope, None, None)
    if member and classes.has_role(context, scope, "enumeration"):
        return one(Instance(scope, "annotation", member=name))
    stored = names.read(context, (scope, name))
    if member:
        return stored | _through(context, member, scope, None, None)
    if name in ("__name__", "__qualname__"):
        return STR
    if scope.metaclass and (member := classes.member(context, scope.metaclass, name)):
        return stored | _through(context, member, scope.metaclass, Class(scope), None)
    roles = context.catalog.roles
    if name == "__subclasses__" or any("parses" in roles(f"{base}.{name}") for base in scope.library_bases):
        return one(Inherited(Class(scope), name))
    return stored | _of_library_bases(context, scope, f".{name}")


def _of_super(context: Context, proxy: Super, name: str, source: int | None) -> ValueSet:
    receiver = proxy.receiver
    if not isinstance(receiver, Class | Instance):
        return UNKNOWN
    scope = receiver.scope
    if scope.metaclass and proxy.after in scope.metaclass.order:
        member = classes.member(context, scope.metaclass, name, after=proxy.after)
        inherited = one(Inherited(receiver, name)) if name == "__call__" else FOREIGN
        return _through(context, member, scope.metaclass, receiver, source) or inherited
    if member := classes.member(context, scope, name, after=proxy.after):
        return _through(context, member, scope, receiver if type(receiver) is Instance else None, source)
    if name == "__new__" or (name in RECORD_METHODS and scope.is_record):
        return one(Inherited(receiver, name))
    return FOREIGN if name.startswith("__") else _of_library_bases(context, scope, f"().{name}")
