"""A few lines of source with a stretch underlined."""

from unicodedata import combining, east_asian_width

from click import style

from determinism_lint.findings import Finding, Step
from determinism_lint.reports.context import Sources
from determinism_lint.reports.text import place, printable

_LONGEST_LINE = 140
_LEAD_IN = 40


def code_frame(where: Finding | Step, sources: Sources, *, margin: int, context_rows: int) -> list[str]:
    """`margin` is the width of the row numbers, so that the frames of one finding line up."""

    def gutter(label: object = "") -> str:
        return style(f"{label:>{margin}} |", fg="blue", bold=True)

    row = where.start.row
    lines = [f"{' ' * margin}{style('-->', fg='blue', bold=True)} {place(where)}"]
    line = sources.line(where.path, row)
    if not line.strip():
        return lines
    start = where.start.column - 1
    end = where.end.column - 1 if where.end.row == row else len(line)
    skipped = max(0, start - _LEAD_IN) if end > _LONGEST_LINE else 0
    indent = _width(_excerpt(line[:start], skipped))
    length = _width(_excerpt(line[:end], skipped)) - indent
    lines.append(gutter())
    for number in range(row - context_rows, row + context_rows + 1):
        if text := _excerpt(sources.line(where.path, number), skipped).rstrip():
            lines.append(f"{gutter(number)} {text}")
        if number == row:
            lines.append(f"{gutter()} {' ' * indent}{style('^' * max(1, length), fg='red', bold=True)}")
    return lines


def _excerpt(line: str, skipped: int) -> str:
    stop = skipped + _LONGEST_LINE
    text = printable(line[skipped:stop].replace("\t", "    "))
    return ("..." if skipped and line else "") + text + ("..." if len(line) > stop else "")


def _width(text: str) -> int:
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)
