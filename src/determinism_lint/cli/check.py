"""Defines `determinism-lint check`."""

import gc
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import click

from determinism_lint import checker
from determinism_lint.cli.inputs import Inputs, gather
from determinism_lint.cli.options import (
    TEXT_FORMATS,
    diff_flag,
    exit_zero_flag,
    format_flag,
    min_impact_flag,
    no_cache_flag,
    settings_flags,
)
from determinism_lint.cli.terminal import progress_bar, show, show_lines, warn
from determinism_lint.findings import Report, Rewrite
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.reports import summary
from determinism_lint.reports.context import ReportContext, Sources


class _Flags(NamedTuple):
    fix: bool
    unsafe_fixes: bool
    diff: bool
    add_ignore: bool
    output_format: str
    statistics: bool
    show_unresolved: bool
    exit_zero: bool
    no_cache: bool


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--fix", is_flag=True, help="Rewrite what has a safe replacement.")
@click.option("--unsafe-fixes", is_flag=True, help="Include fixes that may change behaviour or break open runs.")
@diff_flag
@click.option("--add-ignore", is_flag=True, help="Silence each present hazard with a comment of its own.")
@format_flag
@click.option("--statistics", is_flag=True, help="Count the findings of each rule instead of listing them.")
@click.option("--show-unresolved", is_flag=True, help="List the gaps: the calls that could not be followed.")
@exit_zero_flag
@no_cache_flag
@click.option("--stdin-filename", metavar="PATH", help="Check standard input as if it were this file.")
@click.option("--pre-commit", is_flag=True, help="Search only files that git tracks and pre-commit does not exclude.")
@min_impact_flag
@settings_flags
def check(
    paths: tuple[str, ...], stdin_filename: str | None, pre_commit: bool, finder: SettingsFinder, **options: Any
) -> None:
    """Check the workflows in files and folders (the default command).

    PATH defaults to the working folder; "-" is standard input.
    """
    flags = _Flags(**options)
    if flags.add_ignore and flags.fix:
        raise click.UsageError("--add-ignore and --fix exclude each other; run --fix first.")
    if flags.statistics and flags.output_format not in (*TEXT_FORMATS, "json"):
        raise click.UsageError(f"--statistics has no {flags.output_format} format.")
    inputs = gather(paths, stdin_filename, finder, as_hook=pre_commit)
    if flags.diff:
        failed = _preview(inputs, finder, flags)
    elif flags.fix or flags.add_ignore:
        failed = _rewrite(inputs, finder, flags)
    else:
        failed = _lint(inputs, finder, flags)
    end = click.get_current_context().obj or sys.exit  # Click has flushed all output.
    end(1 if failed and not flags.exit_zero else 0)


def _lint(inputs: Inputs, finder: SettingsFinder, flags: _Flags) -> bool:
    gc.disable()  # Nearly all that a check makes lives until its end.
    click.get_current_context().call_on_close(gc.enable)
    report = _run(inputs, finder, flags)
    _print_report(report, inputs, flags)
    return bool(report.findings)


def _preview(inputs: Inputs, finder: SettingsFinder, flags: _Flags) -> bool:
    from determinism_lint.cli.rewriting import print_diff

    rewrite = _settled(inputs, finder, flags, write=False)
    print_diff(rewrite.changes, inputs)
    lines = summary.changes_made(rewrite.changes, silenced=flags.add_ignore, preview=True)
    show_lines([*lines, summary.closing_line(rewrite.remaining, after_changes=True)], err=True)
    return bool(rewrite.changes)


def _rewrite(inputs: Inputs, finder: SettingsFinder, flags: _Flags) -> bool:
    from determinism_lint.cli.rewriting import print_source

    rewrite = _settled(inputs, finder, flags, write=inputs.stdin is None)
    if inputs.stdin is not None:
        print_source(rewrite.changes, inputs.stdin)
        inputs.buffers.update({change.path: change.after for change in rewrite.changes})
    lines = list(summary.changes_made(rewrite.changes, silenced=flags.add_ignore, preview=False))
    _print_report(rewrite.remaining, inputs, flags, changes=lines)
    return bool(rewrite.remaining.findings)


def _settled(inputs: Inputs, finder: SettingsFinder, flags: _Flags, *, write: bool) -> Rewrite:
    from determinism_lint.cli.rewriting import settle

    rewrite, left_out = settle(lambda writable: _plan(writable, finder, flags), inputs, write=write)
    if not left_out:
        return rewrite
    rewritten = inputs._replace(buffers={change.path: change.after for change in rewrite.changes})
    return Rewrite(rewrite.changes, _run(rewritten, finder, flags))


def _run(inputs: Inputs, finder: SettingsFinder, flags: _Flags) -> Report:
    with progress_bar() as advance:
        return checker.run(
            inputs.files, finder, buffers=inputs.buffers, use_cache=not flags.no_cache, on_progress=advance
        )


def _plan(inputs: Inputs, finder: SettingsFinder, flags: _Flags) -> Rewrite:
    plan = checker.add_ignores if flags.add_ignore else partial(checker.rewrite, unsafe=flags.unsafe_fixes)
    with progress_bar() as advance:
        return plan(inputs.files, finder, buffers=inputs.buffers, use_cache=not flags.no_cache, on_progress=advance)


def _print_report(report: Report, inputs: Inputs, flags: _Flags, changes: Sequence[str] = ()) -> None:
    for message in report.warnings:
        warn(message)
    edited = {finding.fix.path for finding in report.findings if finding.fix}.intersection(inputs.files)
    writable = [path for path in edited if not inputs.links_outside(path)]
    context = ReportContext(Sources(inputs.buffers), writable, unsafe_fixes=flags.unsafe_fixes)
    if flags.statistics:
        from determinism_lint.reports import statistics

        text = statistics.render(report.findings, context, as_json=flags.output_format == "json")
    else:
        text = import_module(f"determinism_lint.reports.{flags.output_format}").render(report.findings, context)
    stdout_holds_source = inputs.stdin is not None and bool(changes)
    show(text, err=stdout_holds_source)
    notes = list(summary.unresolved_calls(report)) if flags.show_unresolved else []
    notes += [*changes, *summary.fixes_available(report.findings, context)]
    if flags.output_format == "full":
        notes += summary.impact_counts(report.findings)
    notes.append(summary.closing_line(report, after_changes=bool(changes)))
    show_lines(notes, err=stdout_holds_source or flags.output_format not in TEXT_FORMATS)
