"""Defines an asyncio event loop without I/O, threads or a clock. Callbacks run in the order of their scheduling."""

import asyncio
import contextvars
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn, TypeVar, TypeVarTuple

from determinism_runtime.sources import first_users, outward

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

#: This audit event announces an attempt to leave the loop, with the kind of effect and the method's name.
EFFECT_EVENT = "determinism_runtime.effect"
_IO_METHODS = {
    "thread": "run_in_executor call_soon_threadsafe",
    "process": "subprocess_exec subprocess_shell",
    "network": "getaddrinfo sock_connect create_connection create_unix_connection create_datagram_endpoint "
    "create_server",
}

_task_source: contextvars.ContextVar[str | None] = contextvars.ContextVar("task_source", default=None)


def current_source() -> str | None:
    """Returns the user's line that is running or, in a task of library code alone, the line that made the task."""
    return first_users(outward(sys._getframe(1))) or _task_source.get()


def refuse_io(loop: type) -> None:
    """Gives a loop's class methods that announce the attempt, in place of the I/O methods that it lacks."""

    def refused(kind: str, name: str, *args: Any, **kwargs: Any) -> NoReturn:
        sys.audit(EFFECT_EVENT, kind, f"loop.{name}")
        raise NotImplementedError(f"a workflow's event loop has no {name}(): do this in an activity")

    for kind, names in _IO_METHODS.items():
        for name in names.split():
            if getattr(loop, name) is getattr(asyncio.AbstractEventLoop, name):
                setattr(loop, name, staticmethod(partial(refused, kind, name)))


class WorkflowLoop(asyncio.AbstractEventLoop):
    """A subclass supplies `time` and `call_later`."""

    def __init__(self) -> None:
        self._ready: deque[tuple[asyncio.Handle, contextvars.Context, Callable[..., object], tuple[Any, ...]]] = deque()
        # This is a dict, because the order of a set of tasks depends on their addresses.
        self.tasks: dict[asyncio.Task[Any], None] = {}

    def enter(self, function: Callable[[], T]) -> T:
        """Calls `function` with this as the running loop. All workflow code runs below this stack frame."""
        outer = asyncio._get_running_loop()
        asyncio._set_running_loop(self)
        try:
            return function()
        finally:
            asyncio._set_running_loop(outer)

    def run_next(self) -> bool:
        if not self._ready:
            return False
        handle, context, callback, args = self._ready.popleft()
        if not handle.cancelled():
            context.run(callback, *args)
        return True

    def call_soon(
        self, callback: Callable[[*Ts], object], *args: *Ts, context: contextvars.Context | None = None
    ) -> asyncio.Handle:
        context = contextvars.copy_context() if context is None else context
        handle = asyncio.Handle(callback, args, self, context)
        self._ready.append((handle, context, callback, args))
        return handle

    def call_at(
        self, when: float, callback: Callable[[*Ts], object], *args: *Ts, context: contextvars.Context | None = None
    ) -> asyncio.TimerHandle:
        return self.call_later(max(when - self.time(), 0), callback, *args, context=context)

    def create_future(self) -> asyncio.Future[Any]:
        return asyncio.Future(loop=self)

    def create_task(self, coro: Any, **options: Any) -> asyncio.Task[Any]:
        context = options.pop("context", None)
        if context is None:
            context = contextvars.copy_context()
            context.run(_task_source.set, current_source())
        task: asyncio.Task[Any] = asyncio.Task(coro, loop=self, name=options.get("name"), context=context)
        self.adopt(task)
        return task

    def adopt(self, task: asyncio.Task[Any]) -> None:
        self.tasks[task] = None
        task.add_done_callback(self.tasks.pop)

    def get_task_factory(self) -> None:
        return None

    def get_debug(self) -> bool:
        return False

    def is_running(self) -> bool:
        return True

    def is_closed(self) -> bool:
        return False

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """An exception that nobody awaited changes nothing in a workflow."""


refuse_io(WorkflowLoop)
