"""What a check returns. Paths are absolute; rows and columns count characters from 1."""

from typing import Literal, get_args

from msgspec import Struct

Impact = Literal["commands", "side-effect", "unknown", "data", "logs"]
WORST_FIRST: tuple[Impact, ...] = get_args(Impact)


class Position(Struct, frozen=True, order=True, array_like=True):
    row: int
    column: int


class Step(Struct, frozen=True, order=True, array_like=True):
    """A stretch of source, and what happens there."""

    path: str
    start: Position
    end: Position
    message: str


class Edit(Struct, frozen=True, order=True, array_like=True):
    """Replaces a range. Line ends in `content` are line feeds; the writer turns them into the file's own."""

    start: Position
    end: Position
    content: str


class Fix(Struct, frozen=True, array_like=True):
    """Edits to one file, which is the hazard's and so not always the finding's."""

    applicability: Literal["safe", "unsafe"]
    message: str
    path: str
    edits: tuple[Edit, ...]


class Finding(Struct, frozen=True, array_like=True):
    code: str
    message: str
    path: str
    start: Position
    end: Position
    trace: tuple[Step, ...] = ()
    """From the workflow class to the hazard, which is the last step. Empty for DET9xx."""
    help: str = ""
    """What to do, and why there is no safe fix where there is none. May span lines and hold indented code."""
    fix: Fix | None = None
    impact: Impact = "commands"
    """The worst that the hazard can do in this workflow."""
    consequence: Step | None = None
    """The place that shows the impact. Its message goes on from "It", as in "decides whether `charge` runs"."""
    is_refused: bool = False
    """The sandbox refuses the call in this class, which fails the task whatever the impact."""
    patch: str | None = None
    """Where only histories from before a patch reach the hazard, the source text of that patch's id."""
    others: tuple[tuple[str, Impact], ...] = ()
    """The other workflows of the file that reach the hazard from this place."""

    @property
    def row(self) -> int:
        return self.start.row

    @property
    def has_impact(self) -> bool:
        """DET9xx are about the check itself, so their `impact` says nothing."""
        return not self.code.startswith("DET9")

    @property
    def rank(self) -> int:
        """Its place in `WORST_FIRST`. A refused call ranks with the worst."""
        return 0 if self.is_refused else WORST_FIRST.index(self.impact)


class Report(Struct, frozen=True, array_like=True):
    findings: tuple[Finding, ...]
    """Sorted by path, position and code."""
    workflows: int
    files: int
    unresolved: tuple[Step, ...] = ()
    """Calls in workflow code that could be neither followed nor looked up."""
    hidden: int = 0
    """How many findings `min-impact` left out."""
    warnings: tuple[str, ...] = ()


class Change(Struct, frozen=True):
    """One file's text, with its own line ends, before and after a rewrite."""

    path: str
    before: str
    after: str
    fixed: tuple[Finding, ...]


class Rewrite(Struct, frozen=True):
    changes: tuple[Change, ...]
    remaining: Report
    """The check of the rewritten text."""
