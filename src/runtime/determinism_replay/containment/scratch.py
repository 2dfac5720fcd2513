"""Lets imports and logging change files, by giving them copies in a folder that is thrown away.

This only keeps them working. What escapes it is refused by the guard or the confinement.
"""

import _multiprocessing  # type: ignore[import-not-found]
import builtins
import functools
import io
import itertools
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import IO, Any
from weakref import WeakKeyDictionary

from determinism_replay.containment.confinement import WRITING

PATH_TYPES = (str, bytes, os.PathLike)
_READING = "stat lstat access getxattr"
_CHANGING = "mkdir remove unlink rmdir chmod chown truncate utime setxattr"
_WITH_TWO_PATHS = "rename replace link"
#: The copy of a larger file, which is likely to be a log, starts empty.
_MAX_COPIED_BYTES = 10_000_000


class Scratch:
    """Redirects paths. `applies` tells whether the running code is to get a copy, which all code then reads."""

    def __init__(self, folder: str, applies: Callable[[], bool]) -> None:
        self.folder = folder
        self.open_files: WeakKeyDictionary[IO[Any], str] = WeakKeyDictionary()  #: These were opened for writing.
        self._applies = applies
        self._copies: dict[str, str] = {}
        self._getcwd = os.getcwd  # The guard would take a call of the patched one for an effect.

    def install(self) -> None:
        for names, changes, paths in ((_READING, False, 1), (_CHANGING, True, 1), (_WITH_TWO_PATHS, True, 2)):
            for name in filter(vars(os).__contains__, names.split()):
                setattr(os, name, _like(getattr(os, name), self._call, changes, paths))
        os.listdir = _like(os.listdir, self._list_folder)
        os.scandir = _like(os.scandir, self._scan_folder)
        os.open = _like(os.open, self._open_descriptor)
        builtins.open = io.open = _like(io.open, self._open)
        shutil.rmtree = _like(shutil.rmtree, self._remove_tree)
        tempfile.NamedTemporaryFile = _like(tempfile.NamedTemporaryFile, self._temporary_file)
        lock = _like(_multiprocessing.SemLock, self._semaphore)
        lock.SEM_VALUE_MAX, lock._rebuild = _multiprocessing.SemLock.SEM_VALUE_MAX, _multiprocessing.SemLock._rebuild
        _multiprocessing.SemLock = lock

    def holds(self, subject: Any) -> bool:
        """Tells whether this path or descriptor leads to a copy."""
        if isinstance(subject, int):
            return any(os.path.samestat(os.fstat(subject), copy.lstat()) for copy in Path(self.folder).rglob("*"))
        return (self._absolute(subject) + os.sep).startswith(self.folder + os.sep)

    def _call(self, original: Callable[..., Any], changes: bool, paths: int, /, *args: Any, **options: Any) -> Any:
        if options.get("dir_fd") is None:
            args = (*(self._redirect(path, changes) for path in args[:paths]), *args[paths:])
        return original(*args, **options)

    def _open_descriptor(self, original: Callable[..., int], /, path: Any, flags: int, *args: Any, **more: Any) -> Any:
        return self._call(original, bool(flags & WRITING), 1, path, flags, *args, **more)

    def _open(self, original: Callable[..., Any], /, file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        writes = isinstance(file, PATH_TYPES) and file != os.devnull and not set(mode).isdisjoint("wax+")
        opened = original(self._redirect(file, writes), mode, *args, **options)
        if writes:
            self.open_files[opened] = os.fsdecode(file)
        return opened

    def _list_folder(self, original: Callable[..., Any], /, path: Any = None) -> list[Any]:
        """Lists a real folder as the code has changed it: with the files that it made, and without those it removed."""
        entries = list(original(self._redirect(path, changes=False)))
        changed = self._changed_in(path)
        if not changed:
            return entries
        copy = os.path.dirname(next(iter(changed.values())))
        copies = list(original(os.fsencode(copy) if isinstance(path, bytes) else copy)) if os.path.isdir(copy) else []
        untouched = [each for each in entries if _name(each) not in changed]
        return untouched + [each for each in copies if _name(each) in changed]

    def _scan_folder(self, original: Callable[..., Any], /, path: Any = None) -> Any:
        if self._changed_in(path):
            return _Entries(self._list_folder(original, path))
        return original(self._redirect(path, changes=False))

    def _changed_in(self, folder: Any) -> dict[str, str]:
        """Returns the copies of a real folder's entries, by name."""
        if isinstance(folder, int) or not self._copies or (real := self._absolute(folder or ".")) in self._copies:
            return {}
        return {os.path.basename(path): copy for path, copy in self._copies.items() if os.path.dirname(path) == real}

    def _remove_tree(self, original: Callable[..., None], /, path: Any, *args: Any, **options: Any) -> None:
        """Removes a folder's copy. The original works through descriptors, which the guard cannot follow."""
        copy = self._redirect(path, changes=True)
        if not (self.holds(copy) and os.path.isdir(copy) and self._applies()):
            return original(path, *args, **options)
        self._copies[self._absolute(path)] = copy
        return os.rename(copy, os.path.join(self.folder, f"removed-{os.stat(copy).st_ino}"))

    def _temporary_file(self, original: Callable[..., Any], /, *args: Any, dir: Any = None, **options: Any) -> Any:
        """The original removes its file with an `unlink` that it took before this one was installed."""
        return original(*args, dir=self.folder if self._applies() else dir, **options)

    def _semaphore(self, original: type, kind: int, value: int, limit: int, name: str, unlink: bool) -> Any:
        """The lock of a log's queue would stay in /dev/shm, because a worker runs no exit handlers."""
        return original(kind, value, limit, name, unlink or self._applies())

    def _redirect(self, subject: Any, changes: bool) -> Any:
        if not (isinstance(subject, PATH_TYPES) and (changes or self._copies)):
            return subject
        path = self._absolute(subject)
        if path in self._copies:
            return self._copies[path]
        if changes and path != os.devnull and not self.holds(path) and self._applies():
            return self._copy(path)
        return subject

    def _copy(self, path: str) -> str:
        copy = self.folder + os.path.splitdrive(path)[1]
        if os.path.isdir(path):  # Those who list it must still see the real one.
            os.makedirs(copy, exist_ok=True)
            return copy
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        if os.path.isfile(path):
            Path(copy).touch()
            with suppress(OSError):
                if os.path.getsize(path) <= _MAX_COPIED_BYTES:
                    Path(copy).write_bytes(Path(path).read_bytes())
        self._copies[path] = copy
        return copy

    def _absolute(self, path: Any) -> str:
        return os.path.normpath(os.path.join(self._getcwd(), os.fsdecode(path)))


class _Entries(itertools.chain[Any], AbstractContextManager[Any]):
    """Stands in for the iterator that `os.scandir` returns."""

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """No folder is open, since all its entries have been read."""


def _name(entry: Any) -> str:
    return os.path.basename(os.fsdecode(entry))


def _like(original: Any, replacement: Callable[..., Any], *arguments: object) -> Any:
    """Wraps a built-in. Like the built-in, the result is not bound when it is stored on a class."""
    return staticmethod(functools.wraps(original)(functools.partial(replacement, original, *arguments)))
