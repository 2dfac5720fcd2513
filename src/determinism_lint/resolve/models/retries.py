"""The retriers of libraries, and the policies that they run between attempts."""

from msgspec.structs import replace

from determinism_lint.ir.files import Site
from determinism_lint.resolve.domain.abstract_values import (
    FOREIGN,
    UNKNOWN,
    Library,
    Partial,
    Value,
    depth_of,
    is_plain,
    one,
    ordered,
    union,
)
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Frame, Function
from determinism_lint.resolve.domain.modelled import Call, Modelled
from determinism_lint.resolve.python import functions, wrappers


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
        return wrappers.surrounded(frame, definition, one(self))

    def run_around(self, frame: Frame, function: Function) -> None:
        """A plain function is retried with a sleep that blocks."""
        self.run(frame, "()", *(() if function.code.graph.is_async else ["().sleep"]))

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
