"""Calls of the project's own functions: binding the arguments, and choosing the frame."""

from determinism_lint.ir.files import Code, Site
from determinism_lint.ir.model import ENTRY, Graph, Op
from determinism_lint.ir.origins import ELEMENT, VALUE, Key
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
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
    Constant,
    Library,
    Value,
    is_plain,
    one,
    ordered,
    passed,
    text_of,
    union,
    widened,
)
from determinism_lint.resolve.domain.annotations import annotated
from determinism_lint.resolve.domain.contexts import (
    Argument,
    Arguments,
    Frame,
    FrameKey,
    Function,
    Instance,
    Phase,
    Scope,
)
from determinism_lint.resolve.domain.facts import Edge, Unreadable
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.pruning import constant_arguments, exact_types
from determinism_lint.resolve.python import changes, classes, names

DEEPEST = 6
EMPTY_TEXT = one(Constant("", "str"))
Bindings = list[tuple[Argument, int, Key | None]]


def anything() -> Arguments:
    return Arguments(spread=[Argument(UNKNOWN)], keyword_spread=[Argument(UNKNOWN)])


def evaluate_function(frame: Frame, op: Op) -> Value:
    function = Function(frame.code.child(op.number), frame)
    if frame.depth <= DEEPEST:
        return one(function)
    frame.heap.store(frame, (function.code, ""), one(function))
    return one(Function(function.code, None))


def invoke(
    frame: Frame, function: Function, arguments: Arguments, receiver: int | None, phase: Phase | None = None
) -> Value:
    """`receiver` is the operation that gives the object to which the function is bound."""
    heap, code = frame.heap, function.code.to_run
    if code.is_broken:
        frame.note(Unreadable(code.file))
        return UNKNOWN
    phase = phase or frame.phase
    scope = function.outer.scope if function.outer else heap.module(code.file)
    given, bindings, defaults = _bind(frame, function, scope, arguments, receiver)
    part = own.setting if (own := frame.key.part) and own.setter is code else None
    evident = _evident(frame, code.graph, bindings) if code.graph.tested else ()
    callee = heap.enter(FrameKey(code, scope, phase, given, function.outer, part, evident))
    message = f"calls `{code.graph.name}`" if code.graph.name else "calls a lambda"
    frame.note(Edge(callee, bindings, message, is_cached="cached" in function.roles, defaults=defaults))
    result = heap.read(frame, callee, code.graph.result)
    for argument, parameter, key in bindings if callee.outputs else ():
        if parameter in callee.outputs and argument.source is not None and argument.key is None and key is None:
            changes.add(frame, argument.source, callee.outputs[parameter])
    # An object that is known by annotation may be of a subclass, which answers differently.
    may_be_overridden = type(function.receiver) is Instance and function.receiver.origin in ("annotation", "payload")
    return widened(result) if may_be_overridden else result


def invoke_all(frame: Frame, value: Value, arguments: Arguments, receiver: int | None, how: str = "call") -> Value:
    known = len(frame.facts.get(frame.index, ()))
    result = union([invoke(frame, kind, arguments, receiver) for kind in ordered(value) if type(kind) is Function])
    mark_edges(frame, known, how)
    return result


def mark_edges(frame: Frame, known: int, how: str) -> None:
    """Says how the calls were made that the operation has noted since it had so many facts."""
    for fact in frame.facts.get(frame.index, [])[known:] if how != "call" else ():
        if type(fact) is Edge:
            fact.how = how  # type: ignore[assignment]


def call_special(frame: Frame, source: int, options: tuple[str, ...], *others: int, how: str = "call") -> Value:
    """Calls a special method on those of an operand's objects that have one of these."""
    value = names.concrete(frame, frame.values[source])
    methods = union(
        [classes.special_method(frame, each, *options) for each in ordered(value) if type(each) is Instance]
    )
    return invoke_all(frame, methods, Arguments(list(map(frame.argument, others))), source, how) if methods else NOTHING


def call_implicit(frame: Frame, source: int, options: tuple[str, ...], *others: int) -> Value:
    """As `call_special`, for the many operations whose operands are mostly plain data."""
    return NOTHING if is_plain(frame.values[source]) else call_special(frame, source, options, *others, how="callback")


def stand_in(module: Scope, site: Site, labels: tuple[str, ...], received: tuple[Site, ...] = ()) -> Code:
    """A function that calls its first argument with the others, for calls that no code of the project makes."""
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


