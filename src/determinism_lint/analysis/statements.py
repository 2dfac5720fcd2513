"""Executes statements. Both sides of a branch run unless its condition is evident, and their variables meet again."""

from collections.abc import Callable
from typing import Any

from determinism_lint.analysis import assignments, classes, conditions, containers, logs, names
from determinism_lint.analysis.expressions import enter_loop
from determinism_lint.analysis.facts import Decision, LiveOnly
from determinism_lint.analysis.frame import Frame, Loop, Variables
from determinism_lint.analysis.marks import Marks, Trait, merged, only, picked
from determinism_lint.analysis.values import (
    NONE,
    NOTHING,
    UNKNOWN,
    Arguments,
    Collection,
    Constant,
    Instance,
    Routine,
    Value,
    join,
    single,
    truth,
    widened,
)
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import bound_name

MAX_LOOP_PASSES = 3
# Passes multiply with nesting, so a deeper loop runs once, and trusts no constant.
MAX_REPEATED_LOOPS = 3
Block = tuple[nodes.Statement, ...]


def _evaluate(frame: Frame, node: nodes.Evaluate) -> None:
    frame.discarded = node.value.value if type(node.value) is nodes.Await else node.value
    frame.evaluate(node.value)


def _return(frame: Frame, node: nodes.Return) -> None:
    value = NONE
    if node.value:
        value = conditions.controlled(frame, frame.evaluate(node.value))
        for loop in frame.loops:
            if loop.order and _mentions(node.value, loop.targets):
                value = value.marked(picked(loop.order))
    if frame.alive:
        frame.returned = join(frame.returned, value)
    frame.alive = False


def _mentions(node: nodes.Node, wanted: frozenset[str]) -> bool:
    return any(type(each) is nodes.Name and each.id in wanted for each in nodes.walk([node]))


def _simple(frame: Frame, node: nodes.Simple) -> None:
    if node.keyword == "del":
        assignments.delete(frame, node.values[0])
        return
    for value in node.values:
        frame.evaluate(value)
    if node.keyword == "assert":
        conditions.narrow(frame.variables, node.values[0], True)
    elif node.keyword in ("break", "continue") and frame.loops:
        loop = frame.loops[-1]
        (loop.breaks if node.keyword == "break" else loop.continues).append(dict(frame.variables))
    frame.alive &= node.keyword in ("pass", "assert")


def _declare(frame: Frame, node: nodes.Declare) -> None:
    frame.declared.update(dict.fromkeys(node.names, node.keyword))


def _import(frame: Frame, node: nodes.Import) -> None:
    for alias in node.aliases:
        value = names.imported(frame, node, alias)
        frame.bind(bound_name(alias), value)
        frame.machine.grow(frame.scope.stored[bound_name(alias)], value)  # for annotations


def _define(frame: Frame, node: nodes.Function | nodes.Class) -> None:
    value = frame.define(node)
    frame.bind(node.name, value)
    for atom in value.atoms:
        if type(atom) is Routine:
            frame.note_inner(atom)


def _run_path(frame: Frame, block: Block, variables: Variables, ends: list[Variables]) -> None:
    frame.variables, frame.alive = variables, True
    frame.execute(block)
    if frame.alive:
        ends.append(frame.variables)


def _meet(frame: Frame, ends: list[Variables]) -> None:
    frame.alive = bool(ends)
    if ends:
        frame.variables = conditions.meet(ends)


def _jumps(block: Block) -> bool:
    last = block[-1] if block else None
    return isinstance(last, nodes.Return) or (isinstance(last, nodes.Simple) and last.keyword in ("break", "continue"))


def _decide(frame: Frame, test: Value, head: nodes.Node, statement: nodes.Statement) -> Marks:
    blocks = nodes.blocks(statement)
    function = frame.activation.function
    end = function.end if function and any(_jumps(block) for block in blocks) else statement.end
    if isinstance(statement, nodes.If) and only(test.marks, Trait.IMPORT_READ) and all(map(_only_assigns, blocks)):
        # What it decides shows in the values that it assigns, and matters only if one of those does.
        return conditions.decide(frame, test, head, end, only_logs=True) + only(test.marks, Trait.IMPORT_READ)
    return conditions.decide(frame, test, head, end, all(logs.only_logs(block) for block in blocks))


