"""A file as statements, each parsed and lowered when, and as far as, it is needed."""

from __future__ import annotations

import ast
import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, partial

from msgspec import Struct

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.graph.model import Graph, Op
from determinism_lint.project.modules import Module
from determinism_lint.syntax import nodes
from determinism_lint.syntax.limits import MAX_CHARACTERS
from determinism_lint.syntax.masking import masked
from determinism_lint.syntax.skim import Piece, head_end, skim

# Below this length, parsing a definition in parts costs more than it saves.
SHORTEST_DIVIDED = 400
# A fix may need the syntax of a function too. Below this length, keeping it costs more than parsing again.
SHORTEST_KEPT_FOR_FIXES = 8_000
_ASSIGNED = re.compile(r"\s*(\w+)\s*(?::|[-+|]?=(?!\s*\w+\s*=))")
_WORD = re.compile(r"\w+")
_WORD_END = re.compile(r"\b")
_BROKEN = Graph("statement", 0, 0, ops=[Op("entry", 0, 0, 0)])


class Site(Struct, frozen=True, gc=False):
    file: File
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]


class File:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.path = module.path
        self.text = module.source.text
        self.is_broken = bool(module.error)
        if len(self.text) > MAX_CHARACTERS:
            self.text, self.is_broken = "", module.summary is not None

    def __repr__(self) -> str:
        return self.path

    @cached_property
    def code(self) -> str:
        """The text without strings and comments, one place to the right."""
        return "\n" + masked(self.text)

    @cached_property
    def body(self) -> Body:
        return Body([Unit(self, piece, None) for piece in skim(self.code)])

    @cached_property
    def top(self) -> Code:
        """A place from which the module's names can be looked up."""
        return Code(Graph("statement", 0, 0), self, 0, None)

    def lower(self, piece: Piece, text: str) -> tuple[Graph, int]:
        """With the offset that its positions count from."""
        try:
            return lowered_text(self, text), piece.start
        except UnreadableSourceError:
            from determinism_lint.graph.lowering import lower

            # Either the file is broken, or the skim misjudged where the statement ends.
            at = piece.name_start or piece.start + len(text) - len(text.lstrip())
            found = [each for each in nodes.enclosing(self.module.summary, at, at + 1) if each.start >= piece.start]
            self.is_broken = bool(self.module.error)
            return lower(found[:1]) if found else _BROKEN, 0

    def check_syntax(self) -> None:
        """Of all that no workflow reached, too. Python's parser is much the quicker, and LibCST has the last word."""
        for unit in self.body.unread():
            text = self.text[unit.piece.start : unit.piece.end]
            if not self.is_broken and not self.module.store.fetch(self.path, text, bool, _is_plainly_valid):
                self.lower(unit.piece, text)


class Code:
    """A graph at its place in a file."""

    __slots__ = ("_body", "_children", "_complete", "base", "file", "graph", "ops", "outer", "unit")

    def __init__(self, graph: Graph, file: File, base: int, outer: Code | None, unit: Unit | None = None) -> None:
        self.graph = graph
        self.ops = graph.ops
        self.file = file
        self.base = base
        self.outer = outer
        self.unit = unit
        """Set where only the head of a definition was read."""
        self._children: dict[int, Code] = {}
        self._complete: Code | None = None
        self._body: Body | None = None

    def __repr__(self) -> str:
        return f"{self.file.path}:{self.base + self.graph.start}"

    @property
    def is_broken(self) -> bool:
        return self.graph is _BROKEN

    def site(self, index: int) -> Site:
        op = self.ops[index]
        return Site(self.file, self.base + op.start, self.base + op.end)

    @property
    def name_site(self) -> Site:
        start = self.base + self.graph.name_start
        return Site(self.file, start, start + len(self.graph.name or "lambda"))

    @property
    def whole_site(self) -> Site:
        end = self.unit.piece.end if self.unit else self.base + self.graph.end
        return Site(self.file, self.base + self.graph.start, end)

    def child(self, number: int) -> Code:
        if number not in self._children:
            graph = self.graph.children[number]
            is_own = self.unit and self.graph.kind == "statement" and number == self._defined_child()
            self._children[number] = Code(graph, self.file, self.base, self, self.unit if is_own else None)
        return self._children[number]

    @property
    def complete(self) -> Code:
        """A function with its body."""
        if self._complete is None:
            self._complete = self
            if unit := self.unit:
                unit.is_read = True
                statement = Code(*unit.lowered(unit.piece.end), self.outer and self.outer.outer)
                self._complete = statement if statement.is_broken else statement.child(statement._defined_child())
        return self._complete

    @property
    def known_complete(self) -> Code:
        """As `complete`, but it parses nothing."""
        return self._complete or self

    @property
    def body(self) -> Body:
        """Of a class."""
        if self._body is None:
            if self.unit:
                pieces = skim(self.file.code, head_end(self.file.code, self.unit.piece), self.unit.piece.end + 1)
                self._body = self.unit.members = Body([Unit(self.file, piece, self) for piece in pieces])
            else:
                self._body = Body([Unit.of(self.child(at)) for at in range(len(self.graph.children))])
        return self._body

    def _defined_child(self) -> int:
        """Lambdas in defaults and decorators have no name."""
        return next(at for at, graph in enumerate(self.graph.children) if graph.name)


