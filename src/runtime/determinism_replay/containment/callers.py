"""Tells from the stack who is behind a call: workflow code, an import, or a library that acts for itself."""

import sys
from collections.abc import Iterable
from itertools import takewhile
from types import FrameType
from typing import NamedTuple

from determinism_runtime.loop import current_source
from determinism_runtime.sources import is_users, outward

_IMPORTING = ("importlib.", "_frozen_importlib")
_LOGGING = ("logging.", "structlog.", "loguru.", "warnings.")
# These read source, zone data or their own settings, which are part of the installation and not of the world.
_HOUSEKEEPING = (
    "linecache.",
    "traceback.",
    "inspect.",
    "zoneinfo.",
    "pytz.",
    "dateutil.tz.",
    "pydantic.plugin.",
    "uuid.getnode",
)


class Caller(NamedTuple):
    """Describes who is behind a call that the guard sees."""

    source: str | None
    at_import: bool = False
    library: str | None = None  #: It is import, logging or housekeeping where a library acts for itself.

    @property
    def is_workflow(self) -> bool:
        return not (self.library or self.at_import)


def in_user_code(*, is_loading: bool) -> Caller:
    """Returns the caller on the thread that imports the user's modules or runs workflow code."""
    # A list with this function's own frame would be a cycle, which keeps the user's dropped files from closing.
    frames = list(outward(sys._getframe(1)))
    called_by_user = list(takewhile(lambda frame: not is_users(frame), frames))
    if _any_in(called_by_user, _IMPORTING):
        return Caller(None, library="import")
    if _any_in(frames, _LOGGING):
        return Caller(None, library="logging")
    if _any_in(called_by_user, _HOUSEKEEPING):
        return Caller(None, library="housekeeping")
    return Caller(current_source(), is_loading or _any_in(frames, _IMPORTING))


def in_other_thread(*, is_loading: bool) -> Caller:
    is_logging = _any_in(outward(sys._getframe(1)), _LOGGING)
    return Caller(current_source(), is_loading, "logging" if is_logging else None)


def _any_in(frames: Iterable[FrameType], prefixes: tuple[str, ...]) -> bool:
    return any(f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}".startswith(prefixes) for frame in frames)
