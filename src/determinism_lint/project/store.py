"""Keeps what was made of a piece of source under the digest of that text: in this process, and in the cache."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from determinism_lint.project.cache import Cache

if TYPE_CHECKING:
    from determinism_lint.project.exchange import Exchange

Made = TypeVar("Made")
Entries = dict[bytes, bytes]
News = dict[str, Entries]
"""By the key of the cache entry that holds them."""

# A language server or flake8 meets new text for as long as it runs.
REMEMBERED_CHARACTERS = 8_000_000
# What edits leave behind in a file's cache entry is dropped once it is this many times what a run has used.
STALE_FACTOR = 3


class _Memory:
    def __init__(self) -> None:
        self.made: dict[bytes, Any] = {}
        self.characters = 0


_memory = _Memory()


class Store:
    def __init__(self, cache: Cache, shelf: str = "") -> None:
        """Users of one cache need a shelf each, since each drops what it has no use for."""
        self._cache = cache
        self._shelf = shelf
        self._stored: News = {}
        self._used: dict[str, dict[bytes, Any]] = {}
        self.exchange: Exchange | None = None

    def share_with_forks(self) -> None:
        from determinism_lint.project.exchange import Exchange

        self.exchange = Exchange()

    def fetch(self, path: str, text: str, kind: type[Made], make: Callable[[str], Made]) -> Made:
        digest = blake2b(text.encode(errors="surrogatepass"), digest_size=12, person=kind.__name__.encode()).digest()
        key = f"{self._shelf}{kind.__name__} {path}"
        made: Made | None = _memory.made.get(digest)
        if made is None:
            data = self._entries(key).get(digest) or (self.exchange and self.exchange.get(digest))
            made = msgspec.msgpack.decode(data, type=kind) if data else make(text)
            if self.exchange and not data and (data := _encoded(made)):
                self.exchange.put(digest, data)
            if _memory.characters > REMEMBERED_CHARACTERS:
                _memory.made.clear()
                _memory.characters = 0
            _memory.made[digest] = made
            _memory.characters += len(text)
            self._used.setdefault(key, {})[digest] = made
        return made

    def take_news(self) -> News:
        """All that was used of the files in which something is new."""
        news: News = {}
        for key, used in self._used.items() if self._cache.is_writable else ():
            stored = self._entries(key)
            if not used.keys() <= stored.keys():
                for digest in used.keys() - stored.keys():
                    if data := _encoded(used[digest]):
                        stored[digest] = data
                news[key] = {digest: stored[digest] for digest in used if digest in stored}
        return news

    def save(self, batches: list[News], is_all_in_use: bool = False) -> None:
        """`is_all_in_use` is for a run that looked at a part only of what the next may need."""
        used: News = {}
        for news in batches:
            for key, entries in news.items():
                used.setdefault(key, {}).update(entries)
        for key, entries in used.items():
            stored = self._entries(key)
            stored.update(entries)
            is_stale = not is_all_in_use and sum(map(len, stored.values())) > STALE_FACTOR * sum(
                map(len, entries.values())
            )
            self._cache.write(key, entries if is_stale else stored)

    def _entries(self, key: str) -> Entries:
        if key not in self._stored:
            self._stored[key] = self._cache.read(key, Entries) or {}
        return self._stored[key]


def _encoded(made: object) -> bytes | None:
    with suppress(RecursionError, UnicodeEncodeError):  # then it is made anew each time
        return msgspec.msgpack.encode(made)
    return None
