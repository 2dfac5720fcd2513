"""The places where names live: modules, classes and functions."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from determinism_lint.analysis.values import Cell, Cells
from determinism_lint.project.modules import Module
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import Bindings

if TYPE_CHECKING:
    from determinism_lint.analysis.facts import Activation
    from determinism_lint.analysis.records import Field


class Scope:
    """Unless it belongs to a running function, its names are evaluated one by one as they are needed."""

    def __init__(
        self,
        module: Module,
        parent: Scope | None = None,
        function: nodes.Function | None = None,
        activation: Activation | None = None,
    ) -> None:
        self.module = module
        self.parent = parent
        self.function = function
        self.activation = activation
        self.was_read = False
        self.is_broken = False
        """Set on a module in which a body that was needed cannot be parsed."""
        self.stored = Cells()
        """A running function's captured variables; elsewhere, what was assigned after the definition."""
        self.definitions: dict[str, Cell] = {}
        """A short cut to the names that one `def`, `class` or import binds."""
        self.rebound = Cells()
        """What inner functions assign through `nonlocal`."""

    @cached_property
    def bindings(self) -> Bindings:
        self.was_read = True
        return Bindings(self.function.body) if self.function else self.module.bindings

    @property
    def top(self) -> Scope:
        return self.parent.top if self.parent else self


class ProjectClass(Scope):
    def __init__(self, node: nodes.Class, parent: Scope) -> None:
        super().__init__(parent.module, parent)
        self.node = node
        self.order: list[ProjectClass] | None = None
        """The classes in which an attribute is looked up, once known."""
        self.library_bases: list[str] = []
        self.has_unknown_base = False
        self.is_record = False
        self.fields: dict[str, Field] | None = None

    @cached_property
    def body(self) -> tuple[nodes.Statement, ...]:
        complete = self.module.complete(self.node)
        self.top.is_broken |= complete is None
        return complete.body if complete else ()

    @cached_property
    def bindings(self) -> Bindings:
        return Bindings(self.body)
