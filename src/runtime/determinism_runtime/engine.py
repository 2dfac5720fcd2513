"""Server and worker in one. What it has yet to do follows from the journal, so it can be killed at any point."""

import heapq
import inspect
import random
import time
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from determinism_runtime import payloads
from determinism_runtime.activities import Performer, conclude, retry_delay, time_allowed
from determinism_runtime.definitions import find_workflow
from determinism_runtime.errors import (
    Deadlock,
    EngineError,
    LimitExceeded,
    Nondeterminism,
    TaskFailed,
    TaskTimedOut,
    WorkflowFailed,
    describe,
)
from determinism_runtime.events import CLOSING, INPUTS, Event, EventType, Failure
from determinism_runtime.failures import ALREADY_STARTED, CANCELED, CHILD_TIMED_OUT
from determinism_runtime.history import History, Journal
from determinism_runtime.instance import Instance
from determinism_runtime.replay import Task, common_length, replay, tasks
from determinism_runtime.scenario import Attempt, Scenario

# Continue-as-new and children escape the limits of one history, so the journal has its own.
MAX_RUNS = 2_000
MAX_JOURNAL_EVENTS = 200_000
#: A delay that puts an answer before everything else that is due.
_AT_ONCE = -1.0
_ROOT = 0

Answer = Callable[[Event], None]


