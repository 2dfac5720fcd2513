"""All the rules that read a workflow's reach."""

from determinism_lint.analysis.reach import Reach, explore
from determinism_lint.rules import (
    banned_name,
    generator_as_number,
    import_time_value,
    impure_query,
    object_identity,
    replay_branch,
    set_order,
    shared_state,
)
from determinism_lint.rules.hazard import Hazard

MODULES = (
    banned_name, set_order, object_identity, shared_state, import_time_value, generator_as_number, impure_query,
    replay_branch,
)  # fmt: skip


def find_hazards(reach: Reach) -> list[Hazard]:
    on_loop = explore(reach.workflow.starts, into_threads=False)
    hazards = (hazard for module in MODULES for hazard in module.check(reach))
    # The thread itself is reported. Of what it does, only what it could hand back matters as well.
    return [hazard for hazard in hazards if hazard.activation in on_loop or hazard.code < "DET205"]
