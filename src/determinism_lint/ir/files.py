"""Holds a file as statements, each of which is parsed and lowered only when, and as far as, it is needed."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial

from msgspec import Struct

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.ir.model import Graph, Op
from determinism_lint.ir.read_set import Mention, ReadSet, occurrences
from determinism_lint.project.modules import Module
from determinism_lint.source import Source
from determinism_lint.syntax import nodes
from determinism_lint.syntax.limits import MAX_CHARACTERS
from determinism_lint.syntax.skim import Piece, ends_line, head_end, members, possible_names, skim
from determinism_lint.syntax.validity import is_plainly_valid

# Below this length, parsing a definition in parts costs more than it saves.
SHORTEST_DIVIDED = 400
# A fix may need the syntax of a function too. Below this length, keeping it costs more than parsing again.
SHORTEST_KEPT_FOR_FIXES = 8_000
_BROKEN = Graph("statement", 0, 0, ops=[Op("entry", 0, 0, 0)])


class Site(Struct, frozen=True, gc=False):
    file: File
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    def matches(self, pattern: str) -> bool:
        """Searches like `Unit.matches`, but in strings and comments too."""
        self.file.read_set.patterns.add(pattern)
        return re.compile(pattern).search(self.file.text, self.start, self.end) is not None

    def __repr__(self) -> str:
        return _spelled(self.file, self.start) + f"-{self.end}"


class File:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.path = module.path
        self.is_broken = bool(module.error)
        self.read_set = ReadSet()
        self._occurrences: dict[str, list[int]] = {}
        self._mentions: dict[Mention, list[int]] = {}
        self._source = module.source
        if len(self._source.text) > MAX_CHARACTERS:
            self._source, self.is_broken = Source(""), module.summary is not None
        self.text = self._source.text

    def __repr__(self) -> str:
        return self.path

    @property
    def code(self) -> str:
        return self._source.code

    def has(self, word: str) -> bool:
        self.read_set.words.add(word)
        return word in self.text

    def mentions(self, mention: Mention) -> list[int]:
        """Returns the offsets in `code` at which the mention stands."""
        if mention not in self._mentions:
            self.read_set.mentions.add(mention)
            if (word := mention.word) not in self._occurrences:
                found = occurrences(word, self.code, 0, len(self.code)) if word in self.text else ()
                self._occurrences[word] = list(found)
            self._mentions[mention] = [at for at in self._occurrences[word] if mention.fits(self.code, at)]
        return self._mentions[mention]

    @cached_property
    def body(self) -> Body:
        return Body(self, [Unit(self, piece, None) for piece in skim(self.code)], is_module=True)

    @cached_property
    def top(self) -> Code:
        """The module's names can be looked up from this place."""
        return Code(Graph("statement", 0, 0), self, 0, None)

    def lower(self, piece: Piece, text: str) -> tuple[Graph, int]:
        """Returns the graph, and the offset that its positions count from."""
        try:
            return lowered_text(self.module, text), piece.start
        except UnreadableSourceError:
            from determinism_lint.ir.lowering import lower

            # Either the file is broken, or the skim misjudged where the statement ends.
            at = piece.name_start or piece.start + len(text) - len(text.lstrip())
            found = [each for each in nodes.enclosing(self.module.summary, at, at + 1) if each.start >= piece.start]
            self.is_broken = bool(self.module.error)
            return lower(found[:1]) if found else _BROKEN, 0

    def check_syntax(self, pattern: str = "") -> None:
        """Checks the unread statements that have the pattern. Python's parser is quick, and LibCST decides."""
        for unit in self.body.unread():
            text = self.text[unit.piece.start : unit.piece.end]
            if pattern and not Site(self, unit.piece.start, unit.piece.end).matches(pattern):
                continue
            if not self.is_broken and not self.module.store.fetch(self.path, text, bool, is_plainly_valid):
                self.lower(unit.piece, text)


class Code:
    """It is a graph at its place in a file."""

    __slots__ = ("_body", "_children", "_complete", "base", "file", "graph", "ops", "outer", "unit")

    def __init__(self, graph: Graph, file: File, base: int, outer: Code | None, unit: Unit | None = None) -> None:
        self.graph = graph
        self.ops = graph.ops
        self.file = file
        self.base = base
        self.outer = outer
        self.unit = unit
        """It is set where only the head of a definition was read."""
        self._children: dict[int, Code] = {}
        self._complete: Code | None = None
        self._body: Body | None = None

    def __repr__(self) -> str:
        return _spelled(self.file, self.base + self.graph.start)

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
            is_own = self.graph.kind == "statement" and graph.name  # Lambdas in defaults and decorators have no name.
            self._children[number] = Code(graph, self.file, self.base, self, self.unit if is_own else None)
        return self._children[number]

    @property
    def outermost_function(self) -> str:
        """It is the dotted name, from the top of the module, of the outermost function around the code."""
        names: list[str] = []
        code: Code | None = self
        while code:
            if code.graph.kind != "statement":
                names = [code.graph.name, *(names if code.graph.kind == "class" else ())]
            code = code.outer
        return ".".join(names)

    @property
    def complete(self) -> Code:
        """It is the function with its body, which is parsed on first use."""
        self.file.read_set.bodies.add(self.outermost_function)
        return self.to_run

    @property
    def to_run(self) -> Code:
        """It is like `complete`, but leaves the read set alone, since each workflow notes for itself what it ran."""
        if self._complete is None:
            self._complete = self
            if unit := self.unit:
                unit.is_read = True
                statement = Code(*unit.lowered(unit.piece.end), self.outer and self.outer.outer)
                self._complete = statement.definition
        return self._complete

    @property
    def known_complete(self) -> Code:
        """It is like `complete`, but parses nothing."""
        return self._complete or self

    @property
    def body(self) -> Body:
        """It holds the statements of a class."""
        if self._body is None:
            if self.unit:
                pieces = members(self.file.code, self.unit.piece)
                self._body = self.unit.members = Body(self.file, [Unit(self.file, piece, self) for piece in pieces])
            else:
                self._body = Body(self.file, [Unit.of(self.child(at)) for at in range(len(self.graph.children))])
        return self._body

    @property
    def definition(self) -> Code:
        """It is the function or class that a statement defines, or else the statement itself."""
        return next((self.child(at) for at, graph in enumerate(self.graph.children) if graph.name), self)


