"""DET305: the workflow depends on a value that was computed from a hazard at import."""

from collections.abc import Iterator

from determinism_lint.analysis.marks import Site, Trait
from determinism_lint.analysis.reach import Reach
from determinism_lint.rules.hazard import Hazard, quoted, short_name
from determinism_lint.syntax import nodes

WAYS_OUT = {
    "DET101": "call `{workflow}.now()` in the workflow",
    "DET102": "call `{workflow}.uuid4()` in the workflow",
    "DET103": "draw it from `{workflow}.random()` in the workflow",
}


def check(reach: Reach) -> Iterator[Hazard]:
    used = reach.values_that_matter()
    for activation, mark in reach.births(Trait.IMPORT_READ):
        if mark in used:
            *definitions, source = mark.source
            via = (
                (mark.site, f"reads {_described(mark.site)}"),
                *((each, f"{quoted(each)} is set at import") for each in definitions),
            )
            name = quoted(definitions[0]) if definitions else _described(mark.site)
            problem = f"{name} comes from `{short_name(mark.label)}` at import, so it differs between workers"
            way_out = WAYS_OUT.get(mark.code, "pass the value as input, or read it in an activity")
            yield Hazard("DET305", activation, source, problem, way_out, via)


def _described(read: Site) -> str:
    if isinstance(read.node, nodes.Parameter):
        return f"the default of `{read.node.name}`"
    return f"a value in {quoted(read)}" if isinstance(read.node, nodes.Call) else quoted(read)
