"""The worst that a hazard's value can reach. Where in doubt, the worse is said."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property

from msgspec import Struct

from determinism_lint.findings import WORST_FIRST, Impact
from determinism_lint.flow.amounts import is_above_zero
from determinism_lint.flow.awaited import awaited_gaps
from determinism_lint.flow.edge_kinds import Hop
from determinism_lint.flow.edges import hops_from
from determinism_lint.flow.errors import unwind
from determinism_lint.flow.guards import reached_without
from determinism_lint.flow.program import Program, Reaching, facts_of
from determinism_lint.flow.slices import Slice, State, Trait, Use
from determinism_lint.ir.files import Site
from determinism_lint.ir.model import BLOCKS
from determinism_lint.ir.origins import ELEMENT, VALUE
from determinism_lint.resolve.domain.abstract_values import UNKNOWN
from determinism_lint.resolve.domain.containers import holds
from determinism_lint.resolve.domain.contexts import Frame, Point
from determinism_lint.resolve.domain.facts import Edge, Scheduled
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


class Verdict(Struct, frozen=True):
    impact: Impact
    site: Site | None = None
    message: str = ""
    """It goes on from "It"."""


def judge(program: Program, hazards: list[Hazard]) -> list[Verdict]:
    groups: dict[Trait, list[State]] = defaultdict(list)
    judging = _Judge(program)
    for hazard in hazards:
        if hazard.least != "commands":
            groups[hazard.trait or judging] += hazard.starts
    found: dict[tuple[Trait, State], Verdict] = {}
    for trait, starts in groups.items():
        found |= {(trait, start): verdict for start, verdict in judging.follow(trait, starts).items()}
    verdicts = []
    for hazard in hazards:
        reached = [found[key] for start in hazard.starts if (key := (hazard.trait or judging, start)) in found]
        own = Verdict(hazard.least, hazard.site if hazard.harm else None, hazard.harm)
        candidates = [*judging.by_failing(hazard), *([own] if hazard.harm else ()), *reached, own]
        verdicts.append(min(candidates, key=lambda each: WORST_FIRST.index(each.impact)))
    return verdicts


class _Judge(Trait):
    def __init__(self, program: Program) -> None:
        self._program = program

    @cached_property
    def compared(self) -> Reaching:
        """A new task counts by what it does, and a telemetry module's own queues and waits do not."""
        acts = self._program.acts("command", "schedules", "draw", "forwards", "waits")
        acts = [each for each in acts if not each[3].endswith(_STARTING_TASKS)]
        points = [(frame, at) for frame, at, act, _ in acts if act == "command" or not self._is_telemetry(frame)]
        points += [(frame, at) for frame, at in awaited_gaps(self._program) if not self._is_telemetry(frame)]
        return Reaching(self._program, points)

    def follow(self, trait: Trait, starts: list[State]) -> dict[State, Verdict]:
        followed = Slice(self._program, trait, starts, lambda use: self._impact(use) == "commands")
        worst = {start: followed.enough[start] for start in starts if start in followed.enough}
        if len(worst) < len(set(starts)):
            ends = [(WORST_FIRST.index(impact), use) for use in followed.uses if (impact := self._impact(use))]
            worst = followed.reaching([use for _, use in sorted(ends, key=lambda each: each[0])]) | worst
        return {start: self._verdict(worst[start]) for start in starts if start in worst}

    def by_failing(self, hazard: Hazard) -> list[Verdict]:
        """A call that touches the outside world also answers by raising."""
        handlers = unwind(self._program, hazard.frame, hazard.index).handlers if hazard.may_raise else []
        witnesses = filter(None, [self.compared.under(frame, handler, is_lexical=True) for frame, handler in handlers])
        return [Verdict("commands", site_of(each), f"decides by failing whether {issued(each)}") for each in witnesses]

    def carry(self, state: State, hop: Hop) -> Hashable | None:
        if state.label != PRESENT or hop.way in _STAYS_PRESENT or (state.path and hop.way == "attribute"):
            return state.label
        if hop.way in ("test", "truth", "identical"):
            return None
        return PRESENT if hop.way in ("method", "attribute") and hop.detail.endswith(_PRESENT_MEMBERS) else ANY

    def hops(self, program: Program, state: State) -> list[Hop]:
        frame, index = state.frame, state.index
        if frame.ops[index].code not in BLOCKS:
            if (frame, index) in self._waits and not state.is_change:
                return [Hop("guards", frame, index, witness=(frame, index), detail="predicate")]
            hops = hops_from(frame, index)
            checks = [Hop("fails", frame, hop.at) for hop in hops if frame.ops[hop.at].name in _CHECKING]
            hops = [*hops, *[each for check in checks for each in self._raised(check)]]
            return [*hops, *[change for hop in hops for change in _changes_by_library(hop)]]
        if witness := self.compared.under(frame, index):
            witness = self._program.issuing("command").under(frame, index) or witness
            return [Hop("guards", frame, index, witness=witness)]
        users = [(at, frame.ops[at]) for at in frame.plan.users[index] if at not in frame.facts]
        assigned = [(at, op) for at, op in users if op.code == "set-attribute"]
        changes = [Hop("stores", frame, at, op.inputs[0], put=op.name, is_change=True) for at, op in assigned]
        raised = [self._raised(hop) if hop.way == "fails" else [hop] for hop in hops_from(frame, index)]
        return [*[hop for hops in raised for hop in hops], *changes]

    def _raised(self, failing: Hop) -> list[Hop]:
        """An error that is surely caught decides only what it skips and what its handlers do."""
        way = unwind(self._program, failing.frame, failing.at)
        if any(start not in self._program.workflow.queries for start in way.starts):
            return [failing]
        skipped = [
            point for frame, ops in way.skipped for at, point in self.compared.points.get(frame, ()) if at in ops
        ]
        if skipped:
            return [Hop("guards", failing.frame, failing.at, witness=skipped[0])]
        handled = [Hop("within", frame, handler, handler) for frame, handler in way.handlers]
        return [*handled, *[Hop("result", start, 0) for start in way.starts]]

    def _impact(self, use: Use) -> Impact | None:
        """None where the value only goes on."""
        state, hop = use.state, use.hop
        way, frame = hop.way, hop.frame
        if frame.phase != "run":
            return None
        if way in ("guards", "log"):
            return "commands" if way == "guards" else "logs"
        if way in ("command", "derived", "effect") and (hop.detail or way == "command"):
            if self._decides_command(use):
                return "commands"
            if way == "command" or "forwards" in self._program.catalog.roles(hop.detail):
                return "data"
        if way == "callee":
            return "commands" if self._issuing_callee(hop) else "data"
        if way == "result":
            return "data" if frame in self._answering else None
        if way not in ("raised", "gap", "effect"):
            return "commands" if way == "fails" else None
        if self._is_telemetry(frame):
            return "logs"
        if way == "raised" and state.path and frame.ops[state.index].code == "call":
            return "unknown"  # a handler may read it from the error
        is_receiver = frame.ops[hop.at].inputs[:1] == (state.index,) and frame.ops[hop.at].name and not state.path
        return ("unknown" if not is_receiver else None) if way == "gap" else "data"

    def _decides_command(self, use: Use) -> bool:
        state, hop = use.state, use.hop
        frame, op = hop.frame, hop.frame.ops[hop.at]
        if any(type(fact) is Scheduled for fact in frame.facts.get(hop.at, ())):
            return False
        roles = self._program.catalog.roles(hop.detail)
        option = state.path[0] if state.path and (hop.option == "**" or "forwards" in roles) else hop.option
        if is_timer(hop.detail, roles, option):
            return state.index not in op.inputs or not is_above_zero(self._program, frame, state.index)
        if hop.way == "command" and hop.option == "" and "external" in hop.detail:  # the handle says whom it reaches
            return True
        if hop.way != "command" and "forwards" not in roles:
            return False
        is_named = "names-its-target" in roles and option == 0 and not state.path
        return is_named or option in _NAMING or (hop.option == "**" and option in ("**", ELEMENT, VALUE))

    def _issuing_callee(self, hop: Hop) -> Point | None:
        facts = hop.frame.facts.get(hop.at, ())
        inner = [self.compared.in_frame(fact.callee) for fact in facts if type(fact) is Edge]
        return (
            (hop.frame, hop.at) if any(type(fact) is Scheduled for fact in facts) else next(filter(None, inner), None)
        )

    def _verdict(self, use: Use) -> Verdict:
        hop, impact = use.hop, self._impact(use)
        assert impact
        point = hop.witness or (self._issuing_callee(hop) if hop.way == "callee" else None) or (hop.frame, hop.at)
        if hop.way == "result":
            point = self._answering[hop.frame]
            is_query = hop.frame in self._program.workflow.queries
            return Verdict(
                impact, point[0].code.name_site, "changes this query's answer" if is_query else "changes the result"
            )
        return Verdict(impact, site_of(point), worded(impact, use, point))

    @cached_property
    def _answering(self) -> dict[Frame, Point]:
        """The starts whose result someone receives."""
        edges = [each for start in self._program.starts for each in facts_of(start, Edge) if each[2].how == "call"]
        return {start: (edge.callee, 0) for start, _, edge in edges if edge.callee.code.graph.name != "__init__"}

    @cached_property
    def _waits(self) -> set[Point]:
        return {(frame, at) for frame, at, _, name in self._program.acts("waits") if name.endswith("condition")}

    def _is_telemetry(self, frame: Frame) -> bool:
        return frame not in self._apart_from_telemetry or self._is_named_telemetry(frame)

    def _is_named_telemetry(self, frame: Frame, _: int = 0) -> bool:
        """By the name of its module or package, as a logger is known by its look."""
        path = frame.code.file.path
        return path != self._program.workflow.home.path and bool(_TELEMETRY.search(path, len(self._root)))

    @cached_property
    def _apart_from_telemetry(self) -> set[Frame]:
        paths = {frame.code.file.path for frame in self._program.reached}
        has_any = any(_TELEMETRY.search(path, len(self._root)) for path in paths)
        return reached_without(self._program, self._is_named_telemetry) if has_any else set(self._program.reached)

    @cached_property
    def _root(self) -> str:
        workflow = self._program.workflow
        return workflow.project.root_of(workflow.home)


def _changes_by_library(hop: Hop) -> Iterator[Hop]:
    """A queue gives back what it is given, and `heappush` and `shuffle` work on their first argument."""
    op = hop.frame.ops[hop.at]
    is_made_for_effect = hop.way == "effect" or (hop.way == "method" and not hop.frame.plan.users[hop.at])
    if is_made_for_effect or hop.detail.endswith(_STORING):
        for changed in (*op.inputs[: bool(op.name)], *changed_arguments(hop.frame, hop.at)):
            yield Hop("derived", hop.frame, hop.at, changed, hop.take, is_change=True)


def changed_arguments(frame: Frame, index: int) -> list[int]:
    """The list that a library's function may have worked on, where nothing takes its result."""
    op = frame.ops[index]
    first = op.inputs[1:2] if op.code == "call" and not frame.plan.users[index] else ()
    return [each for each in first if holds(frame.values[each], "list") or frame.values[each] >= UNKNOWN]
