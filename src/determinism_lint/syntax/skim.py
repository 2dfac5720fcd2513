"""Cuts a module or a class body into its statements without parsing it, since a workflow reaches few of them."""

import re
from functools import cache, lru_cache

from msgspec import Struct

_FIRST_LINE = re.compile(r"\n\f*([ \t]*)\S")
_DEFINITION = re.compile(r"(?:async\s+)?(def|class)[\s\\]+(\w+)")
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_ASSIGNED = re.compile(r"\s*(\w+)\s*(?::|[-+|]?=(?!\s*\w+\s*=))")
_WORD = re.compile(r"\w+")
_ONE_KIND_OF_BRACKET = str.maketrans("[{]}", "(())")
_BRACKET_OR_COLON = re.compile(r"[()\[\]{}:]")


class Piece(Struct, gc=False):
    """It is one statement, from the start of its first line."""

    start: int
    end: int
    keyword: str = ""
    """It is `def` or `class` for a definition."""
    name: str = ""
    name_start: int = 0
    is_decorated: bool = False


@lru_cache(maxsize=16)  # A text is skimmed to compare it, to analyse it, and to compare the next with it.
def skim(code: str, start: int = 0, end: int | None = None) -> list[Piece]:
    """Returns the statements that begin in the range. `code` is masked, and has a line feed put in front."""
    end = len(code) if end is None else end
    first = _FIRST_LINE.search(code, start, end)
    if not first:
        return []
    pieces: list[Piece] = []
    depth, position = 0, start
    brackets = code[start:end].translate(_ONE_KIND_OF_BRACKET)
    for line in _line_at(len(first[1])).finditer(code, start, end):
        stretch = position - start, line.start() - start
        depth += brackets.count("(", *stretch) - brackets.count(")", *stretch)
        position, word = line.start(), line.end() - 1
        if depth > 0 or code[position - 1] == "\\" or (pieces and _CLAUSE.match(code, word)):
            continue
        if not (pieces and pieces[-1].is_decorated and not pieces[-1].keyword):
            pieces.append(Piece(position, position, is_decorated=code[word] == "@"))
        if definition := _DEFINITION.match(code, word):
            pieces[-1].keyword, pieces[-1].name = definition.group(1, 2)
            pieces[-1].name_start = definition.start(2) - 1
    for piece, limit in zip(pieces, [*(each.start for each in pieces[1:]), end], strict=False):
        piece.end = piece.start + len(code[piece.start + 1 : limit].rstrip())
    return pieces


def head_end(code: str, piece: Piece) -> int:
    """Returns where the colon that opens a definition's body ends."""
    depth = 0
    for token in _BRACKET_OR_COLON.finditer(code, piece.name_start + 1, piece.end + 1):
        if token[0] == ":" and depth == 0:
            return token.start()
        depth += (token[0] in "([{") - (token[0] in ")]}")
    return piece.end


def members(code: str, piece: Piece) -> list[Piece]:
    """Returns a class's statements. A body on the line of the head has none that could be parsed apart."""
    end = head_end(code, piece)
    return skim(code, end, piece.end + 1) if ends_line(code, end) else []


def ends_line(code: str, offset: int) -> bool:
    return not code[offset + 1 : code.find("\n", offset)].strip()


def possible_names(code: str, piece: Piece) -> set[str]:
    """Returns all the names that the statement binds, and maybe more."""
    if piece.keyword:
        return {piece.name}
    text = code[piece.start + 1 : piece.end + 1]
    if (assigned := _ASSIGNED.match(text)) and assigned[1] not in ("try", "else") and ";" not in text:
        return {assigned[1]}
    return {*_WORD.findall(text), *(["*"] if "import *" in text or "import*" in text else [])}


@cache
def _line_at(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n\f*+[ \t]{{0,{indent}}}+[^\s)\]}}]")
