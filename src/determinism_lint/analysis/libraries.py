"""Calls of functions that we do not read: those of libraries, and those that we could not resolve."""

from determinism_lint.analysis import bans, containers, decorators, methods, operators, records, times
from determinism_lint.analysis.annotations import typed
from determinism_lint.analysis.builtin_calls import MODELS
from determinism_lint.analysis.facts import Act, Phase, Write
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import CLOCKS, Marks, Trait, merged, only, without
from determinism_lint.analysis.scopes import ProjectClass
from determinism_lint.analysis.values import (
    BOOL,
    FALSE,
    MAYBE_NONE,
    NOTHING,
    SCALARS,
    STR,
    TRUE,
    UNKNOWN,
    Arguments,
    Atom,
    Collection,
    Library,
    Partial,
    Routine,
    Tools,
    Value,
    any_arguments,
    join,
    join_all,
    single,
)
from determinism_lint.syntax import nodes

# Replay does not compare these options, so a setting may go straight into them.
UNCOMPARED_OPTIONS = ("timeout", "retry_policy", "task_queue", "retry_delay")
# How a client connects is not in the history.
CONNECTION_OPTIONS = ("api_key", "base_url", "server_url", "endpoint", "api_version", "credentials")
CHILD_ID_OPTIONS = ("id", "execution_id")
SPLITTING = frozenset({"split", "rsplit", "splitlines"})
BUILTIN_METHODS = frozenset(name for kind in (str, bytes, list, dict, set) for name in dir(kind))
NUMERIC_FUNCTIONS = ("math.", "datetime.timedelta", "asyncio.sleep")
OTHER_THREAD = ("DET205", "DET206")


def call_library(frame: Frame, callee: Value, atom: Library, arguments: Arguments, node: nodes.Node) -> Value:
    name = atom.name
    if model := MODELS.get(name):
        return model(frame, arguments, node).marked(callee.marks if name.startswith("builtins.str()") else ())
    if ban := bans.ban_on_call(frame, name, arguments):
        return _call_banned(frame, callee, name, ban.code, arguments, node)
    roles = frame.catalog.roles(name)
    if "logging" in roles:
        return _result(frame, name)
    if name.startswith("datetime.datetime") and (moment := times.call_datetime(frame, callee, atom, arguments, node)):
        return moment
    if roles and (result := _call_with_role(frame, callee, name, roles, arguments, node)) is not None:
        return result
    if name.startswith(NUMERIC_FUNCTIONS):
        for value in arguments.values():
            operators.used_as_number(frame, value, node)
    if atom.state == "shared" and frame.in_run and not only(callee.marks, Trait.IMPORT_READ):
        frame.emit(Write(node, None, methods.receiver_of(node), "change"))
    if not name.startswith("builtins."):
        frame.fallible_calls += not name.startswith(("temporalio.", "datetime.", "uuid."))
        if not frame.catalog.knows(name):
            frame.act(Act.UNRESOLVED, name, node)
    wrapped = arguments.first if len(arguments.values()) == 1 else NOTHING
    if frame.phase is not Phase.RUN and any(isinstance(each, Routine | ProjectClass) for each in wrapped.atoms):
        return wrapped  # most likely a decorator that is applied by hand
    marks = _pass_on(frame, callee, arguments, node, calls_back="keeps-callbacks" not in roles)
    if name.startswith("builtins.str()."):
        method = name.rpartition(".")[2]
        is_test = method.startswith("is") or method.endswith("with")
        return (
            containers.build(frame, "list", node, STR.marked(marks))
            if method in SPLITTING
            else (BOOL if is_test else STR).marked(marks)
        )
    return _by_method_name(frame, arguments, node, _result(frame, name)).marked(marks)


