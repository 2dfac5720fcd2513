"""Analyses the workflows that one file defines."""

import os
from typing import NamedTuple

from determinism_lint.catalog import load_catalog
from determinism_lint.errors import ENDS_THE_WORK, UnreadableSourceError, own_fault
from determinism_lint.findings import Finding, Impact, Position, Step
from determinism_lint.fixes import gathering
from determinism_lint.flow.program import Program, facts_of
from determinism_lint.ir.files import Code, File, Site
from determinism_lint.pipeline.merging import Portions
from determinism_lint.pipeline.outcome import Candidate, Outcome
from determinism_lint.pipeline.silencing import Comments
from determinism_lint.pipeline.tracing import Tracer, step
from determinism_lint.project.globs import with_slashes
from determinism_lint.project.modules import Modules
from determinism_lint.project.settings import Settings
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import Gap, Unreadable
from determinism_lint.resolve.entries.workflows import ALL, solve_workflows
from determinism_lint.resolve.python.operations import new_context_cache
from determinism_lint.resolve.solver.context_cache import ContextCache
from determinism_lint.resolve.solver.project import Project
from determinism_lint.rules.advice import advice, way_out_of
from determinism_lint.rules.checks import find_hazards
from determinism_lint.rules.hazard import Hazard, callee_site, quoted
from determinism_lint.rules.impact.circumstances import Circumstances
from determinism_lint.rules.impact.tracking import judge

_TOO_NESTED = (
    "it is nested in too many ways, as when recursion puts containers into containers; "
    "check by hand whether it decides an activity, a timer or a child workflow"
)


class Analyser:
    """Analyses one file after another, and shares between them all that does not depend on the workflow."""

    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self._comments = Comments()
        self._context_caches: dict[Settings, ContextCache] = {}

    def renew(self, modules: Modules) -> None:
        """Moves on to a later state of the files, and keeps the results that still hold."""
        modules.take_over(self.modules)
        self.modules = modules
        self._comments = Comments()
        context_caches, self._context_caches = self._context_caches, {}
        for settings, context_cache in context_caches.items():
            catalog = load_catalog(settings.catalogs, modules.workspace.read)
            if context_cache.project.catalog is catalog and context_cache.renew(modules):
                self._context_caches[settings] = context_cache

    def context_cache(self, settings: Settings) -> ContextCache:
        if settings not in self._context_caches:
            self._context_caches[settings] = new_context_cache(Project(self.modules, settings))
        return self._context_caches[settings]

    def analyse(self, path: str, settings: Settings, may_define_workflow: bool, share: slice = ALL) -> Portions:
        portions: Portions = []
        with self.modules.workspace.recording() as answers:
            context_cache = self.context_cache(settings)
            whole = Outcome(answers, was_searched=may_define_workflow)
            try:
                file = context_cache.project.file(path)
                ran: set[Code] = set()
                if may_define_workflow:
                    for workflow in solve_workflows(context_cache, file, share, ran):
                        outcome = _WorkflowCheck(Program(workflow), file, self._comments).outcome()
                        portions.append((workflow.position, outcome))
                    if file.is_broken and file.module.error:
                        whole.candidates.append(Candidate(_unreadable(path, file.module.error)))
                classes = [each for _, outcome in portions for each in outcome.classes]
                for code in (each for each in ran if each.graph.kind == "function"):
                    whole.ran.setdefault(code.file.path, set()).add(code.outermost_function)
                whole.comments = list(self._comments.that_could_be_unused(file.module, classes))
            except ENDS_THE_WORK:
                raise
            except BaseException as error:
                del self._context_caches[settings]
                whole.candidates.append(Candidate(_unreadable(path, UnreadableSourceError(own_fault(error)))))
        return [(-1, whole), *portions]


class _Assessment(NamedTuple):
    impact: Impact
    consequence: Step | None
    is_refused: bool
    patch: str | None


class _WorkflowCheck:
    """Runs the rules on one workflow, and turns its hazards into candidate findings."""

    def __init__(self, program: Program, file: File, comments: Comments) -> None:
        self._program = program
        self._file = file
        self._comments = comments

    def outcome(self) -> Outcome:
        program = self._program
        hazards = find_hazards(program)
        tracer = Tracer(program)
        outcome = Outcome()
        outcome.classes.append(gathering.class_spot(program))
        outcome.evidence += gathering.evidence(program, hazards)
        outcome.unresolved += program.gather(_gaps)
        circumstances = Circumstances(program)
        for hazard, verdict in zip(hazards, judge(program, hazards), strict=True):
            consequence = step(verdict.site, verdict.message) if verdict.site else None
            assessment = _Assessment(
                verdict.impact, consequence, circumstances.is_refused(hazard), circumstances.patch(hazard)
            )
            outcome.candidates += [self._candidate(hazard, assessment, *trace) for trace in tracer.traces(hazard)]
        outcome.unresolved += [
            step(site, f"cannot follow a value into {quoted(site)}: {_TOO_NESTED}")
            for site in program.workflow.given_up.values()
        ]
        others = [each for context in program.outside for each in facts_of(context, Unreadable)]
        for file in dict.fromkeys(fact.file for _, _, fact in (*program.facts(Unreadable), *others)):
            if file.module.error and file is not self._file:
                outcome.candidates.append(Candidate(_unreadable(file.path, file.module.error, tracer.first)))
        if program.workflow.is_unfinished:
            first = tracer.first
            message = "cannot finish checking this workflow: it takes too many steps"
            help_text = (
                "What was found until then is reported. To skip a large helper, list it under `trust` in a catalog."
            )
            outcome.candidates.append(
                Candidate(Finding("DET901", message, first.path, first.start, first.end, help=help_text))
            )
        return outcome

    def _candidate(self, hazard: Hazard, assessment: _Assessment, place: Site, steps: tuple[Step, ...]) -> Candidate:
        workflow = self._program.workflow
        home = place.file
        api = workflow.api or "workflow"
        line = hazard.site.file.text[hazard.site.start : hazard.site.end + 80].partition("\n")[0]
        way_out = way_out_of(hazard.code, hazard.way_out.replace("{workflow}", api), line)
        finding = Finding(
            hazard.code,
            f"{hazard.problem}{_where(steps[-1], home.path)}; {way_out}",
            home.path,
            home.module.source.position(place.start),
            home.module.source.position(place.end),
            steps,
            advice(way_out),
            others=((workflow.root.scope.name, assessment.impact),),
            **assessment._asdict(),
        )
        call_chain = [place, *(site for site, _ in hazard.via), hazard.site]
        return self._comments.candidate(finding, [(at.file.module, at.start, at.end) for at in call_chain])


def _gaps(context: Context) -> list[Step]:
    found = []
    for _, index, gap in facts_of(context, Gap):
        callee = callee_site(context, index)
        found.append(step(callee, f"cannot follow {quoted(callee)}: {gap.reason}"))
    return found


def _where(hazard: Step, home: str) -> str:
    if hazard.path == home:
        return ""
    try:
        name = os.path.relpath(hazard.path, os.path.commonpath([os.path.dirname(hazard.path), os.path.dirname(home)]))
    except ValueError:  # The file is on another drive.
        name = hazard.path
    return f" (in {with_slashes(name)}:{hazard.start.row})"


def _unreadable(path: str, error: UnreadableSourceError, *reached_from: Step) -> Finding:
    at = Position(error.row, error.column)
    message = f"cannot check this file: {error.reason}"
    trace = (*reached_from, Step(path, at, at, message)) if reached_from else ()
    return Finding(
        "DET901", message, path, at, at, trace, "Any workflow code in it stays unchecked until it can be read."
    )
