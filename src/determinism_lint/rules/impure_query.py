"""DET402 reports the effects of a query or an update's validator. Neither is in the history, so a replay skips it."""

from collections.abc import Iterator

from determinism_lint.flow.conditions import is_ruled_out
from determinism_lint.flow.program import Program, explore
from determinism_lint.flow.slices import Slice, State
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.rules.hazard import Hazard, quoted
from determinism_lint.rules.objects import Object, readings_of_changed

_CHANGES_STATE = "changes the workflow's state"
_WAY_OUT = "do it in a signal or update handler"
EFFECTS = {"command": "issues a command", "schedules": "schedules work", "draw": "draws from the random stream"}


def check(program: Program) -> Iterator[Hazard]:
    if not program.workflow.queries:
        return
    inside = Program(program.workflow, program.workflow.queries)
    effects = _effects(inside)
    running = explore(inside.starts, _is_skipped) if effects else {}
    rows = set()
    for context, index, effect in effects:
        if context not in running or _is_skipped(context, index):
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


def _effects(inside: Program) -> list[tuple[Context, int, str]]:
    effects = [(context, index, EFFECTS[act]) for context, index, act, _ in inside.acts(*EFFECTS)]
    effects += [(context, index, "changes the run") for context, index, _ in inside.calls("changes-run")]
    starts = [
        State(context, at, "state")
        for context in inside.reached
        for at, value in enumerate(context.values)
        if inside.workflow.instance in value
    ]
    changes = [use.edge for use in Slice(inside, Object(inside), starts).uses if use.edge.kind == "changes"]
    return effects + [(edge.context, edge.at, _CHANGES_STATE) for edge in changes if edge.context in inside.reached]


def _is_skipped(context: Context, index: int) -> bool:
    """In a query, `is_read_only()` is true."""
    return is_ruled_out(context, index, "read-only")
