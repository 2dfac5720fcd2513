"""Shows a few lines of source with a range underlined."""

from unicodedata import combining, east_asian_width

from click import style

from determinism_lint.findings import Finding, Step
from determinism_lint.reports.context import Sources
from determinism_lint.reports.text import place, printable

_LONGEST_LINE = 140
_LEAD_IN = 40


def snippet(where: Finding | Step, sources: Sources, colour: str, context_rows: int) -> list[str]:
    """Returns the place, and its line with `context_rows` lines on each side."""
    row = where.start.row
    margin = len(str(row + 1))
    lines = [f"{' ' * margin}{style('-->', fg='blue', bold=True)} {place(where)}"]
    if sources.line(where.path, row).strip():
        rows = range(row - context_rows, row + context_rows + 1)
        lines += [_gutter("", margin), *_rows(where, sources, colour, rows, margin, dedent=0)]
    return lines


def quotation(where: Step, sources: Sources, colour: str) -> list[str]:
    """Returns the step's line alone, without its indentation."""
    row = where.start.row
    line = sources.line(where.path, row)
    dedent = min(len(line) - len(line.lstrip()), where.start.column - 1)
    return _rows(where, sources, colour, range(row, row + 1), len(str(row)), dedent) if line.strip() else []


def _rows(where: Finding | Step, sources: Sources, colour: str, rows: range, margin: int, dedent: int) -> list[str]:
    row = where.start.row
    line = sources.line(where.path, row)[dedent:]
    start = where.start.column - 1 - dedent
    end = where.end.column - 1 - dedent if where.end.row == row else len(line)
    skipped = max(0, start - _LEAD_IN) if end > _LONGEST_LINE else 0
    indent = _width(_excerpt(line[:start], skipped))
    length = _width(_excerpt(line[:end], skipped)) - indent
    lines = []
    for number in rows:
        if text := _excerpt(sources.line(where.path, number)[dedent:], skipped).rstrip():
            lines.append(f"{_gutter(number, margin)} {text}")
        if number == row:
            lines.append(f"{_gutter('', margin)} {' ' * indent}{style('^' * max(1, length), fg=colour, bold=True)}")
    return lines


def _gutter(label: object, margin: int) -> str:
    return style(f"{label:>{margin}} |", fg="blue", bold=True)


def _excerpt(line: str, skipped: int) -> str:
    stop = skipped + _LONGEST_LINE
    text = printable(line[skipped:stop].replace("\t", "    "))
    return ("..." if skipped and line else "") + text + ("..." if len(line) > stop else "")


def _width(text: str) -> int:
    """Returns how many columns of a terminal the text takes."""
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text if not combining(char))
