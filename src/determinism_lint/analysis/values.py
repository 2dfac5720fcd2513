"""Abstract values: the set of things that an expression may be, and the marks that it carries."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto
from typing import TYPE_CHECKING, Literal, Union

from msgspec import Struct, field

from determinism_lint.analysis.marks import Marks, Site, Trait, merged, without
from determinism_lint.project.imports import ModuleName
from determinism_lint.syntax import nodes

if TYPE_CHECKING:
    from determinism_lint.analysis.facts import Activation
    from determinism_lint.analysis.scopes import ProjectClass, Scope

SMALL_FAMILY, LARGE_FAMILY = 3, 16
MAX_NESTING = 3


class Special(Enum):
    UNKNOWN = auto()
    MAYBE_NONE = auto()
    """A None that was stored, and that code out of our sight may have replaced."""
    DEFAULT = auto()
    """An argument that the caller leaves out."""

    __hash__ = object.__hash__


class Constant(Struct, frozen=True, gc=False):
    value: str | int | bool | None
    type: str


class Library(Struct, frozen=True, gc=False):
    """Anything that is known by its name in the catalog."""

    name: str
    state: Literal["", "shared", "naive", "aware", "clock"] = ""


class Package(Struct, frozen=True, gc=False):
    name: ModuleName


class Routine(Struct, frozen=True):
    node: nodes.Function
    scope: Scope
    roles: frozenset[str] = frozenset()
    receiver: Atom | None = None


class Partial(Struct, frozen=True):
    function: Value
    positional: tuple[Value, ...]
    keywords: tuple[tuple[str, Value], ...]


class Items(Struct, frozen=True):
    """A tuple of known length."""

    values: tuple[Value, ...]


class Surplus(Struct, frozen=True):
    """What a call hands to `**kwargs`, or to `*args` where their number is unknown."""

    named: tuple[tuple[str, Value], ...]
    rest: Value | None


class Method(Struct, frozen=True):
    """A method of a collection, or one that a model inherits from its library."""

    owner: Collection | Instance | ProjectClass
    name: str


class Super(Struct, frozen=True):
    receiver: Atom
    after: ProjectClass


class Tools(Struct, frozen=True):
    """The functions that a library object calls when it is used."""

    functions: Value


class Typed(Struct, frozen=True):
    """A value that is known by its annotation, which is looked up only when something is done with the value."""

    annotation: nodes.Expression
    scope: Scope
    is_payload: bool = False


class TypeAlias(Struct, frozen=True):
    annotation: nodes.Expression
    scope: Scope


class Value(Struct, frozen=True, cache_hash=True):
    atoms: tuple[Atom, ...]
    marks: Marks = ()
    given: bool = False
    """The caller passed it in place of a default that stands for "not given"."""

    def marked(self, marks: Marks) -> Value:
        return Value(self.atoms, merged(self.marks, marks), self.given) if marks else self

    def with_marks(self, marks: Marks) -> Value:
        return self if marks == self.marks else Value(self.atoms, marks, self.given)

    def without(self, *traits: Trait) -> Value:
        return self.with_marks(without(self.marks, *traits)) if self.marks else self

    def with_atoms(self, atoms: Iterable[Atom]) -> Value:
        return Value(tuple(dict.fromkeys(atoms)), self.marks, self.given)


NOTHING = Value(())
UNKNOWN = Value((Special.UNKNOWN,))
DEFAULT = Value((Special.DEFAULT,))
MAYBE_NONE = Value((Special.MAYBE_NONE,))
NONE = Value((Constant(None, "None"),))
TRUE = Value((Constant(True, "bool"),))
FALSE = Value((Constant(False, "bool"),))
ZERO = Value((Constant(0, "int"),))
EMPTY_TEXT = Value((Constant("", "str"),))
SCALARS = {name: Value((Library(f"builtins.{name}()"),)) for name in ("bool", "int", "float", "str", "bytes")}
BOOL, INT, STR = SCALARS["bool"], SCALARS["int"], SCALARS["str"]
BARE_OBJECT = Library("builtins.object()")
NONES = (*NONE.atoms, *MAYBE_NONE.atoms)
DECIDING = (*NONE.atoms, *TRUE.atoms, *FALSE.atoms, *ZERO.atoms, *EMPTY_TEXT.atoms)


class Cell:
    """A value that only grows. Those who read it are run again when it does."""

    __slots__ = ("readers", "value")

    def __init__(self) -> None:
        self.value = NOTHING
        self.readers: dict[Activation, None] = {}


class Cells(dict[str, Cell]):
    def __missing__(self, name: str) -> Cell:
        cell = self[name] = Cell()
        return cell


class HeapObject(Struct, eq=False):
    """Stands for all the objects that one expression makes in one activation."""

    site: Site
    creator: Activation
    named: Cells = field(default_factory=Cells)
    """Attributes, or the values of a dict's constant keys."""
    held: Cell = field(default_factory=Cell)
    """The marks of everything in it, at any depth."""

    def cells(self) -> list[Cell]:
        return list(self.named.values())


