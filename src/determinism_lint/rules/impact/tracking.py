"""Finds the worst sink that a hazard's value can reach. Where that is in doubt, it reports the worse one."""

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
from determinism_lint.flow.program import Program, Reaching, explore, facts_of, has_fact
from determinism_lint.flow.slices import Slice, State, TaintPolicy, Use
from determinism_lint.ir.files import Site
from determinism_lint.ir.model import BLOCKS
from determinism_lint.ir.origins import ELEMENT, VALUE
from determinism_lint.ir.queries import call_at, worked_on
from determinism_lint.resolve.domain.containers import holds
from determinism_lint.resolve.domain.contexts import Context, Point
from determinism_lint.resolve.domain.facts import CallEdge, Scheduled
from determinism_lint.resolve.domain.value_sets import UNKNOWN
from determinism_lint.rules.hazard import Hazard
from determinism_lint.rules.impact.consequences import is_timer, issued, worded

ANY, PRESENT = "any value", "present"
"""These are taint labels. A time or an id is `PRESENT`: never None or empty, so a test for that reveals nothing."""

_STAYS_PRESENT = frozenset({"same", "copied", "put", "member", "item", "each", "text", "mapped", "recollected"})
_PRESENT_MEMBERS = ("isoformat", "timestamp", "strftime", "replace", "astimezone", "date", "hex")
_NAMING = ("id", "workflow_id", "execution_id", "activity_id", "activity", "workflow", "signal", "operation")
_CHECKING = ("raise_for_status", "check_returncode")
_STORING = (".put", ".put_nowait", ".set_result")
_TELEMETRY = re.compile(r"(?:^|[\\/_])(?:observability|telemetry|metrics|tracing|logging|logger)(?:[\\/_]|\.py$)")


class ImpactVerdict(Struct, frozen=True):
    impact: Impact
    site: Site | None = None
    message: str = ""
    """It says what the value does, as in "changes the result"."""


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
        # Among equals the first wins, and a verdict with words is better than one without.
        candidates = judging.by_failing(hazard) + ([own, *reached] if hazard.harm else [*reached, own])
        verdicts.append(min(candidates, key=lambda each: WORST_FIRST.index(each.impact)))
    return verdicts


