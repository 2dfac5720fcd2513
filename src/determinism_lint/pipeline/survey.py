"""Gathers the outcomes of a job's files, from the cache where they still hold."""

from functools import cached_property
from typing import TYPE_CHECKING

from determinism_lint import deep_stack
from determinism_lint.pipeline import processes
from determinism_lint.pipeline.job import FileTask, Job, Progress
from determinism_lint.pipeline.outcome import Outcome
from determinism_lint.pipeline.triage import Triage, TriageResults
from determinism_lint.project.modules import Modules
from determinism_lint.project.store import Store

if TYPE_CHECKING:
    from determinism_lint.pipeline.one_file import Analyser
    from determinism_lint.pipeline.relocation import Relocation

_warm: list["Analyser"] = []
"""A process that checks unsaved text again and again keeps its analyser here."""


class Survey:
    def __init__(self, job: Job, parallel: bool = False, on_progress: Progress | None = None) -> None:
        self.job = job
        self.modules = Modules(job.workspace, Store(job.syntax_cache))
        self.triage = Triage(job, job.workspace)
        self._is_parallel = parallel and not job.reads_once and processes.usable_cores() > 1
        self._on_progress = on_progress
        self.gather()

    def gather(self) -> None:
        """Gathers the outcomes of the files that the job has now."""
        job = self.job
        self._has_relocated = False
        found: dict[str, Outcome] = {}
        tasks = self._tasks(found)
        is_kept = job.use_cache or bool(job.buffers)
        if tasks:
            from determinism_lint.pipeline.workers import analyse_all

            outcomes, read_set = analyse_all(tasks, self._analyser, self._is_parallel, self._on_progress)
            batch = self._relocation.remember_read_sets(read_set) if is_kept else ""
            for path, outcome in outcomes.items():
                found[path], outcome.batch = outcome, batch
                job.cache.write(f"outcome {path}", (job.settings_identity(path), outcome))
        elif self._has_relocated and not job.buffers:  # The next edit is compared with this one.
            store = self.modules.store
            store.save([deep_stack.call(store.take_news)], job.workspace)
        if (tasks or self._has_relocated) and is_kept:
            self._relocation.remember_texts(list(found.values()))
        self.outcomes = dict(sorted(found.items()))
        for outcome in self.outcomes.values():
            job.workspace.asked.update(outcome.answers)

    @cached_property
    def _analyser(self) -> "Analyser":
        from determinism_lint.pipeline.one_file import Analyser  # Most changes need no analysis.

        if not self.job.buffers or self.job.reads_once:
            return Analyser(self.modules)
        analyser = _warm.pop() if _warm else Analyser(self.modules)
        analyser.renew(self.modules)
        _warm.append(analyser)
        return analyser

    def _tasks(self, found: dict[str, Outcome]) -> list[FileTask]:
        """Returns the files to analyse, and puts the outcomes that the cache still has into `found`."""
        job = self.job
        tasks = []
        known = job.cache.read("triage", TriageResults) or {}
        if unknown := [path for path in job.files if not self.triage.holds(path, known)]:
            known |= self.triage.verdicts(unknown)
            job.cache.write("triage", known)
        for path in job.files:
            verdict = known[path]
            job.workspace.asked.update(verdict.answers)
            if not verdict.may_define and not verdict.has_suppression:
                continue
            if outcome := self._cached_outcome(path, verdict.may_define):
                found[path] = outcome
            else:
                tasks.append((path, job.settings[path], verdict.may_define))
        return tasks

    def _cached_outcome(self, path: str, may_define: bool) -> Outcome | None:
        """Returns the stored outcome if it still holds, with new positions if an edit has only moved its lines."""
        identity = self.job.settings_identity(path)
        stored_identity, stored = self.job.cache.read(f"outcome {path}", tuple[str, Outcome]) or ("", None)
        if stored is None or stored_identity != identity or stored.was_searched != may_define:
            return None
        if self.job.workspace.still_holds(stored.answers):
            return stored
        self._has_relocated = True
        moved = deep_stack.call(lambda: self._relocation.relocated(path, stored))
        if moved:
            self.job.cache.write(f"outcome {path}", (identity, moved))
        return moved

    @cached_property
    def _relocation(self) -> "Relocation":
        from determinism_lint.pipeline.relocation import Relocation

        return Relocation(self.modules, self.job.cache)
