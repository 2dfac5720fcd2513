"""The steps that a value takes through a call: of the project's code, of a library, or of a method of data."""

from collections.abc import Iterator, Sequence

from determinism_lint.flow.edge_kinds import Hop, Way
from determinism_lint.ir.model import ENTRY, Op
from determinism_lint.ir.origins import APPENDING, ELEMENT, EXTENDING, VALUE, Key
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import ABSENT, UNKNOWN, Constant, Data, Holder, text_of
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Frame
from determinism_lint.resolve.domain.facts import Edge, Filled, Gap, LibraryCall, Scheduled, Write
from determinism_lint.resolve.models.standard_library import MODELS
from determinism_lint.resolve.python.container_ops import SET_ALGEBRA, place_of

_OF_BUILTIN_BASES = ("builtins.list().", "builtins.dict().", "builtins.set().")
_HANDING_ON = ("schedules", "queues", "waits-for", "ordered-wait", "runs method __enter__", "runs method __aenter__")
_OF_OWNER: dict[str, tuple[Way, Key | None]] = {
    **dict.fromkeys(["pop", "popleft", "__next__", "__anext__", "most_common"], ("picked", ELEMENT)),
    **dict.fromkeys(["issubset", "issuperset", "isdisjoint", "count"], ("summed", None)),
    **dict.fromkeys(["remove", "discard", "clear", "add", "cancel", "done"], ("counted", None)),
    "keys": ("recollected", None),
    "copy": ("copied", None),
    "result": ("same", None),
}


def in_call(frame: Frame, position: int, at: int, op: Op) -> Iterator[Hop]:
    """The part of a call that no fact describes: methods of collections and of data."""
    facts, owner, name = frame.facts.get(at, ()), frame.values[op.inputs[0]], op.name
    is_on_data = bool(name) and any(type(kind) in (Data, Constant, Holder) for kind in owner - ABSENT)
    is_followed = any(type(fact) in (Edge, LibraryCall, Scheduled) for fact in facts)
    if name and any(type(fact) is LibraryCall and fact.name.startswith(_OF_BUILTIN_BASES) for fact in facts):
        is_on_data, is_followed = True, False
    if any(type(fact) is Gap for fact in facts):
        yield Hop("gap", frame, at)
    if position == 0 and not name and any(type(fact) in (Edge, Scheduled) for fact in facts):
        yield Hop("callee", frame, at)
    if position == 0 and not is_on_data:
        if not any(type(fact) is Edge and fact.bindings and fact.how == "call" for fact in facts):
            yield from _into_library(frame, at, op, facts)
    elif is_on_data and not (is_followed and owner.isdisjoint(UNKNOWN) and not containers.holders(owner)):
        yield from _on_data(frame, position, at, op)
    elif not name and any(type(fact) is Gap for fact in facts) and not any(type(fact) is LibraryCall for fact in facts):
        yield from _opaque(frame, at, op.labels[position - 1] or position - 1, "")


def _into_library(frame: Frame, at: int, op: Op, facts: Sequence[object]) -> Iterator[Hop]:
    """The object whose method is called, or the function itself."""
    for fact in facts:
        if type(fact) is LibraryCall and fact.name not in MODELS:
            way = _ending(frame, fact.name)
            yield Hop(way or "method", frame, at, None if way else at, detail=fact.name)
            if op.name and _is_stateful(frame, fact.name):
                yield Hop("changes", frame, at)
        elif type(fact) is Gap:
            yield Hop("derived", frame, at, at)


