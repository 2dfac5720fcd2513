"""DET402: a query or an update's validator does something. Neither is in the history, so a replay leaves it out."""

from collections.abc import Iterator

from determinism_lint.flow.program import Program, facts_of, worked_out
from determinism_lint.flow.slices import Slice, State
from determinism_lint.ir.model import BLOCKS, ENTRY
from determinism_lint.resolve.domain.abstract_values import BOOL, FALSE, TRUE, truth
from determinism_lint.resolve.domain.contexts import Frame
from determinism_lint.resolve.domain.facts import Edge, LibraryCall
from determinism_lint.rules.hazard import Hazard, quoted
from determinism_lint.rules.objects import Object, readings_of_changed

_CHANGES_STATE = "changes the workflow's state"
_WAY_OUT = "do it in a signal or update handler"
EFFECTS = {"command": "issues a command", "schedules": "schedules work", "draw": "draws from the random stream"}


def check(program: Program) -> Iterator[Hazard]:
    if not program.workflow.queries:
        return
    inside, instance = Program(program.workflow, program.workflow.queries), program.workflow.instance
    effects = [(frame, index, EFFECTS[act]) for frame, index, act, _ in inside.acts(*EFFECTS)]
    calls = [each for each in inside.facts(LibraryCall) if "changes-run" in program.catalog.roles(each[2].name)]
    effects += [(frame, index, "changes the run") for frame, index, _ in calls]
    starts = [
        State(frame, at, "state")
        for frame in inside.reached
        for at, value in enumerate(frame.values)
        if instance in value
    ]
    changes = [use.hop for use in Slice(inside, Object(inside), starts).uses if use.hop.way == "changes"]
    effects += [(hop.frame, hop.at, _CHANGES_STATE) for hop in changes if hop.frame in inside.reached]
    rows, running = set(), _running(inside) if effects else set()
    for frame, index, effect in effects:
        if frame not in running or not _may_run(frame, frame.ops[index].block):
            continue
        site = frame.site(index)
        # `create_task(activity())` and `random().random()` are one mistake each.
        if (row := (frame, site.file.module.source.row(site.start))) not in rows:
            rows.add(row)
            problem = f"{quoted(site)} {effect} in a query or validator, which a replay does not run"
            hazard = Hazard("DET402", frame, index, site, problem, _WAY_OUT, only_from=inside)
            if effect == _CHANGES_STATE:
                hazard.starts = readings_of_changed(program, frame, index)
            else:
                hazard.least, hazard.harm = "commands", "is refused by the SDK, or shifts the run's commands"
            yield hazard


def _running(inside: Program) -> set[Frame]:
    """The frames that a query reaches, where `is_read_only()` is true."""
    found, pending = set(inside.starts), list(inside.starts)
    while pending:
        for frame, at, edge in facts_of(pending.pop(), Edge):
            if edge.callee not in found and _may_run(frame, frame.ops[at].block):
                found.add(edge.callee)
                pending.append(edge.callee)
    return found


def _may_run(frame: Frame, block: int) -> bool:
    return block in worked_out(frame, _live_blocks, _live_blocks)


def _live_blocks(frame: Frame) -> set[int]:
    live = {ENTRY}
    results: dict[Frame, bool | None] = {}
    for at, op in enumerate(frame.ops):
        if op.code == "merge":
            live.update([at] if not live.isdisjoint(op.inputs) else ())
        elif op.code in BLOCKS and op.block in live:
            is_ruled_out = op.code == "branch" and _truth(frame, op.inputs[0], results) == (not op.number)
            live.update(() if is_ruled_out else [at])
    return live


def _truth(frame: Frame, index: int, results: dict[Frame, bool | None]) -> bool | None:
    """Of a test in a query. None where it may be either. `results` holds those of the functions that it calls."""
    op = frame.ops[index]
    if op.code in ("not", "declare"):
        inner = _truth(frame, op.inputs[0], results)
        return inner if inner is None or op.code == "declare" else not inner
    if op.code == "compare" and op.name in ("is", "==") and frame.values[op.inputs[1]] in (TRUE, FALSE):
        inner = _truth(frame, op.inputs[0], results) if frame.values[op.inputs[0]] == BOOL else None
        return None if inner is None else inner == truth(frame.values[op.inputs[1]])
    if op.code == "either" or (op.code == "phi" and op.name == "result"):
        operands = op.inputs[:2] if op.code == "either" else op.inputs[::2]
        truths = {_truth(frame, each, results) for each in operands if frame.values[frame.ops[each].block]}
        if op.code == "either" and (op.name == "or") in truths:
            return op.name == "or"
        return truths.pop() if len(truths) == 1 else None
    match frame.facts.get(index, [])[-1:]:
        case [LibraryCall(name)] if "read-only" in frame.heap.project.catalog.roles(name):
            return True
        case [Edge(callee, how="call")]:
            if callee not in results:
                results[callee] = None  # for a function that leads back to itself
                results[callee] = _truth(callee, callee.code.graph.result, results)
            return results[callee]
    return truth(frame.values[index])
