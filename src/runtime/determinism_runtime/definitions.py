"""Holds what the decorators record about workflows, their handlers and activities."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar

from determinism_runtime.errors import EngineError

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)


@dataclass
class Handler:
    kind: str  #: It is one of entrypoint, init, signal, query and update.
    name: str
    function: Callable[..., Any]
    validator: Callable[..., Any] | None = None


@dataclass
class WorkflowDefinition:
    name: str
    cls: type
    failure_types: tuple[type[BaseException], ...] = ()
    timeout: timedelta | None = None  #: This limits its runs as a child.
    handlers: dict[tuple[str, str], Handler] = field(default_factory=dict)

    @property
    def entrypoint(self) -> Callable[..., Any]:
        return self.handlers["entrypoint", ""].function

    def names(self, kind: str) -> list[str]:
        return [name for handler_kind, name in self.handlers if handler_kind == kind]

    def handler(self, kind: str, name: str) -> Handler:
        if (kind, name) not in self.handlers:
            raise EngineError(f"{self.name} has no {kind} {name!r}; it has: {', '.join(self.names(kind)) or 'none'}")
        return self.handlers[kind, name]


@dataclass
class ActivityDefinition:
    name: str
    function: Callable[..., Any]


# Histories hold names alone. Of two definitions with one name, the one defined or used last counts.
WORKFLOWS: dict[str, WorkflowDefinition] = {}
ACTIVITIES: dict[str, ActivityDefinition] = {}


def mark_handler(kind: str, function: F, name: str | None = None) -> F:
    name = name or ("" if kind in ("entrypoint", "init") else function.__name__)
    function.__dict__["_handler"] = Handler(kind, name, function)
    return function


def define_workflow(
    cls: C, name: str, failure_types: tuple[type[BaseException], ...] = (), timeout: timedelta | None = None
) -> C:
    definition = WorkflowDefinition(name, cls, failure_types, timeout)
    for base in reversed(cls.__mro__):
        for attribute, member in vars(base).items():
            if inspect.isfunction(member) and (marked := member.__dict__.get("_handler")):
                # Looked up on the class, so that overrides and outer decorators take part.
                handler = Handler(marked.kind, marked.name, getattr(cls, attribute), marked.validator)
                definition.handlers[handler.kind, handler.name] = handler
    if not definition.names("entrypoint"):
        raise EngineError(f"{cls.__name__} has no method under @workflow.entrypoint or @workflow.run")
    WORKFLOWS[name] = cls._workflow = definition  # type: ignore[attr-defined]
    return cls


def define_activity(function: F, name: str | None) -> F:
    # Temporal also takes a class whose instances are callable.
    definition = ActivityDefinition(
        name or function.__name__, function.__call__ if inspect.isclass(function) else function
    )
    ACTIVITIES[definition.name] = function._activity = definition  # type: ignore[attr-defined]
    return function


def find_workflow(target: Any) -> WorkflowDefinition:
    """Returns the definition behind a name, a class or its entry point."""
    if isinstance(target, str):
        definition = WORKFLOWS.get(target)
    elif isinstance(target, type):
        definition = vars(target).get("_workflow")
    else:
        definition = next((known for known in WORKFLOWS.values() if known.entrypoint is target), None)
    if definition is None:
        raise EngineError(f"{getattr(target, '__qualname__', target)} is not a workflow that the loaded code defines")
    WORKFLOWS[definition.name] = definition
    return definition


def find_activity(target: Any) -> ActivityDefinition:
    definition: ActivityDefinition | None = getattr(target, "_activity", None)
    if definition is None:
        raise EngineError(f"{getattr(target, '__qualname__', target)} is not an activity")
    ACTIVITIES[definition.name] = definition
    return definition
