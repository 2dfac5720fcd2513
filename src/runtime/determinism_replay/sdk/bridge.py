"""Holds all that is private to temporalio, and may change with its version. `.ci/engine` runs it on 1.29 and 1.38."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from temporalio.bridge.proto.workflow_completion import Success, WorkflowActivationCompletion
from temporalio.common import MetricMeter
from temporalio.worker import _workflow, _workflow_instance

from determinism_replay import lines
from determinism_runtime.loop import current_source, refuse_io
from determinism_runtime.sources import waiting_at

_Instance: Any = _workflow_instance._WorkflowInstanceImpl
_WORKER_ARGUMENTS = {
    "bridge_worker": None,
    "task_queue": "default",
    "max_concurrent_workflow_tasks": 1,
    "patch_activation_callback": None,
    "disable_eager_activity_execution": False,
    "metric_meter": MetricMeter.noop,
    "on_eviction_hook": None,
    "disable_safe_eviction": False,
    "should_enforce_versioning_behavior": False,
    "assert_local_activity_valid": lambda name: None,
    "encode_headers": False,
    "max_workflow_task_external_storage_concurrency": 1,
}


@dataclass
class Activation:
    """An activation is one call of the SDK's workflow instance, which sits behind the sandbox."""

    instance: Any
    request: Any
    completion: Any = None
    sources: list[str | None] = field(default_factory=list)  #: These lines issued the commands.


running: Activation | None = None
#: These instances would not unwind. If they were collected, their `finally` blocks would run inside another run.
_undead: list[Any] = []
#: This is called with each activation that has ended.
observer: Callable[[Activation], None] = lambda activation: None  # noqa: E731


def install() -> None:
    """Patches the SDK's workflow instance for the rest of the process."""
    activate, add_command, register_task = _Instance.activate, _Instance._add_command, _Instance._register_task

    def observed(instance: Any, request: Any) -> Any:
        global running
        running = activation = Activation(instance, request)
        try:
            if any(job.HasField("remove_from_cache") for job in request.jobs):
                return evicted(instance, request)
            with lines.traced():
                activation.completion = activate(instance, request)
        finally:
            running = None
        observer(activation)
        return activation.completion

    def evicted(instance: Any, request: Any) -> Any:
        try:
            return activate(instance, request)
        except BaseException:  # A worker would try again for ever.
            _undead.append(instance)
            return WorkflowActivationCompletion(successful=Success())

    def with_source(instance: Any) -> Any:
        command = add_command(instance)
        if running:
            origin = getattr(asyncio.current_task(instance), "origin", None)
            running.sources.append(current_source() or origin or lines.last())
        return command

    def with_origin(instance: Any, task: Any, **options: Any) -> None:
        task.origin = current_source() or getattr(asyncio.current_task(instance), "origin", None)
        register_task(instance, task, **options)

    refuse_io(_Instance)
    _Instance.activate, _Instance._add_command, _Instance._register_task = observed, with_source, with_origin


def factory(config: Mapping[str, Any]) -> Callable[[Any], Any]:
    """Returns the function that makes a run for its first activation, as a worker with these settings does."""
    known = {**_WORKER_ARGUMENTS, **config, "namespace": "default"}
    wanted = inspect.signature(_workflow._WorkflowWorker).parameters
    worker = _workflow._WorkflowWorker(**{name: known[name] for name in wanted if name in known})
    return lambda request: worker._create_workflow_instance(request, request.jobs[-1].initialize_workflow)


def workflow_definition(member: object) -> Any:
    """Returns a workflow class's definition, which has `name` and `run_fn`."""
    return vars(member).get("__temporal_workflow_definition") if isinstance(member, type) else None


def activity_name(member: object) -> str | None:
    is_candidate = issubclass(type(member), FunctionType | type)  # `isinstance` would wake a lazy proxy.
    return getattr(vars(member).get("__temporal_activity_definition"), "name", None) if is_candidate else None


def handlers(holder: Any, kind: str) -> dict[str | None, Any]:
    """Returns the handlers of a definition, or of an instance with those it has set. Each has `fn` and `is_method`."""
    plural = {"signal": "signals", "update": "updates", "query": "queries"}[kind]
    return dict(getattr(holder, f"_{plural}" if isinstance(holder, _Instance) else plural))


def result_type(instance: Any, kind: str, seq: int) -> Any:
    handle = (instance._pending_activities if kind == "activity" else instance._pending_child_workflows).get(seq)
    return handle and handle._input.ret_type


def waits_at(instance: Any) -> str | None:
    return waiting_at(instance._primary_task and instance._primary_task.get_coro())


def workflow_object(instance: Any) -> Any:
    return instance._object
