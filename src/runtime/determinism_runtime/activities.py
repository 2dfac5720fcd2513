"""Decides how an attempt of an activity ends, and applies the retry policy."""

import inspect
from typing import Any

from determinism_runtime import payloads
from determinism_runtime.errors import EndlessRetries, EngineError
from determinism_runtime.events import Event, EventType, Failure, Options
from determinism_runtime.failures import TIMED_OUT
from determinism_runtime.scenario import Attempt
from determinism_runtime.worker import ActivityInfo, Worker

#: Time is virtual, so endless retries would hit a real service thousands of times in a row.
MAX_UNBOUNDED_ATTEMPTS = 20


def scripted_outcome(command: Event, attempt: Attempt) -> Any:
    """Returns the attempt's payload, or a `Failure`."""
    if attempt.takes > command.options.time_allowed:
        return TIMED_OUT
    return attempt.returns if attempt.raises is None else Failure(attempt.type, attempt.raises, attempt.non_retryable)


def unscripted_outcome(worker: Worker, scheduled: Event, info: ActivityInfo, *, run_body: bool) -> Any:
    function = worker.activity(scheduled.name)
    can_run = function is not None and "self" not in inspect.signature(function).parameters
    if function and can_run and run_body:
        return worker.perform(function, scheduled, info)
    if function and payloads.result_hint(function) is type(None):
        return None
    raise needs_result("activity", scheduled.name, ", or pass --run-activities" if can_run else "")


def needs_result(kind: str, name: str, advice: str = "") -> EngineError:
    entry = f"`activities: {{{name}: {{returns: VALUE}}}}`"
    return EngineError(f"the {kind} {name} needs a result: add {entry} to the scenario{advice}")


def retry_delay(options: Options, attempt: int, failure: Failure | None) -> float:
    if failure and failure.retry_delay:
        return failure.retry_delay
    ceiling = options.max_interval or 100 * options.initial_interval
    return min(options.initial_interval * options.backoff ** min(attempt - 1, 100), ceiling)


def conclude(scheduled: Event, attempt: int, outcome: Any, now: int) -> Event:
    """Returns the event that ends an attempt."""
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
        raise EndlessRetries(
            f"the activity {scheduled.name} failed {attempt} times, and its policy retries for ever: "
            f"{outcome.type}: {outcome.message}"
        )
    return Event(EventType.ACTIVITY_TASK_RETRYING, seq=scheduled.seq, attempt=attempt, failure=outcome)
