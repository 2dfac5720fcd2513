"""Sends a call to what is called: a function, a class, an object or a library."""

from determinism_lint.analysis import bans, classes, containers, functions, libraries, methods, names, records
from determinism_lint.analysis.facts import Edge
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import ORDERING, Marks, Trait, merged, only
from determinism_lint.analysis.models import MODELS
from determinism_lint.analysis.models.objects import copy_of
from determinism_lint.analysis.roles import activity_result, command
from determinism_lint.analysis.scopes import ProjectClass
from determinism_lint.analysis.values import (
    NONES,
    NOTHING,
    Arguments,
    Atom,
    Collection,
    Instance,
    Library,
    Method,
    Partial,
    Routine,
    Tools,
    TypeAlias,
    Value,
    any_arguments,
    join_all,
    single,
    widened,
)
from determinism_lint.syntax import nodes


def call(frame: Frame, callee: Value, arguments: Arguments, node: nodes.Node) -> Value:
    callee = frame.concrete(callee)
    if not callee.atoms:
        # The value may only be unknown so far, so nothing that would stay behind is returned.
        return Value((), libraries.call_unknown(frame, callee, arguments, node).marks)
    return join_all([_call(frame, callee, atom, arguments, node) for atom in callee.atoms])


def _call(frame: Frame, callee: Value, atom: Atom, arguments: Arguments, node: nodes.Node) -> Value:
    if type(atom) is Library:
        return libraries.call_library(frame, callee, atom, arguments, node)
    if type(atom) is Routine:
        return _call_routine(frame, callee, atom, arguments, node)
    if type(atom) is Method:
        return _call_method(frame, atom, arguments, node).marked(callee.marks)
    if isinstance(atom, ProjectClass):
        return construct(frame, atom, arguments, node)
    if type(atom) is Partial:
        positional, keywords = [*atom.positional, *arguments.positional], {**dict(atom.keywords), **arguments.keywords}
        frame.direct_call = None
        return call(
            frame, atom.function, Arguments(positional, keywords, arguments.spread, arguments.keyword_spread), node
        )
    if type(atom) is Tools:
        return Value((), call(frame, atom.functions, any_arguments(), node).marks) if atom.functions.atoms else NOTHING
    if type(atom) is Instance and (method := classes.special_method(frame, atom, atom.cls, ("__call__",), node)):
        routines = [each for each in method.atoms if type(each) is Routine]
        return call(frame, method.with_atoms(routines), arguments, node)
    if atom in NONES or type(atom) is TypeAlias:
        return NOTHING
    return libraries.call_unknown(frame, callee, arguments, node)


def _call_routine(frame: Frame, callee: Value, routine: Routine, arguments: Arguments, node: nodes.Node) -> Value:
    name = routine.node.name
    if "scheduled" in routine.roles:
        command(frame, callee, name, arguments, node)
        return activity_result(frame, routine, node)
    if frame.machine.project.settings.catalogs:
        for qualified in names.qualified_names(routine.scope, name):
            if names.is_catalogued(frame, qualified):
                return libraries.call_library(frame, callee, Library(qualified), arguments, node)
    if chosen_by := only(callee.marks, Trait.PICKED, Trait.IDENTITY, Trait.IMPORT_READ, Trait.REPLAYING):
        frame.escape(chosen_by, "unknown", node)
    frame.fallible_calls += 1
    activation = functions.enter(frame.machine, routine, arguments, frame.phase)
    message = f"calls `{name}`" if name else "calls a lambda"
    frame.emit(Edge(node, activation, message, frame.in_thread, "cached" in routine.roles))
    result = frame.read(activation.result)
    # An object that is known by annotation may be of a subclass, which answers differently.
    may_be_overridden = type(routine.receiver) is Instance and routine.receiver.origin != "built"
    return widened(result) if may_be_overridden else result


def _call_method(frame: Frame, method: Method, arguments: Arguments, node: nodes.Node) -> Value:
    if isinstance(method.owner, Collection):
        return methods.call_method(frame, method.owner, method.name, arguments, node)
    if isinstance(method.owner, Instance) and method.name == "__init__":
        records.fill(frame, method.owner, arguments, node)
        return NOTHING
    if isinstance(method.owner, Instance):
        return copy_of(frame, single(method.owner), node).marked(frame.all_marks(arguments.values()))
    written = containers.keywords_of(frame, arguments.first)
    if not written.is_open and written.keywords:
        return construct(frame, method.owner, written, node)
    instance = frame.new_instance(method.owner, node, "payload")
    frame.store(instance, instance.named["*"], Value((), frame.all_marks(arguments.values())))
    records.receive(frame, single(instance), node)
    return single(instance)


def construct(frame: Frame, cls: ProjectClass, arguments: Arguments, node: nodes.Node) -> Value:
    if classes.has_role(frame, cls, "enumeration"):
        return records.enumeration_member(frame, cls).marked(frame.derived(frame.all_marks(arguments.values()), node))
    if "typing.TypedDict" in cls.library_bases or "typing_extensions.TypedDict" in cls.library_bases:
        return MODELS["builtins.dict"](frame, arguments, node)
    if any(base.endswith(("Error", "Exception")) for base in cls.library_bases):
        arguments = arguments.without(*ORDERING, Trait.IDENTITY)  # a replay does not compare an error's text
    instance = frame.new_instance(cls, node)
    initialise(frame, instance, arguments, node)
    return single(instance)


def initialise(frame: Frame, instance: Instance, arguments: Arguments, node: nodes.Node) -> None:
    cls = instance.cls
    if allocator := classes.member(frame, cls, "__new__", node):
        call(frame, allocator, Arguments([single(cls), *arguments.positional], arguments.keywords), node)
    marks: Marks = ()
    for base in cls.library_bases:
        if ban := bans.ban_on_call(frame, base, arguments):
            marks = merged(marks, bans.hazard(frame, base, ban.code, node))
    if constructor := classes.special_method(frame, instance, cls, ("__init__",), node):
        call(frame, constructor, arguments, node)
    elif cls.is_record:
        records.fill(frame, instance, arguments, node)
    else:
        marks = merged(marks, frame.derived(frame.all_marks(arguments.values()), node))
    frame.store(instance, instance.named["*"], Value((), marks))
