"""Notes which lines of the user's code run as workflow code."""

import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from determinism_runtime.sources import is_library

Line = tuple[str, int]

ran: set[Line] = set()
_entered: set[CodeType] = set()
_last: Line | None = None


@contextmanager
def traced() -> Iterator[None]:
    outer = sys.gettrace()
    sys.settrace(_on_call)
    try:
        yield
    finally:
        sys.settrace(outer)


def last() -> str | None:
    return f"{_last[0]}:{_last[1]}" if _last else None


def of_workflows(classes: Iterable[type]) -> set[Line]:
    """Returns the lines of the classes' methods, and of every other function that ran."""
    members = [member for cls in classes for base in cls.__mro__ for member in vars(base).values()]
    functions = [inspect.unwrap(getattr(each, "fget", None) or each) for each in members]
    methods = [each.__code__ for each in functions if inspect.isfunction(each) and not _is_activity(each)]
    return {line for code in (*methods, *_entered) if not is_library(code.co_filename) for line in _lines(code)}


def _is_activity(function: Any) -> bool:
    return hasattr(function, "_activity") or hasattr(function, "__temporal_activity_definition")


def _lines(code: CodeType) -> Iterator[Line]:
    # The first row is that of `def`, or of its decorator.
    yield from ((code.co_filename, row) for *_, row in code.co_lines() if row and row != code.co_firstlineno)
    for constant in code.co_consts:
        if isinstance(constant, CodeType) and constant.co_name != "__annotate__":
            yield from _lines(constant)


def _on_call(frame: FrameType, event: str, arg: Any) -> Any:
    code = frame.f_code
    if is_library(code.co_filename) or not code.co_flags & inspect.CO_OPTIMIZED:  # Only functions are traced.
        return None
    _entered.add(code)
    return _on_line


def _on_line(frame: FrameType, event: str, arg: Any) -> Any:
    global _last
    if event == "line":
        _last = (frame.f_code.co_filename, frame.f_lineno)
        ran.add(_last)
    return _on_line
