"""Offers the API of workflow code: Mistral's, with Temporal's `in_workflow`, `wait` and `as_completed`."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any, NoReturn, TypeVar
from uuid import UUID

from determinism_runtime import payloads
from determinism_runtime.definitions import C, F, define_workflow, find_workflow, mark_handler
from determinism_runtime.instance import current
from determinism_runtime.instance import in_workflow as in_workflow
from determinism_runtime.operations import start_child

T = TypeVar("T")
FutureT = TypeVar("FutureT", bound=asyncio.Future[Any])


def define(
    name: str, *description: Any, execution_timeout: timedelta | None = None, **worker_options: Any
) -> Callable[[C], C]:
    if not isinstance(name, str):
        raise TypeError('write @workflow.define(name="..."), with a name')
    return lambda cls: define_workflow(cls, name, timeout=execution_timeout)


def entrypoint(function: F) -> F:
    return mark_handler("entrypoint", function)


def signal(name: str | None = None, description: str | None = None) -> Callable[[F], F]:
    return lambda function: mark_handler("signal", function, name)


def query(name: str | None = None, description: str | None = None) -> Callable[[F], F]:
    return lambda function: mark_handler("query", function, name)


def update(name: str | None = None, description: str | None = None) -> Callable[[F], F]:
    return lambda function: mark_handler("update", function, name)


def now() -> datetime:
    """Returns an aware time in UTC. It stands still until the workflow next waits."""
    return datetime.fromtimestamp(current().time(), UTC)


def random() -> Random:
    """Returns the run's generator, which is seeded from its history. It is not a number."""
    return current().random()


def uuid4() -> UUID:
    return current().uuid4()


async def sleep(duration: timedelta | float, *, summary: str | None = None) -> None:
    if _seconds(duration) < 0:
        raise RuntimeError("a timer cannot have a negative delay")
    # Unlike asyncio.sleep(0), a duration of zero still starts a timer.
    await asyncio.sleep(_seconds(duration) or 0.001)


async def wait_condition(
    predicate: Callable[[], object], timeout: timedelta | float | None = None, timeout_summary: str | None = None
) -> None:
    await asyncio.wait_for(current().when(predicate), None if timeout is None else _seconds(timeout))


async def wait(
    fs: Iterable[FutureT], *, timeout: float | None = None, return_when: str = asyncio.ALL_COMPLETED
) -> tuple[list[FutureT], list[FutureT]]:
    """Works like `asyncio.wait`, with lists in the given order in place of sets."""
    futures = list(fs)
    done, _ = await asyncio.wait(futures, timeout=timeout, return_when=return_when)
    return [each for each in futures if each in done], [each for each in futures if each not in done]


def as_completed(fs: Iterable[Awaitable[T]], *, timeout: float | None = None) -> Iterator[Awaitable[T]]:
    """Works like `asyncio.as_completed`, and starts the coroutines in the given order."""
    futures = [asyncio.ensure_future(each) for each in fs]
    finished: asyncio.Queue[asyncio.Future[T]] = asyncio.Queue()
    for future in futures:
        future.add_done_callback(finished.put_nowait)
    deadline = None if timeout is None else current().time() + timeout

    async def next_result() -> T:
        async with asyncio.timeout_at(deadline if finished.empty() else None):
            future = await finished.get()
        return future.result()

    return (next_result() for _ in futures)


async def execute_workflow(
    workflow: type,
    params: Any = None,
    execution_timeout: timedelta | None = None,
    execution_id: str | None = None,
    wait: bool = True,
    parent_close_policy: Any = None,
) -> Any:
    """Runs a child, and returns its result or, with `wait=False`, its handle."""
    child = find_workflow(workflow)
    outlives_parent = not wait if parent_close_policy is None else parent_close_policy.name == "ABANDON"
    arguments = payloads.as_arguments(payloads.bound(child.entrypoint), payloads.encode(params))
    hint = payloads.result_hint(child.entrypoint)
    handle = start_child(
        child.name, arguments, execution_id, execution_timeout or child.timeout, hint, outlives_parent=outlives_parent
    )
    return await handle if wait else handle


def continue_as_new(params: Any = None) -> NoReturn:
    definition = current().definition
    arguments = payloads.as_arguments(payloads.bound(definition.entrypoint), payloads.encode(params))
    current().continue_as_new(definition.name, arguments)


def should_continue_as_new() -> bool:
    return in_workflow() and current().history.is_long(current().position)


class unsafe:
    """There is no sandbox to switch off."""

    imports_passed_through = skip_determinism_enforcement = nullcontext


def _seconds(duration: timedelta | float) -> float:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration
