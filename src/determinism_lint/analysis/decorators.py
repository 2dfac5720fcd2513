"""What a `def` or `class` statement binds."""

from determinism_lint.analysis import names
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.scopes import ProjectClass, Scope
from determinism_lint.analysis.values import Arguments, Atom, Instance, Library, Partial, Routine, Value, single
from determinism_lint.syntax import nodes

FUNCTION_ROLES = frozenset({
    "entry", "handler", "query", "activity", "scheduled", "property", "static", "class-method", "cached",
    "context-manager", "validator", "default",
})  # fmt: skip
# A wrapper is still the handler that it wraps, but it is the inner function that is scheduled or cached.
KEPT_BY_WRAPPERS = FUNCTION_ROLES - {"scheduled", "cached", "context-manager"}
WRAPPER_ACTIVITY = frozenset({"activity", "scheduled"})


def define(frame: Frame, node: nodes.Function | nodes.Class) -> Value:
    if isinstance(node, nodes.Class):
        value = single(frame.machine.project_class(node, frame.scope))
    else:
        value = single(Routine(node, frame.scope))
    for decorator in reversed(node.decorators):
        value = _apply(frame, decorator, value)
    return value


def with_roles(frame: Frame, value: Value, roles: frozenset[str], decorator: str) -> Value:
    """What a library's decorator makes of a function or a class."""
    atoms: list[Atom] = []
    for atom in value.atoms:
        if isinstance(atom, ProjectClass):
            atom.is_record |= "record" in roles
            if "define" in roles:
                frame.machine.definers[atom] = decorator
        elif type(atom) is Routine:
            if "entry" in roles and decorator:
                frame.machine.entry_decorator = decorator
            atom = Routine(atom.node, atom.scope, atom.roles | (roles & FUNCTION_ROLES), atom.receiver)
        atoms.append(atom)
    return value.with_atoms(atoms)


def is_listed(scope: Scope, expression: nodes.Expression, value: Value, listed: tuple[str, ...]) -> bool:
    """Whether a setting names this decorator or base: as it is written, as it is imported, or where it is defined."""
    if not listed:
        return False
    written = nodes.dotted(expression) or ""
    first, dot, rest = written.partition(".")
    spellings = {written}
    for binding in scope.module.bindings.visible(first):
        if isinstance(binding.statement, nodes.Import) and isinstance(binding.part, nodes.Alias):
            spellings.add(".".join(filter(None, [binding.statement.module, binding.part.name])) + dot + rest)
    for atom in value.atoms:
        if type(atom) is Library:
            spellings.add(atom.name)
        elif type(atom) is Routine or isinstance(atom, ProjectClass):
            home = atom.parent if isinstance(atom, ProjectClass) else atom.scope
            spellings.update(names.qualified_names(home, atom.node.name) if home else ())
    return not spellings.isdisjoint(listed)


def _apply(frame: Frame, decorator: nodes.Expression, value: Value) -> Value:
    head = decorator.function if isinstance(decorator, nodes.Call) else decorator
    if roles := _roles_from_sibling(frame, head):
        return with_roles(frame, value, roles, "")
    function = frame.evaluate(head)
    settings = frame.machine.project.settings
    if is_listed(frame.scope, head, function, settings.workflow_decorators):
        return with_roles(frame, value, frozenset({"define"}), "")
    if is_listed(frame.scope, head, function, settings.activity_decorators):
        return with_roles(frame, value, WRAPPER_ACTIVITY, "")
    if not any(isinstance(atom, Routine | Instance | Partial | ProjectClass) for atom in function.atoms):
        for atom in function.atoms:
            if type(atom) is Library:
                value = with_roles(frame, value, frame.catalog.roles(atom.name), atom.name)
        return value
    result = frame.call(function if head is decorator else frame.evaluate(decorator), Arguments([value]), decorator)
    wrapped = [atom for atom in value.atoms if type(atom) is Routine]
    callables = [atom for atom in result.atoms if isinstance(atom, Routine | Instance | Partial)]
    if not wrapped or not callables:
        return value
    return with_roles(frame, Value(tuple(callables)), wrapped[0].roles & KEPT_BY_WRAPPERS, "")


def _roles_from_sibling(frame: Frame, head: nodes.Expression) -> frozenset[str]:
    """`@total.setter`, an update's `@deposit.validator`, and an attrs field's `@size.validator` or `@size.default`."""
    if not (
        isinstance(head, nodes.Attribute)
        and isinstance(head.value, nodes.Name)
        and isinstance(frame.scope, ProjectClass)
    ):
        return frozenset()
    siblings = frame.scope.bindings.by_name.get(head.value.id)
    if not siblings:
        return frozenset()
    is_update = head.name == "validator" and isinstance(siblings[0].statement, nodes.Function)
    return frozenset({"query" if is_update else head.name})
