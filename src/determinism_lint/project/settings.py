"""Finds the settings that apply to a file."""

import os
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from determinism_lint.errors import UsageError
from determinism_lint.findings import WORST_FIRST, Finding, Impact
from determinism_lint.project import globs
from determinism_lint.project.selection import ALL_CODES, apply_selection, expand, impact_named
from determinism_lint.project.settings_file import WrittenSettings, read_config, read_pyproject

DEFAULT_EXCLUDE = (
    ".bzr",
    ".determinism_lint_cache",
    ".direnv",
    ".eggs",
    ".git",
    ".git-rewrite",
    ".hg",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".nox",
    ".pants.d",
    ".pyenv",
    ".pytest_cache",
    ".pytype",
    ".ruff_cache",
    ".svn",
    ".tox",
    ".venv",
    ".vscode",
    "__pycache__",
    "__pypackages__",
    "_build",
    "buck-out",
    "dist",
    "node_modules",
    "site-packages",
    "venv",
)
_COMMAND_LINE = "command line"

WorkersZone = Literal["utc", "other", "unknown"]


class FileIgnore(Struct, frozen=True):
    patterns: tuple[str, ...]
    negated: bool
    codes: tuple[str, ...]


class Settings(Struct, frozen=True):
    """The settings are a part of the cache's key, so they hold tuples, whose order is stable, and no sets."""

    root: str
    """Relative paths in the settings start from this folder."""
    src: tuple[str, ...] = ()
    workflow_decorators: tuple[str, ...] = ()
    workflow_bases: tuple[str, ...] = ()
    activity_decorators: tuple[str, ...] = ()
    catalogs: tuple[str, ...] = ()
    follow_packages: tuple[str, ...] = ()
    disabled: tuple[str, ...] = ()
    per_file_ignores: tuple[FileIgnore, ...] = ()
    min_impact: Impact = WORST_FIRST[-1]
    exclude: tuple[str, ...] = DEFAULT_EXCLUDE
    force_exclude: bool = False
    workers_zone: WorkersZone = "unknown"
    """This comes from the `timezone` setting. A zone counts as UTC only if it has no offset all year."""

    def codes_for(self, path: str) -> frozenset[str]:
        codes = ALL_CODES.difference(self.disabled)
        for ignore in self.per_file_ignores:
            if globs.matcher(ignore.patterns)(path, os.path.basename(path)) != ignore.negated:
                codes = codes.difference(ignore.codes)
        return codes

    def hides(self, finding: Finding) -> bool:
        return finding.has_impact and finding.rank > WORST_FIRST.index(self.min_impact)

    def for_analysis(self) -> "Settings":
        """Leaves out the settings that only choose among findings, so that changing them needs no new analysis."""
        return replace(self, disabled=(), per_file_ignores=(), min_impact=WORST_FIRST[-1])


class SettingsFinder:
    """Finds the nearest settings file and lays the command line's options over it."""

    def __init__(
        self,
        overrides: WrittenSettings | None = None,
        *,
        config: str | None = None,
        isolated: bool = False,
        working_folder: str = ".",
    ) -> None:
        self._overrides = overrides or WrittenSettings()
        self._working_folder = os.path.abspath(working_folder)
        self._searches = config is None and not isolated
        self._by_folder: dict[str, Settings] = {}
        self.whole_folders: dict[str, list[str]] = {}
        """This maps each folder that was searched with the default exclusions to its files, to spare a second walk."""
        if config is None:
            self._fallback = self._resolve(WrittenSettings(), self._working_folder, _COMMAND_LINE)
        else:
            self._fallback = self._resolve(read_config(config), os.path.dirname(os.path.abspath(config)), config)

    def for_path(self, path: str) -> Settings:
        """Returns the settings of a file, given its absolute path."""
        return self.for_folder(os.path.dirname(path))

    def for_folder(self, folder: str) -> Settings:
        settings = self._by_folder.get(folder)
        if settings is None:
            settings = self._by_folder[folder] = self._search(os.path.abspath(folder))
        return settings

    def _search(self, folder: str) -> Settings:
        if not self._searches:
            return self._fallback
        pyproject = os.path.join(folder, "pyproject.toml")
        if os.path.isfile(pyproject) and (options := read_pyproject(pyproject)) is not None:
            return self._resolve(options, folder, pyproject)
        parent = os.path.dirname(folder)
        return self._fallback if parent == folder else self.for_folder(parent)

    def _resolve(self, options: WrittenSettings, root: str, origin: str) -> Settings:
        disabled: frozenset[str] = frozenset()
        exclude: tuple[str, ...] = DEFAULT_EXCLUDE
        extend_exclude: tuple[str, ...] = ()
        force_exclude = False
        min_impact = WORST_FIRST[-1]
        for layer, folder, name in ((options, root, origin), (self._overrides, self._working_folder, _COMMAND_LINE)):
            disabled = apply_selection(disabled, layer.select, layer.extend_select, layer.ignore, name)
            extend_exclude += _anchored(layer.extend_exclude, folder, name)
            if layer.exclude is not None:
                exclude = _anchored(layer.exclude, folder, name)
            if layer.force_exclude is not None:
                force_exclude = layer.force_exclude
            if layer.min_impact is not None:
                min_impact = impact_named(layer.min_impact, name)
        return Settings(
            root=root,
            src=tuple(folder for pattern in options.src for folder in _source_folders(pattern, root, origin)),
            workflow_decorators=options.workflow_decorators,
            workflow_bases=options.workflow_bases,
            activity_decorators=options.activity_decorators,
            catalogs=tuple(os.path.normpath(os.path.join(root, catalog)) for catalog in options.catalogs),
            follow_packages=options.follow_packages,
            disabled=tuple(sorted(disabled)),
            per_file_ignores=tuple(
                FileIgnore(
                    patterns=_anchored([pattern.removeprefix("!")], root, origin),
                    negated=pattern.startswith("!"),
                    codes=tuple(sorted(expand(selectors, origin))),
                )
                for pattern, selectors in options.per_file_ignores.items()
            ),
            min_impact=min_impact,
            exclude=exclude + extend_exclude,
            force_exclude=force_exclude,
            workers_zone=_workers_zone(options.timezone, origin),
        )


def _workers_zone(name: str | None, origin: str) -> WorkersZone:
    # On some systems `localtime` names the zone of the machine that lints, which says nothing of the workers.
    if name is None or name == "localtime":
        return "unknown"
    from datetime import date, datetime
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        zone = ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise UsageError(f"{origin}: `timezone` names `{name}`, which is no zone such as `Europe/Paris`") from error
    offsets = [zone.utcoffset(datetime(date.today().year, month, 1)) for month in range(1, 13)]
    return "other" if any(offsets) else "utc"


def _anchored(patterns: Iterable[str], root: str, origin: str) -> tuple[str, ...]:
    try:
        return tuple(anchored for pattern in patterns for anchored in globs.anchor(pattern, root))
    except ValueError as error:
        raise UsageError(f"{origin}: {error}") from error


def _source_folders(pattern: str, root: str, origin: str) -> list[str]:
    from glob import glob

    folders = sorted(glob(os.path.join(pattern or ".", ""), root_dir=root, recursive=True))
    if not folders:
        raise UsageError(f"{origin}: `src` names `{pattern}`, which is no folder")
    return [os.path.normpath(os.path.join(root, folder)) for folder in folders]
