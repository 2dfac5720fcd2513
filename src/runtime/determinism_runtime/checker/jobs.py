"""What the checker asks of a worker process, and what it gets back."""

import sys
from typing import Literal

import msgspec

from determinism_runtime.checker.worlds import RECORDING, World
from determinism_runtime.events import Event
from determinism_runtime.scenario import Scenario

EngineName = Literal["reference", "temporal"]
#: What a history is called that was made in this check.
RECORDED = "the recording"
#: Elsewhere a fork is missing or unsafe, and each job gets a new interpreter.
FORKS = sys.platform == "linux"


class Job(msgspec.Struct):
    """Replay the histories or, when there are none, record one."""

    path: str
    class_name: str | None
    import_path: list[str]
    engine: EngineName
    scenario: Scenario
    start: float  #: What the clock shows at import, in the world of the recording.
    run_activities: bool
    allow_effects: bool
    allow_native: bool
    histories: dict[str, bytes]
    variables: list[str] = []
    world: World = RECORDING
    folder: str = ""
    is_first: bool = True  #: Only the first job of a check may have effects, so that each happens once.


class Effect(msgspec.Struct, frozen=True):
    kind: str  #: file, network, environment, process, thread or sleep
    operation: str
    source: str | None
    refused: bool


class Difference(msgspec.Struct):
    history: str
    workflow: str
    verdict: Literal["diverged", "drifted"]
    index: int = 0  #: Of the first command that differs.
    recorded: list[Event] = []
    replayed: list[Event] = []
    error: str | None = None
    exposed_by: str = ""
    read_at: str | None = None  #: Where the code first read what was changed, if that can be observed.


class Outcome(msgspec.Struct):
    loaded: bool = False
    error: str | None = None
    workflows: list[str] = []  #: Of each history.
    recording: bytes = b""
    effects: list[Effect] = []
    differences: list[Difference] = []
    variables: dict[str, str | None] = {}  #: What the code read of the environment. Never shown or saved.
    first_reads: dict[str, str | None] = {}  #: By the name of a change of the world.
    notes: list[str] = []
