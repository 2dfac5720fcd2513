"""DET402: a query or an update's validator does something. Neither is in the history, so a replay leaves it out."""

from collections.abc import Iterator

from determinism_lint.analysis.facts import Act, Action, Activation, Write
from determinism_lint.analysis.reach import Reach, explore
from determinism_lint.analysis.values import HeapObject
from determinism_lint.rules.hazard import Hazard, quoted

EFFECTS = {Act.COMMAND: "issues a command", Act.SCHEDULE: "schedules work", Act.DRAW: "draws from the random stream"}


def check(reach: Reach) -> Iterator[Hazard]:
    for query in reach.workflow.queries:
        inside = explore([query])
        for activation in inside:
            rows = set()
            for event in activation.events:
                if type(event) is Action and event.act in EFFECTS:
                    effect = EFFECTS[event.act]
                elif type(event) is Write and isinstance(event.target, HeapObject) and event.target in reach.state:
                    if event.target.creator in inside or _is_constructor(activation):
                        continue
                    effect = "changes the workflow's state"
                else:
                    continue
                # `create_task(activity())` and `random().random()` are one mistake each.
                if (row := activation.module.source.row(event.node.start)) not in rows:
                    rows.add(row)
                    site = activation.site(event.node)
                    problem = f"{quoted(site)} {effect} in a query or validator, which a replay does not run"
                    yield Hazard(
                        "DET402", activation, site, problem, "do it in a signal or update handler", only_from=query
                    )


def _is_constructor(activation: Activation) -> bool:
    """It only writes to a new object, though the same run of it may stand for the objects of the workflow too."""
    return activation.function is not None and activation.function.name in ("__init__", "__post_init__")
