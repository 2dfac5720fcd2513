"""Shows each hazard once, worst first, with its source, its impact, the workflows that reach it, and help."""

import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from textwrap import wrap

from click import style
from msgspec.structs import replace

from determinism_lint.findings import Finding, Position, Step
from determinism_lint.reports.concise import code_and_marker
from determinism_lint.reports.context import ReportContext
from determinism_lint.reports.folding import by_hazard, urgency
from determinism_lint.reports.impacts import LEVELS, label, level
from determinism_lint.reports.snippets import quotation, snippet
from determinism_lint.reports.text import place, printable, shown_path

_MOST_STEPS = 12
_PROSE_WIDTH = 100
_LEAST_WIDTH = 30
_LABEL_WIDTH = len("sandbox: ")
_LONGEST_REPEATED_HELP = 2


def render(findings: Sequence[Finding], context: ReportContext) -> str:
    page = _Page(context)
    blocks = []
    for (heading, colour), section in groupby(sorted(by_hazard(findings), key=_order), _heading):
        entries = ["\n".join(page.entry(group)) for group in section]
        blocks += [style(f"== {heading} ({len(entries):,}) ==", fg=colour, bold=True), *entries]
    return "".join(f"{block}\n\n" for block in blocks)


def _order(group: Sequence[Finding]) -> tuple[bool, tuple[int, ...], str, str, Position]:
    """Sorts by impact and then by rule, so what differs at every replay comes before what differs between workers."""
    worst = group[0]
    hazard = _hazard(worst)
    return not worst.has_impact, urgency(worst), worst.code, hazard.path, hazard.start


def _heading(group: Sequence[Finding]) -> tuple[str, str]:
    own = level(group[0])
    return (own.heading, own.colour) if group[0].has_impact else ("About the check itself", "cyan")


def _hazard(finding: Finding) -> Finding | Step:
    return finding.trace[-1] if finding.trace else finding


