"""Defines contexts, and the abstract values that refer to them: the project's classes, instances and functions.

A context is one function under one tuple of abstract arguments, so `apply(time.time)` and `apply(len)` are analysed
apart. It holds a points-to set for each operation of the function's graph. What outlives a call, such as an attribute,
is in a heap location, which holds all that is ever stored there, in no order.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Literal, Protocol

from msgspec import Struct, field

from determinism_lint.catalog import Catalog
from determinism_lint.ir.files import Body, Code, File, Site, Unit
from determinism_lint.ir.model import Op, Opcode
from determinism_lint.ir.origins import Key, alike_calls
from determinism_lint.ir.views import View, view
from determinism_lint.project.workspace import Answers, Memo
from determinism_lint.resolve.domain.abstract_values import AbstractValue, ValueSet
from determinism_lint.resolve.domain.containers import MOST_POSITIONS
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.value_sets import NOTHING
from determinism_lint.resolve.solver.project import Project

Phase = Literal["run", "import", "set-up", "types"]
"""This is when code runs. `set-up` is in a worker or an activity, and `types` is code read only for its values."""

HeapLocation = tuple[Hashable, str]
"""This is an object or a scope, and a name in it that code may assign."""
Point = tuple["Context", int]


class Scope:
    """A scope is a module or a class, whose statements are evaluated one by one, as their names are needed."""

    def __init__(self, file: File, outer: Context | None = None) -> None:
        self.file = file
        self.outer = outer
        self.module: Scope = outer.scope.module if outer else self
        self.depth: int = outer.depth if outer else 0
        self.answers: Answers = {}
        """These are the questions that were put to the file system for a module, with their answers."""
        self.memos: dict[Hashable, Memo[Any]] = {}
        """These results rest on those answers."""
        self.found: dict[Hashable, Any] = {}

    @property
    def body(self) -> Body:
        return self.file.body

    @property
    def phase(self) -> Phase:
        return self.outer.phase if self.outer else "import"

    def __repr__(self) -> str:
        return self.file.path


SUBCLASS_HOOK = "__init_subclass__"


class ClassScope(Scope):
    def __init__(self, code: Code, outer: Context, bases: list[ValueSet], spellings: tuple[str, ...]) -> None:
        super().__init__(code.file, outer)
        self.code = code
        self.name = code.graph.name
        self.bases = bases
        self.spellings = spellings
        """These are its bases as they are written."""
        self.order: list[ClassScope] = [self]
        """This is its method resolution order, without the classes of libraries."""
        self.library_bases: list[str] = []
        self.metaclass: ClassScope | None = None
        """This is set only for a metaclass of the project's own."""
        self.has_unknown_base = False
        self.is_record = False
        self.namespace: dict[str, ValueSet] | None = None
        """These are the members of a class that `type()` made."""
        self.listed_fields: Sequence[str] = ()
        """These are the fields of a class that `namedtuple()` made."""

    @property
    def body(self) -> Body:
        return self.code.body if self.namespace is None else Body(self.file, [])

    @property
    def is_typed_dict(self) -> bool:
        return any(base.endswith(".TypedDict") for base in self.library_bases)

    @property
    def is_pydantic(self) -> bool:
        return any("pydantic" in base for base in self.library_bases)

    @property
    def subclass_hooks(self) -> Sequence[Unit]:
        return self.body.binding(SUBCLASS_HOOK)

    def __repr__(self) -> str:
        return repr(self.code)


class Class(AbstractValue, frozen=True):
    scope: ClassScope

    @property
    def depth(self) -> int:
        return self.scope.depth


