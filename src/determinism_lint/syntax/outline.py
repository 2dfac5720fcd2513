"""Leaves the bodies of a helper's functions and classes unparsed, since a workflow reaches few of them."""

import re
from functools import cache

from determinism_lint.syntax.masking import masked

SHORTEST_DEFERRED = 80
_DEFINITION = re.compile(r"\n([ \t]*)(?:async +def|def|class) +(\w)")
_BRACKET_OR_COLON = re.compile(r"[()\[\]{}:]")


def outline(text: str, position: int = 0) -> tuple[str, tuple[int, ...]]:
    """Text in which each long body after `position` is a string of its length, and where their names start."""
    code = "\n" + masked(text)
    pieces, deferred = [], []
    kept = 0

    while definition := _DEFINITION.search(code, position):
        start = _body_start(code, definition.end())
        position = end = _body_end(code, start, len(definition[1]))
        if end - start >= SHORTEST_DEFERRED:
            pieces += [text[kept : start - 1], '"', "_" * (end - start - 2), '"']
            deferred.append(definition.start(2) - 1)
            kept = end - 1
    return "".join([*pieces, text[kept:]]), tuple(deferred)


def _body_start(code: str, position: int) -> int:
    depth = 0
    for token in _BRACKET_OR_COLON.finditer(code, position):
        if token[0] == ":" and depth == 0:
            return token.end()
        depth += (token[0] in "([{") - (token[0] in ")]}")
    return len(code)


def _body_end(code: str, start: int, indent: int) -> int:
    depth, position = 0, start
    for line in _line_outside(indent).finditer(code, start):
        stretch = code[position : line.start()]
        depth += sum(map(stretch.count, "([{")) - sum(map(stretch.count, ")]}"))
        position = line.start()
        if depth <= 0 and code[position - 1] != "\\":
            break
    else:
        position = len(code)
    return start + len(code[start:position].rstrip())


@cache
def _line_outside(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]{{0,{indent}}}\S")
