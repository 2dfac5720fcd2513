"""Words what a hazard's value does at the sink that it reaches."""

from collections.abc import Hashable

from determinism_lint.findings import Impact
from determinism_lint.flow.slices import Use
from determinism_lint.resolve.domain.contexts import Class, ClassScope, Function, Point
from determinism_lint.resolve.domain.facts import Gap, LibraryCall, Scheduled
from determinism_lint.resolve.domain.value_sets import ordered, text_of
from determinism_lint.resolve.python.decorators import activity_name
from determinism_lint.rules.hazard import callee_site, quoted
from determinism_lint.rules.loop_order import ORDER


def worded(impact: Impact, use: Use, point: Point) -> str:
    edge = use.edge
    context, index = point
    if impact == "logs":
        return "only reaches logs, metrics or traces"
    if edge.kind == "gap":
        reason = next(fact.reason for fact in context.facts[index] if type(fact) is Gap)
        return f"goes into a call that cannot be followed: {reason}"
    if edge.detail == "predicate":
        return "decides when a wait ends"
    if edge.kind in ("guards", "callee"):
        if use.state.label == ORDER and edge.kind == "guards":
            return f"decides the order in which {issued(point)}"
        return f"decides whether {issued(point)}" if impact == "commands" else "decides which function is called"
    if edge.kind in ("fails", "raised"):
        return "changes the text of an error" if edge.kind == "raised" else "decides whether an error is raised"
    if is_timer(edge.detail, context.heap.project.catalog.roles(edge.detail), edge.option):
        return "sets the length of a timer" + (", which is not started if that is zero" if impact == "commands" else "")
    if impact == "data":
        return f"is passed to {_target(point)}"
    callee = quoted(callee_site(context, index))
    if edge.option == "":
        return f"decides which workflow {callee} reaches"
    return f"decides what {callee} starts" if edge.option == 0 else f"decides the id of {_target(point)}"


def is_timer(name: str, roles: frozenset[str], option: Hashable) -> bool:
    if name.endswith(".sleep") or (name.endswith("timeout") and "timed-command" in roles):
        return option in (0, "duration", "delay")
    return "timed-command" in roles and option in (1, "timeout")


def issued(point: Point) -> str:
    context, index = point
    names = [fact.name for fact in context.facts.get(index, ()) if type(fact) is LibraryCall]
    if any(name.endswith(".sleep") for name in names):
        return "a timer starts"
    if any(type(fact) is Gap for fact in context.facts.get(index, ())):
        return f"{_target(point)} runs, which cannot be followed and may issue a command"
    return f"{_target(point)} runs"


def _target(point: Point) -> str:
    """Names the activity or the child workflow, or else the function of the SDK."""
    context, index = point
    for fact in context.facts.get(index, ()):
        if type(fact) is Scheduled:
            return f"`{activity_name(fact.function)}`"
        if type(fact) is LibraryCall and "names-its-target" in context.heap.project.catalog.roles(fact.name):
            value = fact.arguments.value(0, "activity")
            kinds = [kind for kind in ordered(value) if len(value) == 1]
            names = [_runnable_name(kind) for kind in kinds if type(kind) is Function]
            names += [kind.scope.name for kind in kinds if type(kind) is Class]
            if name := text_of(value) or next(iter(names), ""):
                return f"`{name}`"
    return quoted(callee_site(*point))


def _runnable_name(function: Function) -> str:
    scope = function.outer.scope if function.outer else None
    return scope.name if type(scope) is ClassScope and "entry" in function.roles else activity_name(function)
