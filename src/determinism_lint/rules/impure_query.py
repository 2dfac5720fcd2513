"""DET402: a query or an update's validator does something. Neither is in the history, so a replay leaves it out."""

from collections.abc import Iterator

from determinism_lint.flow.program import Program, facts_of, worked_out
from determinism_lint.flow.slices import Slice, State
from determinism_lint.ir.model import BLOCKS, ENTRY
from determinism_lint.resolve.domain.abstract_values import BOOL, FALSE, TRUE, truth
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall
from determinism_lint.rules.hazard import Hazard, quoted
from determinism_lint.rules.objects import Object, readings_of_changed

_CHANGES_STATE = "changes the workflow's state"
_WAY_OUT = "do it in a signal or update handler"
EFFECTS = {"command": "issues a command", "schedules": "schedules work", "draw": "draws from the random stream"}


def check(program: Program) -> Iterator[Hazard]:
    if not program.workflow.queries:
        return
    inside, instance = Program(program.workflow, program.workflow.queries), program.workflow.instance
    effects = [(context, index, EFFECTS[act]) for context, index, act, _ in inside.acts(*EFFECTS)]
    calls = [each for each in inside.facts(LibraryCall) if "changes-run" in program.catalog.roles(each[2].name)]
    effects += [(context, index, "changes the run") for context, index, _ in calls]
    starts = [
        State(context, at, "state")
        for context in inside.reached
        for at, value in enumerate(context.values)
        if instance in value
    ]
    changes = [use.edge for use in Slice(inside, Object(inside), starts).uses if use.edge.kind == "changes"]
    effects += [(edge.context, edge.at, _CHANGES_STATE) for edge in changes if edge.context in inside.reached]
    rows, running = set(), _running(inside) if effects else set()
    for context, index, effect in effects:
        if context not in running or not _may_run(context, context.ops[index].block):
            continue
        site = context.site(index)
        # `create_task(activity())` and `random().random()` are one mistake each.
        if (row := (context, site.file.module.source.row(site.start))) not in rows:
            rows.add(row)
            problem = f"{quoted(site)} {effect} in a query or validator, which a replay does not run"
            hazard = Hazard("DET402", context, index, site, problem, _WAY_OUT, only_from=inside)
            if effect == _CHANGES_STATE:
                hazard.starts = readings_of_changed(program, context, index)
            else:
                hazard.least, hazard.harm = "commands", "is refused by the SDK, or shifts the run's commands"
            yield hazard


def _running(inside: Program) -> set[Context]:
    """The contexts that a query reaches, where `is_read_only()` is true."""
    found, pending = set(inside.starts), list(inside.starts)
    while pending:
        for context, at, edge in facts_of(pending.pop(), CallEdge):
            if edge.callee not in found and _may_run(context, context.ops[at].block):
                found.add(edge.callee)
                pending.append(edge.callee)
    return found


def _may_run(context: Context, block: int) -> bool:
    return block in worked_out(context, _live_blocks, _live_blocks)


def _live_blocks(context: Context) -> set[int]:
    live = {ENTRY}
    results: dict[Context, bool | None] = {}
    for at, op in enumerate(context.ops):
        if op.code == "merge":
            live.update([at] if not live.isdisjoint(op.inputs) else ())
        elif op.code in BLOCKS and op.block in live:
            is_ruled_out = op.code == "branch" and _truth(context, op.inputs[0], results) == (not op.number)
            live.update(() if is_ruled_out else [at])
    return live


def _truth(context: Context, index: int, results: dict[Context, bool | None]) -> bool | None:
    """Of a test in a query. None where it may be either. `results` holds those of the functions that it calls."""
    op = context.ops[index]
    if op.code in ("not", "declare"):
        inner = _truth(context, op.inputs[0], results)
        return inner if inner is None or op.code == "declare" else not inner
    if op.code == "compare" and op.name in ("is", "==") and context.values[op.inputs[1]] in (TRUE, FALSE):
        inner = _truth(context, op.inputs[0], results) if context.values[op.inputs[0]] == BOOL else None
        return None if inner is None else inner == truth(context.values[op.inputs[1]])
    if op.code == "either" or (op.code == "phi" and op.name == "result"):
        operands = op.inputs[:2] if op.code == "either" else op.inputs[::2]
        truths = {_truth(context, each, results) for each in operands if context.values[context.ops[each].block]}
        if op.code == "either" and (op.name == "or") in truths:
            return op.name == "or"
        return truths.pop() if len(truths) == 1 else None
    match context.facts.get(index, [])[-1:]:
        case [LibraryCall(name)] if "read-only" in context.heap.project.catalog.roles(name):
            return True
        case [CallEdge(callee, how="call")]:
            if callee not in results:
                results[callee] = None  # for a function that leads back to itself
                results[callee] = _truth(callee, callee.code.graph.result, results)
            return results[callee]
    return truth(context.values[index])
