"""What one use of a clock reading demands of its replacement."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from determinism_lint.fixes.clock import time_values as form
from determinism_lint.fixes.clock.time_values import method_of, other_operand
from determinism_lint.fixes.conditions import Doubt
from determinism_lint.fixes.evidence import Need
from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges import is_workflow
from determinism_lint.flow.slices import Use
from determinism_lint.ir.model import Type
from determinism_lint.ir.origins import ELEMENT, VALUE
from determinism_lint.resolve.domain.abstract_values import ABSENT, ZERO
from determinism_lint.resolve.domain.contexts import HeapLocation, Instance
from determinism_lint.resolve.domain.facts import CallEdge
from determinism_lint.resolve.models import records, times

LEAVING = ("command", "result", "effect", "gap")
_ID_OPTION = re.compile(r"(?:\w+_)?id")
_KNOWN_LIBRARIES = (
    "builtins.", "datetime.", "json.", "orjson.", "math.floor", "math.ceil", "copy.", "dataclasses.", "typing.",
    "decimal.", "collections.", "hashlib.", "base64.", "uuid.", "asyncio.",
)  # fmt: skip
_ORDERING = ("heapq.heap", "bisect.insort", "asyncio.PriorityQueue", "queue.PriorityQueue")
_SDKS = ("temporalio.", "mistralai.", "determinism_runtime.")
_METHODS_OF_DATA = frozenset(name for kind in (str, list, dict, set, datetime, timedelta) for name in dir(kind))
_PLAIN_TYPES = frozenset({"|", "Optional", "None", "Any", "float", "int", "str", "timedelta"})
_BOUNDED = r"\bg[te]\s*="
_WITHOUT_A_VALUE = re.compile(r"[^=]*(?:=\s*None)?\s*")


def doubts(use: Use) -> Iterator[Doubt]:
    """Where it matters that all readings in one task are equal, or may matter."""
    state, edge = use.state, use.edge
    if state.label in (form.COARSE, form.DAY, form.ELAPSED_TEXT):
        return
    is_key = edge.kind in ("member", "key", "contained", "keyed", "unordered") or (
        edge.kind == "mapped" and state.path[:1] == (ELEMENT,)  # a dict that is made of pairs
    )
    is_id = edge.kind == "command" and _ID_OPTION.fullmatch(str(edge.option))
    if state.label != form.ELAPSED and (is_key or is_id or _orders(edge)):
        yield Doubt.MUST_DIFFER
    if state.label == form.ELAPSED and not state.path and _needs_more_than_zero(edge):
        yield Doubt.MAY_BE_ZERO
    if state.label != form.PROSE and _is_unknown(edge):
        yield Doubt.UNKNOWN_USE


def needs(use: Use, is_meeting: bool) -> tuple[Need, ...]:
    """`is_meeting` tells that the other operand may be a reading too."""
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
        other = other_operand(edge) - ABSENT
        if times.is_duration(other) or (is_meeting and other == times.CLOCK):
            return ()
        return ("aware",) if other == times.AWARE else ("naive", "local")
    method, op = method_of(edge), edge.context.ops[edge.at]
    if method in ("timestamp", "astimezone"):  # these take a naive value for the host's local time
        return ("aware",)
    if method in ("second", "microsecond") or (method == "replace" and set(op.labels) <= {"second", "microsecond"}):
        return ()
    is_plain_text = method == "strftime" and not times.may_show_zone(edge.context.values[op.inputs[-1]])
    if is_plain_text or (method in form.FIELDS | {"time", "replace"} and method != "timetuple"):
        return ("wall", "local") if "tzinfo" in op.labels else ("wall",)
    return ("naive", "local") if edge.kind in (*LEAVING, "compared", "numeric") else ("naive",)


def _orders(edge: FlowEdge) -> bool:
    """With a key function that could be followed, it is what that function gives which counts."""
    if edge.kind not in ("ranked", "extreme"):
        return edge.detail.startswith(_ORDERING)
    op = edge.context.ops[edge.at]
    return not any(
        type(fact) is CallEdge for fact in edge.context.facts.get(op.inputs[1] if op.code == "sorted" else edge.at, ())
    )


def _has_class_default(location: HeapLocation) -> bool:
    owner, name = location
    scopes = owner.scope.order if type(owner) is Instance else ()
    units = [unit for scope in scopes for unit in scope.body.binding(name)]
    return not all(_WITHOUT_A_VALUE.fullmatch(unit.masked) for unit in units)


def _needs_more_than_zero(edge: FlowEdge) -> bool:
    if edge.kind == "arithmetic":
        return edge.detail == "pow" or (edge.option == 1 and edge.detail in ("truediv", "floordiv", "mod"))
    if edge.kind == "compared":
        other = edge.context.ops[edge.at].inputs[edge.option == 0]
        written = edge.context.site(other).text if edge.context.ops[other].code != "constant" else ""
        is_float = edge.context.ops[other].labels == ("float",)  # whose value is not kept
        is_zero = is_float and re.search(r"(?<![\w.])(?:0\.0*|\.0+)(?!\w)", edge.context.site(edge.at).text) is not None
        return is_zero or other_operand(edge) == ZERO or written.endswith(("timedelta(0)", "timedelta()"))
    if edge.detail.startswith(("math.log", "builtins.divmod", "builtins.pow", "statistics.")):
        return True
    built = [kind for kind in edge.context.values[edge.at] if type(kind) is Instance] if edge.kind == "put" else []
    members = [member for kind in built if (member := records.fields(kind.scope).get(str(edge.put)))]
    return edge.kind in ("test", "truth") or any(
        not _is_plain(each.field.type) or each.code.whole_site.matches(_BOUNDED) for each in members
    )


def _is_plain(declared: Type | None) -> bool:
    if declared is None:
        return True
    return declared.name.rpartition(".")[2] in _PLAIN_TYPES and all(map(_is_plain, declared.arguments))


def _is_unknown(edge: FlowEdge) -> bool:
    """An error, an attribute with a computed name, and a library's object may each give it back out of sight."""
    op = edge.context.ops[edge.at]
    if edge.kind == "raised" or (edge.location and edge.location[1] == VALUE):
        return True
    if op.code != "call" or (op.name in _METHODS_OF_DATA and "." not in edge.detail):
        return False
    known = _SDKS if edge.kind == "effect" else (*_SDKS, *_KNOWN_LIBRARIES)
    is_opaque = edge.kind in ("derived", "effect") and edge.option != "" and not edge.detail.startswith(known)
    return edge.kind == "gap" or is_opaque
