"""Adds the call graph's edges to the project's functions: it binds the arguments, and chooses the callee's context."""

from determinism_lint.ir.files import Code, Site
from determinism_lint.ir.model import ENTRY, Graph, Op, Parameter
from determinism_lint.ir.origins import ELEMENT, VALUE, Key
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Constant, Library, ValueSet
from determinism_lint.resolve.domain.annotations import annotated
from determinism_lint.resolve.domain.contexts import (
    Argument,
    Arguments,
    Context,
    ContextKey,
    Function,
    Instance,
    Phase,
    Scope,
)
from determinism_lint.resolve.domain.facts import CallEdge, CallManner, Unreadable
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.value_sets import (
    FOREIGN,
    GIVEN,
    INT,
    MAY_BE_LEFT_OUT,
    MAYBE_NONE,
    NONE,
    NONES,
    NOT_ZERO,
    NOTHING,
    STR,
    UNKNOWN,
    UNSET,
    is_plain,
    of_type,
    one,
    passed,
    text_of,
    union,
    widened,
)
from determinism_lint.resolve.pruning import constant_arguments, exact_types
from determinism_lint.resolve.python import changes, classes, names

DEEPEST = 6
EMPTY_TEXT = one(Constant("", "str"))
Bindings = list[tuple[Argument, int, Key | None]]


def anything() -> Arguments:
    return Arguments(spread=[Argument(UNKNOWN)], keyword_spread=[Argument(UNKNOWN)])


def evaluate_function(context: Context, op: Op) -> ValueSet:
    function = Function(context.code.child(op.number), context)
    if context.depth <= DEEPEST:
        return one(function)
    context.heap.store(context, (function.code, ""), one(function))
    return one(Function(function.code, None))


def invoke(context: Context, function: Function, arguments: Arguments, receiver: int | None, phase: Phase) -> ValueSet:
    """Calls one function. `receiver` is the operation that gives the object to which it is bound."""
    heap, code = context.heap, function.code.to_run
    if code.is_broken:
        context.note(Unreadable(code.file))
        return UNKNOWN
    scope = function.outer.scope if function.outer else heap.module(code.file)
    given, bindings, defaults = _bind(context, function, scope, arguments, receiver)
    own = context.key.part
    part = own.setting if own and own.setter is code else None
    exactly_typed = _exactly_typed(context, code.graph, bindings) if code.graph.tested else ()
    callee = heap.enter(ContextKey(code, scope, phase, given, function.outer, part, exactly_typed))
    message = f"calls `{code.graph.name}`" if code.graph.name else "calls a lambda"
    context.note(CallEdge(callee, bindings, message, is_cached="cached" in function.roles, defaults=defaults))
    result = heap.read(context, callee, code.graph.result)
    for argument, parameter, key in bindings:
        if parameter in callee.outputs and key is None and argument.whole_source is not None:
            changes.add(context, argument.whole_source, callee.outputs[parameter])
    # An object that is known by annotation may be of a subclass, which answers differently.
    may_be_overridden = type(function.receiver) is Instance and function.receiver.origin in ("annotation", "payload")
    return widened(result) if may_be_overridden else result


def invoke_all(
    context: Context, value: ValueSet, arguments: Arguments, receiver: int | None, how: CallManner = "call"
) -> ValueSet:
    known = context.fact_count
    result = union([invoke(context, each, arguments, receiver, context.phase) for each in of_type(value, Function)])
    mark_edges(context, known, how)
    return result


def mark_edges(context: Context, known: int, how: CallManner) -> None:
    """Sets `how` on the call edges that the current operation has noted since it had `known` facts."""
    for fact in context.facts.get(context.index, [])[known:]:
        if type(fact) is CallEdge and how != "call":
            fact.how = how


def call_special(
    context: Context, source: int, options: tuple[str, ...], *others: int, how: CallManner = "call"
) -> ValueSet:
    """Calls the first of these special methods that each object of an operand has."""
    methods = classes.special_methods(context, names.concrete(context, context.values[source]), *options)
    if not methods:
        return NOTHING
    return invoke_all(context, methods, Arguments(list(map(context.argument, others))), source, how)


def call_implicit(context: Context, source: int, options: tuple[str, ...], *others: int) -> ValueSet:
    """Does what `call_special` does, but quickly where the operand is plain data, as most are."""
    if is_plain(context.values[source]):
        return NOTHING
    return call_special(context, source, options, *others, how="callback")


def stand_in(module: Scope, site: Site, labels: tuple[str, ...], received: tuple[Site, ...] = ()) -> Code:
    """Returns a synthetic function that calls its first argument with the others, as a library or the SDK would."""
    key = "stand-in", site, labels, received
    if key not in module.found:
        count = len(labels) + 1
        ops = [Op(code, ENTRY, site.start, site.end) for code in ("entry", *["parameter"] * count)]  # type: ignore[arg-type]
        ops += [Op("receive", ENTRY, each.start, each.end, (at,)) for at, each in enumerate(received, 2)]
        ops.append(Op("call", ENTRY, site.start, site.end, (*range(1, count + 1),), "", site.end, labels))
        graph = Graph("function", site.start, site.end, "", site.start, ops, result=len(ops) - 1, is_stand_in=True)
        module.found[key] = Code(graph, site.file, 0, None)
    code: Code = module.found[key]
    return code