def _only_assigns(block: Block) -> bool:
    others = [each for each in block if not logs.only_logs((each,))]
    acts = any(isinstance(each, nodes.Call | nodes.Await | nodes.Yield) for each in nodes.walk(others))
    return not acts and all(isinstance(each, nodes.Assign) for each in others)


def _if(frame: Frame, node: nodes.If) -> None:
    outer_control, rest = frame.control, frame.variables
    ends: list[Variables] = []
    for branch in node.branches:
        frame.variables, frame.alive = rest, True
        if (nodes.dotted(branch.test) or "").endswith("TYPE_CHECKING"):
            continue
        test = frame.evaluate(branch.test)
        known, rest = truth(test), frame.variables
        if test.marks:
            frame.control = merged(frame.control, _decide(frame, test, branch.test, node))
            _note_live_only(frame, test, branch)
        if known is not False:
            taken = dict(rest)
            conditions.narrow(taken, branch.test, True)
            _run_path(frame, branch.body, taken, ends)
        if known is True:
            break
        conditions.narrow(rest, branch.test, False)
    else:
        _run_path(frame, node.otherwise, rest, ends)
    if frame.control and not any(_jumps(block) for block in nodes.blocks(node)):
        frame.control = outer_control
    _meet(frame, ends)


def _note_live_only(frame: Frame, test: Value, branch: nodes.Branch) -> None:
    replaying = [mark.site.node for mark in only(test.marks, Trait.REPLAYING)]
    if isinstance(branch.test, nodes.Not) and branch.test.value in replaying:
        frame.emit(LiveOnly(branch, branch.test.end, branch.end))
    elif branch.test in replaying and isinstance(branch.body[-1], nodes.Return) and frame.activation.function:
        frame.emit(LiveOnly(branch, branch.end, frame.activation.function.end))


def _repeat(frame: Frame, node: nodes.While | nodes.For, begin: Callable[[], object]) -> None:
    """Runs the body until the variables that it starts with have settled."""
    loop, outer_control = frame.loops[-1], frame.control
    start = frame.variables
    is_deep = len(frame.loops) > MAX_REPEATED_LOOPS
    if is_deep:
        start = {name: widened(value) for name, value in start.items()}
    for _ in range(1 if is_deep else MAX_LOOP_PASSES):
        frame.variables, frame.alive = dict(start), True
        begin()
        _run_path(frame, node.body, frame.variables, loop.continues)
        before, start = start, conditions.meet([dict(start), *loop.continues])
        loop.continues.clear()
        if all(start[name] is value for name, value in before.items()):
            break
    frame.loops.pop()
    ends = [_left_at(loop, variables) for variables in loop.breaks]
    is_endless = isinstance(node, nodes.While) and isinstance(node.test, nodes.Constant) and bool(node.test.value)
    if not is_endless:
        _run_path(frame, node.otherwise, start, ends)
    frame.control = merged(outer_control, only(frame.control, Trait.IMPORTED))
    _meet(frame, ends)


def _left_at(loop: Loop, variables: Variables) -> Variables:
    """Leaving a loop over a set early keeps whichever element came first."""
    if loop.order:
        for statement in nodes.walk([loop.node]):
            if isinstance(statement, nodes.Assign) and statement.value and _mentions(statement.value, loop.targets):
                name = nodes.dotted(statement.targets[0]) or ""
                if name in variables and not all(type(atom) is Constant for atom in variables[name].atoms):
                    variables[name] = variables[name].marked(picked(loop.order))
    return variables


def _while(frame: Frame, node: nodes.While) -> None:
    def begin() -> None:
        conditions.decide(frame, frame.evaluate(node.test), node.test, node.end)
        conditions.narrow(frame.variables, node.test, True)

    frame.loops.append(Loop(node))
    _repeat(frame, node, begin)


def _for(frame: Frame, node: nodes.For) -> None:
    element = enter_loop(frame, node, node.target, node.iterable)
    if bounds := only(element.marks, Trait.IMPORT_READ, Trait.IDENTITY, Trait.REPLAYING):
        frame.emit(Decision(node.iterable, bounds, node.iterable.end, node.end, logs.only_logs(node.body)))
    _repeat(frame, node, lambda: frame.assign(node.target, element))


