"""Objects of libraries that are given functions, and call them when the workflow uses them: agents, graphs, templates.

The functions travel as `Callbacks` beside the object's own kind.
"""

from determinism_lint.ir.origins import VALUE, dependencies
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import (
    NOTHING,
    Callbacks,
    Holder,
    Kind,
    Library,
    Partial,
    Value,
    is_plain,
    text_of,
    union,
)
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Frame, Function, Instance
from determinism_lint.resolve.domain.facts import Link
from determinism_lint.resolve.domain.modelled import Call
from determinism_lint.resolve.entries import set_up
from determinism_lint.resolve.python import changes, classes, functions

ANY_ARGUMENT = "calls back any"


def among(frame: Frame, arguments: Arguments, into_lists: bool) -> Value:
    """The functions that a library could call."""
    kinds = [kind for each in arguments.all() if not is_plain(each.value) for kind in each.value]
    if not kinds:
        return NOTHING
    lists = kinds if into_lists else arguments.value(None, "tools")
    kinds += [kind.item for kind in lists if type(kind) is Holder]
    kinds += [kind.function for kind in kinds if type(kind) is Callbacks]
    hooks = [kind for kind in kinds if type(kind) is Instance and classes.has_role(frame, kind.scope, "hooks")]
    for hook in sorted(hooks, key=repr):
        public = [unit.piece.name for _, unit in classes.method_units(hook.scope) if unit.piece.name[0] != "_"]
        kinds += union([classes.special_method(frame, hook, name) for name in public])
    return frozenset([kind for kind in kinds if is_ours(kind) or _is_banned_function(frame, kind)])


def is_ours(kind: Kind) -> bool:
    return type(kind) is Partial or (type(kind) is Function and "activity" not in kind.roles)


def carried_by_result(frame: Frame, roles: frozenset[str], arguments: Arguments, call_back: Call) -> Value:
    """Does what the roles of a call say about callbacks."""
    op = frame.ops[frame.index]
    owner = op.inputs[0] if op.code == "call" and op.name else None
    held = _held(frame.values[owner]) if owner else NOTHING
    if "runs-callbacks" in roles and frame.phase == "run":
        call_back(frame, among(frame, Arguments([Argument(held)]), into_lists=False), functions.anything())
    taken = [each for name, each in arguments.keywords.items() if f"calls back {name}" in roles]
    if ANY_ARGUMENT in roles or ("calls back if told" in roles and _is_told(frame)):
        taken = arguments.all()
    given = _as_callbacks(frame, Arguments(taken))
    if owner and given:
        _add(frame, owner, given)
    for role in roles:
        if role == "registers-by-name":
            frame.heap.store(frame, (None, role), union([each.value for each in arguments.all()]))
        elif role.startswith("looks up in ") and frame.phase == "run":
            set_up.run_calls_of(frame, role.removeprefix("looks up in "))
            registered = frame.heap.load(frame, (None, "registers-by-name"))
            return _held(containers.item(registered, text_of(arguments.value(0, "name")) or VALUE))
    if "holds-callbacks" not in roles:
        return NOTHING
    inner = [kind.item for each in arguments.all() for kind in containers.holders(each.value)]
    return union([held, given, _held(frozenset(inner)), *[_held(each.value) for each in arguments.all()]])


def hand_over(frame: Frame, target: int, argument: Value) -> None:
    """For a decorator such as `@agent.instructions`, and for `environment.globals[name] = function`."""
    roles = frame.heap.project.catalog.roles
    if any(type(kind) is Library and ANY_ARGUMENT in roles(kind.name) for kind in frame.values[target]):
        _add(frame, target, _as_callbacks(frame, Arguments([Argument(argument)])))


def _as_callbacks(frame: Frame, arguments: Arguments) -> Value:
    return frozenset(map(Callbacks, among(frame, arguments, into_lists=True)))


def _add(frame: Frame, index: int, added: Value) -> None:
    """To the object at the start of a chain of attributes and calls."""
    while not set_up.holds_callbacks(frame.heap, frame.values[index]):
        if frame.ops[index].code not in ("attribute", "call"):
            return
        index = frame.ops[index].inputs[0]
    changes.add(frame, index, added)


def _held(value: Value) -> Value:
    return frozenset([kind for kind in value if type(kind) is Callbacks])


def _is_told(frame: Frame) -> bool:
    """Whether the call's own options say that it runs in the workflow, as `{"execute_in": "workflow"}` does."""
    op = frame.ops[frame.index]
    options = tuple([each for each, label in zip(op.inputs[1:], op.labels, strict=False) if label])
    parts = [(frame, each) for each in dependencies(frame.ops, options)]
    links = [fact for _, each in parts for fact in frame.facts.get(each, ()) if type(fact) is Link]
    parts += [(link.frame, each) for link in links for each in dependencies(link.frame.ops, (link.source,))]
    return any(text_of(owner.values[each]) == "workflow" for owner, each in parts)


def _is_banned_function(frame: Frame, kind: Kind) -> bool:
    """Not a class, which is more often passed as a type, and not a value that a pattern happens to match."""
    if type(kind) is not Library or "()" in kind.name or not kind.name.rpartition(".")[2][:1].islower():
        return False
    return bool(frame.heap.project.catalog.bans(kind.name))
