"""Checks one workflow, or the histories of one file: sends out the jobs, and turns their outcomes into a verdict."""

import os
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from determinism_replay.checker import engines, worlds
from determinism_replay.checker.jobs import RECORDED, Difference, Effect, EngineName, JobOutcome, Recording, WorkerJob
from determinism_replay.checker.processes import ProcessPool
from determinism_replay.checker.worlds import RECORDING, World
from determinism_replay.reporting.redaction import Redactor
from determinism_replay.reporting.report import ReplayReport
from determinism_runtime.errors import EngineError
from determinism_runtime.events import EventType
from determinism_runtime.history import Journal
from determinism_runtime.scenario import Scenario

_NOT_REPLAYED = "Nothing was replayed, so that each effect happened once."


class SeveralWorkflows(EngineError):
    """The file has several workflows, or none. `classes` maps each class's name to its workflow's name."""

    def __init__(self, path: str, classes: dict[str, str]) -> None:
        if classes:
            first = next(iter(classes))
            super().__init__(f"{path} has several workflows ({', '.join(classes)}): choose one, as FILE:{first}")
        else:
            super().__init__(f"{path} defines no workflow class at its top level")
        self.classes = classes


def check(
    path: str | Path,
    class_name: str | None = None,
    *,
    scenario: Scenario | None = None,
    explore: bool = True,
    run_activities: bool = False,
    allow_effects: bool = False,
    allow_native: bool = False,
    save_history: str | Path | None = None,
    histories: Sequence[str | Path] = (),
    engine: EngineName | None = None,
    use: Sequence[str] = (),
    pool: ProcessPool | None = None,
    purpose: Literal["check", "check among others", "list"] = "check",
) -> ReplayReport:
    """Checks one workflow. Raises `EngineError` if it cannot be loaded or recorded, and `OSError` for a file.

    Without `explore`, it makes up only what the scenario lacks for one run.
    """
    _validate(Path(path), save_history, histories)
    scenario = scenario or Scenario()
    start = scenario.start or datetime.fromtimestamp(int(time.time()), UTC)
    makes_up: Literal["nothing", "gaps", "paths"] = "paths"
    if run_activities or allow_effects:
        makes_up = "nothing"  # Made-up data must not reach anything real.
    elif not explore or scenario.activities or scenario.steps:
        makes_up = "gaps"
    job = WorkerJob(
        path=os.path.abspath(path),
        class_name=class_name,
        import_path=[os.getcwd(), *map(os.path.abspath, sys.path)],
        # A fixed seed keeps the verdict stable. Real services get fresh ids, which may serve as idempotency keys.
        scenario=replace(scenario, start=start, seed=scenario.seed if run_activities else scenario.seed or 0),
        start=start.timestamp(),
        makes_up=makes_up,
        run_activities=run_activities,
        allow_effects=allow_effects,
        allow_native=allow_native,
        parts=[engines.absolute(part) for part in use],
        records=purpose != "list",
        is_one_of_many=purpose != "check",
    )
    groups = engines.choose(job.path, engine, history_files(histories))
    if allow_effects and len(groups) > 1:
        raise EngineError("two engines recorded these histories, and each would repeat the effects: pass those of one")
    reports = []
    with nullcontext(pool) if pool else ProcessPool() as pool:
        for name, group in groups.items():
            session = _Session(
                replace(job, engine=name, histories=group), pool, may_imitate=not (engine or group or use)
            )
            reports.append(session.report(save_history))
    return ReplayReport.merged(reports)


def split_target(target: str) -> tuple[str, str | None]:
    """Returns the two parts of `FILE[:CLASS]`. A file's own name may hold a colon."""
    path, _, class_name = target.rpartition(":")
    return (path, class_name) if path and not os.path.exists(target) else (target, None)


def history_files(paths: Sequence[str | Path]) -> dict[str, bytes]:
    found = []
    for path in map(Path, paths):
        inside = sorted(each for each in path.rglob("*.json*") if each.suffix in (".json", ".jsonl"))
        if path.is_dir() and not inside:
            raise EngineError(f"{path} holds no .json or .jsonl file")
        found += inside or [path]
    return {str(path): path.read_bytes() for path in found}