class _Judge(TaintPolicy):
    def __init__(self, program: Program) -> None:
        self._program = program

    @cached_property
    def compared(self) -> Reaching:
        """Leads to what a replay compares. A new task counts by what it does, and telemetry only by its commands."""
        acts = self._program.acts("command", "schedules", "draw", "forwards", "waits")
        acts = [each for each in acts if "starts-task" not in self._program.catalog.roles(each[3])]
        points = [(context, at) for context, at, act, _ in acts if act == "command" or context in self._business_code]
        points += [(context, at) for context, at in awaited_gaps(self._program) if context in self._business_code]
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
        if not hazard.may_raise:
            return []
        return [
            ImpactVerdict("commands", Context.site(*witness), f"decides by failing whether {issued(witness)}")
            for context, handler in unwind(self._program, hazard.context, hazard.index).handlers
            if (witness := self.compared.under(context, handler, is_lexical=True))
        ]

    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        if state.label != PRESENT or edge.kind in _STAYS_PRESENT or (state.path and edge.kind == "attribute"):
            return state.label
        if edge.kind in ("test", "truth", "identical"):
            return None
        return PRESENT if edge.kind in ("method", "attribute") and edge.detail.endswith(_PRESENT_MEMBERS) else ANY

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        context, index = state.context, state.index
        if context.ops[index].code in BLOCKS:
            return self._from_block(context, index)
        if (context, index) in self._waits and not state.is_change:
            return [FlowEdge("guards", context, index, witness=(context, index), detail="predicate")]
        edges = edges_from(context, index)
        checks = [FlowEdge("fails", context, edge.at) for edge in edges if context.ops[edge.at].name in _CHECKING]
        edges = edges + [each for check in checks for each in self._raised(check)]
        return edges + [change for edge in edges for change in _changes_by_library(edge)]

    def _from_block(self, context: Context, block: int) -> list[FlowEdge]:
        if witness := self.compared.under(context, block):
            witness = self._program.issuing("command").under(context, block) or witness
            return [FlowEdge("guards", context, block, witness=witness)]
        ops = context.ops
        found = []
        for edge in edges_from(context, block):
            found += self._raised(edge) if edge.kind == "fails" else [edge]
        for at in context.plan.users[block]:
            if ops[at].code == "set-attribute" and at not in context.facts:
                found.append(FlowEdge("stores", context, at, worked_on(ops, at), put=ops[at].name, is_change=True))
        return found

    def _raised(self, failing: FlowEdge) -> list[FlowEdge]:
        """An error that is surely caught decides only what it skips and what its handlers do."""
        unwinding = unwind(self._program, failing.context, failing.at)
        if any(start not in self._program.workflow.queries for start in unwinding.starts):
            return [failing]
        for context, skipped in unwinding.skipped:
            for at, point in self.compared.points.get(context, ()):
                if at in skipped:
                    return [FlowEdge("guards", failing.context, failing.at, witness=point)]
        handled = [FlowEdge("within", context, handler, handler) for context, handler in unwinding.handlers]
        return [*handled, *[FlowEdge("result", start, 0) for start in unwinding.starts]]

    def _impact(self, use: Use) -> Impact | None:
        """Returns None where the edge is no sink."""
        edge = use.edge
        if edge.context.phase != "run":
            return None
        match edge.kind:
            case "guards" | "fails":
                return "commands"
            case "log":
                return "logs"
            case "command":
                return "commands" if self._decides_command(use) else "data"
            case "derived" | "effect" if edge.detail and self._decides_command(use):
                return "commands"
            case "derived" | "effect" if "forwards" in self._program.catalog.roles(edge.detail):
                return "data"
            case "callee":
                return "commands" if self._issuing_callee(edge) else "data"
            case "result":
                return "data" if edge.context in self._answering else None
            case "raised" | "gap" | "effect":
                return _impact_of_escape(use) if edge.context in self._business_code else "logs"
        return None

    def _decides_command(self, use: Use) -> bool:
        state, edge = use.state, use.edge
        context = edge.context
        if has_fact(context, edge.at, Scheduled):
            return False
        roles = self._program.catalog.roles(edge.detail)
        option = state.path[0] if state.path and (edge.option == "**" or "forwards" in roles) else edge.option
        if is_timer(edge.detail, roles, option):
            is_operand = state.index in context.view(edge.at).operands
            return not (is_operand and is_above_zero(self._program, context, state.index))
        if edge.option == "" and "reaches-other-workflow" in roles:
            return True  # The value is the handle, which says whom the command reaches.
        if edge.kind != "command" and "forwards" not in roles:
            return False
        is_named = "names-its-target" in roles and option == 0 and not state.path
        return is_named or option in _NAMING or (edge.option == "**" and option in ("**", ELEMENT, VALUE))

    def _issuing_callee(self, edge: FlowEdge) -> Point | None:
        if has_fact(edge.context, edge.at, Scheduled):
            return edge.context, edge.at
        callees = [fact.callee for fact in edge.context.facts.get(edge.at, ()) if type(fact) is CallEdge]
        return next(filter(None, map(self.compared.in_context, callees)), None)

    def _verdict(self, use: Use) -> ImpactVerdict:
        edge = use.edge
        impact = self._impact(use)
        assert impact
        if edge.kind == "result":
            is_query = edge.context in self._program.workflow.queries
            message = "changes this query's answer" if is_query else "changes the result"
            return ImpactVerdict(impact, self._answering[edge.context].code.name_site, message)
        witness = self._issuing_callee(edge) if edge.kind == "callee" else edge.witness
        point = witness or (edge.context, edge.at)
        return ImpactVerdict(impact, Context.site(*point), worded(impact, use, point))

    @cached_property
    def _answering(self) -> dict[Context, Context]:
        """Maps each start whose result someone receives to the method that it calls."""
        edges = [each for start in self._program.starts for each in facts_of(start, CallEdge) if each[2].how == "call"]
        return {start: edge.callee for start, _, edge in edges if edge.callee.code.graph.name != "__init__"}

    @cached_property
    def _waits(self) -> set[Point]:
        return {(context, at) for context, at, _ in self._program.calls("issues wait")}

    @cached_property
    def _business_code(self) -> set[Context]:
        """Lists the contexts that are neither in a module named like telemetry nor reached only through one."""
        program, workflow = self._program, self._program.workflow
        root = workflow.project.root_of(workflow.home)
        paths = {context.code.file.path for context in program.reached} - {workflow.home.path}
        telemetry = {path for path in paths if _TELEMETRY.search(path, len(root))}
        reached = explore(program.starts, lambda caller, _: caller.code.file.path in telemetry)
        return {context for context in reached if context.code.file.path not in telemetry}


def _impact_of_escape(use: Use) -> Impact | None:
    """Weighs a value that goes out of sight: in an error, or into a call whose code is not read."""
    state, edge = use.state, use.edge
    if edge.kind == "raised" and state.path and edge.context.ops[state.index].code == "call":
        return "unknown"  # A handler may read it from the error.
    if edge.kind != "gap":
        return "data"
    call = call_at(edge.context.ops, edge.at)
    return None if call and call.receiver == state.index and not state.path else "unknown"


def _changes_by_library(edge: FlowEdge) -> Iterator[FlowEdge]:
    """A queue gives back what it is given, and `heappush` and `shuffle` work on their first argument."""
    context, at = edge.context, edge.at
    is_made_for_effect = edge.kind == "effect" or (edge.kind == "method" and not context.plan.users[at])
    if is_made_for_effect or edge.detail.endswith(_STORING):
        receivers = context.view(at).operands[:1] if context.ops[at].name else ()
        for changed in (*receivers, *changed_arguments(context, at)):
            yield FlowEdge("derived", context, at, changed, edge.take, is_change=True)


def changed_arguments(context: Context, index: int) -> list[int]:
    """Returns the list that a library's function may have worked on, where nothing takes its result."""
    call = call_at(context.ops, index)
    first = call.arguments[:1] if call and not context.plan.users[index] else ()
    return [each for each in first if holds(context.values[each], "list") or context.values[each] >= UNKNOWN]
