"""Holds the files of one check, with their settings and their cache."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence

from determinism_lint.project.cache import Cache, MemoryCache, fingerprint
from determinism_lint.project.settings import Settings, SettingsFinder
from determinism_lint.project.workspace import Stamp, Workspace

FileTask = tuple[str, Settings, bool]
"""A task names a file to analyse, its settings, and whether it may define a workflow."""
Progress = Callable[[int, int], None]
"""The callback is told how many files are done, and how many there are to analyse."""


class Job:
    def __init__(
        self,
        files: Sequence[str],
        finder: SettingsFinder,
        buffers: Mapping[str, str],
        use_cache: bool,
        reads_once: bool = False,
    ) -> None:
        """With `reads_once`, the job uses no stored digests and no child processes, so no file is read twice."""
        self.finder = finder
        self.buffers = buffers
        self.use_cache = use_cache
        self.reads_once = reads_once
        self.choose(files)
        root = min((each.root for each in self._distinct.values()), key=len, default=None)
        # What was parsed of the files on disk is worth keeping; results for unsaved text are not.
        cache_root = root if use_cache else None
        self.syntax_cache = Cache(cache_root)
        self.cache = MemoryCache(cache_root, root or "") if buffers else self.syntax_cache
        stamps = None if reads_once else self.cache.read("stamps", dict[str, Stamp])
        self.workspace = Workspace(buffers, stamps or {}, self.cache)
        self.workspace.learn_files(finder.whole_folders)
        self._identities: dict[int, str] = {}

    def choose(self, files: Sequence[str]) -> None:
        self.files = sorted(set(files))
        self.settings = {path: self.finder.for_path(path) for path in self.files}
        self._distinct = {id(each): each for each in self.settings.values()}

    def with_buffers(self, buffers: Mapping[str, str]) -> "Job":
        return Job(self.files, self.finder, {**self.buffers, **buffers}, self.use_cache, self.reads_once)

    def settings_identity(self, path: str) -> str:
        return self._identity_of(self.settings[path])

    def identity(self, *options: object) -> str:
        whole = {key: fingerprint(each, self._identity_of(each)) for key, each in self._distinct.items()}
        return fingerprint(options, "\0".join([path + whole[id(self.settings[path])] for path in self.files]))

    def save(self) -> None:
        self.workspace.save_searches()
        if self.workspace.has_new_stamps:
            self.cache.write("stamps", self.workspace.stamps)

    def _identity_of(self, settings: Settings) -> str:
        if id(settings) not in self._identities:
            catalogs = [self.workspace.digest(path) for path in settings.catalogs]
            environment = (os.environ.get("VIRTUAL_ENV"), sys.path) if settings.follow_packages else None
            self._identities[id(settings)] = fingerprint(settings.for_analysis(), catalogs, environment)
        return self._identities[id(settings)]
