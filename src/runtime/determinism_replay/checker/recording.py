"""Records one run of a given scenario, or several made-up ones that are kept for the lines they reach."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from random import Random

from msgspec.structs import replace

from determinism_replay import lines
from determinism_replay.checker.improviser import Improviser
from determinism_replay.checker.jobs import Effect, JobOutcome, Recording, WorkerJob
from determinism_replay.checker.made_up import Constants, Inventor
from determinism_runtime import errors
from determinism_runtime.engine import Engine
from determinism_runtime.errors import EngineError, describe
from determinism_runtime.events import Failure
from determinism_runtime.replay import Run
from determinism_runtime.scenario import Script
from determinism_runtime.worker import Worker

_PROBED_EVENTS = 200
#: A made-up scenario is stopped after this many runs and events.
_SHORT, _LONG = (8, 400), (50, 5_000)
_MAX_TRIES = 40
#: So many tries in a row may reach no new line: while lines are left (plus one for each constant), and once none is.
_PATIENCE, _PATIENCE_WHEN_COVERED = 12, 3
#: Other data can show a fault on lines that have run, so this many tries are kept whatever they reach.
_KEPT_ANYWAY = 4


@dataclass
class Recorder:
    """Records runs of one workflow. `reset` puts the clock and the random state back before each."""

    _job: WorkerJob
    _worker: Worker
    _workflow: type
    _outcome: JobOutcome
    _reset: Callable[[], None]
    _constants: Constants = field(default_factory=Constants)
    _error: EngineError | None = None  # This error stopped the last run.

    def record(self) -> None:
        if self._job.makes_up == "nothing":
            self._outcome.recordings.append(self._run(Script(self._job.scenario)))
        elif self._job.makes_up == "gaps":
            for number in range(_PATIENCE):
                script, _ = self._try(number)
                if self._sound or not script.made_up or self._is_hopeless:
                    break
        else:
            self._explore()

    def _explore(self) -> None:
        script, _ = self._try(0, _SHORT)
        was_cut_short = isinstance(self._error, errors.LimitExceeded)
        in_vain = 0
        has_no_other_path = self._is_covered and not script.had_a_choice
        if not script.made_up and (self._outcome.recordings[0].error or has_no_other_path):
            return
        for number in range(1, _MAX_TRIES):
            if self._is_hopeless:
                return
            _, is_new = self._try(number, _SHORT)
            in_vain = 0 if is_new else in_vain + 1
            constants = len(self._constants.strings) + len(self._constants.numbers)
            if in_vain >= (_PATIENCE_WHEN_COVERED if self._is_covered else _PATIENCE + constants):
                break
        if was_cut_short and not self._is_covered:
            self._try(0, _LONG)

    @property
    def _is_hopeless(self) -> bool:
        """Tells whether each further try would hang too, or be refused before its first line."""
        is_refused = isinstance(self._error, errors.SandboxRefusal) and not lines.ran
        return is_refused or isinstance(self._error, errors.TaskTimedOut)

    @property
    def _sound(self) -> list[Recording]:
        return [each for each in self._outcome.recordings if not each.failed]

    @property
    def _is_covered(self) -> bool:
        return bool(self._sound) and lines.of_workflows([self._workflow]) <= lines.ran

    def _try(self, number: int, bounds: tuple[int, int] | None = None) -> tuple[Improviser, bool]:
        """Plays a made-up scenario, keeps it if it is worth replaying, and tells whether it got anywhere new."""
        given = self._job.scenario
        assert given.start
        self._constants.read({inspect.getfile(self._workflow), *(path for path, _ in lines.ran)})
        self._outcome.borrowed_strings = {*self._constants.strings, *self._constants.keys}
        inventor = Inventor(Random(f"{given.seed}/{number}"), self._constants, given.start, plain=number % 6 == 0)
        # An input that got further than the others is worth trying with other results and messages.
        reused = self._sound[-1].scenario.input if number % 3 == 2 and self._sound else given.input
        script = Improviser(replace(given, input=reused), self._worker, inventor, explores=bool(bounds))
        script.made_up = reused != given.input
        script.max_runs, script.max_events = bounds or (script.max_runs, script.max_events)
        before = (len(lines.ran), len(self._outcome.effects))
        recording = self._run(script)
        script.made_up &= not isinstance(self._error, errors.Unsupported)  # The data is not to blame.
        recording.scenario = script.written_down()
        recording.made_up = script.made_up
        is_new = before != (len(lines.ran), len(self._outcome.effects)) or not (recording.failed or self._sound)
        kept = self._outcome.recordings
        is_other = not recording.error and all(each.scenario != recording.scenario for each in kept)
        if is_new or not kept or (is_other and len(kept) < _KEPT_ANYWAY and bounds != _LONG):
            kept.append(recording)
            self._outcome.made_up += inventor.made
        return script, is_new

    def _run(self, script: Script) -> Recording:
        self._reset()
        self._error = None
        job = self._job
        effects = self._outcome.effects
        earlier_effects = len(effects)
        recording = Recording(script.scenario)
        probe = partial(_probe_queries, job, self._outcome)
        engine = Engine(scenario=script, worker=self._worker, run_activities=job.run_activities, after_task=probe)
        try:
            engine.run_to_end(self._workflow)
            recording.ending = engine.ending
        except EngineError as error:
            self._error = error
            if isinstance(error, errors.SandboxRefusal) and Effect.of(error) not in effects:
                effects.append(Effect.of(error))
            never_ends = isinstance(error, errors.Deadlock | errors.LimitExceeded)
            if never_ends and not isinstance(error, errors.EndlessRetries):
                recording.notes.append(f"The run was stopped, and replayed that far: {error}")
            else:
                recording.error = describe(error)
        recording.journal = engine.journal.dump(portable=False)
        recording.has_effects = len(effects) > earlier_effects
        for number, answer in script.answers.items():
            if isinstance(answer, Failure) and job.scenario.steps:
                recording.notes.append(f"The update of step {number} was rejected: {answer.message}")
        if script.steps_done < len(job.scenario.steps) and not self._error:
            recording.notes.append(f"The run ended before step {script.steps_done + 1} was due: lower its `after`.")
        return recording


def _probe_queries(job: WorkerJob, outcome: JobOutcome, run: Run) -> None:
    """Asks each query, as anyone may do to a live run while no replay repeats it. One that fails changes nothing."""
    would_repeat_effects = job.allow_effects and outcome.effects
    if len(run.history.events) <= _PROBED_EVENTS and not would_repeat_effects:
        for name in filter(None, run.handlers("query")):
            try:
                run.ask("query", name, [])
            except errors.TaskFailed:
                raise
            except Exception as error:  # It may need arguments, or state that comes later.
                note = f"The query {name} fails: {describe(error)}"
                if isinstance(error, errors.ReadOnlyError) and note not in outcome.notes:
                    outcome.notes.append(note)
