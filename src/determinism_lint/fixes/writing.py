"""Puts rewritten text on disk: all files or none, and each one whole."""

import os
import shutil
import stat
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.findings import Change
from determinism_lint.fixes import signals
from determinism_lint.source import decode

_CHANGED = "it changed during the run"


class RefusedWriteError(Exception):
    """It is raised for a file that cannot be rewritten safely, and its text is the reason."""


def encode(change: Change, original: bytes) -> bytes:
    """Returns the new text in the original's encoding, with its BOM."""
    try:
        text, encoding = decode(original)
        if text != change.before:
            raise RefusedWriteError(_CHANGED)
        if text.encode(encoding) != original:
            raise RefusedWriteError(f"saving it as {encoding} would alter other bytes")
        return change.after.encode(encoding)
    except UnreadableSourceError as error:
        raise RefusedWriteError(_CHANGED) from error
    except UnicodeEncodeError as error:
        raise RefusedWriteError(f"the new text does not fit {error.encoding}") from error


def write_all(changes: Sequence[Change]) -> dict[str, str]:
    """Returns why each refused path was refused. Values change together across files, so one refusal stops all."""
    refused: dict[str, str] = {}
    planned: list[tuple[str, bytes, bytes]] = []
    for change in changes:
        try:
            _require_writable(change.path)
            original = read_bytes(change.path)
            planned.append((change.path, original, encode(change, original)))
        except (OSError, RefusedWriteError) as error:
            refused[change.path] = _reason(error)
    if refused:
        return refused
    with signals.postponed() as arrived, ExitStack() as undo:
        for path, original, rewritten in planned:
            if arrived:
                return {path: "the run was interrupted"}
            try:
                _replace(path, original, rewritten)
            except (OSError, RefusedWriteError) as error:
                return {path: _reason(error)}
            undo.callback(_replace, path, rewritten, original)
        undo.pop_all()
    return {}


def read_bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _reason(error: OSError | RefusedWriteError) -> str:
    return error.strerror if isinstance(error, OSError) and error.strerror else str(error)


def _require_writable(path: str) -> None:
    target = os.path.realpath(path)
    # Root may write anything, so the mode is asked as well as the system.
    for candidate, name in ((target, "it"), (os.path.dirname(target), "its folder")):
        mode = os.stat(candidate).st_mode
        if not mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(candidate, os.W_OK):
            raise RefusedWriteError(f"{name} is read-only")


def _replace(path: str, old: bytes, new: bytes) -> None:
    target = os.path.realpath(path)
    # It already holds the new bytes when another hard link to it was written first.
    if read_bytes(target) not in (old, new):
        raise RefusedWriteError(_CHANGED)
    status = os.stat(target)
    if status.st_nlink > 1:
        _overwrite(target, old, new)
    else:
        _swap_in(target, new, status)


def _swap_in(target: str, data: bytes, status: os.stat_result) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".determinism-lint-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        if hasattr(os, "chown"):
            # Only root can give a file away, but any member can keep its group.
            with suppress(OSError):
                os.chown(temporary, -1, status.st_gid)
                os.chown(temporary, status.st_uid, -1)
        shutil.copystat(target, temporary)
        os.utime(temporary)
        os.replace(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def _overwrite(target: str, old: bytes, new: bytes) -> None:
    """A rename would part the file from its other hard links, so it is written in place and restored on failure."""

    def put(data: bytes) -> None:
        with open(target, "r+b") as file:
            file.write(data)
            file.truncate()

    try:
        put(new)
    except BaseException:
        put(old)
        raise
