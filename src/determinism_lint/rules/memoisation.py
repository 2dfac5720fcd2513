"""The writes to shared state that no run can notice: lazy set-up, memoisation, and logging something once."""

from collections.abc import Callable

from determinism_lint.analysis.facts import Activation, Write
from determinism_lint.analysis.logs import is_logging, only_logs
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


def is_log_once(activation: Activation, write: Write) -> bool:
    """`if key not in warned: warned.add(key); log(...)`, or the same after an early return."""
    function, variable = activation.function, nodes.dotted(write.variable)
    if not function or not variable:
        return False
    for node in nodes.walk([function]):
        for block in (node.body,) if node is function else nodes.blocks(node):
            at = next((index for index, each in enumerate(block) if _is_statement_of(each, write)), None)
            if at is None:
                continue
            before, after = block[at - 1] if at else node, block[at + 1 :]
            if not isinstance(before, nodes.If) or not _mentions(before.branches[0].test, {variable}):
                return False
            skipped = before.branches[0].body[-1] if at else None
            if isinstance(skipped, nodes.Return) and after and isinstance(after[-1], nodes.Return):
                same = nodes.dotted(skipped.value) == nodes.dotted(after[-1].value) and not isinstance(
                    skipped.value, nodes.Constant
                )
                after = after[:-1] if same else after
            return _logs_and_nothing_else(after, prepares=bool(at))
    return False


def _is_statement_of(statement: nodes.Statement, write: Write) -> bool:
    return not nodes.blocks(statement) and _holds(statement, write.node)


def _logs_and_nothing_else(block: tuple[nodes.Statement, ...], prepares: bool) -> bool:
    """With `prepares`, the block ends the function, so its locals can only serve the message."""
    parts = list(nodes.walk(block))
    if not any(isinstance(each, nodes.Call) and is_logging(each) for each in parts):
        return False
    if not prepares:
        return only_logs(block)
    return all(
        (isinstance(each, nodes.Evaluate) and only_logs((each,)))
        or (isinstance(each, nodes.Assign) and isinstance(each.targets[0], nodes.Name))
        or isinstance(each, nodes.If)
        for each in parts
        if isinstance(each, nodes.Statement | nodes.Await)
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
