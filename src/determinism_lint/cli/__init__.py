"""Defines the `determinism-lint` command. A subcommand's module is imported only when it runs."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import click

from determinism_lint.errors import UsageError
from determinism_lint.reports.text import failure, printable
from determinism_lint.version import __version__

_COMMANDS = ("check", "breaking", "rule", "replay", "ruff-config", "server")
_HELP_FLAGS = ("-h", "--help")
_VERSION_FLAGS = ("-V", "--version")
_EXIT_ERROR = 2
# A shell reports these for a process that SIGINT or SIGPIPE ended.
_EXIT_INTERRUPTED = 130
_EXIT_CLOSED_PIPE = 141
_FULL_OUTPUT = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EAGAIN)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*_COMMANDS, *_HELP_FLAGS, *_VERSION_FLAGS):
            args = ["check", *args]
        return super().parse_args(ctx, args)

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with _errors_as_exit_codes():  # `--help` and `--version` print from here.
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> object:
        with _errors_as_exit_codes():
            return super().invoke(ctx)


@contextmanager
def _errors_as_exit_codes() -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.Abort, click.exceptions.Exit):
        raise
    except KeyboardInterrupt:
        sys.exit(_EXIT_INTERRUPTED)
    except BrokenPipeError:
        _drop_unwritten_output()
        sys.exit(_EXIT_CLOSED_PIPE)
    except Exception as error:
        with suppress(OSError):  # Standard error may be full too.
            for line in _explanation(error):
                click.echo(printable(line), err=True)
        _drop_unwritten_output()
        sys.exit(_EXIT_ERROR)


def _explanation(error: Exception) -> list[str]:
    if isinstance(error, OSError) and error.errno in _FULL_OUTPUT and not error.filename:
        return [f"error: cannot write the output: {error.strerror}"]
    if isinstance(error, UsageError | OSError | MemoryError):
        return [f"error: {failure(error)}"]
    import traceback

    verdict = f"error: determinism-lint {__version__} failed; this is a fault in the linter"
    return [*traceback.format_exc().splitlines(), verdict]


def _drop_unwritten_output() -> None:
    """Python flushes both streams once more as it exits, and would complain there."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": _HELP_FLAGS, "max_content_width": 110})
@click.version_option(__version__, *_VERSION_FLAGS, message="determinism-lint %(version)s")
def main() -> None:
    """Find and rewrite code that breaks the replay of Mistral and Temporal workflows.

    Without a command it runs `check`, so `determinism-lint --fix src` works.
    """


def run() -> None:
    """Runs the command as a process of its own, which a check may end at once, without freeing all that it made."""
    main(prog_name="determinism-lint", obj=os._exit)