def call_at(frame: Frame, site: Site, callee: Value, arguments: list[Argument], message: str, field: str = "") -> Value:
    """A call that a library makes, shown at the place where its function was handed over."""
    heap = frame.heap
    module = heap.module(site.file)
    given = (callee, *[passed(each.value) for each in arguments])
    code = stand_in(module, site, ("",) * len(arguments))
    made = heap.enter(FrameKey(code, module, frame.phase, given))
    bindings: Bindings = [(each, at, None) for at, each in enumerate(arguments, 2)]
    frame.note(Edge(made, bindings, message, field=field))
    return heap.read(frame, made, made.code.graph.result)


def in_place_of(default: Value, value: Value) -> Value:
    """What a caller passes for a parameter or a field. A default of None or "" stands for "not given"."""
    # A value of unknown type is mostly raw data, in which "" stands for "not given" too.
    is_text = default == EMPTY_TEXT and all(type(kind) is Library for kind in value - GIVEN - STR - FOREIGN)
    if default != NONE and not is_text:
        return value
    return value if any(type(kind) is Constant or kind in NONES for kind in value) else value | GIVEN


def _bind(
    frame: Frame, function: Function, scope: Scope, arguments: Arguments, receiver: int | None
) -> tuple[tuple[Value, ...], Bindings, list[tuple[int, int]]]:
    positional = arguments.positional
    if function.receiver is not None:
        positional = [Argument(one(function.receiver), receiver), *positional]
    keywords, outer = dict(arguments.keywords), function.outer
    given: list[Value] = []
    bindings: Bindings = []
    defaults: list[tuple[int, int]] = []

    def as_parameter(value: Value, default: Value, index: int) -> Value:
        is_exact = _is_choice(value) and constant_arguments.is_chosen_by(frame.heap, scope, function.code.to_run, index)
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
            is_literal = argument.value == INT and default == NONE and _is_written_out(frame, argument)
            value = as_parameter(NOT_ZERO if is_literal else argument.value, default, index)
        else:
            spread = (
                [argument] if argument else [*arguments.keyword_spread, *(() if parameter.kind else arguments.spread)]
            )
            bindings += [(each, index, None) for each in spread]
            if outer and parameter.default and outer.ops[parameter.default].code != "constant":
                default = frame.heap.read(frame, outer, parameter.default)
                defaults.append((parameter.default, index))
            value = as_parameter(union([default, *[each.value for each in spread]]) - MAY_BE_LEFT_OUT, NOTHING, index)
        given.append(value)
    return tuple(given), bindings, defaults


def _evident(frame: Frame, graph: Graph, bindings: Bindings) -> tuple[int, ...]:
    whole = [(at, each.source) for each, at, place in bindings if each.key is None and place is None]
    return tuple(
        [at for at, source in whole if at in graph.tested and source and exact_types.is_evident(frame, source)]
    )


@memoised
def _as_parameter(value: Value, default: Value, code: Code, index: int, is_exact: bool) -> Value:
    parameter = code.graph.parameters[index - 1]
    is_present = in_place_of(default, passed(value or UNSET)) >= GIVEN
    if not is_exact:
        value = annotated(passed(value or UNSET), parameter.type, code)
    return value - MAYBE_NONE | GIVEN if is_present else value


@memoised
def _is_choice(value: Value) -> bool:
    """Whether it is one text, or one member of an enumeration."""
    return len(value) == 1 and (text_of(value) is not None or any(kind.general is not kind for kind in value))


def _is_written_out(frame: Frame, argument: Argument) -> bool:
    return argument.key is None and frame.ops[argument.source or ENTRY].code == "constant"


def _gather(rest: list[Argument], spread: list[Argument], index: int, bindings: Bindings) -> Value:
    if spread:
        bindings += [(each, index, ELEMENT) for each in (*rest, *spread)]
        return containers.holding("list", union([each.value for each in (*rest, *spread)]))
    bindings += [(each, index, at) for at, each in enumerate(rest)]
    parts = [containers.holding("tuple", each.value or UNSET, at, "arguments") for at, each in enumerate(rest)]
    return union(parts) if 0 < len(rest) <= containers.MOST_POSITIONS else _unnumbered(rest)


def _unnumbered(rest: list[Argument]) -> Value:
    return containers.holding("list", union([each.value for each in rest])) if rest else containers.NO_ARGUMENTS


def _gather_keywords(keywords: dict[str, Argument], spread: list[Argument], index: int, bindings: Bindings) -> Value:
    bindings += [(each, index, name) for name, each in keywords.items()] + [(each, index, VALUE) for each in spread]
    named = [containers.holding("keywords", each.value or UNSET, name) for name, each in keywords.items()]
    return union([*named, *[containers.holding("dict", each.value) for each in spread]]) or containers.NO_KEYWORDS
