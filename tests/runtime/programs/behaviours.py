"""Temporal workflows that return what they observed. Both engines must give the result in each docstring."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError, ChildWorkflowError

LIMIT = timedelta(seconds=30)


@dataclass
class Parcel:
    label: str
    grams: int


@activity.defn
async def pack(parcel: Parcel) -> Parcel:
    return Parcel(parcel.label.upper(), parcel.grams + 50)


@activity.defn
async def succeed_on(attempt: int) -> int:
    if activity.info().attempt < attempt:
        raise ConnectionError("not yet")
    return activity.info().attempt


@activity.defn
async def decline() -> None:
    raise ApplicationError("no funds", 42, type="Declined", non_retryable=True)


@activity.defn
async def reverse(data: bytes) -> bytes:
    return data[::-1]


@workflow.defn
class TypedPayloads:
    """["BOOK", 350, "00ff"]"""

    @workflow.run
    async def run(self) -> list:
        parcel = await workflow.execute_activity(pack, Parcel("book", 300), start_to_close_timeout=LIMIT)
        data = await workflow.execute_activity(reverse, b"\xff\x00", start_to_close_timeout=LIMIT)
        return [parcel.label, parcel.grams, data.hex()]


@workflow.defn
class Retries:
    """[3, ["ConnectionError", "not yet"], ["Declined", "no funds", 42]]"""

    @workflow.run
    async def run(self) -> list:
        policy = RetryPolicy(initial_interval=timedelta(milliseconds=10), maximum_attempts=3)
        seen = [await workflow.execute_activity(succeed_on, 3, start_to_close_timeout=LIMIT, retry_policy=policy)]
        for function, args in ((succeed_on, [4]), (decline, [])):
            try:
                await workflow.execute_activity(function, args=args, start_to_close_timeout=LIMIT, retry_policy=policy)
            except ActivityError as error:
                seen.append([error.cause.type, error.cause.message, *error.cause.details])
        return seen


@workflow.defn
class CancelledActivity:
    """["ActivityError", "CancelledError"]"""

    @workflow.run
    async def run(self) -> list:
        handle = workflow.start_activity(succeed_on, 99, start_to_close_timeout=LIMIT)
        await workflow.sleep(0.1)
        handle.cancel()
        try:
            return [await handle]
        except ActivityError as error:
            return [type(error).__name__, type(error.cause).__name__]


@workflow.defn
class Timers:
    """[true, "timed out", [2, 1], [0.1]]"""

    @workflow.run
    async def run(self) -> list:
        before = workflow.now()
        seen = [sum(range(100_000)) > 0 and workflow.now() == before]
        try:
            await workflow.wait_condition(lambda: False, timeout=0.1)
        except TimeoutError:
            seen.append("timed out")
        naps = [asyncio.sleep(2, 1), asyncio.sleep(0.1, 2)]
        seen.append([await nap for nap in workflow.as_completed(naps)])
        tasks = [asyncio.create_task(asyncio.sleep(seconds, seconds)) for seconds in (60, 0.1)]
        done, _ = await workflow.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return [*seen, [task.result() for task in done]]


@workflow.defn
class Child:
    def __init__(self) -> None:
        self.word = ""

    @workflow.signal
    def tell(self, word: str) -> None:
        self.word = word

    @workflow.run
    async def run(self) -> str:
        await workflow.wait_condition(lambda: bool(self.word))
        if self.word == "fail":
            raise ApplicationError("told to")
        return self.word


@workflow.defn
class Children:
    """["hello", "ApplicationError", "CancelledError"]"""

    @workflow.run
    async def run(self) -> list:
        seen = []
        for word in ("hello", "fail", None):
            child = await workflow.start_child_workflow(Child.run)
            await child.signal(Child.tell, word) if word else child.cancel()
            try:
                seen.append(await child)
            except ChildWorkflowError as error:
                seen.append(type(error.cause).__name__)
        return seen


@workflow.defn
class Continues:
    """[0, 1, 2]"""

    @workflow.run
    async def run(self, seen: list[int] | None = None) -> list[int]:
        seen = seen or []
        if len(seen) < 3:
            workflow.continue_as_new([*seen, len(seen)])
        return seen


@workflow.defn
class Messages:
    """[5, 7]

    steps: [{update: add, input: 5}, {update: add, input: -1}, {query: peek}, {update: add, input: 7}, {signal: close}]
    """

    def __init__(self) -> None:
        self.amounts: list[int] = []
        self.closed = False

    @workflow.update
    async def add(self, amount: int) -> int:
        await workflow.sleep(0.01)
        self.amounts.append(amount)
        return len(self.amounts)

    @add.validator
    def check(self, amount: int) -> None:
        if amount < 0:
            raise ValueError("negative")

    @workflow.query
    def peek(self) -> list[int]:
        return self.amounts

    @workflow.signal
    def close(self) -> None:
        self.closed = True

    @workflow.run
    async def run(self) -> list[int]:
        await workflow.wait_condition(lambda: self.closed and workflow.all_handlers_finished())
        return self.amounts


@workflow.defn
class CleansUp:
    """["RETURNED", 50]

    steps: [{cancel: true}]
    """

    @workflow.run
    async def run(self) -> list:
        try:
            await asyncio.sleep(600)
        except asyncio.CancelledError:
            parcel = await workflow.execute_local_activity(pack, Parcel("returned", 0), start_to_close_timeout=LIMIT)
            return [parcel.label, parcel.grams]
        return []


@workflow.defn
class Patched:
    """[true, true]"""

    @workflow.run
    async def run(self) -> list[bool]:
        first = workflow.patched("gift-wrap")
        await workflow.sleep(0.01)
        return [first, workflow.patched("gift-wrap")]
