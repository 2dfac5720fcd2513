"""Tells what one use of a value from a clock demands of the clock's replacement."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from determinism_lint.fixes.clock import time_values as form
from determinism_lint.fixes.clock.time_values import method_of, other_operand
from determinism_lint.fixes.conditions import Doubt
from determinism_lint.fixes.evidence import Need
from determinism_lint.fixes.packages import package_roles
from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges import is_workflow
from determinism_lint.flow.slices import Use
from determinism_lint.ir.files import Code
from determinism_lint.ir.model import Type
from determinism_lint.ir.origins import ELEMENT, VALUE
from determinism_lint.ir.queries import origin
from determinism_lint.ir.views import Call, Scalar, Sorted, view
from determinism_lint.resolve.domain.abstract_values import ValueSet
from determinism_lint.resolve.domain.contexts import Context, HeapLocation, Instance
from determinism_lint.resolve.domain.facts import CallEdge
from determinism_lint.resolve.domain.value_sets import ABSENT, ZERO
from determinism_lint.resolve.models import records, times

LEAVING = ("command", "result", "effect", "gap")
_ID_OPTION = re.compile(r"(?:\w+_)?id")
# These have no role, because a role makes the analysis trust a package, and changes how it follows a function.
_KEEPING_NO_TIME = ("orjson.", "math.floor", "math.ceil")
_ORDERING = ("heapq.heap", "bisect.insort", "asyncio.PriorityQueue", "queue.PriorityQueue")
_METHODS_OF_DATA = frozenset(name for kind in (str, list, dict, set, datetime, timedelta) for name in dir(kind))
_PLAIN_TYPES = frozenset({"|", "Optional", "None", "Any", "float", "int", "str", "timedelta"})
_LOWER_BOUNDS = frozenset({"gt", "ge"})
_BELOW_A_MINUTE = frozenset({"second", "microsecond"})


def doubts(use: Use) -> Iterator[Doubt]:
    """Yields a doubt where it may matter that the workflow's clock gives one value throughout a workflow task."""
    state, edge = use.state, use.edge
    if state.label in (form.COARSE, form.DAY, form.ELAPSED_TEXT):
        return
    is_key = edge.kind in ("member", "key", "contained", "keyed", "unordered") or (
        edge.kind == "mapped" and state.path[:1] == (ELEMENT,)  # A dict is made of pairs.
    )
    is_id = edge.kind == "command" and _ID_OPTION.fullmatch(str(edge.option))
    if state.label == form.ELAPSED:
        if not state.path and _needs_more_than_zero(edge):
            yield Doubt.MAY_BE_ZERO
    elif is_key or is_id:
        yield Doubt.AS_KEY if is_key else Doubt.AS_NAME
    elif _orders(edge):
        yield Doubt.AS_ORDER
    if state.label != form.PROSE and _is_unknown(edge):
        yield Doubt.UNKNOWN_USE


def needs(use: Use, is_meeting: bool) -> tuple[Need, ...]:
    """Returns what the use needs of a datetime. `is_meeting` tells that the other operand may be from a clock too."""
    state, edge = use.state, use.edge
    is_operand = edge.kind in ("arithmetic", "compared") and not state.path
    if state.label == form.DAY:
        is_alone = is_operand and not is_meeting and not times.is_duration(other_operand(edge))
        return ("local",) if is_alone or edge.kind == "command" else ()
    if state.label not in form.DATETIMES:
        return ()
    if edge.location:
        return () if is_workflow(edge.location[0]) and not _has_class_default(edge.location) else ("naive", "local")
    if edge.kind in ("same", "test", "truth", "identical") or (edge.take is not None and state.path):
        return ()
    if is_operand:
        return _needs_of_operand(other_operand(edge) - ABSENT, is_meeting)
    return _needs_of_call(edge)


def _needs_of_operand(other: ValueSet, is_meeting: bool) -> tuple[Need, ...]:
    if times.is_duration(other) or (is_meeting and other == times.CLOCK):
        return ()
    return ("aware",) if other == times.AWARE else ("naive", "local")