class Instance(AbstractValue, frozen=True):
    """Stands for the objects of a class from one allocation site, or for all that are known by an annotation."""

    scope: ClassScope
    origin: Literal["built", "annotation", "payload", "workflow"]
    site: Site | None = None
    phase: Phase = "run"
    wraps: ValueSet = NOTHING
    """These are the functions that its constructor was given, so that wrappers from one factory stay apart."""
    nesting: int = 0
    member: str = ""
    """This names the member, if the class is an enumeration."""

    @property
    def family(self) -> Hashable:
        return self.scope

    @property
    def general(self) -> AbstractValue:
        return Instance(self.scope, self.origin) if self.member else self

    @property
    def depth(self) -> int:
        return max(self.nesting, self.scope.depth)


class Function(AbstractValue, frozen=True):
    code: Code
    outer: Context | None
    """This context defined it. None stands for all that were nested too deeply to be told apart."""
    roles: frozenset[str] = frozenset()
    receiver: AbstractValue | None = None

    @property
    def depth(self) -> int:
        return max(self.outer.depth if self.outer else 0, self.receiver.depth if self.receiver else 0)

    def __repr__(self) -> str:
        return f"{self.code!r} {self.outer!r} {sorted(self.roles)} {self.receiver!r}"


@memoised
def roles_of(value: ValueSet) -> frozenset[str]:
    return frozenset([role for kind in value if type(kind) is Function for role in kind.roles])


class Super(AbstractValue, frozen=True):
    receiver: AbstractValue
    after: ClassScope


class Argument(Struct):
    value: ValueSet
    source: int | None = None
    """This operation of the caller gives it."""
    key: Key | None = None
    """This tells where it lies in that operation's value, if it was unpacked with `*` or `**`."""

    @property
    def whole_source(self) -> int | None:
        """Returns the operation that gives the argument itself, as opposed to a collection that holds it."""
        return self.source if self.key is None else None


class Arguments(Struct):
    positional: list[Argument] = field(default_factory=list)
    keywords: dict[str, Argument] = field(default_factory=dict)
    spread: list[Argument] = field(default_factory=list)
    """These are the elements of `*args` whose number is unknown."""
    keyword_spread: list[Argument] = field(default_factory=list)

    def get(self, position: int | None, keyword: str = "") -> Argument | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(keyword)

    def value(self, position: int | None, keyword: str = "") -> ValueSet:
        argument = self.get(position, keyword) or (self.spread[0] if self.spread and position == 0 else None)
        return argument.value if argument else NOTHING

    @property
    def is_open(self) -> bool:
        return bool(self.spread or self.keyword_spread)

    def all(self) -> list[Argument]:
        return [*self.positional, *self.keywords.values(), *self.spread, *self.keyword_spread]


class Fact(Struct):
    """Records something that an operation does, such as a call. `facts.py` has the subclasses."""


class OpSubset(Struct, frozen=True, cache_hash=True):
    """Lists the operations of a graph that are evaluated, where only a slice of it matters."""

    indexes: frozenset[int]
    setter: Code | None = None
    setting: OpSubset | None = None
    """When these operations call the function `setter`, only this subset of it is evaluated."""


class ContextKey(Struct, frozen=True, cache_hash=True):
    code: Code
    scope: Scope
    """This is the nearest module or class around the code."""
    phase: Phase
    given: tuple[ValueSet, ...] = ()
    """These are the points-to sets of its parameters."""
    outer: Context | None = None
    """This context defined its function, and holds the variables that it captures."""
    part: OpSubset | None = None
    exactly_typed: tuple[int, ...] = ()
    """These are the parameters whose type it tests, and whose arguments' types are known for sure."""


