"""The state of one workflow's analysis, and the loop that runs activations until nothing grows."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from determinism_lint.analysis.facts import Activation, Phase
from determinism_lint.analysis.scopes import ProjectClass, Scope
from determinism_lint.analysis.values import Cell, Instance, Routine, Value, join
from determinism_lint.catalog import Catalog
from determinism_lint.project.imports import ImportResolver
from determinism_lint.project.modules import Modules
from determinism_lint.project.settings import Settings
from determinism_lint.syntax import nodes

if TYPE_CHECKING:
    from determinism_lint.analysis.frame import Frame

# Deeper calls wait in the queue, so a call chain of any length needs no deeper stack.
MAX_CALL_DEPTH = 48
MAX_DEPTH = 200
# Past this much repeated work, calls share their activations and each is run only a few times more.
CROWDED_REPEATS = 3_000
MAX_RUNS, MAX_CROWDED_RUNS = 40, 4


class Project:
    """What the analyses of one file's workflows share."""

    def __init__(self, modules: Modules, settings: Settings, catalog: Catalog) -> None:
        self.modules = modules
        self.settings = settings
        self.catalog = catalog
        self.imports = ImportResolver(modules.workspace, settings, catalog.knows)


class Machine:
    def __init__(self, project: Project, path: str, new_frame: Callable[[Machine, Activation], Frame]) -> None:
        self.project = project
        self.catalog = project.catalog
        self.home = Scope(project.modules.load(path, is_whole=True))
        self.scopes = {path: self.home}
        self.activations: dict[Hashable, Activation] = {}
        self.contexts: Counter[tuple[nodes.Function, Phase]] = Counter()
        self.classes: dict[tuple[nodes.Class, Scope], ProjectClass] = {}
        self.definers: dict[ProjectClass, str] = {}
        """The classes that were handed to an SDK's decorator, with that decorator's name."""
        self.entry_decorator = ""
        self.workflow: Instance | None = None
        self.is_sandboxed = True
        self.seen_routines: dict[Routine, None] = {}
        """Functions of the workflow class that became values. Those that nothing calls are run at the end."""
        self.queries: dict[Routine, None] = {}
        self.activities: dict[Routine, None] = {}
        self._new_frame = new_frame
        self._queue: deque[Activation] = deque()
        self._queued: set[Activation] = set()
        self._depth = 0
        self._functions: set[nodes.Function] = set()
        self._repeats = 0
        self.is_cut_short = False

    @property
    def is_crowded(self) -> bool:
        return self._repeats > CROWDED_REPEATS + len(self._functions)

    def module_scope(self, path: str) -> Scope:
        if path not in self.scopes:
            self.scopes[path] = Scope(self.project.modules.load(path, is_whole=False))
        return self.scopes[path]

    def project_class(self, node: nodes.Class, parent: Scope) -> ProjectClass:
        if (node, parent) not in self.classes:
            self.classes[node, parent] = ProjectClass(node, parent)
        return self.classes[node, parent]

    def once(self, key: Hashable, scope: Scope, phase: Phase, body: Callable[[Frame], Value]) -> Activation:
        activation = self.activations.get(key)
        if activation is None:
            activation = self.activations[key] = Activation(scope, phase, body)
            self.start(activation)
        return activation

    def start(self, activation: Activation) -> None:
        if self._depth < (MAX_CALL_DEPTH if activation.function else MAX_DEPTH):
            self._run(activation)
        else:
            self.schedule(activation)

    def schedule(self, activation: Activation) -> None:
        if activation.runs >= (MAX_CROWDED_RUNS if self.is_crowded else MAX_RUNS):
            self.is_cut_short = True
        elif activation not in self._queued:
            self._queued.add(activation)
            self._queue.append(activation)

    def grow(self, cell: Cell, value: Value) -> None:
        joined = join(cell.value, value)
        if joined is not cell.value:
            cell.value = joined
            self.wake(cell)

    def wake(self, cell: Cell) -> None:
        for reader in cell.readers:
            self.schedule(reader)
        cell.readers.clear()

    def settle(self) -> None:
        while self._queue:
            activation = self._queue.popleft()
            self._queued.remove(activation)
            self._run(activation)

    def _run(self, activation: Activation) -> None:
        if activation.function:
            self._repeats += activation.function in self._functions
            self._functions.add(activation.function)
        activation.runs += 1
        activation.events = {}
        self._depth += 1
        result = activation.body(self._new_frame(self, activation))
        self._depth -= 1
        self.grow(activation.result, result)
