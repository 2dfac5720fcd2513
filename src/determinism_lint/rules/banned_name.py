"""DET101 to DET206: uses of the names that the catalog bans."""

from collections.abc import Iterator

from msgspec import Struct

from determinism_lint.catalog import Ban
from determinism_lint.flow.program import Program, facts_of
from determinism_lint.resolve import times
from determinism_lint.resolve.frames import Arguments, Frame, LibraryCall, LibraryRead
from determinism_lint.resolve.kinds import GIVEN, NONE, Library
from determinism_lint.rules.hazard import Hazard, short_name
from determinism_lint.rules.replay_branch import is_skipped_in_replay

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
IN_MEMORY_FILES = frozenset({Library("io.StringIO()"), Library("io.BytesIO()")})
# These take a naive value for the host's local time.
_LOCAL_WHEN_NAIVE = (f"{times.DATETIME}.timestamp", f"{times.DATETIME}.astimezone")


class BannedUse(Struct):
    frame: Frame
    index: int
    name: str
    code: str
    call: LibraryCall | None = None


def check(program: Program) -> Iterator[Hazard]:
    for use in program.gather(banned_uses):
        # A reading that a replay skips can only differ through what it changes, which is DET403's matter.
        if use.code != "DET101" or not is_skipped_in_replay(use.frame, use.index):
            effect, way_out = WORDING[use.code]
            problem, site = f"`{short_name(use.name)}` {effect}", use.frame.site(use.index)
            yield Hazard(use.code, use.frame, use.index, site, problem, way_out, subject=use.name)


def banned_uses(frame: Frame) -> list[BannedUse]:
    bans = frame.heap.project.catalog.bans
    found = [
        BannedUse(frame, index, read.name, next(ban.code for ban in bans(read.name) if ban.when == "read"))
        for _, index, read in facts_of(frame, LibraryRead)
    ]
    for _, index, call in facts_of(frame, LibraryCall):
        code = next((ban.code for ban in bans(call.name) if ban.when == "call" and _applies(ban, call.arguments)), None)
        if code is None and call.name in _LOCAL_WHEN_NAIVE and call.state == "naive" and call.is_direct:
            code = "DET105"
        if code:
            found.append(BannedUse(frame, index, call.name, code, call))
    return found


def _applies(ban: Ban, arguments: Arguments) -> bool:
    if ban.code == "DET201" and any(each.value and each.value - GIVEN <= IN_MEMORY_FILES for each in arguments.all()):
        return False
    is_demanded = not ban.if_argument or _passes_any(arguments, ban.if_argument)
    return is_demanded and not _passes_any(arguments, ban.unless_argument)


def _passes_any(arguments: Arguments, keys: tuple[int | str, ...]) -> bool:
    for key in keys:
        argument = arguments.get(key) if isinstance(key, int) else arguments.keywords.get(key)
        found = [argument] if argument else arguments.spread if isinstance(key, int) else arguments.keyword_spread
        if any(each.value != NONE for each in found):
            return True
    return False
