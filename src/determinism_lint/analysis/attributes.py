"""Reading and writing attributes."""

from functools import partial

from determinism_lint.analysis import classes, names, records, times
from determinism_lint.analysis.annotations import annotated
from determinism_lint.analysis.facts import Phase, Write
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.scopes import ProjectClass, Scope
from determinism_lint.analysis.values import (
    NONE,
    NONES,
    NOTHING,
    STR,
    UNKNOWN,
    Arguments,
    Atom,
    Collection,
    Constant,
    Instance,
    Library,
    Method,
    Package,
    Routine,
    Super,
    Tools,
    Value,
    any_arguments,
    join,
    join_all,
    single,
    widened,
)
from determinism_lint.syntax import nodes

FREE_NAME_STEPS, MAX_NAME_STEPS = 2, 8


def get_attribute(frame: Frame, owner: Value, name: str, node: nodes.Node) -> Value:
    atoms = frame.concrete(owner).atoms
    if len(atoms) == 1:
        result = _attribute(frame, atoms[0], name, node)
    else:
        result = join_all([_attribute(frame, atom, name, node) for atom in atoms])
    if not owner.marks or (result.atoms and all(type(atom) is Routine for atom in result.atoms)):
        return result
    return result.marked(times.attribute_marks(frame, owner.marks, name, node))


def set_attribute(frame: Frame, owner: Value, name: str, value: Value, node: nodes.Node) -> None:
    for atom in frame.concrete(owner).atoms:
        target: Instance | Scope | None = None
        if type(atom) is Instance:
            if setter := classes.special_method(frame, atom, atom.cls, (f"{name}.setter",), node):
                frame.call(setter, Arguments([value]), node)
                continue
            frame.store(target := atom, atom.named[name], value)
        elif isinstance(atom, ProjectClass) or type(atom) is Package:
            if target := atom if isinstance(atom, ProjectClass) else names.package_scope(frame, atom.name):
                frame.let_go([value], node)
                frame.machine.grow(target.stored[name], widened(value))
        elif type(atom) is Routine:
            target = None if name.startswith("__") else atom.scope
        elif type(atom) is Library and atom.state == "shared" and frame.in_run:
            frame.emit(Write(node, None, node, "change"))
        elif atom not in NONES:
            frame.escape(frame.deep_marks(value), "unknown", node)
        if target and frame.in_run:
            frame.emit(Write(node, target, node, "store"))


def _attribute(frame: Frame, atom: Atom, name: str, node: nodes.Node) -> Value:
    if type(atom) is Library:
        # Past the catalog's knowledge, longer names tell nothing, and a loop could build them without end.
        steps = atom.name.count(".")
        is_remote = "()" in atom.name[:-2] or steps > FREE_NAME_STEPS
        if steps > MAX_NAME_STEPS or (is_remote and not frame.catalog.continues(atom.name)):
            return UNKNOWN
        return single(Library(frame.catalog.canonical(f"{atom.name}.{name}"), atom.state))
    if type(atom) is Instance:
        return _of_instance(frame, atom, name, node)
    if type(atom) is Collection:
        return single(Method(atom, name))
    if type(atom) is Package:
        return names.package_attribute(frame, atom.name, name, node)
    if isinstance(atom, ProjectClass):
        return _of_class(frame, atom, name, node)
    if type(atom) is Super:
        return _of_super(frame, atom, name, node)
    if type(atom) is Tools:
        return single(atom)
    if atom in NONES:
        return NOTHING
    if type(atom) is Constant:
        return single(Library(f"builtins.{atom.type}().{name}"))
    return STR if name in ("__name__", "__qualname__") else UNKNOWN


def _of_instance(frame: Frame, instance: Instance, name: str, node: nodes.Node) -> Value:
    cls = instance.cls
    if name == "__class__":
        return single(cls)
    value = frame.read(instance.named[name])
    field = records.fields(frame, cls).get(name)
    if field:
        value = join(value, records.missing_field(frame, instance, field, node))
    elif (member := classes.member(frame, cls, name, node)) is not None:
        if value.atoms:  # what is set on the instance hides the class's data
            member = Value(tuple([atom for atom in member.atoms if type(atom) is Routine]))
        member = _through(frame, member, cls, instance, node)
        if any(type(atom) is Routine for atom in member.atoms):
            return join(value, member)
        value = join(value, member)
    value = value.marked(frame.read(instance.named["*"]).marks)
    if declared := classes.declaration(frame, cls, name):
        return annotated(value, declared[0].annotation, declared[1], instance.origin == "payload")
    if not value.atoms and instance.origin != "built":
        frame.once((instance, "__init__"), cls, Phase.DETACHED, partial(_initialise, instance))
        value = join(value, frame.read(instance.named[name]))
    if name in instance.declared:
        return annotated(value, instance.declared[name].annotation, instance.declared[name].scope)
    return value if value.atoms else join(value, _inherited(frame, instance, name, node))


