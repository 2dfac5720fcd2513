"""Defines the worlds. A world is the clock, environment, seeds and other conditions under which a process runs."""

import os
import random
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec


class World(msgspec.Struct, frozen=True):
    """The defaults are the conditions under which a run is recorded."""

    environment: Literal["same", "changed", "unset"] = "same"
    clock_shift_hours: int = 0
    random_seed: int = 1309  # Its first draw is near the middle; those of the other worlds are near 0 and near 1.
    hash_seed: int = 1
    time_zone: str | None = None
    other_folder: bool = False
    memory_layout: int = 0
    warm: bool = False

    def single_changes(self) -> Iterator[tuple[str, "World"]]:
        """Yields, for each change that this world makes, the world that makes it alone."""
        for field in self.__struct_fields__:
            if getattr(self, field) != getattr(RECORDING, field):
                yield field, World(**{field: getattr(self, field)})


RECORDING = World()

# The shifts reach another year, a weekend from any weekday, and each quarter of the day in UTC and in local time.
CHANGED = (
    World("changed", 24 * 400 + 12, 1651, 2, None, True, 1),
    World("unset", 24 * 215 + 6, 2172, 3, "AAA-12:45", True, 2),
    World("same", 24 * 44 + 18, 4, 4, "BBB+11", True, 3),
    World(clock_shift_hours=24 * 95, hash_seed=5, warm=True),
)

NAMES = {
    "environment": "environment",
    "clock_shift_hours": "clock",
    "random_seed": "random state",
    "hash_seed": "hash seed",
    "time_zone": "time zone",
    "other_folder": "working folder",
    "memory_layout": "memory layout",
    "warm": "warm worker",
}

_OPPOSITES = {"true": "false", "yes": "no", "on": "off", "1": "0"}
_OPPOSITES |= {value: key for key, value in _OPPOSITES.items()}
_ballast: list[object] = []


def enter(world: World, variables: Iterable[str]) -> None:
    """Changes this process. Only the `variables` that the code was seen to read change, so libraries still work."""
    random.seed(world.random_seed)
    if world.time_zone and hasattr(time, "tzset"):
        os.environ["TZ"] = world.time_zone
        time.tzset()
    sys.argv = ["worker"] if world.environment == "same" else [f"worker-{world.environment}", world.environment]
    for name in variables:
        if world.environment == "changed":
            os.environ[name] = _another(os.environ.get(name))
        elif world.environment == "unset":
            os.environ.pop(name, None)
    if world.memory_layout:
        # Holes in each size class move later objects, and with them `id` and the order of sets of objects.
        holes = random.Random(world.memory_layout)
        blocks = [bytes(size) for size in range(2, 480, 8) for _ in range(200)] + [object() for _ in range(200)]
        holes.shuffle(blocks)
        _ballast.extend(blocks[::2])


def _another(value: str | None) -> str:
    """Returns another value of the same kind, so that code which parses it still loads."""
    if not value:
        return "1"
    if value.lower() in _OPPOSITES:
        return _OPPOSITES[value.lower()]
    return value + ("1" if value.replace(".", "", 1).isdigit() else "-changed")
