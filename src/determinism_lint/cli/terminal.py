"""Writes to standard output and standard error."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

import click

_QUIET_SECONDS = 0.7
_REDRAW_SECONDS = 0.1


def show(text: str, *, err: bool = False) -> None:
    """Writes the text. Styles are dropped unless a terminal reads them, and what its encoding lacks is escaped."""
    encoding = getattr(sys.stderr if err else sys.stdout, "encoding", "utf-8")  # A closed stream is None.
    colour = True if os.environ.get("FORCE_COLOR") else None
    if os.environ.get("NO_COLOR"):
        colour = False
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), nl=False, err=err, color=colour)


def show_lines(lines: Iterable[str], *, err: bool = False) -> None:
    show("".join(f"{line}\n" for line in lines), err=err)


def warn(message: str) -> None:
    show(f"{click.style('warning:', fg='yellow', bold=True)} {message}\n", err=True)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Yields a callback for (done, total). The bar appears once a run proves long, and leaves nothing behind."""
    if not sys.stderr.isatty():
        yield None
        return
    next_draw = time.monotonic() + _QUIET_SECONDS
    draw: Callable[[int, int], None] | None = None

    def advance(done: int, total: int) -> None:
        nonlocal draw, next_draw
        if time.monotonic() >= next_draw:
            draw = draw or stack.enter_context(_bar())
            draw(done, total)
            next_draw = time.monotonic() + _REDRAW_SECONDS

    with ExitStack() as stack:
        yield advance


@contextmanager
def _bar() -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    # There is no refresh thread, because the checker may fork while the bar is up.
    columns = ("Checking", BarColumn(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        bar.console.show_cursor()  # A signal may end the process, and would leave the cursor hidden.
        task = bar.add_task("")
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
