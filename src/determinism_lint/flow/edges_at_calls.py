"""The steps that a value takes through a call: of the project's code, of a library, or of a method of data."""

from collections.abc import Iterator, Sequence

from determinism_lint.flow.edge_kinds import EdgeKind, FlowEdge
from determinism_lint.ir.model import ENTRY, Op
from determinism_lint.ir.origins import APPENDING, ELEMENT, EXTENDING, VALUE, Key
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import ABSENT, UNKNOWN, Constant, Container, Data, text_of
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Context
from determinism_lint.resolve.domain.facts import CallEdge, Filled, Gap, LibraryCall, Scheduled, Write
from determinism_lint.resolve.models.standard_library import MODELS
from determinism_lint.resolve.python.container_ops import SET_ALGEBRA, place_of

_OF_BUILTIN_BASES = ("builtins.list().", "builtins.dict().", "builtins.set().")
_HANDING_ON = ("schedules", "queues", "waits-for", "ordered-wait", "runs method __enter__", "runs method __aenter__")
_OF_OWNER: dict[str, tuple[EdgeKind, Key | None]] = {
    **dict.fromkeys(["pop", "popleft", "__next__", "__anext__", "most_common"], ("picked", ELEMENT)),
    **dict.fromkeys(["issubset", "issuperset", "isdisjoint", "count"], ("summed", None)),
    **dict.fromkeys(["remove", "discard", "clear", "add", "cancel", "done"], ("counted", None)),
    "keys": ("recollected", None),
    "copy": ("copied", None),
    "result": ("same", None),
}


def in_call(context: Context, position: int, at: int, op: Op) -> Iterator[FlowEdge]:
    """The part of a call that no fact describes: methods of collections and of data."""
    facts, owner, name = context.facts.get(at, ()), context.values[op.inputs[0]], op.name
    is_on_data = bool(name) and any(type(kind) in (Data, Constant, Container) for kind in owner - ABSENT)
    is_followed = any(type(fact) in (CallEdge, LibraryCall, Scheduled) for fact in facts)
    if name and any(type(fact) is LibraryCall and fact.name.startswith(_OF_BUILTIN_BASES) for fact in facts):
        is_on_data, is_followed = True, False
    if any(type(fact) is Gap for fact in facts):
        yield FlowEdge("gap", context, at)
    if position == 0 and not name and any(type(fact) in (CallEdge, Scheduled) for fact in facts):
        yield FlowEdge("callee", context, at)
    if position == 0 and not is_on_data:
        if not any(type(fact) is CallEdge and fact.bindings and fact.how == "call" for fact in facts):
            yield from _into_library(context, at, op, facts)
    elif is_on_data and not (is_followed and owner.isdisjoint(UNKNOWN) and not containers.containers_in(owner)):
        yield from _on_data(context, position, at, op)
    elif not name and any(type(fact) is Gap for fact in facts) and not any(type(fact) is LibraryCall for fact in facts):
        yield from _opaque(context, at, op.labels[position - 1] or position - 1, "")


def _into_library(context: Context, at: int, op: Op, facts: Sequence[object]) -> Iterator[FlowEdge]:
    """The object whose method is called, or the function itself."""
    for fact in facts:
        if type(fact) is LibraryCall and fact.name not in MODELS:
            kind = _ending(context, fact.name)
            yield FlowEdge(kind or "method", context, at, None if kind else at, detail=fact.name)
            if op.name and _is_stateful(context, fact.name):
                yield FlowEdge("changes", context, at)
        elif type(fact) is Gap:
            yield FlowEdge("derived", context, at, at)


def _on_data(context: Context, position: int, at: int, op: Op) -> Iterator[FlowEdge]:
    name, owner, count = op.name, op.inputs[0], len(op.inputs) - 1
    if position == 0:
        if name in ("get", "setdefault") or (
            name == "pop" and count and not containers.holds(context.values[owner], "list")
        ):
            yield FlowEdge("item", context, at, at, place_of(context, op.inputs[1]) if count else VALUE)
        elif name == "popitem":
            yield from (
                FlowEdge("picked", context, at, at, take, put, name) for put, take in enumerate((ELEMENT, VALUE))
            )
        elif name in ("values", "items"):
            yield FlowEdge("recollected", context, at, at, VALUE, 1 if name == "items" else None, name)
            yield from [FlowEdge("recollected", context, at, at, ELEMENT, 0, name)] if name == "items" else ()
        elif name in _OF_OWNER or name in SET_ALGEBRA:
            kind, take = _OF_OWNER.get(name, ("unordered", None))
            yield FlowEdge(kind, context, at, at, take, detail=name)
        elif name not in APPENDING and name not in EXTENDING and name != "sort":
            yield FlowEdge("method", context, at, at, detail=name)
    elif position == 1 and name in ("get", "pop", "setdefault", "remove", "discard", "index", "count"):
        yield FlowEdge("key", context, at, at)
        yield from [FlowEdge("member", context, at, owner, put=ELEMENT, is_change=True)] if name == "setdefault" else ()
    elif name in ("get", "pop", "setdefault"):
        yield FlowEdge("same", context, at, at)
        yield from (
            [FlowEdge("put", context, at, owner, put=place_of(context, op.inputs[1]), is_change=True)]
            if name == "setdefault"
            else ()
        )
    elif name in APPENDING or name in ("add", "set"):
        yield FlowEdge("member" if name == "add" else "put", context, at, owner, put=ELEMENT, is_change=True)
    elif name in EXTENDING:
        is_set, keyword = containers.holds(context.values[owner], "set"), op.labels[position - 1].strip("*")
        kind = "put" if keyword else "unordered" if is_set else "mapped" if name == "update" else "recollected"
        yield FlowEdge(kind, context, at, owner, put=keyword or None, is_change=True)
    elif name in ("join", "format") or name in SET_ALGEBRA or name.startswith(("is", "difference", "intersection")):
        kind = (
            "joined"
            if name == "join"
            else "text"
            if name == "format"
            else "unordered"
            if name in SET_ALGEBRA
            else "summed"
        )
        yield FlowEdge(kind, context, at, at, detail=name)
    else:
        yield from _opaque(context, at, op.labels[position - 1] or position - 1, name)


