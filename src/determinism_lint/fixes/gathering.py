"""Reads the evidence for fixes off a workflow's reach."""

from collections import defaultdict
from collections.abc import Iterator

from determinism_lint.analysis.facts import Act, Banned, Decision, Edge, TimeUse
from determinism_lint.analysis.marks import Site, Trait, only
from determinism_lint.analysis.reach import Reach, explore
from determinism_lint.fixes.evidence import CallSpot, ClassSpot, Evidence, Spot
from determinism_lint.rules.hazard import Hazard
from determinism_lint.rules.shared_state import remembering
from determinism_lint.syntax import nodes

FIXABLE = frozenset({"DET101", "DET102", "DET103", "DET104", "DET301", "DET302", "DET401"})


def spot(site: Site) -> Spot:
    return Spot(site.module.path, site.node.start, site.node.end)


def class_spot(reach: Reach) -> ClassSpot:
    cls = reach.workflow.cls
    return ClassSpot(cls.module.path, cls.node.start, cls.node.end, reach.workflow.has_activities)


def calls(reach: Reach) -> Iterator[CallSpot]:
    for caller, edge in reach.events(Edge):
        function, node = edge.callee.function, edge.node
        if function and not edge.in_thread:
            name = function.name
            if isinstance(node, nodes.Call) and name.startswith("__"):
                name = (nodes.dotted(node.function) or "").rpartition(".")[2]
            yield CallSpot(caller.module.path, node.start, node.end, name)


def evidence(reach: Reach, hazards: list[Hazard]) -> Iterator[Evidence]:
    fixable = [hazard for hazard in hazards if hazard.code in FIXABLE]
    if not fixable:
        return
    workflow, needs, partners = reach.workflow, *_time_uses(reach)
    uses = {(activation, use.node, use.name): use for activation, use in reach.events(Banned)}
    in_query = explore(workflow.queries)
    in_thread = explore([edge.callee for _, edge in reach.events(Edge) if edge.in_thread])
    remembered = explore(remembering(reach))
    seeds = any(use.name == "random.seed" for use in uses.values())
    draws = bool(reach.actions(Act.DRAW, Act.UNNAMED_CHILD))
    for hazard in fixable:
        own, use = spot(hazard.site), uses.get((hazard.activation, hazard.site.node, hazard.subject))
        flags = {
            "indirect": use is not None and not use.is_direct,
            "in-query": hazard.activation in in_query,
            "in-thread": hazard.activation in in_thread,
            "remembered": hazard.activation in remembered,
            "cut-short": reach.machine.is_cut_short,
            "seeded": seeds,
            "draws": draws,
        }
        yield Evidence(
            own, hazard.code, hazard.subject, workflow.sdk, workflow.api, workflow.cls.module.path,
            use.zone if use else "none", frozenset(needs[own]).union(name for name in flags if flags[name]),
            tuple(sorted(partners["ties"][own])), tuple(sorted(partners["meets"][own])),
        )  # fmt: skip


def _time_uses(reach: Reach) -> tuple[dict[Spot, set[str]], dict[str, dict[Spot, set[Spot]]]]:
    needs: dict[Spot, set[str]] = defaultdict(set)
    partners: dict[str, dict[Spot, set[Spot]]] = {"ties": defaultdict(set), "meets": defaultdict(set)}
    for _, use in reach.events(TimeUse):
        spots = [spot(mark.site) for mark in use.marks]
        for each in spots:
            if use.need in partners:
                partners[use.need][each].update(spots)
            else:
                needs[each].add(use.need)
    for _, decision in reach.events(Decision):
        if isinstance(loop := decision.node, nodes.While) and not any(
            type(each) is nodes.Await for each in nodes.walk([loop])
        ):
            for mark in only(decision.marks, Trait.FROM_CLOCK):
                needs[spot(mark.site)].add("spins")
    return needs, partners
