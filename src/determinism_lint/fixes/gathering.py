"""Reads from a solved workflow what the fixes need to know."""

from collections.abc import Iterator
from functools import cached_property

from determinism_lint.fixes.activity.reach import Reach
from determinism_lint.fixes.clock.readings import Readings
from determinism_lint.fixes.conditions import Doubt
from determinism_lint.fixes.draws import may_draw
from determinism_lint.fixes.evidence import ClassSpot, Evidence, Spot, Zone
from determinism_lint.fixes.refusals import Refusals
from determinism_lint.flow.program import Program, explore, facts_of
from determinism_lint.ir.files import Code, Site
from determinism_lint.resolve.domain.contexts import Context, Function, Point
from determinism_lint.resolve.domain.facts import CallEdge, Gap
from determinism_lint.resolve.domain.value_sets import GIVEN, NONE, library_names
from determinism_lint.resolve.python import names
from determinism_lint.rules.advice import MOVABLE
from determinism_lint.rules.banned_name import BannedUse, banned_uses
from determinism_lint.rules.hazard import Hazard
from determinism_lint.rules.impact.circumstances import Circumstances
from determinism_lint.rules.shared_state import remembering

CLOCK = "DET101"
DRAWS = ("DET102", "DET103")
USING_THE_API = (CLOCK, *DRAWS, "DET104", "DET302")
FIXABLE = frozenset({*USING_THE_API, *MOVABLE, "DET301", "DET401"})


def spot(site: Site) -> Spot:
    return Spot(site.file.path, site.start, site.end)


def _spot_at(point: Point | None) -> Spot | None:
    return spot(point[0].site(point[1])) if point else None


def class_spot(program: Program) -> ClassSpot:
    workflow, scope = program.workflow, program.workflow.root.scope
    site = scope.code.whole_site if workflow.name_site == scope.code.name_site else workflow.name_site
    return ClassSpot(site.file.path, site.start, site.end, workflow.root.title == "a workflow")


def evidence(program: Program, hazards: list[Hazard]) -> Iterator[Evidence]:
    facts = _Facts(program)
    return (facts.about(hazard) for hazard in hazards if hazard.code in FIXABLE)


class _Facts:
    """It works out each fact for the first hazard that needs it."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._circumstances = Circumstances(program)
        self._refusals = Refusals(program)

    def about(self, hazard: Hazard) -> Evidence:
        code, point = hazard.code, (hazard.context, hazard.index)
        workflow = self._program.workflow
        found = Evidence(spot(hazard.site), code, hazard.subject, workflow.root.sdk, workflow.home.path, frozenset())
        found.stops_every_run = code in USING_THE_API and self._refusals.stops_every_run(hazard)
        doubts = {doubt for doubt, holds in self._checks(hazard) if holds}
        if code in MOVABLE:
            calls, more = self._reach.judge(*point)
            found.calls = tuple(sorted({spot(context.site(at)) for context, at in calls}))
            doubts |= more
        elif code == CLOCK:
            readings = self._readings
            found.ties = _spot_at(readings.ties.get(point))
            found.meets = _spot_at(readings.meets.get(point))
            found.zone = _zone(self._uses[*point, hazard.subject])
            found.needs = frozenset(readings.needs[point])
            found.is_in_queries_only = hazard.context in self._in_query and hazard.context not in self._outside_queries
            doubts |= readings.doubts[point]
        if workflow.is_unfinished:  # This comes last, since following the value may be what hits the limit.
            doubts.add(Doubt.UNFINISHED)
        found.doubts = frozenset(doubts)
        return found

    def _checks(self, hazard: Hazard) -> Iterator[tuple[Doubt, bool]]:
        code, context = hazard.code, hazard.context
        workflow = self._program.workflow
        yield Doubt.IN_CONVERTER, workflow.root.title == "a payload converter"
        if code in (*MOVABLE, "DET104"):
            yield Doubt.OLD_BRANCH, self._circumstances.patch(hazard) is not None
        if code in MOVABLE:
            yield Doubt.CANNOT_AWAIT, workflow.root.title != "a workflow"
            return
        yield Doubt.IN_THREAD, context.code in self._in_thread
        if code in USING_THE_API:
            call = self._uses.get((context, hazard.index, hazard.subject))
            yield Doubt.AS_VALUE, call is not None and not (call.call and call.call.is_direct)
            yield Doubt.CACHED, context in self._remembered
        if code == CLOCK:
            yield Doubt.STANDS_IN_QUERY, context in self._in_query
            yield Doubt.UNKNOWN_USE, context in self._behind_gaps
        if code in (*DRAWS, "DET104", "DET401"):
            yield Doubt.ACTS_IN_QUERY, context in self._in_query
        if code in DRAWS:
            yield Doubt.SHIFTS_DRAWS, self._may_draw
        if code == "DET103":
            yield Doubt.SEEDED, self._seeds

    @cached_property
    def _uses(self) -> dict[tuple[Context, int, str], BannedUse]:
        return {(use.context, use.index, use.name): use for use in self._program.gather(banned_uses)}

    @cached_property
    def _readings(self) -> Readings:
        uses = [*self._uses.values(), *(use for context in self._program.outside for use in banned_uses(context))]
        return Readings(self._program, [use for use in uses if use.code == CLOCK], self._handlers)

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self._program, self._handlers)

    @cached_property
    def _handlers(self) -> set[Context]:
        """It includes the methods that the class does not call itself, which may have been registered as handlers."""
        starts = self._program.workflow.starts
        return {start for start in starts if not any(map(_starts_a_run, start.values[1]))}

    @cached_property
    def _in_query(self) -> set[Context]:
        return set(explore(self._program.workflow.queries))

    @cached_property
    def _outside_queries(self) -> set[Context]:
        return set(explore(self._program.starts.difference(self._program.workflow.queries)))

    @cached_property
    def _in_thread(self) -> set[Code]:
        started = [edge.callee for _, _, edge in self._program.facts(CallEdge) if edge.how == "thread"]
        return {context.code for context in explore(started)}

    @cached_property
    def _remembered(self) -> set[Context]:
        return set(explore(remembering(self._program)))

    @cached_property
    def _behind_gaps(self) -> set[Context]:
        """It holds what an unresolved call may run too, judging by the name that it calls."""
        called = {
            context.ops[index].name for context in self._program.reached for _, index, _ in facts_of(context, Gap)
        }
        named = [context for context in self._program.reached if (context.code.graph.name or None) in called]
        return set(explore([context for context in named if context.scope is not context.scope.module]))

    @cached_property
    def _may_draw(self) -> bool:
        return may_draw(self._program)

    @cached_property
    def _seeds(self) -> bool:
        return any(use.name in ("random.seed", "random.setstate") for use in self._uses.values())


def _starts_a_run(kind: object) -> bool:
    return type(kind) is Function and ("entry" in kind.roles or kind.code.graph.name == "__init__")


def _zone(use: BannedUse) -> Zone:
    """Classifies the time zone that a clock is called with."""
    zone = use.call.arguments.value(0, "tz") if use.call else NONE
    if not zone or zone == NONE:
        return "unknown" if use.call and use.call.arguments.is_open else "none"
    zone = names.concrete(use.context.heap.lookup_context(use.context), zone) - GIVEN
    if any(name.startswith("zoneinfo.") for name in library_names(zone)):
        return "named"
    roles = [use.context.heap.project.catalog.roles(name) for name in library_names(zone)]
    if not roles or len(roles) < len(zone) or not all("zone" in each for each in roles):
        return "unknown"
    return "utc" if all("utc" in each for each in roles) else "some"
