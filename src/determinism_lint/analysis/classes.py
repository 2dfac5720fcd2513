"""A class's ancestors and members."""

from determinism_lint.analysis import names
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.scopes import ProjectClass
from determinism_lint.analysis.values import Arguments, Atom, Instance, Library, Routine, Value, join_all
from determinism_lint.syntax import nodes


def ancestry(frame: Frame, cls: ProjectClass) -> list[ProjectClass]:
    """The class and its bases in the project, in the order of lookup. Also notes its bases in libraries."""
    if cls.order is not None:
        return cls.order
    cls.order = [cls]
    inherited: list[ProjectClass] = []
    for base in base_expressions(cls):
        for atom in base_value(frame, cls, base).atoms:
            if isinstance(atom, ProjectClass):
                inherited += ancestry(frame, atom)
                cls.library_bases += atom.library_bases
                cls.has_unknown_base |= atom.has_unknown_base
                cls.is_record |= atom.is_record
            elif not isinstance(atom, Library):
                cls.has_unknown_base = True
            elif "plain-base" not in (roles := frame.catalog.roles(atom.name)):
                cls.library_bases.append(atom.name)
                cls.is_record |= "record" in roles
    # A base that several parents share comes after all of them.
    cls.order += [each for each in reversed(dict.fromkeys(reversed(inherited))) if each is not cls]
    cls.library_bases = list(dict.fromkeys(cls.library_bases))
    return cls.order


def base_expressions(cls: ProjectClass) -> list[nodes.Expression]:
    written = [argument.value for argument in cls.node.arguments if not argument.keyword]
    return [base.value if isinstance(base, nodes.Subscript) else base for base in written]


def base_value(frame: Frame, cls: ProjectClass, base: nodes.Expression) -> Value:
    scope = cls.parent or cls
    return frame.once((base, scope), scope, names.phase_of(scope), lambda inner: inner.evaluate(base))


def has_role(frame: Frame, cls: ProjectClass, role: str) -> bool:
    ancestry(frame, cls)
    return any(role in frame.catalog.roles(base) for base in cls.library_bases)


def owner_of(frame: Frame, cls: ProjectClass, name: str, after: ProjectClass | None = None) -> ProjectClass | None:
    order = ancestry(frame, cls)
    for each in order[order.index(after) + 1 :] if after in order else order:
        if name in each.bindings.by_name:
            return each
    return None


def member(
    frame: Frame, cls: ProjectClass, name: str, node: nodes.Node, after: ProjectClass | None = None
) -> Value | None:
    owner = owner_of(frame, cls, name, after)
    return names.defined_in(frame, owner, name, node) if owner else None


def declaration(frame: Frame, cls: ProjectClass, name: str) -> tuple[nodes.Assign, ProjectClass] | None:
    for each in ancestry(frame, cls):
        if name in each.bindings.annotations:
            return each.bindings.annotations[name], each
    return None


def methods(frame: Frame, cls: ProjectClass) -> dict[str, tuple[nodes.Function, ProjectClass]]:
    """By name, own and inherited, without those that are overridden."""
    found: dict[str, tuple[nodes.Function, ProjectClass]] = {}
    for each in reversed(ancestry(frame, cls)):
        for name, bindings in each.bindings.by_name.items():
            found.pop(name, None)
            if isinstance(statement := bindings[-1].statement, nodes.Function):
                found[name] = statement, each
    return found


def bound(value: Value, cls: ProjectClass, instance: Atom | None) -> Value:
    """A class's member as it is got through the class or one of its instances."""
    atoms = list(value.atoms)
    for index, atom in enumerate(atoms):
        if type(atom) is Routine and atom.receiver is None and "static" not in atom.roles:
            atoms[index] = Routine(atom.node, atom.scope, atom.roles, cls if "class-method" in atom.roles else instance)
    return value.with_atoms(atoms)


def call_special(frame: Frame, value: Value, name: str, arguments: Arguments, node: nodes.Node) -> Value:
    """Calls a special method on those of the value's objects that have it."""
    instances = [atom for atom in value.atoms if type(atom) is Instance]
    found = [special_method(frame, atom, atom.cls, (name,), node) for atom in instances]
    return join_all([frame.call(method, arguments, node) for method in found if method])


def special_method(
    frame: Frame, instance: Atom, cls: ProjectClass, names: tuple[str, ...], node: nodes.Node
) -> Value | None:
    """The first of these methods that the class has, bound to the instance."""
    for name in names:
        if (found := member(frame, cls, name, node)) is not None:
            return bound(found, cls, instance)
    return None
