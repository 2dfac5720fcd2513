"""Reads jobs on standard input, and for each forks a worker that answers on standard output."""

import faulthandler
import gc
import os
import signal
import sys
from contextlib import suppress
from typing import BinaryIO, NoReturn

import msgspec

from determinism_replay.checker.jobs import FORKS, Effect, JobOutcome, WorkerJob
from determinism_replay.checker.work import prepare, work
from determinism_replay.containment.confinement import Confinement, Policy
from determinism_runtime import watchdog
from determinism_runtime.errors import SandboxRefusal, SdkUnusable, describe
from determinism_runtime.worker import Worker


def answer(
    job: WorkerJob, kind: type[Worker] | SdkUnusable, confinement: Confinement | None, answers: BinaryIO
) -> NoReturn:
    outcome = JobOutcome()
    try:
        if isinstance(kind, SdkUnusable):
            raise kind
        work(job, kind, confinement, outcome)
    except SdkUnusable as error:
        outcome.sdk_unusable = str(error)
    except Exception as error:
        outcome.error = describe(error)
        if isinstance(error, SandboxRefusal):
            outcome.effects.append(Effect.of(error))
    answers.write(msgspec.json.encode(outcome))
    answers.flush()
    if not job.may_act:
        os._exit(0)  # The user's threads and exit handlers must neither act nor keep the process alive.
    # Allowed effects may still wait in a buffer, a thread or an exit handler. An ordinary exit completes them.
    if confinement:
        confinement.set_policies(Policy.PASS, Policy.PASS)
    faulthandler.dump_traceback_later(job.scenario.task_timeout, exit=True, file=2)
    sys.exit(0)


def _disconnect_earlier_descriptors() -> None:
    """A start-up hook such as `sitecustomize` may have opened a log or a connection before any guard was there."""
    if sys.platform == "win32":
        return
    import fcntl

    with open(os.devnull, "wb") as null:
        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):  # That of the listing itself is closed by now.
                if descriptor > 2 and fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_WRONLY | os.O_RDWR):
                    os.dup2(null.fileno(), descriptor)


def main() -> None:
    _disconnect_earlier_descriptors()
    # What the user's code reads and prints must not mix with jobs and answers.
    jobs = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb", closefd=False)  # Its end tells the checker that the process is gone.
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    watchdog.may_kill_process = True
    kind: type[Worker] | SdkUnusable
    gc.disable()  # Importing an SDK makes many objects and no garbage.
    try:
        kind = prepare(sys.argv[1])
    except SdkUnusable as error:
        kind = error
    gc.freeze()
    gc.enable()
    sys.dont_write_bytecode = True  # Nothing is left in the user's folders.
    confinement = None
    with suppress(OSError):
        confinement = Confinement() if FORKS else None
    for line in jobs:
        job = msgspec.json.decode(line, type=WorkerJob)
        if not (FORKS and (worker := os.fork())):
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            answer(job, kind, confinement, answers)
        answers.write(b"\n%d\n" % _wait_for(worker, job.scratch, confinement))
        answers.flush()


def _wait_for(worker: int, scratch: str, confinement: Confinement | None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if confinement:
            confinement.supervise(worker, scratch)
        return os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    except KeyboardInterrupt:
        os.kill(worker, signal.SIGKILL)
        raise


if __name__ == "__main__":
    main()
