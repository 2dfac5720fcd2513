"""Derives the flow edges at a call of the project's code or of a library."""

from collections.abc import Iterator, Sequence
from typing import cast

from determinism_lint.flow.edge_kinds import EdgeKind, FlowEdge
from determinism_lint.flow.edges_at_methods import from_argument, from_receiver, opaque
from determinism_lint.ir.model import ENTRY, Op
from determinism_lint.ir.origins import ELEMENT, VALUE, Key
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Constant, Container, Data
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Context
from determinism_lint.resolve.domain.facts import CallEdge, Filled, Gap, LibraryCall, Scheduled, Write
from determinism_lint.resolve.domain.value_sets import ABSENT, UNKNOWN, text_of
from determinism_lint.resolve.models.standard_library import MODELS

_OF_BUILTIN_BASES = ("builtins.list().", "builtins.dict().", "builtins.set().")
_HANDING_ON = ("schedules", "queues", "waits-for", "ordered-wait", "runs method __enter__", "runs method __aenter__")
_OF_ANY_ARGUMENT: dict[str, EdgeKind] = {
    **dict.fromkeys(["same", "member", "picked"], "same"),
    "paired": "paired",
    "recollected": "recollected",
    "waited": "unordered",
    "extreme": "numeric",
}


def in_call(context: Context, position: int, at: int, op: Op) -> Iterator[FlowEdge]:
    """Yields the edges from an operand of a call that `by_facts` leaves out. Position 0 is the callee or receiver."""
    facts = context.facts.get(at, ())
    kinds = set(map(type, facts))
    if Gap in kinds:
        yield FlowEdge("gap", context, at)
    if position == 0 and not op.name and (CallEdge in kinds or Scheduled in kinds):
        yield FlowEdge("callee", context, at)
    receiver = context.values[op.inputs[0]]
    is_inherited = _is_of_builtin_base(facts)
    if op.name and (is_inherited or any(type(kind) in (Data, Constant, Container) for kind in receiver - ABSENT)):
        if is_inherited or not _is_followed(context, op, kinds):
            yield from from_argument(context, position, at, op) if position else from_receiver(context, at, op)
    elif position == 0:
        yield from _from_callee(context, at, op, facts)
    elif not op.name and Gap in kinds and LibraryCall not in kinds:
        yield opaque(context, at, op.labels[position - 1] or position - 1, "")


def _is_followed(context: Context, op: Op, kinds: set[type]) -> bool:
    """Tells whether facts of these kinds account for all that the receiver of a method call may be."""
    receiver = context.values[op.inputs[0]]
    has_callee = not kinds.isdisjoint((CallEdge, LibraryCall, Scheduled))
    return has_callee and receiver.isdisjoint(UNKNOWN) and not containers.containers_in(receiver)


def _is_of_builtin_base(facts: Sequence[object]) -> bool:
    return any(type(fact) is LibraryCall and fact.name.startswith(_OF_BUILTIN_BASES) for fact in facts)


def _from_callee(context: Context, at: int, op: Op, facts: Sequence[object]) -> Iterator[FlowEdge]:
    """Yields the edges from a library's function, or from the object whose method is called."""
    if any(type(fact) is CallEdge and fact.bindings and fact.how == "call" for fact in facts):
        return
    roles = context.heap.project.catalog.roles
    for fact in facts:
        if type(fact) is LibraryCall and fact.name not in MODELS:
            sink = _sink(roles(fact.name))
            yield FlowEdge(sink or "method", context, at, None if sink else at, detail=fact.name)
            if op.name and "stateful" in roles(fact.name.rpartition(".")[0]):
                yield FlowEdge("changes", context, at)
        elif type(fact) is Gap:
            yield FlowEdge("derived", context, at, at)


def by_facts(context: Context, source: int, at: int, op: Op) -> Iterator[FlowEdge]:
    """Yields the edges from a value that the solver has bound to a parameter, stored, or passed to a library."""
    for fact in context.facts[at]:
        if type(fact) is CallEdge and fact.how != "thread":
            for argument, parameter, place in fact.bindings:
                if argument.source == source:
                    yield from _into_call(context, at, fact, argument.key, parameter, place)
        elif type(fact) is Write and fact.argument.source == source:
            yield FlowEdge("same", context, at, take=fact.argument.key, location=fact.location)
        elif type(fact) is Filled and fact.argument.source == source:
            owner = op.inputs[0] if op.name == "__init__" else at
            kind: EdgeKind = "put" if fact.field else "derived"
            yield FlowEdge(kind, context, at, owner, fact.argument.key, fact.field or None)
        elif isinstance(fact, LibraryCall | Scheduled):
            for option, argument in _options(fact.arguments):
                if argument.source == source:
                    yield from _as_argument(context, at, fact, option, argument)


