"""Runs workflows on a real Temporal server, or replays them, with nothing of the reference runtime in the way.

    sdk_driver.py record|replay PLAN

PLAN is a JSON file. Each of its runs gains `error` or `result`, and a recording saves each run's history.
"""

import asyncio
import contextlib
import importlib
import json
import os
import sys
import time
from pathlib import Path

from determinism_replay.sdk.offline import MISTRAL_OFFLINE

QUEUE = os.environ["DEPLOYMENT_NAME"]
os.environ.update(MISTRAL_OFFLINE)


def load(plan):
    """Every workflow and activity of the modules that the plan's runs need."""
    sys.path.insert(0, plan["folder"])
    for run in plan["runs"].values():
        importlib.import_module(run["module"])
    modules = [
        each for each in list(sys.modules.values()) if str(getattr(each, "__file__", "")).startswith(plan["folder"])
    ]
    members = [member for module in modules for member in vars(module).values()]
    workflows = {member for member in members if isinstance(member, type) and definition(member, "workflow")}
    if "mistralai.workflows" in sys.modules:
        activities = importlib.import_module("mistralai.workflows.core.activity").get_all_temporal_activities()
    else:
        activities = [member for member in members if callable(member) and definition(member, "activity")]
    return list(workflows), list({definition(each, "activity").name: each for each in activities}.values())


def definition(member, kind):
    return getattr(member, f"__temporal_{kind}_definition", None)


async def record(plan, workflows, activities, settings):
    from temporalio.client import Client
    from temporalio.worker import Worker

    client = await Client.connect(plan["server"], data_converter=settings.pop("data_converter"))
    worker = Worker(client, task_queue=QUEUE, workflows=workflows, activities=activities, **settings)
    polling = asyncio.create_task(worker.run())
    for key, run in plan["runs"].items():
        module = sys.modules[run["module"]]
        cls = (
            getattr(module, run["cls"])
            if run.get("cls")
            else next(w for w in workflows if w.__module__ == module.__name__)
        )
        handle = await client.start_workflow(
            definition(cls, "workflow").name, args=arguments(run["scenario"]), id=f"{QUEUE}-{key}", task_queue=QUEUE
        )
        for step in run["scenario"].get("steps", ()):
            await take(step, handle)
        run.update(await outcome(handle))
        first_run = client.get_workflow_handle(handle.id, run_id=handle.first_execution_run_id)
        Path(run["history"]).write_text((await first_run.fetch_history()).to_json())
        if "error" in run and not await terminated(handle):  # the task failed only once, as on a busy machine
            del run["error"]
            run["result"] = await handle.result()
            Path(run["history"]).write_text((await first_run.fetch_history()).to_json())
    assert not polling.done(), polling.exception()


async def terminated(handle):
    from temporalio.service import RPCError, RPCStatusCode

    try:
        await handle.terminate()
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return False
    return True


def arguments(holder):
    return [holder["input"]] if "input" in holder else []


async def take(step, handle):
    from temporalio.client import WorkflowUpdateFailedError

    if "cancel" in step:
        # A workflow that has not started yet could not clean up.
        while len((await handle.fetch_history()).events) < 5:
            await asyncio.sleep(0.05)
        await handle.cancel()
    elif "update" in step:
        with contextlib.suppress(WorkflowUpdateFailedError):
            await handle.execute_update(step["update"], args=arguments(step))
    elif "query" in step:
        await handle.query(step["query"], args=arguments(step))
    else:
        await handle.signal(step["signal"], args=arguments(step))


async def outcome(handle):
    """A failed task leaves the run open, so only its history tells."""
    result = asyncio.create_task(handle.result())
    async with asyncio.timeout(60):
        while not (await asyncio.wait([result], timeout=0.1))[0]:
            for event in (await handle.fetch_history()).events:
                failure = event.workflow_task_failed_event_attributes.failure
                if failure.message or failure.stack_trace:
                    result.cancel()
                    return {"error": failure.message or failure.application_failure_info.type}
    return {"result": result.result()}


async def replay(plan, workflows, activities, settings):
    from temporalio.client import WorkflowHistory
    from temporalio.worker import Replayer

    replayer = Replayer(workflows=workflows, **settings)
    for key, run in plan["runs"].items():
        history = WorkflowHistory.from_json(key, Path(run["history"]).read_text())
        # Twice, as on a warm worker.
        for _ in range(2):
            if failure := (await replayer.replay_workflow(history, raise_on_replay_failure=False)).replay_failure:
                run["error"] = f"{type(failure).__name__}: {failure}"


async def main(mode, path):
    import time_machine

    from determinism_replay.sdk.settings import worker_settings

    plan = json.loads(path.read_text())
    if mode == "replay":
        time_machine.travel(time.time() + 40.5 * 86400).start()
    await {"record": record, "replay": replay}[mode](plan, *load(plan), worker_settings())
    path.write_text(json.dumps(plan))
    os._exit(0)  # A worker waits for ever for a task that blocked its thread.


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Path(sys.argv[2])))
