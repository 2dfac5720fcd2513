"""Compares two versions of a file statement by statement, without parsing either."""

from bisect import bisect_right
from difflib import SequenceMatcher
from itertools import zip_longest

from msgspec import Struct

from determinism_lint.source import Source
from determinism_lint.syntax.skim import Piece, head_end, members, possible_names, skim


class Passage(Struct, frozen=True):
    """It is a statement in one version, and is empty where that version has none."""

    text: str
    code: str
    """It is the text with strings and comments masked."""
    head: int = 0
    """This many characters at its start are the same in both versions."""


class ChangedStatements(Struct, frozen=True):
    before: Passage
    after: Passage
    function: str = ""
    """If only the body of a function differs, this is its name from the top of the module."""
    names: frozenset[str] = frozenset()
    """Otherwise, the bindings of these names of the module may differ."""


class Differences:
    def __init__(self, old: Source, new: Source) -> None:
        self.old, self.new = old, new
        self.changes: list[ChangedStatements] = []
        self._kept: list[tuple[int, int, int]] = []
        """These are the stretches of the old text that the new one has too, and how far each has moved."""
        self.class_ends: dict[int, int] = {}
        """It maps the old end to the new one, for each class whose members differ."""
        self._compare(skim(old.code), skim(new.code), ())

    def moved(self, start: int, end: int, *, as_a_whole: bool = False) -> tuple[int, int] | None:
        """Returns a span's new offsets, or None if an end of it, or with `as_a_whole` any line, has changed."""
        first, last = self._stretch_at(start), self._stretch_at(max(end - 1, start))
        if first is None or last is None or (as_a_whole and first != last):
            return None
        return start + first[2], end + last[2]

    def _stretch_at(self, offset: int) -> tuple[int, int, int] | None:
        after = bisect_right(self._kept, offset, key=lambda each: each[0])
        return self._kept[after - 1] if after and offset < self._kept[after - 1][1] else None

    def _compare(self, olds: list[Piece], news: list[Piece], classes: tuple[str, ...]) -> None:
        heads = [_head(self.old, each) for each in olds], [_head(self.new, each) for each in news]
        for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, *heads).get_opcodes():
            before, after = olds[old_start:old_end], news[new_start:new_end]
            if tag == "equal":
                for old, new, head in zip(before, after, heads[0][old_start:old_end], strict=True):
                    self._compare_bodies(old, new, len(head), classes)
            else:
                for gone, added in zip_longest(before, after):
                    self._replace(gone, added, classes)

    def _compare_bodies(self, old: Piece, new: Piece, head: int, classes: tuple[str, ...]) -> None:
        before, after = _passage(self.old, old, head), _passage(self.new, new, head)
        if before.text == after.text:
            self._kept.append((old.start, old.end, new.start - old.start))
        elif old.keyword == "def":
            self.changes.append(ChangedStatements(before, after, ".".join([*classes, old.name])))
            self._keep_ends(old.start, new.start, before.text, after.text)
        elif (olds := members(self.old.code, old)) and (news := members(self.new.code, new)):
            self._kept.append((old.start, old.start + head, new.start - old.start))
            self._compare(olds, news, (*classes, old.name))
            self.class_ends[old.end] = new.end
        else:
            self._replace(old, new, classes)

    def _replace(self, old: Piece | None, new: Piece | None, classes: tuple[str, ...]) -> None:
        before, after = _passage(self.old, old), _passage(self.new, new)
        bound = [possible_names(source.code, each) for source, each in ((self.old, old), (self.new, new)) if each]
        self.changes.append(ChangedStatements(before, after, names=frozenset(classes[:1]) or frozenset().union(*bound)))
        if old and new:
            self._keep_ends(old.start, new.start, before.text, after.text)

    def _keep_ends(self, old_start: int, new_start: int, before: str, after: str) -> None:
        """Notes the lines that are the same at the start and at the end."""
        olds, news = before.split("\n"), after.split("\n")
        first = _same_count(olds, news)
        last = _same_count(olds[first:][::-1], news[first:][::-1])
        lead, tail = len("\n".join(olds[:first])), len("\n".join(olds[len(olds) - last :]))
        old_end, new_end = old_start + len(before), new_start + len(after)
        self._kept.append((old_start, old_start + lead, new_start - old_start))
        self._kept.append((old_end - tail, old_end, new_end - old_end))


def _head(source: Source, piece: Piece) -> str:
    """Returns the head of a definition, or all of any other statement."""
    return source.text[piece.start : head_end(source.code, piece) if piece.keyword else piece.end]


def _passage(source: Source, piece: Piece | None, head: int = 0) -> Passage:
    start, end = (piece.start, piece.end) if piece else (0, 0)
    return Passage(source.text[start:end], source.code[start + 1 : end + 1], head)


def _same_count(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (own, theirs) in pairs if own != theirs), min(len(one), len(other)))
