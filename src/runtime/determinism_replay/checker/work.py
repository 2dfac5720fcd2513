"""Does one job in a process of its own: enters a world, loads the user's code under guard, then records or replays."""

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
    """Does the set-up that all jobs of a process share, once before it forks."""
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
        workflows = _register_workflows(job, module, worker, outcome)
        outcome.workflow_files = set(map(inspect.getfile, workflows))
        outcome.sdk = worker.sdk
        outcome.loaded = True
        random_state = random.getstate()
        start_ns = clock.now_ns

        def reset() -> None:
            random.setstate(random_state)
            clock.now_ns = start_ns

        if job.histories:
            replay_all(job, worker, outcome, reset)
            workflows = list(filter(None, map(worker.workflow, outcome.workflows.values())))
        elif job.records and len(workflows) == 1:
            outcome.workflows[""] = worker.register(workflows[0])
            Recorder(job, worker, workflows[0], outcome, reset).record()
        if job.is_first:
            all_lines = sorted(lines.of_workflows(workflows))
            outcome.lines = {f"{path}:{row}": (path, row) in lines.ran for path, row in all_lines}


def _register_workflows(job: WorkerJob, module: ModuleType, worker: Worker, outcome: JobOutcome) -> list[type]:
    """Has the worker serve the module's workflows, and returns those that could be recorded."""
    found = WorkflowClasses(module, worker.name_of)
    offered = found.choose(job.class_name)
    if job.is_one_of_many:
        offered = [cls for cls in offered if cls not in found.interfaces]
    outcome.classes = {cls.__name__: worker.register(cls) for cls in reversed(offered)}
    for cls in found.behind_interfaces(offered):
        worker.register(cls)
    candidates = found.candidates(offered, skip_imported=job.is_one_of_many)
    outcome.candidates = [cls.__name__ for cls in candidates]
    return candidates


def _load(job: WorkerJob, kind: type[Worker], guard: Guard) -> tuple[ModuleType, Worker]:
    name = job.path
    try:
        with guard.loading(), watchdog.limit(max(_IMPORT_SECONDS, job.scenario.task_timeout)):
            module = import_file(Path(job.path), job.import_path)
            if kind is _TracedWorker:
                return module, kind()
            if any(isinstance(each, type) and Worker.name_of(each) for each in vars(module).values()):
                raise SdkUnusable("")
            parts = []
            for name in job.parts:
                parts.append(import_object(name, job.import_path))
            return module, kind(parts, guard.loading)  # type: ignore[call-arg]
    except SdkUnusable:
        raise
    except BaseException as error:  # This includes `sys.exit()` at import, and the watchdog.
        if isinstance(error, ImportError) and (error.name or "").startswith("mistralai") and job.engine == "temporal":
            raise SdkUnusable("") from None
        raise EngineError(f"cannot load {name}: {describe(error)}{guard.refused_at_import}") from None
