"""What one use of a clock reading demands of its replacement."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from determinism_lint.fixes.clock import time_values as form
from determinism_lint.fixes.clock.time_values import method_of, other_operand
from determinism_lint.fixes.conditions import Doubt
from determinism_lint.fixes.evidence import Need
from determinism_lint.flow.edge_kinds import Hop
from determinism_lint.flow.edges import is_workflow
from determinism_lint.flow.slices import Use
from determinism_lint.ir.model import Type
from determinism_lint.ir.origins import ELEMENT, VALUE
from determinism_lint.resolve.domain.abstract_values import ABSENT, ZERO
from determinism_lint.resolve.domain.contexts import Cell, Instance
from determinism_lint.resolve.domain.facts import Edge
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
    state, hop = use.state, use.hop
    if state.label in (form.COARSE, form.DAY, form.ELAPSED_TEXT):
        return
    is_key = hop.way in ("member", "key", "contained", "keyed", "unordered") or (
        hop.way == "mapped" and state.path[:1] == (ELEMENT,)  # a dict that is made of pairs
    )
    is_id = hop.way == "command" and _ID_OPTION.fullmatch(str(hop.option))
    if state.label != form.ELAPSED and (is_key or is_id or _orders(hop)):
        yield Doubt.MUST_DIFFER
    if state.label == form.ELAPSED and not state.path and _needs_more_than_zero(hop):
        yield Doubt.MAY_BE_ZERO
    if state.label != form.PROSE and _is_unknown(hop):
        yield Doubt.UNKNOWN_USE


def needs(use: Use, is_meeting: bool) -> tuple[Need, ...]:
    """`is_meeting` tells that the other operand may be a reading too."""
    state, hop = use.state, use.hop
    is_operand = hop.way in ("arithmetic", "compared") and not state.path
    if state.label == form.DAY:
        is_alone = is_operand and not is_meeting and not times.is_duration(other_operand(hop))
        return ("local",) if is_alone or hop.way == "command" else ()
    if state.label not in form.DATETIMES:
        return ()
    if hop.cell:
        return () if is_workflow(hop.cell[0]) and not _has_class_default(hop.cell) else ("naive", "local")
    if hop.way in ("same", "test", "truth", "identical") or (hop.take is not None and state.path):
        return ()
    if is_operand:
        other = other_operand(hop) - ABSENT
        if times.is_duration(other) or (is_meeting and other == times.CLOCK):
            return ()
        return ("aware",) if other == times.AWARE else ("naive", "local")
    method, op = method_of(hop), hop.frame.ops[hop.at]
    if method in ("timestamp", "astimezone"):  # these take a naive value for the host's local time
        return ("aware",)
    if method in ("second", "microsecond") or (method == "replace" and set(op.labels) <= {"second", "microsecond"}):
        return ()
    is_plain_text = method == "strftime" and not times.may_show_zone(hop.frame.values[op.inputs[-1]])
    if is_plain_text or (method in form.FIELDS | {"time", "replace"} and method != "timetuple"):
        return ("wall", "local") if "tzinfo" in op.labels else ("wall",)
    return ("naive", "local") if hop.way in (*LEAVING, "compared", "numeric") else ("naive",)


def _orders(hop: Hop) -> bool:
    """With a key function that could be followed, it is what that function gives which counts."""
    if hop.way not in ("ranked", "extreme"):
        return hop.detail.startswith(_ORDERING)
    op = hop.frame.ops[hop.at]
    return not any(
        type(fact) is Edge for fact in hop.frame.facts.get(op.inputs[1] if op.code == "sorted" else hop.at, ())
    )


def _has_class_default(cell: Cell) -> bool:
    owner, name = cell
    scopes = owner.scope.order if type(owner) is Instance else ()
    units = [unit for scope in scopes for unit in scope.body.binding(name)]
    return not all(_WITHOUT_A_VALUE.fullmatch(unit.masked) for unit in units)


def _needs_more_than_zero(hop: Hop) -> bool:
    if hop.way == "arithmetic":
        return hop.detail == "pow" or (hop.option == 1 and hop.detail in ("truediv", "floordiv", "mod"))
    if hop.way == "compared":
        other = hop.frame.ops[hop.at].inputs[hop.option == 0]
        written = hop.frame.site(other).text if hop.frame.ops[other].code != "constant" else ""
        is_float = hop.frame.ops[other].labels == ("float",)  # whose value is not kept
        is_zero = is_float and re.search(r"(?<![\w.])(?:0\.0*|\.0+)(?!\w)", hop.frame.site(hop.at).text) is not None
        return is_zero or other_operand(hop) == ZERO or written.endswith(("timedelta(0)", "timedelta()"))
    if hop.detail.startswith(("math.log", "builtins.divmod", "builtins.pow", "statistics.")):
        return True
    built = [kind for kind in hop.frame.values[hop.at] if type(kind) is Instance] if hop.way == "put" else []
    members = [member for kind in built if (member := records.fields(kind.scope).get(str(hop.put)))]
    return hop.way in ("test", "truth") or any(
        not _is_plain(each.field.type) or each.code.whole_site.matches(_BOUNDED) for each in members
    )


def _is_plain(declared: Type | None) -> bool:
    if declared is None:
        return True
    return declared.name.rpartition(".")[2] in _PLAIN_TYPES and all(map(_is_plain, declared.arguments))


def _is_unknown(hop: Hop) -> bool:
    """An error, an attribute with a computed name, and a library's object may each give it back out of sight."""
    op = hop.frame.ops[hop.at]
    if hop.way == "raised" or (hop.cell and hop.cell[1] == VALUE):
        return True
    if op.code != "call" or (op.name in _METHODS_OF_DATA and "." not in hop.detail):
        return False
    known = _SDKS if hop.way == "effect" else (*_SDKS, *_KNOWN_LIBRARIES)
    is_opaque = hop.way in ("derived", "effect") and hop.option != "" and not hop.detail.startswith(known)
    return hop.way == "gap" or is_opaque
