"""Memory in which forked processes leave what they made, so that none repeats another's work."""

import mmap
import multiprocessing
import struct

CAPACITY = 2**27  # address space only
_HEAD = struct.Struct("<12sI")


class Exchange:
    """Entries are only ever appended, each behind its digest and length."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, CAPACITY)
        self._lock = multiprocessing.get_context("fork").Lock()
        self._end = 0
        self._places: dict[bytes, slice] = {}

    def get(self, digest: bytes) -> bytes | None:
        with self._lock:
            self._catch_up()
        return self._memory[self._places[digest]] if digest in self._places else None

    def put(self, digest: bytes, data: bytes) -> None:
        entry = _HEAD.pack(digest, len(data)) + data
        with self._lock:
            self._catch_up()
            if self._end + len(entry) + _HEAD.size <= CAPACITY:
                self._memory[self._end : self._end + len(entry)] = entry

    def _catch_up(self) -> None:
        while (head := _HEAD.unpack_from(self._memory, self._end))[1]:
            start = self._end + _HEAD.size
            self._end = start + head[1]
            self._places[head[0]] = slice(start, self._end)