def _into_call(
    context: Context, at: int, call: CallEdge, key: Key | None, parameter: int, place: Key | None
) -> Iterator[FlowEdge]:
    if key != ELEMENT:
        yield FlowEdge("same", context, at, parameter, key, place, call=call)
    elif call.how == "callback":
        yield FlowEdge("each", context, at, parameter, key, place, call=call)
        yield FlowEdge("repeats", context, at, ENTRY, call=call)
    elif place == ELEMENT:  # Here `*items` goes to `*args`.
        yield FlowEdge("recollected", context, at, parameter, call=call)
    else:
        yield FlowEdge("picked", context, at, parameter, key, place, call=call)


def _options(arguments: Arguments) -> Iterator[tuple[str | int, Argument]]:
    yield from enumerate(arguments.positional)
    yield from arguments.keywords.items()
    yield from (("*", each) for each in arguments.spread)
    yield from (("**", each) for each in arguments.keyword_spread)


def _as_argument(
    context: Context, at: int, call: LibraryCall | Scheduled, option: str | int, argument: Argument
) -> Iterator[FlowEdge]:
    take = None if option in ("*", "**") else argument.key
    name = call.name if isinstance(call, LibraryCall) else call.function.code.graph.name
    roles = context.heap.project.catalog.roles(name)
    if name.startswith(_OF_BUILTIN_BASES) or ("hands-on" in roles and _is_bound(context, at, argument)):
        return
    if option == "*":
        yield _from_starred(context, at, name)
    if sink := "command" if isinstance(call, Scheduled) else _sink(roles):
        yield FlowEdge(sink, context, at, None, take, detail=name, option=option)
    elif name in MODELS:
        yield from _through_model(context, at, name, option, take)
    elif name.startswith("itertools.") and "rearranges" in roles:
        yield FlowEdge("paired", context, at, at, take, detail=name, option=option)
    elif roles.isdisjoint(_HANDING_ON):
        yield opaque(context, at, option, name, take)
    elif option == 0:
        yield FlowEdge("same", context, at, at, take, detail=name, option=option)
    else:
        yield FlowEdge("command", context, at, None, take, detail=name, option=option)


def _is_bound(context: Context, at: int, argument: Argument) -> bool:
    calls = [fact for fact in context.facts[at] if type(fact) is CallEdge]
    return any(each is argument for call in calls for each, _, _ in call.bindings)


def _from_starred(context: Context, at: int, name: str) -> FlowEdge:
    if name == "asyncio.gather":
        return FlowEdge("recollected", context, at, at)
    is_extreme = name in MODELS and MODELS[name][0] == "extreme"
    return FlowEdge("extreme" if is_extreme else "picked", context, at, at, ELEMENT, detail=name, option="*")


def _through_model(context: Context, at: int, name: str, option: str | int, take: Key | None) -> Iterator[FlowEdge]:
    """Yields the edges from an argument of a function in `MODELS`, whose shape says what it does with it."""
    shape, op = MODELS[name][0], context.ops[at]
    if shape == "inspected" or option == "*":
        return
    kind: EdgeKind
    put = None
    match shape, option:
        case "pushed" | "picked", 0:
            kind, take = "picked", ELEMENT
        case "pushed", 1:
            yield FlowEdge("put", context, at, op.inputs[1], take, ELEMENT, name, option, is_change=True)
            kind = "derived"
        case "extreme", 0 if op.labels.count("") <= 1:
            kind, take = "extreme", ELEMENT
        case "member", 0:
            attribute = text_of(context.values[op.inputs[2]]) if len(op.inputs) > 2 else None
            kind, take = "attribute", attribute or VALUE
        case _:
            kind, put = _into_result(shape, name, option)
    yield FlowEdge(kind, context, at, at, take, put, name, option)


def _into_result(shape: str, name: str, option: str | int) -> tuple[EdgeKind, Key | None]:
    """Returns the kind of the edge from a whole argument, and the argument's place in the result."""
    match shape, option:
        case "kept", 0:
            return "same", None
        case "kept" | "mapped" | "copied", "**":
            return "mapped", None
        case ("kept" | "gathered", _) | ("mapped" | "copied", str()):
            return "put", option
        case "repeated", 0:
            return "put", ELEMENT
        case "member", 1:
            return "key", None
        case "paired", int() if name in ("builtins.zip", "builtins.enumerate"):
            return "paired", option if name == "builtins.zip" else 1
        case "applied", _:
            return "recollected" if name == "builtins.filter" else "paired", None
    if shape in _OF_ANY_ARGUMENT:
        return _OF_ANY_ARGUMENT[shape], None
    # The other shapes are named after the kind of the edge from their first argument.
    return cast(EdgeKind, shape) if option == 0 else "derived", None


def _sink(roles: frozenset[str]) -> EdgeKind | None:
    if "command" in roles:
        return "command"
    return "log" if "logging" in roles else None
