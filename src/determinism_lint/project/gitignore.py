"""Tells which files git ignores."""

import os
import re
from itertools import groupby
from typing import NamedTuple

from determinism_lint.project.globs import any_of, git_regex, with_slashes


class Patterns(NamedTuple):
    """These neighbouring lines of one ignore file either all ignore paths, or all bring them back."""

    ignores: bool
    by_name: re.Pattern[str]
    by_path: re.Pattern[str]
    folder_length: int


Ignores = tuple[Patterns, ...]
"""The first patterns that match a path decide."""


def is_ignored(ignores: Ignores, path: str, name: str, *, is_folder: bool) -> bool:
    ending = "/" if is_folder else ""
    name, path = name + ending, with_slashes(path) + ending
    for verdict, by_name, by_path, folder_length in ignores:
        if by_name.fullmatch(name) or by_path.fullmatch(path, folder_length):
            return verdict
    return False


def entering(folder: str, outer: Ignores, *, is_repository: bool) -> Ignores:
    """Returns the patterns that apply inside a folder. A repository inherits none from the folders around it."""
    if is_repository:
        outer = _read(folder, os.path.join(".git", "info", "exclude"))
    return _read(folder, ".gitignore") + outer


def repository_of(folder: str) -> str | None:
    """Returns the top folder of the git repository around `folder`."""
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def inherited_by(folder: str) -> Ignores:
    """Returns the patterns of the folders above, up to the top of the repository. Outside one, there are none."""
    top = repository_of(folder)
    if top in (None, folder):
        return ()
    parent = os.path.dirname(folder)
    return entering(parent, inherited_by(parent), is_repository=parent == top)


def _read(folder: str, name: str) -> Ignores:
    try:
        with open(os.path.join(folder, name), encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = [re.sub(r"(?<!\\) +$", "", line) for line in file.read().split("\n")]
    except OSError:
        # Without its ignore file a folder has more files checked, never fewer.
        return ()
    patterns = [line for line in reversed(lines) if line and not line.startswith("#")]
    return tuple(
        _combine([line.removeprefix("!") for line in run], ignores=not negated, folder=folder)
        for negated, run in groupby(patterns, key=lambda line: line.startswith("!"))
    )


def _combine(patterns: list[str], *, ignores: bool, folder: str) -> Patterns:
    by_name: list[str] = []
    by_path: list[str] = []
    for pattern in patterns:
        body = pattern.removesuffix("/")
        # The look-behind keeps `build/*` from matching the folder `build/` itself.
        regex = git_regex(body.removeprefix("/")) + "(?<!/)" + ("/?" if body == pattern else "/")
        (by_path if "/" in body else by_name).append(regex)
    return Patterns(ignores, any_of(by_name), any_of(by_path), len(os.path.join(folder, "")))
