"""One run of one activation. The abstract methods let the parts of the interpreter call each other."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Literal

from determinism_lint.analysis.facts import (
    Act,
    Action,
    Activation,
    Birth,
    Decision,
    Escape,
    Event,
    Phase,
    Sink,
    TimeNeed,
    TimeUse,
)
from determinism_lint.analysis.machine import Machine
from determinism_lint.analysis.marks import ORDERING, Mark, Marks, Site, Trait, merged, only, without
from determinism_lint.analysis.scopes import ProjectClass, Scope
from determinism_lint.analysis.values import (
    NOTHING,
    Arguments,
    Cell,
    Collection,
    CollectionKind,
    HeapObject,
    Instance,
    Items,
    Origin,
    Routine,
    Value,
    join,
    widened,
)
from determinism_lint.syntax import nodes

Variables = dict[str, Value]


@dataclass
class Loop:
    node: nodes.Node
    order: Marks = ()
    """Set where it goes through a set."""
    targets: frozenset[str] = frozenset()
    breaks: list[Variables] = field(default_factory=list)
    continues: list[Variables] = field(default_factory=list)


class Frame(ABC):
    def __init__(self, machine: Machine, activation: Activation) -> None:
        self.machine = machine
        self.catalog = machine.catalog
        self.activation = activation
        self.scope = activation.scope
        self.module = activation.module
        self.phase = activation.phase
        self.in_run = activation.phase is Phase.RUN
        self.variables: Variables = {}
        self.declared: dict[str, Literal["global", "nonlocal"]] = {}
        self.alive = True
        """False after a jump, until paths meet again."""
        self.returned = NOTHING
        self.control: Marks = ()
        """The marks of the conditions that lead here."""
        self.loops: list[Loop] = []
        self.handlers: list[Variables] = []
        """For each enclosing `try`, what the variables may be when it fails."""
        self.logging = 0
        self.context_calls = 0
        self.fallible_calls = 0
        self.counted: set[str] = set()
        """Expressions whose length was compared with one."""
        self.discarded: nodes.Node | None = None
        self.direct_call: nodes.Call | None = None
        """The call that is being made as it is written, and not through a callback or a partial."""
        self.in_thread = False

    @abstractmethod
    def evaluate(self, node: nodes.Expression) -> Value: ...

    @abstractmethod
    def execute(self, block: tuple[nodes.Statement, ...]) -> None: ...

    @abstractmethod
    def assign(self, target: nodes.Expression, value: Value) -> None: ...

    @abstractmethod
    def call(self, callee: Value, arguments: Arguments, node: nodes.Node) -> Value: ...

    @abstractmethod
    def attribute(self, owner: Value, name: str, node: nodes.Node) -> Value: ...

    @abstractmethod
    def concrete(self, value: Value) -> Value:
        """The value with its annotations looked up."""

    @abstractmethod
    def define(self, node: nodes.Function | nodes.Class) -> Value:
        """What a definition binds, once its decorators are applied."""

    def site(self, node: nodes.Node) -> Site:
        return Site(self.module, node)

    def emit(self, event: Event) -> None:
        self.activation.events[event] = None

    def act(self, act: Act, name: str, node: nodes.Node) -> None:
        self.emit(Action(node, act, name))

    def read(self, cell: Cell) -> Value:
        cell.readers[self.activation] = None
        return cell.value

    def once(self, key: Hashable, scope: Scope, phase: Phase, body: Callable[[Frame], Value]) -> Value:
        return self.read(self.machine.once(key, scope, phase, body).result)

    def new_instance(self, cls: ProjectClass, node: nodes.Node, origin: Origin = "built") -> Instance:
        made = self.activation.instances
        if (node, cls) not in made:
            made[node, cls] = Instance(self.site(node), self.activation, cls=cls, origin=origin)
        return made[node, cls]

    def new_collection(self, kind: CollectionKind, node: nodes.Node, part: str = "") -> Collection:
        """`part` tells apart the collections that one node makes."""
        made = self.activation.collections
        if (node, kind, part) not in made:
            made[node, kind, part] = Collection(self.site(node), self.activation, kind=kind)
        return made[node, kind, part]

    def store(self, owner: HeapObject, cell: Cell, value: Value) -> None:
        self.machine.grow(cell, widened(value))
        if marks := self.deep_marks(value):
            self.machine.grow(owner.held, Value((), marks))
            if owner is not self.machine.workflow:
                self.let_go([value], owner.site.node)

    def deep_marks(self, value: Value) -> Marks:
        marks = value.marks
        for atom in value.atoms:
            if isinstance(atom, HeapObject):
                held = self.read(atom.held).marks
                if held and type(atom) is Collection and atom.is_sorted:
                    held = without(held, *ORDERING)
                marks = merged(marks, held)
            elif type(atom) is Items:
                for part in atom.values:
                    marks = merged(marks, self.deep_marks(part))
        return marks

    def all_marks(self, values: list[Value]) -> Marks:
        marks: Marks = ()
        for value in values:
            marks = merged(marks, self.deep_marks(value))
        return marks

    def new_mark(self, trait: Trait, node: nodes.Node, label: str = "") -> Marks:
        if self.phase is Phase.DETACHED:
            return ()
        mark = Mark(trait, self.site(node), label, from_import=not self.in_run)
        self.emit(Birth(node, mark))
        return (mark,)

    def observed(self, marks: Marks, node: nodes.Node) -> Marks:
        """Values from import time become findings at the place where the workflow first gets hold of them."""
        if not self.in_run or not any(mark.from_import for mark in marks):
            return marks
        for mark in without(marks, Trait.IMPORTED):
            if mark.from_import:
                self.emit(Birth(node, mark.turned(Trait.ORDER) if mark.trait is Trait.PICKED else mark))
        result = without(marks, Trait.IMPORTED)
        for mark in only(marks, Trait.IMPORTED):
            read = Mark(Trait.IMPORT_READ, self.site(node), mark.label, (*mark.source, mark.site), mark.code)
            self.emit(Birth(node, read))
            result += (read,)
        return result

    def derived(self, marks: Marks, node: nodes.Node, need: TimeNeed | None = "naive") -> Marks:
        """The marks of a value that is computed from marked ones in a way that we do not model."""
        if not marks:
            return ()
        clocks = only(marks, Trait.CLOCK)
        if need:
            self.use_time(clocks, need, node)
        kept = without(marks, Trait.CLOCK, Trait.GENERATOR)
        return merged(kept, tuple([mark.turned(Trait.FROM_CLOCK) for mark in clocks]))

    def use_time(self, marks: Marks, need: TimeNeed, node: nodes.Node) -> None:
        if marks and not (self.logging and need == "naive"):
            self.emit(TimeUse(node, marks, need))

    def let_go(self, values: list[Value], node: nodes.Node) -> None:
        """The values go where not every use can be seen, so a naive time has to stay naive."""
        for value in values:
            self.use_time(only(value.marks, Trait.CLOCK), "naive", node)

    def escape(self, marks: Marks, sink: Sink, node: nodes.Node) -> None:
        if marks and self.in_run and not self.logging:
            self.emit(Escape(node, self.observed(self.derived(marks, node), node), sink))

    def decide_order(self, order: Marks, node: nodes.Node) -> None:
        """What happens within the node happens in the order of a set."""
        if order:
            self.emit(Decision(node, self.observed(order, node), node.start, node.end))

    def note_inner(self, routine: Routine) -> None:
        """A function that is defined in a method of the workflow is workflow code, even if we see no call."""
        scope: Scope | None = self.scope
        while scope and scope.function:
            scope = scope.parent
        workflow = self.machine.workflow
        if self.in_run and workflow and scope is not self.scope and scope in (workflow.cls.order or ()):
            self.machine.seen_routines[routine] = None

    def is_workflow_state(self, node: nodes.Node) -> bool:
        """Whether the expression is an attribute of the workflow, or a part of one."""
        part = node
        while isinstance(part, nodes.Attribute | nodes.Subscript):
            part = part.value
        owner = self.variables.get(part.id) if isinstance(part, nodes.Name) and part is not node else None
        return owner is not None and self.machine.workflow in owner.atoms

    def bind(self, name: str, value: Value) -> None:
        self.variables[name] = value
        for handler in self.handlers:
            handler[name] = join(handler.get(name, NOTHING), value)
        if self.activation.function and self.activation.function.has_closures:
            self.machine.grow(self.scope.stored[name], value)
