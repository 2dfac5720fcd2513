"""Finds, by its text alone, where a file may use a name."""

import re
from collections import defaultdict

from determinism_lint.syntax.masking import STRING_OR_COMMENT

_LISTING = re.compile(r"\n(?:[ \t]*from +[\w.]+ +import +(?:\([^)]*\)|.*)|__all__[^\])]*)")
_DOTTED_STRING = re.compile(r"""["'][\w.:]+["']""")
# Searching once for each name is quicker, until there are this many.
NAMES_BEFORE_INDEXING = 40


class Mentions:
    """Definitions, plain imports, comments and prose do not count. `patch("app.stamp")` and f-strings do."""

    def __init__(self, text: str) -> None:
        self._text = text
        code = _LISTING.sub(_hide_listing, "\n" + STRING_OR_COMMENT.sub(self._hide_prose, text))
        self._code = code[1:]
        self._searches = 0
        self._index: dict[str, list[int]] = defaultdict(list)

    def of(self, name: str, is_attribute: bool) -> list[int]:
        code = self._code
        if is_attribute:
            return [at for at in self._offsets(name) if code.endswith((".", '"', "'"), 0, at)]
        return [at for at in self._offsets(name) if not code.endswith(("def ", "class "), 0, at)]

    def _offsets(self, name: str) -> list[int]:
        self._searches += 1
        if self._searches < NAMES_BEFORE_INDEXING:
            return [match.start() for match in re.finditer(rf"{name}\b(?<!\w{name})", self._code)]
        if not self._index:
            for word in re.finditer(r"\w+", self._code):
                self._index[word[0]].append(word.start())
        return self._index[name]

    def _hide_prose(self, match: re.Match[str]) -> str:
        token = match[0]
        is_formatted = "{" in token and "f" in self._text[max(match.start() - 2, 0) : match.start()].lower()
        return token if token[0] != "#" and (is_formatted or _DOTTED_STRING.fullmatch(token)) else " " * len(token)


def _hide_listing(match: re.Match[str]) -> str:
    """A name that is imported under another one is used in ways that a search does not find."""
    return re.sub(r"\w+\b(?! +as\b)", lambda word: " " * len(word[0]), match[0])
