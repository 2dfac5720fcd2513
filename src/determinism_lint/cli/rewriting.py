"""Where a rewrite goes: to the files, to standard output, or into a patch."""

import sys
from collections.abc import Callable, Sequence

import click

from determinism_lint.cli.inputs import Inputs
from determinism_lint.cli.terminal import show, warn
from determinism_lint.errors import UsageError
from determinism_lint.findings import Change, Rewrite
from determinism_lint.fixes.writing import RefusedWriteError, encode, read_bytes, write_all
from determinism_lint.reports import diff
from determinism_lint.reports.text import shown_path


def write_files(plan: Callable[[Sequence[str]], Rewrite], files: Sequence[str]) -> tuple[Rewrite, bool]:
    """The rewrite that was written, and whether it had to leave a file out."""
    writable = files
    while refused := write_all((rewrite := plan(writable)).changes):
        for path, reason in refused.items():
            warn(f"{shown_path(path)} is left as it is: {reason}")
        writable = [path for path in writable if path not in refused]
    return rewrite, writable is not files


def print_source(changes: Sequence[Change], stdin: bytes) -> None:
    """Also when nothing changed, because an editor replaces its buffer with this."""
    click.echo(_encoded(changes[0], stdin) if changes else stdin, nl=False)


def print_diff(changes: Sequence[Change], inputs: Inputs) -> None:
    for change in changes:
        before = read_bytes(change.path) if inputs.stdin is None else inputs.stdin
        patch = diff.patch(change.path, before, _encoded(change, before))
        if sys.stdout.isatty():
            show(diff.for_terminal(patch))
        else:
            click.echo(patch, nl=False)


def _encoded(change: Change, original: bytes) -> bytes:
    try:
        return encode(change, original)
    except RefusedWriteError as error:
        raise UsageError(f"{shown_path(change.path)} cannot be rewritten: {error}") from error
