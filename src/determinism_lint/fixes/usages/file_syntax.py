"""Gives a file's syntax, of which only the statements that a fix asks about are parsed."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec.structs import astuple, replace

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.ir.files import File
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import NameBinding, bindings_in
from determinism_lint.syntax.nodes import Block
from determinism_lint.syntax.skim import Piece, head_end, members

ANYWHERE = "{}"
_FORMATTED = re.compile(r"(?i:[ft]r?|r[ft])$")
_NO_PROSE = re.compile(r"""["'](?:[\w.:\[\]|]|, | \| )+["']""")
_DEFINITIONS = nodes.FunctionDef, nodes.ClassDef
_STRING = re.compile(r"\$*")


class FileSyntax:
    def __init__(self, file: File) -> None:
        self.file = file
        self.module = file.module
        self.path = file.path
        self.text = file.text
        self._parsed: dict[tuple[int, int], Block] = {}
        self._members: dict[int, list[Piece]] = {}
        self._bindings: dict[str, list[NameBinding]] = {}
        self._locals: dict[nodes.FunctionDef, dict[str, list[NameBinding]]] = {}
        self._local_imports: dict[nodes.FunctionDef, list[nodes.Import]] = {}

    @cached_property
    def pieces(self) -> list[Piece]:
        return [unit.piece for unit in self.file.body.units]

    def statements(self, piece: Piece, offset: int = 0) -> Block:
        """Parses a piece. For a class, it parses only the head and the member at the offset."""
        if piece.start not in self._members:
            self._members[piece.start] = members(self.file.code, piece) if piece.keyword == "class" else []
        if not self._members[piece.start]:
            return self._parse(piece.start, piece.end)
        member = _piece_at(self._members[piece.start], offset)
        body = self.statements(member, offset) if member else ()
        heads = self._parse(piece.start, head_end(self.file.code, piece), " pass")
        return tuple([replace(each, end=piece.end, body=body) for each in heads if isinstance(each, nodes.ClassDef)])

    def enclosing(self, start: int, end: int) -> list[nodes.Node]:
        piece = _piece_at(self.pieces, start)
        return nodes.enclosing(nodes.Summary(self.statements(piece, start), ()), start, end) if piece else []

    @cached_property
    def plain_statements(self) -> Block:
        """Lists the statements before the first class that are not definitions."""
        first = next((at for at, piece in enumerate(self.pieces) if piece.keyword == "class"), len(self.pieces))
        return tuple([each for piece in self.pieces[:first] if not piece.keyword for each in self.statements(piece)])

    @cached_property
    def imports(self) -> list[nodes.Import]:
        """Lists the imports that run when the module is imported, in order."""
        units = [unit for unit in self.file.body.units if not unit.piece.keyword and unit.mentions("import")]
        found = nodes.walk([each for unit in units for each in self.statements(unit.piece)])
        return sorted([each for each in found if isinstance(each, nodes.Import)], key=lambda each: each.start)

    def bindings(self, name: str) -> list[NameBinding]:
        if name not in self._bindings:
            units = self.file.body.binding(name)
            body = tuple([each for unit in units for each in self.statements(unit.piece)])
            self._bindings[name] = bindings_in(body).get(name, [])
        return self._bindings[name]

    def locals_of(self, function: nodes.FunctionDef) -> dict[str, list[NameBinding]]:
        if function not in self._locals:
            self._locals[function] = bindings_in(function.body)
        return self._locals[function]

    def imports_in(self, function: nodes.FunctionDef) -> list[nodes.Import]:
        if function not in self._local_imports:
            self._local_imports[function] = [each for each in function.body if isinstance(each, nodes.Import)]
        return self._local_imports[function]

    @cached_property
    def stars(self) -> list[nodes.Import]:
        return [each for each in self.imports if each.aliases[0].name == "*"] if self.file.body.binding("*") else []

    def offsets(self, word: str, pattern: str = ANYWHERE, within: nodes.Node | None = None) -> Iterator[int]:
        """Yields where the word stands outside comments and prose. `pattern` has `{}` in its place."""
        if word not in self.text:
            return
        search = re.compile(pattern.replace("{}", rf"(?P<word>{word})\b(?<!\w{word})"))
        for match in search.finditer(self.text, *((within.start, within.end) if within else ())):
            at = match.start("word")
            mask = self.file.code[at + 1]
            if mask != " " and (mask != "$" or self.is_example(at) or self._may_be_code(at)):
                yield at

    def is_example(self, offset: int) -> bool:
        """Tells whether the offset is on a line of a doctest."""
        line = self.text[self.line_start(offset) : offset]
        return self.file.code[offset + 1] == "$" and line.lstrip("\"' \t").startswith((">>> ", "... "))

    def comments(self, start: int, end: int) -> list[int]:
        """Returns where each comment in the range starts."""
        found = []
        while (start := self.text.find("#", start, end)) >= 0:
            if self.file.code[start + 1] == " ":
                found.append(start)
                start = self.line_end(start)
            else:
                start += 1
        return found

    def text_of(self, node: nodes.Node) -> str:
        return self.text[node.start : node.end]

    def on_one_line(self, node: nodes.Node) -> str:
        """Returns an annotation without the line breaks and comments in it."""
        text = self.text_of(node)
        return ast.unparse(ast.parse(f"({text})")) if "\n" in text else text

    def has_outside_comments(self, text: str) -> bool:
        found = re.finditer(re.escape(text), self.text)
        return any(self.file.code[each.start() + 1] != " " for each in found)

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        return self.text.find("\n", offset) + 1 or len(self.text)

    def above_comments(self, offset: int) -> int:
        """A comment right above a definition belongs to it, unless it heads the file."""
        start = at = self.line_start(offset)
        while at and self.text[self.line_start(at - 1)] == "#":
            at = self.line_start(at - 1)
        return at or start

    def _may_be_code(self, offset: int) -> bool:
        """Tells whether a word in a string is in a field of an f-string, or the string may be a name or a type."""
        code, start = self.file.code, offset
        while code[start] == "$":
            start -= 1
        if _FORMATTED.search(self.text, max(start - 2, 0), start):
            return self.text.count("{", start, offset) > self.text.count("}", start, offset)
        token = _STRING.match(code, start + 1)
        return token is not None and _NO_PROSE.fullmatch(self.text, start, token.end() - 1) is not None

    def _parse(self, start: int, end: int, filler: str = "") -> Block:
        if (start, end) not in self._parsed:
            try:
                body = self.module.statements(self.text[start:end] + filler)
                self._parsed[start, end] = _shifted(body, start)
            except UnreadableSourceError:  # The file is broken, or the skim misjudged where the statement ends.
                path = nodes.enclosing(self.module.summary, end - 1, end)
                found = [each for each in path if each.start >= start and isinstance(each, nodes.Statement)]
                self._parsed[start, end] = tuple(found[:1])
        return self._parsed[start, end]


def _piece_at(pieces: list[Piece], offset: int) -> Piece | None:
    after = bisect_right(pieces, offset, key=lambda piece: piece.start)
    return pieces[after - 1] if after and offset < pieces[after - 1].end else None


def _shifted(parts: tuple[Any, ...], by: int) -> Any:
    moved = [*parts]
    for at, part in enumerate(parts):
        if isinstance(part, nodes.Node):
            node = moved[at] = type(part)(part.start + by, part.end + by, *_shifted(astuple(part)[2:], by))
            if isinstance(node, _DEFINITIONS):
                node.name_start += by
        elif part and type(part) is tuple:
            moved[at] = _shifted(part, by)
    return tuple(moved)
