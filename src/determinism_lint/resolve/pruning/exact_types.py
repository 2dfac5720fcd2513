"""Decides `isinstance` from a points-to set, to rule out a branch. An answer of None means "it may be either"."""

from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import AbstractValue, Constant, Container, Data, Library, ValueSet
from determinism_lint.resolve.domain.annotations import declared
from determinism_lint.resolve.domain.contexts import Class, ClassScope, Context, Function, Instance
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.domain.value_sets import GIVEN, agreed

_OWN = "own"
# These make their result, where other functions may give back a part of an argument.
_MAKING = ("temporalio.", "mistralai.", "datetime.", "uuid.", "pathlib.", "builtins.str")
# No object is in two of these families. Within one, the analysis cannot decide: it takes a sum of floats for an int.
_FAMILIES = {
    **dict.fromkeys(["builtins.str", "builtins.bytes"], "text"),
    **dict.fromkeys(["builtins.bool", "builtins.int", "builtins.float"], "number"),
    **dict.fromkeys([f"builtins.{name}" for name in ("list", "tuple", "set", "frozenset", "dict")], "collection"),
    **dict.fromkeys(["datetime.datetime", "datetime.date"], "date"),
    **dict.fromkeys(["pathlib.Path", "pathlib.PurePath"], "path"),
    **{name: name for name in ("datetime.timedelta", "uuid.UUID", "builtins.None")},
}


def has_exact_type(context: Context, index: int) -> bool:
    """Tells whether a points-to set lists every type that its value may have. Widening can drop plain data."""
    op = context.ops[index]
    if op.code in ("narrow", "declare"):
        return has_exact_type(context, op.inputs[0])
    if op.code == "parameter":
        graph = context.code.graph
        stated = declared(graph.parameters[index - 1].type, context.code) if graph.name else None
        return index in context.key.exactly_typed or context.values[index] - GIVEN == stated
    if op.code != "call":
        return op.code in ("constant", "display", "dict", "format")
    facts = context.facts.get(index, ())
    built = [kind.site if type(kind) is Instance else None for kind in context.values[index]]
    return set(built) == {context.origin(index)} or (
        len(facts) == 1 and type(facts[0]) is LibraryCall and facts[0].name.startswith(_MAKING)
    )


def is_instance(context: Context, index: int, classes: ValueSet) -> bool | None:
    """Tells whether an operation's value is an instance of a class, or of one in a tuple of classes."""
    if not has_exact_type(context, index):
        return None
    places = {kind.key for kind in containers.containers_in(classes)}
    is_tuple = places and None not in places and len(containers.containers_in(classes)) == len(classes)
    options = [containers.item(classes, place or 0) for place in places] if is_tuple else [classes]
    return agreed({is_one_of(kind, options) for kind in context.values[index] - GIVEN})


def is_one_of(kind: AbstractValue, options: list[ValueSet]) -> bool | None:
    answers = {agreed({_is_of(kind, each) for each in option}) for option in options}
    return True if True in answers else agreed(answers)


def cannot_be_none(context: Context, index: int) -> bool:
    families = {_family(kind) for kind in context.values[index]}
    return bool(families) and families.isdisjoint((None, "builtins.None")) and has_exact_type(context, index)


def _is_of(kind: AbstractValue, named: AbstractValue) -> bool | None:
    family = _family(kind)
    if type(named) is Library and named.name in _FAMILIES:
        if _type_of(kind) == named.name and family != "number":
            return True
        is_sequence = type(kind) is Container and kind.collection == "list"  # It may be a `Sequence`, or a text.
        return False if not is_sequence and family not in (None, _FAMILIES[named.name]) else None
    if type(named) is not Class:
        return None
    if type(kind) is Instance and any(each.code is named.scope.code for each in kind.scope.order):
        return True
    # A collection may be known only by an annotation such as `Mapping`, which a class of the project can meet.
    return False if family not in (None, "collection") and _is_plain_class(named.scope) else None


def _family(kind: AbstractValue) -> str | None:
    if type(kind) is Instance:  # One that is known by its annotation may be of a subclass.
        return _OWN if kind.origin in ("built", "workflow") and _is_plain_class(kind.scope) else None
    if type(kind) is Container:
        return "collection" if kind.collection in ("list", "tuple", "set", "dict", "keywords") else None
    return "function" if type(kind) is Function else _FAMILIES.get(_type_of(kind))


def _type_of(kind: AbstractValue) -> str:
    if isinstance(kind, Constant | Data):
        return f"builtins.{kind.type}"
    return kind.name.removesuffix("()") if type(kind) is Library and kind.name.endswith("()") else ""


def _is_plain_class(scope: ClassScope) -> bool:
    """Tells whether only inheritance makes an instance of the class, and no builtin's object can be one."""
    is_structural = scope.metaclass or any(each.endswith(("Protocol", "ABC")) for each in scope.spellings)
    adds_no_type = [
        base.startswith("pydantic") or base.endswith(("Exception", "Error")) for base in scope.library_bases
    ]
    return not is_structural and not scope.has_unknown_base and all(adds_no_type)
