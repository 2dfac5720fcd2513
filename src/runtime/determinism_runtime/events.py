"""Defines the records of a history. Their saved form is a public format: see docs/replay.md before changing it."""

from enum import StrEnum, auto
from typing import Any

import msgspec


class EventType(StrEnum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name

    WORKFLOW_EXECUTION_STARTED = auto()
    WORKFLOW_EXECUTION_COMPLETED = auto()
    WORKFLOW_EXECUTION_FAILED = auto()
    WORKFLOW_EXECUTION_CANCELED = auto()
    WORKFLOW_EXECUTION_CONTINUED_AS_NEW = auto()
    WORKFLOW_EXECUTION_CANCEL_REQUESTED = auto()
    WORKFLOW_EXECUTION_SIGNALED = auto()
    WORKFLOW_UPDATE_ACCEPTED = auto()
    WORKFLOW_UPDATE_COMPLETED = auto()
    WORKFLOW_TASK_COMPLETED = auto()
    WORKFLOW_TASK_FAILED = auto()
    WORKFLOW_TASK_TIMED_OUT = auto()
    ACTIVITY_TASK_SCHEDULED = auto()
    ACTIVITY_TASK_STARTED = auto()
    ACTIVITY_TASK_RETRYING = auto()
    ACTIVITY_TASK_COMPLETED = auto()
    ACTIVITY_TASK_FAILED = auto()
    ACTIVITY_TASK_CANCEL_REQUESTED = auto()
    ACTIVITY_TASK_CANCELED = auto()
    TIMER_STARTED = auto()
    TIMER_FIRED = auto()
    TIMER_CANCELED = auto()
    CHILD_WORKFLOW_INITIATED = auto()
    CHILD_WORKFLOW_STARTED = auto()
    CHILD_WORKFLOW_SIGNALED = auto()
    CHILD_WORKFLOW_CANCEL_REQUESTED = auto()
    CHILD_WORKFLOW_COMPLETED = auto()
    CHILD_WORKFLOW_FAILED = auto()
    EXTERNAL_WORKFLOW_SIGNALED = auto()
    EXTERNAL_WORKFLOW_CANCEL_REQUESTED = auto()
    EXTERNAL_WORKFLOW_REACHED = auto()
    MARKER_RECORDED = auto()


#: These commands address another workflow by its id.
EXTERNAL = {EventType.EXTERNAL_WORKFLOW_SIGNALED, EventType.EXTERNAL_WORKFLOW_CANCEL_REQUESTED}
#: These commands start an operation, which is numbered by `seq`.
OPENING = {EventType.ACTIVITY_TASK_SCHEDULED, EventType.TIMER_STARTED, EventType.CHILD_WORKFLOW_INITIATED, *EXTERNAL}
#: These events tell how an operation ended.
RESULTS = {
    EventType.ACTIVITY_TASK_COMPLETED,
    EventType.ACTIVITY_TASK_FAILED,
    EventType.ACTIVITY_TASK_CANCELED,
    EventType.TIMER_FIRED,
    EventType.CHILD_WORKFLOW_COMPLETED,
    EventType.CHILD_WORKFLOW_FAILED,
    EventType.EXTERNAL_WORKFLOW_REACHED,
}
#: These commands end a run.
CLOSING = {
    EventType.WORKFLOW_EXECUTION_COMPLETED,
    EventType.WORKFLOW_EXECUTION_FAILED,
    EventType.WORKFLOW_EXECUTION_CANCELED,
    EventType.WORKFLOW_EXECUTION_CONTINUED_AS_NEW,
}
#: The workflow is told of these events. Each one starts a workflow task.
INPUTS = RESULTS | {
    EventType.WORKFLOW_EXECUTION_STARTED,
    EventType.WORKFLOW_EXECUTION_CANCEL_REQUESTED,
    EventType.WORKFLOW_EXECUTION_SIGNALED,
    EventType.WORKFLOW_UPDATE_ACCEPTED,
    EventType.CHILD_WORKFLOW_STARTED,
}
#: These commands cancel an operation.
CANCELLING = {
    EventType.ACTIVITY_TASK_CANCEL_REQUESTED,
    EventType.TIMER_CANCELED,
    EventType.CHILD_WORKFLOW_CANCEL_REQUESTED,
}
#: The workflow issues these events. A replay must issue the same, in the same order.
COMMANDS = {
    *OPENING,
    *CLOSING,
    *CANCELLING,
    EventType.WORKFLOW_UPDATE_COMPLETED,
    EventType.CHILD_WORKFLOW_SIGNALED,
    EventType.MARKER_RECORDED,
}


class Failure(msgspec.Struct, omit_defaults=True):
    type: str
    message: str
    non_retryable: bool = False
    details: list[Any] = []
    retry_delay: float | None = None
    cause: "Failure | None" = None


class Options(msgspec.Struct, omit_defaults=True, frozen=True):
    """These options say how an activity or child is run. Replay never compares them. Times are in seconds."""

    timeout: float | None = None
    total_timeout: float | None = None
    max_attempts: int = 0
    initial_interval: float = 1
    backoff: float = 2
    max_interval: float | None = None
    non_retryable: tuple[str, ...] = ()
    outlives_parent: bool = False
    cancels_at_once: bool = False  #: The parent does not wait for a cancelled child to end.
    for_sdk: bytes = b""  #: An SDK's run is told this as it starts, such as its parent and memo.

    @property
    def time_allowed(self) -> float:
        return min(limit for limit in (self.timeout, self.total_timeout, 1e8) if limit)


class Event(msgspec.Struct, omit_defaults=True, gc=False):
    type: EventType
    id: int = 0  #: This is the position in the journal, from 1.
    run: int = 0  #: The event belongs to this run's history. Runs count from 1.
    time: int = 0  #: Time is virtual, in milliseconds since 1970.
    cause: int = 0  #: This event answers the one with that id.
    step: int = 0  #: The event delivers this step of the scenario. Steps count from 1.
    seq: int = 0
    name: str = ""
    workflow_id: str = ""
    activity_id: str = ""
    local: bool = False
    seed: int = 0
    sdk: str = ""  #: This real SDK ran the run, if any did.
    attempt: int = 0
    payload: Any = None
    failure: Failure | None = None
    redacted: bool = False  #: Some of its values were hidden as it was saved.
    options: Options = Options()
    source: str | None = None  #: This line of workflow code issued the command.

    def is_same_command(self, other: "Event") -> bool:
        """Compares only what a real engine compares."""
        if self.type in CANCELLING or self.type in EXTERNAL or self.type is EventType.CHILD_WORKFLOW_SIGNALED:
            return self.type is other.type
        keys = ["type", "seq", "name", "workflow_id", "local"]
        if self.activity_id:  # Version 1 did not save it.
            keys.append("activity_id")
        return all(getattr(self, key) == getattr(other, key) for key in keys)

    def has_same_values(self, other: "Event") -> bool:
        if self.type in CANCELLING or self.redacted:
            return True
        keys = ("payload", "failure", "seq", "name", "workflow_id")
        return all(getattr(self, key) == getattr(other, key) for key in keys)
