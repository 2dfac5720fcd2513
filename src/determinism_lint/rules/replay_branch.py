"""DET403: whether the run is being replayed decides a command or the workflow's state."""

from collections.abc import Iterator

from determinism_lint.analysis.facts import Activation, Decision, Write
from determinism_lint.analysis.marks import Trait
from determinism_lint.analysis.reach import Reach
from determinism_lint.analysis.values import Collection
from determinism_lint.rules.hazard import Hazard


def check(reach: Reach) -> Iterator[Hazard]:
    births = reach.births(Trait.REPLAYING)
    if not births:
        return
    workflow = reach.machine.workflow
    # Objects that the workflow merely holds are left out: those are where metrics are counted.
    own = {
        atom for cell in (workflow.cells() if workflow else ()) for atom in cell.value.atoms if type(atom) is Collection
    }
    changes_state = reach.stretch_test(
        (activation, write)
        for activation, write in reach.events(Write)
        if write.target is workflow or write.target in own
    )

    def matters(activation: Activation, decision: Decision) -> bool:
        stretch = activation, decision.start, decision.end
        return reach.issues_commands(*stretch) or changes_state(*stretch)

    used = reach.escaped("command", "result") | reach.deciding(matters)
    for activation, mark in births:
        if mark in used:
            problem = "`is_replaying()` decides a command, a result or state, so a replay takes another path"
            yield Hazard("DET403", activation, mark.site, problem, "use it only to guard logs and metrics")
