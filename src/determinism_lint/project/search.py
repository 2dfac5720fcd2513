"""Finds the files of a project that hold some text. With a cache, only those that changed are read."""

import re
from collections.abc import Callable, Set
from functools import cache, cached_property

from msgspec import Struct

from determinism_lint.project.cache import Cache
from determinism_lint.project.discovery import is_of_product


class StoredSearch(Struct, array_like=True):
    digests: dict[str, str]
    found: dict[str, list[str]]
    """These files held each text when they had those digests."""


class Search:
    def __init__(self, root: str, digests: dict[str, str], data: Callable[[str], bytes], stored_in: Cache) -> None:
        self._root = root
        self._key = f"search {root}"
        self._data = cache(data)
        self._cache = stored_in
        self._digests = digests
        stored = stored_in.read(self._key, StoredSearch) or StoredSearch({}, {})
        self._earlier = stored.found
        self._changed = {path for path, digest in digests.items() if stored.digests.get(path) != digest}
        self._found: dict[str, list[str]] = {}
        self._lacking: dict[bytes, set[str]] = {}

    def files_with(self, query: str) -> list[str]:
        """Answers a query of `Workspace.files_with`, whose three arguments are joined by NUL characters."""
        if query not in self._found:
            text, pattern, in_product = query.rsplit("\0", 2)
            # What is not ASCII depends on the encoding, so any file may hold it.
            needle, regex = (text.encode(), pattern.encode()) if query.isascii() else (b"", b"")
            unknown = self._changed if query in self._earlier else self._digests.keys()
            holding = self._holding(needle, unknown & self._product if in_product and unknown else unknown)
            holding = [path for path in holding if not regex or re.search(regex, self._data(path))]
            known = [path for path in self._earlier.get(query, ()) if path in self._digests and path not in unknown]
            self._found[query] = sorted(known + holding)
        return self._found[query]

    def _holding(self, needle: bytes, paths: Set[str]) -> list[str]:
        """Returns the files that hold `needle`. A file known to lack a part of it is not searched again."""
        paths = set(paths).difference(*[lacking for part, lacking in self._lacking.items() if part in needle])
        holding = [path for path in paths if needle in self._data(path)]
        self._lacking.setdefault(needle, set()).update(paths.difference(holding))
        return holding

    @cached_property
    def _product(self) -> set[str]:
        return {path for path in self._digests if is_of_product(path, self._root)}

    def learn(self, query: str, paths: list[str]) -> None:
        self._found[query] = paths

    def save(self) -> None:
        if self._changed or not self._found.keys() <= self._earlier.keys():
            self._cache.write(
                self._key, StoredSearch(self._digests, self._found if self._changed else self._earlier | self._found)
            )
