"""The ways in which an edit breaks open runs."""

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
    """What an open run has recorded, in words."""
    new: str
    old_place: SourceRange | None = None
    new_place: SourceRange | None = None
    """Without one, the edit is where `old_place` was."""
    rows: tuple[tuple[str, str], ...] = ()
    """The old and the new commands around the first difference."""
    difference: int = 0
    """The row in which they part."""
    subject: str = ""
    """The patch, the condition or the payload that is at fault, or what hides the answer."""
