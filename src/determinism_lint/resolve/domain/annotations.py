"""Turns annotations into abstract values, for the values whose origin the analysis cannot follow."""

from determinism_lint.ir.files import Code
from determinism_lint.ir.model import Type
from determinism_lint.ir.origins import ELEMENT, VALUE
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
    AbstractValue,
    Collection,
    Container,
    Library,
    Typed,
    ValueSet,
)
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.value_sets import (
    ABSENT,
    EMPTY_TUPLE,
    FOREIGN,
    MAYBE_NONE,
    NONE,
    NOTHING,
    SCALARS,
    UNKNOWN,
    UNSET,
    VAGUE,
    is_plain,
    one,
    union,
)

COLLECTIONS: dict[str, Collection] = {
    **dict.fromkeys(["set", "Set", "frozenset", "FrozenSet", "AbstractSet", "MutableSet"], "set"),
    **dict.fromkeys(["dict", "Dict", "Mapping", "MutableMapping", "defaultdict", "DefaultDict", "OrderedDict"], "dict"),
    **dict.fromkeys(["list", "List", "tuple", "Tuple", "Sequence", "MutableSequence", "deque", "Deque"], "list"),
    **dict.fromkeys(["Iterable", "Iterator", "Generator", "AsyncIterator", "AsyncGenerator"], "iterator"),
    "AsyncIterable": "iterator",
    "ContextVar": "context",
}
TRANSPARENT = frozenset({"Annotated", "Final", "ClassVar", "Awaitable", "Required", "NotRequired", "InitVar"})
UNINFORMATIVE = frozenset({"Any", "object", "Callable", "Self", "ellipsis", "Literal"})
EXACT_LIBRARIES = ("builtins.", "datetime.", "uuid.", "temporalio.workflow.random", "mistralai.workflows.workflow.")


@memoised
def declared(annotation: Type | None, place: Code, is_payload: bool = False) -> ValueSet:
    """Returns what an annotation stands for. `typing` is known by spelling, and other names are looked up later."""
    if annotation is None:
        return UNKNOWN
    # Functions that import nothing themselves can share the look-up, and so their callees' contexts.
    code: Code | None = place
    while code and not (code.graph.imports and code.graph.kind == "function"):
        code = code.outer
    return _declared(annotation, code or place.file.top, is_payload)


@memoised
def _declared(annotation: Type, place: Code, is_payload: bool) -> ValueSet:
    name = annotation.name.rpartition(".")[2]
    if annotation.name in SCALARS or name in UNINFORMATIVE:
        return SCALARS.get(name, UNKNOWN)
    if name == "None":
        return MAYBE_NONE
    parameters = [_declared(each, place, is_payload) for each in annotation.arguments] or [UNKNOWN]
    if name in ("|", "Union", "Optional"):
        return union([*parameters, MAYBE_NONE if name == "Optional" else NOTHING])
    if name in TRANSPARENT or name == "Coroutine":
        return parameters[-1 if name == "Coroutine" else 0]
    if name in ("tuple", "Tuple") and len(parameters) > 1 and annotation.arguments[1].name != "ellipsis":
        return containers.row(parameters)
    if name not in COLLECTIONS:
        return one(Typed(annotation if name in ("type", "Type") else Type(annotation.name), place, is_payload))
    if COLLECTIONS[name] == "dict":
        return containers.mapping(parameters[0], VALUE, parameters[-1])
    return containers.holding(COLLECTIONS[name], parameters[0])


@memoised
def annotated(value: ValueSet, annotation: Type | None, place: Code, is_payload: bool = False) -> ValueSet:
    return value if annotation is None else refined(value, declared(annotation, place, is_payload))


@memoised
def refined(value: ValueSet, stated: ValueSet) -> ValueSet:
    """Returns the value, with what is stated in place of what is unknown about it."""
    if stated == UNKNOWN or value in (NONE, EMPTY_TUPLE):
        return value or UNSET
    vague = frozenset(filter(_is_vague, value))
    known = value - vague - ABSENT
    if not known or vague - UNSET:
        has_type = any(type(kind) is Typed for kind in known)
        value = (value - UNKNOWN - UNSET - FOREIGN).union(
            kind for kind in stated if not has_type or is_plain(one(kind))
        )
    own, theirs = containers.containers_in(value), containers.containers_in(stated)
    knows_items = any(kind.item not in VAGUE and kind.key != ELEMENT for kind in own if kind not in stated)
    if not own or not theirs or knows_items:
        return value
    return value.difference(own) | union(_with_items(kind, theirs) for kind in own)


def _with_items(container: Container, stated: tuple[Container, ...]) -> ValueSet:
    """Gives a container its stated items but keeps its type, so a set passed as `Iterable[int]` stays a set."""
    is_mapping = container.collection in containers.MAPPINGS
    fitting = [each for each in stated if (each.collection == "dict") == is_mapping and each.item not in VAGUE]
    if not fitting or container.item not in VAGUE or container.collection == "keywords":
        return one(container)
    if is_mapping:
        return frozenset(fitting) if any(each.key != ELEMENT for each in fitting) else frozenset([container, *fitting])
    items = frozenset([each.item for each in fitting])
    return containers.holding(container.collection, items, container.key, container.note)


def _is_vague(kind: AbstractValue) -> bool:
    if type(kind) is Library:
        return "()" in kind.name and not kind.name.startswith(EXACT_LIBRARIES) and not kind.state
    return kind in VAGUE
