"""Holds one run of a workflow in memory: it takes an input event, runs until all code waits, and returns commands."""

import asyncio
import contextvars
import inspect
import random
import uuid
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn, TypeVar, TypeVarTuple

from determinism_runtime import payloads, watchdog
from determinism_runtime.definitions import find_workflow
from determinism_runtime.errors import EngineError, ReadOnlyError, TaskFailed, TaskTimedOut, Unsupported, describe
from determinism_runtime.events import CLOSING, RESULTS, Event, EventType
from determinism_runtime.failures import ALREADY_STARTED, CANCELED, FailureError, is_cancellation, to_failure
from determinism_runtime.history import History
from determinism_runtime.loop import WorkflowLoop, current_source
from determinism_runtime.sources import place, raised_at, waiting_at

T = TypeVar("T")
Ts = TypeVarTuple("Ts")


class Stop(BaseException):
    """Unwinds workflow code whose run is over."""


class _ContinueAsNew(BaseException):
    """Carries the command to the top, so that `finally` blocks run first."""


def in_workflow() -> bool:
    return isinstance(asyncio._get_running_loop(), WorkflowInstance)


def current() -> "WorkflowInstance":
    loop = asyncio._get_running_loop()
    if not isinstance(loop, WorkflowInstance):
        raise EngineError("not in a workflow: this API works neither at import nor in an activity")
    return loop


