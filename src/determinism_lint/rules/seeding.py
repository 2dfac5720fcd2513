"""Some objects draw at random only until a method seeds them."""

from determinism_lint.flow.program import Program
from determinism_lint.resolve.domain.contexts import Point
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.domain.value_sets import NONE, NOTHING
from determinism_lint.rules.objects import method_calls


def seeded_draws(program: Program) -> set[Point]:
    """Returns the calls that build, or are made only on, objects which the run builds and seeds."""
    calls, roles = program.facts(LibraryCall), program.catalog.roles
    builders = {call.name.rpartition("().")[0] for _, _, call in program.calls("seeds")}
    seeded: set[Point] = set()
    unseeded: set[Point] = set()
    for built in ((context, index) for context, index, call in calls if call.name in builders):
        uses = list(method_calls(program, built))
        given = [(context, at, call.arguments) for context, at, call in uses if "seeds" in roles(call.name)]
        seeds = [(context, at) for context, at, arguments in given if arguments.value(0, "seed") not in (NONE, NOTHING)]
        for context, at, _ in uses:
            is_seeded = any(where is not context or index < at for where, index in seeds)
            (seeded if is_seeded else unseeded).add((context, at))
        if seeds and all(each[:2] in seeds or each[:2] not in unseeded for each in uses):
            seeded.add(built)
    return seeded - unseeded
