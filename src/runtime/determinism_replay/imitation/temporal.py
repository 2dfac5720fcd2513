"""Imitates the modules of `temporalio`."""

import enum
import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial, wraps
from typing import Any, NoReturn

from determinism_replay.imitation.missing import lacks, namespace, strict, unsupported
from determinism_runtime import definitions, failures, payloads, workflow
from determinism_runtime.events import Event, EventType, Options
from determinism_runtime.instance import current
from determinism_runtime.operations import NO_ARG, ChildHandle, Operation, listed, start_activity, start_child
from determinism_runtime.worker import running_activity

ParentClosePolicy = enum.IntEnum("ParentClosePolicy", "UNSPECIFIED TERMINATE ABANDON REQUEST_CANCEL", start=0)


@dataclass
class RetryPolicy:
    initial_interval: timedelta = timedelta(seconds=1)
    backoff_coefficient: float = 2.0
    maximum_interval: timedelta | None = None
    maximum_attempts: int = 0
    non_retryable_error_types: Sequence[str] | None = None


def _defn(cls: Any = None, *, name: str | None = None, failure_exception_types: Any = ()) -> Any:
    def decorate(cls: type) -> type:
        return definitions.define_workflow(cls, name or cls.__name__, tuple(failure_exception_types))

    return decorate(cls) if cls else decorate


def _activity_defn(fn: Any = None, *, name: str | None = None) -> Any:
    return definitions.define_activity(fn, name) if fn else partial(definitions.define_activity, name=name)


def _mark(kind: str, fn: Any = None, *, name: str | None = None) -> Any:
    def validator(check: Any) -> Any:
        fn._handler.validator = check
        return check

    if fn is None:
        return partial(_mark, kind, name=name)
    if kind == "update":
        fn.validator = validator
    return definitions.mark_handler(kind, fn, name)


def _seconds(duration: timedelta | None) -> float | None:
    return duration.total_seconds() if duration else None


def _start_activity(
    activity: Any,
    arg: Any = NO_ARG,
    *,
    args: Sequence[Any] = (),
    result_type: Any = None,
    start_to_close_timeout: timedelta | None = None,
    schedule_to_close_timeout: timedelta | None = None,
    retry_policy: RetryPolicy | None = None,
    activity_id: str | None = None,
    local: bool = False,
) -> Operation:
    if not (start_to_close_timeout or schedule_to_close_timeout):
        raise ValueError("Activity must have start_to_close_timeout or schedule_to_close_timeout")
    retry = retry_policy or RetryPolicy()
    options = Options(
        timeout=_seconds(start_to_close_timeout),
        total_timeout=_seconds(schedule_to_close_timeout),
        max_attempts=retry.maximum_attempts,
        initial_interval=retry.initial_interval.total_seconds(),
        backoff=retry.backoff_coefficient,
        max_interval=_seconds(retry.maximum_interval),
        non_retryable=tuple(retry.non_retryable_error_types or ()),
    )
    if not isinstance(activity, str):
        definition = definitions.find_activity(activity)
        activity = definition.name
        result_type = payloads.result_hint(definition.function)
    return start_activity(
        activity, listed(arg, args), options, result_type or Any, local=local, activity_id=activity_id or ""
    )


@wraps(_start_activity)
async def _execute_activity(*args: Any, **options: Any) -> Any:
    return await _start_activity(*args, **options)


async def _start_child(
    workflow: Any,
    arg: Any = NO_ARG,
    *,
    args: Sequence[Any] = (),
    id: str | None = None,
    parent_close_policy: ParentClosePolicy = ParentClosePolicy.TERMINATE,
    execution_timeout: timedelta | None = None,
    result_type: Any = None,
) -> ChildHandle:
    outlives_parent = parent_close_policy is ParentClosePolicy.ABANDON
    if parent_close_policy is ParentClosePolicy.REQUEST_CANCEL and not _is_replaying():
        unsupported("ParentClosePolicy.REQUEST_CANCEL")
    if not isinstance(workflow, str) or workflow in definitions.WORKFLOWS:
        child = definitions.find_workflow(workflow)
        workflow = child.name
        result_type = result_type or payloads.result_hint(child.entrypoint)
    return start_child(
        workflow, listed(arg, args), id, execution_timeout, result_type or Any, outlives_parent=outlives_parent
    )


@wraps(_start_child)
async def _execute_child(*args: Any, **options: Any) -> Any:
    return await (await _start_child(*args, **options))


def _continue_as_new(arg: Any = NO_ARG, *, args: Sequence[Any] = (), workflow: Any = None) -> NoReturn:
    definition = definitions.find_workflow(workflow) if workflow else current().definition
    current().continue_as_new(definition.name, listed(arg, args))


def _upsert(name: str, values: Any) -> None:
    current().issue(Event(EventType.MARKER_RECORDED, name=name, payload=payloads.encode(values)))


