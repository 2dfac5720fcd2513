"""A process that reads jobs on standard input. For each it forks a worker, which enters a world and answers."""

import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, NoReturn

import msgspec

from determinism_runtime import watchdog
from determinism_runtime.checker import worlds
from determinism_runtime.checker.clock import Clock
from determinism_runtime.checker.confinement import Confinement
from determinism_runtime.checker.guard import Guard
from determinism_runtime.checker.jobs import FORKS, Job, Outcome
from determinism_runtime.checker.loader import import_file
from determinism_runtime.errors import EngineError, describe

_IMPORT_SECONDS = 60


def work(job: Job, engine: ModuleType, confinement: Confinement | None, outcome: Outcome) -> None:
    os.chdir(job.folder)
    worlds.enter(job.world, job.variables)
    engine.prepare()
    guard = Guard(job, outcome, lambda: engine.workflow_time() is not None, confinement)
    Clock(guard, engine.workflow_time, job.start, job.world.clock_shift_hours).install()
    guard.install()
    with guard.watching():
        try:
            with guard.loading(), watchdog.limit(max(_IMPORT_SECONDS, job.scenario.task_timeout)):
                module = import_file(Path(job.path), job.import_path)
        except BaseException as error:  # Also `sys.exit()` at import, and the watchdog.
            raise EngineError(f"cannot load {job.path}: {describe(error)}{guard.refused_at_import}") from None
        outcome.loaded = True
        engine.perform(job, module, outcome)


def answer(job: Job, engine: ModuleType, confinement: Confinement | None, answers: BinaryIO) -> NoReturn:
    outcome = Outcome()
    try:
        work(job, engine, confinement, outcome)
    except Exception as error:
        outcome.error = describe(error)
    answers.write(msgspec.json.encode(outcome))
    answers.flush()
    # A thread or exit handler of the user's code must not keep the process alive.
    os._exit(0)


def main() -> None:
    # What the user's code reads and prints must not mix with jobs and answers.
    jobs, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    watchdog.may_kill_process = True
    engine = import_module("determinism_runtime.checker." + ("sdk" if sys.argv[1] == "temporal" else "reference"))
    sys.dont_write_bytecode = True  # Nothing is left in the user's folders.
    confinement = None
    with suppress(OSError):
        confinement = Confinement() if FORKS else None
    for line in jobs:
        job = msgspec.json.decode(line, type=Job)
        if not (FORKS and (worker := os.fork())):
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            answer(job, engine, confinement, answers)
        answers.write(b"\n%d\n" % _wait_for(worker, confinement))
        answers.flush()


def _wait_for(worker: int, confinement: Confinement | None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if confinement:
            confinement.supervise(worker)
        return os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    except KeyboardInterrupt:
        os.kill(worker, signal.SIGKILL)
        raise


if __name__ == "__main__":
    main()
