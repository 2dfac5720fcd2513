"""Defines and plays what happens around a workflow: its input, its activities' results, and its messages."""

import inspect
from collections.abc import Callable, Mapping
from datetime import datetime
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any

import msgspec

from determinism_runtime import payloads
from determinism_runtime.errors import Deadlock, EngineError, describe
from determinism_runtime.events import Event, EventType, Failure
from determinism_runtime.replay import Run

Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e10)]


class Attempt(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    returns: Any = None
    raises: str | None = None
    type: str = "ApplicationError"
    non_retryable: bool = False
    takes: Seconds = 0.01


class ScenarioStep(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    signal: str | None = None
    update: str | None = None
    query: str | None = None
    cancel: bool = False
    input: Any = None
    after: Seconds = 1

    def __post_init__(self) -> None:
        if sum(map(bool, (self.signal, self.update, self.query, self.cancel))) != 1:
            raise ValueError("a step needs exactly one of signal, update, query and cancel")

    @property
    def kind(self) -> str:
        return next(kind for kind in ("signal", "update", "query", "cancel") if getattr(self, kind))

    @property
    def name(self) -> str:
        return self.signal or self.update or self.query or ""


class Scenario(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    input: Any = None
    start: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**53)] | None = None
    task_timeout: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 10
    activities: dict[str, Attempt | Annotated[list[Attempt], msgspec.Meta(min_length=1)]] = {}
    steps: list[ScenarioStep] = []


def load_scenario(source: str | Path | Mapping[str, Any]) -> Scenario:
    """Reads a YAML file, or a mapping of the same shape."""
    from determinism_runtime import plain_yaml  # The checker's many processes never need it.

    name = "the scenario" if isinstance(source, Mapping) else str(source)
    try:
        data = source if isinstance(source, Mapping) else plain_yaml.load(Path(source).read_bytes())
        return msgspec.convert(payloads.encode({} if data is None else data), Scenario)
    except OSError as error:
        raise EngineError(f"cannot read {name}: {error.strerror}") from None
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise EngineError(f"{name} is not a valid scenario: {' '.join(str(error).split())}") from None


class Script:
    """A script plays a scenario to the engine: the input, what each activity does, and the messages."""

    # Continue-as-new and children escape the limits of one history, so the journal has its own.
    max_runs = 2_000
    max_events = 200_000

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.answers: dict[int, Any] = {}  #: This maps a step to a query's result or an update's rejection.
        self.steps_done = 0
        self._step_times = list(accumulate(round(step.after * 1000) for step in scenario.steps))

    def input(self, entrypoint: Callable[..., Any]) -> payloads.EncodedArguments:
        return _checked_arguments(entrypoint, self.scenario.input)

    def attempt(self, command: Event, index: int, run: Run | None) -> Attempt | None:
        """Returns what an activity, or a child defined elsewhere, does. `index` counts its attempts over all calls."""
        script = self.scenario.activities.get(command.name)
        return script[min(index, len(script) - 1)] if isinstance(script, list) else script

    def next_step_at(self, run: Run, idle_since: int | None) -> int | None:
        """Returns milliseconds from the start. `idle_since` counts alike, and is given when all is idle."""
        return self._step_times[self.steps_done] if self.steps_done < len(self._step_times) else None

    def take_step(self, run: Run) -> Event | None:
        """Returns the event that delivers the next step. A query and a rejected update leave none."""
        step = self.scenario.steps[self.steps_done]
        self.steps_done += 1
        if step.cancel:
            return Event(EventType.WORKFLOW_EXECUTION_CANCEL_REQUESTED, step=self.steps_done)
        handlers = run.handlers(step.kind)
        if not (handler := handlers.get(step.name) or handlers.get("")):
            known = ", ".join(handlers) or "none"
            raise EngineError(f"{run.history.started.name} has no {step.kind} {step.name!r}; it has: {known}")
        arguments = _checked_arguments(handler, step.input)
        try:
            answer = None if step.signal else run.ask(step.kind, step.name, arguments)
        except Exception as error:
            if step.query or isinstance(error, EngineError):
                raise EngineError(f"the {step.kind} {step.name} failed: {describe(error)}") from error
            self.answers[self.steps_done] = Failure(type(error).__name__, str(error))
            return None
        if step.query:
            self.answers[self.steps_done] = answer
            return None
        kind = EventType.WORKFLOW_EXECUTION_SIGNALED if step.signal else EventType.WORKFLOW_UPDATE_ACCEPTED
        return Event(kind, step=self.steps_done, name=step.name, payload=arguments)

    def deadlock(self, run: Run) -> Deadlock:
        where = run.waiting_at()
        steps = [f"{{{kind}: {name}}}" for kind in ("signal", "update") for name in run.handlers(kind) if name]
        place = f" at {where}" if where else ""
        advice = f": add the steps that it needs to the scenario, from `steps: [{', '.join(steps)}]`" if steps else ""
        return Deadlock(f"{run.history.started.name} waits{place}, and nothing is pending to wake it{advice}")


def _checked_arguments(method: Callable[..., Any], given: Any) -> payloads.EncodedArguments:
    arguments = payloads.as_arguments(method, given)
    try:
        payloads.bind(method, arguments)
    except TypeError as error:
        example = ", ".join(f'"{name}": ...' for name in inspect.signature(method).parameters)
        raise EngineError(f"the input does not fit {method.__qualname__}: {error}; it takes {{{example}}}") from None
    return arguments
