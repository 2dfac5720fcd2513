"""Pure functions of kinds remember their answers, until the files that those kinds stand for are let go."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

Pure = TypeVar("Pure", bound=Callable[..., Any])

_clearers: list[Callable[[], None]] = []


def memoised(function: Pure) -> Pure:
    remembering = cache(function)
    _clearers.append(remembering.cache_clear)
    return cast(Pure, remembering)


def forget() -> None:
    """One kind that is remembered can keep a whole solved workflow alive."""
    for clear in _clearers:
        clear()
