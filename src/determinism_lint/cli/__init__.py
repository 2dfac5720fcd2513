"""The `determinism-lint` command. A subcommand's module is imported only when it runs."""

import os
import sys
from importlib import import_module

import click

from determinism_lint.errors import UsageError
from determinism_lint.reports.text import printable
from determinism_lint.version import __version__

_COMMANDS = ("check", "breaking", "rule", "replay", "ruff-config", "server")
_HELP_FLAGS = ("-h", "--help")
_VERSION_FLAGS = ("-V", "--version")
_EXIT_ERROR = 2
# A shell reports these for a process that SIGINT or SIGPIPE ended.
_EXIT_INTERRUPTED = 130
_EXIT_CLOSED_PIPE = 141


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

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except UsageError as error:
            click.echo(f"error: {printable(str(error))}", err=True)
            ctx.exit(_EXIT_ERROR)
        except KeyboardInterrupt:
            ctx.exit(_EXIT_INTERRUPTED)
        except BrokenPipeError:
            # Python flushes standard output once more as it exits, and would complain there.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_EXIT_CLOSED_PIPE)
        except Exception:
            import traceback

            for line in traceback.format_exc().splitlines():
                click.echo(printable(line), err=True)
            click.echo(f"error: determinism-lint {__version__} failed; this is a fault in the linter", err=True)
            ctx.exit(_EXIT_ERROR)


@click.group(cls=_Commands, context_settings={"help_option_names": _HELP_FLAGS, "max_content_width": 110})
@click.version_option(__version__, *_VERSION_FLAGS, message="determinism-lint %(version)s")
def main() -> None:
    """Find and rewrite code that breaks the replay of Mistral and Temporal workflows.

    Without a command it runs `check`, so `determinism-lint --fix src` works.
    """


def run() -> None:
    """In a process of its own, which a check may end at once: Python would first free all that it made."""
    main(prog_name="determinism-lint", obj=os._exit)
