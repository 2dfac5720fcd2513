"""What happens around a workflow: its input, its activities' results, and the messages that it is sent."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec

from determinism_runtime import payloads
from determinism_runtime.errors import EngineError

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
        return "signal" if self.signal else "update" if self.update else "query" if self.query else "cancel"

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
    """Read a YAML file, or a mapping of the same shape."""
    from determinism_runtime import plain_yaml  # Here, because the checker's many processes never need it.

    name = "the scenario" if isinstance(source, Mapping) else str(source)
    try:
        data = source if isinstance(source, Mapping) else plain_yaml.load(Path(source).read_bytes())
        return msgspec.convert(payloads.encode({} if data is None else data), Scenario)
    except OSError as error:
        raise EngineError(f"cannot read {name}: {error.strerror}") from None
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise EngineError(f"{name} is not a valid scenario: {' '.join(str(error).split())}") from None
