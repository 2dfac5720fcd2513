"""Turns the ways to a hazard into the steps of its findings."""

from collections.abc import Iterator

from determinism_lint.findings import Step
from determinism_lint.flow.program import Call, Program, worked_out
from determinism_lint.flow.traces import ways_in
from determinism_lint.ir.files import Site
from determinism_lint.resolve.domain.contexts import Frame
from determinism_lint.rules.hazard import Hazard

Trace = tuple[Site, tuple[Step, ...]]
"""The last place that is in the workflow's own file, and the steps."""


class Tracer:
    def __init__(self, program: Program) -> None:
        self._program = program
        workflow = program.workflow
        self._home = workflow.home
        self.first = step(workflow.name_site, f"`{workflow.root.scope.name}` is {workflow.root.title}")
        self._shortest: dict[tuple[Program, Frame], Trace] = {}
        self._entering: dict[tuple[Program, Frame], list[Trace]] = {}

    def traces(self, hazard: Hazard) -> Iterator[Trace]:
        program, frame = hazard.only_from or self._program, hazard.frame
        tail = [*hazard.via, (hazard.site, hazard.problem)]
        at_home = [site for site, _ in tail if site.file is self._home]
        steps = tuple([step(site, message) for site, message in tail])
        ends_at_home = at_home or frame.code.file is self._home
        for place, way in [self._to(program, frame)] if ends_at_home else self._into(program, frame):
            yield at_home[-1] if at_home else place, way + steps

    def _to(self, program: Program, frame: Frame) -> Trace:
        """Each frame's trace is its caller's and one step, so a long chain of calls is walked once."""
        frame, missing = program.way_to(frame, lambda each: (program, each) in self._shortest)
        trace = self._shortest.get((program, frame)) or (program.workflow.name_site, (self.first,))
        for call in missing:
            trace = self._shortest[program, call[2].callee] = self._extended(program, trace, [call])
        return trace

    def _into(self, program: Program, frame: Frame) -> list[Trace]:
        """A frame with one way in has its caller's traces and one step."""
        known = self._entering

        def has_own_ways(each: Frame) -> bool:
            callers = program.callers[each]
            return (program, each) in known or len(callers) > 1 or callers[0][0].code.file is self._home

        frame, missing = program.way_to(frame, has_own_ways)
        if (program, frame) not in known:
            ways = ways_in(program, frame)
            known[program, frame] = [self._extended(program, self._to(program, at), calls) for at, calls in ways]
        traces = known[program, frame]
        for call in missing:
            traces = known[program, call[2].callee] = [self._extended(program, each, [call]) for each in traces]
        return traces

    def _extended(self, program: Program, trace: Trace, calls: list[Call]) -> Trace:
        place = next((frame.site(at) for frame, at, _ in reversed(calls) if frame.code.file is self._home), trace[0])
        return place, trace[1] + tuple([_call_step(call, call[0] in program.starts) for call in calls])


def step(site: Site, message: str) -> Step:
    source = site.file.module.source
    return Step(site.file.path, source.position(site.start), source.position(site.end), message)


def _call_step(call: Call, is_start: bool) -> Step:
    frame, index, edge = call
    known: dict[tuple[int, str], Step] = worked_out(frame, _call_step, lambda _: {})
    message = edge.message.replace("calls", "runs", 1) if is_start else edge.message
    if (index, message) not in known:
        known[index, message] = step(frame.site(index), message)
    return known[index, message]
