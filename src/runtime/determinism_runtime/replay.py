"""Runs the code again on a history's inputs, and compares the commands that it issues with the recorded ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from msgspec.structs import replace

from determinism_runtime.errors import TaskFailed
from determinism_runtime.events import CANCELLING, CLOSING, COMMANDS, INPUTS, Event, EventType
from determinism_runtime.history import History
from determinism_runtime.payloads import EncodedArguments


class Run(Protocol):
    """A run is a workflow's code in a worker's memory."""

    history: History

    def run_task(self, event: Event, position: int, recorded: Sequence[Event] | None = None) -> list[Event]:
        """Takes an input, runs until all code waits, and returns the commands. A replay gives the `recorded` ones."""

    def ask(self, kind: str, name: str, arguments: EncodedArguments) -> Any:
        """Runs a query, or an update's validator. It leaves no event, so no replay repeats it."""

    def handlers(self, kind: str) -> dict[str, Callable[..., Any]]:
        """Returns the signals, updates or queries, for their signatures. One without a name takes any."""

    def result_hint(self, seq: int) -> Any:
        """Returns the type that the code expects of a pending activity or child."""

    def waiting_at(self) -> str | None: ...

    def evict(self) -> None:
        """Unwinds what still waits, or the garbage collector would run its `finally` blocks inside another run."""


@dataclass
class Replay:
    recorded: list[Event] = field(default_factory=list)
    replayed: list[Event] = field(default_factory=list)
    diverged_at: int | None = None  #: This is the first command that differs. A real engine fails here.
    drifted_at: int | None = None  #: This is the first command with other values. A real engine stays silent.
    error: TaskFailed | None = None  #: This says why a task that once completed did not complete again.


@dataclass
class Task:
    input: Event
    position: int  #: The input has this position in the history.
    commands: list[Event] = field(default_factory=list)
    completed: bool = False  #: Only the last task of a history can be unfinished, by a crash or a failure.


def tasks(history: History) -> Iterator[Task]:
    task = Task(history.started, 0)
    for position, event in enumerate(history.events):
        if event.type in INPUTS and position:
            yield task
            task = Task(event, position)
        elif event.type in COMMANDS:
            task.commands.append(event)
        if event.type is EventType.WORKFLOW_TASK_COMPLETED or event.type in CLOSING:
            task.completed = True
    yield task


def replay(run: Run) -> Replay:
    """Brings a new run up to the last completed task of its history, or to where it diverges."""
    result = Replay()
    cancelled: dict[int, int] = {}  # This maps each operation that the recording cancelled to the replay's.
    for task in tasks(run.history):
        if not task.completed:
            continue
        result.recorded += task.commands
        if result.diverged_at is not None:
            continue
        start = len(result.replayed)
        event = task.input
        if event.type is EventType.ACTIVITY_TASK_CANCELED:
            # A real worker ends an activity as it is cancelled, whatever the history says.
            event = replace(event, seq=cancelled.get(event.seq, event.seq))
        try:
            issued = run.run_task(event, task.position, task.commands)
        except TaskFailed as error:
            result.diverged_at, result.error = start, error
            continue
        result.replayed += issued
        common = common_length(task.commands, issued)
        if common < max(len(task.commands), len(issued)):
            result.diverged_at = start + common
            continue
        pairs = list(zip(task.commands, issued, strict=True))
        swaps = {before.seq: now.seq for before, now in pairs if before.type in CANCELLING}
        cancelled |= swaps
        others = swaps.keys() - swaps.values()
        for index, (before, now) in enumerate(pairs, start):
            if result.drifted_at is None and (before.seq in others or not before.has_same_values(now)):
                result.drifted_at = index
    return result


def common_length(recorded: list[Event], issued: list[Event]) -> int:
    for index, (before, now) in enumerate(zip(recorded, issued, strict=False)):
        if not before.is_same_command(now):
            return index
    return min(len(recorded), len(issued))
