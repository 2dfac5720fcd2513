"""Finds the files of a project that hold some text. With a cache, only those that changed are read."""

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
        self._changed = [path for path, digest in digests.items() if stored.digests.get(path) != digest]
        self._found: dict[str, list[str]] = {}

    def files_with(self, text: str) -> list[str]:
        """Text that is not ASCII depends on a file's encoding, so any file may hold it."""
        if text not in self._found:
            needle = text.encode() if text.isascii() else b""
            suspects = {*self._earlier[text], *self._changed} if text in self._earlier else self._digests
            self._found[text] = sorted(
                path for path in suspects if path in self._digests and needle in self._data(path)
            )
        return self._found[text]

    def save(self) -> None:
        if self._changed or not self._found.keys() <= self._earlier.keys():
            self._cache.write(
                self._key, Stored(self._digests, self._found if self._changed else self._earlier | self._found)
            )
