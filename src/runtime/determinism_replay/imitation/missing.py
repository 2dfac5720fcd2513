"""Stands in for what the imitation lacks: importing or naming it is fine, and calling it is an error that names it."""

import functools
import importlib
import inspect
from collections.abc import Callable, Collection, Mapping
from types import ModuleType
from typing import Any, NoReturn

from determinism_runtime.errors import Unsupported
from determinism_runtime.instance import current, in_workflow
from determinism_runtime.loop import current_source

# No path of a workflow depends on labels, routing, or limits that a worker which answers at once cannot reach.
_WITHOUT_BEARING = """
    description event_groups static_details static_summary summary timeout_summary unfinished_policy
    workflow_description workflow_display_name is_technical memo search_attributes search_keys schedules on_behalf_of
    task_queue priority rate_limit sticky_to_worker versioning_behavior versioning_intent versioning_override
    initial_versioning_behavior sandboxed enforce_determinism no_thread_cancel_exception
    heartbeat_timeout schedule_to_start_timeout task_timeout local_retry_threshold
"""
_DEFAULTS = (
    ".ActivityCancellationType.TRY_CANCEL",
    ".ChildWorkflowCancellationType.WAIT_CANCELLATION_COMPLETED",
    ".WorkflowIDReusePolicy.ALLOW_DUPLICATE",
)


def strict(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps `function` to refuse each keyword that it does not name and that would make a difference."""
    honoured = inspect.signature(function).parameters
    dropped = set(_WITHOUT_BEARING.split())

    @functools.wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        for key in [key for key in options if key not in honoured]:
            value = options.pop(key)
            is_default = not value or getattr(value, "_missing_name", "").endswith(_DEFAULTS)
            # In a replay the history has already answered what the option would ask of a server.
            if not (key in dropped or is_default or (in_workflow() and current().recorded is not None)):
                unsupported(f"{name}({key}=...)")
        return function(*args, **options)

    return call


def lacks(cls: type, attributes: str) -> None:
    for attribute in attributes.split():
        name = f"{cls.__name__}.{attribute}"
        setattr(cls, attribute, property(lambda self, name=name: unsupported(name)))  # type: ignore[misc]


def unsupported(name: str) -> NoReturn:
    message = f"the reference runtime lacks {name}"
    advice = "install your SDK beside determinism-lint, which then runs the workflow on it"
    if in_workflow():
        # The error is stored here, because `except Exception` in the workflow would turn the gap into a wrong verdict.
        current().error = Unsupported(f"{message} (at {current_source()}): {advice}")
    raise Unsupported(f"{message}: {advice}")


class _Missing(type):
    _missing_name: str

    def __getattr__(cls, attribute: str) -> Any:
        if attribute.startswith(("_", "model_")):
            raise AttributeError(attribute)
        return missing(f"{cls._missing_name}.{attribute}")

    def __getitem__(cls, item: object) -> Any:
        return cls

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        unsupported(cls._missing_name)


def missing(name: str) -> Any:
    # An exception class is good in the most places: annotations, base classes and `except` clauses.
    return _Missing(name.rpartition(".")[2], (Exception,), {"_missing_name": name})


def fill(module: ModuleType, members: Mapping[str, Any], submodules: Collection[str] = ()) -> ModuleType:
    def fallback(attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        name = f"{module.__name__}.{attribute}"
        return importlib.import_module(name) if attribute in submodules else missing(name)

    for name, member in members.items():
        is_function = inspect.isfunction(member) or isinstance(member, functools.partial)
        setattr(module, name, strict(f"{module.__name__}.{name}", member) if is_function else member)
    vars(module).update(__getattr__=fallback, __all__=list(members))
    return module


def namespace(name: str, members: Mapping[str, Any]) -> ModuleType:
    return fill(ModuleType(name), members)
