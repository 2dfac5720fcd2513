"""A worker's job on the reference engine: record a run, or replay histories."""

from functools import partial
from types import ModuleType

import msgspec

from determinism_runtime import faces
from determinism_runtime.checker.jobs import Difference, Job, Outcome
from determinism_runtime.checker.loader import find_classes
from determinism_runtime.definitions import find_workflow
from determinism_runtime.engine import Engine
from determinism_runtime.errors import EngineError, ReadOnlyError, describe
from determinism_runtime.events import Failure
from determinism_runtime.history import History, Journal
from determinism_runtime.instance import Instance, current, in_workflow
from determinism_runtime.replay import Replay, replay

_PROBED_EVENTS = 200

prepare = faces.install


def workflow_time() -> float | None:
    return current().time() if in_workflow() else None


def perform(job: Job, module: ModuleType, outcome: Outcome) -> None:
    classes = find_classes(module, job.class_name, lambda cls: getattr(vars(cls).get("_workflow"), "name", None))
    if job.histories:
        for name, data in job.histories.items():
            _replay_journal(job, name, Journal.parse(data, name), classes, outcome)
        return
    own = [cls for cls in classes if cls.__module__ == classes[0].__module__]
    if len(own) > 1:
        names = ", ".join(cls.__name__ for cls in own)
        raise EngineError(f"{job.path} has several workflows ({names}): choose one, as FILE:{own[0].__name__}")
    _record(job, own[0], outcome)


def _record(job: Job, workflow: type, outcome: Outcome) -> None:
    outcome.workflows.append(find_workflow(workflow).name)
    engine = Engine(
        scenario=job.scenario, run_activities=job.run_activities, after_task=partial(_probe_queries, outcome)
    )
    try:
        engine.run_to_end(workflow)
        if engine.ending:
            outcome.notes.append(f"In the recorded run, {engine.ending}.")
    finally:
        outcome.recording = engine.journal.dump(portable=False)
    for number, answer in engine.answers.items():
        if isinstance(answer, Failure):
            outcome.notes.append(f"The update of step {number} was rejected: {answer.message}")
    if engine.steps_done < len(job.scenario.steps):
        outcome.notes.append(f"The run ended before step {engine.steps_done + 1} was due: lower its `after`.")


def _probe_queries(outcome: Outcome, instance: Instance) -> None:
    """Anyone may query a live run at any time, and no replay repeats it. One that fails changes nothing."""
    if instance.position < _PROBED_EVENTS:
        for name in instance.definition.names("query"):
            try:
                instance.ask(instance.definition.handler("query", name).function, [])
            except Exception as error:  # It may need arguments, or state that comes later.
                note = f"The query {name} fails: {describe(error)}"
                if isinstance(error, ReadOnlyError) and note not in outcome.notes:
                    outcome.notes.append(note)
            if instance.error:
                raise instance.error


def _replay_journal(job: Job, name: str, journal: Journal, classes: list[type], outcome: Outcome) -> None:
    if not journal.events:
        raise EngineError(f"{name} holds no event")
    if journal.torn:
        outcome.notes.append(f"The last line of {name} is torn, and was left out.")
    outcome.workflows.append(workflow := journal.events[0].name)
    if job.class_name and find_workflow(classes[0]).name != workflow:
        raise EngineError(f"{name} is a history of {workflow}, not of {job.class_name}")
    histories = list(journal.histories.values())
    if job.world.warm:
        # A warm worker has served another run, which fills caches with its values, and then this one.
        for history in (*map(_of_another_run, histories), *histories):
            _replay(history, job)
    found = []
    for history in histories:
        result = _replay(history, job)
        index = result.drifted_at if result.diverged_at is None else result.diverged_at
        if index is not None:
            difference = Difference(name, history.started.name, "drifted" if result.diverged_at is None else "diverged")
            difference.index, difference.recorded, difference.replayed = index, result.recorded, result.replayed
            difference.error = str(result.error) if result.error else None
            found.append(difference)
    outcome.differences += sorted(found, key=lambda difference: difference.verdict != "diverged")[:1]


def _replay(history: History, job: Job) -> Replay:
    instance = Instance(history, job.scenario.task_timeout)  # type: ignore[abstract]
    try:
        return replay(instance)
    finally:
        instance.evict()


def _of_another_run(history: History) -> History:
    other = History()
    other.sizes = history.sizes
    other.events = [msgspec.structs.replace(event, time=event.time - 60_000) for event in history.events]
    other.started.seed += 1
    return other
