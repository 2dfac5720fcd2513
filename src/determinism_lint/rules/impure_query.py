"""DET402: a query or an update's validator does something. Neither is in the history, so a replay leaves it out."""

from collections.abc import Iterator

from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import Slice, State
from determinism_lint.resolve.frames import LibraryCall
from determinism_lint.rules.hazard import Hazard, quoted
from determinism_lint.rules.objects import Object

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
    changes = [use.hop for use in Slice(inside, Object(), starts).uses if use.hop.way == "changes"]
    effects += [(hop.frame, hop.at, "changes the workflow's state") for hop in changes if hop.frame in inside.reached]
    rows = set()
    for frame, index, effect in effects:
        site = frame.site(index)
        # `create_task(activity())` and `random().random()` are one mistake each.
        if (row := (frame, site.file.module.source.row(site.start))) not in rows:
            rows.add(row)
            problem = f"{quoted(site)} {effect} in a query or validator, which a replay does not run"
            yield Hazard("DET402", frame, index, site, problem, "do it in a signal or update handler", only_from=inside)
