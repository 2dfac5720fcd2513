"""Defines what a check returns. Paths are absolute, and rows and columns count characters from 1."""

from typing import Literal, get_args

from msgspec import Struct

Impact = Literal["commands", "side-effect", "unknown", "data", "logs"]
WORST_FIRST: tuple[Impact, ...] = get_args(Impact)


class Position(Struct, frozen=True, order=True, array_like=True):
    row: int
    column: int


class Step(Struct, frozen=True, order=True, array_like=True):
    """A step names a range of source, and says what happens there."""

    path: str
    start: Position
    end: Position
    message: str


class Edit(Struct, frozen=True, order=True, array_like=True):
    """An edit replaces a range. Line ends in `content` are line feeds, which the writer turns into the file's own."""

    start: Position
    end: Position
    content: str


class Fix(Struct, frozen=True, array_like=True):
    """A fix edits one file, which is the hazard's and so not always the finding's."""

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
    """The trace leads from the workflow class to the hazard, which is its last step. It is empty for DET9xx."""
    help: str = ""
    """The help says what to do, and why a fix is unsafe or missing. It may span lines and hold indented code."""
    fix: Fix | None = None
    impact: Impact = "commands"
    """The impact is the worst that the hazard can do in this workflow."""
    consequence: Step | None = None
    """This place shows the impact. Its message has no subject, as in "decides whether `charge` runs"."""
    is_refused: bool = False
    """The sandbox refuses the call in this class, which fails the task whatever the impact."""
    patch: str | None = None
    """If only histories from before a patch reach the hazard, this is the source text of that patch's id."""
    others: tuple[tuple[str, Impact], ...] = ()
    """These other workflows of the file reach the hazard from the same place, each with its own impact."""

    @property
    def row(self) -> int:
        return self.start.row

    @property
    def has_impact(self) -> bool:
        """DET9xx are about the check itself, so their `impact` says nothing."""
        return not self.code.startswith("DET9")

    @property
    def rank(self) -> int:
        """Returns the index of the impact in `WORST_FIRST`. A refused call ranks with the worst."""
        return 0 if self.is_refused else WORST_FIRST.index(self.impact)


class Report(Struct, frozen=True, array_like=True):
    findings: tuple[Finding, ...]
    """The findings are sorted by path, position and code."""
    workflows: int
    files: int
    unresolved: tuple[Step, ...] = ()
    """These are the gaps: the places in workflow code that the linter could not follow."""
    hidden: int = 0
    """This many findings were left out by `min-impact`."""
    warnings: tuple[str, ...] = ()


class Change(Struct, frozen=True):
    """A change holds one file's text, with its own line ends, before and after a rewrite."""

    path: str
    before: str
    after: str
    fixed: tuple[Finding, ...]


class Rewrite(Struct, frozen=True):
    changes: tuple[Change, ...]
    remaining: Report
    """This is the report on the rewritten text."""
