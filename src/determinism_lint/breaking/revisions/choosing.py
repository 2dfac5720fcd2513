"""Finds the revisions to compare: what `--against` names, and what a hook is asked about."""

import os
from functools import partial
from typing import NamedTuple

from determinism_lint.breaking.revisions.git import Repository
from determinism_lint.breaking.revisions.overlay import MARKER, Revision, ancestors
from determinism_lint.errors import UsageError
from determinism_lint.project.discovery import project_files


class Revisions(NamedTuple):
    old: Revision
    new: Revision | None = None
    """None stands for the working tree."""


def read_revisions(against: str | None, *, as_hook: bool) -> Revisions | None:
    """Returns None before the first commit."""
    if not as_hook:
        old = _read_revision(against or "HEAD")
        return Revisions(old) if old else None
    try:
        repository = _repository()
    except UsageError as error:
        raise UsageError(f"--pre-commit needs a git repository: {error}") from error
    first, last = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    new = Revision(last or "the index")
    if first and last:
        repository.read(_known_tree(repository, last), new)
        # pre-commit too falls back on the first, where the two have no common ancestor.
        base = repository.line("merge-base", "--end-of-options", first, last, may_fail=True)
        against = against or base[:12] or first
    else:
        # pre-commit puts away what is not staged, unless it is asked about the working tree, as with `--all-files`.
        repository.read(None, new, keeps_edits="PRE_COMMIT" in os.environ)
    # What has only been touched can be read from the disk, and fixed there.
    for path, read in list(new.files.items()):
        if read and path.endswith(".py") and not os.path.islink(path) and read() == _content(path):
            del new.files[path]
    old = _read_revision(against or "HEAD")
    return Revisions(old, new) if old else None


def _read_revision(against: str) -> Revision | None:
    """Reads a git revision, or a copy of the working folder. Where a name could be both, the revision wins."""
    is_folder = os.path.isdir(against)
    if is_folder and (os.path.isabs(against) or against.startswith(os.curdir) or against.endswith(("/", os.sep))):
        return _of_folder(against)
    try:
        repository = _repository()
    except UsageError as error:
        if is_folder:
            return _of_folder(against)
        raise UsageError(f"cannot read `{against}`, which is no folder: {error}") from error
    if (is_folder or against == "HEAD") and not repository.tree(against):
        return _of_folder(against) if is_folder else None
    revision = Revision(against)
    repository.read(_known_tree(repository, against), revision)
    return revision


def _repository() -> Repository:
    return Repository(os.path.abspath(Repository(os.getcwd()).line("rev-parse", "--show-cdup")))


def _known_tree(repository: Repository, name: str) -> str:
    if tree := repository.tree(name):
        return tree
    is_shallow = repository.line("rev-parse", "--is-shallow-repository") == "true"
    cause = "; the clone is shallow, so fetch it, as with `git fetch --unshallow`" if is_shallow else ""
    raise UsageError(f"`{name}` is neither a folder nor a revision that git knows{cause}")


def _of_folder(folder: str) -> Revision:
    old, new = os.path.realpath(folder), os.getcwd()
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
    names |= {os.path.join(each, MARKER) for name in names for each in ancestors(name)}
    revision = Revision(folder, old)
    for name in sorted(names):
        path, data = os.path.join(new, name), _content(os.path.join(old, name))
        if data is not None:
            revision.paths.add(path)
        if data != _content(path):
            revision.files[path] = None if data is None else partial(bytes, data)
    return revision


def _content(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
