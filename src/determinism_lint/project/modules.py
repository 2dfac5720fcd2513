"""Source files as the analysis sees them, each parsed when, and as far as, it is needed."""

from functools import cached_property
from typing import TypeVar

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.project.summaries import Parsed, Summaries
from determinism_lint.project.workspace import Workspace
from determinism_lint.source import Source
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import Bindings
from determinism_lint.syntax.outline import outline

Definition = TypeVar("Definition", nodes.Function, nodes.Class)

EMPTY = nodes.Summary((), (), ())


class Module:
    """A whole module is parsed at once. Any other starts as an outline, without the bodies of its definitions."""

    def __init__(self, path: str, is_whole: bool, modules: "Modules") -> None:
        self.path = path
        self.error: UnreadableSourceError | None = None
        self._is_whole = is_whole
        self._modules = modules
        self._key = f"{'whole' if is_whole else 'outline'} {path}"
        try:
            self.source = modules.workspace.source(path)
        except UnreadableSourceError as error:
            self.source, self.error = Source(""), error

    @cached_property
    def summary(self) -> nodes.Summary:
        return self._parsed.summary

    @cached_property
    def bindings(self) -> Bindings:
        return Bindings(self.summary.body)

    @property
    def whole(self) -> "Module":
        return self._modules.load(self.path, is_whole=True)

    def complete(self, outlined: Definition) -> Definition | None:
        """The definition with its body, or None where that cannot be parsed. A class's methods stay outlines."""
        parsed, at = self._parsed, outlined.name_start
        if at not in parsed.deferred:
            return outlined
        found: nodes.Node | None = parsed.definitions.get(at)
        if found is None:
            try:
                found = parsed.definitions[at] = self._parse_definition(outlined)
                self._modules.summaries.put(self._key, parsed)
            except UnreadableSourceError:
                # Either the file is broken, or the outline misjudged where the body ends.
                found = next(reversed(nodes.enclosing(self.whole.summary, at, at + 1)), None)
        return found if isinstance(found, type(outlined)) else None

    def _parse_definition(self, outlined: nodes.Function | nodes.Class) -> nodes.Function | nodes.Class:
        from determinism_lint.syntax.parsing import summarise_definition

        start = self.source.text.rfind("\n", 0, outlined.name_start) + 1
        text = self.source.text[start : outlined.end]
        text, deferred = outline(text, 1) if isinstance(outlined, nodes.Class) else (text, ())
        definition = summarise_definition(text, start)
        self._parsed.deferred.update(start + each for each in deferred)
        return definition

    def text_of(self, node: nodes.Node) -> str:
        return self.source.text[node.start : node.end]

    @cached_property
    def _parsed(self) -> Parsed:
        digest = self._modules.workspace.digest(self.path)
        if self.error:
            return Parsed(digest, EMPTY)
        if stored := self._modules.summaries.get(self._key, digest):
            return stored
        from determinism_lint.syntax.parsing import summarise

        text, deferred = (self.source.text, ()) if self._is_whole else outline(self.source.text)
        try:
            parsed = Parsed(digest, summarise(text), set(deferred))
        except UnreadableSourceError as error:
            summary = EMPTY if self._is_whole else self.whole.summary
            self.error = error if self._is_whole else self.whole.error
            return Parsed(digest, summary)
        self._modules.summaries.put(self._key, parsed)
        return parsed


class Modules:
    def __init__(self, workspace: Workspace, summaries: Summaries) -> None:
        self.workspace = workspace
        self.summaries = summaries
        self._loaded: dict[tuple[str, bool], Module] = {}

    def load(self, path: str, *, is_whole: bool) -> Module:
        self.workspace.digest(path)  # noted each time, as every result that uses the module depends on it
        if (path, is_whole) not in self._loaded:
            self._loaded[path, is_whole] = Module(path, is_whole, self)
        return self._loaded[path, is_whole]
