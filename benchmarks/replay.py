"""Times the replay checker, and prints ratios from one run on one machine: python benchmarks/replay.py

It needs temporalio. Where mistralai-workflows is installed too, that is timed as well.
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from determinism_replay.sdk.offline import MISTRAL_OFFLINE
from determinism_runtime import Engine, Journal, activity, load_scenario, workflow
from determinism_runtime.errors import LimitExceeded
from determinism_runtime.instance import WorkflowInstance
from determinism_runtime.replay import replay

ROUNDS = 7
FOLDER_SIZE = 20
SMALL_WORKFLOW = """\
from datetime import timedelta
from {sdk} import activity, workflow
@{activity}
async def price(dish: str) -> int: ...
@{define}(name="order{number}")
class Order:
    @{entrypoint}
    async def run(self, dish: str) -> int:
        cents = await {call}
        if cents > 500:
            await workflow.sleep(60)
        return cents
"""
SPELLINGS = {
    "temporalio": {
        "activity": "activity.defn",
        "define": "workflow.defn",
        "entrypoint": "workflow.run",
        "call": "workflow.execute_activity(price, dish, start_to_close_timeout=timedelta(minutes=1))",
    },
    "mistralai.workflows": {
        "activity": "activity()",
        "define": "workflow.define",
        "entrypoint": "workflow.entrypoint",
        "call": "price(dish)",
    },
}


@activity()
async def poll(cursor: int) -> int:
    raise NotImplementedError


@workflow.define(name="poller")
class Poller:
    @workflow.entrypoint
    async def run(self) -> None:
        cursor = 0
        while True:
            cursor += await poll(cursor)
            await workflow.sleep(workflow.random().randint(1, 60))


def read_and_replay(data: bytes) -> None:
    instance = WorkflowInstance(Journal.parse(data, "benchmark").histories[1], task_timeout=10)
    result = replay(instance)
    instance.evict()
    if (result.diverged_at, result.drifted_at) != (None, None) or not result.replayed:
        raise SystemExit("the replay did not agree with its recording")


def python(*arguments: str | Path) -> Callable[[], None]:
    def run() -> None:
        result = subprocess.run([sys.executable, *arguments], env=os.environ | MISTRAL_OFFLINE, capture_output=True)
        if result.returncode:
            raise SystemExit((result.stdout + result.stderr).decode())

    return run


def compare(jobs: dict[str, Callable[[], None]], rounds: int = ROUNDS) -> None:
    """Runs the jobs in turns, and prints the median wall time of each with its ratio to the first."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - started)
    medians = [statistics.median(each) for each in times.values()]
    for name, median in zip(jobs, medians, strict=True):
        print(f"{name:42} {median:7.3f} s {median / medians[0]:6.2f} x")


def compare_folder(sdk: str, engine: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"order{number}.py") for number in range(FOLDER_SIZE)]
        for number, file in enumerate(files):
            file.write_text(SMALL_WORKFLOW.format(sdk=sdk, number=number, **SPELLINGS[sdk]))
        command = ("-m", "determinism_lint", "replay", "--engine", engine)

        def one_by_one() -> None:
            for file in files:
                python(*command, file)()

        print(f"{sdk}, {'imitated' if engine == 'reference' else 'on the SDK'}:")
        compare({f"{FOLDER_SIZE} single runs": one_by_one, "their folder": python(*command, folder)}, rounds=1)


def main() -> None:
    engine = Engine(scenario=load_scenario({"activities": {"poll": {"returns": 1}}}))
    with suppress(LimitExceeded):
        engine.run(Poller)
    lines = engine.journal.dump().splitlines(keepends=True)
    short, full = b"".join(lines[: 1 + 5_120]), b"".join(lines)
    del engine
    compare(
        {
            "read and replay 5,120 events": lambda: read_and_replay(short),
            f"read and replay {len(lines) - 1:,} events": lambda: read_and_replay(full),
        }
    )
    compare_folder("temporalio", "reference")
    compare_folder("temporalio", "temporal")
    if importlib.util.find_spec("mistralai"):
        compare_folder("mistralai.workflows", "temporal")


if __name__ == "__main__":
    main()
