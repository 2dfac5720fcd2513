"""An earlier revision, from git or a folder, laid over the working tree. Both have the same paths and settings."""

import os
import subprocess
from collections.abc import Iterable

from msgspec import Struct

from determinism_lint.errors import UsageError
from determinism_lint.project.cache import Cache
from determinism_lint.project.discovery import project_files
from determinism_lint.project.workspace import Workspace, _hash

_MARKER = "pyproject.toml"
_FILE_MODES = (b"100644", b"100755")


class Revision(Struct):
    name: str
    files: dict[str, bytes | None]
    """Those that may differ from the working tree's. None stands for one that it lacks."""
    folder: str = ""


class Earlier(Workspace):
    def __init__(self, revision: Revision, current: Workspace, cache: Cache) -> None:
        super().__init__({}, {}, cache)
        self._files, self._current = revision.files, current
        self._had_folders = {
            each for path, data in self._files.items() if data is not None for each in _ancestors(path)
        }

    def _read(self, path: str) -> bytes | OSError:
        if path not in self._files:
            return self._current.read_error(path) or self._current.data(path)
        data = self._files[path]
        return FileNotFoundError(2, os.strerror(2)) if data is None else data

    def _digest(self, path: str) -> str:
        return _hash(self._content(path)) if path in self._files else self._current.digest(path)

    def _kind(self, path: str) -> str:
        if path in self._files:
            return "" if self._files[path] is None else "file"
        return "folder" if path in self._had_folders else super()._kind(path)

    def _folders(self, path: str) -> str:
        gone = [each for each in self._had_folders if os.path.dirname(each) == path and not os.path.isdir(each)]
        return "\0".join(sorted(map(os.path.basename, {*self._current.folders(path), *gone} - {path})))

    def _project_files(self, root: str) -> str:
        inside = [path for path in self._files if path.startswith(os.path.join(root, "")) and path.endswith(".py")]
        paths = {*self._current.python_files(root), *[path for path in inside if not os.path.exists(path)]}
        return "\0".join(sorted(path for path in paths if self._files.get(path, b"") is not None))


def read_revision(against: str) -> Revision | None:
    """None before the first commit. A folder stands for the working folder; a revision of the same name comes first."""
    is_folder = os.path.isdir(against)
    if is_folder and (os.path.isabs(against) or against.startswith(os.curdir) or against.endswith(("/", os.sep))):
        return _of_folder(against)
    try:
        top = os.path.abspath(os.fsdecode(_git("rev-parse", "--show-cdup")).rstrip("\n"))
    except UsageError as error:
        if is_folder:
            return _of_folder(against)
        raise UsageError(f"cannot read `{against}`, which is no folder: {error}") from error
    if tree := _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{against}^{{tree}}", may_fail=True):
        return Revision(against, _changed_since(tree.decode().strip(), top))
    if is_folder:
        return _of_folder(against)
    if against == "HEAD":
        return None
    is_shallow = _git("rev-parse", "--is-shallow-repository").strip() == b"true"
    cause = "; the clone is shallow, so fetch it, as with `git fetch --unshallow`" if is_shallow else ""
    raise UsageError(f"`{against}` is neither a folder nor a revision that git knows{cause}")


def _changed_since(tree: str, top: str) -> dict[str, bytes | None]:
    """With plumbing only: `git diff` and `git status` write to the index."""
    patterns = ("--", "*.py", f"*{_MARKER}")
    untracked = _git("ls-files", "-z", "--others", "--exclude-standard", *patterns, folder=top).split(b"\0")
    listing = _git(
        "diff-index", "-z", "--raw", "--no-renames", "--ignore-submodules", tree, *patterns, folder=top
    ).split(b"\0")
    files: dict[bytes, bytes | None] = dict.fromkeys(filter(None, untracked))
    blobs: dict[bytes, bytes] = {}
    for change, name in zip(listing[::2], listing[1::2], strict=False):
        mode, _, blob, *_ = change.removeprefix(b":").split()
        if mode in _FILE_MODES:
            blobs[name] = blob
        elif not int(mode):
            files[name] = None
    output, at = (
        _git("cat-file", "--batch", folder=top, given=b"".join(each + b"\n" for each in blobs.values()))
        if blobs
        else b"",
        0,
    )
    for name in blobs:
        start = output.index(b"\n", at) + 1
        size = output[at:start].split()[-1]
        if not size.isdigit():
            raise UsageError(f"git lacks the earlier content of {os.fsdecode(name)}; fetch the whole revision")
        files[name], at = output[start : start + int(size)], start + int(size) + 1
    return {os.path.join(top, *os.fsdecode(name).split("/")): data for name, data in files.items()}


def _of_folder(folder: str) -> Revision:
    old, new = os.path.abspath(folder), os.getcwd()
    inside = os.path.join(old, "")
    names = {
        os.path.relpath(path, old)
        for path in project_files(old)
        if not path.startswith(os.path.join(new, "")) or inside.startswith(os.path.join(new, ""))
    }
    names |= {
        os.path.relpath(path, new)
        for path in project_files(new)
        if not path.startswith(inside) or os.path.join(new, "").startswith(inside)
    }
    names |= {os.path.join(each, _MARKER) for name in names for each in _ancestors(name)}
    contents = {os.path.join(new, name): _content(os.path.join(old, name)) for name in sorted(names)}
    return Revision(folder, {path: data for path, data in contents.items() if data != _content(path)}, old)


def _content(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error


def _ancestors(path: str) -> Iterable[str]:
    while path != (path := os.path.dirname(path)):
        yield path


def _git(*arguments: str, folder: str | None = None, given: bytes = b"", may_fail: bool = False) -> bytes:
    # A hook's variables hold paths from the folder in which it started.
    paths = {name: os.path.abspath(os.environ[name]) for name in ("GIT_DIR", "GIT_WORK_TREE") if os.environ.get(name)}
    environment = (
        os.environ | paths | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_LITERAL_PATHSPECS": "0"}
    )
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=given, capture_output=True, check=False
        )
    except OSError as error:
        raise UsageError(f"git cannot be run: {error.strerror}") from error
    if done.returncode and not may_fail:
        raise UsageError(os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: "))
    return b"" if done.returncode else done.stdout
