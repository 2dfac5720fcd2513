"""What becomes of a clock reading at each step. Its form decides which uses are harmless."""

import re
from collections.abc import Hashable

from determinism_lint.flow.edge_kinds import Hop
from determinism_lint.flow.edges import hops_from
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import State, Trait
from determinism_lint.ir.model import BLOCKS
from determinism_lint.ir.origins import called_name
from determinism_lint.resolve.domain.abstract_values import (
    NONE,
    NUMBERS,
    Constant,
    Value,
    library_names,
    text_of,
    widened,
)
from determinism_lint.resolve.domain.abstract_values import STR as TEXT
from determinism_lint.resolve.models import times

MOMENT, SHIFTED_MOMENT, SECONDS, SHIFTED_SECONDS = "moment", "shifted moment", "seconds", "shifted seconds"
ELAPSED, ELAPSED_TEXT = "elapsed", "elapsed as text"
STAMP, NAME, PROSE = "stamp", "name", "prose"
"""Other values that change with each reading: a bare number or text, text that may identify, and a message."""
DAY, COARSE = "day", "coarse"
"""These were the same for readings in one task before, too: a date, and whole seconds, fields or truth."""
RANK = "rank"
"""What a sort's key function gives."""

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
_FIELD_OF_TEXT = re.compile(r"\{[^{}]*\}")


class TimeValue(Trait):
    most_places = 5_000  # a reading that goes further is deep in some data, and is taken for all of that

    def carry(self, state: State, hop: Hop) -> Hashable | None:
        label, way = state.label, hop.way
        if way in ("log", "enters", "stores", "fills") or label == RANK:
            return None
        if way in _UNCHANGED or (state.path and hop.take is not None):
            return label
        if label == DAY and way == "arithmetic" and times.is_duration(other_operand(hop)):
            return DAY
        if label in (DAY, COARSE) or way in _COARSE:
            return COARSE
        if label == ELAPSED_TEXT or (label == ELAPSED and _gives_text(hop)):
            return ELAPSED_TEXT
        if hop.detail == "return":
            op = hop.frame.ops[hop.at]
            return RANK if op.inputs and called_name(hop.frame.ops, op) in _SORTING else label
        if way in ("text", "joined"):
            return _as_text(label, hop)
        if state.path:
            return ELAPSED if label == ELAPSED else STAMP
        return _computed(label, hop) if way == "arithmetic" else _converted(label, hop)

    def hops(self, program: Program, state: State) -> list[Hop]:
        found = hops_from(state.frame, state.index)
        frame = state.frame
        if frame.ops[state.index].code in BLOCKS:
            return [hop for hop in found if hop.way == "chooses" and _is_flag(hop)]
        sorts = [at for at in frame.plan.users[state.index] if frame.ops[at].name == "sort"] if state.path else []
        return found + [Hop("ranked", frame, at) for at in sorts] if sorts else found


def method_of(hop: Hop) -> str:
    return hop.detail.rpartition(".")[2] if hop.way in ("method", "attribute") else ""


def other_operand(hop: Hop) -> Value:
    inputs = hop.frame.ops[hop.at].inputs
    return hop.frame.values[inputs[hop.option == 0]] if len(inputs) == 2 else NONE


def _computed(label: Hashable, hop: Hop) -> Hashable:
    other, result = other_operand(hop), hop.frame.values[hop.at]
    if _gives_text(hop):
        return PROSE if label == PROSE or " " in (text_of(other) or "") else NAME
    if label == ELAPSED or hop.detail not in ("add", "sub"):
        return STAMP if label in (SECONDS, SHIFTED_SECONDS) else label
    is_offset = hop.detail == "add" or times.is_duration(other) or all(type(kind) is Constant for kind in other)
    if label in DATETIMES and (hop.detail == "add" or times.DATETIME in library_names(result)):
        return SHIFTED_MOMENT
    if is_offset and label not in DATETIMES:
        return SHIFTED_SECONDS
    # What is left until a time does not need the clock to move; and a start is judged by its end.
    return ELAPSED if hop.option == 0 and label in (MOMENT, SECONDS, STAMP) else COARSE


def _converted(label: Hashable, hop: Hop) -> Hashable:
    method, op = method_of(hop), hop.frame.ops[hop.at]
    if method in FIELDS:
        return DAY if method == "date" else COARSE
    if label in DATETIMES:
        if method == "timestamp":
            return SECONDS if label == MOMENT else SHIFTED_SECONDS
        if method == "strftime":
            pattern = text_of(hop.frame.values[op.inputs[-1]]) or ":%f"
            return COARSE if "%f" not in pattern else STAMP if ":" in pattern else NAME
        if method == "microsecond":
            return NAME
        if method == "replace" and "tzinfo" not in op.labels:
            return label
    elif label in (SECONDS, SHIFTED_SECONDS):
        if hop.detail in ("builtins.int", "builtins.round", "math.floor", "math.ceil") and len(op.labels) == 1:
            return COARSE
        if hop.way == "numeric":
            return label
    if hop.detail.startswith(("hashlib.", "uuid.", "base64.", "random.")):
        return NAME
    return label if label in (ELAPSED, NAME, PROSE) else STAMP


def _as_text(label: Hashable, hop: Hop) -> Hashable:
    op = hop.frame.ops[hop.at]
    if op.code != "format" and hop.detail not in ("format", "mod", "join"):
        is_number = hop.detail == "builtins.str" and widened(hop.frame.values[op.inputs[-1]]) <= NUMBERS
        return label if label in (NAME, PROSE) else NAME if is_number or label == SECONDS else STAMP
    pattern = hop.frame.site(hop.at).text if op.code == "format" else text_of(hop.frame.values[op.inputs[0]]) or ""
    return PROSE if label == PROSE or " " in _FIELD_OF_TEXT.sub("", pattern) else NAME


def _gives_text(hop: Hop) -> bool:
    is_joined = hop.way == "arithmetic" and TEXT in (widened(other_operand(hop)), widened(hop.frame.values[hop.at]))
    return is_joined or hop.way in ("text", "joined")


def _is_flag(hop: Hop) -> bool:
    return all(getattr(kind, "type", "") == "bool" for kind in hop.frame.values[hop.at])
