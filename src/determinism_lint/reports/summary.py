"""Writes the lines that end a report. The last counts the workflows, so that finding none does not pass unnoticed."""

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
    if report.unresolved:
        yield "The code behind these gaps is unchecked. A type annotation or a catalog entry closes most gaps."


def changes_made(changes: Sequence[Change], *, silenced: bool, preview: bool) -> Iterator[str]:
    done, would = ("Silenced", "Would silence") if silenced else ("Fixed", "Would fix")
    fixed = [finding for change in changes for finding in change.fixed]
    files = f" in {counted(len(changes), 'file')}" if changes else ""
    yield f"{would if preview else done} {counted(len(fixed), 'finding')}{files}."


def fixes_available(findings: Sequence[Finding], context: ReportContext) -> Iterator[str]:
    fixable = [finding for finding in findings if context.is_fixable(finding)]
    unsafe = [
        each for each in findings if each.fix and each.fix.path in context.writable and not context.is_fixable(each)
    ]
    outside = sum(finding.fix.path not in context.writable for finding in findings if finding.fix)
    if fixable:
        flags = "--fix --unsafe-fixes" if context.unsafe_fixes else "--fix"
        yield f"{FIXABLE} {len(fixable):,} fixable with `{flags}`{_shared_places(fixable)}."
    if unsafe:
        fixes = counted(len(unsafe), "unsafe fix", "unsafe fixes")
        yield f"{fixes} available with `--fix --unsafe-fixes`{_shared_places(unsafe)}."
    if outside:
        yield f"{counted(outside, 'fix', 'fixes')} would edit a file outside the checked paths."


def _shared_places(findings: Sequence[Finding]) -> str:
    """Explains a count of findings that is higher than the number of places which their fixes change."""
    places = len(by_hazard(findings))
    return f": {len(findings):,} findings that lead to {counted(places, 'place')}" if places < len(findings) else ""


def impact_counts(findings: Sequence[Finding]) -> Iterator[str]:
    """Counts each hazard once, with the worst impact that it has in any workflow."""
    hazards = by_hazard(finding for finding in findings if finding.has_impact)
    counts = Counter(min((each.impact for each in group), key=WORST_FIRST.index) for group in hazards)
    parts = [
        style(f"{counts[name]:,} {name}", fg=level.colour, bold=True) if counts[name] else f"0 {name}"
        for name, level in LEVELS.items()
    ]
    refused = sum(any(each.is_refused for each in group) for group in hazards)
    if not hazards:
        return
    line = f"{counted(len(hazards), 'hazard')} by impact: {', '.join(parts)}."
    yield line + (f" The sandbox refuses {refused:,}." if refused else "")
    of_hazards = sum(map(len, hazards))
    if of_hazards > len(hazards):
        places = f"Each of the {of_hazards:,} places in workflows that lead to one is a finding."
        yield f"A hazard is one place to change. {places}"
    if others := len(findings) - of_hazards:
        yield f"Besides the hazards, {counted(others, 'finding is', 'findings are')} about the check itself."


def closing_line(report: Report, *, after_changes: bool) -> str:
    files = counted(report.files, "file")
    if not report.workflows and not report.findings:
        return style(f"Found no workflow in {files}.", fg="yellow", bold=True)
    outcome = counted(len(report.findings), "finding") if report.findings else "no findings"
    if after_changes:
        outcome += " left"
    if report.hidden:
        outcome += f", {report.hidden:,} hidden by `min-impact`"
    if report.unresolved:
        gaps = counted(len(report.unresolved), "gap")
        outcome += f", {gaps} (code that could not be followed, which `--show-unresolved` lists)"
    line = f"Checked {counted(report.workflows, 'workflow')} in {files}: {outcome}."
    return style(line, fg="red" if report.findings else "green", bold=True)