Origin = Literal["built", "annotation", "payload"]


class Instance(HeapObject, kw_only=True, eq=False):
    cls: ProjectClass
    origin: Origin
    declared: dict[str, Typed] = field(default_factory=dict)


CollectionKind = Literal["list", "set", "dict", "keys", "iterator"]


class Collection(HeapObject, kw_only=True, eq=False):
    kind: CollectionKind
    items: Cell = field(default_factory=Cell)
    keys: Cell = field(default_factory=Cell)
    unnamed: Cell = field(default_factory=Cell)
    declared: Typed | None = None
    is_single: bool = False
    was_changed: bool = False
    is_sorted: bool = False
    wait: Site | None = None
    """The `asyncio.wait` that returned this set."""

    def cells(self) -> list[Cell]:
        return [self.items]


Atom = Union[
    Special, Constant, Library, Package, Routine, Partial, Items, Surplus, Method, Super, Tools, Typed, TypeAlias,
    Instance, Collection, "ProjectClass",
]  # fmt: skip


def single(atom: Atom) -> Value:
    return Value((atom,))


def join(first: Value, second: Value) -> Value:
    """Returns `first` itself where `second` adds nothing."""
    if first is second or second is NOTHING:
        return first
    if first is NOTHING:
        return second
    atoms = first.atoms
    if atoms != second.atoms:
        atoms = tuple(dict.fromkeys(atoms + second.atoms))
        if len(atoms) > max(len(first.atoms), LARGE_FAMILY):
            atoms = _bounded(atoms)
    marks = merged(first.marks, second.marks)
    given = (first.given or not first.atoms) and (second.given or not second.atoms) and bool(atoms)
    if len(atoms) == len(first.atoms) and len(marks) == len(first.marks) and given == first.given:
        return first
    return Value(atoms, marks, given)


def join_all(values: Iterable[Value]) -> Value:
    distinct = [value for value in dict.fromkeys(values) if value is not NOTHING]
    if len(distinct) < 3:
        return join(distinct[0], distinct[-1]) if distinct else NOTHING
    atoms = tuple(dict.fromkeys([atom for value in distinct for atom in value.atoms]))
    marks = merged((), *[value.marks for value in distinct if value.marks])
    given = bool(atoms) and all(value.given or not value.atoms for value in distinct)
    return Value(_bounded(atoms) if len(atoms) > LARGE_FAMILY else atoms, marks, given)


def _bounded(atoms: tuple[Atom, ...]) -> tuple[Atom, ...]:
    """Keeps the first few of each family, whose members lead to the same code."""
    room: dict[object, int] = {}
    kept = []
    for atom in atoms:
        family: object
        if type(atom) is Instance:
            family, size = atom.cls, SMALL_FAMILY
        elif type(atom) is Routine:
            family, size = atom.node, SMALL_FAMILY
        elif type(atom) is Collection:
            family, size = atom.kind, SMALL_FAMILY * 2
        elif type(atom) is Library and "()" not in atom.name:
            family, size = atom.name.partition(".")[0], LARGE_FAMILY
        else:
            family, size = type(atom), LARGE_FAMILY
        left = room[family] = room.get(family, size) - 1
        if left >= 0:
            kept.append(atom)
    return tuple(kept)


