"""Models the standard functions through which collections, objects and other functions pass."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from determinism_lint.ir.files import Code
from determinism_lint.ir.origins import ELEMENT, VALUE
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Collection, Library, Partial, ValueSet, depth_of
from determinism_lint.resolve.domain.contexts import Argument, Arguments
from determinism_lint.resolve.domain.value_sets import (
    ABSENT,
    BOOL,
    FLOAT,
    INT,
    MAYBE_NONE,
    NOTHING,
    SCALARS,
    STR,
    UNKNOWN,
    UNSET,
    as_value,
    library_names,
    one,
    passed,
    text_of,
    truth,
    union,
    widened,
)
from determinism_lint.resolve.models import callbacks, copies, protocols, reflection
from determinism_lint.resolve.models.model_call import ModelCall
from determinism_lint.resolve.pruning import constant_fields, exact_types
from determinism_lint.resolve.python import changes, functions

TRUTH_METHODS = ("__bool__", "__len__")
TEXT_METHODS = ("__format__", "__str__", "__repr__")
TASK = containers.holding("task", UNKNOWN)


class Waited(Struct, frozen=True):
    """This is the note of a set that `asyncio.wait` returned."""

    code: Code
    index: int
    is_single: bool

    def __repr__(self) -> str:
        return f"{self.code!r} {self.index}"


LibraryModel = Callable[[ModelCall], ValueSet]


def _collect(collection: Collection, call: ModelCall, note: str | None = None) -> ValueSet:
    return containers.holding(collection, call.elements(), None, note)


def _chain(call: ModelCall) -> ValueSet:
    return containers.holding("iterator", union(map(call.elements_of, call.arguments.all())))


def _set_of_all(call: ModelCall) -> ValueSet:
    return containers.holding("set", containers.elements(_chain(call)))


def _reduce(call: ModelCall) -> ValueSet:
    items = call.arguments.get(1) or Argument(UNKNOWN)
    start = widened(call.arguments.value(2, "initial") or call.elements(1)) | UNKNOWN
    given = [Argument(start), Argument(call.elements_of(items), items.source, ELEMENT)]
    return start | call.call_back(call.context, call.arguments.value(0), Arguments(given))


def _mixed(call: ModelCall) -> ValueSet:
    return _with_callbacks(containers.holding("iterator", UNKNOWN | protocols.rearranged(call.arguments)), call)


def _with_callbacks(result: ValueSet, call: ModelCall) -> ValueSet:
    """Calls the functions that come after the first argument, and returns `result`."""
    others = Arguments(call.arguments.positional[1:], call.arguments.keywords)
    if found := callbacks.among(call.context, others, into_lists=False):
        call.call_back(call.context, found, functions.anything())
    return result


def _iterator(call: ModelCall) -> ValueSet:
    if len(call.arguments.positional) < 2:
        return _collect("iterator", call)
    return containers.holding("iterator", call.apply(call.arguments.value(0)))


def _dict(call: ModelCall) -> ValueSet:
    named = [containers.holding("dict", each.value, name) for name, each in call.arguments.keywords.items()]
    spread = [containers.holding("dict", each.value) for each in call.arguments.keyword_spread]
    own = containers.merged(call.arguments.value(0)) if call.arguments.positional else NOTHING
    return union([own, *named, *spread]) or containers.holding("dict", UNSET)


def _default_dict(call: ModelCall) -> ValueSet:
    return containers.holding("dict", call.apply(call.arguments.value(0))) | containers.holding("dict", UNSET)


def _from_keys(call: ModelCall) -> ValueSet:
    return containers.mapping(call.elements(), VALUE, call.arguments.value(1) or (INT if call.elements() else UNSET))


def _sorted(call: ModelCall) -> ValueSet:
    call.apply(call.arguments.value(None, "key"), *call.arguments.positional[:1])
    return containers.holding("list", call.elements())


def _extreme(call: ModelCall) -> ValueSet:
    if len(call.arguments.positional) > 1:
        if key := call.arguments.value(None, "key") - ABSENT:
            for each in call.arguments.positional:
                call.call_back(call.context, key, Arguments([each]))
        return widened(union([each.value for each in call.arguments.positional]))
    return containers.elements(_sorted(call)) | widened(call.arguments.value(None, "default"))


def _zip(call: ModelCall) -> ValueSet:
    if call.arguments.spread:  # `zip(*rows)` turns rows into columns.
        rows = union([each.value for each in call.arguments.all()])
        places = [kind.key for kind in containers.containers_in(rows) if isinstance(kind.key, int)]
        if places and len(places) == len(containers.containers_in(rows)):
            columns = [containers.item(rows, at) for at in range(max(places) + 1)]
            return containers.row([containers.holding("list", each) for each in columns])
        return containers.holding("iterator", containers.holding("list", containers.elements(rows)))
    return containers.holding("iterator", containers.row(list(map(call.elements_of, call.arguments.positional))))


def _map(call: ModelCall) -> ValueSet:
    return containers.holding("iterator", call.apply(call.arguments.value(0), *call.arguments.positional[1:]))


def _filter(call: ModelCall) -> ValueSet:
    _map(call)
    return containers.holding("iterator", call.elements(1))


def _partial(call: ModelCall) -> ValueSet:
    arguments = call.arguments
    given = [*[("", each) for each in arguments.positional[1:]], *arguments.keywords.items()]
    kept = tuple([(name, passed(each.value)) for name, each in given])
    made = Partial(arguments.value(0), kept, call.context.site(call.context.index))
    return one(made) if depth_of([one(made)]) <= functions.DEEPEST else arguments.value(0)


def _replace(call: ModelCall) -> ValueSet:
    original = call.arguments.get(0)
    return copies.replaced(call.context, original, call.arguments) if original else UNKNOWN


def _variables(call: ModelCall) -> ValueSet:
    constant_fields.open_up(call.context, call.arguments.value(0))
    return UNKNOWN


def _gather(call: ModelCall) -> ValueSet:
    results = [awaited(each.value) for each in (*call.arguments.positional, *call.arguments.spread)]
    return containers.holding("list", union(results)) if call.arguments.spread else containers.row(results)


def awaited(value: ValueSet) -> ValueSet:
    tasks = [kind for kind in containers.containers_in(value) if kind.collection == "task"]
    return value.difference(tasks).union([kind.item for kind in tasks]) if tasks else value


def _wait(call: ModelCall) -> ValueSet:
    context, first = call.context, call.arguments.get(0)
    count = 0
    if first and first.source:
        display = context.ops[first.source]
        if display.code == "display" and "*" not in display.labels and len(context.plan.users[first.source]) == 1:
            count = len(display.inputs)
    tasks = containers.holding("task", awaited(call.elements()))
    notes = Waited(context.code, context.index, count == 1), Waited(context.code, context.index, count in (1, 2))
    return containers.row([containers.holding("set", tasks, None, note) for note in notes])


def _context_variable(call: ModelCall) -> ValueSet:
    return containers.holding("context", call.arguments.value(None, "default"))


def _is_instance(call: ModelCall) -> ValueSet:
    first = call.arguments.get(0)
    source = first.whole_source if first else None
    return as_value(exact_types.is_instance(call.context, source, call.arguments.value(1))) if source else BOOL


def _push(call: ModelCall) -> ValueSet:
    if (heap := call.arguments.get(0)) and heap.whole_source:
        changes.add(call.context, heap.whole_source, containers.holding("list", call.arguments.value(1)))
    return _with_callbacks(call.elements(), call)


def _star_map(call: ModelCall) -> ValueSet:
    rows = call.arguments.get(1) or Argument(UNKNOWN)
    given = Arguments(spread=[Argument(containers.elements(call.elements_of(rows)), rows.source, ELEMENT)])
    return containers.holding("iterator", call.call_back(call.context, call.arguments.value(0), given))


def _sum(call: ModelCall) -> ValueSet:
    is_of_lists = containers.containers_in(call.arguments.value(1, "start"))
    return containers.holding("list", containers.elements(call.elements())) if is_of_lists else INT


def _cast(call: ModelCall) -> ValueSet:
    """Trusts a cast to a scalar, whose author knows that it is no collection where the analysis may not."""
    stated, value = call.arguments.value(0), call.arguments.value(1)
    name = text_of(stated) or "".join(library_names(stated)).removeprefix("builtins.")
    return SCALARS[name] if name in SCALARS and containers.containers_in(value) else value


def _first(call: ModelCall) -> ValueSet:
    return call.arguments.value(0)


def _gives(result: ValueSet, call: ModelCall) -> ValueSet:
    return result


def _each(spellings: str, shape: str, model: LibraryModel) -> dict[str, tuple[str, LibraryModel]]:
    return {name if "." in name else f"builtins.{name}": (shape, model) for name in spellings.split()}


# The shape says how data passes through, for the flow stage.
MODELS: dict[str, tuple[str, LibraryModel]] = {
    **_each("set", "unordered", partial(_collect, "set")),
    **_each("frozenset", "unordered", partial(_collect, "set", note=containers.FROZEN)),
    **_each("tuple", "recollected", partial(_collect, "list", note=containers.FROZEN)),
    **_each("list collections.deque", "recollected", partial(_collect, "list")),
    **_each("iter", "recollected", _iterator),
    **_each("aiter reversed itertools.islice", "recollected", partial(_collect, "iterator")),
    **_each("itertools.chain", "recollected", _chain),
    **_each("itertools.combinations itertools.permutations itertools.product itertools.batched", "paired", _mixed),
    **_each("itertools.pairwise itertools.zip_longest itertools.accumulate itertools.groupby", "paired", _mixed),
    **_each("dict collections.OrderedDict types.MappingProxyType weakref.WeakValueDictionary", "mapped", _dict),
    **_each("collections.defaultdict", "mapped", _default_dict),
    **_each("builtins.dict.fromkeys collections.Counter", "keyed", _from_keys),
    **_each("sorted", "ranked", _sorted),
    **_each("min max", "extreme", _extreme),
    **_each("zip", "paired", _zip),
    **_each("enumerate", "paired", lambda call: containers.holding("iterator", containers.row([INT, call.elements()]))),
    **_each("map", "applied", _map),
    **_each("filter", "applied", _filter),
    **_each("next anext", "picked", lambda call: call.elements() | widened(call.arguments.value(1))),
    **_each("len", "counted", partial(_gives, INT)),
    **_each("sum", "summed", _sum),
    **_each("any all", "summed", partial(_gives, BOOL)),
    **_each("bool", "summed", lambda call: as_value(truth(call.arguments.value(0)))),
    **_each("range", "derived", partial(_gives, containers.holding("list", INT))),
    **_each("int round ord", "numeric", partial(_gives, INT)),
    **_each("float", "numeric", partial(_gives, FLOAT)),
    **_each("abs", "numeric", partial(_gives, UNKNOWN)),
    **_each("str format repr ascii", "text", partial(_gives, STR)),
    **_each("json.dumps", "text", partial(_with_callbacks, STR)),
    **_each("eval exec", "derived", reflection.evaluate),
    **_each("id hash", "derived", partial(_gives, INT)),
    **_each("hasattr", "inspected", reflection.has_attribute),
    **_each("issubclass callable", "inspected", partial(_gives, BOOL)),
    **_each("isinstance", "inspected", _is_instance),
    **_each("getattr", "member", reflection.get_attribute),
    **_each("setattr builtins.object.__setattr__", "inspected", reflection.set_attribute),
    **_each("type", "inspected", reflection.type_of),
    **_each("super", "inspected", reflection.super_of),
    **_each("functools.partial", "kept", _partial),
    **_each("functools.wraps", "inspected", partial(_gives, one(Library("functools.wraps()")))),
    **_each("typing.NewType", "inspected", partial(_gives, one(Library("typing.NewType()")))),
    **_each("functools.wraps() functools.update_wrapper", "same", _first),
    **_each("asyncio.shield functools.partialmethod weakref.proxy", "same", _first),
    **_each("contextlib.closing contextlib.aclosing contextlib.nullcontext typing.NewType()", "same", _first),
    **{
        f"operator.{name}": ("derived", partial(protocols.getter, name))
        for name in ("attrgetter", "itemgetter", "methodcaller")
    },
    **_each("typing.cast", "same", _cast),
    **_each("copy.copy copy.deepcopy", "copied", lambda call: widened(call.arguments.value(0))),
    **_each("copy.replace dataclasses.replace attrs.evolve", "copied", _replace),
    **_each("vars", "derived", _variables),
    **_each("types.SimpleNamespace", "mapped", reflection.namespace),
    **_each("collections.namedtuple", "inspected", reflection.named_tuple),
    **_each("functools.reduce", "derived", _reduce),
    **_each("builtins.set.union builtins.set.intersection builtins.set.difference", "unordered", _set_of_all),
    **_each("builtins.frozenset.union builtins.frozenset.intersection", "unordered", _set_of_all),
    **_each("heapq.heappush heapq.heappushpop heapq.heapreplace", "pushed", _push),
    **_each("bisect.insort bisect.insort_left bisect.insort_right", "pushed", _push),
    **_each("heapq.heappop", "picked", ModelCall.elements),
    **_each("itertools.starmap", "applied", _star_map),
    **_each("itertools.repeat", "repeated", lambda call: containers.holding("iterator", call.arguments.value(0))),
    **_each("operator.getitem", "member", lambda call: containers.item(call.arguments.value(0)) or UNKNOWN),
    **_each("heapq.heapify", "inspected", partial(_gives, MAYBE_NONE)),
    **_each("importlib.import_module __import__", "derived", reflection.import_module),
    **_each("contextvars.ContextVar", "derived", _context_variable),
    **_each("asyncio.all_tasks", "derived", partial(_gives, containers.holding("set", TASK))),
    **_each("asyncio.gather", "gathered", _gather),
    **_each("asyncio.wait asyncio.tasks.wait", "waited", _wait),
    **_each("asyncio.as_completed asyncio.tasks.as_completed", "unordered", partial(_collect, "iterator")),
}
