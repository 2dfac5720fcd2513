"""A process that enters one world and does one job. It reads the job on standard input and answers on its output."""

import os
import sys
from importlib import import_module
from pathlib import Path

import msgspec

from determinism_runtime import watchdog
from determinism_runtime.checker import worlds
from determinism_runtime.checker.clock import Clock
from determinism_runtime.checker.guard import Guard
from determinism_runtime.checker.jobs import Job, Outcome
from determinism_runtime.checker.loader import import_file
from determinism_runtime.errors import EngineError, describe

_IMPORT_SECONDS = 60


def work(job: Job, outcome: Outcome) -> None:
    engine = import_module("determinism_runtime.checker." + ("sdk" if job.engine == "temporal" else "reference"))
    worlds.enter(job.world, job.variables)
    engine.prepare()
    guard = Guard(outcome, lambda: engine.workflow_time() is not None, allow_effects=job.allow_effects)
    Clock(guard, engine.workflow_time, job.start, job.world.clock_shift_hours).install()
    guard.install()
    sys.dont_write_bytecode = True  # Nothing is left in the user's folders.
    try:
        with watchdog.limit(max(_IMPORT_SECONDS, job.scenario.task_timeout)):
            guard.loading = True
            module = import_file(Path(job.path), job.import_path)
    except BaseException as error:  # Also `sys.exit()` at import, and the watchdog.
        guard.loading = False
        raise EngineError(f"cannot load {job.path}: {describe(error)}") from None
    guard.loading = False
    outcome.loaded = True
    engine.perform(job, module, outcome)


def main() -> None:
    job = msgspec.json.decode(sys.stdin.buffer.read(), type=Job)
    # What the user's code prints must not mix with the answer.
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    watchdog.may_kill_process = True
    outcome = Outcome()
    try:
        work(job, outcome)
    except Exception as error:
        outcome.error = describe(error)
    answer.write(msgspec.json.encode(outcome))
    answer.flush()
    # A thread or exit handler of the user's code must not keep the process alive.
    os._exit(0)


if __name__ == "__main__":
    main()
