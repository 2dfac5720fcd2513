"""One job, in a process of its own: enter a world, load the user's code under guard, then record or replay."""

import inspect
import os
import random
import sys
from pathlib import Path
from types import ModuleType

from determinism_replay import imitation, lines
from determinism_replay.checker import worlds
from determinism_replay.checker.classes import WorkflowClasses
from determinism_replay.checker.clock import Clock
from determinism_replay.checker.jobs import JobOutcome, WorkerJob
from determinism_replay.checker.loader import import_file, import_object
from determinism_replay.checker.recording import Recorder
from determinism_replay.checker.replaying import replay_all
from determinism_replay.containment.confinement import Confinement
from determinism_replay.containment.guard import Guard
from determinism_runtime import watchdog
from determinism_runtime.errors import EngineError, SdkUnusable, describe
from determinism_runtime.history import History
from determinism_runtime.instance import WorkflowInstance
from determinism_runtime.replay import Run
from determinism_runtime.worker import Worker

_IMPORT_SECONDS = 60


class _TracedWorker(Worker):
    def start(self, history: History, task_timeout: float) -> Run:
        run = WorkflowInstance(history, task_timeout)  # type: ignore[abstract]
        run.run_task, run.ask = lines.traced()(run.run_task), lines.traced()(run.ask)  # type: ignore[method-assign]
        return run


def prepare(engine: str) -> type[Worker]:
    """What all jobs of a process share, done once before it forks."""
    if engine == "reference":
        imitation.install()
        return _TracedWorker
    try:
        from determinism_replay.sdk import worker

        worker.prepare(with_mistral=engine == "mistral")
    except Exception as error:
        raise SdkUnusable(f"the installed SDK cannot be driven: {describe(error)}") from None
    return worker.SdkWorker


def work(job: WorkerJob, kind: type[Worker], confinement: Confinement | None, outcome: JobOutcome) -> None:
    os.chdir(job.folder)
    if job.is_first:  # The guard adds those that are loaded from here on.
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        outcome.sources = {path for path in files if path and path.endswith(".py")}
    worlds.enter(job.world, job.variables)
    guard = Guard(job, outcome, lambda: kind.workflow_time() is not None, confinement)
    clock = Clock(guard, kind.workflow_time, job.start, job.world.clock_shift_hours)
    clock.install()
    guard.install()
    outcome.imported = True
    with guard.watching():
        module, worker = _load(job, kind, guard)
        found = WorkflowClasses(module, worker.name_of)
        classes = found.choose(job.class_name)
        if job.only_own:
            classes = [cls for cls in classes if cls not in found.interfaces]
        own = [cls for cls in classes if cls.__module__ == classes[0].__module__]
        outcome.classes = {cls.__name__: worker.register(cls) for cls in reversed(classes)}
        outcome.own_classes = [cls.__name__ for cls in own if cls.__module__ == module.__name__]
        for cls in found.behind_interfaces(classes):
            worker.register(cls)
        outcome.workflow_files = set(map(inspect.getfile, own))
        outcome.sdk, outcome.loaded = worker.sdk, True
        at_start = random.getstate(), clock.now_ns

        def reset() -> None:
            random.setstate(at_start[0])
            clock.now_ns = at_start[1]

        if job.histories:
            replay_all(job, worker, outcome, reset)
            own = list(filter(None, map(worker.workflow, outcome.workflows.values())))
        elif job.records and len(own) == 1 and (outcome.own_classes or not job.only_own):
            outcome.workflows[""] = worker.register(own[0])
            Recorder(job, worker, own[0], outcome, reset).record()
        else:
            outcome.own_classes = outcome.own_classes if job.only_own else [cls.__name__ for cls in own]
        if job.is_first:
            outcome.lines = {f"{path}:{row}": (path, row) in lines.ran for path, row in sorted(lines.of_workflows(own))}


def _load(job: WorkerJob, kind: type[Worker], guard: Guard) -> tuple[ModuleType, Worker]:
    name = job.path
    try:
        with guard.loading(), watchdog.limit(max(_IMPORT_SECONDS, job.scenario.task_timeout)):
            module = import_file(Path(job.path), job.import_path)
            if kind is _TracedWorker:
                return module, kind()
            if any(isinstance(each, type) and Worker.name_of(each) for each in vars(module).values()):
                raise SdkUnusable("")
            parts = [import_object(name := each, job.import_path) for each in job.parts]
            return module, kind(parts, guard.loading)  # type: ignore[call-arg]
    except SdkUnusable:
        raise
    except BaseException as error:  # Also `sys.exit()` at import, and the watchdog.
        if isinstance(error, ImportError) and (error.name or "").startswith("mistralai") and job.engine == "temporal":
            raise SdkUnusable("") from None
        raise EngineError(f"cannot load {name}: {describe(error)}{guard.refused_at_import}") from None
