"""Keeps the solved contexts that outlive a workflow, for the next workflow and for the next state of the files."""

import gc
from collections.abc import Callable, Mapping
from typing import Protocol

from determinism_lint.ir.files import Code, File
from determinism_lint.ir.model import Op
from determinism_lint.project.modules import Modules
from determinism_lint.project.workspace import Workspace
from determinism_lint.resolve.domain import memos
from determinism_lint.resolve.domain.abstract_values import ValueSet
from determinism_lint.resolve.domain.contexts import Context, ContextKey, EvaluationPlan, OpSubset, Scope
from determinism_lint.resolve.solver.project import Project

# Python's collector is off during a check. The contexts of so many operations take about 100 MB.
MOST_EVICTED_OPERATIONS = 150_000

Evaluator = Callable[[Context, Op], ValueSet]
PlanMaker = Callable[[Code, OpSubset | None], EvaluationPlan]


class CacheUser(Protocol):
    def retire(self) -> tuple[list[Context], list[Context]]:
        """Lets go of all that it holds. Returns its contexts, and those that no other workflow can use."""


class ContextCache:
    def __init__(self, project: Project, evaluators: Mapping[str, Evaluator], planner: PlanMaker) -> None:
        self.project = project
        self.evaluators = evaluators
        self.planner = planner
        self.contexts: dict[ContextKey, Context] = {}
        self.plans: dict[tuple[Code, OpSubset | None], EvaluationPlan] = {}
        self._modules: dict[File, Scope] = {}
        self._user: CacheUser | None = None
        self._used: set[Context] = set()
        """These contexts were used since the files last changed."""
        self._evicted = 0

    def module(self, file: File) -> Scope:
        if file not in self._modules:
            self._modules[file] = Scope(file)
        return self._modules[file]

    def hand_to(self, user: CacheUser | None) -> None:
        contexts, unusable = self._user.retire() if self._user else ([], [])
        self._user = user
        self._used.update(contexts)
        for context in self.evict(unusable):  # This frees most of the memory without the collector.
            context.summary.clear()
            context.facts.clear()
        if self._evicted > MOST_EVICTED_OPERATIONS:
            del contexts, unusable
            self._evicted = 0
            memos.forget()
            gc.collect()

    def renew(self, modules: Modules) -> bool:
        """Goes on with a later state of the files, and tells whether any context is left."""
        self.hand_to(None)
        stale = self._stale(modules.workspace)
        contexts = self.contexts.values()
        self.evict([each for each in contexts if each.scope.module.file in stale or each not in self._used])
        self._modules = {file: scope for file, scope in self._modules.items() if file not in stale}
        self.plans = {key: plan for key, plan in self.plans.items() if key[0].file not in stale}
        self._used = set()
        self._evicted = 0
        self.project.read_from(modules, stale)
        memos.forget()
        return bool(self.contexts)

    def _stale(self, workspace: Workspace) -> set[File]:
        """Returns the files that changed, and those in which a name was looked up through a stale one."""
        digests = {f"c{file.path}": file.module.digest for file in self._modules}
        changed = set(workspace.changed(digests))
        changed.update(*[workspace.changed(scope.answers) for scope in self._modules.values()])
        stale: set[File] = set()
        while new := {
            file
            for file, scope in self._modules.items()
            if file not in stale and (f"c{file.path}" in changed or not changed.isdisjoint(scope.answers))
        }:
            stale |= new
            changed.update(f"c{file.path}" for file in new)
        return stale

    def evict(self, pending: list[Context]) -> set[Context]:
        """Drops the contexts and all that read from them, and returns what was dropped."""
        gone = set(pending)
        while pending:
            context = pending.pop()
            self._used.discard(context)
            self._evicted += len(context.values)
            if self.contexts.get(context.key) is context:
                del self.contexts[context.key]
            readers = {reader for points in context.watchers.values() for reader, _ in points} - gone
            gone |= readers
            pending += readers
        for kept in {needed for context in gone for needed in context.needs} - gone:
            for index, points in kept.watchers.items():
                kept.watchers[index] = {point: None for point in points if point[0] not in gone}
        return gone
