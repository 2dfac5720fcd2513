"""Makes a report of the findings that are selected and not silenced, and plans their fixes."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from determinism_lint import deep_stack
from determinism_lint.errors import ENDS_THE_WORK, own_fault
from determinism_lint.findings import Finding, Report
from determinism_lint.pipeline.listed_names import unmatched
from determinism_lint.pipeline.outcome import Candidate
from determinism_lint.pipeline.silencing import assign_pins
from determinism_lint.pipeline.survey import Survey
from determinism_lint.pipeline.unused_suppressions import unused_suppressions
from determinism_lint.project.discovery import is_excluded

if TYPE_CHECKING:
    from determinism_lint.fixes.planner import FixPlan, Planner


class Reporter:
    def __init__(self, survey: Survey) -> None:
        self.job = survey.job
        self.modules = survey.modules
        self._survey = survey
        self._outcomes = assign_pins(survey.outcomes, self._is_wanted)

    def report(self, *, plan_fixes: bool = True, honour_noqa: bool = True) -> Report:
        outcomes = self._outcomes.values()
        unsilenced = self._unsilenced(honour_noqa)
        active = self._shown(unsilenced)
        findings = unused_suppressions(self._outcomes, self.job.settings, self._is_whole_project)
        if plan_fixes and any(outcome.evidence for outcome in outcomes):
            findings += deep_stack.call(lambda: self._with_fixes(active))
        else:
            findings += [candidate.finding for candidate in active]
        findings.sort(key=lambda each: (each.path, each.start, each.code, each.trace[-1:], each.message))
        return Report(
            tuple(findings),
            workflows=len({cls for outcome in outcomes for cls in outcome.classes if cls.is_workflow}),
            files=len(self.job.files),
            unresolved=tuple(sorted({step for outcome in outcomes for step in outcome.unresolved})),
            hidden=len(unsilenced) - len(active),
            warnings=tuple(dict.fromkeys(self._warnings())),
        )

    def active(self) -> list[Candidate]:
        """Returns the candidates that are reported, fixed or given a comment."""
        return self._shown(self._unsilenced())

    def plan(self, candidate: Candidate) -> "tuple[FixPlan | None, Finding]":
        """Returns the plan of a fix, and the finding with that fix."""
        finding = candidate.finding
        try:
            plan = self.planner.plan(candidate.hazard, finding.code, candidate.call_chain) if candidate.hazard else None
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
        from determinism_lint.fixes.planner import Planner  # It is slow to import, and seldom needed.

        outcomes = self._outcomes.values()
        return Planner(
            self.modules,
            self.job.finder.for_path,
            evidence=[each for outcome in outcomes for each in outcome.evidence],
            classes=[each for outcome in outcomes for each in outcome.classes],
            # Times that are compared are rewritten together, also where `min-impact` hides one of them.
            reported={(each.hazard, each.finding.code) for _, each in self._unsilenced() if each.hazard},
        )

    def _shown(self, unsilenced: list[tuple[str, Candidate]]) -> list[Candidate]:
        return [each for path, each in unsilenced if not self.job.settings[path].hides(each.finding)]

    def _with_fixes(self, active: list[Candidate]) -> list[Finding]:
        findings = [self.plan(each)[1] for each in active]
        self.modules.store.save([self.modules.store.take_news()], self.job.workspace)
        return findings

    def _warnings(self) -> Iterator[str]:
        for settings, path in {settings: path for path, settings in self.job.settings.items()}.items():
            yield from unmatched(self.job.workspace, settings, self._survey.triage.imports(settings), path)

    def _unsilenced(self, honour_noqa: bool = True) -> list[tuple[str, Candidate]]:
        """Returns the candidates of the selected rules, each with its workflow's file. At one place the worst stays."""
        found: dict[object, tuple[str, Candidate]] = {}
        for path, outcome in self._outcomes.items():
            for candidate in outcome.candidates:
                candidate = self._placed(candidate)
                finding = candidate.finding
                is_silenced = any(honour_noqa or not each.is_own_noqa for each in candidate.silencers)
                if not is_silenced and self._is_selected(path, finding):
                    key = finding.path, finding.start, finding.code, candidate.hazard or finding.message
                    if key not in found or finding.rank < found[key][1].finding.rank:
                        found[key] = path, candidate
        return list(found.values())

    def _is_selected(self, workflow_file: str, finding: Finding) -> bool:
        return finding.code in self.job.settings[workflow_file].codes_for(finding.path)

    def _is_wanted(self, workflow_file: str, finding: Finding) -> bool:
        return self._is_selected(workflow_file, finding) and not self.job.settings[workflow_file].hides(finding)

    def _placed(self, candidate: Candidate) -> Candidate:
        """Moves the finding on a broken file that was not asked for to the workflow that needs the file."""
        finding = candidate.finding
        if finding.code != "DET901" or not finding.trace:
            return candidate
        if finding.path in self.job.settings:
            return Candidate(replace(finding, trace=()))
        workflow = finding.trace[0]
        message = finding.message.replace("this file", f"the helper {os.path.basename(finding.path)}:{finding.row}", 1)
        return Candidate(replace(finding, message=message, path=workflow.path, start=workflow.start, end=workflow.end))

    def _is_whole_project(self, path: str) -> bool:
        root = self._survey.triage.imports(self.job.finder.for_path(path)).project_root(os.path.dirname(path))
        project = self.job.workspace.python_files(root)
        unchecked = (each for each in project if each not in self.job.settings)
        return all(is_excluded(each, self.job.finder.for_path(each)) for each in unchecked)