def _initialise(instance: Instance, frame: Frame) -> Value:
    """An object that was built elsewhere has the attributes that its constructor sets."""
    constructor = classes.special_method(frame, instance, instance.cls, ("__init__",), instance.cls.node)
    return frame.call(constructor, any_arguments(), instance.cls.node) if constructor else NOTHING


def _inherited(frame: Frame, instance: Instance, name: str, node: nodes.Node) -> Value:
    if fallback := classes.special_method(frame, instance, instance.cls, ("__getattr__",), node):
        return frame.call(fallback, Arguments([STR]), node)
    if name in ("model_copy", "_replace"):
        return single(Method(instance, name))
    if not instance.cls.library_bases and not instance.cls.has_unknown_base:
        return NOTHING
    value = _of_library_bases(frame, instance.cls, f"().{name}")
    return value if instance is frame.machine.workflow else value.marked(frame.deep_marks(single(instance)))


def _of_library_bases(frame: Frame, cls: ProjectClass, suffix: str) -> Value:
    atoms = tuple([Library(frame.catalog.canonical(base + suffix)) for base in cls.library_bases])
    return Value(atoms) if atoms else UNKNOWN


def _through(frame: Frame, member: Value, cls: ProjectClass, instance: Atom | None, node: nodes.Node) -> Value:
    """Binds methods, and runs properties and other descriptors."""
    if descriptors := [atom for atom in member.atoms if _is_descriptor(frame, atom)]:
        owners = Arguments([NONE if instance is None else single(instance), single(cls)])
        return classes.call_special(frame, Value(tuple(descriptors)), "__get__", owners, node)
    value = classes.bound(member, cls, instance)
    routines = [atom for atom in value.atoms if type(atom) is Routine]
    properties = [atom for atom in routines if "property" in atom.roles and instance is not None]
    if instance is frame.machine.workflow and frame.in_run:
        frame.machine.seen_routines.update(dict.fromkeys(routines))
    return frame.call(Value(tuple(properties)), Arguments(), node) if properties else value


def _is_descriptor(frame: Frame, atom: Atom) -> bool:
    """A callable one is a decorator, whose `__get__` only binds it."""
    if type(atom) is not Instance:
        return False
    return bool(classes.owner_of(frame, atom.cls, "__get__")) and not classes.owner_of(frame, atom.cls, "__call__")


def _of_class(frame: Frame, cls: ProjectClass, name: str, node: nodes.Node) -> Value:
    member = classes.member(frame, cls, name, node)
    stored = frame.read(cls.stored[name])
    if member is None:
        if name in ("__name__", "__qualname__"):
            return STR
        if any("parses" in frame.catalog.roles(f"{base}.{name}") for base in cls.library_bases):
            return single(Method(cls, name))
        return join(stored, _of_library_bases(frame, cls, f".{name}"))
    if classes.has_role(frame, cls, "enumeration") and not any(type(atom) is Routine for atom in member.atoms):
        return records.enumeration_member(frame, cls).marked(member.marks)
    return join(stored, _through(frame, member, cls, None, node))


def _of_super(frame: Frame, proxy: Super, name: str, node: nodes.Node) -> Value:
    receiver = proxy.receiver
    cls = receiver.cls if type(receiver) is Instance else receiver
    if not isinstance(cls, ProjectClass):
        return UNKNOWN
    instance = None if receiver is cls else receiver
    member = classes.member(frame, cls, name, node, after=proxy.after)
    if member is None and name == "__init__" and cls.is_record and type(receiver) is Instance:
        return single(Method(receiver, name))
    if member is None:
        return UNKNOWN if name.startswith("__") else _of_library_bases(frame, cls, f"().{name}")
    return _through(frame, member, cls, instance, node)
