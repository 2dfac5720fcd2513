"""The part of DET304 about globals that an activity writes. A replay runs no activity, so the write is missing."""

import re
from collections.abc import Iterator

from determinism_lint.analysis.facts import Activation, GlobalRead, Write
from determinism_lint.analysis.methods import MUTATING
from determinism_lint.analysis.reach import Reach
from determinism_lint.analysis.scopes import Scope
from determinism_lint.project.modules import Module
from determinism_lint.rules.hazard import Hazard
from determinism_lint.syntax import nodes


def check(reach: Reach) -> Iterator[Hazard]:
    machine = reach.machine
    reached = {(each.module, each.function.name) for each in reach.links if each.function}
    modules = dict.fromkeys([machine.home.module, *(routine.scope.module for routine in machine.activities)])
    writers: dict[tuple[Scope, str], str | None] = {}
    for activation, read in reach.events(GlobalRead):
        key = read.scope, read.name
        if key not in writers:
            found = (_writer(module, *key, reached) for module in dict.fromkeys([read.scope.module, *modules]))
            writers[key] = next(filter(None, found), None)
        if writers[key] and not _is_write(activation, read):
            problem = f"`{read.name}` is written by the activity `{writers[key]}`, which a replay does not run"
            yield Hazard(
                "DET304", activation, activation.site(read.node), problem, "return the value from the activity"
            )


def _is_write(activation: Activation, read: GlobalRead) -> bool:
    """A change by the workflow itself is reported as that."""
    return any(type(event) is Write and event.variable is read.node for event in activation.events)


def _writer(module: Module, home: Scope, name: str, reached: set[tuple[Module, str]]) -> str | None:
    """An activity of this module that changes the global, itself or through a function that only activities use."""
    if name not in module.source.text or "activity" not in module.source.text:
        return None
    if module is not home.module and any(
        not isinstance(each.statement, nodes.Import) for each in module.bindings.visible(name)
    ):
        return None
    functions = _functions(module)
    writing = [each for each in functions if (module, each.name) not in reached and _changes(module, each, name)]
    for function in functions if writing else ():
        if any("activity" in module.text_of(each) for each in function.decorators):
            text = module.text_of(function)
            if any(each is function or re.search(rf"\b{each.name}\(", text) for each in writing):
                return function.name
    return None


def _functions(module: Module) -> list[nodes.Function]:
    block = module.summary.body
    classes = [module.complete(each) for each in block if isinstance(each, nodes.Class)]
    members = [member for each in classes if each for member in each.body]
    return [each for each in (*block, *members) if isinstance(each, nodes.Function)]


def _changes(module: Module, outlined: nodes.Function, name: str) -> bool:
    function = module.complete(outlined) if name in module.text_of(outlined) else None
    if function is None or name in function.local_names:
        return False
    for node in nodes.walk(function.body):
        changed: tuple[nodes.Expression, ...] = ()
        if isinstance(node, nodes.Assign | nodes.AugmentedAssign):
            changed = node.targets if isinstance(node, nodes.Assign) else (node.target,)
        elif (
            isinstance(node, nodes.Call)
            and isinstance(node.function, nodes.Attribute)
            and node.function.name in MUTATING
        ):
            changed = (node.function.value,)
        if any(name in _path(each, module) for each in changed):
            return True
    return False


def _path(node: nodes.Expression, module: Module) -> list[str]:
    """The names by which a target starts: the variable, or a module and its variable."""
    while isinstance(node, nodes.Subscript):
        node = node.value
    parts = (nodes.dotted(node) or "").split(".")
    is_imported = any(isinstance(each.statement, nodes.Import) for each in module.bindings.visible(parts[0]))
    return parts[: 2 if is_imported else 1]
