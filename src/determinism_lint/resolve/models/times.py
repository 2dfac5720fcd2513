"""Tracks which datetimes are naive, and which come from the clock."""

import re

from determinism_lint.resolve.domain.abstract_values import Library, ValueSet
from determinism_lint.resolve.domain.contexts import Arguments
from determinism_lint.resolve.domain.value_sets import ABSENT, NONE, library_names, one, text_of

DATETIME = "datetime.datetime()"
DURATION = "datetime.timedelta()"
NAIVE, AWARE, CLOCK = (one(Library(DATETIME, state)) for state in ("naive", "aware", "clock"))
_CLOCKS = ("datetime.datetime.now", "datetime.datetime.utcnow", "datetime.datetime.today")
_WITHOUT_OFFSET = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?")
_TIME_WITHOUT_OFFSET = re.compile(r"[\d:.]+")
NAIVE_TIME = Library("datetime.time()", "naive")
_NAIVE_TIMES = frozenset({NAIVE_TIME, Library("datetime.time.min"), Library("datetime.time.max")})


def result_of(function: Library, arguments: Arguments) -> ValueSet | None:
    """Returns the datetime or time that a call gives, or None where it does not tell whether that is naive."""
    name = function.name
    if name in _CLOCKS:
        return CLOCK
    if name == "datetime.datetime" and not arguments.is_open:
        return NAIVE if arguments.value(7, "tzinfo") in (NONE, frozenset()) else AWARE
    if name == f"{DATETIME}.replace":
        if zone := arguments.value(None, "tzinfo"):
            return NAIVE if zone == NONE else AWARE
        return one(Library(DATETIME, function.state))
    if _gives_naive_time(name, arguments):
        return one(NAIVE_TIME)
    return NAIVE if _gives_naive_datetime(name, arguments) else None


def _gives_naive_time(name: str, arguments: Arguments) -> bool:
    if name == "datetime.time":
        return not arguments.is_open and not arguments.get(4, "tzinfo")
    if name == "datetime.time.fromisoformat":
        return bool(_TIME_WITHOUT_OFFSET.fullmatch(text_of(arguments.value(0)) or ""))
    return name in (f"{DATETIME}.time", "datetime.datetime.min.time", "datetime.datetime.max.time")


def _gives_naive_datetime(name: str, arguments: Arguments) -> bool:
    if name == "datetime.datetime.combine":
        return not arguments.get(2, "tzinfo") and not _NAIVE_TIMES.isdisjoint(arguments.value(1, "time"))
    if name == "datetime.datetime.strptime":
        return not may_show_zone(arguments.value(1))
    if name == "datetime.datetime.fromisoformat":
        return bool(_WITHOUT_OFFSET.fullmatch(text_of(arguments.value(0)) or ""))
    return name == "datetime.datetime.utcfromtimestamp"


def shifted(operator: str, left: ValueSet, right: ValueSet) -> ValueSet | None:
    """Returns a datetime plus or minus a duration, which is naive or aware as the datetime was."""
    if operator == "add" and DATETIME in library_names(right):
        left, right = right, left
    if DATETIME in library_names(left) and (operator == "add" or (operator == "sub" and is_duration(right))):
        return left - ABSENT
    return None


def is_duration(value: ValueSet) -> bool:
    found = library_names(value)
    durations = (DURATION, "dateutil.relativedelta.relativedelta()")
    return bool(found) and len(found) == len(value - ABSENT) and all(name in durations for name in found)


def may_show_zone(pattern: ValueSet) -> bool:
    text = text_of(pattern)
    return text is None or any(directive in text for directive in ("%z", "%Z", "%:z", "%s"))
