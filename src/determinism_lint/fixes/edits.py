"""Holds edits as data, and applies them so that every other byte stays."""

import re

from msgspec import Struct

from determinism_lint.findings import Edit
from determinism_lint.fixes.usages.file_syntax import FileSyntax

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")


class Splice(Struct, frozen=True, order=True):
    start: int
    end: int
    content: str


class Replacement(Struct, frozen=True):
    """It holds the edits that fix one hazard."""

    syntax: FileSyntax
    splices: tuple[Splice, ...]
    imports: tuple[str, ...]
    title: str
    is_exclusive: bool = False
    """It changes the top of its file too, so a pass takes no other there."""

    @property
    def width(self) -> int:
        return self.splices[0].end - self.splices[0].start if self.is_exclusive else 0


class Selection:
    """It holds the replacements of one pass, none of which touches another."""

    def __init__(self) -> None:
        self.by_file: dict[FileSyntax, list[Replacement]] = {}
        self._chosen: set[Replacement] = set()
        self._taken: set[tuple[FileSyntax, int]] = set()

    def add(self, group: tuple[Replacement, ...]) -> bool:
        new = [each for each in group if each not in self._chosen]
        offsets = {
            (each.syntax, at) for each in new for splice in each.splices for at in range(splice.start, splice.end + 1)
        }
        conflicts = any(
            self.by_file[each.syntax][0].is_exclusive or each.is_exclusive
            for each in new
            if each.syntax in self.by_file
        )
        if conflicts or not self._taken.isdisjoint(offsets):
            return False
        self._taken |= offsets
        self._chosen.update(new)
        for each in new:
            self.by_file.setdefault(each.syntax, []).append(each)
        return True


def as_edits(syntax: FileSyntax, splices: list[Splice]) -> list[Edit]:
    position = syntax.module.source.position
    return [Edit(position(each.start), position(each.end), each.content) for each in sorted(splices)]


def apply(text: str, edits: list[Edit]) -> str:
    """`text` has the file's own line ends, and new lines get those of their neighbours."""
    starts = [line.start() for line in _LINE.finditer(text, 1 if text.startswith("\ufeff") else 0)]
    pieces, kept = [], 0
    for edit in sorted(edits):
        start, end = (starts[each.row - 1] + each.column - 1 for each in (edit.start, edit.end))
        line_end = _line_end(text, start) or _line_end(text, 0) or "\n"
        pieces += [text[kept:start], edit.content.replace("\n", line_end)]
        kept = end
    return "".join([*pieces, text[kept:]])


def _line_end(text: str, offset: int) -> str:
    found = re.compile(r"\r\n|\r|\n").search(text, offset)
    return found[0] if found else ""
