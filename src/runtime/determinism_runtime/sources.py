"""Finds the line of the user's own code that is behind a command, an error or an effect."""

import os
import site
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from functools import cache
from types import FrameType

_RUNTIME_FOLDER = os.path.dirname(__file__)
OWN_FOLDERS = (_RUNTIME_FOLDER, os.path.join(os.path.dirname(_RUNTIME_FOLDER), "determinism_replay"))
_LIBRARY_FOLDERS = tuple(
    folder + os.sep
    for folder in (
        *OWN_FOLDERS,
        sysconfig.get_path("stdlib"),
        site.getusersitepackages(),
        *site.getsitepackages(),
    )
)


@cache
def is_library(filename: str) -> bool:
    return not os.path.isabs(filename) or filename.startswith(_LIBRARY_FOLDERS)


def is_users(frame: FrameType) -> bool:
    return not is_library(frame.f_code.co_filename)


def place(frame: FrameType, line: int | None = None) -> str:
    return f"{frame.f_code.co_filename}:{line or frame.f_lineno}"


def portable(source: str) -> str:
    """Returns a place below the working folder as a relative one, and of any other only the file's name."""
    if os.path.isabs(relative := source.removeprefix(os.path.join(os.getcwd(), ""))):
        return os.path.basename(source)
    return relative.replace(os.sep, "/")


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    """Yields a stack frame and its callers, as far as the engine: who started the engine is not workflow code."""
    while frame is not None and frame.f_code.co_qualname != "WorkflowLoop.enter":
        yield frame
        frame = frame.f_back


def first_users(frames: Iterable[FrameType]) -> str | None:
    return next((place(frame) for frame in frames if is_users(frame)), None)


def raised_at(error: BaseException) -> str | None:
    places = [place(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if is_users(frame)]
    return places[-1] if places else None


def waiting_at(coroutine: object) -> str | None:
    frames = []
    while frame := getattr(coroutine, "cr_frame", None):
        frames.append(frame)
        coroutine = getattr(coroutine, "cr_await", None)
    return first_users(reversed(frames))