def by_facts(context: Context, source: int, at: int, op: Op) -> Iterator[FlowEdge]:
    for fact in context.facts[at]:
        if type(fact) is CallEdge and fact.how != "thread":
            for argument, parameter, place in fact.bindings:
                if argument.source == source:
                    yield from _into_call(context, at, fact, argument.key, parameter, place)
        elif type(fact) is Write and fact.argument.source == source:
            yield FlowEdge("same", context, at, take=fact.argument.key, location=fact.location)
        elif type(fact) is Filled and fact.argument.source == source:
            owner = op.inputs[0] if op.name == "__init__" else at
            yield FlowEdge(
                "put" if fact.field else "derived", context, at, owner, fact.argument.key, fact.field or None
            )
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
    elif place == ELEMENT:  # `*items` goes to `*args`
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
    callees = [fact for fact in context.facts[at] if type(fact) is CallEdge] if "hands-on" in roles else ()
    if name.startswith(_OF_BUILTIN_BASES) or any(
        each is argument for callee in callees for each, _, _ in callee.bindings
    ):
        return
    if option == "*" and name == "asyncio.gather":
        yield FlowEdge("recollected", context, at, at)
    elif option == "*":
        is_extreme = name in MODELS and MODELS[name][0] == "extreme"
        yield FlowEdge("extreme" if is_extreme else "picked", context, at, at, ELEMENT, detail=name, option=option)
    if ending := "command" if isinstance(call, Scheduled) else _ending(context, name):
        yield FlowEdge(ending, context, at, None, take, detail=name, option=option)
    elif name in MODELS:
        yield from _through_model(context, at, name, option, take)
    elif name.startswith("itertools.") and "rearranges" in roles:
        yield FlowEdge("paired", context, at, at, take, detail=name, option=option)
    elif not roles.isdisjoint(_HANDING_ON):
        yield FlowEdge(
            "same" if option == 0 else "command",
            context,
            at,
            at if option == 0 else None,
            take,
            detail=name,
            option=option,
        )
    else:
        yield from _opaque(context, at, option, name, take)


def _through_model(context: Context, at: int, name: str, option: str | int, take: Key | None) -> Iterator[FlowEdge]:
    shape = MODELS[name][0]
    kind: EdgeKind
    put: Key | None = None
    if shape == "inspected" or option == "*":
        return
    if shape == "pushed":
        if option == 1:
            yield FlowEdge("put", context, at, context.ops[at].inputs[1], take, ELEMENT, name, option, is_change=True)
        kind, take = "picked" if option == 0 else "derived", ELEMENT if option == 0 else take
    elif shape == "kept":
        kind, put = ("same", None) if option == 0 else ("mapped", None) if option == "**" else ("put", option)
    elif shape == "repeated":
        kind, put = ("put", ELEMENT) if option == 0 else ("derived", None)
    elif shape in ("mapped", "copied") and isinstance(option, str):
        kind, put = ("put", option) if option != "**" else ("mapped", None)
    elif shape == "gathered":
        kind, put = "put", option
    elif shape == "waited":
        kind, put = "unordered", None
    elif shape == "member":
        text = text_of(context.values[context.ops[at].inputs[2]]) if len(context.ops[at].inputs) > 2 else None
        kind, take = ("attribute", text or VALUE) if option == 0 else ("key" if option == 1 else "same", take)
    elif name in ("builtins.zip", "builtins.enumerate") and isinstance(option, int):
        kind, put = "paired", option if name == "builtins.zip" else 1
    elif shape == "applied":
        kind = "recollected" if name == "builtins.filter" else "paired"
    elif shape in ("extreme", "picked"):
        is_one_of_several = option != 0 or (shape == "extreme" and context.ops[at].labels.count("") > 1)
        kind, take = ("numeric" if shape == "extreme" else "same", take) if is_one_of_several else (shape, ELEMENT)  # type: ignore[assignment]
    else:
        kind = shape if option == 0 or shape in ("paired", "recollected", "same") else "derived"  # type: ignore[assignment]
    yield FlowEdge(kind, context, at, at, take, put, name, option)


def _opaque(context: Context, at: int, option: str | int, name: str, take: Key | None = None) -> Iterator[FlowEdge]:
    """The result depends on all that goes in. Where nothing takes the result, the call is made for an effect."""
    users = context.plan.users
    is_dropped = not users[at] or all(context.ops[each].code == "await" and not users[each] for each in users[at])
    is_dropped &= at != context.code.graph.result and context.ops[at].name != "__init__"
    yield FlowEdge(
        "effect" if is_dropped else "derived", context, at, None if is_dropped else at, take, None, name, option
    )


def _ending(context: Context, name: str) -> EdgeKind | None:
    catalog = context.heap.project.catalog
    roles = catalog.roles(name)
    if "command" in roles or "logging" in roles:
        return "command" if "command" in roles else "log"
    return None


def _is_stateful(context: Context, name: str) -> bool:
    return "stateful" in context.heap.project.catalog.roles(name.rpartition(".")[0])
