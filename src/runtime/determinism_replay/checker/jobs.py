"""What the checker asks of a worker process, and what it gets back."""

import sys
from typing import Any, Literal, Self

import msgspec

from determinism_replay.checker.worlds import RECORDING, World
from determinism_runtime.errors import SandboxRefusal
from determinism_runtime.events import Event
from determinism_runtime.history import FORMAT
from determinism_runtime.scenario import Scenario

EngineName = Literal["reference", "temporal"]
#: What a history is called that was made in this check.
RECORDED = "the recording"
#: Elsewhere a fork is missing or unsafe, and each job gets a new interpreter.
FORKS = sys.platform == "linux"


def is_exported(history: bytes) -> bool:
    """From a server, as far as its start tells."""
    return FORMAT.encode() not in history[:200]


class WorkerJob(msgspec.Struct):
    """Replay the histories or, when there are none, record."""

    path: str
    class_name: str | None
    import_path: list[str]
    scenario: Scenario
    start: float  #: What the clock shows at import, in the world of the recording.
    makes_up: Literal["nothing", "gaps", "paths"]
    run_activities: bool
    allow_effects: bool
    allow_native: bool
    parts: list[str]  #: Of the user's worker, each as `MODULE:NAME`.
    records: bool  #: Otherwise it only lists the workflows.
    is_one_of_many: bool  #: Other files are checked too, so imported workflows and interfaces are left to them.
    engine: str = "reference"  #: Or the SDK: temporal or mistral.
    histories: dict[str, bytes] = {}
    variables: list[str] = []
    world: World = RECORDING
    folder: str = ""
    scratch: str = ""  #: The only folder whose files may change.
    is_first: bool = True  #: Only the first job of a check may have effects, so that each happens once.

    @property
    def may_act(self) -> bool:
        return self.allow_effects and self.is_first


class Effect(msgspec.Struct, frozen=True):
    kind: str  #: file, network, environment, process, thread, sleep or sandbox
    operation: str
    source: str | None
    refused: bool

    @classmethod
    def of(cls, refusal: SandboxRefusal) -> Self:
        return cls("sandbox", refusal.operation, refusal.source, refused=True)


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


class Recording(msgspec.Struct):
    scenario: Scenario
    journal: bytes = b""
    made_up: bool = False
    has_effects: bool = False
    error: str | None = None  #: Why it could not go on.
    ending: str | None = None  #: How it ended, if as failed or canceled.
    notes: list[str] = []

    @property
    def failed(self) -> bool:
        return bool(self.error or self.ending)


class JobOutcome(msgspec.Struct):
    imported: bool = False  #: The user's code has begun to run.
    loaded: bool = False
    error: str | None = None
    sdk: str = ""
    sdk_unusable: str | None = None  #: Why the SDK did not run. Empty where the code is not written for it.
    classes: dict[str, str] = {}  #: The name of each workflow that the file offers, by that of its class.
    candidates: list[str] = []  #: These classes could be recorded. The user must choose unless there is just one.
    workflows: dict[str, str] = {}  #: By history.
    recordings: list[Recording] = []
    lines: dict[str, bool] = {}  #: Whether each line of workflow code ran.
    effects: list[Effect] = []
    differences: list[Difference] = []
    variables: dict[str, str | None] = {}  #: What the code read of the environment. Never shown or saved.
    unrepeatable: str | None = None  #: What was let through outside workflow code, and would be refused in a replay.
    sources: set[str] = set()  #: The Python files that were loaded.
    made_up: list[Any] = []  #: The values that were made up from annotations.
    borrowed_strings: set[str] = set()  #: Made-up values may repeat these literals of the code that ran.
    workflow_files: set[str] = set()  #: These files define the workflows that ran.
    first_reads: dict[str, str | None] = {}  #: By the name of a change of the world.
    notes: list[str] = []
