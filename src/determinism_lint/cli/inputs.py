"""What `check` reads: files, or one file's text on standard input."""

import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

import click

from determinism_lint.errors import UnreadableSourceError, UsageError
from determinism_lint.project.discovery import discover, is_excluded
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.source import decode


class Inputs(NamedTuple):
    files: list[str]
    buffers: dict[str, str]
    stdin: bytes | None = None


def gather(paths: Sequence[str], stdin_filename: str | None, finder: SettingsFinder) -> Inputs:
    if "-" not in paths and stdin_filename is None:
        return Inputs(discover(paths or ["."], finder), {})
    if set(paths) - {"-"}:
        raise click.UsageError("Give either paths or standard input, not both.")
    path = os.path.abspath(stdin_filename or "stdin.py")
    data = sys.stdin.buffer.read()
    settings = finder.for_path(path)
    if settings.force_exclude and is_excluded(path, settings):
        return Inputs([], {}, data)
    try:
        return Inputs([path], {path: decode(data)[0]}, data)
    except UnreadableSourceError as error:
        raise UsageError(f"standard input, line {error.row}: {error.reason}") from error
