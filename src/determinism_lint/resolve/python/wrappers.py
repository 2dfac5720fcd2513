"""Decorators that are built once, mostly at import, and run around each call of their function."""

from msgspec.structs import replace

from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import NOTHING, Kind, Partial, Value, depth_of, one, ordered, union
from determinism_lint.resolve.domain.contexts import Cell, Frame, Function, Instance
from determinism_lint.resolve.domain.facts import Edge
from determinism_lint.resolve.domain.modelled import Modelled
from determinism_lint.resolve.python import classes, functions

SURROUNDED, SURROUNDED_FROM_OUTSIDE = "surrounded", "surrounded from outside"
"""Roles of a function. Retries around an activity run in the workflow, and those inside it do not."""


def within_managers(frame: Frame, decorator: int, definition: Value) -> Value:
    """`@timed()` enters a context manager at each call: a generator, or an object that is not callable itself."""
    value, site, entered = frame.values[decorator], frame.site(decorator), []
    for kind in ordered(value):
        if type(kind) is Instance and "contextlib" in " ".join(kind.scope.library_bases):
            methods = [classes.special_method(frame, kind, f"__{name}__", f"__a{name}__") for name in ("enter", "exit")]
            entered.append(Partial(union(methods), (), site))
    for edge in frame.facts.get(decorator, ()) if containers.holds(value, "iterator") else ():
        if type(edge) is Edge and edge.how == "call":
            key = edge.callee.key
            given = zip(key.code.graph.parameters, key.given, strict=False)
            named = tuple([(each.name, own) for each, own in given if "*" not in each.kind])
            entered.append(Partial(one(Function(key.code, key.outer)), named, site))
    is_flat = entered and depth_of([frozenset(entered)]) <= functions.DEEPEST
    return surrounded(frame, definition, frozenset(entered)) if is_flat else definition


def run_around(frame: Frame, function: Function) -> None:
    has_any = _role(function) in function.roles
    for kind in ordered(frame.heap.load(frame, _cell(function)) if has_any else NOTHING):
        if isinstance(kind, Modelled):
            kind.run_around(frame, function)
        elif type(kind) is Partial:
            known = len(frame.facts.get(frame.index, ()))
            functions.call_at(frame, kind.site, one(kind), [], "enters its decorator")
            functions.mark_edges(frame, known, "effect")


def surrounded(frame: Frame, definition: Value, around: Value) -> Value:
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
