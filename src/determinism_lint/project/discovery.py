"""Finds the Python files that a run covers."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator

from determinism_lint.errors import UsageError
from determinism_lint.project import gitignore, globs
from determinism_lint.project.settings import DEFAULT_EXCLUDE, Settings, SettingsFinder

_TEST = re.compile(r"(?:^|/)(?:tests?/|(?:test_[^/]*|[^/]*_test|conftest)\.py$)")
_ASIDE = frozenset({"testing", "example", "examples", "docs", "benchmark", "benchmarks"})
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})


def discover(paths: Iterable[str], finder: SettingsFinder, among: Iterable[str] | None = None) -> list[str]:
    """Returns sorted absolute paths. A file that several paths or links lead to is listed once.

    With `among`, folders are searched for those files only, whatever git's ignore files say.
    """
    wanted = None if among is None else _with_folders(among)
    by_real_path: dict[str, str] = {}
    named_or_linked: list[str] = []
    for given in paths:
        try:
            is_folder = stat.S_ISDIR(os.stat(given).st_mode)
        except OSError as error:
            raise UsageError(f"{given}: {error.strerror}") from error
        path = os.path.abspath(given)
        settings = finder.for_folder(path) if is_folder else finder.for_path(path)
        if settings.force_exclude and is_excluded(path, settings):
            continue
        if not is_folder:
            named_or_linked.append(path)
            continue
        real_prefix = os.path.join(os.path.realpath(path), "")
        prefix_length = len(os.path.join(path, ""))
        for entry in _search(path, finder, wanted):
            if entry.is_symlink():
                named_or_linked.append(entry.path)
            else:
                by_real_path.setdefault(real_prefix + entry.path[prefix_length:], entry.path)
    for path in sorted(named_or_linked, key=lambda path: (os.path.islink(path), path)):
        by_real_path.setdefault(os.path.realpath(path), path)
    return sorted(by_real_path.values())


def _search(folder: str, finder: SettingsFinder, wanted: set[str] | None) -> list[os.DirEntry[str]]:
    exclusions = set()

    def exclude_in(inner: str) -> tuple[str, ...]:
        exclusions.add(exclude := finder.for_folder(inner).exclude)
        return exclude

    entries = list(_walk(folder, exclude_in, _refuse_folder, wanted))
    if wanted is None and exclusions == {DEFAULT_EXCLUDE}:
        finder.whole_folders[folder] = sorted([entry.path for entry in entries])
    return entries


def project_files(root: str) -> list[str]:
    """Returns every readable Python file of a project, whatever its settings exclude."""
    return sorted(entry.path for entry in _walk(os.path.abspath(root), lambda _: DEFAULT_EXCLUDE, lambda _: None))


def is_excluded(path: str, settings: Settings) -> bool:
    """Tells whether the settings exclude a path, or a folder between it and their root."""
    excluded = globs.matcher(settings.exclude)
    while not os.path.join(settings.root, "").startswith(os.path.join(path, "")):
        parent, name = os.path.split(path)
        if not name:
            break
        if excluded(path, name):
            return True
        path = parent
    return False


def is_test(path: str, root: str) -> bool:
    return _TEST.search(path[len(root) :].replace(os.sep, "/")) is not None


def is_of_product(path: str, root: str) -> bool:
    """Tells whether a file is outside the project's tests, examples, docs and benchmarks."""
    return not is_test(path, root) and _ASIDE.isdisjoint(path[len(root) :].split(os.sep))


def _with_folders(files: Iterable[str]) -> set[str]:
    paths: set[str] = set()
    for path in files:
        while path not in paths:
            paths.add(path)
            path = os.path.dirname(path)
    return paths


def _refuse_folder(error: OSError) -> None:
    raise UsageError(f"{error.filename}: {error.strerror}; make the folder readable or add it to `extend-exclude`")


def _walk(
    top: str,
    exclude_in: Callable[[str], tuple[str, ...]],
    on_error: Callable[[OSError], None],
    wanted: set[str] | None = None,
) -> Iterator[os.DirEntry[str]]:
    """Yields the Python files below `top`. Like git and ruff, it enters no link to a folder, so it cannot loop."""
    pending = [(top, gitignore.inherited_by(top))]
    while pending:
        folder, ignores = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            on_error(error)
            continue
        if folder != top and not _ENVIRONMENT_MARKERS.isdisjoint(entries):
            continue
        if ".gitignore" in entries or ".git" in entries:
            ignores = gitignore.entering(folder, ignores, is_repository=".git" in entries)
        excluded = globs.matcher(exclude_in(folder))
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if not (is_folder or name.endswith(".py")) or excluded(entry.path, name):
                continue
            if wanted is not None:
                if entry.path not in wanted:
                    continue
            elif ignores and gitignore.is_ignored(ignores, entry.path, name, is_folder=is_folder):
                continue
            if is_folder:
                pending.append((entry.path, ignores))
            elif entry.is_file(follow_symlinks=False) or os.path.isfile(entry.path):
                yield entry
