"""Turns the call chains that lead to a hazard into the traces of its findings."""

from collections.abc import Iterator

from determinism_lint.findings import Step
from determinism_lint.flow.program import CallSite, Program, worked_out
from determinism_lint.flow.traces import call_chains_into
from determinism_lint.ir.files import Site
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.rules.hazard import Hazard

Trace = tuple[Site, tuple[Step, ...]]
"""A trace has the last place that is in the workflow's own file, and the steps."""


class Tracer:
    def __init__(self, program: Program) -> None:
        self._program = program
        workflow = program.workflow
        self._home = workflow.home
        self.first = step(workflow.name_site, f"`{workflow.root.scope.name}` is {workflow.root.title}")
        self._shortest: dict[tuple[Program, Context], Trace] = {}
        self._entering: dict[tuple[Program, Context], list[Trace]] = {}

    def traces(self, hazard: Hazard) -> Iterator[Trace]:
        program = hazard.only_from or self._program
        context = hazard.context
        tail = [*hazard.via, (hazard.site, hazard.problem)]
        at_home = [site for site, _ in tail if site.file is self._home]
        steps = tuple([step(site, message) for site, message in tail])
        ends_at_home = at_home or context.code.file is self._home
        traces = [self._to(program, context)] if ends_at_home else self._into(program, context)
        for place, call_chain in traces:
            yield at_home[-1] if at_home else place, call_chain + steps

    def _to(self, program: Program, context: Context) -> Trace:
        """Returns the shortest trace to a context. It extends the caller's, so a long chain of calls is walked once."""
        context, missing = program.call_chain_to(context, lambda each: (program, each) in self._shortest)
        trace = self._shortest.get((program, context)) or (program.workflow.name_site, (self.first,))
        for call in missing:
            trace = self._shortest[program, call[2].callee] = self._extended(program, trace, [call])
        return trace

    def _into(self, program: Program, context: Context) -> list[Trace]:
        """Returns a trace for each place where the workflow's file leads to a context in another file."""
        known = self._entering

        def has_own_call_chains(each: Context) -> bool:
            callers = program.callers[each]
            return (program, each) in known or len(callers) > 1 or callers[0][0].code.file is self._home

        context, missing = program.call_chain_to(context, has_own_call_chains)
        if (program, context) not in known:
            call_chains = call_chains_into(program, context)
            known[program, context] = [
                self._extended(program, self._to(program, at), calls) for at, calls in call_chains
            ]
        traces = known[program, context]
        for call in missing:
            traces = known[program, call[2].callee] = [self._extended(program, each, [call]) for each in traces]
        return traces

    def _extended(self, program: Program, trace: Trace, calls: list[CallSite]) -> Trace:
        place = next(
            (context.site(at) for context, at, _ in reversed(calls) if context.code.file is self._home), trace[0]
        )
        return place, trace[1] + tuple([_call_step(call, call[0] in program.starts) for call in calls])


def step(site: Site, message: str) -> Step:
    source = site.file.module.source
    return Step(site.file.path, source.position(site.start), source.position(site.end), message)


def _call_step(call: CallSite, is_start: bool) -> Step:
    context, index, edge = call
    known: dict[tuple[int, str], Step] = worked_out(context, _call_step, lambda _: {})
    message = edge.message.replace("calls", "runs", 1) if is_start else edge.message
    if (index, message) not in known:
        known[index, message] = step(context.site(index), message)
    return known[index, message]
