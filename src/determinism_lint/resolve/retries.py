"""Retries, and context managers as decorators. They are built once, mostly at import, and run at each call."""

from msgspec.structs import replace

from determinism_lint.graph.files import Site
from determinism_lint.resolve import classes, functions, holders
from determinism_lint.resolve.facts import Edge
from determinism_lint.resolve.frames import Argument, Arguments, Cell, Frame, Function, Instance
from determinism_lint.resolve.kinds import (
    FOREIGN,
    NOTHING,
    UNKNOWN,
    Kind,
    Library,
    Partial,
    Value,
    depth_of,
    is_plain,
    one,
    ordered,
    union,
)
from determinism_lint.resolve.modelled import Call, Modelled

SURROUNDED, SURROUNDED_FROM_OUTSIDE = "surrounded", "surrounded from outside"
"""Roles of a function. Retries around an activity run in the workflow, and those inside it do not."""


class Retrier(Modelled, frozen=True):
    """What `retry(...)` or `Retrying(...)` gives. In the catalog, `NAME()` stands for a round of its attempts."""

    name: str
    site: Site
    options: tuple[tuple[str, Value], ...]
    """Its keywords, with their plain values, for the conditions of the rows."""
    policies: frozenset[Partial]
    is_decorator: bool

    @property
    def depth(self) -> int:
        return 1 + depth_of([self.policies])

    def __repr__(self) -> str:
        return f"{self.name} {self.site!r} {self.is_decorator} {sorted(map(repr, self.policies))}"

    def attribute(self, name: str) -> Value:
        return one(replace(self, is_decorator=True)) if name == "wraps" else FOREIGN

    def call(self, frame: Frame, arguments: Arguments, call: Call) -> Value:
        if self.is_decorator:
            return self.decorate(frame, arguments.value(0))
        self.iterate(frame)
        return call(frame, arguments.value(0, "fn"), replace(arguments, positional=arguments.positional[1:]))

    def decorate(self, frame: Frame, definition: Value) -> Value:
        return _surrounded(frame, definition, one(self))

    def iterate(self, frame: Frame) -> Value:
        self.run(frame, "()")
        return FOREIGN

    def run(self, frame: Frame, *suffixes: str) -> None:
        own = [Partial(one(Library(self.name + suffix)), self.options, self.site) for suffix in suffixes]
        known = len(frame.facts.get(frame.index, ()))
        for each in ordered(self.policies.union(own)) if frame.phase == "run" else ():
            assert isinstance(each, Partial)
            functions.call_at(frame, each.site, one(each), [Argument(UNKNOWN)], "retries it")
        functions.mark_edges(frame, known, "effect")


def retrier(frame: Frame, name: str, arguments: Arguments, is_decorator: bool) -> Value:
    if any(type(kind) is Function for kind in arguments.value(0)) and len(arguments.all()) == 1:
        return arguments.value(0)  # a bare `retry(function)`, which neither waits nor stops
    roles = frame.heap.project.catalog.roles
    policies = frozenset(
        Partial(one(kind), (), frame.site(each.source or frame.index))
        for each in arguments.all()
        for kind in each.value
        if (type(kind) is Library and "retry-policy" in roles(kind.name))
        or (type(kind) is Function and kind.depth < functions.DEEPEST)
    )
    options = [(key, each.value if is_plain(each.value) else FOREIGN) for key, each in arguments.keywords.items()]
    return one(Retrier(name, frame.site(frame.index), tuple(options), policies, is_decorator))


def combined(arguments: Arguments) -> Value:
    """`stop_any(a, b)` does what each of its parts does."""
    return union([each.value for each in arguments.all()]) or FOREIGN


def within_managers(frame: Frame, decorator: int, definition: Value) -> Value:
    """`@timed()` enters a context manager at each call: a generator, or an object that is not callable itself."""
    value, site, entered = frame.values[decorator], frame.site(decorator), []
    for kind in ordered(value):
        if type(kind) is Instance and "contextlib" in " ".join(kind.scope.library_bases):
            methods = [classes.special_method(frame, kind, f"__{name}__", f"__a{name}__") for name in ("enter", "exit")]
            entered.append(Partial(union(methods), (), site))
    for edge in frame.facts.get(decorator, ()) if holders.holds(value, "iterator") else ():
        if type(edge) is Edge and edge.how == "call":
            key = edge.callee.key
            given = zip(key.code.graph.parameters, key.given, strict=False)
            named = tuple([(each.name, own) for each, own in given if "*" not in each.kind])
            entered.append(Partial(one(Function(key.code, key.outer)), named, site))
    is_flat = entered and depth_of([frozenset(entered)]) <= functions.DEEPEST
    return _surrounded(frame, definition, frozenset(entered)) if is_flat else definition


def run_around(frame: Frame, function: Function) -> None:
    """A plain function is retried with a sleep that blocks."""
    is_surrounded = _role(function) in function.roles
    for kind in ordered(frame.heap.load(frame, _cell(function)) if is_surrounded else NOTHING):
        if isinstance(kind, Retrier):
            kind.run(frame, "()", *(() if function.code.graph.is_async else ["().sleep"]))
        elif type(kind) is Partial:
            known = len(frame.facts.get(frame.index, ()))
            functions.call_at(frame, kind.site, one(kind), [], "enters its decorator")
            functions.mark_edges(frame, known, "effect")


def _surrounded(frame: Frame, definition: Value, around: Value) -> Value:
    kinds: list[Kind] = []
    for kind in ordered(definition):
        if type(kind) is Function:
            frame.heap.store(frame, _cell(kind), around)
            kind = replace(kind, roles=kind.roles | {_role(kind)})
        kinds.append(kind)
    return frozenset(kinds)


def _cell(function: Function) -> Cell:
    return (function.code, function.outer), SURROUNDED


def _role(function: Function) -> str:
    return SURROUNDED_FROM_OUTSIDE if "scheduled" in function.roles else SURROUNDED
