"""Which values have the same hash in every process."""

from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
    ABSENT,
    NUMBERS,
    UNSET,
    Constant,
    Holder,
    Kind,
    Library,
    Value,
    one,
    text_of,
    union,
)
from determinism_lint.resolve.domain.annotations import declared
from determinism_lint.resolve.domain.contexts import ClassScope, Frame, Instance
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.entries import activities
from determinism_lint.resolve.models import records
from determinism_lint.resolve.python import classes, names


def has_stable_hash(frame: Frame, value: Value) -> bool:
    kinds = names.concrete(frame.heap.bystander(frame), value) - ABSENT - UNSET
    return bool(kinds) and all(_is_stable(frame, kind) for kind in kinds)


def is_of_recorded_numbers(frame: Frame, index: int) -> bool:
    """Whether a set is made of the result of an activity that is called by name and declares numbers."""
    ops = frame.ops
    while ops[index].code in ("declare", "narrow", "await") or _makes_set_of_one_argument(frame, index):
        index = ops[index].inputs[ops[index].code == "call"]
    roles, reader = frame.heap.project.catalog.roles, frame.heap.bystander(frame)
    calls = [fact for fact in frame.facts.get(index, ()) if type(fact) is LibraryCall]
    wanted = [text_of(call.arguments.value(0, "activity")) for call in calls if "returns-result" in roles(call.name)]
    found = [each for name in wanted if name for each in activities.named(reader, name)]
    results = union([declared(each.code.graph.returns, each.code) for each in found])
    return bool(found) and has_stable_hash(frame, containers.elements(results))


def _makes_set_of_one_argument(frame: Frame, index: int) -> bool:
    called = [fact.name for fact in frame.facts.get(index, ()) if type(fact) is LibraryCall]
    return called in (["builtins.set"], ["builtins.frozenset"]) and frame.ops[index].labels == ("",)


def _is_stable(frame: Frame, kind: Kind) -> bool:
    roles = frame.heap.project.catalog.roles
    if type(kind) is Holder:
        return kind.item in ABSENT or has_stable_hash(frame, one(kind.item))
    if type(kind) is Instance:
        is_inherited = any("stable-hash" in roles(f"{base}()") for base in kind.scope.library_bases)
        return is_inherited or _is_row_of_numbers(frame, kind.scope)
    if type(kind) is Constant:
        return kind.type != "str"
    return kind in NUMBERS or (type(kind) is Library and "stable-hash" in roles(kind.name))


def _is_row_of_numbers(frame: Frame, scope: ClassScope) -> bool:
    """A named tuple and a frozen dataclass have the hash of their fields."""
    keywords = [each.keywords for each in scope.code.graph.decorators if each.spelling.endswith("dataclass")]
    is_row = "typing.NamedTuple" in scope.library_bases or any("frozen" in own and "eq" not in own for own in keywords)
    types = [declared(each.field.type, each.code) for each in records.fields(scope).values()] if is_row else []
    is_of_numbers = bool(types) and all(own and own <= NUMBERS for own in types)
    return is_of_numbers and not classes.owner_of(frame, scope, "__hash__")