def call_unknown(frame: Frame, callee: Value, arguments: Arguments, node: nodes.Node) -> Value:
    frame.fallible_calls += 1
    method = _method_name(node)
    if method not in BUILTIN_METHODS:
        frame.act(Act.UNRESOLVED, "", node)
    if method == "join":
        return MODELS["builtins.str().join"](frame, arguments, node).marked(callee.marks)
    if method == "cancel":
        frame.act(Act.SCHEDULE, method, node)
    receiver = methods.receiver_of(node)
    if method in methods.MUTATING and frame.in_run and frame.is_workflow_state(receiver):
        frame.emit(Write(node, frame.machine.workflow, receiver, "append" if method in methods.APPENDING else "change"))
    if method in ("add", "discard", "remove", "get", "pop", "setdefault") and arguments.positional:
        key = arguments.first.without(*containers.HIDDEN_BY_HASHING)
        arguments = Arguments([key, *arguments.positional[1:]], arguments.keywords)
    marks = _pass_on(frame, callee, arguments, node, calls_back=True)
    if method in methods.APPENDING:
        frame.escape(tuple([mark for loop in frame.loops for mark in loop.order]), "unknown", node)
    return _by_method_name(frame, arguments, node, UNKNOWN).marked(marks)


def command(frame: Frame, callee: Value, name: str, arguments: Arguments, node: nodes.Node) -> None:
    frame.fallible_calls += 1
    frame.act(Act.COMMAND, name, node)
    frame.escape(merged(callee.marks, _argument_marks(frame, arguments, node)), "command", node)


def activity_result(frame: Frame, routine: Routine, node: nodes.Node) -> Value:
    """Its fields were all recorded, so their default factories do not run again. Its validators do."""
    frame.machine.activities[routine] = None
    result = typed(routine.node.returns, routine.scope)
    if frame.in_run:
        records.receive(frame, result, node)
    return result


def _call_banned(frame: Frame, callee: Value, name: str, code: str, arguments: Arguments, node: nodes.Node) -> Value:
    frame.fallible_calls += 1
    is_direct = len(callee.atoms) == 1 and isinstance(node, nodes.Call) and node is frame.direct_call
    marks = bans.hazard(
        frame, name, code, node, is_direct, times.zone_of(frame, arguments) if code == "DET101" else "none"
    )
    if code in OTHER_THREAD and frame.in_run:
        outer, frame.in_thread = frame.in_thread, True
        _call_back(frame, arguments, node)
        frame.in_thread = outer
    result = _result(frame, name)
    return (times.CLOCK if code == "DET101" and result.atoms == (Library(times.DATETIME),) else result).marked(marks)


def _call_with_role(
    frame: Frame, callee: Value, name: str, roles: frozenset[str], arguments: Arguments, node: nodes.Node
) -> Value | None:
    if not roles.isdisjoint(decorators.FUNCTION_ROLES) or "define" in roles or "record" in roles:
        if arguments.positional and any(isinstance(each, Routine | ProjectClass) for each in arguments.first.atoms):
            return decorators.with_roles(frame, arguments.first, roles, name)
        return arguments.first if "static" in roles else None
    if "holds-tools" in roles:
        functions = Value(tuple(_callbacks(frame, arguments, into_lists=True)))
        _call_back(frame, Arguments([functions]), node)
        return join(_result(frame, name), single(Tools(functions)))
    if not frame.in_run:
        return None
    if "command" in roles:
        return _call_command(frame, callee, name, roles, arguments, node)
    if "schedules" in roles:
        frame.act(Act.SCHEDULE, name, node)
        marks = _pass_on(frame, callee, arguments, node, calls_back=True)
        return (single(Library("asyncio.Task()")) if name.endswith(("task", "future")) else UNKNOWN).marked(marks)
    if "ordered-wait" in roles:
        tasks = containers.build(frame, "list", node, containers.members(frame, arguments.first, node))
        return containers.build(frame, "list", node, tasks, "pair") if name.endswith("wait") else tasks
    if "registers-query" in roles:
        frame.machine.queries.update(
            {atom: None for value in arguments.values() for atom in value.atoms if type(atom) is Routine}
        )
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
        return _result(frame, name).marked(frame.new_mark(Trait.GENERATOR, node))
    return times.AWARE if "workflow-clock" in roles else _result(frame, name)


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
    return _result(frame, name)


