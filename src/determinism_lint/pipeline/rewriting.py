"""Applies fixes or suppressions in memory, and checks the result."""

from collections import defaultdict
from functools import partial

from determinism_lint import deep_stack
from determinism_lint.errors import UnreadableSourceError
from determinism_lint.findings import Change, Edit, Finding, Rewrite
from determinism_lint.fixes import edits, formatting, ignores
from determinism_lint.fixes.planner import Group
from determinism_lint.pipeline.job import Job, Progress
from determinism_lint.pipeline.reporting import Reporter
from determinism_lint.pipeline.survey import Survey
from determinism_lint.source import Source
from determinism_lint.syntax.parsing import summarise

# A file gets one new activity in each pass.
MAX_PASSES = 100


class _Draft:
    """It holds the files as they are after the edits so far."""

    def __init__(self, job: Job, on_progress: Progress | None) -> None:
        self._job = job
        # Without a cache each pass of other processes would parse anew. An editor's server must not fork.
        self._surveyed = partial(Survey, parallel=job.use_cache and not job.buffers, on_progress=on_progress)
        self.reporter = Reporter(self._surveyed(job))
        self._originals: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._fixed: dict[str, list[Finding]] = defaultdict(list)

    def apply(self, changes: dict[str, list[Edit]], resolved: list[tuple[str, Finding]]) -> None:
        for path, own in changes.items():
            planned_on = self.reporter.job.workspace.text(path)
            self._originals.setdefault(path, planned_on)
            self._texts[path] = edits.apply(planned_on, own)
            _check_syntax(path, self._texts[path])
        for path, finding in resolved:
            self._fixed[path].append(finding)
        self.reporter = Reporter(self._surveyed(self._job.with_buffers(self._texts)))

    def keep_formatted(self) -> None:
        texts = {
            path: formatting.as_formatted_as(self._originals[path], text, path) for path, text in self._texts.items()
        }
        if texts != self._texts:
            self._texts = texts
            self.reporter = Reporter(self._surveyed(self._job.with_buffers(texts)))

    def result(self) -> Rewrite:
        changes = [
            Change(path, self._originals[path], text, tuple(self._fixed[path]))
            for path, text in sorted(self._texts.items())
        ]
        return Rewrite(tuple(changes), self.reporter.report())


def fix(job: Job, on_progress: Progress | None, *, unsafe: bool) -> Rewrite:
    """Fixes that touch each other, and those that another one uncovers, wait for the next pass."""
    draft = _Draft(job, on_progress)
    for _ in range(MAX_PASSES):
        changes, resolved = deep_stack.call(lambda: _one_pass(draft.reporter, unsafe))
        if not changes:
            break
        draft.apply(changes, resolved)
    draft.keep_formatted()
    return draft.result()


def silence(job: Job, on_progress: Progress | None) -> Rewrite:
    draft = _Draft(job, on_progress)
    changes, resolved = deep_stack.call(lambda: _comments(draft.reporter))
    if changes:
        draft.apply(changes, resolved)
    return draft.result()


def _comments(reporter: Reporter) -> tuple[dict[str, list[Edit]], list[tuple[str, Finding]]]:
    modules = reporter.modules
    by_path: dict[str, list[Finding]] = defaultdict(list)
    for candidate in reporter.active():
        if candidate.hazard and candidate.finding.path in reporter.job.settings:
            by_path[ignores.home(candidate.finding, reporter.job.settings, modules)].append(candidate.finding)
    changes = {path: ignores.comments(modules.load(path), own, modules) for path, own in by_path.items()}
    return changes, [(path, finding) for path, own in by_path.items() for finding in own]


def _one_pass(reporter: Reporter, unsafe: bool) -> tuple[dict[str, list[Edit]], list[tuple[str, Finding]]]:
    chosen = edits.Selection()
    resolved = []
    taken: dict[Group, bool] = {}
    planned = [reporter.plan(candidate) for candidate in reporter.active()]
    # The widest goes first, since I/O that moves to an activity takes along all that is in it.
    planned.sort(key=lambda each: -each[0].own.width if each[0] and each[0].own else 0)
    for plan, finding in planned:
        if not plan or not plan.own or not plan.group or (plan.applicability == "unsafe" and not unsafe):
            continue
        if plan.group not in taken:
            taken[plan.group] = plan.group.paths <= reporter.job.settings.keys() and chosen.add(plan.group.replacements)
        if taken[plan.group]:
            resolved.append((plan.own.syntax.path, finding))
    return {syntax.path: reporter.planner.edits(own) for syntax, own in chosen.by_file.items()}, resolved


def _check_syntax(path: str, text: str) -> None:
    try:
        deep_stack.call(lambda: summarise(Source(text).text))
    except UnreadableSourceError as error:
        raise RuntimeError(
            f"a rewrite would break {path}:{error.row} ({error.reason}), so nothing was written"
        ) from error
