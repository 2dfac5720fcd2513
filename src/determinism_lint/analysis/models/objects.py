"""Functions through which objects, their attributes and other functions pass."""

import re
from functools import partial

from determinism_lint.analysis import attributes, bans, classes, containers, names
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.models.model import Model, each_of
from determinism_lint.analysis.scopes import ProjectClass, Scope
from determinism_lint.analysis.values import (
    BOOL,
    MAX_NESTING,
    MAYBE_NONE,
    NOTHING,
    UNKNOWN,
    Arguments,
    Collection,
    Instance,
    Library,
    Package,
    Partial,
    Super,
    Value,
    for_call,
    join,
    join_all,
    nesting,
    single,
    text_constant,
    widened,
)
from determinism_lint.project.imports import ModuleName
from determinism_lint.syntax import nodes

_NAME_PREFIX = re.compile(r"""f?["'](\w+)(?:\{|["']\s*\+)""")


def _get_attribute(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    name = text_constant(arguments.get(1) or NOTHING)
    wanted = [name] if name else _names_with_prefix(frame, arguments.first, node)
    found = join_all([bans.checked_read(frame, frame.attribute(arguments.first, each, node), node) for each in wanted])
    if name is None or not found.atoms:
        found = join(found, UNKNOWN.marked(frame.derived(frame.all_marks(arguments.positional[1:2]), node)))
    return join(found, widened(arguments.get(2) or NOTHING))


def _names_with_prefix(frame: Frame, owner: Value, node: nodes.Node) -> list[str]:
    """The members that `getattr(owner, f"handle_{kind}")` can give."""
    if not isinstance(node, nodes.Call) or len(node.arguments) < 2:
        return []
    prefix = _NAME_PREFIX.match(frame.module.text_of(node.arguments[1].value))
    scopes: list[Scope | None] = []
    for atom in frame.concrete(owner).atoms if prefix else ():
        if type(atom) is Instance:
            scopes += classes.ancestry(frame, atom.cls)
        elif type(atom) is Package:
            scopes.append(names.package_scope(frame, atom.name))
    return [
        name for scope in scopes if scope for name in scope.bindings.by_name if prefix and name.startswith(prefix[1])
    ]


def _set_attribute(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    name = text_constant(arguments.get(1) or NOTHING) or ""
    attributes.set_attribute(frame, arguments.first, name, arguments.get(2) or UNKNOWN, node)
    return MAYBE_NONE


def _type(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return join_all([single(atom.cls) if type(atom) is Instance else UNKNOWN for atom in arguments.first.atoms])


def _super(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    function, cls = frame.activation.function, frame.scope.parent
    if not (function and function.parameters and isinstance(cls, ProjectClass)):
        return UNKNOWN
    receiver = frame.variables.get(function.parameters[0].name, UNKNOWN)
    return Value(tuple([Super(atom, cls) for atom in receiver.atoms]))


def _partial(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    if any(nesting(value) >= MAX_NESTING for value in arguments.values()) or not arguments.positional:
        return UNKNOWN
    function, *positional = [for_call(value) for value in arguments.positional]
    keywords = tuple([(name, for_call(value)) for name, value in arguments.keywords.items()])
    return single(Partial(function, tuple(positional), keywords))


def _copy(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return copy_of(frame, arguments.first, node).marked(frame.all_marks(list(arguments.keywords.values())))


def copy_of(frame: Frame, value: Value, node: nodes.Node) -> Value:
    """A new object, so that changing it changes nothing that is shared. What it holds is known by annotation only."""
    result = Value((), value.marks)
    for atom in frame.concrete(value).atoms:
        held = UNKNOWN.marked(frame.deep_marks(single(atom)))
        if type(atom) is Collection:
            copy = frame.new_collection(atom.kind, node)
            copy.declared = atom.declared
            containers.put(frame, copy, UNKNOWN, containers.content(frame, atom) if atom.kind == "set" else held)
            result = join(result, single(copy))
        elif type(atom) is Instance:
            result = join(result, single(frame.new_instance(atom.cls, node, "annotation")).marked(held.marks))
        else:
            result = join(result, single(atom))
    return result


def _import_module(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    dotted = text_constant(arguments.first)
    if not dotted or not dotted.replace(".", "_").isidentifier():
        return UNKNOWN
    name = ModuleName.parse(dotted, frame.module.path)
    return single(Package(name)) if frame.machine.project.imports.find(name) else names.library(frame, dotted)


def _argument(index: int, frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return arguments.get(index) or UNKNOWN


def _constant(result: Value, frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return result


MODELS: dict[str, Model] = {
    **each_of("getattr", _get_attribute),
    **each_of("setattr builtins.object.__setattr__", _set_attribute),
    **each_of("type", _type),
    **each_of("super", _super),
    **each_of("isinstance issubclass hasattr callable", partial(_constant, BOOL)),
    **each_of("functools.partial", _partial),
    **each_of("functools.wraps", partial(_constant, single(Library("functools.wraps()")))),
    **each_of("functools.wraps() functools.update_wrapper asyncio.wait_for asyncio.shield", partial(_argument, 0)),
    **each_of("typing.cast", partial(_argument, 1)),
    **each_of("copy.copy copy.deepcopy copy.replace dataclasses.replace attrs.evolve", _copy),
    **each_of("importlib.import_module __import__", _import_module),
}