class WorkflowInstance(WorkflowLoop):
    def __init__(self, history: History, task_timeout: float) -> None:
        super().__init__()
        self.history = history
        self.definition = find_workflow(history.started.name)
        self.object: Any = None
        self.position = 0  #: The input that is being handled has this position in the history.
        self.recorded: Sequence[Event] | None = None  #: In a replay, this task issued these commands before.
        self.running_handlers = 0
        self.result_hints: dict[int, Any] = {}
        self.error: EngineError | None = None
        self._task_timeout = task_timeout
        self._random = random.Random(history.started.seed)
        self._commands: list[Event] = []
        self._last_seq = 0
        self._on_result: dict[int, Callable[[Event], object]] = {}
        self._timers: dict[int, int] = {}  # This maps a handle's `id` to its `seq`, since handles compare by time.
        self._conditions: list[tuple[Callable[[], object], asyncio.Future[None]]] = []
        self._patches: dict[str, bool] = {}
        self._main: asyncio.Task[Any] | None = None
        self._context = contextvars.Context()
        self._read_only = self._cancel_requested = self._closed = False

    # The engine calls these methods: see `replay.Run`.

    def run_task(self, event: Event, position: int, recorded: Sequence[Event] | None = None) -> list[Event]:
        self.position = position
        self.recorded = recorded
        self._commands = []
        try:
            self._guarded(lambda: self._handle(event))
        except Stop:
            pass
        except (Exception, SystemExit, _ContinueAsNew) as error:
            self._fail(error)
        if self.error:
            raise self.error
        return self._commands

    def ask(self, kind: str, name: str, arguments: payloads.EncodedArguments) -> Any:
        handler = self.definition.handler(kind, name)
        if not (function := handler.function if kind == "query" else handler.validator):
            return None
        self._read_only = True
        try:
            return self._guarded(lambda: _without_waiting(payloads.call(function.__get__(self.object), arguments)))
        finally:
            self._read_only = False

    def handlers(self, kind: str) -> dict[str, Callable[..., Any]]:
        return {
            name: payloads.bound(self.definition.handler(kind, name).function) for name in self.definition.names(kind)
        }

    def result_hint(self, seq: int) -> Any:
        return self.result_hints.get(seq, Any)

    def waiting_at(self) -> str | None:
        return waiting_at(self._main and self._main.get_coro())

    def evict(self) -> None:
        self._closed = True
        for task in list(self.tasks):
            with suppress(Exception, Stop):
                self._guarded(task.get_coro().close)
        self.tasks.clear()

    # Workflow code calls these methods.

    def time(self) -> float:
        return self.history.events[self.position].time / 1000

    def random(self) -> random.Random:
        self._require_writable("draw from the random stream")
        return self._random

    def uuid4(self) -> uuid.UUID:
        return uuid.UUID(int=self.random().getrandbits(128), version=4)

    def issue(self, command: Event) -> None:
        self._require_writable("issue a command")
        if self._closed:
            raise Stop
        command.source = command.source or current_source()
        self._commands.append(command)
        self._closed = command.type in CLOSING

    def open(self, command: Event, on_result: Callable[[Event], object]) -> int:
        command.seq = self._last_seq + 1
        self.issue(command)
        self._last_seq = command.seq
        self._on_result[command.seq] = on_result
        return command.seq

    def continue_as_new(self, name: str, arguments: payloads.EncodedArguments) -> NoReturn:
        self._require_writable("continue as new")
        kind = EventType.WORKFLOW_EXECUTION_CONTINUED_AS_NEW
        raise _ContinueAsNew(Event(kind, name=name, payload=payloads.encode(arguments), source=current_source()))

    def patched(self, name: str, *, deprecated: bool = False) -> bool:
        """Tells whether this run takes the new path: a new task does, and a replayed one only if it did before."""
        if name not in self._patches:
            marker = Event(EventType.MARKER_RECORDED, name=name)
            was_marked = any(map(marker.is_same_command, self.recorded or ()))
            self._patches[name] = was_marked or (self.recorded is None and not deprecated)
            if self._patches[name]:
                self.issue(marker)
        return self._patches[name]

    def when(self, condition: Callable[[], object]) -> asyncio.Future[None]:
        self._require_writable("wait")
        future = self.create_future()
        self._conditions.append((condition, future))
        return future

    def call_soon(
        self, callback: Callable[[*Ts], object], *args: *Ts, context: contextvars.Context | None = None
    ) -> asyncio.Handle:
        self._require_writable("start a task")
        return super().call_soon(callback, *args, context=context)

    def call_later(
        self, delay: float, callback: Callable[[*Ts], object], *args: *Ts, context: contextvars.Context | None = None
    ) -> asyncio.TimerHandle:
        if delay < 0:
            raise RuntimeError("a timer cannot have a negative delay")
        context = contextvars.copy_context() if context is None else context
        handle = asyncio.TimerHandle(self.time() + delay, callback, args, self, context)

        def fire(_: Event) -> None:
            del self._timers[id(handle)]
            self.call_soon(callback, *args, context=context)

        self._timers[id(handle)] = self.open(Event(EventType.TIMER_STARTED, payload=round(float(delay), 3)), fire)
        return handle

    def _timer_handle_cancelled(self, handle: asyncio.TimerHandle) -> None:
        if seq := self._timers.pop(id(handle), None):
            del self._on_result[seq]
            self.issue(Event(EventType.TIMER_CANCELED, seq=seq))

    # These methods run one workflow task.

    def _guarded(self, function: Callable[[], T]) -> T:
        def time_out(where: str | None) -> None:
            self.error = self.error or TaskTimedOut.after(self.definition.name, self._task_timeout, where)

        with suppress(watchdog.Interrupted), watchdog.limit(self._task_timeout, time_out):
            return self._context.run(self.enter, function)
        raise self.error or Stop

    def _handle(self, event: Event) -> None:
        if event.failure == ALREADY_STARTED:
            self.error = Unsupported("the reference runtime lacks a child whose id is in use")
        elif event.type in RESULTS:
            # A replay may have cancelled what the recording awaited.
            self._on_result.pop(event.seq, lambda _: None)(event)
        elif event.type is EventType.WORKFLOW_EXECUTION_STARTED:
            takes_input = self.definition.names("init")
            self.object = payloads.call(self.definition.cls, event.payload) if takes_input else self.definition.cls()
            self._main = self.create_task(self._run_top_level(self._run_entrypoint, event))
        elif event.type is EventType.WORKFLOW_EXECUTION_CANCEL_REQUESTED and self._main:
            self._cancel_requested = True
            self._main.cancel()
        else:
            self.running_handlers += 1
            self.create_task(self._run_top_level(self._run_handler, event))
        while not (self._closed or self.error) and (self.run_next() or self._wake_conditions()):
            pass

    def _wake_conditions(self) -> bool:
        waiting = [entry for entry in self._conditions if not entry[1].done()]
        for condition, future in waiting:
            if condition():
                future.set_result(None)
        self._conditions = [entry for entry in waiting if not entry[1].done()]
        return len(self._conditions) < len(waiting)

    async def _run_top_level(self, run: Callable[[Event], Awaitable[None]], event: Event) -> None:
        try:
            await run(event)
        except _ContinueAsNew as request:
            self.issue(request.args[0])
        except (Exception, asyncio.CancelledError, BaseExceptionGroup) as error:
            if self._cancel_requested and is_cancellation(error):
                self.issue(Event(EventType.WORKFLOW_EXECUTION_CANCELED, failure=CANCELED, source=raised_at(error)))
            elif self._is_failure(error):
                failure = to_failure(error)
                self.issue(Event(EventType.WORKFLOW_EXECUTION_FAILED, failure=failure, source=raised_at(error)))
            else:
                self._fail(error)

    async def _run_entrypoint(self, started: Event) -> None:
        coroutine = payloads.call(self.definition.entrypoint.__get__(self.object), started.payload)
        frame = coroutine.cr_frame  # Afterwards it tells which `return` ran.
        payload = payloads.encode(await coroutine)
        self.issue(Event(EventType.WORKFLOW_EXECUTION_COMPLETED, payload=payload, source=place(frame)))

    async def _run_handler(self, event: Event) -> None:
        is_update = event.type is EventType.WORKFLOW_UPDATE_ACCEPTED
        answer = Event(EventType.WORKFLOW_UPDATE_COMPLETED, name=event.name)
        try:
            function = self.definition.handler("update" if is_update else "signal", event.name).function
            answer.source = f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
            result = payloads.call(function.__get__(self.object), event.payload)
            result = await result if inspect.isawaitable(result) else result
            answer.payload = payloads.encode(result) if is_update else None
        except Exception as error:
            if not (is_update and self._is_failure(error)):
                raise
            answer.failure = to_failure(error)
        finally:
            self.running_handlers -= 1
        if is_update:
            self.issue(answer)

    def _is_failure(self, error: BaseException) -> bool:
        kinds = (FailureError, TimeoutError, asyncio.CancelledError, *self.definition.failure_types)
        return isinstance(error, kinds) and not isinstance(error, EngineError)

    def _fail(self, error: BaseException) -> None:
        self.error = self.error or TaskFailed(f"the workflow task of {self.definition.name} failed: {describe(error)}")

    def _require_writable(self, action: str) -> None:
        if self._read_only:
            raise ReadOnlyError(f"a query or validator may not {action}")


def _without_waiting(result: Any) -> Any:
    """Temporal still accepts an `async def` query, as long as it never waits."""
    if not inspect.iscoroutine(result):
        return payloads.encode(result)
    try:
        result.send(None)
    except StopIteration as stop:
        return payloads.encode(stop.value)
    result.close()
    raise ReadOnlyError("a query or validator may not wait")