def _info() -> Any:
    instance = current()
    started = instance.history.started
    start_time = datetime.fromtimestamp(started.time / 1000, UTC)
    members = {
        "workflow_id": started.workflow_id,
        "workflow_type": started.name,
        "run_id": f"{started.seed:032x}",
        "attempt": 1,
        "namespace": "default",
        "task_queue": "default",
        "start_time": start_time,
        "workflow_start_time": start_time,
        "is_continue_as_new_suggested": workflow.should_continue_as_new,
        "get_current_history_length": lambda: instance.position + 1,
        "get_current_history_size": lambda: instance.history.sizes[instance.position],
    }
    return _Info(members)


class _Info:
    def __init__(self, members: dict[str, Any]) -> None:
        vars(self).update(members)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        unsupported(f"info().{name}")


def _activity_info() -> Any:
    if (info := running_activity.get()) is None:
        raise RuntimeError("Not in activity context")
    return _Info(vars(info))


def heartbeat(*details: Any) -> None:
    _activity_info()


def _is_replaying() -> bool:
    return current().recorded is not None


class _Logger(logging.LoggerAdapter[logging.Logger]):
    @property
    def base_logger(self) -> logging.Logger:
        return self.logger


lacks(failures.FailureError, "failure")
lacks(failures.ApplicationError, "category")
lacks(failures.ActivityError, "activity_id identity retry_state scheduled_event_id started_event_id")
lacks(
    failures.ChildWorkflowError,
    "initiated_event_id namespace retry_state run_id started_event_id workflow_id workflow_type",
)
lacks(failures.CancelledError, "details")
lacks(failures.ActivityTimeoutError, "last_heartbeat_details type")
lacks(ChildHandle, "first_execution_run_id")
lacks(_Logger, "unsafe_disable_sandbox")
ChildHandle.signal = strict("ChildWorkflowHandle.signal", ChildHandle.signal)  # type: ignore[method-assign]

_UNSAFE = {
    "imports_passed_through": nullcontext,
    "sandbox_unrestricted": nullcontext,
    "in_sandbox": lambda: False,
    "is_replaying": _is_replaying,
    "is_replaying_history_events": _is_replaying,
}
_SHARED = ("now", "uuid4", "random", "sleep", "wait", "as_completed", "in_workflow")
_WORKFLOW: dict[str, Any] = {
    **{name: getattr(workflow, name) for name in _SHARED},
    **{kind: partial(_mark, kind) for kind in ("signal", "query", "update")},
    **{
        f"{verb}_{where}activity{form}": partial(function, local=bool(where))
        for verb, function in (("start", _start_activity), ("execute", _execute_activity))
        for where in ("", "local_")
        for form in ("", "_method", "_class")
    },
    "defn": _defn,
    "wait_condition": lambda fn, *, timeout=None: workflow.wait_condition(fn, timeout),
    "run": workflow.entrypoint,
    "init": partial(definitions.mark_handler, "init"),
    "time": lambda: current().time(),
    "time_ns": lambda: round(current().time() * 1000) * 1_000_000,
    "info": _info,
    "instance": lambda: current().object,
    "logger": _Logger(logging.getLogger("temporalio.workflow")),
    "patched": lambda id: current().patched(id),
    "deprecate_patch": lambda id: current().patched(id, deprecated=True),
    "upsert_memo": lambda updates: _upsert("upsert_memo", updates),
    "upsert_search_attributes": lambda attributes: _upsert("upsert_search_attributes", attributes),
    "all_handlers_finished": lambda: current().running_handlers == 0,
    "start_child_workflow": _start_child,
    "execute_child_workflow": _execute_child,
    "continue_as_new": _continue_as_new,
    "ParentClosePolicy": ParentClosePolicy,
    "ActivityHandle": Operation,
    "ChildWorkflowHandle": ChildHandle,
    "unsafe": namespace("temporalio.workflow.unsafe", _UNSAFE),
}
_EXCEPTIONS = ("FailureError", "ApplicationError", "ActivityError", "ChildWorkflowError", "CancelledError")

MODULES: dict[str, dict[str, Any]] = {
    "temporalio.workflow": _WORKFLOW,
    "temporalio.common": {"RetryPolicy": RetryPolicy},
    "temporalio.activity": {
        "defn": _activity_defn,
        "logger": _Logger(logging.getLogger("temporalio.activity")),
        "info": _activity_info,
        "in_activity": lambda: running_activity.get() is not None,
        "heartbeat": heartbeat,
    },
    "temporalio.exceptions": {
        **{name: getattr(failures, name) for name in _EXCEPTIONS},
        "TemporalError": failures.FailureError,
        "TimeoutError": failures.ActivityTimeoutError,
        "is_cancelled_exception": failures.is_cancellation,
    },
}