class Engine:
    def __init__(
        self,
        journal: Journal | None = None,
        scenario: Scenario | None = None,
        *,
        run_activities: bool = True,
        after_task: Callable[[Instance], None] = lambda instance: None,
    ) -> None:
        self.journal = journal or Journal()
        self.scenario = scenario or Scenario()
        self.answers: dict[int, Any] = {}  #: By step number: a query's result, or the `Failure` of a rejected update.
        self.steps_done = 0
        self._performer = Performer(run_bodies=run_activities)
        self._after_task = after_task
        self._step_times = list(accumulate(round(step.after * 1000) for step in self.scenario.steps))
        self._now = round(1000 * (self.scenario.start.timestamp() if self.scenario.start else time.time()))
        self._agenda: list[tuple[int, int, Answer]] = []  # When to answer which event, and how.
        self._answered: set[int] = set()
        self._attempts: Counter[str] = Counter()
        self._scripted: dict[int, Attempt | None] = {}
        self._instances: dict[int, Instance] = {}
        # Continue-as-new makes a chain of runs. A chain is known by the event that initiated it as a child, or _ROOT.
        self._chain_of_run: dict[int, int] = {}
        self._last_run_of_chain: dict[int, History] = {}
        self._last_run_of_id: dict[str, History] = {}
        self._end: Event | None = None

    def run(self, workflow: type, input: Any = None) -> Any:
        """Run the workflow from where the journal stops, and return its result."""
        end = self.run_to_end(workflow, input)
        if self.ending:
            raise WorkflowFailed(self.ending)
        return payloads.decode(end.payload, payloads.result_hint(find_workflow(self._root.started.name).entrypoint))

    def run_to_end(self, workflow: type, input: Any = None) -> Event:
        definition = find_workflow(workflow)
        try:
            if self.journal.events:
                self._resume(definition.name)
            else:
                given = payloads.encode(self.scenario.input if input is None else input)
                self._start(definition.name, definition.name, _checked_arguments(definition.entrypoint, given))
            while self._end is None:
                self._advance()
            return self._end
        finally:
            for instance in self._instances.values():
                instance.evict()
            self._performer.close()

    @property
    def ending(self) -> str | None:
        """How the workflow ended, unless it completed."""
        if self._end is None or (failure := self._end.failure) is None:
            return None
        how = "was canceled" if failure == CANCELED else f"failed: {failure.type}: {failure.message}"
        return f"{self._root.started.name} {how}"

    def _resume(self, name: str) -> None:
        if self.journal.events[0].name != name:
            raise EngineError(f"the history is of {self.journal.events[0].name}, not of {name}")
        for event in self.journal.events:
            self._plan(event)
        for run, history in self.journal.histories.items():
            if history.closed:
                continue
            instance = self._instances[run] = Instance(history, self.scenario.task_timeout)  # type: ignore[abstract]
            result = replay(instance)
            if result.diverged_at is not None:
                raise result.error or _diverged(history, result.replayed[result.diverged_at :])
            *_, last = tasks(history)
            if not last.completed:
                self._run_task(instance, last)

    def _advance(self) -> None:
        """Jump to the next thing that is due, and do it."""
        if len(self.journal.histories) > MAX_RUNS or len(self.journal.events) > MAX_JOURNAL_EVENTS:
            raise LimitExceeded(
                f"{self._root.started.name} has not ended after {len(self.journal.histories):,} runs and "
                f"{len(self.journal.events):,} events: if it is endless by design, let the scenario cancel it"
            )
        if self.steps_done < len(self._step_times):
            due = self.journal.events[0].time + self._step_times[self.steps_done]
            if not self._agenda or due < self._agenda[0][0]:
                self._now = max(self._now, due)
                return self._take_step()
        if not self._agenda:
            raise self._deadlock()
        due, event_id, answer = heapq.heappop(self._agenda)
        event = self.journal.events[event_id - 1]
        if event_id not in self._answered and self._still_matters(event):
            self._now = max(self._now, due)
            answer(event)
        return None

    # Writing the journal.

    def _record(self, event: Event, run: int, cause: Event | None = None) -> None:
        event.run, event.time, event.cause = run, self._now, cause.id if cause else 0
        self.journal.append(event)
        self._plan(event)
        history = self._history(event)
        if event.type is EventType.WORKFLOW_EXECUTION_STARTED:
            self._instances[run] = Instance(history, self.scenario.task_timeout)  # type: ignore[abstract]
        if event.type in INPUTS:
            self._run_task(self._instances[run], Task(event, len(history.events) - 1))

    def _run_task(self, instance: Instance, task: Task) -> None:
        run = instance.history.started.run
        try:
            commands = instance.run_task(task.input, task.position)
        except TaskFailed as error:
            timed_out = isinstance(error, TaskTimedOut)
            kind = EventType.WORKFLOW_TASK_TIMED_OUT if timed_out else EventType.WORKFLOW_TASK_FAILED
            self._record(Event(kind, failure=Failure(type(error).__name__, str(error))), run)
            raise
        # A crash may have left the first of this task's commands in the journal.
        saved = common_length(task.commands, commands)
        if saved < len(task.commands):
            raise _diverged(instance.history, commands[saved:])
        for command in commands[saved:]:
            self._record(command, run)
        if instance.history.closed:
            self._instances.pop(run).evict()
        else:
            self._record(Event(EventType.WORKFLOW_TASK_COMPLETED), run)
            self._after_task(instance)

    def _plan(self, event: Event) -> None:
        """Note what an event, new or read back, leaves to do."""
        self._now = event.time
        self._answered.add(event.cause)
        self.steps_done = max(self.steps_done, event.step)

        def answer(how: Answer, delay: float = 0) -> None:
            heapq.heappush(self._agenda, (event.time + round(delay * 1000), event.id, how))

        match event.type:
            case EventType.WORKFLOW_EXECUTION_STARTED:
                chain = event.cause
                if chain and (cause := self.journal.events[chain - 1]).type in CLOSING:
                    chain = self._chain_of_run[cause.run]
                self._chain_of_run[event.run] = chain
                self._last_run_of_chain[chain] = self._last_run_of_id[event.workflow_id] = self._history(event)
                if chain and chain == event.cause and (timeout := cause.options.total_timeout):
                    answer(self._time_out_child, timeout)
            case EventType.ACTIVITY_TASK_SCHEDULED:
                answer(self._start_attempt)
            case EventType.ACTIVITY_TASK_STARTED if scheduled := self._scheduled(event):
                scripted = self._scripted[event.id] = self.scenario.attempt(event.name, self._attempts[event.name])
                answer(self._end_attempt, min((scripted or Attempt()).takes, time_allowed(scheduled.options)))
            case EventType.ACTIVITY_TASK_RETRYING if scheduled := self._scheduled(event):
                answer(self._start_attempt, retry_delay(scheduled.options, event.attempt, event.failure))
            case EventType.ACTIVITY_TASK_CANCEL_REQUESTED:
                answer(self._cancel_activity, _AT_ONCE)
            case EventType.TIMER_STARTED:
                answer(self._fire_timer, event.payload)
            case EventType.CHILD_WORKFLOW_INITIATED:
                answer(self._start_successor)
            case EventType.CHILD_WORKFLOW_SIGNALED | EventType.CHILD_WORKFLOW_CANCEL_REQUESTED:
                answer(self._tell_child)
            case EventType.WORKFLOW_EXECUTION_CONTINUED_AS_NEW:
                answer(self._start_successor, _AT_ONCE)
            case kind if kind in CLOSING and self._chain_of_run[event.run] == _ROOT:
                self._end = event
            case kind if kind in CLOSING:
                answer(self._tell_parent, _AT_ONCE)
        self._attempts[event.name] += event.type is EventType.ACTIVITY_TASK_STARTED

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

    # Answers. Each records one event, whose `cause` marks the question as answered.

    def _start(self, name: str, workflow_id: str, arguments: payloads.Arguments, cause: Event | None = None) -> None:
        run = len(self.journal.histories) + 1
        first_seed = self.journal.events[0].seed if cause else self.scenario.seed
        seed = random.Random(None if first_seed is None else f"{first_seed}/{run}").getrandbits(52)
        kind = EventType.WORKFLOW_EXECUTION_STARTED
        self._record(Event(kind, name=name, workflow_id=workflow_id, payload=arguments, seed=seed), run, cause)

    def _start_successor(self, command: Event) -> None:
        workflow_id = command.workflow_id or self._history(command).started.workflow_id
        if (namesake := self._last_run_of_id.get(workflow_id)) and self._is_alive(namesake):
            self._end_child(command, command, failure=ALREADY_STARTED)
        else:
            self._start(command.name, workflow_id, command.payload, command)

    def _start_attempt(self, last: Event) -> None:
        name = self._history(last).pending[last.seq].name
        started = Event(EventType.ACTIVITY_TASK_STARTED, seq=last.seq, name=name, attempt=last.attempt + 1)
        self._record(started, last.run, last)

    def _end_attempt(self, started: Event) -> None:
        history = self._history(started)
        scheduled = history.pending[started.seq]
        outcome = self._performer.perform(scheduled, started, self._scripted[started.id], history.started.workflow_id)
        self._record(conclude(scheduled, started.attempt, outcome, self._now), started.run, started)

    def _cancel_activity(self, request: Event) -> None:
        self._record(Event(EventType.ACTIVITY_TASK_CANCELED, seq=request.seq, failure=CANCELED), request.run, request)

    def _fire_timer(self, timer: Event) -> None:
        self._record(Event(EventType.TIMER_FIRED, seq=timer.seq), timer.run, timer)

    def _tell_child(self, command: Event) -> None:
        child = self._last_run_of_chain[self._history(command).pending[command.seq].id]
        message = Event(EventType.WORKFLOW_EXECUTION_CANCEL_REQUESTED)
        if command.type is EventType.CHILD_WORKFLOW_SIGNALED:
            message = Event(EventType.WORKFLOW_EXECUTION_SIGNALED, name=command.name, payload=command.payload)
        if not child.closed:
            self._record(message, child.started.run, command)

    def _tell_parent(self, end: Event) -> None:
        self._end_child(self.journal.events[self._chain_of_run[end.run] - 1], end, end.payload, end.failure)

    def _time_out_child(self, started: Event) -> None:
        self._end_child(self.journal.events[started.cause - 1], started, failure=CHILD_TIMED_OUT)

    def _end_child(self, initiated: Event, cause: Event, payload: Any = None, failure: Failure | None = None) -> None:
        kind = EventType.CHILD_WORKFLOW_FAILED if failure else EventType.CHILD_WORKFLOW_COMPLETED
        parent = self._history(initiated)
        if self._is_alive(parent) and initiated.seq in parent.pending:
            self._record(Event(kind, seq=initiated.seq, payload=payload, failure=failure), initiated.run, cause)

    # The scenario's steps.

    def _take_step(self) -> None:
        step = self.scenario.steps[self.steps_done]
        self.steps_done += 1
        run = self._root.started.run
        if step.cancel:
            return self._record(Event(EventType.WORKFLOW_EXECUTION_CANCEL_REQUESTED, step=self.steps_done), run)
        instance = self._instances[run]
        handler = instance.definition.handler(step.kind, step.name)
        arguments = _checked_arguments(handler.function, step.input)
        if read_only := handler.function if step.query else handler.validator:
            try:
                answer = instance.ask(read_only, arguments)
            except Exception as error:
                if step.query or isinstance(error, EngineError):
                    raise EngineError(f"the {step.kind} {step.name} failed: {describe(error)}") from error
                self.answers[self.steps_done] = Failure(type(error).__name__, str(error))
                return None
            if step.query:
                self.answers[self.steps_done] = answer
                return None
        kind = EventType.WORKFLOW_EXECUTION_SIGNALED if step.signal else EventType.WORKFLOW_UPDATE_ACCEPTED
        return self._record(Event(kind, step=self.steps_done, name=step.name, payload=arguments), run)

    def _deadlock(self) -> Deadlock:
        *_, instance = (each for each in self._instances.values() if self._is_alive(each.history))
        definition, where = instance.definition, instance.waiting_at()
        steps = [f"{{{kind}: {name}}}" for kind in ("signal", "update") for name in definition.names(kind)]
        return Deadlock(
            f"{definition.name} waits{f' at {where}' if where else ''}, and nothing is pending that could wake it"
            + (f": add the steps that it needs to the scenario, from `steps: [{', '.join(steps)}]`" if steps else "")
        )

    @property
    def _root(self) -> History:
        return self._last_run_of_chain[_ROOT]

    def _history(self, event: Event) -> History:
        return self.journal.histories[event.run]

    def _scheduled(self, event: Event) -> Event | None:
        return self._history(event).pending.get(event.seq)


def _diverged(history: History, issued: list[Event]) -> Nondeterminism:
    found = f"{issued[0].type} {issued[0].name}".strip() + f" at {issued[0].source}" if issued else "no command"
    return Nondeterminism(f"{history.started.name} cannot resume: it issued {found}, and its history holds another")


def _checked_arguments(method: Callable[..., Any], given: Any) -> payloads.Arguments:
    arguments = payloads.as_arguments(method, given)
    signature = inspect.signature(method)
    try:
        signature.bind(None, **arguments) if isinstance(arguments, dict) else signature.bind(None, *arguments)
    except TypeError as error:
        example = ", ".join(f'"{name}": ...' for name in list(signature.parameters)[1:])
        raise EngineError(f"the input does not fit {method.__qualname__}: {error}; it takes {{{example}}}") from None
    return arguments
