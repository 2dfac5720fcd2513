"""A breakage is one way in which an edit breaks open runs."""

from typing import Literal

from msgspec import Struct

from determinism_lint.breaking.command_graph import SourceRange

BreakageKind = Literal[
    "added", "removed", "replaced", "reordered", "changed id", "shifted timer",
    "changed condition",
    "added wait", "overlapped", "serialised",
    "shifted draw",
    "lost workflow", "lost handler",
    "unfit payload",
    "ungated path", "reused patch", "moved patch", "lost patch",
    "undecided", "perhaps lost",
]  # fmt: skip


class Breakage(Struct, frozen=True):
    kind: BreakageKind
    old: str
    """This says in words what an open run has recorded."""
    new: str
    old_place: SourceRange | None = None
    new_place: SourceRange | None = None
    """If this is None, the edit is where `old_place` was."""
    rows: tuple[tuple[str, str], ...] = ()
    """The rows hold the old and the new commands around the divergence."""
    difference: int = 0
    """This is the index of the first row whose commands differ."""
    subject: str = ""
    """This names the patch, the condition or the payload that is at fault, or says what hides the answer."""