class Unit:
    """One statement of a module or a class."""

    def __init__(self, file: File, piece: Piece, outer: Code | None) -> None:
        self.file = file
        self.piece = piece
        self.outer = outer
        self.is_read = False
        self.members: Body | None = None

    @staticmethod
    def of(code: Code) -> Unit:
        piece = Piece(code.base + code.graph.start, code.base + code.graph.end)
        definition = next((each for each in code.graph.children if each.name), None)
        if definition and code.graph.is_certain:
            piece.keyword, piece.name = "def" if definition.kind == "function" else "class", definition.name
            piece.is_decorated = bool(definition.decorators)
        unit = Unit(code.file, piece, code.outer)
        unit.code, unit.is_read = code, True
        return unit

    @cached_property
    def code(self) -> Code:
        """A decorated function may be an activity, and a class has members that nothing uses: those wait."""
        piece = self.piece
        if piece.end - piece.start >= SHORTEST_DIVIDED and (piece.keyword == "class" or piece.is_decorated):
            end = head_end(self.file.code, piece)
            if piece.keyword and not self.file.code[end + 1 : self.file.code.find("\n", end)].strip():
                graph, file, base = self.lowered(end, " pass")
                return Code(graph, file, base, self.outer, self if base == piece.start else None)
        self.is_read = True
        return Code(*self.lowered(piece.end), self.outer)

    def lowered(self, end: int, filler: str = "") -> tuple[Graph, File, int]:
        graph, base = self.file.lower(self.piece, self.file.text[self.piece.start : end] + filler)
        return graph, self.file, base

    @property
    def masked(self) -> str:
        return self.file.code[self.piece.start + 1 : self.piece.end + 1]

    @property
    def decorators(self) -> str:
        """As text without strings, by which to choose what to parse."""
        return self.masked.partition("def ")[0] if self.piece.is_decorated else ""

    @property
    def definition(self) -> Code:
        """Its function or class, if it has one."""
        code = self.code
        return next((code.child(at) for at, graph in enumerate(code.graph.children) if graph.name), code)

    def mentions(self, name: str, after: re.Pattern[str] = _WORD_END, before: re.Pattern[str] | None = None) -> bool:
        """Whether its code has the word, with such text after it and, on its line, before it."""
        return any(_mentions(self.file.code, self.piece.start, self.piece.end, name, after, before))

    def possible_names(self) -> set[str]:
        """All that it binds, and maybe more."""
        if self.piece.keyword:
            return {self.piece.name}
        text = self.masked
        if (assigned := _ASSIGNED.match(text)) and assigned[1] not in ("try", "else") and ";" not in text:
            return {assigned[1]}
        return {*_WORD.findall(text), *(["*"] if "import *" in text or "import*" in text else [])}


class Body:
    def __init__(self, units: list[Unit]) -> None:
        self.units = units

    @cached_property
    def candidates(self) -> dict[str, list[Unit]]:
        """By name, the statements that may bind it."""
        found: dict[str, list[Unit]] = {}
        for unit in self.units:
            for name in unit.possible_names():
                found.setdefault(name, []).append(unit)
        return found

    def mentioning(
        self, name: str, after: re.Pattern[str] = _WORD_END, before: re.Pattern[str] | None = None
    ) -> list[Unit]:
        """Those of which `Unit.mentions` is true, found in one pass."""
        if not (units := self.units):
            return []
        offsets = _mentions(units[0].file.code, units[0].piece.start, units[-1].piece.end, name, after, before)
        return list(
            dict.fromkeys([units[bisect_left(units, at, key=lambda each: each.piece.start) - 1] for at in offsets])
        )

    def unread(self) -> Iterator[Unit]:
        for unit in self.units:
            if unit.members:
                yield from unit.members.unread()
            elif not unit.is_read:
                yield unit


def _mentions(
    code: str, at: int, end: int, name: str, after: re.Pattern[str], before: re.Pattern[str] | None
) -> Iterator[int]:
    while (at := code.find(name, at + 1, end + 1)) >= 0:
        is_found = after.match(code, at + len(name)) and not _WORD.match(code, at - 1, at)
        if is_found and (before is None or before.fullmatch(code, code.rfind("\n", 0, at) + 1, at)):
            yield at


def lowered_text(file: File, text: str) -> Graph:
    return file.module.store.fetch(file.path, text, Graph, partial(_lower_text, file.module))


def _lower_text(module: Module, text: str) -> Graph:
    from determinism_lint.graph.lowering import lower
    from determinism_lint.syntax.parsing import summarise_statements

    return lower(module.statements(text) if len(text) >= SHORTEST_KEPT_FOR_FIXES else summarise_statements(text))


def _is_plainly_valid(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse("if 1:\n" * (text[:1] in " \t") + text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
