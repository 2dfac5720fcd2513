"""Tells from the stack who is behind a call: workflow code, an import, or a library that acts for itself."""

import sys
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
    """Who is behind a call that the guard sees."""

    source: str | None
    at_import: bool = False
    library: str | None = None  #: Set where a library acts for itself: import, logging or housekeeping.

    @property
    def is_workflow(self) -> bool:
        return not (self.library or self.at_import)


def in_user_code(*, is_loading: bool) -> Caller:
    frames = list(outward(sys._getframe()))
    functions = [f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}" for frame in frames]
    called = functions[: next((depth for depth, frame in enumerate(frames) if is_users(frame)), None)]
    for library, prefixes, among in (
        ("import", _IMPORTING, called),
        ("logging", _LOGGING, functions),
        ("housekeeping", _HOUSEKEEPING, called),
    ):
        if any(name.startswith(prefixes) for name in among):
            return Caller(None, library=library)
    return Caller(current_source(), is_loading or any(name.startswith(_IMPORTING) for name in functions))


def in_other_thread(*, is_loading: bool) -> Caller:
    frames = list(outward(sys._getframe()))
    is_logging = any(f"{frame.f_globals.get('__name__')}.".startswith(_LOGGING) for frame in frames)
    return Caller(current_source(), is_loading, "logging" if is_logging else None)
