"""Two ratios, each from one run on one machine: python benchmarks/replay.py

The second needs mistralai-workflows in the same environment.
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from determinism_runtime import Engine, Journal, activity, load_scenario, workflow
from determinism_runtime.checker.offline import MISTRAL_OFFLINE
from determinism_runtime.errors import LimitExceeded
from determinism_runtime.instance import Instance
from determinism_runtime.replay import replay

ROUNDS = 7
EXAMPLE = Path(__file__).parents[1] / "examples/noon"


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
    instance = Instance(Journal.parse(data, "benchmark").histories[1], task_timeout=10)
    result = replay(instance)
    instance.evict()
    if (result.diverged_at, result.drifted_at) != (None, None) or not result.replayed:
        raise SystemExit("the replay did not agree with its recording")


def python(*arguments: str | Path, status: int = 0) -> Callable[[], None]:
    def run() -> None:
        result = subprocess.run([sys.executable, *arguments], env=os.environ | MISTRAL_OFFLINE, capture_output=True)
        if result.returncode != status:
            raise SystemExit(result.stderr.decode())

    return run


def compare(jobs: dict[str, Callable[[], None]]) -> None:
    """Median wall time of each job, taken in turns, and its ratio to the first."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - started)
    medians = [statistics.median(each) for each in times.values()]
    for name, median in zip(jobs, medians, strict=True):
        print(f"{name:42} {median:7.3f} s {median / medians[0]:6.2f} x")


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
    if not importlib.util.find_spec("mistralai"):
        raise SystemExit("install mistralai-workflows for the second comparison")
    check = ("-m", "determinism_lint", "replay", "--scenario", EXAMPLE / "scenario.yaml")
    compare(
        {
            "import mistralai.workflows": python("-c", "import mistralai.workflows"),
            "check a deterministic workflow": python(*check, EXAMPLE / "lunch_fixed.py"),
            "check and explain one that diverges": python(*check, EXAMPLE / "lunch.py", status=1),
        }
    )


if __name__ == "__main__":
    main()
