"""Runs all the rules that read a solved workflow."""

from determinism_lint.flow.program import Program
from determinism_lint.rules import (
    banned_name,
    generator_as_number,
    import_time_value,
    impure_query,
    object_identity,
    replay_branch,
    set_order,
    shared_state,
    task_group,
)
from determinism_lint.rules.done_at_import import still_to_run
from determinism_lint.rules.hazard import Hazard

MODULES = (
    banned_name, set_order, object_identity, shared_state, import_time_value, generator_as_number, impure_query,
    replay_branch, task_group,
)  # fmt: skip


def find_hazards(program: Program) -> list[Hazard]:
    return still_to_run(program, [hazard for module in MODULES for hazard in module.check(program)])
