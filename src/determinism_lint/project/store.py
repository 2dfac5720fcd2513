"""Keeps what was parsed from a piece of source under the digest of that text, in this process and in the cache."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from typing import Any, TypeVar

import msgspec

from determinism_lint.project.cache import Cache
from determinism_lint.project.workspace import Workspace

Made = TypeVar("Made")
Shelf = tuple[str, str]
"""A shelf is one entry of the cache. It is named by the type of what was parsed, and by the file."""
ShelfEntries = dict[bytes, tuple[int, bytes]]
"""The entries map the digest of a text to its length and to what was parsed from it."""
News = dict[Shelf, ShelfEntries]

# A language server or flake8 meets new text for as long as it runs.
REMEMBERED_CHARACTERS = 8_000_000
# What edits leave behind is dropped once a shelf stands for this many times the text of its file.
STALE_FACTOR = 4


class _Memory:
    def __init__(self) -> None:
        self.made: dict[bytes, Any] = {}
        self.characters = 0


_memory = _Memory()


class Store:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._stored: News = {}
        self._new: dict[Shelf, dict[bytes, tuple[int, Any]]] = {}

    def fetch(self, path: str, text: str, kind: type[Made], make: Callable[[str], Made]) -> Made:
        digest = blake2b(text.encode(errors="surrogatepass"), digest_size=12, person=kind.__name__.encode()).digest()
        made: Made | None = _memory.made.get(digest)
        if made is None:
            shelf = kind.__name__, path
            if entry := self._entries(shelf).get(digest):
                made = msgspec.msgpack.decode(entry[1], type=kind)
            else:
                made = make(text)
                self._new.setdefault(shelf, {})[digest] = len(text), made
            if _memory.characters > REMEMBERED_CHARACTERS:
                _memory.made.clear()
                _memory.characters = 0
            _memory.made[digest] = made
            _memory.characters += len(text)
        return made

    def take_news(self) -> News:
        """Returns, encoded, what has been parsed since the last call."""
        new = self._new if self._cache.is_writable else {}
        self._new = {}
        return {
            shelf: {digest: (length, data) for digest, (length, made) in own.items() if (data := _encoded(made))}
            for shelf, own in new.items()
        }

    def save(self, batches: list[News], workspace: Workspace) -> None:
        news: News = {}
        for shelf, entries in (each for batch in batches for each in batch.items()):
            news.setdefault(shelf, {}).update(entries)
        for shelf, new in news.items():
            entries = self._entries(shelf) | new
            if sum([length for length, _ in entries.values()]) > STALE_FACTOR * len(workspace.data(shelf[1])):
                entries = {digest: each for digest, each in entries.items() if digest in new or digest in _memory.made}
            self._stored[shelf] = entries
            self._cache.write(" ".join(shelf), entries)

    def _entries(self, shelf: Shelf) -> ShelfEntries:
        if shelf not in self._stored:
            self._stored[shelf] = self._cache.read(" ".join(shelf), ShelfEntries) or {}
        return self._stored[shelf]


def _encoded(made: object) -> bytes | None:
    with suppress(RecursionError, UnicodeEncodeError):  # It is then parsed anew each time.
        return msgspec.msgpack.encode(made)
    return None
