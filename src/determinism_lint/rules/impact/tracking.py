"""The worst that a hazard's value can reach. Where in doubt, the worse is said."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property

from msgspec import Struct

from determinism_lint.findings import WORST_FIRST, Impact
from determinism_lint.flow.amounts import is_above_zero
from determinism_lint.flow.awaited import awaited_gaps
from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges import edges_from
from determinism_lint.flow.errors import unwind
from determinism_lint.flow.guards import reached_without
from determinism_lint.flow.program import Program, Reaching, facts_of
from determinism_lint.flow.slices import Slice, State, TaintPolicy, Use
from determinism_lint.ir.files import Site
from determinism_lint.ir.model import BLOCKS
from determinism_lint.ir.origins import ELEMENT, VALUE
from determinism_lint.resolve.domain.abstract_values import UNKNOWN
from determinism_lint.resolve.domain.containers import holds
from determinism_lint.resolve.domain.contexts import Context, Point
from determinism_lint.resolve.domain.facts import CallEdge, Scheduled
from determinism_lint.rules.hazard import Hazard
from determinism_lint.rules.impact.consequences import is_timer, issued, site_of, worded

ANY, PRESENT = "any value", "present"
"""A clock reading or an id is never None or empty, so asking that tells nothing of it."""

_STAYS_PRESENT = frozenset({"same", "copied", "put", "member", "item", "each", "text", "mapped", "recollected"})
_PRESENT_MEMBERS = ("isoformat", "timestamp", "strftime", "replace", "astimezone", "date", "hex")
_NAMING = ("id", "workflow_id", "execution_id", "activity_id", "activity", "workflow", "signal", "operation")
_STARTING_TASKS = ("create_task", "ensure_future", "call_soon")
_CHECKING = ("raise_for_status", "check_returncode")
_STORING = (".put", ".put_nowait", ".set_result")
_TELEMETRY = re.compile(r"(?:^|[\\/_])(?:observability|telemetry|metrics|tracing|logging|logger)(?:[\\/_]|\.py$)")


class ImpactVerdict(Struct, frozen=True):
    impact: Impact
    site: Site | None = None
    message: str = ""
    """It goes on from "It"."""


def judge(program: Program, hazards: list[Hazard]) -> list[ImpactVerdict]:
    groups: dict[TaintPolicy, list[State]] = defaultdict(list)
    judging = _Judge(program)
    for hazard in hazards:
        if hazard.least != "commands":
            groups[hazard.policy or judging] += hazard.starts
    found: dict[tuple[TaintPolicy, State], ImpactVerdict] = {}
    for policy, starts in groups.items():
        found |= {(policy, start): verdict for start, verdict in judging.follow(policy, starts).items()}
    verdicts = []
    for hazard in hazards:
        reached = [found[key] for start in hazard.starts if (key := (hazard.policy or judging, start)) in found]
        own = ImpactVerdict(hazard.least, hazard.site if hazard.harm else None, hazard.harm)
        candidates = [*judging.by_failing(hazard), *([own] if hazard.harm else ()), *reached, own]
        verdicts.append(min(candidates, key=lambda each: WORST_FIRST.index(each.impact)))
    return verdicts


class _Judge(TaintPolicy):
    def __init__(self, program: Program) -> None:
        self._program = program

    @cached_property
    def compared(self) -> Reaching:
        """A new task counts by what it does, and a telemetry module's own queues and waits do not."""
        acts = self._program.acts("command", "schedules", "draw", "forwards", "waits")
        acts = [each for each in acts if not each[3].endswith(_STARTING_TASKS)]
        points = [(context, at) for context, at, act, _ in acts if act == "command" or not self._is_telemetry(context)]
        points += [(context, at) for context, at in awaited_gaps(self._program) if not self._is_telemetry(context)]
        return Reaching(self._program, points)

    def follow(self, policy: TaintPolicy, starts: list[State]) -> dict[State, ImpactVerdict]:
        followed = Slice(self._program, policy, starts, lambda use: self._impact(use) == "commands")
        worst = {start: followed.enough[start] for start in starts if start in followed.enough}
        if len(worst) < len(set(starts)):
            ends = [(WORST_FIRST.index(impact), use) for use in followed.uses if (impact := self._impact(use))]
            worst = followed.reaching([use for _, use in sorted(ends, key=lambda each: each[0])]) | worst
        return {start: self._verdict(worst[start]) for start in starts if start in worst}

    def by_failing(self, hazard: Hazard) -> list[ImpactVerdict]:
        """A call that touches the outside world also answers by raising."""
        handlers = unwind(self._program, hazard.context, hazard.index).handlers if hazard.may_raise else []
        witnesses = filter(
            None, [self.compared.under(context, handler, is_lexical=True) for context, handler in handlers]
        )
        return [
            ImpactVerdict("commands", site_of(each), f"decides by failing whether {issued(each)}") for each in witnesses
        ]

    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        if state.label != PRESENT or edge.kind in _STAYS_PRESENT or (state.path and edge.kind == "attribute"):
            return state.label
        if edge.kind in ("test", "truth", "identical"):
            return None
        return PRESENT if edge.kind in ("method", "attribute") and edge.detail.endswith(_PRESENT_MEMBERS) else ANY

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        context, index = state.context, state.index
        if context.ops[index].code not in BLOCKS:
            if (context, index) in self._waits and not state.is_change:
                return [FlowEdge("guards", context, index, witness=(context, index), detail="predicate")]
            edges = edges_from(context, index)
            checks = [FlowEdge("fails", context, edge.at) for edge in edges if context.ops[edge.at].name in _CHECKING]
            edges = [*edges, *[each for check in checks for each in self._raised(check)]]
            return [*edges, *[change for edge in edges for change in _changes_by_library(edge)]]
        if witness := self.compared.under(context, index):
            witness = self._program.issuing("command").under(context, index) or witness
            return [FlowEdge("guards", context, index, witness=witness)]
        users = [(at, context.ops[at]) for at in context.plan.users[index] if at not in context.facts]
        assigned = [(at, op) for at, op in users if op.code == "set-attribute"]
        changes = [FlowEdge("stores", context, at, op.inputs[0], put=op.name, is_change=True) for at, op in assigned]
        raised = [self._raised(edge) if edge.kind == "fails" else [edge] for edge in edges_from(context, index)]
        return [*[edge for edges in raised for edge in edges], *changes]

    def _raised(self, failing: FlowEdge) -> list[FlowEdge]:
        """An error that is surely caught decides only what it skips and what its handlers do."""
        unwinding = unwind(self._program, failing.context, failing.at)
        if any(start not in self._program.workflow.queries for start in unwinding.starts):
            return [failing]
        skipped = [
            point
            for context, ops in unwinding.skipped
            for at, point in self.compared.points.get(context, ())
            if at in ops
        ]
        if skipped:
            return [FlowEdge("guards", failing.context, failing.at, witness=skipped[0])]
        handled = [FlowEdge("within", context, handler, handler) for context, handler in unwinding.handlers]
        return [*handled, *[FlowEdge("result", start, 0) for start in unwinding.starts]]

    def _impact(self, use: Use) -> Impact | None:
        """None where the value only goes on."""
        state, edge = use.state, use.edge
        kind, context = edge.kind, edge.context
        if context.phase != "run":
            return None
        if kind in ("guards", "log"):
            return "commands" if kind == "guards" else "logs"
        if kind in ("command", "derived", "effect") and (edge.detail or kind == "command"):
            if self._decides_command(use):
                return "commands"
            if kind == "command" or "forwards" in self._program.catalog.roles(edge.detail):
                return "data"
        if kind == "callee":
            return "commands" if self._issuing_callee(edge) else "data"
        if kind == "result":
            return "data" if context in self._answering else None
        if kind not in ("raised", "gap", "effect"):
            return "commands" if kind == "fails" else None
        if self._is_telemetry(context):
            return "logs"
        if kind == "raised" and state.path and context.ops[state.index].code == "call":
            return "unknown"  # a handler may read it from the error
        is_receiver = context.ops[edge.at].inputs[:1] == (state.index,) and context.ops[edge.at].name and not state.path
        return ("unknown" if not is_receiver else None) if kind == "gap" else "data"

    def _decides_command(self, use: Use) -> bool:
        state, edge = use.state, use.edge
        context, op = edge.context, edge.context.ops[edge.at]
        if any(type(fact) is Scheduled for fact in context.facts.get(edge.at, ())):
            return False
        roles = self._program.catalog.roles(edge.detail)
        option = state.path[0] if state.path and (edge.option == "**" or "forwards" in roles) else edge.option
        if is_timer(edge.detail, roles, option):
            return state.index not in op.inputs or not is_above_zero(self._program, context, state.index)
        if (
            edge.kind == "command" and edge.option == "" and "external" in edge.detail
        ):  # the handle says whom it reaches
            return True
        if edge.kind != "command" and "forwards" not in roles:
            return False
        is_named = "names-its-target" in roles and option == 0 and not state.path
        return is_named or option in _NAMING or (edge.option == "**" and option in ("**", ELEMENT, VALUE))

    def _issuing_callee(self, edge: FlowEdge) -> Point | None:
        facts = edge.context.facts.get(edge.at, ())
        inner = [self.compared.in_context(fact.callee) for fact in facts if type(fact) is CallEdge]
        return (
            (edge.context, edge.at)
            if any(type(fact) is Scheduled for fact in facts)
            else next(filter(None, inner), None)
        )

    def _verdict(self, use: Use) -> ImpactVerdict:
        edge, impact = use.edge, self._impact(use)
        assert impact
        point = (
            edge.witness or (self._issuing_callee(edge) if edge.kind == "callee" else None) or (edge.context, edge.at)
        )
        if edge.kind == "result":
            point = self._answering[edge.context]
            is_query = edge.context in self._program.workflow.queries
            return ImpactVerdict(
                impact, point[0].code.name_site, "changes this query's answer" if is_query else "changes the result"
            )
        return ImpactVerdict(impact, site_of(point), worded(impact, use, point))

    @cached_property
    def _answering(self) -> dict[Context, Point]:
        """The starts whose result someone receives."""
        edges = [each for start in self._program.starts for each in facts_of(start, CallEdge) if each[2].how == "call"]
        return {start: (edge.callee, 0) for start, _, edge in edges if edge.callee.code.graph.name != "__init__"}

    @cached_property
    def _waits(self) -> set[Point]:
        return {(context, at) for context, at, _, name in self._program.acts("waits") if name.endswith("condition")}

    def _is_telemetry(self, context: Context) -> bool:
        return context not in self._apart_from_telemetry or self._is_named_telemetry(context)

    def _is_named_telemetry(self, context: Context, _: int = 0) -> bool:
        """By the name of its module or package, as a logger is known by its look."""
        path = context.code.file.path
        return path != self._program.workflow.home.path and bool(_TELEMETRY.search(path, len(self._root)))

    @cached_property
    def _apart_from_telemetry(self) -> set[Context]:
        paths = {context.code.file.path for context in self._program.reached}
        has_any = any(_TELEMETRY.search(path, len(self._root)) for path in paths)
        return reached_without(self._program, self._is_named_telemetry) if has_any else set(self._program.reached)

    @cached_property
    def _root(self) -> str:
        workflow = self._program.workflow
        return workflow.project.root_of(workflow.home)


def _changes_by_library(edge: FlowEdge) -> Iterator[FlowEdge]:
    """A queue gives back what it is given, and `heappush` and `shuffle` work on their first argument."""
    op = edge.context.ops[edge.at]
    is_made_for_effect = edge.kind == "effect" or (edge.kind == "method" and not edge.context.plan.users[edge.at])
    if is_made_for_effect or edge.detail.endswith(_STORING):
        for changed in (*op.inputs[: bool(op.name)], *changed_arguments(edge.context, edge.at)):
            yield FlowEdge("derived", edge.context, edge.at, changed, edge.take, is_change=True)


def changed_arguments(context: Context, index: int) -> list[int]:
    """The list that a library's function may have worked on, where nothing takes its result."""
    op = context.ops[index]
    first = op.inputs[1:2] if op.code == "call" and not context.plan.users[index] else ()
    return [each for each in first if holds(context.values[each], "list") or context.values[each] >= UNKNOWN]
