"""Finds the files of a project that hold some text. With a cache, only those that changed are read."""

import re
from collections.abc import Callable

from msgspec import Struct

from determinism_lint.project.cache import Cache


class Stored(Struct, array_like=True):
    digests: dict[str, str]
    found: dict[str, list[str]]
    """The files that held each text when they had those digests."""


class Search:
    def __init__(self, root: str, digests: dict[str, str], data: Callable[[str], bytes], cache: Cache) -> None:
        self._key = f"search {root}"
        self._data = data
        self._cache = cache
        self._digests = digests
        stored = cache.read(self._key, Stored) or Stored({}, {})
        self._earlier = stored.found
        self._changed = {path for path, digest in digests.items() if stored.digests.get(path) != digest}
        self._found: dict[str, list[str]] = {}

    def files_with(self, query: str) -> list[str]:
        """Text, a NUL and a pattern. What is not ASCII depends on the encoding, so any file may hold it."""
        if query not in self._found:
            needle, _, pattern = query.encode().partition(b"\0") if query.isascii() else (b"", b"", b"")
            known = [
                path for path in self._earlier.get(query, ()) if path in self._digests and path not in self._changed
            ]
            holding = [
                path
                for path in (self._changed if query in self._earlier else self._digests)
                if needle in self._data(path)
            ]
            holding = [path for path in holding if not pattern or re.search(pattern, self._data(path))]
            self._found[query] = sorted(known + holding)
        return self._found[query]

    def learn(self, query: str, paths: list[str]) -> None:
        self._found[query] = paths

    def save(self) -> None:
        if self._changed or not self._found.keys() <= self._earlier.keys():
            self._cache.write(
                self._key, Stored(self._digests, self._found if self._changed else self._earlier | self._found)
            )
