"""Defines activities and children, as workflow code starts and awaits them."""

import asyncio
import contextvars
import copy
import functools
import inspect
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, cast

from determinism_runtime import payloads
from determinism_runtime.definitions import F, define_activity, find_activity
from determinism_runtime.events import Event, EventType, Options
from determinism_runtime.failures import ActivityError, ChildWorkflowError, FailureError, to_error
from determinism_runtime.instance import current, in_workflow

activities_are_local = contextvars.ContextVar("activities_are_local", default=False)
NO_ARG: Any = object()


def listed(arg: Any, args: Sequence[Any]) -> list[Any]:
    """Temporal takes one argument as `arg`, or several as `args`."""
    if arg is not NO_ARG and args:
        raise ValueError("Cannot have arg and args")
    return list(args) if arg is NO_ARG else [arg]


class Operation(asyncio.Task[Any]):
    """This is the handle of an activity or child. Cancelling it asks the engine to cancel, and waits for the answer."""

    def __init__(self, command: Event, hint: Any, cancel: EventType, error: FailureError) -> None:
        instance = current()
        self._command = command
        self._hint = hint
        self._cancel_command = Event(cancel, name=command.name)
        self._error = error
        self._ended: asyncio.Future[Event] = instance.create_future()
        self._cancel_command.seq = instance.open(command, self._end)
        instance.result_hints[command.seq] = hint
        super().__init__(self._wait(), loop=instance)
        instance.adopt(self)

    def _end(self, result: Event) -> None:
        self._ended.set_result(result)

    def cancel(self, msg: Any = None) -> bool:
        if self._ended.done():
            return super().cancel(msg)
        current().issue(copy.copy(self._cancel_command))
        return True

    async def _wait(self) -> Any:
        result = await self._ended
        if result.failure:
            raise self._error from to_error(result.failure)
        try:
            return payloads.decode(result.payload, self._hint)
        except ValueError as error:
            raise TypeError(f"the result of {self._command.name} does not fit its return type: {error}") from None


class ChildHandle(Operation):
    @property
    def id(self) -> str:
        return self._command.workflow_id

    async def signal(self, signal: Any, arg: Any = NO_ARG, *, args: Sequence[Any] = ()) -> None:
        name = signal if isinstance(signal, str) else signal._handler.name
        payload = payloads.encode(listed(arg, args))
        current().issue(Event(EventType.CHILD_WORKFLOW_SIGNALED, seq=self._command.seq, name=name, payload=payload))


def start_activity(
    name: str, arguments: payloads.EncodedArguments, options: Options, hint: Any, *, local: bool, activity_id: str = ""
) -> Operation:
    command = Event(EventType.ACTIVITY_TASK_SCHEDULED, name=name, activity_id=activity_id, options=options, local=local)
    command.payload = payloads.encode(arguments)
    error = ActivityError("Activity task failed")
    error.activity_type = name
    return Operation(command, hint, EventType.ACTIVITY_TASK_CANCEL_REQUESTED, error)


def start_child(
    name: str,
    arguments: payloads.EncodedArguments,
    workflow_id: str | None,
    timeout: timedelta | None,
    hint: Any,
    *,
    outlives_parent: bool,
) -> ChildHandle:
    command = Event(
        EventType.CHILD_WORKFLOW_INITIATED,
        name=name,
        workflow_id=workflow_id or str(current().uuid4()),
        payload=payloads.encode(arguments),
        options=Options(total_timeout=timeout.total_seconds() if timeout else None, outlives_parent=outlives_parent),
    )
    error = ChildWorkflowError("Child Workflow execution failed")
    return ChildHandle(command, hint, EventType.CHILD_WORKFLOW_CANCEL_REQUESTED, error)


def activity(
    start_to_close_timeout: timedelta = timedelta(minutes=5),
    retry_policy_max_attempts: int | None = None,
    retry_policy_backoff_coefficient: float | None = None,
    name: str | None = None,
    **worker_options: Any,
) -> Callable[[F], F]:
    """Awaited in a workflow, the function is scheduled and its result recorded. Anywhere else it just runs."""
    if callable(start_to_close_timeout):
        raise TypeError("write @activity(), with parentheses")
    options = Options(
        timeout=start_to_close_timeout.total_seconds(),
        max_attempts=3 if retry_policy_max_attempts is None else retry_policy_max_attempts,
        backoff=retry_policy_backoff_coefficient or 2,
    )

    def decorate(function: F) -> F:
        define_activity(function, name)

        @functools.wraps(function)
        async def schedule(*args: Any, **kwargs: Any) -> Any:
            if not in_workflow():
                return await function(*args, **kwargs)
            bound = inspect.signature(function).bind(*args, **kwargs)
            arguments: payloads.EncodedArguments = list(bound.args)
            if bound.kwargs:
                arguments = dict(zip(bound.signature.parameters, bound.args, strict=False)) | bound.kwargs
            hint = payloads.result_hint(function)
            return await start_activity(
                find_activity(function).name, arguments, options, hint, local=activities_are_local.get()
            )

        return cast(F, schedule)

    return decorate
