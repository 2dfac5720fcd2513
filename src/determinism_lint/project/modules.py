"""Source files as the analysis sees them, each parsed when, and as far as, it is needed."""

from functools import cached_property

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.project.summaries import Parsed, Summaries
from determinism_lint.project.workspace import Workspace
from determinism_lint.source import Source
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import Bindings
from determinism_lint.syntax.outline import outline

EMPTY = nodes.Summary((), (), ())


class Module:
    """A whole module is parsed at once. Any other starts as an outline, without the bodies of its functions."""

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

    def complete(self, function: nodes.Function) -> nodes.Function | None:
        """The function with its body, or None where that cannot be parsed."""
        parsed = self._parsed
        if function.name_start not in parsed.deferred:
            return function
        if function.name_start not in parsed.functions:
            from determinism_lint.syntax.parsing import summarise_function

            try:
                parsed.functions[function.name_start] = summarise_function(self.source.text, function)
            except UnreadableSourceError:
                # Either the file is broken, or the outline misjudged where the body ends.
                path = nodes.enclosing(self.whole.summary, function.name_start, function.name_start + 1)
                return path[-1] if path and isinstance(path[-1], nodes.Function) else None
            self._modules.summaries.put(self._key, parsed)
        return parsed.functions[function.name_start]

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
            parsed = Parsed(digest, summarise(text), frozenset(deferred))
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
