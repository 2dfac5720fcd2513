"""Calls of functions that we do not read: those of libraries, and those that we could not resolve."""

from determinism_lint.analysis import bans, containers, methods, opaque, operators, times
from determinism_lint.analysis.facts import Act, Phase, Write
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import Trait, only
from determinism_lint.analysis.models import MODELS
from determinism_lint.analysis.roles import call_with_role
from determinism_lint.analysis.scopes import ProjectClass
from determinism_lint.analysis.values import (
    BOOL,
    MAYBE_NONE,
    NOTHING,
    SCALARS,
    STR,
    UNKNOWN,
    Arguments,
    Library,
    Routine,
    Value,
    join,
)
from determinism_lint.syntax import nodes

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
        return opaque.result_of(frame, name)
    if name.startswith("datetime.datetime") and (moment := times.call_datetime(frame, callee, atom, arguments, node)):
        return moment
    if roles and (result := call_with_role(frame, callee, name, roles, arguments, node)) is not None:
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
    marks = opaque.pass_on(frame, callee, arguments, node, calls_back="keeps-callbacks" not in roles)
    if name.startswith("builtins.str()."):
        method = name.rpartition(".")[2]
        is_test = method.startswith("is") or method.endswith("with")
        return (
            containers.build(frame, "list", node, STR.marked(marks))
            if method in SPLITTING
            else (BOOL if is_test else STR).marked(marks)
        )
    return _by_method_name(frame, arguments, node, opaque.result_of(frame, name)).marked(marks)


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
    marks = opaque.pass_on(frame, callee, arguments, node, calls_back=True)
    if method in methods.APPENDING:
        frame.escape(tuple([mark for loop in frame.loops for mark in loop.order]), "unknown", node)
    return _by_method_name(frame, arguments, node, UNKNOWN).marked(marks)


def _call_banned(frame: Frame, callee: Value, name: str, code: str, arguments: Arguments, node: nodes.Node) -> Value:
    frame.fallible_calls += 1
    is_direct = len(callee.atoms) == 1 and isinstance(node, nodes.Call) and node is frame.direct_call
    marks = bans.hazard(
        frame, name, code, node, is_direct, times.zone_of(frame, arguments) if code == "DET101" else "none"
    )
    if code in OTHER_THREAD and frame.in_run:
        outer, frame.in_thread = frame.in_thread, True
        opaque.call_back(frame, arguments, node)
        frame.in_thread = outer
    result = opaque.result_of(frame, name)
    return (times.CLOCK if code == "DET101" and result.atoms == (Library(times.DATETIME),) else result).marked(marks)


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
