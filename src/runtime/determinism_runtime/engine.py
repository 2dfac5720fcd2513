"""Plays the server in virtual time. What it has yet to do follows from the journal, so it may be killed at any time."""

import heapq
import random
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from determinism_runtime import errors, payloads
from determinism_runtime.activities import conclude, needs_result, retry_delay, scripted_outcome, unscripted_outcome
from determinism_runtime.events import CLOSING, EXTERNAL, INPUTS, Event, EventType, Failure
from determinism_runtime.failures import ALREADY_STARTED, CANCELED, CHILD_TIMED_OUT, NOT_FOUND
from determinism_runtime.history import History, Journal
from determinism_runtime.replay import Run, Task, common_length, replay, tasks
from determinism_runtime.scenario import Attempt, Scenario, Script
from determinism_runtime.worker import ActivityInfo, Worker

#: This delay puts an answer before everything else that is due.
_AT_ONCE = -1.0
_ROOT = 0

Answer = Callable[[Event], None]


class Engine:
    def __init__(
        self,
        journal: Journal | None = None,
        scenario: Scenario | Script | None = None,
        *,
        worker: Worker | None = None,
        run_activities: bool = True,
        after_task: Callable[[Run], None] = lambda run: None,
    ) -> None:
        self.journal = journal or Journal()
        self.script = scenario if isinstance(scenario, Script) else Script(scenario or Scenario())
        self._worker = worker or Worker()
        self._run_activities = run_activities
        self._after_task = after_task
        start = self.script.scenario.start
        self._now = round(1000 * (start.timestamp() if start else time.time()))
        self._agenda: list[tuple[int, int, Answer]] = []  # This says when to answer which event, and how.
        self._answered: set[int] = set()
        self._attempts: Counter[str] = Counter()
        self._scripted: dict[int, Attempt | None] = {}
        self._runs: dict[int, Run] = {}
        # Continue-as-new makes a chain of runs. A chain is known by the event that initiated it as a child, or _ROOT.
        self._chain_of_run: dict[int, int] = {}
        self._last_run_of_chain: dict[int, History] = {}
        self._last_run_of_id: dict[str, History] = {}
        self._end: Event | None = None

    def run(self, workflow: type, input: Any = None) -> Any:
        """Runs the workflow from where the journal stops, and returns its result."""
        if input is not None:
            self.script.scenario = replace(self.script.scenario, input=payloads.encode(input))
        end = self.run_to_end(workflow)
        if self.ending:
            raise errors.WorkflowFailed(self.ending)
        return payloads.decode(end.payload, payloads.result_hint(self._entrypoint(self._root.started.name)))

    def run_to_end(self, workflow: type) -> Event:
        name = self._worker.register(workflow)
        try:
            if self.journal.events:
                self._resume(name)
            else:
                self._start(name, name, self.script.input(self._entrypoint(name)))
            while self._end is None:
                self._advance()
            return self._end
        finally:
            for run in self._runs.values():
                run.evict()
            self._worker.close()

    @property
    def ending(self) -> str | None:
        """Says how the workflow ended, unless it completed."""
        if self._end is None or (failure := self._end.failure) is None:
            return None
        how = "was canceled" if failure == CANCELED else f"failed: {failure.type}: {failure.message}"
        return f"{self._root.started.name} {how}"

    def _resume(self, name: str) -> None:
        started = self.journal.events[0]
        if started.name != name:
            raise errors.EngineError(f"the history is of {started.name}, not of {name}")
        if started.sdk != self._worker.sdk:
            raise errors.EngineError(f"the history was recorded on {started.sdk}, which alone can replay it")
        for event in self.journal.events:
            self._plan(event)
        for number, history in self.journal.histories.items():
            if history.closed:
                continue
            run = self._runs[number] = self._worker.start(history, self.script.scenario.task_timeout)
            result = replay(run)
            if result.diverged_at is not None:
                raise result.error or _diverged(history, result.replayed[result.diverged_at :])
            *_, last = tasks(history)
            if not last.completed:
                self._run_task(run, last)

    def _advance(self) -> None:
        """Jumps to the next thing that is due, and does it."""
        runs, events = len(self.journal.histories), len(self.journal.events)
        if runs > self.script.max_runs or events > self.script.max_events:
            count = f"{runs:,} runs" if runs > self.script.max_runs else f"{events:,} events"
            raise errors.LimitExceeded(f"{self._root.started.name} has not ended after {count}")
        if root := self._runs.get(self._root.started.run):
            start = self.journal.events[0].time
            offset = self.script.next_step_at(root, None if self._agenda else self._now - start)
            if offset is not None and (not self._agenda or start + offset < self._agenda[0][0]):
                self._now = max(self._now, start + offset)
                if message := self.script.take_step(root):
                    self._record(message, self._root.started.run)
                return
        if not self._agenda:
            *_, youngest = (run for run in self._runs.values() if self._is_alive(run.history))
            raise self.script.deadlock(youngest)
        due, event_id, answer = heapq.heappop(self._agenda)
        event = self.journal.events[event_id - 1]
        if event_id not in self._answered and self._still_matters(event):
            self._now = max(self._now, due)
            answer(event)

    # These methods write the journal.

    def _record(self, event: Event, run: int, cause: Event | None = None) -> None:
        event.run = run
        event.time = self._now
        event.cause = cause.id if cause else 0
        self.journal.append(event)
        self._plan(event)
        history = self._history(event)
        if event.type is EventType.WORKFLOW_EXECUTION_STARTED:
            self._runs[run] = self._worker.start(history, self.script.scenario.task_timeout)
        if event.type in INPUTS:
            self._run_task(self._runs[run], Task(event, len(history.events) - 1))

    def _run_task(self, run: Run, task: Task) -> None:
        number = run.history.started.run
        try:
            commands = run.run_task(task.input, task.position)
        except errors.TaskFailed as error:
            timed_out = isinstance(error, errors.TaskTimedOut)
            kind = EventType.WORKFLOW_TASK_TIMED_OUT if timed_out else EventType.WORKFLOW_TASK_FAILED
            self._record(Event(kind, failure=Failure(type(error).__name__, str(error))), number)
            raise
        # A crash may have left the first of this task's commands in the journal.
        saved = common_length(task.commands, commands)
        if saved < len(task.commands):
            raise _diverged(run.history, commands[saved:])
        for command in commands[saved:]:
            self._record(command, number)
        if run.history.closed:
            self._runs.pop(number).evict()
        else:
            self._record(Event(EventType.WORKFLOW_TASK_COMPLETED), number)
            self._after_task(run)

    def _plan(self, event: Event) -> None:
        """Notes what an event, new or read back, leaves to do."""
        self._now = event.time
        self._answered.add(event.cause)
        self.script.steps_done = max(self.script.steps_done, event.step)

        def answer(how: Answer, delay: float = 0) -> None:
            heapq.heappush(self._agenda, (event.time + round(delay * 1000), event.id, how))

        match event.type:
            case EventType.WORKFLOW_EXECUTION_STARTED:
                if timeout := self._add_to_chain(event):
                    answer(self._time_out_child, timeout)
            case EventType.ACTIVITY_TASK_SCHEDULED:
                answer(self._start_attempt)
            case EventType.ACTIVITY_TASK_STARTED if scheduled := self._scheduled(event):
                scripted = self.script.attempt(scheduled, self._attempts[event.name], self._runs.get(event.run))
                self._scripted[event.id] = scripted
                answer(self._end_attempt, min((scripted or Attempt()).takes, scheduled.options.time_allowed))
            case EventType.ACTIVITY_TASK_RETRYING if scheduled := self._scheduled(event):
                answer(self._start_attempt, retry_delay(scheduled.options, event.attempt, event.failure))
            case EventType.ACTIVITY_TASK_CANCEL_REQUESTED:
                answer(self._cancel_activity, _AT_ONCE)
            case EventType.TIMER_STARTED:
                answer(self._fire_timer, event.payload)
            case EventType.CHILD_WORKFLOW_INITIATED:
                answer(self._start_child)
            case kind if kind in EXTERNAL:
                answer(self._tell_external)
            case EventType.CHILD_WORKFLOW_SIGNALED | EventType.CHILD_WORKFLOW_CANCEL_REQUESTED:
                answer(self._tell_child)
            case EventType.WORKFLOW_EXECUTION_CONTINUED_AS_NEW:
                answer(self._continue, _AT_ONCE)
            case kind if kind in CLOSING and self._chain_of_run[event.run] == _ROOT:
                self._end = event
            case kind if kind in CLOSING:
                answer(self._tell_parent, _AT_ONCE)
        if event.type is EventType.ACTIVITY_TASK_STARTED:
            self._attempts[event.name] += 1

    def _add_to_chain(self, started: Event) -> float | None:
        """Notes a new run, and returns its time limit if it is the first run of a child."""
        cause = self.journal.events[started.cause - 1] if started.cause else None
        is_continuation = cause is not None and cause.type in CLOSING
        chain = self._chain_of_run[cause.run] if cause and is_continuation else started.cause
        self._chain_of_run[started.run] = chain
        self._last_run_of_chain[chain] = self._last_run_of_id[started.workflow_id] = self._history(started)
        return cause.options.total_timeout if cause and not is_continuation else None

    def _still_matters(self, event: Event) -> bool:
        if event.type in CLOSING or event.type is EventType.WORKFLOW_EXECUTION_STARTED:
            return True
        history = self._history(event)
        command = history.pending.get(event.seq)
        return command is not None and (command.options.outlives_parent or self._is_alive(history))

    def _is_alive(self, history: History) -> bool:
        """A child ends when its time is up, and with its parent unless it was started to outlive it."""
        while not history.closed:
            if (chain := self._chain_of_run[history.started.run]) == _ROOT:
                return True
            initiated = self.journal.events[chain - 1]
            history = self._history(initiated)
            if initiated.options.outlives_parent or initiated.seq not in history.pending:
                return initiated.seq in history.pending
        return False

    # Each of these answers records one event, whose `cause` marks the question as answered.

    def _start(
        self, name: str, workflow_id: str, arguments: payloads.EncodedArguments, cause: Event | None = None
    ) -> None:
        run = len(self.journal.histories) + 1
        first_seed = self.journal.events[0].seed if cause else self.script.scenario.seed
        started = Event(EventType.WORKFLOW_EXECUTION_STARTED, name=name, workflow_id=workflow_id, payload=arguments)
        started.seed = random.Random(None if first_seed is None else f"{first_seed}/{run}").getrandbits(52)
        started.sdk = self._worker.sdk
        if cause and started.sdk:
            started.options = cause.options
        self._record(started, run, cause)

    def _continue(self, command: Event) -> None:
        self._start(command.name, self._history(command).started.workflow_id, command.payload, command)

    def _start_child(self, command: Event) -> None:
        if (namesake := self._last_run_of_id.get(command.workflow_id)) and self._is_alive(namesake):
            return self._end_child(command, command, ALREADY_STARTED)
        run = self._runs.get(command.run)
        if run and self._worker.sdk:  # An SDK hands out the handle only now.
            self._record(Event(EventType.CHILD_WORKFLOW_STARTED, seq=command.seq), command.run)
        if self._worker.entrypoint(command.name):
            return self._start(command.name, command.workflow_id, command.payload, command)
        if not (attempt := self.script.attempt(command, self._attempts[command.name], run)):
            raise needs_result("child", command.name)
        self._attempts[command.name] += 1
        return self._end_child(command, command, scripted_outcome(command, attempt))

    def _start_attempt(self, last: Event) -> None:
        name = self._history(last).pending[last.seq].name
        started = Event(EventType.ACTIVITY_TASK_STARTED, seq=last.seq, name=name, attempt=last.attempt + 1)
        self._record(started, last.run, last)

    def _end_attempt(self, started: Event) -> None:
        history = self._history(started)
        scheduled = history.pending[started.seq]
        if attempt := self._scripted[started.id]:
            outcome = scripted_outcome(scheduled, attempt)
        else:
            activity_id = scheduled.activity_id or str(scheduled.seq)
            info = ActivityInfo(scheduled.name, activity_id, started.attempt, history.started.workflow_id)
            outcome = unscripted_outcome(self._worker, scheduled, info, run_body=self._run_activities)
        self._record(conclude(scheduled, started.attempt, outcome, self._now), started.run, started)

    def _cancel_activity(self, request: Event) -> None:
        self._record(Event(EventType.ACTIVITY_TASK_CANCELED, seq=request.seq, failure=CANCELED), request.run, request)

    def _fire_timer(self, timer: Event) -> None:
        self._record(Event(EventType.TIMER_FIRED, seq=timer.seq), timer.run, timer)

    def _tell_child(self, command: Event) -> None:
        initiated = self._history(command).pending[command.seq]
        self._tell(self._last_run_of_chain[initiated.id], command)
        if initiated.options.cancels_at_once and command.type is EventType.CHILD_WORKFLOW_CANCEL_REQUESTED:
            self._end_child(initiated, command, CANCELED)

    def _tell_external(self, command: Event) -> None:
        """A workflow that this journal does not know is taken to be running elsewhere."""
        target = self._last_run_of_id.get(command.workflow_id)
        failure = NOT_FOUND if target and not self._tell(target, command) else None
        if not self._history(command).closed:
            self._record(Event(EventType.EXTERNAL_WORKFLOW_REACHED, seq=command.seq, failure=failure), command.run)

    def _tell(self, target: History, command: Event) -> bool:
        message = Event(EventType.WORKFLOW_EXECUTION_CANCEL_REQUESTED)
        if command.type in (EventType.CHILD_WORKFLOW_SIGNALED, EventType.EXTERNAL_WORKFLOW_SIGNALED):
            message = Event(EventType.WORKFLOW_EXECUTION_SIGNALED, name=command.name, payload=command.payload)
        if is_alive := self._is_alive(target):
            self._record(message, target.started.run, command)
        return is_alive

    def _tell_parent(self, end: Event) -> None:
        self._end_child(self.journal.events[self._chain_of_run[end.run] - 1], end, end.failure or end.payload)

    def _time_out_child(self, started: Event) -> None:
        self._end_child(self.journal.events[started.cause - 1], started, CHILD_TIMED_OUT)

    def _end_child(self, initiated: Event, cause: Event, outcome: Any) -> None:
        end = Event(EventType.CHILD_WORKFLOW_COMPLETED, seq=initiated.seq, payload=outcome)
        if isinstance(outcome, Failure):
            end = Event(EventType.CHILD_WORKFLOW_FAILED, seq=initiated.seq, failure=outcome)
        parent = self._history(initiated)
        if self._is_alive(parent) and initiated.seq in parent.pending:
            self._record(end, initiated.run, cause)

    def _entrypoint(self, name: str) -> Callable[..., Any]:
        entrypoint = self._worker.entrypoint(name)
        assert entrypoint is not None
        return entrypoint

    @property
    def _root(self) -> History:
        return self._last_run_of_chain[_ROOT]

    def _history(self, event: Event) -> History:
        return self.journal.histories[event.run]

    def _scheduled(self, event: Event) -> Event | None:
        return self._history(event).pending.get(event.seq)


def _diverged(history: History, issued: list[Event]) -> errors.Nondeterminism:
    found = f"{issued[0].type} {issued[0].name}".strip() + f" at {issued[0].source}" if issued else "no command"
    name = history.started.name
    return errors.Nondeterminism(f"{name} cannot resume: it issued {found}, and its history holds another")
