"""DET101 to DET206: uses of the names that the catalog bans."""

from collections.abc import Iterator

from determinism_lint.analysis.facts import Banned, LiveOnly
from determinism_lint.analysis.reach import Reach
from determinism_lint.rules.hazard import Hazard, short_name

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


def check(reach: Reach) -> Iterator[Hazard]:
    for activation, use in reach.events(Banned):
        # A reading that a replay skips can only differ through what it changes, which is DET403's matter.
        if use.code == "DET101" and any(
            type(event) is LiveOnly and event.start <= use.node.start < event.end for event in activation.events
        ):
            continue
        effect, way_out = WORDING[use.code]
        problem = f"`{short_name(use.name)}` {effect}"
        yield Hazard(use.code, activation, activation.site(use.node), problem, way_out, subject=use.name)
