"""Writes a rewrite as a patch."""

import os
from difflib import diff_bytes, unified_diff
from io import BytesIO

from click import style

from determinism_lint.project.globs import with_slashes
from determinism_lint.reports.text import printable, relative

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def patch(path: str, before: bytes, after: bytes) -> bytes:
    """Returns a patch in the file's own encoding and line ends, without which it would not apply."""
    name = with_slashes(relative(path)).lstrip("/")
    lines = diff_bytes(
        unified_diff, BytesIO(before).readlines(), BytesIO(after).readlines(), _label(f"a/{name}"), _label(f"b/{name}")
    )
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def for_terminal(patch: bytes) -> str:
    lines = [line.decode(errors="backslashreplace").replace("\t", "    ") for line in patch.splitlines()]
    return "".join(style(printable(line), fg=_COLOURS.get(line[:1])) + "\n" for line in lines)


def _label(name: str) -> bytes:
    """Quotes a file name as git does, if it is more than plain text."""
    if name.isprintable() and not set(name) & set(' "\\'):
        return os.fsencode(name)
    escaped = (
        bytes([byte]) if 32 <= byte < 127 and byte not in b'"\\' else b"\\%03o" % byte for byte in os.fsencode(name)
    )
    return b'"' + b"".join(escaped) + b'"'
