"""Runs jobs in worker processes. A hash seed needs an interpreter of its own, which then serves many jobs."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from queue import LifoQueue
from typing import Self

import msgspec

from determinism_replay.checker.jobs import FORKS, JobOutcome, WorkerJob
from determinism_replay.checker.worlds import World
from determinism_runtime.errors import EngineError

_SERVERS_PER_SEED = 1 + (os.cpu_count() or 1) // 4


class ProcessPool:
    def __init__(self) -> None:
        self._idle: dict[tuple[str, int], LifoQueue[_Server]] = {}
        self._servers: list[_Server] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for server in self._servers:
            server.is_retired = True
            server.stop()

    def run(self, job: WorkerJob) -> JobOutcome:
        fresh: LifoQueue[_Server] = LifoQueue()
        idle = self._idle.setdefault((job.engine, job.world.hash_seed), fresh)
        if idle is fresh:
            for _ in range(_SERVERS_PER_SEED):
                self._servers.append(server := _Server())
                idle.put(server)
        server = idle.get()
        try:
            with tempfile.TemporaryDirectory(prefix="replay-") as own:
                empty, scratch = (os.path.realpath(tempfile.mkdtemp(dir=own)) for _ in range(2))
                folder = empty if job.world.other_folder else os.getcwd()
                return server.run(msgspec.structs.replace(job, folder=folder, scratch=scratch))
        finally:
            idle.put(server)


class _Server:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self.is_retired = False

    def run(self, job: WorkerJob) -> JobOutcome:
        if self.is_retired:
            raise EngineError("the check was interrupted")
        process = self._process or self._start(job.engine, job.world)
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(msgspec.json.encode(job) + b"\n")
            process.stdin.flush()
        answer = process.stdout.readline()
        status = process.stdout.readline()
        try:
            exit_code = int(status) if status else process.wait()
            if not answer.strip() or (exit_code and not job.may_act):
                raise EngineError(self._why_it_died(exit_code))
            outcome = msgspec.json.decode(answer, type=JobOutcome)
            if exit_code:
                outcome.notes.append("A thread or an exit handler did not finish, so some effects may be missing.")
            return outcome
        finally:
            self._errors.truncate(0)
            if not status:
                self.stop()

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.terminate()
            with suppress(BrokenPipeError), process, self._errors:
                pass

    def _start(self, engine: str, world: World) -> subprocess.Popen[bytes]:
        zone = {"TZ": world.time_zone} if world.time_zone and not FORKS else {}
        self._errors = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "determinism_replay.checker.server", engine],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env={**os.environ, "PYTHONHASHSEED": str(world.hash_seed), **zone},
        )
        return self._process

    def _why_it_died(self, status: int) -> str:
        if -status == getattr(signal, "SIGPROF", None):
            return "the workflow did not yield and could not be interrupted, so its process was ended"
        self._errors.seek(0)
        last_words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"the process that ran the workflow ended with status {status}. {last_words}".strip()
