"""What the imitation of the SDKs is given, it honours or refuses by name."""

import subprocess
import sys

import pytest
from runtime_support import check, write_temporal

from determinism_runtime import EngineError, Journal

CHILD = """
    @workflow.defn
    class Child:
        @workflow.signal
        def tell(self, word: float = 0) -> None: ...
        @workflow.run
        async def run(self, seconds: float = 1) -> float:
            await workflow.sleep(60)
            return seconds
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def imitated(folder, body, **options):
    return check(write_temporal(folder, body, CHILD), "Flow", engine="reference", **options)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("await workflow.execute_activity(record, arg=time.time(), **LIMIT)", "drifted"),
        ("await workflow.execute_child_workflow(Child.run, arg=time.time())", "drifted"),
        ("await (await workflow.start_child_workflow(Child.run)).signal(Child.tell, arg=time.time())", "drifted"),
        ("workflow.continue_as_new(arg=time.time(), workflow=Child.run)", "drifted"),
        ("await workflow.execute_activity(record, activity_id=str(time.time()), **LIMIT)", "diverged"),
    ],
)
def test_a_keyword_reaches_the_history(body, verdict, folder):
    assert imitated(folder, body).verdict == verdict


def test_other_spellings_and_options_are_honoured(folder):
    body = """
        await workflow.wait_condition(fn=lambda: True, timeout_summary="soon")
        await workflow.sleep(1, event_groups=["pause"])
        await workflow.execute_activity(record, task_queue="other", retry_policy=None, **LIMIT,
                                        cancellation_type=workflow.ActivityCancellationType.TRY_CANCEL)
        workflow.logger.base_logger.info("late")
        seen = [exceptions.ApplicationError("").next_retry_delay]
        try:
            await workflow.execute_child_workflow(Child.run, execution_timeout=timedelta(seconds=5))
        except exceptions.ChildWorkflowError as error:
            seen.append(isinstance(error.cause, exceptions.TimeoutError))
        try:
            await workflow.sleep(-1)
        except RuntimeError:
            return [*seen, "negative"]
    """
    assert imitated(folder, body, save_history="run").verdict == "deterministic"
    assert Journal.open("run").events[-1].payload == [None, True, "negative"]


@pytest.mark.parametrize(
    ("body", "lacked"),
    [
        ("await workflow.execute_child_workflow(Child.run, cron_schedule='@daily')", r"\(cron_schedule=\.\.\.\)"),
        ("workflow.continue_as_new(backoff_start_interval=timedelta(1))", r"\(backoff_start_interval="),
        ("for _ in 'ab': await workflow.start_child_workflow(Child.run, id='one')\nawait asyncio.sleep(9)", "in use"),
        ("(await workflow.start_child_workflow(Child.run)).first_execution_run_id", "first_execution_run_id"),
        ("try: exceptions.ActivityError().activity_id\nexcept Exception: pass", r"ActivityError\.activity_id"),
    ],
)
def test_the_rest_is_refused_and_not_blamed_on_the_workflow(body, lacked, folder):
    with pytest.raises(EngineError, match=f"^the reference runtime lacks .*{lacked}"):
        imitated(folder, body)


def test_each_attribute_of_the_real_errors_is_there_or_refused():
    script = """
import sys
if sys.argv[1] == "imitation":
    from determinism_replay import imitation
    imitation.install()
from temporalio import exceptions
for name in "ApplicationError ActivityError ChildWorkflowError CancelledError TimeoutError".split():
    cls = getattr(exceptions, name)
    print(*(f"{name}.{each}" for each in dir(cls("") if sys.argv[1] == "imitation" else cls) if each[0] != "_"))
"""
    real, ours = (
        set(subprocess.check_output([sys.executable, "-c", script, kind]).split()) for kind in ("", "imitation")
    )
    assert b"TimeoutError.type" in real
    assert real - ours == set()
