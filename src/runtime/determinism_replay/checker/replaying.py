"""Replays histories in a worker process: the checker's own, and those that a server exported."""

from collections.abc import Callable
from typing import Any, Literal

import msgspec

from determinism_replay.checker.jobs import Difference, JobOutcome, WorkerJob, is_exported
from determinism_runtime.errors import EngineError
from determinism_runtime.history import History, Journal
from determinism_runtime.replay import Replay, replay
from determinism_runtime.worker import Worker


def replay_all(job: WorkerJob, worker: Worker, outcome: JobOutcome, reset: Callable[[], None]) -> None:
    """Replays the job's histories. `reset` puts the clock and the random state back before each."""
    exports = {name: data for name, data in job.histories.items() if is_exported(data)}
    for name, data in job.histories.items():
        if name not in exports:
            reset()
            _replay_journal(job, worker, name, Journal.parse(data, name), outcome)
    if exports:
        _replay_exports(job, worker, exports, outcome, reset)


def _replay_journal(job: WorkerJob, worker: Worker, name: str, journal: Journal, outcome: JobOutcome) -> None:
    def replayed(history: History) -> Replay:
        run = worker.start(history, job.scenario.task_timeout)
        try:
            return replay(run)
        finally:
            run.evict()

    if journal.torn:
        outcome.notes.append(f"The last line of {name} is torn, and was left out.")
    _note_workflow(job, worker, name, journal.events[0].name, outcome)
    histories = list(journal.histories.values())
    if job.world.warm:
        # A warm worker has served another run, which fills caches with its values, and then this one.
        for history in (*map(_of_another_run, histories), *histories):
            replayed(history)
    found = [_difference(name, history.started.name, replayed(history)) for history in histories]
    outcome.differences += sorted(filter(None, found), key=lambda difference: difference.verdict)[:1]


def _replay_exports(
    job: WorkerJob, worker: Any, exports: dict[str, bytes], outcome: JobOutcome, reset: Callable[[], None]
) -> None:
    from determinism_replay.sdk import exported

    histories = [(name, exported.parse(name, data)) for name, data in exports.items()]
    for name, history in histories:
        _note_workflow(job, worker, name, exported.workflow_of(history), outcome)
    replayer = exported.ExportReplayer(worker, job.scenario.task_timeout, has_parts=bool(job.parts))
    if job.world.warm:
        replayer.replay(histories, reset)
    results = replayer.replay(histories, (lambda: None) if job.world.warm else reset)
    for name, result in zip(exports, results, strict=True):
        outcome.differences += filter(None, [_difference(name, outcome.workflows[name], result)])


def _note_workflow(job: WorkerJob, worker: Worker, history: str, workflow: str, outcome: JobOutcome) -> None:
    outcome.workflows[history] = workflow
    offered = outcome.classes.values()
    if workflow not in offered and (job.class_name or not worker.workflow(workflow)):
        raise EngineError(f"{history} is a history of {workflow}, and {job.path} offers only {', '.join(offered)}")


def _difference(history: str, workflow: str, result: Replay) -> Difference | None:
    index = result.drifted_at if result.diverged_at is None else result.diverged_at
    if index is None:
        return None
    verdict: Literal["drifted", "diverged"] = "drifted" if result.diverged_at is None else "diverged"
    error = str(result.error) if result.error else None
    return Difference(history, workflow, verdict, index, result.recorded, result.replayed, error)


def _of_another_run(history: History) -> History:
    other = History()
    other.sizes = history.sizes
    other.events = [msgspec.structs.replace(event, time=event.time - 60_000) for event in history.events]
    other.started.seed += 1
    return other
