import asyncio
import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

import pytest
from pydantic import BaseModel

from determinism_runtime import (
    ActivityError,
    ApplicationError,
    Engine,
    EngineError,
    Journal,
    activity,
    errors,
    load_scenario,
    workflow,
)
from determinism_runtime.history import MAX_EVENTS

START = {"start": "2030-01-01T00:00:00Z", "seed": 1}


def run(cls, input=None, journal=None, **scenario):
    return Engine(journal, load_scenario(START | scenario)).run(cls, input)


def define(entrypoint):
    return workflow.define(name=entrypoint.__name__)(type("Flow", (), {"run": workflow.entrypoint(entrypoint)}))


def types(journal):
    return [str(event.type) for event in journal.events]


@activity()
async def echo(value: str) -> str:
    return value


def test_a_year_of_virtual_time_passes_at_once():
    @define
    async def waits(self) -> datetime:
        await workflow.sleep(timedelta(days=365))
        return workflow.now()

    assert run(waits) == datetime(2031, 1, 1, tzinfo=UTC)


def test_uuids_and_numbers_share_one_stream_that_the_seed_decides():
    @define
    async def draws(self, skip: bool) -> UUID:
        if skip:
            workflow.random().random()
        return workflow.uuid4()

    assert run(draws, False) == run(draws, False)
    assert len({run(draws, False), run(draws, True), run(draws, False, seed=2), run(draws, False, seed=None)}) == 4


def test_retries_back_off_and_leave_their_events():
    @define
    async def retries(self) -> list:
        started = workflow.now()
        seen = [await echo(""), (workflow.now() - started).seconds]
        try:
            await echo("")
        except ActivityError as error:
            seen.append(error.cause.message)
        return seen

    journal = Journal()
    script = [{"raises": "down"}, {"takes": 301}, {"returns": "up"}, {"raises": "gone"}]
    assert run(retries, journal=journal, activities={"echo": script}) == ["up", 1 + 300 + 2, "gone"]
    counts = Counter(types(journal))
    assert [counts[f"ACTIVITY_TASK_{end}"] for end in ("STARTED", "RETRYING", "COMPLETED", "FAILED")] == [6, 4, 1, 1]


def test_an_activity_that_hangs_times_out():
    @activity(start_to_close_timeout=timedelta(seconds=0.05), retry_policy_max_attempts=2)
    async def hang() -> None:
        await asyncio.Event().wait()

    @define
    async def calls(self) -> str:
        try:
            return await hang()
        except ActivityError as error:
            return str(error.cause)

    assert run(calls) == "activity timed out"


def test_endless_retries_stop_before_they_flood_a_service():
    calls = []

    @activity(retry_policy_max_attempts=0)
    async def broken() -> None:
        calls.append(1)
        raise ConnectionError("down")

    @define
    async def insists(self):
        await broken()

    with pytest.raises(errors.LimitExceeded, match=r"broken failed 20 times.*ConnectionError: down"):
        run(insists)
    assert len(calls) == 20


@dataclass
class Line:
    sku: str
    tags: set[str]


class Order(BaseModel):
    id: UUID
    placed: datetime
    lines: list[Line]
    label: bytes | None


@pytest.mark.parametrize("label", [None, b"\xff"])
def test_payloads_get_their_types_back(label):
    @activity()
    async def ship(order: Order, *, express: bool = False) -> tuple[Order, bool]:
        return order, express

    @define
    async def orders(self, order: Order) -> tuple[Order, bool]:
        assert isinstance(order.lines[0], Line)
        return await ship(order, express=True)

    order = Order(id=UUID(int=7), placed=datetime(2030, 1, 1, tzinfo=UTC), lines=[Line("a", {"x", "y"})], label=label)
    assert run(orders, order) == (order, True)


def test_changing_a_result_does_not_change_the_history():
    @activity()
    async def numbers():
        return [1]

    @define
    async def mutates(self):
        (await numbers()).append(2)

    journal = Journal()
    run(mutates, journal=journal)
    assert [event.payload for event in journal.events if event.type == "ACTIVITY_TASK_COMPLETED"] == [[1]]


@pytest.mark.parametrize(
    ("error", "raised", "event"),
    [
        (ApplicationError("sold out"), errors.WorkflowFailed, "WORKFLOW_EXECUTION_FAILED"),
        (KeyError("sold out"), errors.TaskFailed, "WORKFLOW_TASK_FAILED"),
    ],
)
def test_only_a_failure_error_ends_the_run(error, raised, event):
    @define
    async def raises(self):
        raise error

    journal = Journal()
    with pytest.raises(raised, match="sold out"):
        run(raises, journal=journal)
    assert types(journal)[-1] == event


def test_a_failed_task_is_retried_once_the_code_is_mended():
    divisor = 0

    @define
    async def divides(self) -> float:
        return len(await echo("four")) / divisor

    journal = Journal()
    with pytest.raises(errors.TaskFailed, match=r"ZeroDivisionError.*test_runtime_engine\.py"):
        run(divides, journal=journal)
    divisor = 2
    assert run(divides, journal=journal, activities={"echo": {"returns": "not run again"}}) == 2


