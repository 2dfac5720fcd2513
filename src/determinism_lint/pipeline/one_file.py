"""Analyses the workflows that one file defines."""

import os

from determinism_lint.analysis.facts import Act
from determinism_lint.analysis.machine import Project
from determinism_lint.analysis.marks import Site
from determinism_lint.analysis.purity import holds_only_workflow_code
from determinism_lint.analysis.reach import Reach
from determinism_lint.analysis.workflows import analyse_workflows
from determinism_lint.catalog import load_catalog
from determinism_lint.errors import ENDS_THE_WORK, UnreadableSourceError, own_fault
from determinism_lint.findings import Finding, Position, Step
from determinism_lint.fixes import gathering
from determinism_lint.fixes.evidence import Spot
from determinism_lint.pipeline.outcome import Candidate, Outcome
from determinism_lint.pipeline.silencing import Comments
from determinism_lint.project.globs import with_slashes
from determinism_lint.project.modules import Modules
from determinism_lint.project.settings import Settings
from determinism_lint.rules.advice import advice
from determinism_lint.rules.checks import find_hazards
from determinism_lint.rules.hazard import Hazard, quoted, short_name
from determinism_lint.rules.traces import Trace, Tracer


def analyse(path: str, settings: Settings, modules: Modules, may_define_workflow: bool) -> Outcome:
    with modules.workspace.recording() as answers:
        project = Project(modules, settings, load_catalog(settings.catalogs, modules.workspace.read))
        try:
            outcome = _Analysis(path, project).run(may_define_workflow)
        except ENDS_THE_WORK:
            raise
        except BaseException as error:
            failure = Candidate(_unreadable(path, UnreadableSourceError(own_fault(error))))
            outcome = Outcome(candidates=[failure], was_searched=may_define_workflow)
    outcome.answers = answers
    return outcome


class _Analysis:
    def __init__(self, path: str, project: Project) -> None:
        self._project = project
        self._module = project.modules.load(path, is_whole=True)
        self._outcome = Outcome()
        self._found: dict[tuple[str, Position, str, Spot], Candidate] = {}
        self._comments = Comments()

    def run(self, may_define_workflow: bool) -> Outcome:
        outcome = self._outcome
        outcome.was_searched = may_define_workflow
        if may_define_workflow:
            reaches = [Reach(workflow) for workflow in analyse_workflows(self._project, self._module.path)]
            for reach in reaches:
                self._read(reach)
            outcome.is_only_workflow_code = holds_only_workflow_code(self._module, reaches)
            if self._module.error:
                outcome.candidates.append(Candidate(_unreadable(self._module.path, self._module.error)))
        outcome.candidates += self._found.values()
        outcome.calls = list(dict.fromkeys(outcome.calls))
        outcome.unresolved = sorted(set(outcome.unresolved))
        outcome.comments = list(self._comments.that_could_be_unused(self._module, outcome.classes))
        return outcome

    def _read(self, reach: Reach) -> None:
        outcome, hazards, tracer = self._outcome, find_hazards(reach), Tracer(reach)
        outcome.classes.append(gathering.class_spot(reach))
        outcome.evidence += gathering.evidence(reach, hazards)
        outcome.calls += gathering.calls(reach)
        for hazard in hazards:
            for trace in tracer.traces(hazard):
                self._add(reach, hazard, trace)
        for activation, action in reach.actions(Act.UNRESOLVED):
            site = activation.site(getattr(action.node, "function", action.node))
            outcome.unresolved.append(_step(site, f"cannot follow {quoted(site)}"))
        for scope in reach.machine.scopes.values():
            module = scope.module.whole if scope.is_broken else scope.module
            if scope.was_read and module.error and module.path != self._module.path:
                start = _step(*tracer.first)
                outcome.candidates.append(Candidate(_unreadable(module.path, module.error, start)))

    def _add(self, reach: Reach, hazard: Hazard, trace: Trace) -> None:
        home = reach.machine.home.module
        place = next(site for site, _ in reversed(trace) if site.module.path == home.path)
        start, spot = home.source.position(place.node.start), gathering.spot(hazard.site)
        key = home.path, start, hazard.code, spot
        if key in self._found and len(self._found[key].finding.trace) <= len(trace):
            return
        steps = tuple([_step(site, message) for site, message in trace])
        api = reach.workflow.api or "workflow"
        way_out = hazard.way_out.replace("{workflow}", api)
        finding = Finding(
            hazard.code,
            f"{hazard.problem}{_where(steps[-1], home.path)}; {way_out}",
            home.path,
            start,
            home.source.position(place.node.end),
            steps,
            advice(hazard.code, short_name(hazard.subject), way_out, reach.workflow.sdk, api),
        )
        way = [place, *(site for site, _ in hazard.via), hazard.site]
        self._found[key] = self._comments.candidate(finding, [(at.module, at.node.start, at.node.end) for at in way])


def _step(site: Site, message: str) -> Step:
    source = site.module.source
    return Step(site.module.path, source.position(site.node.start), source.position(site.node.end), message)


def _where(hazard: Step, home: str) -> str:
    if hazard.path == home:
        return ""
    try:
        name = os.path.relpath(hazard.path, os.path.commonpath([os.path.dirname(hazard.path), os.path.dirname(home)]))
    except ValueError:  # on another drive
        name = hazard.path
    return f" (in {with_slashes(name)}:{hazard.start.row})"


def _unreadable(path: str, error: UnreadableSourceError, *reached_from: Step) -> Finding:
    at = Position(error.row, error.column)
    message = f"cannot check this file: {error.reason}"
    trace = (*reached_from, Step(path, at, at, message)) if reached_from else ()
    return Finding(
        "DET901", message, path, at, at, trace, "Any workflow code in it stays unchecked until it can be read."
    )
