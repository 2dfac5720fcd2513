"""Carries out one attempt of an activity, from the scenario or by running its body, and applies the retry policy."""

import asyncio
import contextvars
import inspect
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

from determinism_runtime import payloads, watchdog
from determinism_runtime.definitions import ACTIVITIES
from determinism_runtime.errors import EngineError, LimitExceeded
from determinism_runtime.events import Event, EventType, Failure, Options
from determinism_runtime.failures import TIMED_OUT, to_failure
from determinism_runtime.scenario import Attempt

#: Time is virtual, so endless retries would hit a real service thousands of times in a row.
MAX_UNBOUNDED_ATTEMPTS = 20
#: The audit event that announces the start of a body, with True, and its end.
ACTIVITY_EVENT = "determinism_runtime.activity"


@dataclass(frozen=True)
class ActivityInfo:
    activity_type: str
    activity_id: str
    attempt: int
    workflow_id: str


@dataclass(frozen=True)
class Depends:
    """A parameter's default that the worker fills in from `provider`."""

    provider: Callable[[], Any]


running_activity: contextvars.ContextVar[ActivityInfo | None] = contextvars.ContextVar("running_activity", default=None)


class Performer:
    def __init__(self, *, run_bodies: bool) -> None:
        self._run_bodies = run_bodies
        self._runner = asyncio.Runner()

    def close(self) -> None:
        self._runner.close()

    def perform(self, scheduled: Event, started: Event, scripted: Attempt | None, workflow_id: str) -> Any:
        """The attempt's payload, or its `Failure`."""
        if scripted is not None:
            if scripted.takes > time_allowed(scheduled.options):
                return TIMED_OUT
            if scripted.raises is not None:
                return Failure(scripted.type, scripted.raises, scripted.non_retryable)
            return scripted.returns
        definition = ACTIVITIES.get(scheduled.name)
        can_run = definition is not None and "self" not in inspect.signature(definition.function).parameters
        if definition and can_run and self._run_bodies:
            info = ActivityInfo(scheduled.name, str(scheduled.seq), started.attempt, workflow_id)
            return self._run(definition.function, scheduled, info)
        if definition and payloads.result_hint(definition.function) is type(None):
            return None
        raise EngineError(
            f"the activity {scheduled.name} needs a result: add `activities: {{{scheduled.name}: {{returns: VALUE}}}}` "
            f"to the scenario{', or pass --run-activities' if can_run else ''}"
        )

    def _run(self, function: Callable[..., Any], scheduled: Event, info: ActivityInfo) -> Any:
        token = running_activity.set(info)
        sys.audit(ACTIVITY_EVENT, True)
        try:
            with watchdog.limit(time_allowed(scheduled.options)):
                if inspect.iscoroutinefunction(function):
                    call = _call_with_dependencies(function, scheduled.payload)
                    return payloads.encode(self._runner.run(call, context=contextvars.copy_context()))
                return payloads.encode(payloads.call(function, scheduled.payload))
        except watchdog.Interrupted:
            self._runner.close()  # Cancels the body, which would go on during the next attempt.
            self._runner = asyncio.Runner()
            return TIMED_OUT
        except EngineError:
            raise
        except Exception as error:
            return to_failure(error)
        finally:
            sys.audit(ACTIVITY_EVENT, False)
            running_activity.reset(token)


async def _call_with_dependencies(function: Callable[..., Any], arguments: payloads.Arguments) -> Any:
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


def time_allowed(options: Options) -> float:
    return min(limit for limit in (options.timeout, options.total_timeout, 1e8) if limit)


def retry_delay(options: Options, attempt: int, failure: Failure | None) -> float:
    if failure and failure.retry_delay:
        return failure.retry_delay
    ceiling = options.max_interval or 100 * options.initial_interval
    return min(options.initial_interval * options.backoff ** min(attempt - 1, 100), ceiling)


def conclude(scheduled: Event, attempt: int, outcome: Any, now: int) -> Event:
    """The event that ends an attempt."""
    if not isinstance(outcome, Failure):
        return Event(EventType.ACTIVITY_TASK_COMPLETED, seq=scheduled.seq, payload=outcome)
    options = scheduled.options
    next_start = (now - scheduled.time) / 1000 + retry_delay(options, attempt, outcome)
    if (
        outcome.non_retryable
        or outcome.type in options.non_retryable
        or attempt == options.max_attempts
        or (options.total_timeout and next_start >= options.total_timeout)
    ):
        return Event(EventType.ACTIVITY_TASK_FAILED, seq=scheduled.seq, failure=outcome)
    if attempt >= MAX_UNBOUNDED_ATTEMPTS and not (options.max_attempts or options.total_timeout):
        raise LimitExceeded(
            f"the activity {scheduled.name} failed {attempt} times, and its policy retries for ever: "
            f"{outcome.type}: {outcome.message}"
        )
    return Event(EventType.ACTIVITY_TASK_RETRYING, seq=scheduled.seq, attempt=attempt, failure=outcome)
