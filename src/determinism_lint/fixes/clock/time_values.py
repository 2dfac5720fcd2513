"""Tracks the form that a value from a clock takes along each flow edge. That form decides which uses are harmless."""

import re
from collections.abc import Hashable

from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges import edges_from
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import State, TaintPolicy
from determinism_lint.ir.model import BLOCKS
from determinism_lint.ir.views import Call, FString
from determinism_lint.resolve.domain.abstract_values import Constant, ValueSet
from determinism_lint.resolve.domain.value_sets import NONE, NUMBERS, library_names, text_of, widened
from determinism_lint.resolve.domain.value_sets import STR as TEXT
from determinism_lint.resolve.models import times

MOMENT, SHIFTED_MOMENT, SECONDS, SHIFTED_SECONDS = "moment", "shifted moment", "seconds", "shifted seconds"
ELAPSED, ELAPSED_TEXT = "elapsed", "elapsed as text"
STAMP, NAME, PROSE = "stamp", "name", "prose"
"""These change with each call of the clock too: a bare number or text, text that may identify, and a message."""
DAY, COARSE = "day", "coarse"
"""These hardly change within a workflow task on the real clock either: a date, and whole seconds, fields or truth."""
RANK = "rank"
"""This is the result of a sort's key function."""

DATETIMES = (MOMENT, SHIFTED_MOMENT)
FIELDS = frozenset({
    "year", "month", "day", "hour", "minute", "second", "date", "weekday", "isoweekday", "isocalendar", "toordinal",
    "ctime", "timetuple", "days", "seconds",
})  # fmt: skip
_UNCHANGED = frozenset({
    "same", "copied", "item", "each", "put", "member", "recollected", "unordered", "ranked", "picked", "extreme",
    "mapped", "keyed", "paired",
})  # fmt: skip
_COARSE = frozenset({"compared", "identical", "contained", "searched", "truth", "test", "counted", "key", "repeats"})
_SORTING = ("sorted", "sort", "min", "max", "nlargest", "nsmallest")
_ROUNDING = ("builtins.int", "builtins.round", "math.floor", "math.ceil")
_FIELD_OF_TEXT = re.compile(r"\{[^{}]*\}")


class TimeValue(TaintPolicy):
    most_places = 5_000  # A value that goes further is deep in some data, and is taken for all of that.

    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        label, kind = state.label, edge.kind
        if kind in ("log", "enters", "stores", "fills") or label == RANK:
            return None
        if kind in _UNCHANGED or (state.path and edge.take is not None):
            return label
        if label == DAY and kind == "arithmetic" and times.is_duration(other_operand(edge)):
            return DAY
        if label in (DAY, COARSE) or kind in _COARSE:
            return COARSE
        if label == ELAPSED_TEXT or (label == ELAPSED and _gives_text(edge)):
            return ELAPSED_TEXT
        return _derived(state, edge)

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        found = edges_from(state.context, state.index)
        context = state.context
        if context.ops[state.index].code in BLOCKS:
            return [edge for edge in found if edge.kind == "chooses" and _is_flag(edge)]
        if not state.path:
            return found
        sorts = [at for at in context.plan.users[state.index] if context.ops[at].name == "sort"]
        return found + [FlowEdge("ranked", context, at) for at in sorts]


def method_of(edge: FlowEdge) -> str:
    return edge.detail.rpartition(".")[2] if edge.kind in ("method", "attribute") else ""


def other_operand(edge: FlowEdge) -> ValueSet:
    operands = edge.context.view(edge.at).operands
    if len(operands) != 2:
        return NONE
    return edge.context.values[operands[1 if edge.option == 0 else 0]]


def replaces_zone(edge: FlowEdge) -> bool:
    call = edge.context.view(edge.at)
    return isinstance(call, Call) and "tzinfo" in call.keywords


def pattern_of(edge: FlowEdge) -> ValueSet:
    """Returns the argument of a call of `strftime`."""
    return edge.context.values[edge.context.view(edge.at).operands[-1]]


def _derived(state: State, edge: FlowEdge) -> Hashable:
    """Returns the form of a new value that is made from a precise one."""
    label = state.label
    if edge.detail == "return":
        call = edge.context.view(edge.at)
        return RANK if isinstance(call, Call) and call.name in _SORTING else label
    if edge.kind in ("text", "joined"):
        return _as_text(label, edge)
    if state.path:
        return ELAPSED if label == ELAPSED else STAMP
    return _computed(label, edge) if edge.kind == "arithmetic" else _converted(label, edge)


def _computed(label: Hashable, edge: FlowEdge) -> Hashable:
    other, result = other_operand(edge), edge.context.values[edge.at]
    if _gives_text(edge):
        return PROSE if label == PROSE or " " in (text_of(other) or "") else NAME
    if label == ELAPSED or edge.detail not in ("add", "sub"):
        return STAMP if label in (SECONDS, SHIFTED_SECONDS) else label
    is_offset = edge.detail == "add" or times.is_duration(other) or all(type(kind) is Constant for kind in other)
    if label in DATETIMES and (edge.detail == "add" or times.DATETIME in library_names(result)):
        return SHIFTED_MOMENT
    if is_offset and label not in DATETIMES:
        return SHIFTED_SECONDS
    # What is left until a time does not need the clock to move; and a start is judged by its end.
    return ELAPSED if edge.option == 0 and label in (MOMENT, SECONDS, STAMP) else COARSE


def _converted(label: Hashable, edge: FlowEdge) -> Hashable:
    method = method_of(edge)
    if method in FIELDS:
        return DAY if method == "date" else COARSE
    if label in DATETIMES:
        if method == "timestamp":
            return SECONDS if label == MOMENT else SHIFTED_SECONDS
        if method == "strftime":
            return _formatted_with(text_of(pattern_of(edge)) or ":%f")
        if method == "microsecond":
            return NAME
        if method == "replace" and not replaces_zone(edge):
            return label
    elif label in (SECONDS, SHIFTED_SECONDS):
        call = edge.context.view(edge.at)
        if edge.detail in _ROUNDING and isinstance(call, Call) and len(call.arguments) == 1:
            return COARSE
        if edge.kind == "numeric":
            return label
    if edge.detail.startswith(("hashlib.", "uuid.", "base64.", "random.")):
        return NAME
    return label if label in (ELAPSED, NAME, PROSE) else STAMP


def _formatted_with(pattern: str) -> str:
    if "%f" not in pattern:
        return COARSE
    return STAMP if ":" in pattern else NAME


def _as_text(label: Hashable, edge: FlowEdge) -> Hashable:
    """Text with a space around the value is taken for a message, and any other for a name."""
    operation = edge.context.view(edge.at)
    if isinstance(operation, FString):
        surrounding = "".join(operation.literals)
    elif edge.detail in ("format", "mod", "join"):
        surrounding = _FIELD_OF_TEXT.sub("", text_of(edge.context.values[operation.operands[0]]) or "")
    elif label in (NAME, PROSE):
        return label
    else:
        is_number = edge.detail == "builtins.str" and widened(edge.context.values[operation.operands[-1]]) <= NUMBERS
        return NAME if is_number or label == SECONDS else STAMP
    return PROSE if label == PROSE or " " in surrounding else NAME


def _gives_text(edge: FlowEdge) -> bool:
    is_joined = edge.kind == "arithmetic" and TEXT in (
        widened(other_operand(edge)),
        widened(edge.context.values[edge.at]),
    )
    return is_joined or edge.kind in ("text", "joined")


def _is_flag(edge: FlowEdge) -> bool:
    return all(getattr(kind, "type", "") == "bool" for kind in edge.context.values[edge.at])
