"""Sorts out the files that may define a workflow, and remembers the verdicts."""

import re

from msgspec import Struct

from determinism_lint.catalog import load_catalog
from determinism_lint.pipeline.job import Job
from determinism_lint.project.candidates import Candidates
from determinism_lint.project.imports import ImportResolver
from determinism_lint.project.settings import Settings
from determinism_lint.project.workspace import Answers, Workspace

_OUR_SUPPRESSION = re.compile(rb"#[ \t]*(?:noqa|determinism:)[^#\n]*DET", re.IGNORECASE)


class TriageResult(Struct, array_like=True):
    settings: str
    answers: Answers
    may_define: bool
    has_suppression: bool


TriageResults = dict[str, TriageResult]


class Triage:
    def __init__(self, job: Job, workspace: Workspace) -> None:
        self._job = job
        self._workspace = workspace
        self._candidates: dict[Settings, Candidates] = {}

    def imports(self, settings: Settings) -> ImportResolver:
        return self._candidates_under(settings).imports

    def holds(self, path: str, known: TriageResults) -> bool:
        verdict = known.get(path)
        identity = self._job.settings_identity(path)
        return verdict is not None and verdict.settings == identity and self._workspace.still_holds(verdict.answers)

    def verdicts(self, paths: list[str]) -> TriageResults:
        return {path: self._verdict(path) for path in paths}

    def _verdict(self, path: str) -> TriageResult:
        with self._workspace.recording() as answers:
            may_define = self._candidates_under(self._job.settings[path]).may_define_workflow(path)
            data = self._workspace.data(path)
        has_suppression = b"DET" in data and _OUR_SUPPRESSION.search(data) is not None
        return TriageResult(self._job.settings_identity(path), answers, may_define, has_suppression)

    def _candidates_under(self, settings: Settings) -> Candidates:
        if settings not in self._candidates:
            read = self._workspace.read
            imports = ImportResolver(
                self._workspace, settings, lambda name: load_catalog(settings.catalogs, read).knows(name)
            )
            self._candidates[settings] = Candidates(self._workspace, settings, imports)
        return self._candidates[settings]