def _with(frame: Frame, node: nodes.With) -> None:
    may_swallow = False
    for item in node.items:
        manager = frame.concrete(frame.evaluate(item.manager))
        may_swallow |= "suppress" in frame.module.text_of(item.manager) or "raises" in frame.module.text_of(
            item.manager
        )
        value = Value((), manager.marks)
        for atom in manager.atoms:
            value = join(value, _entered(frame, atom, item.manager))
        if item.target:
            frame.assign(item.target, value)
    if may_swallow:
        _try(
            frame,
            nodes.Try(node.start, node.end, node.body, (nodes.Handler(node.end, node.end, None, None, ()),), (), ()),
        )
    else:
        frame.execute(node.body)


def _entered(frame: Frame, manager: Any, node: nodes.Node) -> Value:
    if type(manager) is Collection:
        return containers.content(frame, manager)
    if type(manager) is Instance:
        if leave := classes.special_method(frame, manager, manager.cls, ("__aexit__", "__exit__"), node):
            frame.call(leave, Arguments(spread=UNKNOWN), node)
        if enter := classes.special_method(frame, manager, manager.cls, ("__aenter__", "__enter__"), node):
            return frame.call(enter, Arguments(), node)
    return single(manager)


def _try(frame: Frame, node: nodes.Try) -> None:
    on_failure = dict(frame.variables)
    context_calls, fallible_calls = frame.context_calls, frame.fallible_calls
    frame.handlers.append(on_failure)
    frame.execute(node.body)
    frame.handlers.pop()
    # A `try` around nothing but the workflow API asks whether this is a workflow, and it is.
    is_probe = frame.context_calls > context_calls and frame.fallible_calls == fallible_calls
    is_probe &= not any(_catches_more(handler) for handler in node.handlers)
    ends: list[Variables] = []
    if frame.alive:
        _run_path(frame, node.otherwise, frame.variables, ends)
    for handler in () if is_probe else node.handlers:
        frame.variables = dict(on_failure)
        if handler.target:
            frame.assign(handler.target, UNKNOWN)
        _run_path(frame, handler.body, frame.variables, ends)
    _meet(frame, ends)
    if node.final:
        goes_on = frame.alive
        _run_path(frame, node.final, conditions.meet([on_failure, frame.variables]), [])
        frame.alive &= goes_on


def _catches_more(handler: nodes.Handler) -> bool:
    """Whether it names an error that ordinary code raises too."""
    caught = [each.id for each in nodes.walk([handler.type] if handler.type else []) if type(each) is nodes.Name]
    return bool(caught) and set(caught) <= {"KeyError", "IndexError", "ValueError", "TypeError", "ZeroDivisionError"}


def _match(frame: Frame, node: nodes.Match) -> None:
    subject = frame.evaluate(node.subject)
    if subject.marks:
        _decide(frame, subject, node.subject, node)
    outer = frame.variables
    ends = [dict(outer)]
    for case in node.cases:
        frame.variables = dict(outer)
        for capture in case.captures:
            is_whole = len(case.captures) == 1 and not case.compared
            frame.assign(capture, join(subject if is_whole else NOTHING, UNKNOWN.marked(subject.marks)))
        if case.guard:
            _decide(frame, frame.evaluate(case.guard), case.guard, node)
        _run_path(frame, case.body, frame.variables, ends)
    _meet(frame, ends)


EXECUTORS: dict[type, Callable[[Frame, Any], None]] = {
    nodes.Evaluate: _evaluate,
    nodes.Assign: assignments.run_assign,
    nodes.AugmentedAssign: assignments.run_augmented_assign,
    nodes.Return: _return,
    nodes.Simple: _simple,
    nodes.Declare: _declare,
    nodes.Import: _import,
    nodes.Function: _define,
    nodes.Class: _define,
    nodes.If: _if,
    nodes.While: _while,
    nodes.For: _for,
    nodes.With: _with,
    nodes.Try: _try,
    nodes.Match: _match,
}
