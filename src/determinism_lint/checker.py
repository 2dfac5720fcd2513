"""Offers the functions that every adapter calls. A run that the cache can answer imports nothing of the analysis."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TypeVar

from determinism_lint.errors import FileChangedError
from determinism_lint.findings import Report, Rewrite
from determinism_lint.pipeline.job import Job, Progress
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.project.workspace import Answers

Result = TypeVar("Result")

NO_BUFFERS: Mapping[str, str] = MappingProxyType({})
STORED_REPORTS = 16


def run(
    files: Sequence[str],
    finder: SettingsFinder,
    *,
    buffers: Mapping[str, str] = NO_BUFFERS,
    use_cache: bool = True,
    plan_fixes: bool = True,
    parallel: bool = True,
    on_progress: Progress | None = None,
) -> Report:
    """Checks the files. `buffers` holds text to read in place of the disk."""

    def check(job: Job) -> Report:
        identity = job.identity(plan_fixes)
        key = f"report {int(identity, 16) % STORED_REPORTS}"
        stored = job.cache.read(key, tuple[str, Answers, Report])
        if stored and stored[0] == identity and job.workspace.still_holds(stored[1]):
            report = stored[2]
        else:
            from determinism_lint.pipeline.reporting import Reporter
            from determinism_lint.pipeline.survey import Survey

            report = Reporter(Survey(job, parallel, on_progress)).report(plan_fixes=plan_fixes)
            job.cache.write(key, (identity, job.workspace.asked, report))
        job.save()
        return report

    return _on_steady_files(check, files, finder, buffers, use_cache)


class Series:
    """Checks one file after another, in a project that stays as it is. The caller applies `noqa` itself."""

    def __init__(self, finder: SettingsFinder) -> None:
        self._finder = finder
        self._checked: set[str] = set()

    def check(self, path: str, text: str) -> Report:
        from determinism_lint.pipeline.reporting import Reporter
        from determinism_lint.pipeline.survey import Survey

        if not self._checked or path in self._checked:  # A file comes again only in a later run.
            self._checked = set()
            self._survey = Survey(Job([], self._finder, NO_BUFFERS, use_cache=False))
        self._checked.add(path)
        survey = self._survey
        if survey.job.workspace.has_text(path, text):
            survey.job.choose([path])
            survey.gather()
        else:
            survey = Survey(Job([path], self._finder, {path: text}, use_cache=False))
        return Reporter(survey).report(plan_fixes=False, honour_noqa=False)


def rewrite(
    files: Sequence[str],
    finder: SettingsFinder,
    *,
    unsafe: bool,
    buffers: Mapping[str, str] = NO_BUFFERS,
    use_cache: bool = True,
    on_progress: Progress | None = None,
) -> Rewrite:
    """Fixes the files in memory."""
    from determinism_lint.pipeline import rewriting

    return _on_steady_files(
        lambda job: rewriting.fix(job, on_progress, unsafe=unsafe), files, finder, buffers, use_cache
    )


def add_ignores(
    files: Sequence[str],
    finder: SettingsFinder,
    *,
    buffers: Mapping[str, str] = NO_BUFFERS,
    use_cache: bool = True,
    on_progress: Progress | None = None,
) -> Rewrite:
    """Silences, in memory, what the files are reported for."""
    from determinism_lint.pipeline import rewriting

    return _on_steady_files(lambda job: rewriting.silence(job, on_progress), files, finder, buffers, use_cache)


def workflow_only_files(files: Sequence[str], finder: SettingsFinder) -> list[str]:
    from determinism_lint.pipeline import purity

    return _on_steady_files(purity.workflow_only_files, files, finder, NO_BUFFERS, False)


def _on_steady_files(
    work: Callable[[Job], Result],
    files: Sequence[str],
    finder: SettingsFinder,
    buffers: Mapping[str, str],
    use_cache: bool,
) -> Result:
    """Does the work. If a file changes meanwhile, it starts again and reads each file only once."""
    try:
        return work(Job(files, finder, buffers, use_cache))
    except FileChangedError:
        return work(Job(files, finder, buffers, use_cache, reads_once=True))
