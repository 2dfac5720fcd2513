"""Models of the standard functions through which functions, objects and a set's order pass."""

import re
from collections.abc import Callable
from functools import partial

from determinism_lint.analysis import attributes, bans, classes, containers, methods, names, operators, text
from determinism_lint.analysis.facts import Act, Write
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import ORDERING, Trait, merged, only, picked, without
from determinism_lint.analysis.scopes import ProjectClass, Scope
from determinism_lint.analysis.values import (
    BOOL,
    INT,
    MAX_NESTING,
    MAYBE_NONE,
    NOTHING,
    SCALARS,
    STR,
    UNKNOWN,
    Arguments,
    Collection,
    CollectionKind,
    Constant,
    Instance,
    Items,
    Library,
    Package,
    Partial,
    Super,
    Value,
    for_call,
    items,
    join,
    join_all,
    nesting,
    single,
    text_constant,
    widened,
)
from determinism_lint.project.imports import ModuleName
from determinism_lint.syntax import nodes

Model = Callable[[Frame, Arguments, nodes.Node], Value]
_NAME_PREFIX = re.compile(r"""f?["'](\w+)(?:\{|["']\s*\+)""")


def _collect(kind: CollectionKind, frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    source = arguments.first if arguments.first.atoms or not arguments.values() else UNKNOWN
    return containers.build(frame, kind, node, containers.elements(frame, source, node))


def _chain(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return containers.build(frame, "iterator", node, containers.elements(frame, join_all(arguments.values()), node))


def _regroup(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    marks = containers.elements(frame, join_all(arguments.positional), node).marks
    return containers.build(frame, "iterator", node, UNKNOWN.marked(marks))


def _dict(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    result = frame.new_collection("dict", node)
    containers.update(frame, result, arguments.first, node)
    for keyword, value in arguments.keywords.items():
        containers.put(frame, result, single(Constant(keyword, "str")), value)
    if arguments.keyword_spread:
        containers.put(frame, result, STR, arguments.keyword_spread)
    return single(result)


def _default_dict(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    result = frame.new_collection("dict", node, "outer")
    containers.put(frame, result, NOTHING, frame.call(arguments.first, Arguments(), node))
    containers.update(frame, result, arguments.get(1) or NOTHING, node)
    return single(result)


def _from_keys(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    result = frame.new_collection("dict", node)
    containers.put(frame, result, containers.elements(frame, arguments.first, node), arguments.get(1) or INT)
    return single(result)


def _sorted(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return containers.build(frame, "list", node, _ranked(frame, arguments.first, arguments, node))


def _extreme(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    if len(arguments.positional) > 1:
        for value in arguments.positional:
            operators.used_as_number(frame, value, node)
        found = widened(join_all(arguments.positional))
    else:
        found = join(_ranked(frame, arguments.first, arguments, node), arguments.keywords.get("default", NOTHING))
    frame.let_go([found], node)
    return found.with_marks(picked(found.marks))


def _ranked(frame: Frame, source: Value, arguments: Arguments, node: nodes.Node) -> Value:
    found = containers.elements(frame, source, node)
    return found.with_marks(merged(without(found.marks, *ORDERING), methods.sort_order(frame, found, arguments, node)))


def _zip(frame: Frame, arguments: Arguments, node: nodes.Node, *leading: Value) -> Value:
    columns = [containers.elements(frame, each, node) for each in arguments.positional]
    order = only(join_all(columns).marks, Trait.ORDER)
    # Positions pair up, so each element depends on the order.
    row = items([*leading, *[each.with_marks(picked(each.marks)) for each in columns]])
    return containers.build(frame, "iterator", node, (UNKNOWN if arguments.spread else row).marked(order))


def _enumerate(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return _zip(frame, Arguments([arguments.first]), node, INT)


def _map(keeps_element: bool, frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    columns = [containers.elements(frame, each, node) for each in arguments.positional[1:]]
    plain = [each.without(Trait.ORDER) for each in columns]
    result = frame.call(arguments.first, Arguments(plain), node)
    order = only(join_all(columns).marks, Trait.ORDER)
    frame.decide_order(order, node)
    return containers.build(frame, "iterator", node, (join_all(plain) if keeps_element else result).marked(order))


def _next(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    variable = node.arguments[0].value if isinstance(node, nodes.Call) and node.arguments else node
    for atom in arguments.first.atoms:
        if type(atom) is Collection:
            containers.changed(frame, atom, variable, "change", node)
        elif type(atom) is Library and atom.state == "shared" and frame.in_run:
            frame.emit(Write(node, None, variable, "change"))
    return join(containers.one_element(frame, arguments.first, node), widened(arguments.get(1) or NOTHING))


def _summary(result: Value, frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    """`any` and `sum`, which no order changes."""
    marks = without(frame.all_marks(arguments.values()), *containers.HIDDEN_BY_HASHING)
    return result.marked(frame.derived(marks, node))


def _length(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    classes.call_special(frame, arguments.first, "__len__", Arguments(), node)
    marks = only(frame.all_marks(arguments.values()), Trait.IMPORTED, Trait.IMPORT_READ, Trait.REPLAYING)
    return INT.marked(marks)


def _number(result: Value, frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    operators.used_as_number(frame, arguments.first, node)
    return result.marked(frame.derived(frame.all_marks(arguments.values()), node))


def _text(special: tuple[str, ...], frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return text.as_text(frame, arguments.values(), node, special)


def _join(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return STR.marked(frame.derived(picked(containers.elements(frame, arguments.first, node).marks), node))


def _id(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return INT.marked(frame.new_mark(Trait.IDENTITY, node, "id"))


def _hash(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    is_stable = arguments.first.atoms and containers.has_stable_hash(frame, arguments.first)
    marks = () if is_stable else frame.new_mark(Trait.IDENTITY, node, "hash")
    return INT.marked(merged(marks, frame.derived(arguments.first.marks, node)))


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


def _gather(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    if arguments.spread is None:
        return items(arguments.positional)
    return containers.build(frame, "list", node, join_all([*arguments.positional, arguments.spread]))


def _wait(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    tasks = join(containers.members(frame, arguments.first, node), single(Library("asyncio.Task()")))
    count = _written_length(arguments.first)
    sets = []
    for part, is_single in (("done", count == 1), ("pending", count in (1, 2))):
        collection = frame.new_collection("set", node, part)
        containers.add(frame, collection, tasks)
        collection.wait, collection.is_single = frame.site(node), is_single
        sets.append(single(collection))
    return items(sets)


def _written_length(value: Value) -> int | None:
    """The length of a display that is written as the argument."""
    atom = value.atoms[0] if len(value.atoms) == 1 else None
    if type(atom) is Items:
        return len(atom.values)
    if type(atom) is Collection and not atom.was_changed and isinstance(display := atom.site.node, nodes.Display):
        return None if any(isinstance(item, nodes.Starred) for item in display.items) else len(display.items)
    return None


def _as_completed(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    frame.act(Act.UNORDERED_WAIT, "asyncio.as_completed", node)
    return containers.build(frame, "iterator", node, containers.members(frame, arguments.first, node))


def _all_tasks(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return containers.build(frame, "set", node, single(Library("asyncio.Task()")))


def _argument(index: int, frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return arguments.get(index) or UNKNOWN


def _constant(result: Value, frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return result


def _each(names: str, model: Model) -> dict[str, Model]:
    return {name if "." in name else f"builtins.{name}": model for name in names.split()}


MODELS: dict[str, Model] = {
    **_each("set frozenset", partial(_collect, "set")),
    **_each("list tuple collections.deque", partial(_collect, "list")),
    **_each("iter aiter reversed itertools.islice", partial(_collect, "iterator")),
    **_each("itertools.chain", _chain),
    **_each("itertools.combinations itertools.permutations itertools.product itertools.batched", _regroup),
    **_each("itertools.pairwise itertools.zip_longest itertools.accumulate", _regroup),
    **_each("dict collections.OrderedDict types.MappingProxyType weakref.WeakValueDictionary", _dict),
    **_each("collections.defaultdict", _default_dict),
    **_each("builtins.dict.fromkeys collections.Counter", _from_keys),
    **_each("sorted", _sorted),
    **_each("min max", _extreme),
    **_each("zip", _zip),
    **_each("enumerate", _enumerate),
    **_each("map", partial(_map, False)),
    **_each("filter", partial(_map, True)),
    **_each("next anext", _next),
    **_each("len", _length),
    **_each("sum", partial(_summary, INT)),
    **_each("any all bool", partial(_summary, BOOL)),
    **_each("int round ord", partial(_number, INT)),
    **_each("float", partial(_number, SCALARS["float"])),
    **_each("abs", partial(_number, UNKNOWN)),
    **_each("str format builtins.str().format json.dumps", partial(_text, text.TEXT_METHODS)),
    **_each("repr ascii", partial(_text, ("__repr__",))),
    **_each("builtins.str().join", _join),
    **_each("id", _id),
    **_each("hash", _hash),
    **_each("getattr", _get_attribute),
    **_each("setattr builtins.object.__setattr__", _set_attribute),
    **_each("type", _type),
    **_each("super", _super),
    **_each("isinstance issubclass hasattr callable", partial(_constant, BOOL)),
    **_each("functools.partial", _partial),
    **_each("functools.wraps", partial(_constant, single(Library("functools.wraps()")))),
    **_each("functools.wraps() functools.update_wrapper asyncio.wait_for asyncio.shield", partial(_argument, 0)),
    **_each("typing.cast", partial(_argument, 1)),
    **_each("copy.copy copy.deepcopy copy.replace dataclasses.replace attrs.evolve", _copy),
    **_each("importlib.import_module __import__", _import_module),
    **_each("asyncio.all_tasks", _all_tasks),
    **_each("asyncio.gather", _gather),
    **_each("asyncio.wait asyncio.tasks.wait", _wait),
    **_each("asyncio.as_completed asyncio.tasks.as_completed", _as_completed),
}
