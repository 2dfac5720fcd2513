"""The lines that close a run. The last one counts the workflows, so that silence never hides "none found"."""

from collections.abc import Iterator, Sequence

from click import style

from determinism_lint.findings import Change, Finding, Report
from determinism_lint.reports.concise import FIXABLE
from determinism_lint.reports.context import Context
from determinism_lint.reports.text import counted, place, printable


def unresolved_calls(report: Report) -> Iterator[str]:
    for step in report.unresolved:
        yield f"{place(step)}: {style('unresolved', fg='yellow')} {printable(step.message)}"
    yield f"{counted(len(report.unresolved), 'call')} could be neither followed nor looked up."


def changes_made(changes: Sequence[Change], *, silenced: bool, preview: bool) -> Iterator[str]:
    done, would = ("Silenced", "Would silence") if silenced else ("Fixed", "Would fix")
    fixed = [finding for change in changes for finding in change.fixed]
    files = f" in {counted(len(changes), 'file')}" if changes else ""
    yield f"{would if preview else done} {counted(len(fixed), 'finding')}{files}."
    # Several findings can lead to one clock read in a helper.
    zone_changes = {
        (hazard.path, hazard.start)
        for finding in fixed
        if finding.fix and finding.fix.host_zone_to_utc
        for hazard in finding.trace[-1:]
    }
    if zone_changes and not silenced:
        yield f"{counted(len(zone_changes), 'rewrite changes', 'rewrites change')} the host's time zone to UTC."


def fixes_available(findings: Sequence[Finding], context: Context) -> Iterator[str]:
    fixable = sum(map(context.is_fixable, findings))
    withheld = [finding.fix for finding in findings if finding.fix and not context.is_fixable(finding)]
    outside = sum(fix.path not in context.writable for fix in withheld)
    if fixable:
        yield f"{FIXABLE} {fixable:,} fixable with `--fix{' --unsafe-fixes' if context.unsafe_fixes else ''}`."
    if unsafe := len(withheld) - outside:
        yield f"{counted(unsafe, 'unsafe fix', 'unsafe fixes')} available with `--fix --unsafe-fixes`."
    if outside:
        yield f"{counted(outside, 'fix', 'fixes')} would edit a file outside the checked paths."


def closing_line(report: Report, *, after_changes: bool) -> str:
    files = counted(report.files, "file")
    if not report.workflows and not report.findings:
        return style(f"Found no workflow in {files}.", fg="yellow", bold=True)
    outcome = counted(len(report.findings), "finding") if report.findings else "no findings"
    gaps = f", {counted(len(report.unresolved), 'gap')}" if report.unresolved else ""
    outcome += " left" * after_changes + gaps
    line = f"Checked {counted(report.workflows, 'workflow')} in {files}: {outcome}."
    return style(line, fg="red" if report.findings else "green", bold=True)
