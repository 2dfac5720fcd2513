"""Gathers the outcomes of a job's files, from the cache where they still hold, and makes one report of them."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from determinism_lint import deep_stack
from determinism_lint.catalog import load_catalog
from determinism_lint.errors import ENDS_THE_WORK, own_fault
from determinism_lint.findings import Finding, Report
from determinism_lint.pipeline import processes
from determinism_lint.pipeline.job import Job, Progress, Task
from determinism_lint.pipeline.listed_names import unmatched
from determinism_lint.pipeline.outcome import Candidate, Outcome
from determinism_lint.pipeline.relocation import Relocation, remember_texts
from determinism_lint.pipeline.silencing import with_pins_dealt
from determinism_lint.pipeline.triage import Triage, Verdicts
from determinism_lint.pipeline.unused_suppressions import unused_suppressions
from determinism_lint.project.discovery import is_excluded
from determinism_lint.project.modules import Modules
from determinism_lint.project.store import News, Store

if TYPE_CHECKING:
    from determinism_lint.fixes.planner import Plan, Planner
    from determinism_lint.pipeline.one_file import Analyser

# Sorting out so many files takes about as long as loading the parser.
MIN_SORTED_ASIDE = 300
# After fewer files, most of what the fixes need is in the cache, or is little.
MIN_PLANNED_APART = 10


_warm: list["Analyser"] = []
"""That of a process which checks unsaved text again and again."""


class Survey:
    def __init__(self, job: Job, parallel: bool = False, on_progress: Progress | None = None) -> None:
        self.job = job
        self.modules = Modules(job.workspace, Store(job.syntax_cache))
        self._for_fixes = Store(job.syntax_cache, "fixes ")
        self._triage = Triage(job, job.workspace)
        self._is_parallel = parallel and not job.reads_once and processes.usable_cores() > 1
        self._may_fork = self._is_parallel and processes.CAN_FORK
        self._on_progress = on_progress
        self.gather()

    def gather(self) -> None:
        """The outcomes of the files that the job has now."""
        job, self._relocated = self.job, False
        found: dict[str, Outcome] = {}
        tasks = self._tasks(found)
        self._analysed = len(tasks)
        if tasks:
            from determinism_lint.pipeline.workers import analyse_all

            for done, (path, outcome) in enumerate(analyse_all(tasks, self._analyser, self._is_parallel), 1):
                found[path] = outcome
                job.cache.write(f"outcome {path}", (job.settings_identity(path), outcome))
                if self._on_progress:
                    self._on_progress(done, len(tasks))
        elif self._relocated and not job.buffers:  # the next edit is compared with this one
            store = self.modules.store
            store.save([deep_stack.call(store.take_news)], is_all_in_use=True)
        if (tasks or self._relocated) and (job.use_cache or job.buffers):
            remember_texts(self.modules, job.cache, list(found.values()))
        self.outcomes = with_pins_dealt(dict(sorted(found.items())), self._is_wanted)
        for outcome in self.outcomes.values():
            job.workspace.asked.update(outcome.answers)

    @cached_property
    def _analyser(self) -> "Analyser":
        from determinism_lint.pipeline.one_file import Analyser  # most changes need no analysis

        if not self.job.buffers or self.job.reads_once:
            return Analyser(self.modules)
        analyser = _warm.pop() if _warm else Analyser(self.modules)
        analyser.renew(self.modules)
        _warm.append(analyser)
        return analyser

    def report(self, *, plan_fixes: bool = True, honour_noqa: bool = True) -> Report:
        findings = unused_suppressions(self.outcomes, self.job.settings, self._is_whole_project)
        active = self.active(honour_noqa)
        if plan_fixes and any(outcome.evidence for outcome in self.outcomes.values()):
            findings += self._with_fixes(active)
        else:
            findings += [candidate.finding for candidate in active]
        findings.sort(key=lambda each: (each.path, each.start, each.code, each.trace[-1:], each.message))
        return Report(
            tuple(findings),
            workflows=len({cls for outcome in self.outcomes.values() for cls in outcome.classes if cls.is_workflow}),
            files=len(self.job.files),
            unresolved=tuple(sorted({step for outcome in self.outcomes.values() for step in outcome.unresolved})),
            hidden=len(self._unsilenced(honour_noqa)) - len(active),
            warnings=tuple(dict.fromkeys(self._warnings())),
        )

    def _with_fixes(self, active: list[Candidate]) -> list[Finding]:
        def plan_all(share: list[Candidate]) -> tuple[list[Finding], News]:
            return deep_stack.call(lambda: ([self.plan(each)[1] for each in share], self._for_fixes.take_news()))

        self._for_fixes.exchange = self.modules.store.exchange
        shares = self.planner.independent(active, lambda each: (each.hazard, each.finding.code))
        if self._may_fork and self._analysed >= MIN_PLANNED_APART and len(shares) > 1:
            with processes.spread(plan_all, shares, self.job.workspace) as results:
                planned = list(results)
        else:
            planned = [plan_all(active)]
        self._for_fixes.save([news for _, news in planned])
        return [finding for findings, _ in planned for finding in findings]

    def _warnings(self) -> Iterator[str]:
        for settings, path in {settings: path for path, settings in self.job.settings.items()}.items():
            yield from unmatched(self.job.workspace, settings, self._triage.imports(settings), path)

    def active(self, honour_noqa: bool = True) -> list[Candidate]:
        """Those that are reported, fixed or given a comment."""
        settings = self.job.settings
        return [each for path, each in self._unsilenced(honour_noqa) if not settings[path].hides(each.finding)]

    def _unsilenced(self, honour_noqa: bool = True) -> list[tuple[str, Candidate]]:
        """Those of the selected rules, with the workflow's file. Of several at one place, the worst stays."""
        found: dict[object, tuple[str, Candidate]] = {}
        for path, outcome in self.outcomes.items():
            for candidate in outcome.candidates:
                candidate = self._placed(candidate)
                finding = candidate.finding
                is_silenced = any(honour_noqa or not each.is_own_noqa for each in candidate.silencers)
                if not is_silenced and self._is_selected(path, finding):
                    key = finding.path, finding.start, finding.code, candidate.hazard or finding.message
                    if key not in found or finding.rank < found[key][1].finding.rank:
                        found[key] = path, candidate
        return list(found.values())

    def plan(self, candidate: Candidate) -> "tuple[Plan | None, Finding]":
        """The plan, and the finding with its fix."""
        finding = candidate.finding
        try:
            plan = self.planner.plan(candidate.hazard, finding.code, candidate.way) if candidate.hazard else None
            if plan is None:
                return None, finding
            return plan, replace(
                finding, fix=self.planner.fix(plan), help=f"{finding.help} {plan.explanation}".rstrip()
            )
        except ENDS_THE_WORK:
            raise
        except Exception as error:
            return None, replace(finding, help=f"{finding.help} There is no fix, because of {own_fault(error)}.")

    @cached_property
    def planner(self) -> "Planner":
        from determinism_lint.fixes.planner import Planner  # it needs the analysis, and most projects no fix

        outcomes = self.outcomes.values()
        return Planner(
            Modules(self.job.workspace, self._for_fixes),
            self.job.finder.for_path,
            evidence=[each for outcome in outcomes for each in outcome.evidence],
            classes=[each for outcome in outcomes for each in outcome.classes],
            # Readings that meet are rewritten together, also where `min-impact` hides one of them.
            reported={(each.hazard, each.finding.code) for _, each in self._unsilenced() if each.hazard},
        )

    def _is_selected(self, workflow_file: str, finding: Finding) -> bool:
        return finding.code in self.job.settings[workflow_file].codes_for(finding.path)

    def _is_wanted(self, workflow_file: str, finding: Finding) -> bool:
        return self._is_selected(workflow_file, finding) and not self.job.settings[workflow_file].hides(finding)

    def _tasks(self, found: dict[str, Outcome]) -> list[Task]:
        """`found` receives the outcomes that need no analysis."""
        job, workspace, tasks = self.job, self.job.workspace, []
        known = job.cache.read("triage", Verdicts) or {}
        if unknown := [path for path in job.files if not self._triage.holds(path, known)]:
            known |= self._sorted_out(unknown)
            job.cache.write("triage", known)
        for path in job.files:
            verdict, identity = known[path], job.settings_identity(path)
            workspace.asked.update(verdict.answers)
            if not verdict.may_define and not verdict.has_suppression:
                continue
            stored = job.cache.read(f"outcome {path}", tuple[str, Outcome])
            outcome = (
                stored[1] if stored and (stored[0], stored[1].was_searched) == (identity, verdict.may_define) else None
            )
            if outcome and not workspace.still_holds(outcome.answers) and (outcome := self._relocate(path, outcome)):
                job.cache.write(f"outcome {path}", (identity, outcome))
            if outcome:
                found[path] = outcome
            else:
                tasks.append((path, job.settings[path], verdict.may_define))
        return tasks

    def _sorted_out(self, paths: list[str]) -> Verdicts:
        if not self._may_fork or len(paths) < MIN_SORTED_ASIDE:
            return self._triage.verdicts(paths)
        with processes.spread(self._triage.verdicts, [paths], self.job.workspace) as results:
            from determinism_lint.pipeline.workers import load_parser

            load_parser()
            load_catalog()
            for path in paths:  # for the searches of the processes that are forked next
                self.job.workspace.data(path)
            return next(results)

    def _relocate(self, path: str, outcome: Outcome) -> Outcome | None:
        self._relocated = True
        return deep_stack.call(lambda: self._relocation.relocated(path, outcome))

    @cached_property
    def _relocation(self) -> Relocation:
        return Relocation(self.modules, self.job.cache)

    def _placed(self, candidate: Candidate) -> Candidate:
        """A broken helper that was not asked for is reported at the workflow that needs it."""
        finding = candidate.finding
        if finding.code != "DET901" or not finding.trace:
            return candidate
        if finding.path in self.job.settings:
            return Candidate(replace(finding, trace=()))
        workflow, name = finding.trace[0], os.path.basename(finding.path)
        message = finding.message.replace("this file", f"the helper {name}:{finding.row}", 1)
        return Candidate(replace(finding, message=message, path=workflow.path, start=workflow.start, end=workflow.end))

    def _is_whole_project(self, path: str) -> bool:
        root = self._triage.imports(self.job.finder.for_path(path)).project_root(os.path.dirname(path))
        project = self.job.workspace.python_files(root)
        unchecked = (each for each in project if each not in self.job.settings)
        return all(is_excluded(each, self.job.finder.for_path(each)) for each in unchecked)
