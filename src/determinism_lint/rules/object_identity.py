"""DET303: a hash or an address is used as a value."""

from collections.abc import Iterator

from determinism_lint.analysis.marks import Trait
from determinism_lint.analysis.reach import Reach
from determinism_lint.rules.hazard import Hazard, quoted

WORDING = {
    "id": ("{} is an address, which differs between processes", "use `{workflow}.uuid4()` or a counter"),
    "hash": ("{} differs between processes", "use `hashlib` or `zlib.crc32`"),
    "repr": ("{} shows an object's address, which differs between processes", "give its class a `__repr__`"),
}


def check(reach: Reach) -> Iterator[Hazard]:
    used = reach.values_that_matter()
    for activation, mark in reach.births(Trait.IDENTITY):
        if mark in used:
            problem, way_out = WORDING[mark.label]
            yield Hazard("DET303", activation, mark.site, problem.format(quoted(mark.site)), way_out)