def test_cancellation_runs_clean_up_and_ends_the_run_as_canceled():
    @define
    async def sleeps(self):
        try:
            await workflow.sleep(600)
        finally:
            await echo("clean up")

    journal = Journal()
    with pytest.raises(errors.WorkflowFailed, match="was canceled"):
        run(sleeps, journal=journal, steps=[{"cancel": True}])
    assert {"TIMER_CANCELED", "ACTIVITY_TASK_COMPLETED"} < set(types(journal))
    assert types(journal)[-1] == "WORKFLOW_EXECUTION_CANCELED"


@workflow.define(name="approval")
class Approval:
    approver = None

    @workflow.signal()
    def approve(self, by: str):
        self.approver = by

    @workflow.query()
    def who(self):
        return self.approver

    @workflow.query()
    def draw(self):
        return workflow.uuid4()

    @workflow.entrypoint
    async def run(self):
        await workflow.wait_condition(lambda: self.approver)
        await workflow.sleep(60)
        return self.approver


def test_queries_see_the_state_and_leave_no_event():
    steps = [{"query": "who"}, {"signal": "approve", "input": {"by": "ops"}}, {"query": "who"}]
    engine = Engine(scenario=load_scenario({"steps": steps}))
    assert engine.run(Approval) == "ops"
    assert engine.script.answers == {1: None, 3: "ops"}
    assert [event.step for event in engine.journal.events if event.step] == [2]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([], r"approval waits at .*test_runtime_engine\.py:\d+.*\{signal: approve\}"),
        ([{"query": "draw"}], "may not draw from the random stream"),
        ([{"signal": "aprove"}], "no signal 'aprove'; it has: approve"),
        ([{"signal": "approve"}], r"does not fit Approval\.approve: missing a required argument: 'by'"),
    ],
)
def test_mistakes_are_named(steps, message):
    with pytest.raises(EngineError, match=message):
        run(Approval, steps=steps)


def test_the_api_raises_outside_a_workflow():
    assert not workflow.in_workflow()
    with pytest.raises(EngineError, match="not in a workflow"):
        workflow.now()


@pytest.mark.parametrize(("wait", "echoes"), [(True, 0), (False, 1)])
def test_a_child_ends_with_its_parent_unless_detached(wait, echoes):
    @define
    async def grandchild(self):
        await workflow.sleep(10)
        await echo("late")

    @define
    async def child(self):
        await asyncio.wait([asyncio.create_task(workflow.execute_workflow(grandchild, wait=wait))], timeout=1)

    @define
    async def parent(self):
        await workflow.execute_workflow(child)
        await workflow.sleep(60)

    journal = Journal()
    run(parent, journal=journal)
    assert types(journal).count("ACTIVITY_TASK_COMPLETED") == echoes


def test_a_history_holds_51200_events():
    @define
    async def endless(self):
        while True:
            await workflow.sleep(1)

    journal = Journal()
    with pytest.raises(errors.LimitExceeded, match="51,200 events: the workflow never ends"):
        run(endless, journal=journal)
    assert len(journal.events) == MAX_EVENTS == 51_200


def test_a_history_holds_50_megabytes():
    @define
    async def heavy(self):
        while True:
            await echo("x" * 2**20)

    journal = Journal()
    with pytest.raises(errors.LimitExceeded, match="50 MB"):
        run(heavy, journal=journal)
    assert 49 * 2**20 < journal.histories[1].sizes[-1] <= 50 * 2**20


def test_continue_as_new_starts_a_fresh_history_when_suggested():
    @define
    async def counts(self, done: int = 0) -> int:
        while done < 2000:
            if workflow.should_continue_as_new():
                workflow.continue_as_new({"done": done})
            await workflow.sleep(1)
            done += 1
        return done

    journal = Journal()
    assert run(counts, journal=journal) == 2000
    first, second = journal.histories.values()
    assert first.events[-1].type == "WORKFLOW_EXECUTION_CONTINUED_AS_NEW"
    assert 4096 < len(first.events) < 4104
    assert first.started.seed != second.started.seed


def test_clean_up_runs_before_the_next_run_starts():
    @define
    async def twice(self, again: bool = True):
        try:
            if again:
                workflow.continue_as_new({"again": False})
        finally:
            await echo("clean up")

    journal = Journal()
    run(twice, journal=journal)
    assert [event.run for event in journal.events if event.type == "ACTIVITY_TASK_COMPLETED"] == [1, 2]


def test_continuing_for_ever_is_stopped():
    @define
    async def again(self):
        workflow.continue_as_new()

    with pytest.raises(errors.LimitExceeded, match="has not ended after 2,001 runs"):
        run(again)


@pytest.mark.parametrize("spins_through_the_loop", [False, True])
def test_code_that_never_yields_times_out(spins_through_the_loop):
    @define
    async def spins(self):
        while True:
            if spins_through_the_loop:
                await asyncio.sleep(0)

    journal = Journal()
    with pytest.raises(errors.TaskTimedOut, match=r"spins did not yield for 0\.1 s"):
        run(spins, journal=journal, task_timeout=0.1)
    assert types(journal)[-1] == "WORKFLOW_TASK_TIMED_OUT"


def test_the_engine_imports_neither_the_checker_nor_a_driver():
    files = [path for path in Path(errors.__file__).parent.glob("*.py") if path.name != "testing.py"]
    imports = [
        line for path in files for line in re.findall(r"^ *(?:from|import) [^#\n]*", path.read_text(), re.MULTILINE)
    ]
    assert any("events" in line for line in imports)
    assert [line for line in imports if re.search(r"\b(determinism_replay|temporalio)\b", line)] == []
