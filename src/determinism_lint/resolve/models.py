"""Models of the standard functions through which collections, objects and other functions pass."""

import re
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from determinism_lint.graph.files import Code
from determinism_lint.graph.origins import ELEMENT, VALUE
from determinism_lint.project.imports import ModuleName
from determinism_lint.resolve import (
    attributes,
    callbacks,
    classes,
    containers,
    definitions,
    functions,
    holders,
    names,
    protocols,
)
from determinism_lint.resolve.frames import (
    Argument,
    Arguments,
    Class,
    ClassScope,
    Frame,
    Gap,
    Instance,
    Super,
    roles_of,
)
from determinism_lint.resolve.kinds import (
    ABSENT,
    BOOL,
    FLOAT,
    INT,
    MAYBE_NONE,
    NOTHING,
    STR,
    UNKNOWN,
    UNSET,
    Collection,
    Library,
    Package,
    Partial,
    Value,
    depth_of,
    one,
    ordered,
    passed,
    text_of,
    union,
    widened,
)

TRUTH_METHODS = ("__bool__", "__len__")
TEXT_METHODS = ("__format__", "__str__", "__repr__")
TASK = holders.holding("task", UNKNOWN)


class Use(Struct):
    """A call of a modelled function."""

    frame: Frame
    arguments: Arguments
    call_back: Callable[[Frame, Value, Arguments], Value]

    def elements(self, position: int = 0) -> Value:
        argument = self.arguments.get(position)
        return self.elements_of(argument) if argument else UNKNOWN if self.arguments.spread else NOTHING

    def elements_of(self, argument: Argument) -> Value:
        is_whole = argument.source is not None and argument.key is None
        return containers.elements(self.frame, argument.source or 0) if is_whole else holders.elements(argument.value)

    def apply(self, function: Value, *sequences: Argument) -> Value:
        """Calls the function on the elements."""
        given = [Argument(self.elements_of(each), each.source, ELEMENT) for each in sequences]
        return self.call_back(self.frame, function, Arguments(given)) if function - ABSENT else NOTHING


class Waited(Struct, frozen=True):
    """The note of a set that `asyncio.wait` returned."""

    code: Code
    index: int
    is_single: bool

    def __repr__(self) -> str:
        return f"{self.code!r} {self.index}"


Model = Callable[[Use], Value]


def _collect(collection: Collection, use: Use) -> Value:
    return holders.holding(collection, use.elements())


def _chain(use: Use) -> Value:
    return holders.holding("iterator", union(map(use.elements_of, use.arguments.all())))


def _mixed(use: Use) -> Value:
    _with_callbacks(NOTHING, use)
    return holders.holding("iterator", UNKNOWN | protocols.rearranged(use.arguments))


def _with_callbacks(result: Value, use: Use) -> Value:
    """Those after the first argument."""
    others = Arguments(use.arguments.positional[1:], use.arguments.keywords)
    if found := callbacks.among(use.frame, others, into_lists=False):
        use.call_back(use.frame, found, functions.anything())
    return result


def _iterator(use: Use) -> Value:
    if len(use.arguments.positional) < 2:
        return _collect("iterator", use)
    return holders.holding("iterator", use.apply(use.arguments.value(0)))


def _getter(maker: str, use: Use) -> Value:
    return protocols.getter(maker, use.arguments)


def _dict(use: Use) -> Value:
    named = [holders.holding("dict", each.value, name) for name, each in use.arguments.keywords.items()]
    spread = [holders.holding("dict", each.value) for each in use.arguments.keyword_spread]
    own = holders.merged(use.arguments.value(0)) if use.arguments.positional else NOTHING
    return union([own, *named, *spread]) or holders.holding("dict", UNSET)


def _default_dict(use: Use) -> Value:
    return holders.holding("dict", use.apply(use.arguments.value(0))) | holders.holding("dict", UNSET)


def _from_keys(use: Use) -> Value:
    return holders.mapping(use.elements(), VALUE, use.arguments.value(1) or (INT if use.elements() else UNSET))


def _sorted(use: Use) -> Value:
    use.apply(use.arguments.value(None, "key"), *use.arguments.positional[:1])
    return holders.holding("list", use.elements())


def _extreme(use: Use) -> Value:
    if len(use.arguments.positional) > 1:
        for each in use.arguments.positional if (key := use.arguments.value(None, "key") - ABSENT) else ():
            use.call_back(use.frame, key, Arguments([each]))
        return widened(union([each.value for each in use.arguments.positional]))
    return holders.elements(_sorted(use)) | widened(use.arguments.value(None, "default"))


def _zip(use: Use) -> Value:
    return holders.holding("iterator", holders.row(list(map(use.elements_of, use.arguments.positional))))


def _map(use: Use) -> Value:
    return holders.holding("iterator", use.apply(use.arguments.value(0), *use.arguments.positional[1:]))


def _filter(use: Use) -> Value:
    _map(use)
    return holders.holding("iterator", use.elements(1))


