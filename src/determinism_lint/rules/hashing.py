"""Tells which values have the same hash in every process."""

from determinism_lint.ir.queries import origin
from determinism_lint.ir.views import Call, Wrapper
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import AbstractValue, Constant, Container, Library, ValueSet
from determinism_lint.resolve.domain.annotations import declared
from determinism_lint.resolve.domain.contexts import ClassScope, Context, Instance
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.domain.value_sets import ABSENT, NUMBERS, UNSET, one, text_of, union
from determinism_lint.resolve.entries import activities
from determinism_lint.resolve.models import records
from determinism_lint.resolve.python import classes, names


def has_stable_hash(context: Context, value: ValueSet) -> bool:
    kinds = names.concrete(context.heap.lookup_context(context), value) - ABSENT - UNSET
    return bool(kinds) and all(_is_stable(context, kind) for kind in kinds)


def is_of_recorded_numbers(context: Context, index: int) -> bool:
    """Tells whether a set is made of the result of an activity that is called by name and declares numbers."""
    index = origin(context.ops, index)
    calls = [fact for fact in context.facts.get(index, ()) if type(fact) is LibraryCall]
    makes_set = [call.name for call in calls] in (["builtins.set"], ["builtins.frozenset"])
    match context.view(index):
        case Wrapper() as awaiting if awaiting.op.code == "await":
            return is_of_recorded_numbers(context, awaiting.value)
        case Call(positional=[given], arguments=[_]) if makes_set:
            return is_of_recorded_numbers(context, given)
    roles = context.heap.project.catalog.roles
    wanted = [text_of(call.arguments.value(0, "activity")) for call in calls if "returns-result" in roles(call.name)]
    found = [each for name in wanted if name for each in activities.named(context.heap.lookup_context(context), name)]
    results = union([declared(each.code.graph.returns, each.code) for each in found])
    return bool(found) and has_stable_hash(context, containers.elements(results))


def _is_stable(context: Context, kind: AbstractValue) -> bool:
    roles = context.heap.project.catalog.roles
    if type(kind) is Container:
        return kind.item in ABSENT or has_stable_hash(context, one(kind.item))
    if type(kind) is Instance:
        is_inherited = any("stable-hash" in roles(f"{base}()") for base in kind.scope.library_bases)
        return is_inherited or _is_row_of_numbers(context, kind.scope)
    if type(kind) is Constant:
        return kind.type != "str"
    return kind in NUMBERS or (type(kind) is Library and "stable-hash" in roles(kind.name))


def _is_row_of_numbers(context: Context, scope: ClassScope) -> bool:
    """A named tuple and a frozen dataclass have the hash of their fields."""
    keywords = [each.keywords for each in scope.code.graph.decorators if each.spelling.endswith("dataclass")]
    is_row = "typing.NamedTuple" in scope.library_bases or any("frozen" in own and "eq" not in own for own in keywords)
    types = [declared(each.field.type, each.code) for each in records.fields(scope).values()] if is_row else []
    is_of_numbers = bool(types) and all(own and own <= NUMBERS for own in types)
    return is_of_numbers and not classes.owner_of(context, scope, "__hash__")