def widened(value: Value, keep: tuple[Atom, ...] = ()) -> Value:
    """Constants replaced by their types. What is stored may be changed by code that we do not see."""
    if not any(type(atom) is Constant and atom not in keep for atom in value.atoms):
        return value
    return value.with_atoms(
        [
            SCALARS.get(atom.type, MAYBE_NONE).atoms[0] if type(atom) is Constant and atom not in keep else atom
            for atom in value.atoms
        ]
    )


def for_call(value: Value) -> Value:
    """Keeps the constants that decide branches, so that calls which differ in other constants share their work."""
    return widened(value, keep=DECIDING)


def items(values: Iterable[Value]) -> Value:
    parts = [widened(value) for value in values]
    return single(
        Items(tuple([UNKNOWN.marked(part.marks) if nesting(part) >= MAX_NESTING else part for part in parts]))
    )


def nesting(value: Value) -> int:
    deepest = 0
    for atom in value.atoms:
        if type(atom) is Items:
            deepest = max(deepest, 1 + max(map(nesting, atom.values), default=0))
        elif type(atom) is Partial:
            parts = (atom.function, *atom.positional, *(each for _, each in atom.keywords))
            deepest = max(deepest, 1 + max(map(nesting, parts)))
    return deepest


def may_be_none(value: Value) -> bool:
    return NONES[0] in value.atoms or NONES[1] in value.atoms


def not_none(value: Value) -> Value:
    if not may_be_none(value):
        return value
    return value.with_atoms([atom for atom in value.atoms if atom not in NONES])


def as_given(value: Value) -> Value:
    value = for_call(value)
    if may_be_none(value) or any(type(atom) is Constant or atom is Special.DEFAULT for atom in value.atoms):
        return value
    return Value(value.atoms or UNKNOWN.atoms, value.marks, given=True)


def in_place_of(default: nodes.Expression | None, value: Value) -> Value:
    """What a caller passes for a parameter or a field. A default of None or "" stands for "not given"."""
    if not isinstance(default, nodes.Constant):
        return value
    # A value of unknown type is mostly raw data, in which "" stands for "not given" too.
    is_text = default.value == "" and all(type(atom) in (Library, Constant) for atom in value.atoms)
    return as_given(value) if default.type == "None" or is_text else value


def truth(value: Value) -> bool | None:
    """None where it may be either."""
    if value.given:
        may_be_empty = any(type(atom) is Collection or atom in (*INT.atoms, *BOOL.atoms) for atom in value.atoms)
        return None if may_be_empty else True
    truths = {bool(atom.value) if type(atom) is Constant and atom.type != "str" else None for atom in value.atoms}
    return truths.pop() if len(truths) == 1 else None


def text_constant(value: Value) -> str | None:
    if len(value.atoms) == 1 and type(atom := value.atoms[0]) is Constant and isinstance(atom.value, str):
        return atom.value
    return None


def library_names(value: Value) -> list[str]:
    return [atom.name for atom in value.atoms if type(atom) is Library]


class Arguments(Struct):
    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    spread: Value | None = None
    """The elements of `*args` whose number is unknown."""
    keyword_spread: Value | None = None

    def get(self, index: int | None, keyword: str = "") -> Value | None:
        if index is not None and index < len(self.positional):
            return self.positional[index]
        return self.keywords.get(keyword)

    @property
    def first(self) -> Value:
        return self.positional[0] if self.positional else self.spread or NOTHING

    @property
    def is_open(self) -> bool:
        return self.spread is not None or self.keyword_spread is not None

    def without(self, *traits: Trait) -> Arguments:
        positional = [value.without(*traits) for value in self.positional]
        keywords = {name: value.without(*traits) for name, value in self.keywords.items()}
        return Arguments(positional, keywords, self.spread, self.keyword_spread)

    def values(self) -> list[Value]:
        spreads = [each for each in (self.spread, self.keyword_spread) if each is not None]
        return [*self.positional, *self.keywords.values(), *spreads]


def any_arguments() -> Arguments:
    return Arguments(spread=UNKNOWN, keyword_spread=UNKNOWN)
