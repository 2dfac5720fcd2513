"""What the analysis knows that bears on a fix. One hazard may have evidence from several workflows."""

from typing import Literal

from msgspec import Struct

from determinism_lint.fixes.conditions import Doubt

Need = Literal["naive", "aware", "wall", "local"]
"""Of a datetime: that it stays naive; that it becomes aware; its hours show; it meets a local time that stays one."""
Zone = Literal["none", "utc", "some", "named", "unknown"]


class Spot(Struct, frozen=True, order=True, array_like=True, gc=False):
    path: str
    start: int
    end: int


class ClassSpot(Spot, frozen=True):
    is_workflow: bool
    """False for a class that only runs beside workflows, such as an interceptor."""


class Evidence(Struct, array_like=True):
    spot: Spot
    code: str
    subject: str
    sdk: str
    home: str
    """The file of the workflow."""
    doubts: frozenset[Doubt]
    stops_every_run: bool = False
    """The sandbox refuses the call and nothing catches that, unless the rest of the project lifts the sandbox."""
    zone: Zone = "none"
    """What a clock is given."""
    needs: frozenset[Need] = frozenset()
    is_in_queries_only: bool = False
    ties: Spot | None = None
    """Stands for the clock reads that must be as aware as this one."""
    meets: Spot | None = None
    """Stands for those that it is compared or combined with."""
    calls: tuple[Spot, ...] = ()
    """For I/O in a helper: the calls in the workflow class that lead to it."""