def _needs_of_call(edge: FlowEdge) -> tuple[Need, ...]:
    method, call = method_of(edge), edge.context.view(edge.at)
    if method in ("timestamp", "astimezone"):  # These take a naive value for the host's local time.
        return ("aware",)
    changes_more = isinstance(call, Call) and len(_BELOW_A_MINUTE & call.keywords.keys()) < len(call.arguments)
    if method in _BELOW_A_MINUTE or (method == "replace" and not changes_more):
        return ()
    is_plain_text = method == "strftime" and not times.may_show_zone(form.pattern_of(edge))
    if is_plain_text or (method in form.FIELDS | {"time", "replace"} and method != "timetuple"):
        return ("wall", "local") if form.replaces_zone(edge) else ("wall",)
    return ("naive", "local") if edge.kind in (*LEAVING, "compared", "numeric") else ("naive",)


def _orders(edge: FlowEdge) -> bool:
    """Tells whether the value decides an order. A key function that could be followed decides in its place."""
    if edge.kind not in ("ranked", "extreme"):
        return edge.detail.startswith(_ORDERING)
    sort = edge.context.view(edge.at)
    call = sort.call if isinstance(sort, Sorted) else edge.at
    return not any(type(fact) is CallEdge for fact in edge.context.facts.get(call, ()))


def _has_class_default(location: HeapLocation) -> bool:
    owner, name = location
    scopes = owner.scope.order if type(owner) is Instance else ()
    units = [unit for scope in scopes for unit in scope.body.binding(name)]
    return any(_gives_a_value(unit.code, str(name)) for unit in units)


def _gives_a_value(statement: Code, name: str) -> bool:
    """Tells whether the statement binds the name to anything but None."""
    values = [view(statement.ops, origin(statement.ops, each)) for each in statement.graph.exports.get(name, ())]
    return not all(isinstance(each, Scalar) and each.type == "None" for each in values)


def _needs_more_than_zero(edge: FlowEdge) -> bool:
    if edge.kind == "arithmetic":
        return edge.detail == "pow" or (edge.option == 1 and edge.detail in ("truediv", "floordiv", "mod"))
    if edge.kind == "compared":
        operands = edge.context.view(edge.at).operands
        return other_operand(edge) == ZERO or any(_is_empty_duration(edge.context, each) for each in operands)
    if edge.detail.startswith(("math.log", "builtins.divmod", "builtins.pow", "statistics.")):
        return True
    if edge.kind != "put":
        return edge.kind in ("test", "truth")
    built = [kind for kind in edge.context.values[edge.at] if type(kind) is Instance]
    fields = [member.field for kind in built if (member := records.fields(kind.scope).get(str(edge.put)))]
    return any(not _is_plain(each.type) or _LOWER_BOUNDS.intersection(each.keywords) for each in fields)


def _is_empty_duration(context: Context, index: int) -> bool:
    call = context.view(index)
    if not isinstance(call, Call) or call.name != "timedelta":
        return False
    return all(isinstance(each, Scalar) and each.value == 0 for each in map(context.view, call.arguments))


def _is_plain(declared: Type | None) -> bool:
    if declared is None:
        return True
    return declared.name.rpartition(".")[2] in _PLAIN_TYPES and all(map(_is_plain, declared.arguments))


def _is_unknown(edge: FlowEdge) -> bool:
    """Tells whether the value may come back unseen: from an error, a computed attribute or a library's object."""
    op = edge.context.ops[edge.at]
    if edge.kind == "raised" or (edge.location and edge.location[1] == VALUE):
        return True
    if op.code != "call" or (op.name in _METHODS_OF_DATA and "." not in edge.detail):
        return False
    if edge.kind not in ("derived", "effect") or edge.option == "":
        return edge.kind == "gap"
    roles = package_roles(edge.context.heap.project.catalog, edge.detail)
    keeps_no_time = "keeps-no-time" in roles or edge.detail.startswith(_KEEPING_NO_TIME)
    return "sdk-package" not in roles and not (edge.kind == "derived" and keeps_no_time)
