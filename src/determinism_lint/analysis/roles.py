"""Calls of names that have a role in the catalog, which are mostly the SDKs' own."""

from determinism_lint.analysis import containers, decorators, opaque, operators, records, times
from determinism_lint.analysis.annotations import typed
from determinism_lint.analysis.facts import Act
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import CLOCKS, Trait, merged, only
from determinism_lint.analysis.scopes import ProjectClass
from determinism_lint.analysis.values import (
    BOOL,
    FALSE,
    TRUE,
    UNKNOWN,
    Arguments,
    Library,
    Routine,
    Tools,
    Value,
    join,
    join_all,
    single,
)
from determinism_lint.syntax import nodes

CHILD_ID_OPTIONS = ("id", "execution_id")


def command(frame: Frame, callee: Value, name: str, arguments: Arguments, node: nodes.Node) -> None:
    frame.fallible_calls += 1
    frame.act(Act.COMMAND, name, node)
    frame.escape(merged(callee.marks, opaque.argument_marks(frame, arguments, node)), "command", node)


def activity_result(frame: Frame, routine: Routine, node: nodes.Node) -> Value:
    """Its fields were all recorded, so their default factories do not run again. Its validators do."""
    frame.machine.activities[routine] = None
    result = typed(routine.node.returns, routine.scope)
    if frame.in_run:
        records.receive(frame, result, node)
    return result


def call_with_role(
    frame: Frame, callee: Value, name: str, roles: frozenset[str], arguments: Arguments, node: nodes.Node
) -> Value | None:
    if not roles.isdisjoint(decorators.FUNCTION_ROLES) or "define" in roles or "record" in roles:
        if arguments.positional and any(isinstance(each, Routine | ProjectClass) for each in arguments.first.atoms):
            return decorators.with_roles(frame, arguments.first, roles, name)
        return arguments.first if "static" in roles else None
    if "holds-tools" in roles:
        functions = Value(tuple(opaque.callbacks(frame, arguments, into_lists=True)))
        opaque.call_back(frame, Arguments([functions]), node)
        return join(opaque.result_of(frame, name), single(Tools(functions)))
    if not frame.in_run:
        return None
    if "command" in roles:
        return _call_command(frame, callee, name, roles, arguments, node)
    if "schedules" in roles:
        frame.act(Act.SCHEDULE, name, node)
        marks = opaque.pass_on(frame, callee, arguments, node, calls_back=True)
        return (single(Library("asyncio.Task()")) if name.endswith(("task", "future")) else UNKNOWN).marked(marks)
    if "ordered-wait" in roles:
        tasks = containers.build(frame, "list", node, containers.members(frame, arguments.first, node))
        return containers.build(frame, "list", node, tasks, "pair") if name.endswith("wait") else tasks
    if "registers-query" in roles or "registers-update" in roles:
        handlers = arguments.values() if "registers-query" in roles else [arguments.keywords.get("validator", UNKNOWN)]
        frame.machine.queries.update({atom: None for each in handlers for atom in each.atoms if type(atom) is Routine})
    return _call_context(frame, name, roles, node)


def _call_context(frame: Frame, name: str, roles: frozenset[str], node: nodes.Node) -> Value | None:
    if "draw" in roles:
        frame.act(Act.DRAW, name, node)
    if "activity-only" in roles and frame.handlers:
        frame.alive = False
    if not roles.isdisjoint(("in-workflow", "in-sandbox", "in-activity")):
        frame.context_calls += 1
        return (
            FALSE if "in-activity" in roles else TRUE if "in-workflow" in roles or frame.machine.is_sandboxed else BOOL
        )
    if "context" not in roles and "replaying" not in roles:
        return None
    frame.context_calls += 1
    frame.act(Act.CONTEXT, name, node)
    if "replaying" in roles:
        return BOOL.marked(frame.new_mark(Trait.REPLAYING, node))
    if "generator" in roles:
        return opaque.result_of(frame, name).marked(frame.new_mark(Trait.GENERATOR, node))
    return times.AWARE if "workflow-clock" in roles else opaque.result_of(frame, name)


def _call_command(
    frame: Frame, callee: Value, name: str, roles: frozenset[str], arguments: Arguments, node: nodes.Node
) -> Value:
    command(frame, callee, name, arguments, node)
    if "draw" in roles:
        frame.act(Act.DRAW, name, node)
    if name.endswith(".sleep"):
        operators.used_as_number(frame, arguments.first, node)
    if "starts-child" in roles:
        ids = [arguments.keywords[option] for option in CHILD_ID_OPTIONS if option in arguments.keywords]
        frame.use_time(only(frame.all_marks(ids), *CLOCKS), "names-child", node)
        if not ids:
            frame.act(Act.UNNAMED_CHILD, name, node)
    routines = [atom for atom in arguments.first.atoms if type(atom) is Routine]
    if "returns-result" in roles:
        return join_all([activity_result(frame, routine, node) for routine in routines]) if routines else UNKNOWN
    return opaque.result_of(frame, name)
