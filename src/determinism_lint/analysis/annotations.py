"""What an annotation says about a value that we could not follow."""

from functools import partial

from determinism_lint.analysis.facts import Phase
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.scopes import ProjectClass, Scope
from determinism_lint.analysis.values import (
    MAYBE_NONE,
    NONES,
    NOTHING,
    SCALARS,
    UNKNOWN,
    Atom,
    Collection,
    CollectionKind,
    Library,
    Special,
    TypeAlias,
    Typed,
    Value,
    items,
    join,
    join_all,
    single,
)
from determinism_lint.syntax import nodes

TYPING_PACKAGES = ("typing.", "typing_extensions.", "collections.", "builtins.")
KINDS: dict[str, CollectionKind] = {
    **dict.fromkeys(["set", "frozenset", "abstractset", "mutableset"], "set"),
    **dict.fromkeys(["dict", "mapping", "mutablemapping", "defaultdict", "ordereddict"], "dict"),
    **dict.fromkeys(["list", "tuple", "sequence", "mutablesequence", "deque", "collection", "iterable"], "list"),
    **dict.fromkeys(["iterator", "generator", "asynciterator", "asyncgenerator", "asynciterable"], "iterator"),
}
TRANSPARENT = frozenset({"annotated", "final", "classvar", "awaitable", "required", "notrequired", "initvar"})
UNINFORMATIVE = frozenset({"Any", "object", "Callable", "Self", "TypeAlias", "Final", "ClassVar"})
EXACT_VALUES = frozenset(SCALARS.values())
EXACT_LIBRARIES = ("builtins.", "datetime.", "uuid.", "temporalio.workflow.random", "mistralai.workflows.workflow.")


def typed(annotation: nodes.Expression | None, scope: Scope, is_payload: bool = False) -> Value:
    if annotation is None or (nodes.dotted(annotation) or "").rpartition(".")[2] in UNINFORMATIVE:
        return UNKNOWN
    if isinstance(annotation, nodes.Name) and annotation.id in SCALARS:
        return SCALARS[annotation.id]
    if isinstance(annotation, nodes.Constant):
        return MAYBE_NONE if annotation.type == "None" else UNKNOWN
    if isinstance(annotation, nodes.Operation):
        return join_all([typed(each, scope, is_payload) for each in annotation.operands])
    if isinstance(annotation, nodes.Subscript):
        generic = (nodes.dotted(annotation.value) or "").rpartition(".")[2]
        if generic in ("Optional", "Union"):
            members = join_all([typed(each, scope, is_payload) for each in _parameters(annotation)])
            return join(members, MAYBE_NONE) if generic == "Optional" else members
    return single(Typed(annotation, scope, is_payload))


def annotated(value: Value, annotation: nodes.Expression | None, scope: Scope, is_payload: bool = False) -> Value:
    """The value, with the annotation in place of what is unknown about it."""
    if annotation is None or value in EXACT_VALUES:
        return value
    is_vague = all(atom in NONES for atom in value.atoms) and value.atoms != NONES[:1]
    for atom in value.atoms:
        if type(atom) is Collection and atom.declared is None:
            atom.declared = Typed(annotation, scope)
        is_vague = is_vague or _is_vague(atom)
    if not is_vague or (declared := typed(annotation, scope, is_payload)) is UNKNOWN:
        return value
    added = [atom for atom in declared.atoms if not (value.given and atom in NONES)]
    if any(type(atom) is Typed for atom in value.atoms):
        added = [atom for atom in added if type(atom) is not Typed]
    return value.with_atoms([*[atom for atom in value.atoms if atom is not Special.UNKNOWN], *added])


def concrete(frame: Frame, value: Value) -> Value:
    for each in value.atoms:
        if type(each) is Typed:
            break
    else:
        return value
    atoms: list[Atom] = []
    for atom in value.atoms:
        if type(atom) is Typed:
            atoms += frame.once(atom, atom.scope, Phase.DETACHED, partial(_instances, atom)).atoms
        else:
            atoms.append(atom)
    return value.with_atoms(atoms)


def is_generic(name: str) -> bool:
    return name.startswith(TYPING_PACKAGES) and "()" not in name


def _is_vague(atom: Atom) -> bool:
    if type(atom) is Library:
        return "()" in atom.name and not atom.name.startswith(EXACT_LIBRARIES) and not atom.state
    return atom is Special.UNKNOWN


def _parameters(annotation: nodes.Expression) -> tuple[nodes.Expression, ...]:
    if not isinstance(annotation, nodes.Subscript):
        return ()
    return annotation.index.items if isinstance(annotation.index, nodes.Display) else (annotation.index,)


def _instances(declared: Typed, frame: Frame) -> Value:
    annotation = declared.annotation
    if isinstance(annotation, nodes.Operation):
        return concrete(frame, typed(annotation, declared.scope, declared.is_payload))
    head = frame.evaluate(annotation.value if isinstance(annotation, nodes.Subscript) else annotation)
    aliases = [atom for atom in head.atoms if type(atom) is TypeAlias]
    result = join_all([typed(alias.annotation, alias.scope, declared.is_payload) for alias in aliases])
    for atom in head.atoms:
        if isinstance(atom, ProjectClass):
            instance = frame.new_instance(atom, annotation, "payload" if declared.is_payload else "annotation")
            result = join(result, single(instance))
        elif type(atom) is Library and not aliases:
            result = join(result, _library_instance(frame, declared, atom.name))
        elif atom in NONES:
            result = join(result, MAYBE_NONE)
    return concrete(frame, result) if result is not NOTHING else UNKNOWN


def _library_instance(frame: Frame, declared: Typed, name: str) -> Value:
    if not is_generic(name) and name != "dataclasses.InitVar":
        return UNKNOWN if "()" in name else single(Library(frame.catalog.canonical(name + "()")))
    generic = name.rpartition(".")[2].lower()
    written = _parameters(declared.annotation)
    parameters = [typed(each, declared.scope, declared.is_payload) for each in written] or [UNKNOWN]
    if generic in TRANSPARENT:
        return parameters[0]
    if generic == "coroutine":
        return parameters[-1]
    if generic == "type" and written:
        return frame.evaluate(written[0])
    if generic == "tuple" and len(written) > 1 and not isinstance(written[1], nodes.Constant):
        return items(parameters)
    if generic not in KINDS:
        return SCALARS.get(generic, UNKNOWN)
    collection = frame.new_collection(KINDS[generic], declared.annotation)
    if collection.kind == "dict":
        frame.machine.grow(collection.keys, parameters[0])
        frame.machine.grow(collection.unnamed, parameters[-1])
    frame.machine.grow(collection.items, parameters[-1 if collection.kind == "dict" else 0])
    return single(collection)
