"""Solves the workflows of a file, and outlines each while it is valid."""

from collections.abc import Iterator

from determinism_lint.breaking.command_graph import Outline
from determinism_lint.breaking.graph_builder import outline_of
from determinism_lint.breaking.symbolic.sources import Sources
from determinism_lint.project.modules import Modules
from determinism_lint.project.settings import Settings
from determinism_lint.resolve.entries.workflows import solve_workflows
from determinism_lint.resolve.python.operations import new_pool
from determinism_lint.resolve.solver.context_cache import Pool
from determinism_lint.resolve.solver.project import Project


class Reader:
    def __init__(self, modules: Modules) -> None:
        self._modules, self._sources = modules, Sources()
        self._pools: dict[Settings, Pool] = {}

    def outlines(self, path: str, settings: Settings) -> Iterator[Outline]:
        """The workspace notes all that they rest on."""
        if settings not in self._pools:
            self._pools[settings] = new_pool(Project(self._modules, settings))
        pool = self._pools[settings]
        outlines = (outline_of(workflow, self._sources) for workflow in solve_workflows(pool, pool.project.file(path)))
        yield from filter(None, outlines)