def _validate(path: Path, save: str | Path | None, histories: Sequence[str | Path]) -> None:
    if not path.is_file():
        raise EngineError(f"{path} is neither a file nor a folder")
    if any("\ud800" <= char <= "\udfff" for char in os.path.abspath(path)):
        raise EngineError(f"the name of {path} is not UTF-8, and no history can hold it")
    if save and histories:
        raise EngineError("--history records nothing, so there is nothing for --save-history to save")
    if save and os.path.lexists(save):
        raise EngineError(f"{save} exists, and a history is never overwritten: choose another name")
    if save and not Path(save).parent.is_dir():
        raise EngineError(f"cannot save {save}: there is no folder {Path(save).parent}")


class _Session:
    def __init__(self, job: WorkerJob, pool: ProcessPool, *, may_imitate: bool) -> None:
        self._job = job
        self._pool = pool
        self._may_imitate = may_imitate
        self._outcomes: list[JobOutcome] = []
        self._shown: Recording | None = None  # This one exposed a fault, or else was the first to go well.

    def report(self, save_history: str | Path | None) -> ReplayReport:
        if self._job.parts and self._job.engine == "reference":
            raise EngineError("--use needs the workflow's SDK, and the reference runtime runs this one")
        report = None
        try:
            report = self._judge()
        except EngineError as error:
            error.args = (Redactor(self._job, self._outcomes).message(str(error)),)
            raise
        finally:
            if save_history and self._shown:
                self._save(self._shown, save_history, whole=bool(report and report.verdict == "deterministic"))
        report.redact(Redactor(self._job, self._outcomes))
        return report

    def _save(self, recording: Recording, path: str | Path, *, whole: bool) -> None:
        """Saves a deterministic run whole, to compare later code with. Any other is saved with its secrets hidden."""
        journal = Journal.parse(recording.journal, RECORDED)
        if not whole:
            redactor = Redactor(self._job, self._outcomes)
            for event in journal.events:
                # No replay gets past a real result that is missing.
                if not (self._job.run_activities and event.type is EventType.ACTIVITY_TASK_COMPLETED):
                    redactor.for_history(event)
        with open(path, "xb") as file:
            file.write(journal.dump())

    def _judge(self) -> ReplayReport:
        first = self._first()
        recordings = first.recordings
        if first.error and not first.effects:
            raise EngineError(first.error)
        if not (first.workflows or first.effects):
            raise SeveralWorkflows(self._job.path, {name: first.classes[name] for name in first.candidates})
        report = ReplayReport.of(self._job.path, first)
        self._shown = _most_telling(recordings)
        stopped = first.error or (self._shown and self._shown.error)
        if self._effects_forbid_replay(first, has_stopped=bool(stopped)):
            report.effects = first.effects
            if self._job.allow_effects:
                report.notes.append(_NOT_REPLAYED)
        elif recordings and recordings[0].error and not recordings[0].made_up:
            raise EngineError(recordings[0].error)
        elif first.unrepeatable:
            self._judge_once(first, report)
        else:
            self._replay_everywhere(first, report)
        if report.verdict == "deterministic":
            self._require_sound_run(first)
        report.describe_runs(recordings, self._shown, first.error)
        return report

    def _effects_forbid_replay(self, first: JobOutcome, *, has_stopped: bool) -> bool:
        """A refused effect has changed the run's path, and an allowed one must not happen again in each replay."""
        return any(has_stopped or effect.refused or self._job.allow_effects for effect in first.effects)

    def _require_sound_run(self, first: JobOutcome) -> None:
        """Replays that agree prove nothing if each run failed on its made-up data."""
        if self._shown is None or not all(each.failed for each in first.recordings):
            return
        stopped = first.error or self._shown.error
        if stopped or self._shown.made_up:
            cause = stopped or self._shown.ending
            raise EngineError(f"{cause}. Every run on made-up data failed: give --input or --scenario")

    def _first(self) -> JobOutcome:
        """This process records or, given histories, replays them unchanged. It shows which variables are read."""
        first = self._run(RECORDING)
        if first.sdk_unusable is None:
            return first
        if not self._may_imitate:
            raise EngineError(first.sdk_unusable or f"{self._job.path} needs an SDK that is not installed")
        if self._job.allow_effects and first.imported:
            raise EngineError("no SDK runs this file, and a second import would repeat effects: use --engine reference")
        self._outcomes.clear()
        self._job = replace(self._job, engine="reference")
        second = self._run(RECORDING)
        if first.sdk_unusable:
            second.notes.append(f"No SDK ran, because {first.sdk_unusable}")
        return second

    def _judge_once(self, first: JobOutcome, report: ReplayReport) -> None:
        """The code does not load without an effect, so no second process can run it."""
        cause = f"each replay would repeat {first.unrepeatable}, which happened outside workflow code"
        if not self._job.histories:
            raise EngineError(f"the run was recorded and not replayed: {cause}. Move it into an activity")
        report.replays = 1
        report.differences = [replace(each, exposed_by="new process") for each in first.differences]
        report.notes.append(f"The clock and the environment were not varied: {cause}.")

    def _replay_everywhere(self, first: JobOutcome, report: ReplayReport) -> None:
        replays = {RECORDING: first} if self._job.histories else {}
        recordings = {
            str(number): each for number, each in enumerate(first.recordings) if each.journal.count(b"\n") > 1
        }
        histories = self._job.histories or {name: each.journal for name, each in recordings.items()}
        if not histories:
            return
        self._job = replace(self._job, histories=histories, variables=list(first.variables))
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            replays.update(threads.map(lambda world: self._replay(world, report), worlds.CHANGED))
        report.replays = len(replays)
        report.effects = _distinct_effects([first, *replays.values()])
        worst = _worst_differences(replays, list(histories))
        if not worst:
            return
        if recordings:
            name, (world, difference) = next(iter(worst.items()))
            report.differences = [self._explain(world, difference, replays, first.first_reads)]
            difference.history = RECORDED
            self._shown = recordings[name]
        else:
            # Only the faulty histories need explaining.
            self._job = replace(self._job, histories={name: histories[name] for name in histories if name in worst})
            report.differences = [self._explain(*each, replays, first.first_reads) for each in worst.values()]
            report.workflow = first.workflows[report.differences[0].history]

    def _replay(self, world: World, report: ReplayReport) -> tuple[World, JobOutcome]:
        """Replays in a world. If the code does not load there, it tries the original environment and folder."""
        same_environment = replace(world, environment="same")
        same_folder = replace(world, other_folder=False)
        for attempt in dict.fromkeys((world, same_environment, same_folder, replace(same_folder, environment="same"))):
            outcome = self._run(attempt)
            if outcome.loaded:
                break
        if outcome.error:
            raise EngineError(outcome.error)
        note = "The file loads only in this working folder, so what it reads there at import was not varied."
        if attempt.other_folder != world.other_folder and note not in report.notes:
            report.notes.append(note)
        return attempt, outcome

    def _explain(
        self, world: World, difference: Difference, known: dict[World, JobOutcome], first_reads: dict[str, str | None]
    ) -> Difference:
        """Finds the one change that exposes the difference, starting with none at all."""
        changes = [(worlds.NAMES[field], alone) for field, alone in world.single_changes()]
        changes.sort(key=lambda change: change[0] not in first_reads)
        # Entropy of the operating system differs in every process, so it shows with nothing changed.
        unchanged = "random state" if "random state" in first_reads else "new process"
        difference.exposed_by = "several changes together"
        for name, alone in [(unchanged, RECORDING), *changes]:
            if alone not in known:
                known[alone] = self._run(alone)
            # A change that only alters an argument does not explain another command.
            verdicts = [each.verdict for each in known[alone].differences if each.history == difference.history]
            if difference.verdict in verdicts:
                difference.exposed_by = name
                difference.read_at = first_reads.get(name)
                break
        return difference

    def _run(self, world: World) -> JobOutcome:
        outcome = self._pool.run(replace(self._job, world=world, is_first=not self._outcomes))
        self._outcomes.append(outcome)
        return outcome


def _most_telling(recordings: list[Recording]) -> Recording | None:
    """Returns the first recording with an effect, or else the first that went well, or else the first."""
    with_effects = [each for each in recordings if each.has_effects]
    sound = [each for each in recordings if not each.failed]
    return next(iter(with_effects + sound + recordings), None)


def _distinct_effects(outcomes: list[JobOutcome]) -> list[Effect]:
    found: dict[tuple[str, str | None], Effect] = {}
    for outcome in outcomes:
        for effect in outcome.effects:
            found.setdefault((effect.kind, effect.source), effect)
    return list(found.values())


def _worst_differences(replays: dict[World, JobOutcome], histories: list[str]) -> dict[str, tuple[World, Difference]]:
    """Returns each faulty history's gravest difference with the world that showed it, the diverged ones first."""
    order = {name: number for number, name in enumerate(histories)}
    found = [(world, difference) for world, outcome in replays.items() for difference in outcome.differences]
    worst: dict[str, tuple[World, Difference]] = {}
    for world, difference in sorted(found, key=lambda pair: (pair[1].verdict, order[pair[1].history])):
        worst.setdefault(difference.history, (world, difference))
    return worst