class Unit:
    """It is one statement of a module or a class."""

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
            piece.name_start, piece.is_decorated = code.base + definition.name_start, bool(definition.decorators)
        unit = Unit(code.file, piece, code.outer)
        unit.code, unit.is_read = code, True
        return unit

    @cached_property
    def code(self) -> Code:
        """It has only the head of a long class or decorated function, since much of those is never reached."""
        piece = self.piece
        is_long = piece.keyword and piece.end - piece.start >= SHORTEST_DIVIDED
        may_wait = is_long and (piece.keyword == "class" or (piece.is_decorated and "workflow." not in self.decorators))
        if may_wait and ends_line(self.file.code, end := head_end(self.file.code, piece)):
            graph, file, base = self.lowered(end, " pass")
            return Code(graph, file, base, self.outer, self if base == piece.start else None)
        self.is_read = True
        return Code(*self.lowered(piece.end), self.outer)

    def lowered(self, end: int, filler: str = "") -> tuple[Graph, File, int]:
        graph, base = self.file.lower(self.piece, self.file.text[self.piece.start : end] + filler)
        return graph, self.file, base

    @property
    def masked(self) -> str:
        """It is the text without strings and comments. For a definition, use `mentions` or `matches`."""
        return self.file.code[self.piece.start + 1 : self.piece.end + 1]

    @property
    def head(self) -> str:
        """It is the text before a definition's body, without strings and comments."""
        return self.file.code[self.piece.start + 1 : head_end(self.file.code, self.piece) + 1]

    @property
    def decorators(self) -> str:
        """It is the text of the decorators without strings, by which to choose what to parse."""
        return self.file.code[self.piece.start + 1 : self.piece.name_start] if self.piece.is_decorated else ""

    @property
    def definition(self) -> Code:
        return self.code.definition

    def mentions(self, word: str) -> bool:
        self.file.read_set.mentions.add(mention := Mention(word))
        return mention.is_in(self.file.code, self.piece.start + 1, self.piece.end + 1)

    def matches(self, pattern: str, past: str = "") -> bool:
        """Tells whether the code has the pattern, after the first `past`."""
        self.file.read_set.patterns.add(pattern)
        code, end = self.file.code, self.piece.end + 1
        start = code.find(past, self.piece.start + 1, end)
        return start >= 0 and re.compile(pattern).search(code, start, end) is not None


class Body:
    def __init__(self, file: File, units: list[Unit], is_module: bool = False) -> None:
        self._file = file
        self._units = units
        # Whoever has looked up a class may know all of its members.
        self._read_sets = file.read_set if is_module else ReadSet()

    @property
    def units(self) -> list[Unit]:
        self._read_sets.has_listed = True
        return self._units

    @property
    def names(self) -> Collection[str]:
        """It holds all the names that the body binds, and maybe more."""
        self._read_sets.has_listed = True
        return self._by_name

    def binding(self, name: str) -> Sequence[Unit]:
        """Returns the statements that may bind the name."""
        self._read_sets.names.add(name)
        return self._by_name.get(name, ())

    @cached_property
    def _by_name(self) -> dict[str, list[Unit]]:
        found: dict[str, list[Unit]] = {}
        for unit in self._units:
            for name in possible_names(unit.file.code, unit.piece):
                found.setdefault(name, []).append(unit)
        return found

    def mentioning(self, mention: Mention) -> list[Unit]:
        units, offsets = self._units, self._file.mentions(mention)
        offsets = [at for at in offsets if units and units[0].piece.start < at <= units[-1].piece.end]
        return list(
            dict.fromkeys([units[bisect_left(units, at, key=lambda each: each.piece.start) - 1] for at in offsets])
        )

    def unread(self) -> Iterator[Unit]:
        for unit in self._units:
            if unit.members:
                yield from unit.members.unread()
            elif not unit.is_read:
                yield unit


def _spelled(file: File, offset: int) -> str:
    """Abstract values are sorted by their spelling, and text that is put in above them must not change that order."""
    return f"{file.path}:{offset:08}"


def lowered_text(module: Module, text: str) -> Graph:
    return module.store.fetch(module.path, text, Graph, partial(_lower_text, module))


def _lower_text(module: Module, text: str) -> Graph:
    from determinism_lint.ir.lowering import lower
    from determinism_lint.syntax.parsing import summarise_statements

    return lower(module.statements(text) if len(text) >= SHORTEST_KEPT_FOR_FIXES else summarise_statements(text))
