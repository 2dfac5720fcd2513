"""Models what libraries do with the project's own objects: they run their special methods, and hand them back."""

from determinism_lint.ir.origins import VALUE
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Container, Partial, ValueSet
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Class, Context, Function, Instance
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.modelled import CallValue, Modelled
from determinism_lint.resolve.domain.value_sets import NOTHING, UNKNOWN, is_plain, of_type, one, text_of, union
from determinism_lint.resolve.models.model_call import ModelCall
from determinism_lint.resolve.python import attributes, classes, functions, names

_OWN = "runs own"
_OF_ARGUMENTS = "runs method"
_OF_ELEMENTS = "runs method of elements"


def run_methods(context: Context, roles: frozenset[str], arguments: Arguments) -> ValueSet:
    """Runs the methods that the roles name, and returns what the context managers among their owners give."""
    found = NOTHING
    for how, options in _methods_in(roles):
        if how == _OWN:
            _run_own(context, options)
        elif how == _OF_ARGUMENTS or "key" not in arguments.keywords:
            for argument in arguments.all():
                owners = argument.value | containers.elements(argument.value) if how == _OF_ELEMENTS else argument.value
                if argument is arguments.keywords.get("cls"):
                    owners = union([names.instance_of(context, kind) for kind in owners])
                receiver = argument.whole_source if how == _OF_ARGUMENTS else None
                result = NOTHING if is_plain(owners) else _run_first(context, owners, options, receiver)
                if options[0].endswith("enter__"):
                    found |= result or containers.entered(owners)
    return found


def _run_first(context: Context, owners: ValueSet, options: tuple[str, ...], receiver: int | None) -> ValueSet:
    methods = classes.special_methods(context, names.concrete(context, owners), *options)
    return functions.invoke_all(context, methods, functions.anything(), receiver, "callback")


def _run_own(context: Context, beginnings: tuple[str, ...]) -> None:
    op = context.ops[context.index]
    owners = names.concrete(context, context.values[op.inputs[0]]) if op.code == "call" and op.name else NOTHING
    methods = [
        classes.special_method(context, kind, name)
        for kind in of_type(owners, Instance)
        for name in classes.member_names(kind.scope)
        if name.startswith(beginnings)
    ]
    if methods:
        functions.invoke_all(context, union(methods), functions.anything(), op.inputs[0], "callback")


@memoised
def _methods_in(roles: frozenset[str]) -> list[tuple[str, tuple[str, ...]]]:
    parts = [role.rpartition(" ") for role in sorted(roles)]
    return [(how, tuple(listed.split("/"))) for how, _, listed in parts if how in (_OWN, _OF_ARGUMENTS, _OF_ELEMENTS)]


def held_in(arguments: Arguments) -> ValueSet:
    """Returns the functions and objects in the collections that a call is given, however deep."""
    leaves = [containers.leaf(kind) for each in arguments.all() for kind in containers.containers_in(each.value)]
    return frozenset([kind for kind in leaves if not is_plain(one(kind))])


def rearranged(arguments: Arguments) -> ValueSet:
    """Returns a collection of any shape that holds what `held_in` finds."""
    return frozenset([Container("any", kind) for kind in held_in(arguments)])


@memoised
def is_of_project(value: ValueSet) -> bool:
    return any(isinstance(containers.leaf(kind), Function | Instance | Partial | Class) for kind in value)


class Getter(Modelled, frozen=True):
    """Stands for what `operator.attrgetter`, `itemgetter` or `methodcaller` makes."""

    maker: str
    name: str | None

    def call(self, context: Context, arguments: Arguments, call: CallValue) -> ValueSet:
        context.note(LibraryCall(f"operator.{self.maker}()", arguments))
        owner = arguments.get(0) or Argument(UNKNOWN)
        if self.maker == "itemgetter":
            return containers.item(owner.value, self.name or VALUE) or UNKNOWN
        found = owner.value if self.name else UNKNOWN
        source = owner.whole_source
        for name in (self.name or "").split("."):
            found = names.checked_read(context, attributes.attribute(context, found, name, source))
            source = None
        if self.maker == "attrgetter" or (is_plain(found) and hasattr(str, self.name or "")):
            return found or UNKNOWN
        return call(context, found, functions.anything())


def getter(maker: str, call: ModelCall) -> ValueSet:
    """Returns a call's getters. One that takes several parts gives each of them, in place of their tuple."""
    wanted = call.arguments.positional[: 1 if maker == "methodcaller" else None]
    return frozenset([Getter(maker, text_of(each.value)) for each in wanted]) or UNKNOWN
