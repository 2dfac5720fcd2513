"""Each finding with its source, the way from the workflow to the hazard, and help."""

from collections.abc import Iterator, Sequence
from textwrap import wrap

from click import style

from determinism_lint.findings import Finding, Step
from determinism_lint.reports.concise import headline
from determinism_lint.reports.context import Context
from determinism_lint.reports.folding import fold
from determinism_lint.reports.frame import code_frame
from determinism_lint.reports.text import place, printable, shown_path

_MOST_STEPS = 12
_PROSE_WIDTH = 100
_LABEL_WIDTH = len("trace: ")


def render(findings: Sequence[Finding], context: Context) -> str:
    return "".join("\n".join(_entry(group, context)) + "\n\n" for group in fold(findings))


def _entry(group: Sequence[Finding], context: Context) -> Iterator[str]:
    finding = group[0]
    hazard = finding.trace[-1] if finding.trace else finding
    is_elsewhere = (hazard.path, hazard.start.row) != (finding.path, finding.row)
    margin = len(str(max(finding.row, hazard.start.row) + 1))
    yield headline(group, context)
    yield from code_frame(finding, context.sources, margin=margin, context_rows=1)
    if is_elsewhere:
        yield from code_frame(hazard, context.sources, margin=margin, context_rows=0)
    # Three steps are the class, a method and the hazard in it, which the frame has shown.
    if is_elsewhere or len(finding.trace) > 3:
        yield from _labelled("trace", _steps(finding.trace))
    yield from _labelled("also", _steps([other.trace[-1] for other in group[1:] if other.trace]))
    yield from _labelled("help", list(_wrapped(finding.help)) if finding.help else [])
    if fix := finding.fix:
        conditions = ["unsafe"] if fix.applicability == "unsafe" else []
        if fix.path != finding.path:
            conditions.append(f"in {shown_path(fix.path)}")
        yield from _labelled("fix", [printable(fix.message) + (f" ({', '.join(conditions)})" if conditions else "")])


def _steps(steps: Sequence[Step]) -> list[str]:
    hidden = len(steps) - _MOST_STEPS
    half = _MOST_STEPS // 2
    shown = [*steps[:half], *steps[-half:]] if hidden > 1 else steps
    width = max((len(place(step)) for step in shown), default=0)
    lines = [f"{style(place(step).ljust(width), dim=True)}  {printable(step.message)}" for step in shown]
    if hidden > 1:
        lines.insert(half, f"... {hidden:,} more, which `--output-format json` lists")
    return lines


def _wrapped(help_text: str) -> Iterator[str]:
    for line in map(printable, help_text.split("\n")):
        is_prose = line and not line.startswith(" ")
        yield from wrap(line, _PROSE_WIDTH, break_long_words=False, break_on_hyphens=False) if is_prose else [line]


def _labelled(label: str, lines: Sequence[str]) -> Iterator[str]:
    for index, line in enumerate(lines):
        lead = " " * _LABEL_WIDTH if index else style(f"{label}:".ljust(_LABEL_WIDTH), fg="cyan", bold=True)
        yield (lead + line).rstrip()
