"""Defines the result of analysing one file's workflows. It is plain data, for the cache and for child processes."""

from msgspec import Struct, field

from determinism_lint.findings import Finding, Position, Step
from determinism_lint.fixes.evidence import ClassSpot, Evidence, Spot
from determinism_lint.project.workspace import Answers


class Silencer(Struct, frozen=True, array_like=True):
    path: str
    offset: int
    is_own_noqa: bool
    """This is true of a `noqa` on the finding's own line or file, which flake8 applies itself."""


class Pins(Struct, frozen=True, array_like=True):
    """These comments on one statement have the same `at=` name. Each silences one hazard of that name."""

    path: str
    offsets: tuple[int, ...]


class Candidate(Struct, array_like=True):
    """A candidate is a finding before rules are selected, comments are applied and fixes are planned."""

    finding: Finding
    hazard: Spot | None = None
    silencers: tuple[Silencer, ...] = ()
    pins: tuple[Pins, ...] = ()
    call_chain: tuple[Spot, ...] = ()
    """A comment at any of these places silences the finding."""


class Comment(Struct, array_like=True):
    """This is a suppression comment that names `DET` codes."""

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
    """This is false for a file that was read only for its suppression comments."""
    ran: dict[str, set[str]] = field(default_factory=dict)
    """This holds, for each file, the functions that were analysed for these workflows."""
    batch: str = ""
    """This names the analysis that made the outcome. The cache keeps that analysis's read sets under the name."""
