"""`determinism-lint breaking`."""

import gc
import os
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module

import click

from determinism_lint.cli.inputs import Inputs
from determinism_lint.cli.options import (
    TEXT_FORMATS,
    diff_flag,
    exit_zero_flag,
    format_flag,
    no_cache_flag,
    settings_flags,
)
from determinism_lint.cli.terminal import show, show_lines
from determinism_lint.commands.revisions import Revision, read_revision
from determinism_lint.findings import Rewrite
from determinism_lint.pipeline.breaking import Comparison, compare_revisions, gate_edits
from determinism_lint.project.discovery import discover, is_excluded
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.reports import summary
from determinism_lint.reports.context import Context, Sources
from determinism_lint.reports.text import counted, place, printable


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--against", default="HEAD", metavar="REF_OR_FOLDER", help="The revision that open runs started on. [default: HEAD]"
)
@click.option("--fix", is_flag=True, help="With --unsafe-fixes, put simple edits behind `patched`.")
@click.option("--unsafe-fixes", is_flag=True, help="All of this command's fixes are unsafe.")
@diff_flag
@format_flag
@exit_zero_flag
@no_cache_flag
@click.option("--pre-commit", is_flag=True, help="Search only files that git tracks.")
@settings_flags
def breaking(
    paths: tuple[str, ...], against: str, fix: bool, unsafe_fixes: bool, diff: bool, output_format: str,
    exit_zero: bool, no_cache: bool, pre_commit: bool, finder: SettingsFinder,
) -> None:  # fmt: skip
    """Report the edits that break runs which are still open.

    It compares the workflows under each PATH, by default the working folder, with an earlier revision.
    """
    given, revision = paths or (".",), read_revision(against)
    is_first = revision is None
    revision = revision or Revision(against, {})
    inputs = Inputs(_files(given, revision, finder, as_hook=pre_commit), {}, given=given)
    comparison = compare_revisions(inputs.files, revision, finder, use_cache=not no_cache)
    notes: list[str] = []
    if diff or fix:
        from determinism_lint.cli.rewriting import print_diff, settle

        def plan(writable: Inputs) -> Rewrite:
            return gate_edits(
                inputs.files, revision, finder, writable.files if unsafe_fixes else (), use_cache=not no_cache
            )

        rewrite, _ = settle(plan, inputs, write=not diff)
        notes += summary.changes_made(rewrite.changes, silenced=False, preview=diff)
        if diff:
            print_diff(rewrite.changes, inputs)
            show_lines(notes, err=True)
            sys.exit(1 if rewrite.changes and not exit_zero else 0)
        if rewrite.changes:
            comparison = compare_revisions(inputs.files, revision, finder, use_cache=not no_cache)
    findings = comparison.report.findings
    context = Context(Sources({}), inputs.files, unsafe_fixes=unsafe_fixes)
    show(import_module(f"determinism_lint.reports.{output_format}").render(findings, context))
    notes += summary.fixes_available(findings, context)
    notes += ["There is no commit yet, so no run can be open."] if is_first else _closing_lines(comparison, against)
    show_lines(notes, err=output_format not in TEXT_FORMATS)
    gc.freeze()  # spares Python a last walk over everything as it exits
    sys.exit(1 if findings and not exit_zero else 0)


def _files(paths: Sequence[str], revision: Revision, finder: SettingsFinder, *, as_hook: bool) -> list[str]:
    """With those that only the earlier revision has."""
    roots = [os.path.join(os.path.abspath(each), "") for each in paths]
    gone = [
        path
        for path, data in revision.files.items()
        if data is not None and path.endswith(".py") and not os.path.exists(path)
        and os.path.join(path, "").startswith(tuple(roots)) and not is_excluded(path, finder.for_path(path))
    ]  # fmt: skip
    present = [
        each
        for each, root in zip(paths, roots, strict=True)
        if os.path.exists(each) or not any(os.path.join(path, "").startswith(root) for path in gone)
    ]
    found = discover(
        present,
        finder,
        import_module("determinism_lint.integrations.pre_commit").hook_files("determinism-lint-breaking")
        if as_hook
        else None,
    )
    copy = os.path.join(revision.folder, "")
    is_inside = revision.folder and not os.path.join(os.getcwd(), "").startswith(copy)
    return [*[path for path in found if not (is_inside and path.startswith(copy))], *gone]


def _closing_lines(comparison: Comparison, against: str) -> Iterator[str]:
    report = comparison.report
    for step in comparison.doubts:
        yield f"{place(step)}: {click.style('cannot tell', fg='yellow')}: {printable(step.message)}"
    if not report.workflows and not report.findings:
        yield summary.closing_line(report, after_changes=False)
        return
    outcome = counted(len(report.findings), "finding") if report.findings else "no findings"
    outcome += (
        f", and {counted(len(comparison.doubts), 'place')} where a gap hides the answer" if comparison.doubts else ""
    )
    line = f"Compared {counted(report.workflows, 'workflow')} with {printable(against)}: {outcome}."
    yield click.style(line, fg="red" if report.findings else "yellow" if comparison.doubts else "green", bold=True)
