"""Loads source files: their text, and their whole syntax tree where suppressions or fixes need it."""

from functools import cached_property

from msgspec import Struct

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.project.store import Store
from determinism_lint.project.workspace import Workspace
from determinism_lint.source import Source
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import NameBinding, bindings_in

EMPTY = nodes.Summary((), ())


class _Lines(Struct, array_like=True):
    body: tuple[nodes.Statement, ...]


class Module:
    def __init__(self, path: str, workspace: Workspace, store: Store) -> None:
        self.path = path
        self.digest = workspace.digest(path)
        self.error: UnreadableSourceError | None = None
        """The error is set once the file turns out to be unreadable."""
        self.store = store
        try:
            self.source = workspace.source(path)
        except UnreadableSourceError as error:
            self.source = Source("")
            self.error = error

    @cached_property
    def summary(self) -> nodes.Summary:
        try:
            return self.store.fetch(self.path, self.source.text, nodes.Summary, _summarise)
        except UnreadableSourceError as error:
            self.error = error
            return EMPTY

    @cached_property
    def bindings(self) -> dict[str, list[NameBinding]]:
        return bindings_in(self.summary.body)

    def statements(self, text: str) -> tuple[nodes.Statement, ...]:
        """Parses some lines of the file. Positions count from the start of `text`."""
        return self.store.fetch(self.path, text, _Lines, _parse_lines).body

    def text_of(self, node: nodes.Node) -> str:
        return self.source.text[node.start : node.end]


class Modules:
    def __init__(self, workspace: Workspace, store: Store) -> None:
        self.workspace = workspace
        self.store = store
        self._loaded: dict[str, Module] = {}

    def take_over(self, earlier: "Modules") -> None:
        """Keeps the earlier modules whose files have not changed."""
        for path, module in earlier._loaded.items():
            if self.workspace.still_holds({f"c{path}": module.digest}):
                module.store = self.store
                self._loaded[path] = module

    def load(self, path: str) -> Module:
        self.workspace.digest(path)  # This records that the caller's result depends on the file.
        if path not in self._loaded:
            self._loaded[path] = Module(path, self.workspace, self.store)
        return self._loaded[path]


def _summarise(text: str) -> nodes.Summary:
    from determinism_lint.syntax.parsing import summarise

    return summarise(text)


def _parse_lines(text: str) -> _Lines:
    from determinism_lint.syntax.parsing import summarise_statements

    return _Lines(summarise_statements(text))
