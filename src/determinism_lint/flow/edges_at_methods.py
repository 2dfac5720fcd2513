"""Derives the flow edges at the methods of built-in collections and of data, such as `items.append(x)`."""

from collections.abc import Iterator

from determinism_lint.flow.edge_kinds import EdgeKind, FlowEdge
from determinism_lint.ir.model import Op
from determinism_lint.ir.origins import APPENDING, ELEMENT, EXTENDING, VALUE, Key
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.python.container_ops import SET_ALGEBRA, place_of

GROWING = APPENDING | EXTENDING
ADDING_IN_ORDER = GROWING | {"setdefault"}
ADDING = ADDING_IN_ORDER | {"add"}
LOOKING_UP = ("get", "setdefault")
_TAKING_A_DEFAULT = (*LOOKING_UP, "pop")
_TAKING_A_KEY = (*_TAKING_A_DEFAULT, "remove", "discard", "index", "count")
_OF_RECEIVER: dict[str, tuple[EdgeKind, Key | None]] = {
    **dict.fromkeys(["pop", "popleft", "__next__", "__anext__", "most_common"], ("picked", ELEMENT)),
    **dict.fromkeys(["issubset", "issuperset", "isdisjoint", "count"], ("summed", None)),
    **dict.fromkeys(["remove", "discard", "clear", "add", "cancel", "done"], ("counted", None)),
    **dict.fromkeys(SET_ALGEBRA, ("unordered", None)),
    "keys": ("recollected", None),
    "values": ("recollected", VALUE),
    "copy": ("copied", None),
    "result": ("same", None),
}
_OF_ARGUMENT: dict[str, EdgeKind] = {"join": "joined", "format": "text", **dict.fromkeys(SET_ALGEBRA, "unordered")}


def from_receiver(context: Context, at: int, op: Op) -> Iterator[FlowEdge]:
    name = op.name
    has_arguments = len(op.inputs) > 1
    pops_key = name == "pop" and has_arguments and not containers.holds(context.values[op.inputs[0]], "list")
    if name in LOOKING_UP or pops_key:
        yield FlowEdge("item", context, at, at, place_of(context, op.inputs[1]) if has_arguments else VALUE)
    elif name == "popitem":
        yield FlowEdge("picked", context, at, at, ELEMENT, 0, name)
        yield FlowEdge("picked", context, at, at, VALUE, 1, name)
    elif name == "items":
        yield FlowEdge("recollected", context, at, at, VALUE, 1, name)
        yield FlowEdge("recollected", context, at, at, ELEMENT, 0, name)
    elif name not in GROWING and name != "sort":
        kind, take = _OF_RECEIVER.get(name, ("method", None))
        yield FlowEdge(kind, context, at, at, take, detail=name)


def from_argument(context: Context, position: int, at: int, op: Op) -> Iterator[FlowEdge]:
    name, owner = op.name, op.inputs[0]
    if position == 1 and name in _TAKING_A_KEY:
        yield FlowEdge("key", context, at, at)
        if name == "setdefault":
            yield FlowEdge("member", context, at, owner, put=ELEMENT, is_change=True)
    elif name in _TAKING_A_DEFAULT:
        yield FlowEdge("same", context, at, at)
        if name == "setdefault":
            yield FlowEdge("put", context, at, owner, put=place_of(context, op.inputs[1]), is_change=True)
    elif name in APPENDING or name in ("add", "set"):
        yield FlowEdge("member" if name == "add" else "put", context, at, owner, put=ELEMENT, is_change=True)
    elif name in EXTENDING:
        if keyword := op.labels[position - 1].strip("*"):
            yield FlowEdge("put", context, at, owner, put=keyword, is_change=True)
        elif containers.holds(context.values[owner], "set"):
            yield FlowEdge("unordered", context, at, owner, is_change=True)
        else:
            yield FlowEdge("mapped" if name == "update" else "recollected", context, at, owner, is_change=True)
    elif name in _OF_ARGUMENT or name.startswith(("is", "difference", "intersection")):
        yield FlowEdge(_OF_ARGUMENT.get(name, "summed"), context, at, at, detail=name)
    else:
        yield opaque(context, at, op.labels[position - 1] or position - 1, name)


def opaque(context: Context, at: int, option: str | int, name: str, take: Key | None = None) -> FlowEdge:
    """Returns the edge from an argument of a call without a model: to its result, or to an effect if that is unused."""
    users = context.plan.users
    is_dropped = all(context.ops[each].code == "await" and not users[each] for each in users[at])
    if is_dropped and at != context.code.graph.result and context.ops[at].name != "__init__":
        return FlowEdge("effect", context, at, None, take, None, name, option)
    return FlowEdge("derived", context, at, at, take, None, name, option)
