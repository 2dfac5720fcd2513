"""Defines the exceptions that workflow code sees, with the SDKs' names. Only these end a workflow as failed."""

import asyncio
from datetime import timedelta
from typing import Any

from determinism_runtime import payloads
from determinism_runtime.events import Failure


class FailureError(Exception):
    def __init__(self, message: str = "") -> None:
        super().__init__(message)
        self.message = message

    @property
    def cause(self) -> BaseException | None:
        return self.__cause__


class ApplicationError(FailureError):
    def __init__(
        self,
        message: str,
        *details: Any,
        type: str | None = None,
        non_retryable: bool = False,
        next_retry_delay: timedelta | None = None,
        category: Any = None,  # It sets only how a worker logs the error.
    ) -> None:
        super().__init__(f"{type}: {message}" if type else message)
        self.message = message
        self.details = details
        self.type = type
        self.non_retryable = non_retryable
        self.next_retry_delay = next_retry_delay


class ActivityError(FailureError):
    activity_type = ""


class ChildWorkflowError(FailureError):
    pass


class CancelledError(FailureError):
    pass


class ActivityTimeoutError(FailureError):
    pass


CANCELED = Failure("CancelledError", "Cancelled")
TIMED_OUT = Failure("ActivityTimeoutError", "activity timed out")
CHILD_TIMED_OUT = Failure("TimeoutError", "Timed out")
NOT_FOUND = Failure("ExternalWorkflowExecutionNotFound", "Unable to reach external workflow because it was not found")
ALREADY_STARTED = Failure("WorkflowAlreadyStartedError", "Workflow execution already started")


def is_cancellation(error: BaseException) -> bool:
    if isinstance(error, ActivityError | ChildWorkflowError):
        return isinstance(error.cause, CancelledError)
    return isinstance(error, asyncio.CancelledError | CancelledError)


def to_failure(error: BaseException) -> Failure:
    if isinstance(error, ApplicationError):
        details = payloads.encode(error.details)
        delay = error.next_retry_delay.total_seconds() if error.next_retry_delay else None
        return Failure(error.type or type(error).__name__, error.message, error.non_retryable, details, delay)
    return Failure(type(error).__name__, str(error))


def to_error(failure: Failure) -> FailureError:
    if failure == CANCELED:
        return CancelledError(failure.message)
    if failure in (TIMED_OUT, CHILD_TIMED_OUT):
        return ActivityTimeoutError(failure.message)
    details = payloads.decode(failure.details, Any)
    delay = timedelta(seconds=failure.retry_delay) if failure.retry_delay else None
    return ApplicationError(
        failure.message, *details, type=failure.type, non_retryable=failure.non_retryable, next_retry_delay=delay
    )
