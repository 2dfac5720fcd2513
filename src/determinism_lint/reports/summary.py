"""The lines that close a run. The last one counts the workflows, so that silence never hides "none found"."""

from collections import Counter
from collections.abc import Iterator, Sequence

from click import style

from determinism_lint.findings import WORST_FIRST, Change, Finding, Report
from determinism_lint.reports.concise import FIXABLE
from determinism_lint.reports.context import ReportContext
from determinism_lint.reports.folding import by_hazard
from determinism_lint.reports.impacts import LEVELS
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


def fixes_available(findings: Sequence[Finding], context: ReportContext) -> Iterator[str]:
    fixable = sum(map(context.is_fixable, findings))
    withheld = [finding.fix for finding in findings if finding.fix and not context.is_fixable(finding)]
    outside = sum(fix.path not in context.writable for fix in withheld)
    if fixable:
        yield f"{FIXABLE} {fixable:,} fixable with `--fix{' --unsafe-fixes' if context.unsafe_fixes else ''}`."
    if unsafe := len(withheld) - outside:
        yield f"{counted(unsafe, 'unsafe fix', 'unsafe fixes')} available with `--fix --unsafe-fixes`."
    if outside:
        yield f"{counted(outside, 'fix', 'fixes')} would edit a file outside the checked paths."


def impact_counts(findings: Sequence[Finding]) -> Iterator[str]:
    """Each hazard counts once, with the worst impact that it has in any workflow."""
    hazards = by_hazard(finding for finding in findings if finding.has_impact)
    counts = Counter(min((each.impact for each in group), key=WORST_FIRST.index) for group in hazards)
    parts = [
        style(f"{counts[name]:,} {name}", fg=level.colour, bold=True) if counts[name] else f"0 {name}"
        for name, level in LEVELS.items()
    ]
    refused = sum(any(each.is_refused for each in group) for group in hazards)
    if hazards:
        line = f"{counted(len(hazards), 'hazard')} by impact: {', '.join(parts)}."
        yield line + (f" The sandbox refuses {refused:,}." if refused else "")


def closing_line(report: Report, *, after_changes: bool) -> str:
    files = counted(report.files, "file")
    if not report.workflows and not report.findings:
        return style(f"Found no workflow in {files}.", fg="yellow", bold=True)
    outcome = counted(len(report.findings), "finding") if report.findings else "no findings"
    gaps = f", {counted(len(report.unresolved), 'gap')}" if report.unresolved else ""
    hidden = f", {report.hidden:,} hidden by `min-impact`" if report.hidden else ""
    outcome += " left" * after_changes + hidden + gaps
    line = f"Checked {counted(report.workflows, 'workflow')} in {files}: {outcome}."
    return style(line, fg="red" if report.findings else "green", bold=True)
