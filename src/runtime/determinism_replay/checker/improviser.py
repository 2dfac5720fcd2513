"""Makes up what a scenario leaves open, and writes it down so that it can be played again."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, get_origin

from msgspec.structs import replace

from determinism_replay.checker.made_up import Inventor
from determinism_runtime import payloads
from determinism_runtime.events import Event
from determinism_runtime.replay import Run
from determinism_runtime.scenario import Attempt, Scenario, ScenarioStep, Script
from determinism_runtime.worker import Worker

_MAX_ATTEMPTS = 8
_MAX_STEPS = 16
#: Each pair holds the chance that an activity fails, and the chance that it is slow.
_TROUBLES = [(0.0, 0.0), (0, 0), (0, 0.5), (0.3, 0), (0.6, 0.2)]
_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class Improviser(Script):
    """It sends messages to a run that waits. To explore, it also sends them early, and lets activities fail or lag."""

    def __init__(self, given: Scenario, worker: Worker, inventor: Inventor, *, explores: bool) -> None:
        super().__init__(replace(given, activities=dict(given.activities), steps=list(given.steps)))
        self.made_up = False
        self.had_a_choice = False
        self._worker = worker
        self._inventor = inventor
        self._sends = not given.steps
        self._attempts: dict[str, list[Attempt]] = {}
        self._without_result: set[str] = set()
        self._unsent: list[tuple[str, str]] = []
        pick = inventor.random.choice
        is_calm = inventor.plain or not explores
        self._failing, self._slow = pick(_TROUBLES[: 1 if is_calm else None])
        self._early_steps = 0 if is_calm else pick([0, 1, 2, 4, 8])
        self._cancels = not is_calm and pick([False] * 5 + [True])

    def written_down(self) -> Scenario:
        activities = dict(self.scenario.activities)
        for name, attempts in self._attempts.items():
            while len(attempts) > 1 and attempts[-1] == attempts[-2]:
                attempts.pop()
            if attempts != [Attempt()] or name not in self._without_result:
                activities[name] = attempts if len(attempts) > 1 else attempts[0]
        return replace(self.scenario, activities=activities)

    def input(self, entrypoint: Callable[..., Any]) -> payloads.EncodedArguments:
        if self.scenario.input is None:
            self.scenario.input = self._arguments(entrypoint)
        return super().input(entrypoint)

    def attempt(self, command: Event, index: int, run: Run | None) -> Attempt | None:
        if given := super().attempt(command, index, run):
            return given
        attempts = self._attempts.setdefault(command.name, [])
        if len(attempts) < _MAX_ATTEMPTS:
            attempts.append(self._attempt(command, run))
        return attempts[-1]

    def next_step_at(self, run: Run, idle_since: int | None) -> int | None:
        wants_one = idle_since is not None or self.steps_done < self._early_steps + (1 if self._cancels else 0)
        if self._sends and len(self.scenario.steps) == self.steps_done < _MAX_STEPS and wants_one:
            last = self._step_times[-1] if self._step_times else 0
            delay = (
                self._inventor.random.choice([0, 5, 1_000, 60_000]) if idle_since is None else idle_since - last + 1000
            )
            if step := self._step(run, delay / 1000):
                self.made_up = True
                self.scenario.steps.append(step)
                self._step_times.append(last + delay)
        return super().next_step_at(run, idle_since)

    def _attempt(self, command: Event, run: Run | None) -> Attempt:
        function = self._worker.activity(command.name)
        hint = payloads.hints(function, with_constraints=True).get("return", Any) if function else Any
        hint = run.result_hint(command.seq) if hint is Any and run else hint
        random = self._inventor.random
        attempt = Attempt()
        is_the_sdks = command.name.startswith("__")
        self.had_a_choice = True
        if not is_the_sdks and random.random() < self._failing:
            attempt = Attempt(raises="a made-up failure", non_retryable=True)
        elif hint is not type(None):
            attempt.returns = self._result(hint, command)
        elif function:
            self._without_result.add(command.name)
        if not is_the_sdks and random.random() < self._slow:
            attempt.takes = round(min(command.options.time_allowed, 86_400) * random.uniform(0.5, 0.99), 3)
        self.made_up |= attempt != Attempt()
        return attempt

    def _result(self, hint: Any, command: Event) -> Any:
        """Makes up a result. A set is drawn from the items that were passed, since others could cause false alarms."""
        made = self._inventor.value(hint, command.name)
        if get_origin(hint) in (set, frozenset) and made:
            for offered in (each for argument in _items(command.payload) for each in _lists(argument)):
                if all(type(item) is type(made[0]) for item in offered):
                    return self._inventor.random.sample(offered, min(len(made), len(offered)))
        return made

    def _step(self, run: Run, after: float) -> ScenarioStep | None:
        handlers = {(kind, name): each for kind in ("signal", "update") for name, each in run.handlers(kind).items()}
        if self._cancels and (self.steps_done >= self._early_steps or not handlers):
            self._cancels = False
            self._early_steps = 0
            return ScenarioStep(cancel=True, after=after)
        if not handlers:
            return None
        # Each is sent once before any is sent again.
        self._unsent = [each for each in self._unsent if each in handlers] or list(handlers)
        kind, name = self._unsent.pop(self._inventor.random.randrange(len(self._unsent)))
        message: Any = {kind: name or self._inventor.value(str) or "message"}
        return ScenarioStep(**message, input=self._arguments(handlers[kind, name]), after=after)

    def _arguments(self, function: Callable[..., Any]) -> Any:
        hints = payloads.hints(function, with_constraints=True)
        parameters = [each for each in inspect.signature(function).parameters.values() if each.kind in _NAMED]
        self.had_a_choice |= bool(parameters)
        made = {
            each.name: self._inventor.value(hints.get(each.name, Any), each.name)
            for each in parameters
            if each.default is each.empty or not self._inventor.leaves_default()
        }
        self.made_up |= bool(made)
        is_ambiguous = len(parameters) == 1 and made and payloads.as_arguments(function, made) != made
        return made[parameters[0].name] if is_ambiguous else made or None


def _items(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else list(value)


def _lists(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, list):
        yield value
    elif isinstance(value, dict):
        for field in value.values():
            yield from _lists(field)
