"""Memoises pure functions of abstract values, until the files that those values refer to are let go."""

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
    """Clears every memo, since one abstract value in it can keep a whole solved workflow alive."""
    for clear in _clearers:
        clear()
