"""Makes file names and source text fit to show."""

import os

from determinism_lint.errors import UsageError
from determinism_lint.findings import Finding, Step


def printable(text: str) -> str:
    """Returns one line in which a control character, such as a terminal's escape, is spelled out, not obeyed."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def relative(path: str) -> str:
    """Removes the working folder from a path below it, and leaves any other path as it is."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def shown_path(path: str) -> str:
    return printable(relative(path))


def place(where: Finding | Step) -> str:
    return f"{shown_path(where.path)}:{where.start.row}:{where.start.column}"


def failure(error: Exception) -> str:
    """Says in one line why a check ended."""
    if isinstance(error, MemoryError):
        return "out of memory; give the process more, or raise a limit such as `ulimit -v`"
    if isinstance(error, OSError) and error.strerror:
        return printable(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
    return printable(str(error) if isinstance(error, UsageError) else f"internal error: {error!r}")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
