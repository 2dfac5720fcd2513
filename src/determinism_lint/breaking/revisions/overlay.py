"""Lays another revision over the working tree, so that both have the same paths and settings."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from determinism_lint.project.cache import Cache
from determinism_lint.project.workspace import Workspace, digest_of

MARKER = "pyproject.toml"
# Linux has the same limit. Only a loop of links needs more.
MOST_LINKS = 40


def is_source(path: str) -> bool:
    """Tells whether a file belongs to a revision. For others, such as catalogs, the working tree's text applies."""
    return path.endswith((".py", MARKER))


def inside(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


class Revision:
    """Holds how one revision differs from the working tree. Its paths are absolute, and lead through no link."""

    def __init__(self, name: str, folder: str = "") -> None:
        self.name = name
        self.folder = folder
        """If the revision is a copy of the working folder, this is that copy."""
        self.paths: set[str] = set()
        """These are all of its files."""
        self.files: dict[str, Callable[[], bytes] | None] = {}
        """These files may differ from the working tree's. Each has a reader, or None if the revision lacks it."""
        self.links: dict[str, str] = {}
        """This maps those of `files` that are links to their targets."""
        self.unavailable: dict[str, str] = {}
        """This maps each submodule that cannot be read to its commit."""
        self._resolved: dict[str, str] = {}

    def resolve(self, path: str, depth: int = 0) -> str:
        """Resolves a path as `os.path.realpath` does, by this revision's links."""
        if path not in self._resolved:
            parent, name = os.path.split(path)
            found = os.path.normpath(os.path.join(self.resolve(parent, depth), name)) if name else path
            target = self.links.get(found)
            if found not in self.files and found not in self.folders and os.path.islink(found):
                target = os.readlink(found)
            if target and depth < MOST_LINKS:
                found = self.resolve(os.path.join(os.path.dirname(found), target).rstrip(os.sep), depth + 1)
            self._resolved[path] = found
        return self._resolved[path]

    def locate(self, path: str) -> str:
        """Returns the path under which a file's text is found: among `files`, or else on the disk."""
        if self.folder and os.path.isfile(copy := self._in_copy(path)):
            return os.path.realpath(copy)
        return self.resolve(path)

    def knows(self, path: str) -> bool:
        """Tells whether the revision has the file, or is known to lack it."""
        found = self.locate(path)
        return found in self.paths or found in self.files or bool(self.folder and os.path.isfile(self._in_copy(path)))

    def _in_copy(self, path: str) -> str:
        return self.folder + path.removeprefix(os.getcwd()) if inside(os.getcwd(), path) else ""

    def python_files(self, root: str, depth: int = 0) -> list[str]:
        """Lists the files at or below a path, spelled through it. Only the changed links below it are entered."""
        real = self.resolve(root)
        if real in self.paths:
            return [root] if root.endswith(".py") else []
        found = [root + path.removeprefix(real) for path in self.paths if path.endswith(".py") and inside(real, path)]
        for link in self.links:
            if not depth and inside(real, link):
                found += self.python_files(root + link.removeprefix(real), depth + 1)
        return sorted(found)

    def distinct(self, paths: Iterable[str]) -> list[str]:
        """Drops each path that only leads to a file which is already listed, in this revision and on the disk."""
        disk, found, gone = Revision(""), dict[tuple[str, str], str](), dict[str, str]()
        for path in paths:
            if os.path.exists(path):
                found.setdefault((self.resolve(path), disk.resolve(path)), path)
            else:
                gone.setdefault(self.resolve(path), path)
        listed = {old for old, _ in found}
        return [*found.values(), *[path for old, path in gone.items() if old not in listed]]

    @cached_property
    def folders(self) -> set[str]:
        """Returns the folders that the working tree may lack."""
        return {each for path, read in self.files.items() if read for each in ancestors(path)}


class Overlay(Workspace):
    def __init__(self, revision: Revision, current: Workspace, cache: Cache) -> None:
        super().__init__({}, {}, cache)
        self._revision, self._files, self._current = revision, revision.files, current

    def _locate(self, path: str) -> str | None:
        """Returns the file on the disk that has the same text, or None if the revision has its own."""
        found = self._revision.locate(path) if is_source(path) else path
        return None if found in self._files and is_source(path) else found

    def _read(self, path: str) -> bytes | OSError:
        if same := self._locate(path):
            return self._current.read_error(same) or self._current.data(same)
        read = self._files[self._revision.locate(path)]
        return read() if read else FileNotFoundError(2, os.strerror(2))

    def _digest(self, path: str) -> str:
        same = self._locate(path)
        return self._current.digest(same) if same else digest_of(self._content(path))

    def _kind(self, path: str) -> str:
        found = self._revision.locate(path)
        if found in self._revision.folders:
            return "folder"
        if found in self._files:
            return "file" if self._files[found] else ""
        return super()._kind(found)

    def _folders(self, path: str) -> str:
        real = self._revision.resolve(path)
        gone = [each for each in self._revision.folders if os.path.dirname(each) == real and not os.path.isdir(each)]
        return "\0".join(sorted(map(os.path.basename, {*self._current.folders(real), *gone} - {real})))

    def _project_files(self, root: str) -> str:
        real = self._revision.resolve(root)
        changed = [
            root + path.removeprefix(real) for path in self._files if path.endswith(".py") and inside(real, path)
        ]
        paths = {*self._current.python_files(root), *[path for path in changed if not os.path.exists(path)]}
        return "\0".join(sorted(path for path in paths if self._files.get(self._revision.resolve(path), True)))


def ancestors(path: str) -> Iterator[str]:
    while path != (path := os.path.dirname(path)):
        yield path
