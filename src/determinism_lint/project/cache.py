"""Reads and writes the cache folder. A bad entry counts as a missing one, so damage costs only time."""

import os
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from typing import Any, ClassVar, TypeVar

import msgspec

Stored = TypeVar("Stored")

FOLDER_NAME = ".determinism_lint_cache"
CHECKSUM_BYTES = sha256().digest_size
MARKERS = {
    ".gitignore": "*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",
}


class Cache:
    def __init__(self, root: str | None) -> None:
        """A cache without a root holds nothing."""
        self._folder = os.path.join(root, FOLDER_NAME) if root else None
        self.is_writable = bool(root)
        self._is_marked = False

    def read(self, key: str, kind: type[Stored]) -> Stored | None:
        data = self.read_bytes(key)
        return msgspec.msgpack.decode(data, type=kind) if data else None

    def write(self, key: str, value: object) -> None:
        if self.is_writable:
            with suppress(UnicodeEncodeError):  # A file's name may not be valid text.
                self.write_bytes(key, msgspec.msgpack.encode(value))

    def read_bytes(self, key: str) -> bytes | None:
        if not self._folder:
            return None
        try:
            with open(_entry(self._folder, key), "rb") as file:
                checksum, data = file.read(CHECKSUM_BYTES), file.read()
        except OSError:
            return None
        return data if checksum == _checksum(key, data) else None

    def write_bytes(self, key: str, data: bytes) -> None:
        if not self._folder or not self.is_writable:
            return
        path = _entry(self._folder, key)
        temporary = f"{path}.{os.urandom(6).hex()}"
        try:
            self._mark(self._folder)
            with open(temporary, "xb") as file:
                file.write(_checksum(key, data) + data)
            os.replace(temporary, path)
        except OSError:
            with suppress(OSError):
                os.remove(temporary)

    def _mark(self, folder: str) -> None:
        if not self._is_marked:
            os.makedirs(folder, exist_ok=True)
            for name, text in MARKERS.items():
                with suppress(FileExistsError), open(os.path.join(folder, name), "x", encoding="ascii") as file:
                    file.write(text)
            self._is_marked = True


class MemoryCache(Cache):
    """Keeps results on unsaved text. It reads the cache folder, but keeps what is written in this process."""

    _values: ClassVar[dict[tuple[str, str], Any]] = {}

    def __init__(self, root: str | None, project: str) -> None:
        super().__init__(root)
        self._project = project

    def read(self, key: str, kind: type[Stored]) -> Stored | None:
        if (self._project, key) not in self._values:
            self._values[self._project, key] = super().read(key, kind)
        value: Stored | None = self._values[self._project, key]
        return value

    def write(self, key: str, value: object) -> None:
        self._values[self._project, key] = value


def fingerprint(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]


def _entry(folder: str, key: str) -> str:
    return os.path.join(folder, fingerprint(key))


def _checksum(key: str, data: bytes) -> bytes:
    """Hashes the linter's identity too, so that another version's entry counts as damaged."""
    checksum = sha256(fingerprint(linter_identity(), key).encode())
    checksum.update(data)
    return checksum.digest()


@cache
def linter_identity() -> str:
    """Identifies the linter by its installed files, since installs from a git URL share one version number."""
    parser = find_spec("libcst")
    paths = [parser.origin] if parser and parser.origin else []
    for folder, folders, names in os.walk(os.path.dirname(os.path.dirname(__file__))):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        paths += [os.path.join(folder, name) for name in sorted(names)]
    return fingerprint(sys.version, [(path, (status := os.stat(path)).st_mtime_ns, status.st_size) for path in paths])
