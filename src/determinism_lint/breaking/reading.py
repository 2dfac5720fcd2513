"""Solves the workflows of a file, and builds each one's command graph before the next is solved."""

from collections.abc import Iterator

from determinism_lint.breaking.command_graph import CommandGraph
from determinism_lint.breaking.graph_builder import command_graph_of
from determinism_lint.breaking.symbolic.sources import ParsedTexts
from determinism_lint.project.modules import Modules
from determinism_lint.project.settings import Settings
from determinism_lint.resolve.entries.workflows import solve_workflows
from determinism_lint.resolve.python.operations import new_context_cache
from determinism_lint.resolve.solver.context_cache import ContextCache
from determinism_lint.resolve.solver.project import Project


class Reader:
    def __init__(self, modules: Modules) -> None:
        self._modules, self._sources = modules, ParsedTexts()
        self._context_caches: dict[Settings, ContextCache] = {}

    def command_graphs(self, path: str, settings: Settings) -> Iterator[CommandGraph]:
        """Yields the graphs, while the workspace notes every file that they rest on."""
        if settings not in self._context_caches:
            self._context_caches[settings] = new_context_cache(Project(self._modules, settings))
        context_cache = self._context_caches[settings]
        for workflow in solve_workflows(context_cache, context_cache.project.file(path)):
            if graph := command_graph_of(workflow, self._sources):
                yield graph
