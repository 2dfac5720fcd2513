"""Defines this runtime's worker. The checker has a subclass that puts a real SDK in its place."""

import asyncio
import contextvars
import inspect
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

from determinism_runtime import payloads, watchdog
from determinism_runtime.definitions import ACTIVITIES, WORKFLOWS, find_workflow
from determinism_runtime.errors import EngineError
from determinism_runtime.events import Event, Failure
from determinism_runtime.failures import TIMED_OUT, to_failure
from determinism_runtime.history import History
from determinism_runtime.instance import WorkflowInstance, current, in_workflow
from determinism_runtime.replay import Run

#: This audit event announces the start of an activity's body, with True, and its end.
ACTIVITY_EVENT = "determinism_runtime.activity"


@dataclass(frozen=True)
class ActivityInfo:
    activity_type: str
    activity_id: str
    attempt: int
    workflow_id: str


@dataclass(frozen=True)
class Depends:
    """As a parameter's default, this has the worker fill the parameter in from `provider`."""

    provider: Callable[[], Any]


running_activity: contextvars.ContextVar[ActivityInfo | None] = contextvars.ContextVar("running_activity", default=None)


class Worker:
    #: This names the SDK that runs the code. A history is replayed by the kind of worker that made it.
    sdk = ""

    def __init__(self) -> None:
        self._runner = asyncio.Runner()

    def close(self) -> None:
        self._runner.close()
        self._runner = asyncio.Runner()

    @staticmethod
    def name_of(cls: type) -> str | None:
        """Returns a class's workflow name, or None if it is no workflow."""
        return getattr(vars(cls).get("_workflow"), "name", None)

    @staticmethod
    def workflow_time() -> float | None:
        """Returns the workflow's time, or None outside workflow code."""
        return current().time() if in_workflow() else None

    def register(self, workflow: type) -> str:
        """Serves this class, and returns its name."""
        return find_workflow(workflow).name

    def workflow(self, name: str) -> type | None:
        return WORKFLOWS[name].cls if name in WORKFLOWS else None

    def entrypoint(self, workflow: str) -> Callable[..., Any] | None:
        """Returns the entry point, for its signature, or None if the loaded code does not define the workflow."""
        return payloads.bound(WORKFLOWS[workflow].entrypoint) if workflow in WORKFLOWS else None

    def activity(self, name: str) -> Callable[..., Any] | None:
        return ACTIVITIES[name].function if name in ACTIVITIES else None

    def start(self, history: History, task_timeout: float) -> Run:
        return WorkflowInstance(history, task_timeout)  # type: ignore[abstract]

    def perform(self, function: Callable[..., Any], scheduled: Event, info: ActivityInfo) -> Any:
        """Runs an activity's body, and returns its payload or its `Failure`."""
        token = running_activity.set(info)
        sys.audit(ACTIVITY_EVENT, True)
        try:
            with watchdog.limit(scheduled.options.time_allowed):
                result = self._call(function, scheduled, info)
                if inspect.iscoroutine(result):
                    result = self._runner.run(result, context=contextvars.copy_context())
                return self._encode(result)
        except watchdog.Interrupted:
            self.close()  # This cancels the body, which would go on during the next attempt.
            return TIMED_OUT
        except EngineError:
            raise
        except Exception as error:
            return self._failure(error)
        finally:
            sys.audit(ACTIVITY_EVENT, False)
            running_activity.reset(token)

    def _call(self, function: Callable[..., Any], scheduled: Event, info: ActivityInfo) -> Any:
        call = _call_with_dependencies if inspect.iscoroutinefunction(function) else payloads.call
        return call(function, scheduled.payload)

    def _encode(self, result: Any) -> Any:
        return payloads.encode(result)

    def _failure(self, error: Exception) -> Failure:
        return to_failure(error)


async def _call_with_dependencies(function: Callable[..., Any], arguments: payloads.EncodedArguments) -> Any:
    async with AsyncExitStack() as stack:
        provided = {
            name: await _provide(parameter.default.provider, stack)
            for name, parameter in inspect.signature(function).parameters.items()
            if isinstance(parameter.default, Depends)
        }
        return await payloads.call(function, arguments, **provided)


async def _provide(provider: Callable[[], Any], stack: AsyncExitStack) -> Any:
    body = inspect.unwrap(provider)
    if inspect.isasyncgenfunction(body):
        return await stack.enter_async_context(asynccontextmanager(body)())
    if inspect.isgeneratorfunction(body):
        return stack.enter_context(contextmanager(body)())
    value = provider()
    return await value if inspect.isawaitable(value) else value
