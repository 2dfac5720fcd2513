"""Datetimes: which are naive, and what their uses demand of a rewritten clock read."""

import re

from determinism_lint.analysis import bans
from determinism_lint.analysis.facts import TimeNeed, Zone
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import CLOCKS, Marks, Trait, merged, only
from determinism_lint.analysis.values import (
    NONE,
    NONES,
    STR,
    Arguments,
    Library,
    Value,
    library_names,
    single,
    text_constant,
)
from determinism_lint.syntax import nodes

DATETIME = "datetime.datetime()"
NAIVE, AWARE, CLOCK = (single(Library(DATETIME, state)) for state in ("naive", "aware", "clock"))
INDIFFERENT = frozenset({
    "year", "month", "day", "hour", "minute", "second", "microsecond", "date", "time", "weekday", "isoweekday",
    "isocalendar", "toordinal", "ctime",
})  # fmt: skip
# These take a naive value for the host's local time.
NEED_AWARE = frozenset({"timestamp", "astimezone"})
_WITHOUT_OFFSET = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?")
DECIDED_AT_CALL = frozenset({"replace", "strftime"})


def attribute_marks(frame: Frame, marks: Marks, name: str, node: nodes.Node) -> Marks:
    if name in DECIDED_AT_CALL or not only(marks, Trait.CLOCK):
        return marks
    return frame.derived(marks, node, None if name in INDIFFERENT else "aware" if name in NEED_AWARE else "naive")


def call_datetime(frame: Frame, callee: Value, atom: Library, arguments: Arguments, node: nodes.Node) -> Value | None:
    """None for the calls that have nothing to do with awareness."""
    method = atom.name.removeprefix(DATETIME + ".")
    marks = frame.derived(frame.all_marks(arguments.values()), node)
    if atom.name == "datetime.datetime" and not arguments.is_open:
        return (NAIVE if arguments.get(7, "tzinfo") in (None, NONE) else AWARE).marked(marks)
    if atom.name == "datetime.datetime.utcfromtimestamp":
        return NAIVE.marked(marks)
    if atom.name == "datetime.datetime.strptime" and not _may_show_zone(arguments.get(1)):
        return NAIVE.marked(marks)
    if atom.name == "datetime.datetime.fromisoformat" and _WITHOUT_OFFSET.fullmatch(
        text_constant(arguments.first) or ""
    ):
        return NAIVE
    if method == "replace" and (zone := arguments.keywords.get("tzinfo")):
        return (NAIVE if zone == NONE else AWARE).marked(merged(marks, frame.derived(callee.marks, node, None)))
    if method == "replace":
        return single(Library(DATETIME, atom.state)).marked(merged(marks, callee.marks))
    if method == "strftime":
        need: TimeNeed | None = "naive" if _may_show_zone(arguments.get(0, "format")) else None
        return STR.marked(merged(marks, frame.derived(callee.marks, node, need)))
    if method in NEED_AWARE and atom.state == "naive" and len(callee.atoms) == 1:
        marks = merged(marks, bans.hazard(frame, atom.name, "DET105", node))
        return single(Library(frame.catalog.canonical(atom.name + "()"))).marked(marks)
    return None


def zone_of(frame: Frame, arguments: Arguments) -> Zone:
    zone = arguments.get(0, "tz")
    if zone is None or zone == NONE:
        return "unknown" if arguments.is_open else "none"
    zone = frame.concrete(zone)
    roles = [frame.catalog.roles(name) for name in library_names(zone)]
    if not roles or len(roles) < len(zone.atoms) or not all("zone" in each for each in roles):
        return "unknown"
    return "utc" if all("utc" in each for each in roles) else "some"


def shifted(frame: Frame, operator: str, left: Value, right: Value, node: nodes.Node) -> Value | None:
    """A datetime plus or minus a duration, which is as aware as it was."""
    if operator == "add" and DATETIME in library_names(right):
        left, right = right, left
    if DATETIME not in library_names(left) or not (operator == "add" or (operator == "sub" and _is_duration(right))):
        return None
    return Value(left.atoms, merged(left.marks, frame.derived(right.marks, node, None)))


def elapsed(later: Value, earlier: Value) -> Marks:
    """The other reading may be the workflow's own, which carries no mark."""
    if _is_duration(earlier):
        return ()
    return tuple([mark.turned(Trait.ELAPSED) for mark in only(merged(later.marks, earlier.marks), *CLOCKS)])


def meet(frame: Frame, operator: str, left: Value, right: Value, node: nodes.Node) -> None:
    """Two values are compared or combined."""
    if operator in ("truediv", "floordiv", "mod"):
        frame.use_time(only(right.marks, Trait.ELAPSED), "divisor", node)
    for own, other in ((left, right), (right, left)):
        if not (clocks := only(own.marks, *CLOCKS)):
            continue
        if partners := only(other.marks, *CLOCKS):
            frame.use_time(merged(clocks, partners), "meets", node)
        if any(mark.code == "DET101" for mark in only(other.marks, Trait.IMPORT_READ)):
            frame.use_time(clocks, "meets-import", node)
        if readings := only(own.marks, Trait.CLOCK):
            if _is_only(other, CLOCK):
                frame.use_time(merged(readings, only(other.marks, Trait.CLOCK)), "ties", node)
            else:
                frame.use_time(readings, "aware" if _is_only(other, AWARE) else "naive", node)


def _is_only(value: Value, kind: Value) -> bool:
    return tuple([atom for atom in value.atoms if atom not in NONES]) == kind.atoms


def _is_duration(value: Value) -> bool:
    found = library_names(value)
    durations = ("datetime.timedelta()", "dateutil.relativedelta.relativedelta()")
    return bool(found) and len(found) == len(value.atoms) and all(name in durations for name in found)


def _may_show_zone(pattern: Value | None) -> bool:
    text = text_constant(pattern) if pattern else None
    return text is None or any(directive in text for directive in ("%z", "%Z", "%:z", "%s"))
