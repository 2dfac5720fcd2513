"""DET101 to DET206 report uses of the names that the catalog bans."""

from collections.abc import Iterator

from msgspec import Struct

from determinism_lint.catalog import Ban, Catalog
from determinism_lint.flow.conditions import answered_no
from determinism_lint.flow.program import Program, facts_of
from determinism_lint.flow.slices import State
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Library
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import LibraryCall, LibraryRead
from determinism_lint.resolve.domain.value_sets import GIVEN
from determinism_lint.resolve.models import conditions
from determinism_lint.rules.hazard import Hazard, short_name
from determinism_lint.rules.impact.tracking import ANY, PRESENT, changed_arguments
from determinism_lint.rules.seeding import seeded_draws

TO_ACTIVITY = "move it to an activity"
WORDING = {
    "DET101": ("reads the wall clock", "use `{workflow}.now()`"),
    "DET102": ("makes a random ID", "use `{workflow}.uuid4()`"),
    "DET103": ("draws a value that a replay cannot repeat", "use the generator `{workflow}.random()`"),
    "DET104": ("blocks the workflow", "await `{workflow}.sleep()`"),
    "DET105": ("depends on the host's time zone", "give the zone explicitly"),
    "DET201": ("touches the file system", TO_ACTIVITY),
    "DET202": ("uses the network", TO_ACTIVITY),
    "DET203": ("uses a database", TO_ACTIVITY),
    "DET204": ("depends on the worker's environment", "pass the value as input, or read it in an activity"),
    "DET205": ("runs another process", TO_ACTIVITY),
    "DET206": ("runs work outside the workflow's event loop", TO_ACTIVITY),
}
# With these roles the library makes the call itself, so the usual replacement cannot be put in.
WAYS_OUT = {
    "retry-policy": "use the activity's own retry policy, or fixed attempts and waits in an `async def`",
    "checks-value": "use a plain type, and check the value in an activity or against `{workflow}.now()`",
    "logs-in-thread": "call the method without the `a`",
}
_ACTING = ("DET104", "DET201", "DET202", "DET203", "DET205", "DET206")


class BannedUse(Struct):
    context: Context
    index: int
    name: str
    code: str
    call: LibraryCall | None = None


def check(program: Program) -> Iterator[Hazard]:
    uses = program.gather(banned_uses)
    seeded = seeded_draws(program) if any(use.code == "DET103" for use in uses) else set()
    for use in uses:
        if use.code == "DET103" and (use.context, use.index) in seeded:
            continue
        # A look at the clock that a replay skips can only differ through what it changes, which DET403 reports.
        if use.code != "DET101" or not answered_no(use.context, use.index, "replaying"):
            yield _hazard(program, use)


def _hazard(program: Program, use: BannedUse) -> Hazard:
    context, index, code = use.context, use.index, use.code
    effect, way_out = WORDING[code]
    way_out = next((WAYS_OUT[role] for role in WAYS_OUT if role in program.catalog.roles(use.name)), way_out)
    problem = f"`{short_name(use.name)}` {effect}"
    hazard = Hazard(code, context, index, context.site(index), problem, way_out, subject=use.name)
    hazard.starts = (State(context, index, PRESENT if code in ("DET101", "DET102") else ANY),)
    if code == "DET103":
        hazard.starts += tuple(State(context, each, ANY, is_change=True) for each in changed_arguments(context, index))
    if code in _ACTING:
        hazard.least, hazard.harm = "side-effect", "does so again at each replay"
    hazard.may_raise = code.startswith("DET2")
    return hazard


def banned_uses(context: Context) -> list[BannedUse]:
    catalog = context.heap.project.catalog
    found = [
        BannedUse(context, index, read.name, next(ban.code for ban in catalog.bans(read.name) if ban.when == "read"))
        for _, index, read in facts_of(context, LibraryRead)
        if context.phase == "run" or "chooses-imports" not in catalog.roles(read.name)
    ]
    for _, index, call in facts_of(context, LibraryCall):
        code = next((ban.code for ban in catalog.bans(call.name) if _applies(catalog, ban, call)), None)
        if code is None and call.state == "naive" and call.is_direct and "local-when-naive" in catalog.roles(call.name):
            code = "DET105"
        if code:
            found.append(BannedUse(context, index, call.name, code, call))
    return found


def _applies(catalog: Catalog, ban: Ban, call: LibraryCall) -> bool:
    if ban.when != "call" or call.state == "trusted" or (ban.code == "DET201" and _is_in_memory(catalog, call)):
        return False
    return conditions.are_met(ban, call.arguments)


def _is_in_memory(catalog: Catalog, call: LibraryCall) -> bool:
    if "reads-lines" in catalog.roles(call.name) and containers.containers_in(call.arguments.value(0, "fname")):
        return True
    return any(
        all(type(kind) is Library and "in-memory-file" in catalog.roles(kind.name) for kind in each.value - GIVEN)
        for each in call.arguments.all()
        if each.value
    )
