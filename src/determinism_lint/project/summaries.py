"""Keeps what was parsed of each file: in this process, across workers, and in the cache."""

import msgspec
from msgspec import Struct, field

from determinism_lint.project.cache import Cache
from determinism_lint.project.workspace import UNSAVED
from determinism_lint.syntax import nodes


class Parsed(Struct, array_like=True):
    digest: str
    summary: nodes.Summary
    deferred: set[int] = field(default_factory=set)
    """Where the names of the definitions start whose bodies were left out."""
    definitions: dict[int, nodes.Function | nodes.Class] = field(default_factory=dict)
    """Those of them that have been parsed since."""


class Summaries:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._changed: dict[str, Parsed] = {}
        self._encoded: dict[str, bytes] = {}

    def get(self, key: str, digest: str) -> Parsed | None:
        data = self._encoded.get(key) or self._cache.read_bytes(key)
        parsed = msgspec.msgpack.decode(data, type=Parsed) if data else None
        return parsed if parsed and parsed.digest == digest else None

    def put(self, key: str, parsed: Parsed) -> None:
        if not parsed.digest.startswith(UNSAVED):
            self._changed[key] = parsed

    def take_changes(self) -> dict[str, bytes]:
        changes = {}
        while self._changed:
            key, parsed = self._changed.popitem()
            try:
                changes[key] = msgspec.msgpack.encode(parsed)
            except RecursionError:
                continue  # too deep to store, so it is parsed each time
        return changes

    def adopt(self, changes: dict[str, bytes]) -> None:
        for key, data in changes.items():
            if len(data) > len(self._encoded.get(key, b"")):
                self._encoded[key] = data
                self._cache.write_bytes(key, data)