def _get_attribute(use: Use) -> Value:
    frame, owner, name = use.frame, use.arguments.get(0), use.arguments.get(1)
    if owner is None or name is None:
        return UNKNOWN
    texts = [text_of(one(kind)) for kind in ordered(name.value)]
    is_known = None not in texts
    wanted = [*filter(None, texts)] if is_known else _fitting_names(frame, owner.value, name)
    found = union([attributes.attribute(frame, owner.value, each, owner.source) for each in wanted])
    return names.checked_read(frame, found or UNKNOWN) | widened(use.arguments.value(2))


def _has_attribute(use: Use) -> Value:
    """It runs a property."""
    frame, owner = use.frame, use.arguments.get(0) or Argument(NOTHING)
    for kind in ordered(owner.value) if (name := text_of(use.arguments.value(1))) else ():
        if type(kind) is Instance and "property" in roles_of(getter := classes.special_method(frame, kind, str(name))):
            functions.invoke_all(frame, getter, Arguments(), owner.source, "callback")
    return BOOL


def _fitting_names(frame: Frame, owner: Value, name: Argument) -> list[str]:
    """The members that `getattr(owner, f"handle_{kind}")` can give."""
    lead, tail = constant_ends(frame, name.source or 0)
    found: list[str] = []
    for kind in ordered(names.concrete(frame, owner)) if lead or tail or _is_called(frame) else ():
        if not (lead or tail or _is_table_of_functions(kind)):
            continue
        if isinstance(kind, Class | Instance):
            found += classes.member_names(kind.scope)
        elif type(kind) is Package and (scope := definitions.package_scope(frame.heap, frame.scope, kind.name)):
            found += (
                scope.body.names
                if lead or tail
                else [each.piece.name for each in scope.body.units if each.piece.keyword == "def"]
            )
    hidden = "__" if lead or tail else "_"
    return [each for each in found if each.startswith(lead) and each.endswith(tail) and not each.startswith(hidden)]


def _is_called(frame: Frame) -> bool:
    ops, users = frame.ops, frame.plan.users
    holding = [frame.index, *[each for each in users[frame.index] if ops[each].code in ("declare", "narrow")]]
    return any(
        ops[at].code == "call" and not ops[at].name and ops[at].inputs[0] == each
        for each in holding
        for at in users[each]
    )


def _is_table_of_functions(kind: object) -> bool:
    """A module, or an object of a plain class. A framework's base has much that no name is meant to reach."""
    if type(kind) is not Instance:
        return type(kind) is Package
    return kind.origin == "built" and not any(each.subclass_hooks for each in kind.scope.order)


def constant_ends(frame: Frame, index: int) -> tuple[str, str]:
    """The text that a computed string starts and ends with."""
    op = frame.ops[index]
    if op.code == "format":
        return op.labels[0], op.labels[1]
    if op.code == "binary" and op.name == "add":
        return constant_ends(frame, op.inputs[0])[0], constant_ends(frame, op.inputs[1])[1]
    if (op.code == "binary" and op.name == "mod") or (op.code == "call" and op.name == "format"):
        parts = re.split(r"%\w|\{.*\}", text_of(frame.values[op.inputs[0]]) or "")
        return parts[0], parts[-1]
    text = text_of(frame.values[index]) or ""
    return text, text


def _set_attribute(use: Use) -> Value:
    owner, value = use.arguments.get(0), use.arguments.get(2)
    if owner and value and owner.source is not None:
        attributes.set_attribute(use.frame, owner.source, text_of(use.arguments.value(1)) or VALUE, value)
    return MAYBE_NONE


def _type(use: Use) -> Value:
    arguments, frame = use.arguments, use.frame
    if len(arguments.positional) != 3:
        return union(one(Class(kind.scope)) if type(kind) is Instance else UNKNOWN for kind in arguments.value(0))
    members = holders.holders(arguments.value(2))
    namespace = {
        str(each.key): holders.item(frozenset([other for other in members if other.key == each.key]))
        for each in members
        if each.key not in (None, ELEMENT)
    }
    code = functions.stand_in(frame.scope.module, frame.site(frame.index), ())
    scope = classes.new_class(frame, code, [holders.elements(arguments.value(1)) - UNSET])
    scope.namespace, scope.name = namespace, text_of(arguments.value(0)) or "type(...)"
    return one(Class(scope))


def _super(use: Use) -> Value:
    frame = use.frame
    if type(frame.scope) is not ClassScope or not frame.code.graph.parameters:
        return UNKNOWN
    return frozenset([Super(kind, frame.scope) for kind in frame.values[1] if isinstance(kind, Class | Instance)])


def _partial(use: Use) -> Value:
    arguments = use.arguments
    given = [*[("", each) for each in arguments.positional[1:]], *arguments.keywords.items()]
    kept = tuple([(name, passed(each.value)) for name, each in given])
    made = Partial(arguments.value(0), kept, use.frame.site(use.frame.index))
    return one(made) if depth_of([one(made)]) <= functions.DEEPEST else arguments.value(0)