class Context:
    def __init__(self, key: ContextKey, plan: EvaluationPlan) -> None:
        self.key = key
        self.code = key.code
        self.scope = key.scope
        self.phase = key.phase
        self.outer = key.outer
        self.ops = key.code.ops
        self.plan = plan
        self.creator: Context | None = None
        self.replaced: dict[Hashable, Context] = {}
        """These were the callees of the operation that is being evaluated again, which may reuse them."""
        self.depth = 0
        self.values = list(plan.initial)
        self.facts: dict[int, list[Fact]] = {}
        self.outputs: dict[int, ValueSet] = {}
        """This is what it puts into the collections that it is given, by parameter."""
        self.index = self.cursor = 0
        """`index` is the operation that is being evaluated, and `cursor` the last that has had its first turn."""
        self.pending: set[int] = set()
        self.watchers: dict[int, dict[Point, None]] = {}
        self.needs: dict[Context, None] = {}
        self.loaded: dict[tuple[HeapLocation, int], ValueSet] = {}
        self.stored: dict[HeapLocation, ValueSet] = {}
        self.writers: dict[HeapLocation, frozenset[Context]] = {}
        """These contexts had filled each heap location that it read."""
        self.heap: Heap
        self.is_workflow_specific = self.is_running = False
        self.notes: dict[Hashable, Any] = {}
        """An operation keeps its own state here between its evaluations."""
        self.summary: dict[Hashable, Any] = {}
        """Later stages keep their results here while workflows share this context."""

    def __repr__(self) -> str:
        return f"{self.code!r} {self.phase}"

    @property
    def catalog(self) -> Catalog:
        return self.heap.project.catalog

    @property
    def fact_count(self) -> int:
        """Counts the facts that the current operation has noted so far."""
        return len(self.facts.get(self.index, ()))

    def note(self, fact: Fact) -> None:
        self.facts.setdefault(self.index, []).append(fact)

    def view(self, index: int) -> View:
        return view(self.ops, index)

    def site(self, index: int) -> Site:
        return self.code.site(index)

    def origin(self, index: int) -> Site:
        """Returns the allocation site of the objects that a call builds. The elements of a long list share one."""
        return self.code.site(self.plan.alike.get(index, index))

    def argument(self, index: int, key: Key | None = None) -> Argument:
        return Argument(self.values[index], index, key)


class EvaluationPlan:
    """Holds what the contexts of one graph share: the initial values, and the operations to evaluate."""

    def __init__(self, ops: list[Op], initial: list[ValueSet], active: list[int]) -> None:
        self.ops = ops
        self.initial = initial
        self.active = active
        self._having: dict[tuple[Opcode, ...], list[int]] = {}
        self.looping: dict[int, list[int]] = {}
        """These are the back edges: for an operation, the users that come before it."""
        for index in active:
            if ops[index].code in ("phi", "merge"):
                for each in ops[index].inputs:
                    if each >= index:
                        self.looping.setdefault(each, []).append(index)

    @cached_property
    def users(self) -> list[list[int]]:
        """Lists the users of each operation. Those of a block include the operations in it."""
        users: list[list[int]] = [[] for _ in self.ops]
        for index in self.active:
            op = self.ops[index]
            for each in op.inputs:
                users[each].append(index)
            users[op.block].append(index)
        return users

    def having(self, *codes: Opcode) -> list[int]:
        """Returns the operations with these codes, in order."""
        if codes not in self._having:
            self._having[codes] = [at for at in self.active if self.ops[at].code in codes]
        return self._having[codes]

    @cached_property
    def alike(self) -> dict[int, int]:
        return alike_calls(self.ops, MOST_POSITIONS)


class Heap(Protocol):
    """An operation sees the solver through this, and is evaluated again when an answer that it read here grows."""

    project: Project

    def module(self, file: File) -> Scope: ...

    def lookup_context(self, place: Context) -> Context:
        """Returns a context that evaluates nothing, through which to look things up from outside."""

    def enter(self, key: ContextKey) -> Context: ...

    def read(self, reader: Context, context: Context, index: int) -> ValueSet: ...

    def grow(self, writer: Context, context: Context, index: int, value: ValueSet) -> None: ...

    def wake(self, context: Context, index: int) -> None: ...

    def load(self, reader: Context, location: HeapLocation) -> ValueSet: ...

    def store(self, writer: Context, location: HeapLocation, value: ValueSet) -> None: ...
