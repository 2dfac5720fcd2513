"""Models the objects of libraries that are given functions and call them later, such as agents and templates.

The functions travel as `Callbacks` in the object's points-to set.
"""

from determinism_lint.ir.origins import VALUE, dependencies
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
    AbstractValue,
    Callbacks,
    Container,
    Library,
    Partial,
    ValueSet,
)
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Context, Function, Instance
from determinism_lint.resolve.domain.facts import Link
from determinism_lint.resolve.domain.modelled import CallValue
from determinism_lint.resolve.domain.value_sets import NOTHING, is_plain, text_of, union
from determinism_lint.resolve.entries import set_up
from determinism_lint.resolve.python import changes, classes, functions

ANY_ARGUMENT = "calls back any"
_REGISTRY = None, "registers-by-name"


def among(context: Context, arguments: Arguments, into_lists: bool) -> ValueSet:
    """Returns the functions among the arguments that a library could call."""
    kinds = [kind for each in arguments.all() if not is_plain(each.value) for kind in each.value]
    if not kinds:
        return NOTHING
    lists = kinds if into_lists else arguments.value(None, "tools")
    kinds += [kind.item for kind in lists if type(kind) is Container]
    kinds += [kind.function for kind in kinds if type(kind) is Callbacks]
    hooks = [kind for kind in kinds if type(kind) is Instance and classes.has_role(context, kind.scope, "hooks")]
    for hook in sorted(hooks, key=repr):
        public = [unit.piece.name for _, unit in classes.method_units(hook.scope) if unit.piece.name[0] != "_"]
        kinds += union([classes.special_method(context, hook, name) for name in public])
    return frozenset([kind for kind in kinds if is_ours(kind) or _is_banned_function(context, kind)])


def is_ours(kind: AbstractValue) -> bool:
    return type(kind) is Partial or (type(kind) is Function and "activity" not in kind.roles)


def carried_by_result(context: Context, roles: frozenset[str], arguments: Arguments, call_back: CallValue) -> ValueSet:
    """Does what a call's roles say about callbacks, and returns those that its result carries."""
    op = context.ops[context.index]
    owner = op.inputs[0] if op.code == "call" and op.name else None
    held = _held(context.values[owner]) if owner else NOTHING
    if "runs-callbacks" in roles and context.phase == "run":
        call_back(context, among(context, Arguments([Argument(held)]), into_lists=False), functions.anything())
    taken = [each for name, each in arguments.keywords.items() if f"calls back {name}" in roles]
    if ANY_ARGUMENT in roles or ("calls back if told" in roles and _is_told(context)):
        taken = arguments.all()
    given = _as_callbacks(context, Arguments(taken))
    if owner and given:
        _add(context, owner, given)
    if (registered := _through_registry(context, roles, arguments)) is not None:
        return registered
    if "holds-callbacks" not in roles:
        return NOTHING
    inner = [kind.item for each in arguments.all() for kind in containers.containers_in(each.value)]
    return union([held, given, _held(frozenset(inner)), *[_held(each.value) for each in arguments.all()]])


def _through_registry(context: Context, roles: frozenset[str], arguments: Arguments) -> ValueSet | None:
    """Models a library's registry of objects by name. Returns the callbacks of what a call looks up there, if any."""
    if "registers-by-name" in roles:
        context.heap.store(context, _REGISTRY, union([each.value for each in arguments.all()]))
    for role in roles:
        if role.startswith("looks up in ") and context.phase == "run":
            set_up.run_calls_of(context, role.removeprefix("looks up in "))
            registered = context.heap.load(context, _REGISTRY)
            return _held(containers.item(registered, text_of(arguments.value(0, "name")) or VALUE))
    return None


def hand_over(context: Context, target: int, argument: ValueSet) -> None:
    """Adds a callback to an object, as `@agent.instructions` and `environment.globals[name] = function` do."""
    roles = context.catalog.roles
    if any(type(kind) is Library and ANY_ARGUMENT in roles(kind.name) for kind in context.values[target]):
        _add(context, target, _as_callbacks(context, Arguments([Argument(argument)])))


def _as_callbacks(context: Context, arguments: Arguments) -> ValueSet:
    return frozenset(map(Callbacks, among(context, arguments, into_lists=True)))


def _add(context: Context, index: int, added: ValueSet) -> None:
    """Adds callbacks to the object at the start of a chain of attributes and calls."""
    while not set_up.holds_callbacks(context.heap, context.values[index]):
        if context.ops[index].code not in ("attribute", "call"):
            return
        index = context.ops[index].inputs[0]
    changes.add(context, index, added)


def _held(value: ValueSet) -> ValueSet:
    return frozenset([kind for kind in value if type(kind) is Callbacks])


def _is_told(context: Context) -> bool:
    """Tells whether a call's options say that it runs in the workflow, as `{"execute_in": "workflow"}` does."""
    op = context.ops[context.index]
    options = tuple([each for each, label in zip(op.inputs[1:], op.labels, strict=False) if label])
    parts = [(context, each) for each in dependencies(context.ops, options)]
    links = [fact for _, each in parts for fact in context.facts.get(each, ()) if type(fact) is Link]
    parts += [(link.context, each) for link in links for each in dependencies(link.context.ops, (link.source,))]
    return any(text_of(owner.values[each]) == "workflow" for owner, each in parts)


def _is_banned_function(context: Context, kind: AbstractValue) -> bool:
    """Tells whether a value is a banned function. A class is left out, as it is mostly passed as a type."""
    if type(kind) is not Library or "()" in kind.name or not kind.name.rpartition(".")[2][:1].islower():
        return False
    return bool(context.catalog.bans(kind.name))
