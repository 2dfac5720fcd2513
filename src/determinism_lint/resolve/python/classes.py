"""Evaluates class statements, and looks up a class's ancestors, members and subclasses."""

import re
from collections.abc import Iterator

from determinism_lint.ir.files import Code, Unit
from determinism_lint.ir.model import Op
from determinism_lint.ir.origins import VALUE
from determinism_lint.ir.read_set import Mention
from determinism_lint.resolve.domain.abstract_values import AbstractValue, Library, ValueSet
from determinism_lint.resolve.domain.contexts import Class, ClassScope, Context, Function, Instance
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.value_sets import NOTHING, is_plain, of_type, one, ordered, union
from determinism_lint.resolve.entries import set_up
from determinism_lint.resolve.python import definitions, names
from determinism_lint.resolve.search import ASSIGNED, LAYOUT

DEEPEST = 6
_PLAIN_DECORATORS = ("dataclass", "defn", "define")
_ASSIGNING = rf"{LAYOUT}\.\s*\w+{ASSIGNED}"
_AMONG_BASES = r"\s*[,)\[]"


def evaluate_class(context: Context, op: Op) -> ValueSet:
    code = context.code.child(op.number)
    if context.depth > DEEPEST and (folded := context.heap.load(context, (code, ""))):
        return folded
    given = [context.values[each] for each in op.inputs]
    scope = new_class(context, code, given[: len(op.labels)], op.labels)
    named = [kind.scope for kind in of_type(union(given[len(op.labels) :]), Class)]
    scope.metaclass = next(filter(None, [*named, *[base.metaclass for base in scope.order[1:]]]), None)
    value = one(Class(scope))
    if context.depth > DEEPEST:
        context.heap.store(context, (code, ""), value)
    return value


def new_class(context: Context, code: Code, bases: list[ValueSet], spellings: tuple[str, ...] = ()) -> ClassScope:
    """Returns the class that the current operation makes, which stays the same however often that is evaluated."""
    scope: ClassScope = context.notes.setdefault(context.index, ClassScope(code, context, bases, spellings))
    inherited: list[ClassScope] = []
    for kind in (kind for base in bases for kind in ordered(base)):
        if type(kind) is Class:
            inherited += kind.scope.order
            scope.library_bases += kind.scope.library_bases
            scope.has_unknown_base |= kind.scope.has_unknown_base
            scope.is_record |= kind.scope.is_record
        elif type(kind) is not Library:
            scope.has_unknown_base = True
        elif "plain-base" not in (roles := context.catalog.roles(kind.name)):
            scope.library_bases.append(kind.name)
            scope.is_record |= "record" in roles
    # A base that several parents share comes after all of them.
    scope.order = [scope, *[each for each in reversed(dict.fromkeys(reversed(inherited))) if each is not scope]]
    scope.library_bases = list(dict.fromkeys(scope.library_bases))
    return scope


def has_role(context: Context, scope: ClassScope, role: str) -> bool:
    return any(role in context.catalog.roles(base) for base in scope.library_bases)


def owner_of(context: Context, scope: ClassScope, name: str, after: ClassScope | None = None) -> ClassScope | None:
    key = "owner", name, after
    if key not in scope.found:
        order = scope.order[scope.order.index(after) + 1 :] if after in scope.order else scope.order
        scope.found[key] = next((each for each in order if _binds(context, each, name)), None)
    owner: ClassScope | None = scope.found[key]
    return owner


def _binds(context: Context, scope: ClassScope, name: str) -> bool:
    return name in scope.namespace if scope.namespace else bool(definitions.of_member(context.heap, scope, name))


def member(context: Context, scope: ClassScope, name: str, after: ClassScope | None = None) -> ValueSet:
    owner = owner_of(context, scope, name, after)
    if owner is None:
        return NOTHING
    if owner.namespace:
        return owner.namespace[name]
    value = names.values_of(context, definitions.of_member(context.heap, owner, name))
    if context.phase == "run" and _may_be_patched(owner) and all(type(kind) is Function for kind in value):
        set_up.prepare_members(context, owner)
        patches = [context.heap.load(context, (owner, each)) for each in (name, VALUE)]
        return value.union([kind for each in patches for kind in each if not is_plain(one(kind))])
    return value


@memoised
def _may_be_patched(scope: ClassScope) -> bool:
    """Tells whether a decorator of the class, or an assignment in its file, may replace its methods."""
    is_decorated = any(not each.spelling.endswith(_PLAIN_DECORATORS) for each in scope.code.graph.decorators)
    return is_decorated or bool(scope.file.mentions(Mention(scope.name, _ASSIGNING)))


def member_names(scope: ClassScope) -> list[str]:
    """Returns the names of a class's own and inherited members, and maybe more."""
    return sorted({name for each in scope.order for name in each.namespace or each.body.names})


def method_units(scope: ClassScope) -> Iterator[tuple[ClassScope, Unit]]:
    """Yields a class's own and inherited methods, without those that are overridden."""
    seen: set[str] = set()
    for owner in scope.order:
        units = [unit for unit in owner.body.units if unit.piece.keyword == "def"]
        yield from ((owner, unit) for unit in units if unit.piece.name not in seen)
        seen.update(owner.namespace or (), (unit.piece.name for unit in units))


@memoised
def decorated_methods(scope: ClassScope, words: tuple[str, ...]) -> list[Unit]:
    """Returns the methods that have one of the words in the code of their decorators, without parsing any."""
    return [unit for _, unit in method_units(scope) if any(word in unit.decorators for word in words)]


def bound(value: ValueSet, scope: ClassScope, instance: AbstractValue | None) -> ValueSet:
    """Returns a class's member as it is read through the class, or through one of its instances."""
    kinds = []
    for kind in value:
        if type(kind) is Function and kind.receiver is None and "static" not in kind.roles:
            receiver = Class(scope) if "class-method" in kind.roles else instance
            kind = Function(kind.code, kind.outer, kind.roles, receiver)
        kinds.append(kind)
    return frozenset(kinds)


def special_method(context: Context, instance: Instance, *options: str) -> ValueSet:
    """Returns the first of these methods that the class has, bound to the instance."""
    for name in options:
        if found := member(context, instance.scope, name):
            return bound(found, instance.scope, instance)
    return NOTHING


def special_methods(context: Context, owners: ValueSet, *options: str) -> ValueSet:
    """Returns the `special_method` of each instance among the owners."""
    return union([special_method(context, each, *options) for each in of_type(owners, Instance)])


def subclasses(context: Context, base: ClassScope) -> ValueSet:
    """Returns the direct and indirect subclasses at the top of the project's modules, without those in tests."""

    def find() -> list[tuple[Code, str]]:
        derives = rf"class\s+\w+(?:[^:#]|#.*+)*?\b{re.escape(base.name)}\b"
        files = dict.fromkeys([base.file, *context.heap.project.files_matching(base.file, base.name, derives)])
        units = [unit for file in files for unit in file.body.mentioning(Mention(base.name, _AMONG_BASES))]
        heads = [unit for unit in units if unit.piece.keyword == "class" and base.name in unit.head]
        return [(unit.file.top, unit.piece.name) for unit in heads]

    heads = definitions.remembered(context.heap, context.scope.module, (base.code, "subclasses"), find)
    found = union([names.spelled(context, place, name) for place, name in heads])
    direct = [kind for kind in of_type(found, Class) if base in kind.scope.order[1:]]
    return union([frozenset(direct), *[subclasses(context, kind.scope) for kind in direct]])