def _on_data(frame: Frame, position: int, at: int, op: Op) -> Iterator[Hop]:
    name, owner, count = op.name, op.inputs[0], len(op.inputs) - 1
    if position == 0:
        if name in ("get", "setdefault") or (
            name == "pop" and count and not containers.holds(frame.values[owner], "list")
        ):
            yield Hop("item", frame, at, at, place_of(frame, op.inputs[1]) if count else VALUE)
        elif name == "popitem":
            yield from (Hop("picked", frame, at, at, take, put, name) for put, take in enumerate((ELEMENT, VALUE)))
        elif name in ("values", "items"):
            yield Hop("recollected", frame, at, at, VALUE, 1 if name == "items" else None, name)
            yield from [Hop("recollected", frame, at, at, ELEMENT, 0, name)] if name == "items" else ()
        elif name in _OF_OWNER or name in SET_ALGEBRA:
            way, take = _OF_OWNER.get(name, ("unordered", None))
            yield Hop(way, frame, at, at, take, detail=name)
        elif name not in APPENDING and name not in EXTENDING and name != "sort":
            yield Hop("method", frame, at, at, detail=name)
    elif position == 1 and name in ("get", "pop", "setdefault", "remove", "discard", "index", "count"):
        yield Hop("key", frame, at, at)
        yield from [Hop("member", frame, at, owner, put=ELEMENT, is_change=True)] if name == "setdefault" else ()
    elif name in ("get", "pop", "setdefault"):
        yield Hop("same", frame, at, at)
        yield from (
            [Hop("put", frame, at, owner, put=place_of(frame, op.inputs[1]), is_change=True)]
            if name == "setdefault"
            else ()
        )
    elif name in APPENDING or name in ("add", "set"):
        yield Hop("member" if name == "add" else "put", frame, at, owner, put=ELEMENT, is_change=True)
    elif name in EXTENDING:
        is_set, keyword = containers.holds(frame.values[owner], "set"), op.labels[position - 1].strip("*")
        way = "put" if keyword else "unordered" if is_set else "mapped" if name == "update" else "recollected"
        yield Hop(way, frame, at, owner, put=keyword or None, is_change=True)
    elif name in ("join", "format") or name in SET_ALGEBRA or name.startswith(("is", "difference", "intersection")):
        way = (
            "joined"
            if name == "join"
            else "text"
            if name == "format"
            else "unordered"
            if name in SET_ALGEBRA
            else "summed"
        )
        yield Hop(way, frame, at, at, detail=name)
    else:
        yield from _opaque(frame, at, op.labels[position - 1] or position - 1, name)


def by_facts(frame: Frame, source: int, at: int, op: Op) -> Iterator[Hop]:
    for fact in frame.facts[at]:
        if type(fact) is Edge and fact.how != "thread":
            for argument, parameter, place in fact.bindings:
                if argument.source == source:
                    yield from _into_call(frame, at, fact, argument.key, parameter, place)
        elif type(fact) is Write and fact.argument.source == source:
            yield Hop("same", frame, at, take=fact.argument.key, cell=fact.cell)
        elif type(fact) is Filled and fact.argument.source == source:
            owner = op.inputs[0] if op.name == "__init__" else at
            yield Hop("put" if fact.field else "derived", frame, at, owner, fact.argument.key, fact.field or None)
        elif isinstance(fact, LibraryCall | Scheduled):
            for option, argument in _options(fact.arguments):
                if argument.source == source:
                    yield from _as_argument(frame, at, fact, option, argument)


def _into_call(frame: Frame, at: int, edge: Edge, key: Key | None, parameter: int, place: Key | None) -> Iterator[Hop]:
    if key != ELEMENT:
        yield Hop("same", frame, at, parameter, key, place, edge=edge)
    elif edge.how == "callback":
        yield Hop("each", frame, at, parameter, key, place, edge=edge)
        yield Hop("repeats", frame, at, ENTRY, edge=edge)
    elif place == ELEMENT:  # `*items` goes to `*args`
        yield Hop("recollected", frame, at, parameter, edge=edge)
    else:
        yield Hop("picked", frame, at, parameter, key, place, edge=edge)


def _options(arguments: Arguments) -> Iterator[tuple[str | int, Argument]]:
    yield from enumerate(arguments.positional)
    yield from arguments.keywords.items()
    yield from (("*", each) for each in arguments.spread)
    yield from (("**", each) for each in arguments.keyword_spread)


