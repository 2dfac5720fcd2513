"""Holds what the analysis knows that bears on a fix. One hazard may have evidence from several workflows."""

from typing import Literal

from msgspec import Struct

from determinism_lint.fixes.conditions import Doubt

Need = Literal["naive", "aware", "wall", "local"]
"""A datetime must stay naive, must become aware, shows its hours, or is combined with an unchanged local time."""
Zone = Literal["none", "utc", "some", "named", "unknown"]


class Spot(Struct, frozen=True, order=True, array_like=True, gc=False):
    path: str
    start: int
    end: int


class ClassSpot(Spot, frozen=True):
    is_workflow: bool
    """It is false for a class that only runs beside workflows, such as an interceptor."""


class Evidence(Struct, array_like=True):
    spot: Spot
    code: str
    subject: str
    sdk: str
    home: str
    """This is the workflow's file."""
    doubts: frozenset[Doubt]
    stops_every_run: bool = False
    """The sandbox refuses the call and nothing catches that, unless the rest of the project lifts the sandbox."""
    zone: Zone = "none"
    """This is the time zone that a clock is called with."""
    needs: frozenset[Need] = frozenset()
    is_in_queries_only: bool = False
    ties: Spot | None = None
    """This call represents the clock calls that must become aware together with this one."""
    meets: Spot | None = None
    """This call represents the clock calls whose values are compared or combined with this one's."""
    calls: tuple[Spot, ...] = ()
    """For I/O in a helper, these calls in the workflow class lead to it."""