def _result(frame: Frame, name: str) -> Value:
    result = frame.catalog.canonical(name + "()")
    is_shared = frame.phase is Phase.IMPORT and "stateful" in frame.catalog.roles(result)
    return single(Library(result, "shared" if is_shared else ""))


def _method_name(node: nodes.Node) -> str:
    return node.function.name if isinstance(node, nodes.Call) and isinstance(node.function, nodes.Attribute) else ""


def _by_method_name(frame: Frame, arguments: Arguments, node: nodes.Node, otherwise: Value) -> Value:
    """Some methods tell what they return, whatever they are called on."""
    method = _method_name(node)
    if method == "keys":
        return containers.build(frame, "keys", node, UNKNOWN)
    if method in methods.SET_ALGEBRA and otherwise is UNKNOWN:
        return containers.build(frame, "set", node, UNKNOWN)
    if method == "get" and len(arguments.positional) == 1:
        return join(otherwise, MAYBE_NONE)
    if method == "get" and len(arguments.positional) == 2:
        default = arguments.positional[1]
        return join(otherwise, Value(tuple([atom for atom in default.atoms if isinstance(atom, Routine | Library)])))
    return SCALARS["float"] if method in ("timestamp", "total_seconds") else otherwise


def _argument_marks(frame: Frame, arguments: Arguments, node: nodes.Node) -> Marks:
    marks = frame.all_marks([*arguments.positional, arguments.spread or NOTHING, arguments.keyword_spread or NOTHING])
    for keyword, value in arguments.keywords.items():
        own = frame.deep_marks(value)
        if own and keyword.removesuffix("_seconds").endswith(UNCOMPARED_OPTIONS + CONNECTION_OPTIONS):
            own = without(own, Trait.IMPORTED, Trait.IMPORT_READ)
        marks = merged(marks, own)
    return marks


def _pass_on(frame: Frame, callee: Value, arguments: Arguments, node: nodes.Node, calls_back: bool) -> Marks:
    """The result depends on all that goes in. Where there is no result, the call is made for an effect."""
    marks = merged(callee.marks, _argument_marks(frame, arguments, node))
    if calls_back and frame.in_run:
        marks = merged(marks, _call_back(frame, arguments, node))
    if node is frame.discarded:
        frame.escape(without(marks, Trait.GENERATOR) if arguments.values() else (), "unknown", node)
    return frame.derived(marks, node)


def _call_back(frame: Frame, arguments: Arguments, node: nodes.Node) -> Marks:
    callbacks = _callbacks(frame, arguments, into_lists=False) if frame.in_run else []
    if not callbacks:
        return ()
    frame.direct_call = None
    return frame.call(Value(tuple(callbacks)), any_arguments(), node).marks


def _callbacks(frame: Frame, arguments: Arguments, into_lists: bool) -> list[Atom]:
    atoms = [atom for value in arguments.values() for atom in value.atoms]
    lists = atoms if into_lists else arguments.keywords.get("tools", NOTHING).atoms
    atoms += [each for atom in lists if type(atom) is Collection for each in frame.read(atom.items).atoms]
    atoms += [each for atom in atoms if type(atom) is Tools for each in atom.functions.atoms]
    return [
        atom
        for atom in dict.fromkeys(atoms)
        if (type(atom) is Routine and "activity" not in atom.roles)
        or type(atom) is Partial
        or (type(atom) is Library and _is_banned_function(frame, atom.name))
    ]


def _is_banned_function(frame: Frame, name: str) -> bool:
    """Not a class, which is more often passed as a type, and not a value that a pattern happens to match."""
    return "()" not in name and name.rpartition(".")[2][:1].islower() and bool(frame.catalog.bans(name))
