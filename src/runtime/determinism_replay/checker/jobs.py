"""Defines what the checker asks of a worker process, and what it gets back."""

import sys
from typing import Any, Literal, Self

import msgspec

from determinism_replay.checker.worlds import RECORDING, World
from determinism_runtime.errors import SandboxRefusal
from determinism_runtime.events import Event
from determinism_runtime.history import FORMAT
from determinism_runtime.scenario import Scenario

EngineName = Literal["reference", "temporal"]
#: Reports give this name to a history that the check itself recorded.
RECORDED = "the recording"
#: Elsewhere a fork is missing or unsafe, and each job gets a new interpreter.
FORKS = sys.platform == "linux"


def is_exported(history: bytes) -> bool:
    """Tells from a history's first bytes whether a server exported it."""
    return FORMAT.encode() not in history[:200]


class WorkerJob(msgspec.Struct):
    """A job replays its histories or, when it has none, records."""

    path: str
    class_name: str | None
    import_path: list[str]
    scenario: Scenario
    start: float  #: The clock shows this time at import, in the world of the recording.
    makes_up: Literal["nothing", "gaps", "paths"]
    run_activities: bool
    allow_effects: bool
    allow_native: bool
    parts: list[str]  #: These are the parts of the user's worker that `--use` names, each as `MODULE:NAME`.
    records: bool  #: A job that neither records nor replays only lists the workflows.
    is_one_of_many: bool  #: Other files are checked too, so imported workflows and interfaces are left to them.
    engine: str = "reference"  #: The other engines are the SDKs: temporal and mistral.
    histories: dict[str, bytes] = {}
    variables: list[str] = []
    world: World = RECORDING
    folder: str = ""
    scratch: str = ""  #: This is the only folder whose files may change.
    is_first: bool = True  #: Only the first job of a check may have effects, so that each happens once.

    @property
    def may_act(self) -> bool:
        return self.allow_effects and self.is_first


class Effect(msgspec.Struct, frozen=True):
    kind: str  #: It is one of file, network, environment, process, thread, sleep and sandbox.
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
    index: int = 0  #: This is the position of the first command that differs.
    recorded: list[Event] = []
    replayed: list[Event] = []
    error: str | None = None
    exposed_by: str = ""
    read_at: str | None = None  #: The code first read what was changed at this line, if that can be observed.


class Recording(msgspec.Struct):
    scenario: Scenario
    journal: bytes = b""
    made_up: bool = False
    has_effects: bool = False
    error: str | None = None  #: This says why the run could not go on.
    ending: str | None = None  #: This says how the run ended, if it failed or was canceled.
    notes: list[str] = []

    @property
    def failed(self) -> bool:
        return bool(self.error or self.ending)


class JobOutcome(msgspec.Struct):
    imported: bool = False  #: The user's code has begun to run.
    loaded: bool = False
    error: str | None = None
    sdk: str = ""
    sdk_unusable: str | None = None  #: This says why no SDK ran. It is empty if the code is not written for one.
    classes: dict[str, str] = {}  #: This maps the name of each class that the file offers to its workflow's name.
    candidates: list[str] = []  #: These classes could be recorded. The user must choose unless there is just one.
    workflows: dict[str, str] = {}  #: This maps each history to its workflow's name.
    recordings: list[Recording] = []
    lines: dict[str, bool] = {}  #: This tells whether each line of workflow code ran.
    effects: list[Effect] = []
    differences: list[Difference] = []
    variables: dict[str, str | None] = {}  #: The code read these from the environment. They are never shown or saved.
    unrepeatable: str | None = None  #: This was let through outside workflow code, and a replay would refuse it.
    sources: set[str] = set()  #: These Python files were loaded.
    made_up: list[Any] = []  #: These values were made up from annotations.
    borrowed_strings: set[str] = set()  #: Made-up values may repeat these literals of the code that ran.
    workflow_files: set[str] = set()  #: These files define the workflows that ran.
    first_reads: dict[str, str | None] = {}  #: This maps a change, such as "clock", to the line that first read it.
    notes: list[str] = []
