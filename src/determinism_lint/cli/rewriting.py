"""Sends a rewrite to the files, to standard output, or into a patch."""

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

_OUTSIDE = "it links to a file outside the given paths"


def settle(plan: Callable[[Inputs], Rewrite], inputs: Inputs, *, write: bool) -> tuple[Rewrite, bool]:
    """Returns a rewrite of only the files that may be written, and whether it had to leave one out."""
    writable = inputs
    while True:
        rewrite = plan(writable)
        refused = {each.path: _OUTSIDE for each in rewrite.changes if inputs.links_outside(each.path)}
        if write and not refused:
            refused = write_all(rewrite.changes)
        if not refused:
            return rewrite, writable is not inputs
        for path, reason in refused.items():
            warn(f"{shown_path(path)} is left as it is: {reason}")
        writable = writable._replace(files=[path for path in writable.files if path not in refused])


def print_source(changes: Sequence[Change], stdin: bytes) -> None:
    """Prints the source even if nothing changed, because an editor replaces its buffer with this."""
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
