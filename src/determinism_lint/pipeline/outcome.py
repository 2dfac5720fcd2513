"""What the analysis of one file's workflows leaves behind. It is plain data, for the cache and for worker processes."""

from msgspec import Struct, field

from determinism_lint.findings import Finding, Position, Step
from determinism_lint.fixes.evidence import ClassSpot, Evidence, Spot
from determinism_lint.project.workspace import Answers


class Silencer(Struct, frozen=True, array_like=True):
    path: str
    offset: int
    is_own_noqa: bool
    """A `noqa` on the finding's own line or file, which flake8 applies itself."""


class Pins(Struct, frozen=True, array_like=True):
    """The comments on one statement that name hazards alike. Each silences one of them."""

    path: str
    offsets: tuple[int, ...]


class Candidate(Struct, array_like=True):
    """A finding before selection, suppression and fixes."""

    finding: Finding
    hazard: Spot | None = None
    silencers: tuple[Silencer, ...] = ()
    pins: tuple[Pins, ...] = ()
    call_chain: tuple[Spot, ...] = ()
    """The places where a comment counts."""


class Comment(Struct, array_like=True):
    """A suppression that names codes of ours."""

    offset: int
    start: Position
    end: Position
    codes: tuple[str, ...]
    is_in_workflow: bool


class Outcome(Struct, array_like=True):
    answers: Answers = field(default_factory=dict)
    candidates: list[Candidate] = field(default_factory=list)
    classes: list[ClassSpot] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    unresolved: list[Step] = field(default_factory=list)
    was_searched: bool = False
    """False for a file that was read for its suppressions only."""
    ran: dict[str, set[str]] = field(default_factory=dict)
    """By file, the functions that were solved for these workflows."""
    batch: str = ""
    """Stands for the analysis that made it, among those whose looks the cache has."""
