"""Sends the jobs to worker processes, and turns their outcomes into a verdict."""

import importlib.util
import os
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from determinism_runtime.checker import worlds
from determinism_runtime.checker.jobs import RECORDED, Difference, EngineName, Job, Outcome
from determinism_runtime.checker.processes import Pool
from determinism_runtime.checker.redaction import Redactor
from determinism_runtime.checker.report import Report
from determinism_runtime.checker.worlds import RECORDING, World
from determinism_runtime.errors import EngineError
from determinism_runtime.history import Journal
from determinism_runtime.scenario import Scenario


def check(
    path: str | Path,
    class_name: str | None = None,
    *,
    scenario: Scenario | None = None,
    run_activities: bool = False,
    allow_effects: bool = False,
    allow_native: bool = False,
    save_history: str | Path | None = None,
    histories: Sequence[str | Path] = (),
    engine: EngineName = "reference",
) -> Report:
    """Raises `EngineError` for a workflow that cannot be loaded or recorded, and `OSError` for a file."""
    _validate(Path(path), save_history, histories, engine)
    scenario = scenario or Scenario()
    if scenario.seed is None and not run_activities:
        # The same verdict each time. Real services get fresh ids instead, which they may take as idempotency keys.
        scenario = replace(scenario, seed=0)
    job = Job(
        path=os.path.abspath(path),
        class_name=class_name,
        import_path=[os.getcwd(), *map(os.path.abspath, sys.path)],
        engine=engine,
        scenario=scenario,
        start=scenario.start.timestamp() if scenario.start else time.time(),
        run_activities=run_activities,
        allow_effects=allow_effects,
        allow_native=allow_native,
        histories={str(history): Path(history).read_bytes() for history in histories},
    )
    job.scenario = replace(scenario, start=scenario.start or datetime.fromtimestamp(job.start, UTC))
    session = _Session(job, pool := Pool())
    report = None
    try:
        with pool:
            report = session.judge()
    except EngineError as error:
        raise EngineError(session.redactor().text(str(error))) from None
    finally:
        if save_history and session.outcomes and (recording := session.outcomes[0].recording):
            journal = Journal.parse(recording, RECORDED)
            # A deterministic run passed nothing of the environment on: what looks like it is data that replay needs.
            if report is None or report.verdict != "deterministic":
                redactor = session.redactor()
                for event in journal.events:
                    redactor.event(event)
            with open(save_history, "xb") as file:
                file.write(journal.dump())
    report.redact(session.redactor())
    return report


def split_target(target: str) -> tuple[str, str | None]:
    """The two parts of `FILE[:CLASS]`. A file's own name may hold a colon."""
    path, _, class_name = target.rpartition(":")
    return (path, class_name) if path and not os.path.exists(target) else (target, None)


def _validate(path: Path, save: str | Path | None, histories: Sequence[str | Path], engine: EngineName) -> None:
    if not path.is_file():
        raise EngineError(f"{path} is not a file")
    if save and histories:
        raise EngineError("--history records nothing, so there is nothing for --save-history to save")
    if save and os.path.lexists(save):
        raise EngineError(f"{save} exists, and a history is never overwritten: choose another name")
    if save and not Path(save).parent.is_dir():
        raise EngineError(f"cannot save {save}: there is no folder {Path(save).parent}")
    if engine == "temporal" and not histories:
        raise EngineError("--engine temporal records nothing: give it --history FILE, exported from a server")
    if engine == "temporal" and not importlib.util.find_spec("temporalio"):
        raise EngineError("--engine temporal needs the temporalio package: install the extra `temporal`")


class _Session:
    def __init__(self, job: Job, pool: Pool) -> None:
        self.job = job
        self._pool = pool
        self.outcomes: list[Outcome] = []

    def redactor(self) -> Redactor:
        return Redactor(self.outcomes, self.job.path)

    def judge(self) -> Report:
        # The first process records or, given histories, replays them unchanged. It shows which variables are read.
        first = self._run(RECORDING)
        report = Report(
            ", ".join(dict.fromkeys(first.workflows)),
            self.job.path,
            notes=first.notes,
            replays=int(bool(self.job.histories)),
        )
        if first.error and not first.effects:
            raise EngineError(first.error)
        # Effects that were let through must not happen once more in each replay.
        if first.error or any(effect.refused or self.job.allow_effects for effect in first.effects):
            report.effects = first.effects
            report.notes += [f"The run stopped: {first.error}"] if first.error else []
            return report
        replays = {RECORDING: first} if self.job.histories else {}
        histories = self.job.histories or {RECORDED: first.recording}
        self.job = replace(self.job, histories=histories, variables=list(first.variables))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            replays.update(pool.map(lambda world: self._replay(world, report), worlds.CHANGED))
        report.replays = len(replays)
        effects = [effect for outcome in (first, *replays.values()) for effect in outcome.effects]
        report.effects = list({(effect.kind, effect.source): effect for effect in reversed(effects)}.values())[::-1]
        found = [(world, difference) for world, outcome in replays.items() for difference in outcome.differences]
        found.sort(key=lambda pair: pair[1].verdict != "diverged")
        for name in histories:
            if worst := next((pair for pair in found if pair[1].history == name), None):
                report.differences.append(self._explain(*worst, replays, first.first_reads))
        report.differences.sort(key=lambda difference: difference.verdict)
        if report.differences:
            report.workflow = first.workflows[list(histories).index(report.differences[0].history)]
        return report

    def _replay(self, world: World, report: Report) -> tuple[World, Outcome]:
        """Code that does not even load in a world says nothing about replay, so the world gives way."""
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
        self, world: World, difference: Difference, known: dict[World, Outcome], first_reads: dict[str, str | None]
    ) -> Difference:
        """Find the one change that exposes the difference, starting with none at all."""
        changes = [(worlds.NAMES[field], alone) for field, alone in world.single_changes()]
        changes.sort(key=lambda change: change[0] not in first_reads)
        # Entropy of the operating system differs in every process, so it shows with nothing changed.
        unchanged = "random state" if "random state" in first_reads else "new process"
        difference.exposed_by = "several changes together"
        for name, alone in [(unchanged, RECORDING), *changes]:
            if alone not in known:
                known[alone] = self._run(alone)
            if any(each.history == difference.history for each in known[alone].differences):
                difference.exposed_by, difference.read_at = name, first_reads.get(name)
                break
        return difference

    def _run(self, world: World) -> Outcome:
        outcome = self._pool.run(replace(self.job, world=world, is_first=not self.outcomes))
        self.outcomes.append(outcome)
        return outcome
