"""Adds the call edges of decorators that are built once, mostly at import, and run around each call of a function."""

from msgspec.structs import replace

from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import AbstractValue, Partial, ValueSet, depth_of
from determinism_lint.resolve.domain.contexts import Context, Function, HeapLocation, Instance
from determinism_lint.resolve.domain.facts import CallEdge
from determinism_lint.resolve.domain.modelled import Modelled
from determinism_lint.resolve.domain.value_sets import of_type, one, ordered
from determinism_lint.resolve.python import classes, functions

SURROUNDED = "surrounded"
SURROUNDED_FROM_OUTSIDE = "surrounded from outside"
"""Retries around an activity give it this role. They run in the workflow, unlike those inside."""


def within_managers(context: Context, decorator: int, definition: ValueSet) -> ValueSet:
    """Models `@timed()`, which enters a context manager at each call: a generator, or a `ContextDecorator`."""
    value, site = context.values[decorator], context.site(decorator)
    entered = []
    for kind in of_type(value, Instance):
        if any("contextlib" in base for base in kind.scope.library_bases):
            methods = classes.special_method(context, kind, "__enter__", "__aenter__")
            methods |= classes.special_method(context, kind, "__exit__", "__aexit__")
            entered.append(Partial(methods, (), site))
    for edge in context.facts.get(decorator, ()):
        if type(edge) is CallEdge and edge.how == "call" and containers.holds(value, "iterator"):
            key = edge.callee.key
            given = zip(key.code.graph.parameters, key.given, strict=False)
            named = tuple([(each.name, own) for each, own in given if "*" not in each.kind])
            entered.append(Partial(one(Function(key.code, key.outer)), named, site))
    is_flat = entered and depth_of([frozenset(entered)]) <= functions.DEEPEST
    return surrounded(context, definition, frozenset(entered)) if is_flat else definition


def run_wrappers(context: Context, function: Function) -> None:
    if _role(function) not in function.roles:
        return
    for kind in ordered(context.heap.load(context, _location(function))):
        if isinstance(kind, Modelled):
            kind.run_wrappers(context, function)
        elif type(kind) is Partial:
            known = context.fact_count
            functions.call_at(context, kind.site, one(kind), [], "enters its decorator")
            functions.mark_edges(context, known, "effect")


def surrounded(context: Context, definition: ValueSet, wrappers: ValueSet) -> ValueSet:
    kinds: list[AbstractValue] = []
    for kind in ordered(definition):
        if type(kind) is Function:
            context.heap.store(context, _location(kind), wrappers)
            kind = replace(kind, roles=kind.roles | {_role(kind)})
        kinds.append(kind)
    return frozenset(kinds)


def _location(function: Function) -> HeapLocation:
    return (function.code, function.outer), SURROUNDED


def _role(function: Function) -> str:
    return SURROUNDED_FROM_OUTSIDE if "scheduled" in function.roles else SURROUNDED