def _copy(use: Use) -> Value:
    return widened(use.arguments.value(0))


def _import_module(use: Use) -> Value:
    dotted, frame = text_of(use.arguments.value(0)), use.frame
    if not dotted or not dotted.replace(".", "_").isidentifier():
        return UNKNOWN
    name = ModuleName.parse(dotted, frame.code.file.path)
    is_ours = definitions.package_scope(frame.heap, frame.scope, name)
    return one(Package(name) if is_ours else definitions.library(frame.heap, dotted))


def _gather(use: Use) -> Value:
    results = [awaited(each.value) for each in (*use.arguments.positional, *use.arguments.spread)]
    return holders.holding("list", union(results)) if use.arguments.spread else holders.row(results)


def awaited(value: Value) -> Value:
    tasks = [kind for kind in holders.holders(value) if kind.collection == "task"]
    return value.difference(tasks).union([kind.item for kind in tasks]) if tasks else value


def _wait(use: Use) -> Value:
    frame, first = use.frame, use.arguments.get(0)
    display = frame.ops[first.source] if first and first.source else None
    is_written_out = display and display.code == "display" and "*" not in display.labels
    count = len(display.inputs) if display and is_written_out and len(frame.plan.users[first.source]) == 1 else 0  # type: ignore[union-attr, index]
    tasks = holders.holding("task", awaited(use.elements()))
    notes = Waited(frame.code, frame.index, count == 1), Waited(frame.code, frame.index, count in (1, 2))
    return holders.row([holders.holding("set", tasks, None, note) for note in notes])


def _context_variable(use: Use) -> Value:
    return holders.holding("context", use.arguments.value(None, "default"))


def _evaluated(use: Use) -> Value:
    use.frame.note(Gap("it runs code that is given as text"))
    return UNKNOWN


def _gives(result: Value, use: Use) -> Value:
    return result


def _each(spellings: str, shape: str, model: Model) -> dict[str, tuple[str, Model]]:
    return {name if "." in name else f"builtins.{name}": (shape, model) for name in spellings.split()}


# The shape says how data passes through, for the flow stage.
MODELS: dict[str, tuple[str, Model]] = {
    **_each("set frozenset", "unordered", partial(_collect, "set")),
    **_each("list tuple collections.deque", "recollected", partial(_collect, "list")),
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
    **_each("enumerate", "paired", lambda use: holders.holding("iterator", holders.row([INT, use.elements()]))),
    **_each("map", "applied", _map),
    **_each("filter", "applied", _filter),
    **_each("next anext", "picked", lambda use: use.elements() | widened(use.arguments.value(1))),
    **_each("len", "counted", partial(_gives, INT)),
    **_each("sum", "summed", partial(_gives, INT)),
    **_each("any all bool", "summed", partial(_gives, BOOL)),
    **_each("range", "derived", partial(_gives, holders.holding("list", INT))),
    **_each("int round ord", "numeric", partial(_gives, INT)),
    **_each("float", "numeric", partial(_gives, FLOAT)),
    **_each("abs", "numeric", partial(_gives, UNKNOWN)),
    **_each("str format repr ascii", "text", partial(_gives, STR)),
    **_each("json.dumps", "text", partial(_with_callbacks, STR)),
    **_each("eval exec", "derived", _evaluated),
    **_each("id hash", "derived", partial(_gives, INT)),
    **_each("hasattr", "inspected", _has_attribute),
    **_each("isinstance issubclass callable", "inspected", partial(_gives, BOOL)),
    **_each("getattr", "member", _get_attribute),
    **_each("setattr builtins.object.__setattr__", "inspected", _set_attribute),
    **_each("type", "inspected", _type),
    **_each("super", "inspected", _super),
    **_each("functools.partial", "derived", _partial),
    **_each("functools.wraps", "inspected", partial(_gives, one(Library("functools.wraps()")))),
    **_each("functools.wraps() functools.update_wrapper", "same", lambda use: use.arguments.value(0)),
    **_each("asyncio.shield functools.partialmethod weakref.proxy", "same", lambda use: use.arguments.value(0)),
    **_each("contextlib.closing contextlib.aclosing", "same", lambda use: use.arguments.value(0)),
    **{
        f"operator.{name}": ("derived", partial(_getter, name)) for name in ("attrgetter", "itemgetter", "methodcaller")
    },
    **_each("typing.cast", "same", lambda use: use.arguments.value(1)),
    **_each("copy.copy copy.deepcopy copy.replace dataclasses.replace attrs.evolve", "copied", _copy),
    **_each("importlib.import_module __import__", "derived", _import_module),
    **_each("contextvars.ContextVar", "derived", _context_variable),
    **_each("asyncio.all_tasks", "derived", partial(_gives, holders.holding("set", TASK))),
    **_each("asyncio.gather", "gathered", _gather),
    **_each("asyncio.wait asyncio.tasks.wait", "waited", _wait),
    **_each("asyncio.as_completed asyncio.tasks.as_completed", "unordered", partial(_collect, "iterator")),
}