def call_at(
    context: Context, site: Site, callee: ValueSet, arguments: list[Argument], message: str, field: str = ""
) -> ValueSet:
    """Makes a call that a library makes, and shows it at the place where the function was handed over."""
    module = context.heap.module(site.file)
    given = (callee, *[passed(each.value) for each in arguments])
    code = stand_in(module, site, ("",) * len(arguments))
    made = context.heap.enter(ContextKey(code, module, context.phase, given))
    bindings: Bindings = [(each, at, None) for at, each in enumerate(arguments, 2)]
    context.note(CallEdge(made, bindings, message, field=field))
    return context.heap.read(context, made, made.code.graph.result)


def in_place_of(default: ValueSet, value: ValueSet) -> ValueSet:
    """Marks an argument as `GIVEN` if it replaces a default of None or "", which stand for "not given"."""
    # A value of unknown type is mostly raw data, in which "" stands for "not given" too.
    is_text = default == EMPTY_TEXT and all(type(kind) is Library for kind in value - GIVEN - STR - FOREIGN)
    if default != NONE and not is_text:
        return value
    return value if any(type(kind) is Constant or kind in NONES for kind in value) else value | GIVEN


def _bind(
    context: Context, function: Function, scope: Scope, arguments: Arguments, receiver: int | None
) -> tuple[tuple[ValueSet, ...], Bindings, list[tuple[int, int]]]:
    positional = arguments.positional
    if function.receiver is not None:
        positional = [Argument(one(function.receiver), receiver), *positional]
    keywords, outer = dict(arguments.keywords), function.outer
    given: list[ValueSet] = []
    bindings: Bindings = []
    defaults: list[tuple[int, int]] = []

    def as_parameter(value: ValueSet, default: ValueSet, index: int) -> ValueSet:
        is_exact = _is_choice(value) and constant_arguments.decides(context.heap, scope, function.code.to_run, index)
        return _as_parameter(value, default, function.code, index, is_exact)

    for index, parameter in enumerate(function.code.graph.parameters, 1):
        if parameter.kind == "*":
            given.append(_gather(positional[index - 1 :], arguments.spread, index, bindings))
            continue
        if parameter.kind == "**":
            given.append(_gather_keywords(keywords, arguments.keyword_spread, index, bindings))
            continue
        default = NOTHING
        if parameter.default is not None:
            default = outer.values[parameter.default] if outer else UNKNOWN
        is_positional = not parameter.kind and index <= len(positional)
        argument = positional[index - 1] if is_positional else keywords.pop(parameter.name, None)
        if argument is not None and argument.value.isdisjoint(MAY_BE_LEFT_OUT):
            bindings.append((argument, index, None))
            value = as_parameter(_sharpened(context, argument, default), default, index)
        else:
            spread = [argument] if argument else _spread_into(parameter, arguments)
            bindings += [(each, index, None) for each in spread]
            if outer and parameter.default and outer.ops[parameter.default].code != "constant":
                default = context.heap.read(context, outer, parameter.default)
                defaults.append((parameter.default, index))
            value = as_parameter(union([default, *[each.value for each in spread]]) - MAY_BE_LEFT_OUT, NOTHING, index)
        given.append(value)
    return tuple(given), bindings, defaults


def _exactly_typed(context: Context, graph: Graph, bindings: Bindings) -> tuple[int, ...]:
    tested = [(at, each.whole_source) for each, at, place in bindings if place is None and at in graph.tested]
    return tuple([at for at, source in tested if source and exact_types.has_exact_type(context, source)])


@memoised
def _as_parameter(value: ValueSet, default: ValueSet, code: Code, index: int, is_exact: bool) -> ValueSet:
    parameter = code.graph.parameters[index - 1]
    is_present = in_place_of(default, passed(value or UNSET)) >= GIVEN
    if not is_exact:
        value = annotated(passed(value or UNSET), parameter.type, code)
    return value - MAYBE_NONE | GIVEN if is_present else value


@memoised
def _is_choice(value: ValueSet) -> bool:
    """Tells whether a set is one string, or one member of an enumeration."""
    return len(value) == 1 and (text_of(value) is not None or any(kind.general is not kind for kind in value))


def _sharpened(context: Context, argument: Argument, default: ValueSet) -> ValueSet:
    """Keeps the truth of a number that is written out in place of None, as in `retry(limit=3)`."""
    is_number = argument.value == INT and default == NONE
    return NOT_ZERO if is_number and context.ops[argument.whole_source or ENTRY].code == "constant" else argument.value


def _spread_into(parameter: Parameter, arguments: Arguments) -> list[Argument]:
    return arguments.keyword_spread if parameter.kind == "keyword" else arguments.keyword_spread + arguments.spread


def _gather(rest: list[Argument], spread: list[Argument], index: int, bindings: Bindings) -> ValueSet:
    if spread:
        bindings += [(each, index, ELEMENT) for each in (*rest, *spread)]
        return containers.holding("list", union([each.value for each in (*rest, *spread)]))
    bindings += [(each, index, at) for at, each in enumerate(rest)]
    if len(rest) > containers.MOST_POSITIONS:
        return containers.holding("list", union([each.value for each in rest]))
    parts = [containers.holding("tuple", each.value or UNSET, at, "arguments") for at, each in enumerate(rest)]
    return union(parts) or containers.NO_ARGUMENTS


def _gather_keywords(keywords: dict[str, Argument], spread: list[Argument], index: int, bindings: Bindings) -> ValueSet:
    bindings += [(each, index, name) for name, each in keywords.items()] + [(each, index, VALUE) for each in spread]
    named = [containers.holding("keywords", each.value or UNSET, name) for name, each in keywords.items()]
    return union([*named, *[containers.holding("dict", each.value) for each in spread]]) or containers.NO_KEYWORDS
