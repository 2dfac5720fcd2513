"""What the analysis knows that bears on a fix. One hazard may have evidence from several workflows."""

from msgspec import Struct


class Spot(Struct, frozen=True, order=True, array_like=True, gc=False):
    path: str
    start: int
    end: int


class CallSpot(Spot, frozen=True):
    """A use, in workflow code, of the project's function or class of this name."""

    name: str


class ClassSpot(Spot, frozen=True):
    has_activities: bool
    is_workflow: bool
    """False for a class that only runs beside workflows, such as an interceptor."""


class Evidence(Struct, array_like=True):
    spot: Spot
    code: str
    subject: str
    sdk: str
    api: str
    """How the file at `api_path` spells the SDK's API."""
    api_path: str
    zone: str
    circumstances: frozenset[str]
    """The needs of `TimeUse`, and: indirect, in-query, in-thread, remembered, cut-short, seeded, draws."""
    ties: Spot | None
    """Stands for the clock reads that must be as aware as this one."""
    meets: Spot | None
    """Stands for those that it is compared or combined with."""
