"""Which values have the same hash in every process."""

from determinism_lint.resolve import names
from determinism_lint.resolve.frames import Frame, Instance
from determinism_lint.resolve.kinds import ABSENT, NUMBERS, UNSET, Constant, Holder, Kind, Library, Value, one


def has_stable_hash(frame: Frame, value: Value) -> bool:
    kinds = names.concrete(frame.heap.bystander(frame), value) - ABSENT - UNSET
    return bool(kinds) and all(_is_stable(frame, kind) for kind in kinds)


def _is_stable(frame: Frame, kind: Kind) -> bool:
    roles = frame.heap.project.catalog.roles
    if type(kind) is Holder:
        return kind.item in ABSENT or has_stable_hash(frame, one(kind.item))
    if type(kind) is Instance:
        return any("stable-hash" in roles(f"{base}()") for base in kind.scope.library_bases)
    if type(kind) is Constant:
        return kind.type != "str"
    return kind in NUMBERS or (type(kind) is Library and "stable-hash" in roles(kind.name))
