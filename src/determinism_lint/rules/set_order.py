"""DET301 and DET302: an order that differs between processes reaches something that a replay compares."""

from collections.abc import Iterator

from determinism_lint.analysis.facts import Act, Activation, Decision, Write
from determinism_lint.analysis.marks import ORDERING, Mark, Trait, only
from determinism_lint.analysis.reach import Reach
from determinism_lint.analysis.values import Collection
from determinism_lint.rules.hazard import Hazard, quoted
from determinism_lint.syntax import nodes


def check(reach: Reach) -> Iterator[Hazard]:
    for activation, action in reach.actions(Act.UNORDERED_WAIT):
        problem = "`asyncio.as_completed` starts and returns its tasks in an order that differs between processes"
        yield Hazard(
            "DET302",
            activation,
            activation.site(action.node),
            problem,
            "use Temporal's `workflow.as_completed`",
            subject=action.name,
        )
    births = reach.births(Trait.ORDER)
    if not births:
        return
    shown = {mark.turned(Trait.ORDER) for mark in only(tuple(_shown(reach)), *ORDERING)}
    for activation, mark in births:
        if mark not in shown:
            continue
        if mark.source:
            problem = "`asyncio.wait` returns sets, whose order differs between processes"
            via = ((mark.site, "uses the order of its result"),)
            yield Hazard(
                "DET302", activation, mark.source[0], problem, "use Temporal's `workflow.wait`", via, subject=mark.label
            )
        else:
            problem = f"{quoted(mark.site)} depends on the order of a set, which differs between processes"
            yield Hazard(
                "DET301", activation, mark.site, problem, "sort the set, or keep a list or a dict", subject=mark.label
            )


def _shown(reach: Reach) -> set[Mark]:
    # Appends in the loop itself are followed by the marks. This is for those in the methods that it calls.
    appends = [
        link
        for activation, write in reach.events(Write)
        if write.kind == "append" and isinstance(write.variable, nodes.Attribute) and write.target in reach.state
        and not (type(write.target) is Collection and write.target.is_sorted)
        for link in reach.callers[activation]
    ]  # fmt: skip
    appends_to_state = reach.stretch_test(appends)

    def matters(activation: Activation, decision: Decision) -> bool:
        stretch = activation, decision.start, decision.end
        is_loop = bool(only(decision.marks, Trait.ORDER))
        return reach.issues_commands(*stretch) or (is_loop and appends_to_state(*stretch))

    return reach.escaped("command", "result", "unknown") | reach.deciding(matters)
