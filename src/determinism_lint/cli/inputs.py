"""Gathers what `check` reads: files, or one file's text on standard input."""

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
    given: Sequence[str] = ()

    def links_outside(self, path: str) -> bool:
        """Tells whether a link that was found in a folder leads out of all the given paths."""
        if self.stdin is not None or not os.path.islink(path):
            return False
        target = os.path.join(os.path.realpath(path), "")
        return not any(target.startswith(os.path.join(os.path.realpath(each), "")) for each in self.given)


def gather(paths: Sequence[str], stdin_filename: str | None, finder: SettingsFinder, *, as_hook: bool) -> Inputs:
    if "-" not in paths and stdin_filename is None:
        given = paths or ["."]
        return Inputs(discover(given, finder, _hook_files() if as_hook else None), {}, given=given)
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


def _hook_files() -> list[str]:
    from determinism_lint.integrations.pre_commit import hook_files  # Other runs need neither git nor YAML.

    return hook_files()
