"""Functions that build, order and reduce collections."""

from functools import partial

from determinism_lint.analysis import classes, containers, methods, operators
from determinism_lint.analysis.facts import Write
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import ORDERING, Trait, merged, only, picked, without
from determinism_lint.analysis.models.model import Model, each_of
from determinism_lint.analysis.values import (
    BOOL,
    INT,
    NOTHING,
    STR,
    UNKNOWN,
    Arguments,
    Collection,
    CollectionKind,
    Constant,
    Library,
    Value,
    items,
    join,
    join_all,
    single,
    widened,
)
from determinism_lint.syntax import nodes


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
    row = items([each.with_marks(picked(merged(each.marks, order))) for each in (*leading, *columns)])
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


MODELS: dict[str, Model] = {
    **each_of("set frozenset", partial(_collect, "set")),
    **each_of("list tuple collections.deque", partial(_collect, "list")),
    **each_of("iter aiter reversed itertools.islice", partial(_collect, "iterator")),
    **each_of("itertools.chain", _chain),
    **each_of("itertools.combinations itertools.permutations itertools.product itertools.batched", _regroup),
    **each_of("itertools.pairwise itertools.zip_longest itertools.accumulate", _regroup),
    **each_of("dict collections.OrderedDict types.MappingProxyType weakref.WeakValueDictionary", _dict),
    **each_of("collections.defaultdict", _default_dict),
    **each_of("builtins.dict.fromkeys collections.Counter", _from_keys),
    **each_of("sorted", _sorted),
    **each_of("min max", _extreme),
    **each_of("zip", _zip),
    **each_of("enumerate", _enumerate),
    **each_of("map", partial(_map, False)),
    **each_of("filter", partial(_map, True)),
    **each_of("next anext", _next),
    **each_of("len", _length),
    **each_of("sum", partial(_summary, INT)),
    **each_of("any all bool", partial(_summary, BOOL)),
}
