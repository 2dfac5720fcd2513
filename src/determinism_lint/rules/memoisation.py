"""Tells lazy set-up and memoisation, which give every run the same value, from other writes to shared state."""

from collections.abc import Callable

from determinism_lint.analysis.facts import Activation, Write
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import target_names


def is_memoisation(
    activation: Activation, write: Write, depends_on_run: Callable[[Activation, int, int], bool]
) -> bool:
    function, variable = activation.function, nodes.dotted(write.variable)
    if write.kind != "store" or not function or not variable:
        return False
    everything = list(nodes.walk(function.body))
    assignment = next(
        (each for each in everything if isinstance(each, nodes.Assign) and write.node in each.targets), None
    )
    if assignment is None or assignment.value is None:
        return False
    aliases = {variable} | {
        name.id
        for each in everything
        if isinstance(each, nodes.Assign)
        and each.value
        and each.start < assignment.start
        and _mentions(each.value, {variable})
        for name in target_names(each.targets[0])
    }
    guards = [each for each in everything if _tests_for_absence(each, aliases, assignment)]
    if not guards:
        return False
    stored = assignment.value
    if isinstance(stored, nodes.Name):
        if stored.id in {parameter.name for parameter in function.parameters}:
            return False
    elif _mentions(stored, aliases):
        return False
    # A flag that is set once is harmless only while nobody is told whether it was set.
    answers = (each.value for each in everything if isinstance(each, nodes.Return))
    if isinstance(stored, nodes.Constant) and any(answer is not None for answer in answers):
        return False
    guard = max(guards, key=lambda each: each.start)
    return not depends_on_run(
        activation, guard.start, max(guard.end, assignment.end) if _holds(guard, assignment) else function.end
    )


def _tests_for_absence(node: nodes.Node, aliases: set[str], assignment: nodes.Assign) -> bool:
    if node.start >= assignment.start:
        return False
    if isinstance(node, nodes.Try):
        return any(_mentions(each, aliases) for each in node.body if each.end <= assignment.start)
    if not isinstance(node, nodes.Branch) or not _mentions(node.test, aliases):
        return False
    comparisons = [each for each in nodes.walk([node.test]) if isinstance(each, nodes.Comparison)]
    asks_presence = all(each.operators[0] in ("in", "not in", "is", "is not") for each in comparisons)
    return asks_presence and (_holds(node, assignment) or isinstance(node.body[-1], nodes.Return))


def _holds(outer: nodes.Node, inner: nodes.Node) -> bool:
    return outer.start <= inner.start < outer.end


def _mentions(node: nodes.Node, wanted: set[str]) -> bool:
    return any(nodes.dotted(each) in wanted for each in nodes.walk([node]))