def _as_argument(
    frame: Frame, at: int, call: LibraryCall | Scheduled, option: str | int, argument: Argument
) -> Iterator[Hop]:
    take = None if option in ("*", "**") else argument.key
    name = call.name if isinstance(call, LibraryCall) else call.function.code.graph.name
    roles = frame.heap.project.catalog.roles(name)
    edges = [fact for fact in frame.facts[at] if type(fact) is Edge] if "hands-on" in roles else ()
    if name.startswith(_OF_BUILTIN_BASES) or any(each is argument for edge in edges for each, _, _ in edge.bindings):
        return
    if option == "*" and name == "asyncio.gather":
        yield Hop("recollected", frame, at, at)
    elif option == "*":
        is_extreme = name in MODELS and MODELS[name][0] == "extreme"
        yield Hop("extreme" if is_extreme else "picked", frame, at, at, ELEMENT, detail=name, option=option)
    if isinstance(call, Scheduled) or (way := _ending(frame, name)):
        yield Hop("command" if isinstance(call, Scheduled) else way, frame, at, None, take, detail=name, option=option)  # type: ignore[arg-type]
    elif name in MODELS:
        yield from _through_model(frame, at, name, option, take)
    elif name.startswith("itertools.") and "rearranges" in roles:
        yield Hop("paired", frame, at, at, take, detail=name, option=option)
    elif not roles.isdisjoint(_HANDING_ON):
        yield Hop(
            "same" if option == 0 else "command",
            frame,
            at,
            at if option == 0 else None,
            take,
            detail=name,
            option=option,
        )
    else:
        yield from _opaque(frame, at, option, name, take)


def _through_model(frame: Frame, at: int, name: str, option: str | int, take: Key | None) -> Iterator[Hop]:
    shape = MODELS[name][0]
    way: Way
    put: Key | None = None
    if shape == "inspected" or option == "*":
        return
    if shape == "pushed":
        if option == 1:
            yield Hop("put", frame, at, frame.ops[at].inputs[1], take, ELEMENT, name, option, is_change=True)
        way, take = "picked" if option == 0 else "derived", ELEMENT if option == 0 else take
    elif shape == "kept":
        way, put = ("same", None) if option == 0 else ("mapped", None) if option == "**" else ("put", option)
    elif shape == "repeated":
        way, put = ("put", ELEMENT) if option == 0 else ("derived", None)
    elif shape in ("mapped", "copied") and isinstance(option, str):
        way, put = ("put", option) if option != "**" else ("mapped", None)
    elif shape == "gathered":
        way, put = "put", option
    elif shape == "waited":
        way, put = "unordered", None
    elif shape == "member":
        text = text_of(frame.values[frame.ops[at].inputs[2]]) if len(frame.ops[at].inputs) > 2 else None
        way, take = ("attribute", text or VALUE) if option == 0 else ("key" if option == 1 else "same", take)
    elif name in ("builtins.zip", "builtins.enumerate") and isinstance(option, int):
        way, put = "paired", option if name == "builtins.zip" else 1
    elif shape == "applied":
        way = "recollected" if name == "builtins.filter" else "paired"
    elif shape in ("extreme", "picked"):
        is_one_of_several = option != 0 or (shape == "extreme" and frame.ops[at].labels.count("") > 1)
        way, take = ("numeric" if shape == "extreme" else "same", take) if is_one_of_several else (shape, ELEMENT)  # type: ignore[assignment]
    else:
        way = shape if option == 0 or shape in ("paired", "recollected", "same") else "derived"  # type: ignore[assignment]
    yield Hop(way, frame, at, at, take, put, name, option)


def _opaque(frame: Frame, at: int, option: str | int, name: str, take: Key | None = None) -> Iterator[Hop]:
    """The result depends on all that goes in. Where nothing takes the result, the call is made for an effect."""
    users = frame.plan.users
    is_dropped = not users[at] or all(frame.ops[each].code == "await" and not users[each] for each in users[at])
    is_dropped &= at != frame.code.graph.result and frame.ops[at].name != "__init__"
    yield Hop("effect" if is_dropped else "derived", frame, at, None if is_dropped else at, take, None, name, option)


def _ending(frame: Frame, name: str) -> Way | None:
    catalog = frame.heap.project.catalog
    roles = catalog.roles(name)
    if "command" in roles or "logging" in roles:
        return "command" if "command" in roles else "log"
    return None


def _is_stateful(frame: Frame, name: str) -> bool:
    return "stateful" in frame.heap.project.catalog.roles(name.rpartition(".")[0])
