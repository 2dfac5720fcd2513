"""This module defines the command `determinism-lint breaking`."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import click

from determinism_lint.breaking.pairing import compare_revisions, gate_edits
from determinism_lint.breaking.revisions.choosing import Revisions, read_revisions
from determinism_lint.breaking.revisions.overlay import Overlay, Revision, inside
from determinism_lint.cli.inputs import Inputs
from determinism_lint.cli.options import (
    TEXT_FORMATS,
    diff_flag,
    exit_zero_flag,
    format_flag,
    no_cache_flag,
    settings_flags,
)
from determinism_lint.cli.terminal import show, show_lines, warn
from determinism_lint.errors import UnreadableSourceError, UsageError
from determinism_lint.findings import Report, Rewrite
from determinism_lint.project.cache import Cache
from determinism_lint.project.discovery import discover, is_excluded
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.project.workspace import Workspace
from determinism_lint.reports import summary
from determinism_lint.reports.context import ReportContext, Sources
from determinism_lint.reports.text import counted, printable, shown_path


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--against", metavar="REF_OR_FOLDER", help="The revision that open runs started on. [default: HEAD]")
@click.option("--fix", is_flag=True, help="With --unsafe-fixes, put simple edits behind `patched`.")
@click.option("--unsafe-fixes", is_flag=True, help="All of this command's fixes are unsafe.")
@diff_flag
@format_flag
@exit_zero_flag
@no_cache_flag
@click.option("--pre-commit", is_flag=True, help="Compare what is being committed, not the working tree.")
@settings_flags
def breaking(
    paths: tuple[str, ...], against: str | None, fix: bool, unsafe_fixes: bool, diff: bool, output_format: str,
    exit_zero: bool, no_cache: bool, pre_commit: bool, finder: SettingsFinder,
) -> None:  # fmt: skip
    """Report the edits that break runs which are still open.

    It compares the workflows under each PATH, by default the working folder, with an earlier revision.
    """
    given, revisions = paths or (".",), read_revisions(against, as_hook=pre_commit)
    report, files = Report((), 0, 0), []
    if revisions:
        _require_submodules(revisions, finder)
        files = _files(given, revisions, finder, as_hook=pre_commit)
        report = compare_revisions(files, revisions, finder, use_cache=not no_cache)
    # A fix is worked out on the text that is compared, so it fits the file only if that has the same.
    new = revisions.new if revisions else None
    inputs = Inputs([path for path in files if not new or new.locate(path) not in new.files], {}, given=given)
    notes: list[str] = []
    if revisions and (diff or fix):
        from determinism_lint.cli.rewriting import print_diff, settle

        def plan(writable: Inputs) -> Rewrite:
            return gate_edits(files, revisions, finder, writable.files if unsafe_fixes else (), use_cache=not no_cache)

        rewrite, _ = settle(plan, inputs, write=not diff)
        notes += summary.changes_made(rewrite.changes, silenced=False, preview=diff)
        if diff:
            print_diff(rewrite.changes, inputs)
            show_lines(notes, err=True)
            sys.exit(1 if rewrite.changes and not exit_zero else 0)
        if rewrite.changes:
            report = compare_revisions(files, revisions, finder, use_cache=not no_cache)
    findings = report.findings
    context = ReportContext(Sources(_compared_texts(report, new)), inputs.files, unsafe_fixes=unsafe_fixes)
    for warning in report.warnings:
        warn(printable(warning))
    show(import_module(f"determinism_lint.reports.{output_format}").render(findings, context))
    notes += summary.fixes_available(findings, context)
    notes.append(
        _closing_line(report, revisions.old.name) if revisions else "There is no commit yet, so no run can be open."
    )
    show_lines(notes, err=output_format not in TEXT_FORMATS)
    gc.freeze()  # This spares Python a last walk over everything as it exits.
    sys.exit(1 if findings and not exit_zero else 0)


def _require_submodules(revisions: Revisions, finder: SettingsFinder) -> None:
    for revision in filter(None, revisions):
        for path, commit in revision.unavailable.items():
            if not is_excluded(path, finder.for_path(path)):
                raise UsageError(
                    f"cannot read the submodule {shown_path(path)} at {commit[:12]}, which {revision.name} records; "
                    "check it out and fetch that commit, or add it to `extend-exclude`"
                )


def _files(paths: Sequence[str], revisions: Revisions, finder: SettingsFinder, *, as_hook: bool) -> list[str]:
    """Lists the files to compare, also those that only a revision has: they are gone, or git ignores them now."""
    present, recorded = [], set()
    for given in paths:
        if os.path.exists(given) and not revisions.old.python_files(os.path.abspath(given)):
            given = os.path.realpath(given)  # It may lead through a link that git does not have.
        own = [path for each in revisions if each for path in each.python_files(os.path.abspath(given))]
        recorded.update(own)
        if os.path.exists(given) or not own:
            present.append(given)
    if as_hook:
        from determinism_lint.integrations.pre_commit import admitted

        recorded = set(admitted(recorded, "determinism-lint-breaking"))
    found = discover(present, finder, recorded if as_hook else None)
    missed = [path for path in sorted(recorded.difference(found)) if not is_excluded(path, finder.for_path(path))]
    copy = revisions.old.folder
    if copy and not inside(copy, os.getcwd()):
        found = [path for path in found if not inside(copy, path)]
    return [*found, *missed]


def _compared_texts(report: Report, new: Revision | None) -> dict[str, str]:
    """Returns the compared texts of the files that findings point into, since the disk may have other texts."""
    texts: dict[str, str] = {}
    if new:
        paths = {each.path for each in report.findings} | {step.path for each in report.findings for step in each.trace}
        workspace = Overlay(new, Workspace({}, {}, Cache(None)), Cache(None))
        for path in paths:
            with suppress(UnreadableSourceError):
                texts[path] = workspace.text(path)
    return texts


def _closing_line(report: Report, against: str) -> str:
    if not report.workflows and not report.findings:
        return summary.closing_line(report, after_changes=False)
    outcome = counted(len(report.findings), "finding") if report.findings else "no findings"
    line = f"Compared {counted(report.workflows, 'workflow')} with {printable(against)}: {outcome}."
    return click.style(line, fg="red" if report.findings else "green", bold=True)
