"""Records what the analysis has asked about a file. An edit that touches none of it changes no result."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct
from msgspec.structs import astuple

_WORD = re.compile(r"\w")
_compiled = cache(re.compile)


class Mention(Struct, frozen=True, array_like=True, gc=False):
    """It is a word in code, with the patterns of what comes after it and, on its line, before it."""

    word: str
    after: str = r"\b"
    before: str = ".*"

    def fits(self, code: str, at: int) -> bool:
        """Tells whether the patterns match around an offset at which the word stands."""
        is_followed = _compiled(self.after).match(code, at + len(self.word))
        return bool(is_followed and _compiled(self.before).fullmatch(code, code.rfind("\n", 0, at) + 1, at))

    def is_in(self, code: str, start: int, end: int) -> bool:
        return any(self.fits(code, at) for at in occurrences(self.word, code, start, end))


def occurrences(word: str, code: str, start: int, end: int) -> Iterator[int]:
    """Yields the offsets at which a name starts with the word."""
    at = start - 1
    while (at := code.find(word, at + 1, end)) >= 0:
        if not _WORD.match(code, at - 1, at):
            yield at


class ReadSet(Struct, array_like=True):
    names: set[str] = set()
    """The analysis looked these names up at the top of the module."""
    has_listed: bool = False
    """It went through all the statements there."""
    bodies: set[str] = set()
    """It read the bodies of these functions, which are named from the top of the module."""
    mentions: set[Mention] = set()
    patterns: set[str] = set()
    """It searched statements for these, and for the mentions."""
    words: set[str] = set()
    """It searched the file as a whole for these."""

    def __or__(self, other: "ReadSet") -> "ReadSet":
        return ReadSet(*[own | theirs for own, theirs in zip(astuple(self), astuple(other), strict=True)])

    def searches_in(self, text: str, code: str, start: int) -> set[str | Mention]:
        """Returns the patterns and mentions that are found. `code` is the text without its comments and strings."""
        found = {own for own in self.patterns if any(_compiled(own).search(each, start) for each in (text, code))}
        return {*found, *(mention for mention in self.mentions if mention.is_in(code, start, len(code)))}
