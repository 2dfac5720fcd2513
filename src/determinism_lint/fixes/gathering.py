"""Reads the evidence for fixes off a solved workflow."""

from collections.abc import Iterator

from determinism_lint.fixes.evidence import CallSpot, ClassSpot, Evidence, Spot
from determinism_lint.fixes.readings import CHILD_ID_OPTIONS, Readings
from determinism_lint.flow.program import Program, explore, facts_of
from determinism_lint.graph.files import Site
from determinism_lint.resolve import names
from determinism_lint.resolve.frames import Edge, Frame, LibraryCall
from determinism_lint.resolve.kinds import GIVEN, NONE, library_names
from determinism_lint.rules.banned_name import BannedUse, banned_uses
from determinism_lint.rules.hazard import Hazard
from determinism_lint.rules.shared_state import remembering

FIXABLE = frozenset({"DET101", "DET102", "DET103", "DET104", "DET301", "DET302", "DET401"})


def spot(site: Site) -> Spot:
    return Spot(site.file.path, site.start, site.end)


def class_spot(program: Program) -> ClassSpot:
    workflow, scope = program.workflow, program.workflow.root.scope
    site = scope.code.whole_site if workflow.name_site == scope.code.name_site else workflow.name_site
    return ClassSpot(site.file.path, site.start, site.end, workflow.has_activities, workflow.root.title == "a workflow")


def calls(frame: Frame) -> list[CallSpot]:
    found = []
    for _, index, edge in facts_of(frame, Edge):
        site, op, name = frame.site(index), frame.ops[index], edge.callee.code.graph.name
        if op.code == "call" and name.startswith("__"):
            name = op.name or frame.ops[op.inputs[0]].name
        found += [CallSpot(site.file.path, site.start, site.end, name)] if name and edge.how != "thread" else []
    return found


def evidence(program: Program, hazards: list[Hazard]) -> Iterator[Evidence]:
    fixable = [hazard for hazard in hazards if hazard.code in FIXABLE]
    if not fixable:
        return
    workflow = program.workflow
    uses = {(use.frame, use.index, use.name): use for use in program.gather(banned_uses)}
    readings = Readings(program, [(use.frame, use.index) for use in uses.values() if use.code == "DET101"])
    in_query = explore(workflow.queries)
    in_thread = {
        frame.code for frame in explore([edge.callee for _, _, edge in program.facts(Edge) if edge.how == "thread"])
    }
    remembered = explore(remembering(program))
    seeds = any(use.name == "random.seed" for use in uses.values())
    children = [call for _, _, call in program.facts(LibraryCall) if "starts-child" in program.catalog.roles(call.name)]
    draws = bool(program.acts("draw")) or any(
        call.arguments.keywords.keys().isdisjoint(CHILD_ID_OPTIONS) for call in children
    )
    for hazard in fixable:
        point, use = (hazard.frame, hazard.index), uses.get((hazard.frame, hazard.index, hazard.subject))
        flags = {
            "indirect": use is not None and not (use.call and use.call.is_direct),
            "in-query": hazard.frame in in_query,
            "in-thread": hazard.frame.code in in_thread,
            "remembered": hazard.frame in remembered,
            "cut-short": workflow.is_unfinished,
            "not-a-workflow": workflow.root.title == "a payload converter",
            "seeded": seeds,
            "draws": draws,
        }
        ties, meets = (
            spot(each[point][0].site(each[point][1])) if point in each else None
            for each in (readings.ties, readings.meets)
        )
        yield Evidence(
            spot(hazard.site), hazard.code, hazard.subject, workflow.root.sdk, workflow.api, workflow.home.path,
            _zone(use) if use else "none", frozenset(readings.needs[point] | {name for name in flags if flags[name]}),
            ties, meets,
        )  # fmt: skip


def _zone(use: BannedUse) -> str:
    """What a clock is given as its time zone."""
    zone = use.call.arguments.value(0, "tz") if use.call and use.code == "DET101" else NONE
    if not zone or zone == NONE:
        return "unknown" if use.call and use.code == "DET101" and use.call.arguments.is_open else "none"
    zone = names.concrete(use.frame.heap.bystander(use.frame), zone) - GIVEN
    roles = [use.frame.heap.project.catalog.roles(name) for name in library_names(zone)]
    if not roles or len(roles) < len(zone) or not all("zone" in each for each in roles):
        return "unknown"
    return "utc" if all("utc" in each for each in roles) else "some"
