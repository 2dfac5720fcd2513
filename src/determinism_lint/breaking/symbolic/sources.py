"""Parses the syntax behind a graph, which keeps neither the extent of a `try` nor the value of every literal."""

from functools import cached_property
from hashlib import blake2b

from determinism_lint.breaking.command_graph import EXCEPT, SourceRange
from determinism_lint.breaking.layout import normal_form
from determinism_lint.ir.files import Code, File, Site
from determinism_lint.resolve.domain.contexts import Context, Fact
from determinism_lint.syntax import nodes

SHOWN_LENGTH = 60


class ParsedText:
    """Holds one parsed statement, whose positions count from `base`."""

    def __init__(self, file: File, base: int, text: str) -> None:
        self.file, self.base = file, base
        self.statement = file.module.statements(text)[0]
        self._syntax: dict[nodes.Node, str] = {}

    def place(self, node: nodes.Node, caller: SourceRange | None = None) -> SourceRange:
        return SourceRange(self.file.path, self.base + node.start, self.base + node.end, caller)

    def text(self, start: int, end: int) -> str:
        return self.file.text[self.base + start : self.base + end]

    def code(self, start: int, end: int) -> str:
        """Returns the text with its strings and comments blanked out."""
        return self.file.code[self.base + start + 1 : self.base + end + 1]

    def shown(self, node: nodes.Node) -> str:
        """Returns the node's text on one short line, for a message."""
        text = " ".join(self.text(node.start, node.end).split()).replace("( ", "(").replace(", )", ")")
        return text if len(text) <= SHOWN_LENGTH else text[: SHOWN_LENGTH - 3] + "..."

    def syntax(self, node: nodes.Node) -> str:
        """Returns a short key that two nodes share if they differ at most in comments, brackets and layout."""
        if type(node) is nodes.ExceptHandler:
            return EXCEPT + " ".join(nodes.caught(node))
        if type(node) is nodes.FunctionDef:
            return f"def {node.name}"
        if node not in self._syntax:
            self._syntax[node] = _hashed(normal_form(f"({self.text(node.start, node.end)})"))
        return self._syntax[node]


class ParsedTexts:
    def __init__(self) -> None:
        self._parsed: dict[Site, ParsedText] = {}
        self._statements: dict[Site, ParsedText] = {}
        self._indexes: dict[Code, dict[tuple[str, int, int], int]] = {}

    def expression(self, site: Site) -> tuple[ParsedText, nodes.Expression]:
        if site not in self._parsed:
            self._parsed[site] = ParsedText(site.file, site.start - 1, f"({site.text})")
        statement = self._parsed[site].statement
        assert isinstance(statement, nodes.Evaluate)
        return self._parsed[site], statement.value

    def statement(self, site: Site) -> tuple[ParsedText, nodes.Statement]:
        """Parses the statement from the start of its line, so that its body keeps its indentation."""
        if site not in self._statements:
            start = site.file.text.rfind("\n", 0, site.start) + 1
            if site.file.text[start : site.start].strip():
                start = site.start
            self._statements[site] = ParsedText(site.file, start, site.file.text[start : site.end])
        return self._statements[site], self._statements[site].statement

    def function(self, code: Code) -> tuple[ParsedText, nodes.FunctionDef]:
        source, found = self.statement(code.whole_site) if code.graph.name else self.expression(code.whole_site)
        assert isinstance(found, nodes.FunctionDef)
        return source, found

    def operations(self, code: Code) -> dict[tuple[str, int, int], int]:
        """Maps the kind and the place in the file of each operation to its index."""
        if code not in self._indexes:
            base = code.base
            self._indexes[code] = {(op.code, base + op.start, base + op.end): at for at, op in enumerate(code.ops)}
        return self._indexes[code]


class Invocation:
    """An invocation is one call of a function, or one evaluation of a global."""

    def __init__(
        self, context: Context, source: ParsedText, sources: ParsedTexts, outer: "Invocation | None" = None
    ) -> None:
        self.context, self.source, self.outer = context, source, outer
        self._sources = sources
        self.caller: SourceRange | None = None
        self.is_acting = False
        """The function leads to a command, or it awaits."""

    @cached_property
    def _operations(self) -> dict[tuple[str, int, int], int]:
        return self._sources.operations(self.context.code)

    def operation(self, kind: str, node: nodes.Node) -> int | None:
        return self._operations.get((kind, self.source.base + node.start, self.source.base + node.end))

    def facts(self, index: int | None) -> list[Fact]:
        return [] if index is None else self.context.facts.get(index, [])


def place_of(site: Site) -> SourceRange:
    return SourceRange(site.file.path, site.start, site.end)


def digest(code: Code) -> str:
    """Hashes a function's operations, whatever its layout."""
    shape = [(op.code, op.inputs, op.name, op.number if op.code == "constant" else 0) for op in code.ops]
    return _hashed(shape)


def _hashed(value: object) -> str:
    return blake2b(ascii(value).encode(), digest_size=4).hexdigest()
