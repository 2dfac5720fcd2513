"""Models the retriers of libraries, and the policies that they run between attempts."""

from msgspec.structs import replace

from determinism_lint.ir.files import Site
from determinism_lint.resolve.domain.abstract_values import Library, Partial, ValueSet, depth_of
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Context, Function
from determinism_lint.resolve.domain.modelled import CallValue, Modelled
from determinism_lint.resolve.domain.value_sets import FOREIGN, UNKNOWN, is_plain, of_type, one
from determinism_lint.resolve.python import functions, wrappers


class Retrier(Modelled, frozen=True):
    """Stands for `retry(...)` or `Retrying(...)`. In the catalog, `NAME()` stands for a round of its attempts."""

    name: str
    site: Site
    options: tuple[tuple[str, ValueSet], ...]
    """These are its keywords, with their plain values, for the conditions of the catalog's rows."""
    policies: frozenset[Partial]
    is_decorator: bool

    @property
    def depth(self) -> int:
        return 1 + depth_of([self.policies])

    def __repr__(self) -> str:
        return f"{self.name} {self.site!r} {self.is_decorator} {sorted(map(repr, self.policies))}"

    def attribute(self, name: str) -> ValueSet:
        return one(replace(self, is_decorator=True)) if name == "wraps" else FOREIGN

    def call(self, context: Context, arguments: Arguments, call: CallValue) -> ValueSet:
        if self.is_decorator:
            return self.decorate(context, arguments.value(0))
        self.iterate(context)
        return call(context, arguments.value(0, "fn"), replace(arguments, positional=arguments.positional[1:]))

    def decorate(self, context: Context, definition: ValueSet) -> ValueSet:
        return wrappers.surrounded(context, definition, one(self))

    def run_wrappers(self, context: Context, function: Function) -> None:
        """Runs a round of attempts. A function that is not `async` is retried with a sleep that blocks."""
        self.run(context, ["()"] if function.code.graph.is_async else ["()", "().sleep"])

    def iterate(self, context: Context) -> ValueSet:
        self.run(context, ["()"])
        return FOREIGN

    def run(self, context: Context, suffixes: list[str]) -> None:
        if context.phase != "run":
            return
        own = [Partial(one(Library(self.name + suffix)), self.options, self.site) for suffix in suffixes]
        known = context.fact_count
        for each in of_type(self.policies.union(own), Partial):
            functions.call_at(context, each.site, one(each), [Argument(UNKNOWN)], "retries it")
        functions.mark_edges(context, known, "effect")


def retrier(context: Context, name: str, arguments: Arguments, is_decorator: bool) -> ValueSet:
    if any(type(kind) is Function for kind in arguments.value(0)) and len(arguments.all()) == 1:
        return arguments.value(0)  # A bare `retry(function)` neither waits nor stops.
    roles = context.catalog.roles
    policies = frozenset(
        Partial(one(kind), (), context.site(each.source or context.index))
        for each in arguments.all()
        for kind in each.value
        if (type(kind) is Library and "retry-policy" in roles(kind.name))
        or (type(kind) is Function and kind.depth < functions.DEEPEST)
    )
    options = [(key, each.value if is_plain(each.value) else FOREIGN) for key, each in arguments.keywords.items()]
    return one(Retrier(name, context.site(context.index), tuple(options), policies, is_decorator))
