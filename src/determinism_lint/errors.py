"""Defines the errors that the linter raises on purpose, and words the others."""

import os


class UsageError(Exception):
    """A path, a setting or a catalog is wrong. The error's text is one line that names the cause."""


class UnreadableSourceError(Exception):
    """A file cannot be read, decoded or parsed."""

    def __init__(self, reason: str, row: int = 1, column: int = 1) -> None:
        super().__init__(reason, row, column)
        self.reason = reason
        self.row = row
        self.column = column


class FileChangedError(Exception):
    """A file's bytes are no longer those that earlier work of this run rests on."""


ENDS_THE_WORK = (UsageError, FileChangedError, KeyboardInterrupt, MemoryError)
"""These end the whole check. Any other error, even a panic of the native parser, concerns only the file at hand."""
OWN_FAULT = "a fault in the linter"


def own_fault(error: BaseException) -> str:
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__, limit=-1)[0]
    return f"{OWN_FAULT} ({error!r:.200} at {os.path.basename(frame.filename)}:{frame.lineno})"