class _Page:
    def __init__(self, context: ReportContext) -> None:
        self._context = context
        # Outside a terminal a fact stays on one line, for grep.
        columns = shutil.get_terminal_size((sys.maxsize, 1)).columns
        self._width = max(_LEAST_WIDTH, columns - _LABEL_WIDTH)
        self._first_with_help: dict[str, str] = {}

    def entry(self, group: Sequence[Finding]) -> Iterator[str]:
        worst = group[0]
        hazard = _hazard(worst)
        step = worst.consequence
        is_next_line_quoted = step and (step.path, step.start.row - 1) == (hazard.path, hazard.start.row)
        yield f"{code_and_marker(group, self._context)} {printable(worst.message)}"
        yield from snippet(hazard, self._context.sources, level(worst).colour, 0 if is_next_line_quoted else 1)
        if worst.has_impact:
            yield from _labelled("impact", self._impact(group))
        yield from _labelled("sandbox", self._refusal(group))
        yield from _labelled("patch", self._patches(group))
        yield from _labelled("from", self._workflows(group))
        # Three steps are the class, a method and the hazard in it, which the snippet has shown.
        if len(worst.trace) > 3 or hazard.path != worst.path:
            yield from _labelled("trace", _steps(worst.trace))
        yield from _labelled("help", [*self._help(worst), *_replay_command(worst)])
        yield from _labelled("fix", self._fix(worst))

    def _impact(self, group: Sequence[Finding]) -> Iterator[str]:
        # A refused call leads the entry, but another workflow may get a worse impact from it.
        finding = min(group, key=lambda each: urgency(each)[1:])
        own = LEVELS[finding.impact]
        step = finding.consequence
        hazard = _hazard(finding)
        text = f"{step.message}, at {shown_path(step.path)}:{step.start.row}" if step else own.meaning
        first, *rest = self._wrapped(f"{finding.impact}: it {text}")
        yield style(finding.impact, fg=own.colour, bold=True) + first.removeprefix(finding.impact)
        yield from rest
        if step and (step.path, step.start.row) != (hazard.path, hazard.start.row):
            yield from quotation(step, self._context.sources, own.colour)

    def _refusal(self, group: Sequence[Finding]) -> list[str]:
        names = _names(each for each in group if each.is_refused)
        return self._wrapped(f"refuses this in {names}, which fails the task whatever the impact") if names else []

    def _patches(self, group: Sequence[Finding]) -> list[str]:
        patches = " or ".join(dict.fromkeys(f"`{each.patch}`" for each in group if each.patch))
        where = "" if all(each.patch for each in group) else ", where it says so below"
        return self._wrapped(f"only histories from before the patch {patches} reach this{where}") if patches else []

    def _workflows(self, group: Sequence[Finding]) -> Iterator[str]:
        """Lists the place of every finding, since a comment there silences it."""
        rows: dict[tuple[str, str, str], list[Finding]] = {}
        for finding in group:
            if len(finding.trace) > 1:  # A lone step is the hazard, and names no workflow.
                rows.setdefault((_workflow(finding), finding.path, label(finding)), []).append(finding)
            for name, impact in finding.others:
                other = replace(finding, impact=impact, is_refused=False)
                rows.setdefault((name, other.path, label(other)), []).append(other)
        differ = len({tag for _, _, tag in rows}) > 1
        for (name, _, tag), (first, *others) in rows.items():
            places = ", ".join([place(first), *(f"{each.row}:{each.start.column}" for each in others)])
            lead = f"{name} [{tag}]" if differ else name
            line, *rest = self._wrapped(f"{lead} at {places}", hanging="  ")
            line = line.replace(f"[{tag}]", style(f"[{tag}]", fg=level(first).colour), 1)
            yield from (style(name, bold=True) + line.removeprefix(name), *rest)

    def _help(self, finding: Finding) -> list[str]:
        if not finding.help:
            return []
        lines = []
        for line in finding.help.split("\n"):
            is_prose = line and not line.startswith(" ")
            lines += self._wrapped(line, _PROSE_WIDTH) if is_prose else [printable(line)]
        if len(lines) > _LONGEST_REPEATED_HELP and finding.help in self._first_with_help:
            return [f"as above, for {self._first_with_help[finding.help]}"]
        self._first_with_help[finding.help] = place(_hazard(finding))
        return lines

    def _fix(self, finding: Finding) -> list[str]:
        fix = finding.fix
        if not fix:
            return []
        conditions = ["unsafe"] if fix.applicability == "unsafe" else []
        if fix.path != _hazard(finding).path:
            conditions.append(f"in {shown_path(fix.path)}")
        return self._wrapped(fix.message + (f" ({', '.join(conditions)})" if conditions else ""))

    def _wrapped(self, text: str, widest: int = sys.maxsize, hanging: str = "") -> list[str]:
        width = min(self._width, widest)
        return wrap(printable(text), width, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False)


def _replay_command(finding: Finding) -> list[str]:
    """An interceptor cannot run by itself, and an edit that breaks open runs shows only against their histories."""
    name = _workflow(finding) if finding.trace and finding.trace[0].message.endswith(" is a workflow") else ""
    if not name.isidentifier() or finding.code >= "DET5":
        return []
    return [f"To see it happen: determinism-lint replay {shlex.quote(f'{shown_path(finding.trace[0].path)}:{name}')}"]


def _workflow(finding: Finding) -> str:
    """A trace's first step opens with the class's name."""
    message = finding.trace[0].message
    return printable(name[1] if (name := re.match("`([^`]+)`", message)) else message)


def _names(findings: Iterable[Finding]) -> str:
    return ", ".join(dict.fromkeys(f"`{_workflow(each)}`" for each in findings))


def _steps(steps: Sequence[Step]) -> list[str]:
    hidden = len(steps) - _MOST_STEPS
    half = _MOST_STEPS // 2
    shown = [*steps[:half], *steps[-half:]] if hidden > 1 else steps
    width = max((len(place(step)) for step in shown), default=0)
    lines = [f"{style(place(step).ljust(width), dim=True)}  {printable(step.message)}" for step in shown]
    if hidden > 1:
        lines.insert(half, f"... {hidden:,} more, which `--output-format json` lists")
    return lines


def _labelled(name: str, lines: Iterable[str]) -> Iterator[str]:
    for index, line in enumerate(lines):
        lead = " " * _LABEL_WIDTH if index else style(f"{name}:".ljust(_LABEL_WIDTH), fg="cyan", bold=True)
        yield (lead + line).rstrip()
