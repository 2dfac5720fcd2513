"""DET401: `workflow.random()` is taken for a number."""

from collections.abc import Iterator

from determinism_lint.analysis.facts import Act, NumericUse
from determinism_lint.analysis.reach import Reach
from determinism_lint.rules.hazard import Hazard


def check(reach: Reach) -> Iterator[Hazard]:
    uses_methods = any(".random()." in action.name for _, action in reach.actions(Act.DRAW))
    for activation, use in reach.events(NumericUse):
        call, site = use.mark.site, activation.site(use.node)
        is_operand = call.module is site.module and use.node.start <= call.node.start < use.node.end
        yield Hazard(
            "DET401",
            activation,
            call,
            "`workflow.random()` returns a generator, and using it as a number raises TypeError",
            "call `{workflow}.random().random()`",
            via=() if is_operand else ((site, "uses it as a number"),),
            subject="number" if is_operand or not uses_methods else "",
        )
