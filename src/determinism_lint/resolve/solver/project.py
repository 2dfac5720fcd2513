"""Holds what all the workflows with the same settings share: the files, the catalog, and searches of the project."""

import os
import re
from functools import partial

from determinism_lint.catalog import load_catalog
from determinism_lint.ir.files import File
from determinism_lint.ir.read_set import ReadSet
from determinism_lint.project.imports import ImportResolver
from determinism_lint.project.modules import Modules
from determinism_lint.project.settings import Settings
from determinism_lint.project.workspace import Memo
from determinism_lint.resolve.search import is_in_code

_WORKER_SIGNS = ("Worker(", "run_worker(", "workflow.def", "activity.defn", "activity(")


def by_distance(home: File, files: list[File]) -> list[list[File]]:
    """Groups files by the folder that they share with `home`, nearest first, since applications may share names."""
    groups: dict[int, list[File]] = {}
    for file in files:
        groups.setdefault(len(os.path.commonpath([home.path, file.path])), []).append(file)
    return [groups[shared] for shared in sorted(groups, reverse=True)]


def stem_of(path: str) -> str:
    """Returns the last part of a module's name."""
    return os.path.basename(path.removesuffix(".py").removesuffix(os.sep + "__init__"))


def _serves_worker(file: File) -> bool:
    return any(is_in_code(re.escape(sign), file) for sign in _WORKER_SIGNS)


class Project:
    def __init__(self, modules: Modules, settings: Settings) -> None:
        self.settings = settings
        self._files: dict[str, File] = {}
        self.read_set: dict[str, ReadSet] = {}
        self.catalog = load_catalog(settings.catalogs, modules.workspace.read)
        self.read_from(modules, set())

    def read_from(self, modules: Modules, stale: set[File]) -> None:
        self._files = {path: file for path, file in self._files.items() if file not in stale}
        self._workers: dict[str, Memo[list[File]]] = {}
        self.modules = modules
        self.workspace = modules.workspace
        self.imports = ImportResolver(modules.workspace, self.settings, self.catalog.knows)

    def file(self, path: str) -> File:
        module = self.modules.load(path)
        if path not in self._files or self._files[path].module is not module:
            self._files[path] = File(module)
            self.read_set[path] = self._files[path].read_set
        return self._files[path]

    def root_of(self, file: File) -> str:
        return self.imports.project_root(os.path.dirname(file.path))

    def factories(self, file: File) -> tuple[str, ...]:
        return self.imports.factories(self.root_of(file))

    def files_matching(self, home: File, word: str, pattern: str) -> list[File]:
        """Returns the files, without tests and examples, that have the word, and the pattern in their code."""
        return [file for file in map(self.file, self._paths_matching(home, word, pattern)) if is_in_code(pattern, file)]

    def workers(self, home: File) -> list[File]:
        find = partial(self.files_matching, home, "orker(", r"orker\((?:(?<=\bWorker\()|(?<=run_worker\())")
        return self.workspace.remembered(self._workers, self.root_of(home), find)

    def is_loaded_by_worker(self, file: File) -> bool:
        """Tells whether the file starts a worker or defines its work, or a file that does so imports it."""
        if _serves_worker(file):
            return True
        name = stem_of(file.path)
        stem = re.escape(name)
        # Each starts with a literal, which makes the search many times faster.
        for pattern in (rf"import [^\n]*\b{stem}\b", rf"{stem}(?<!\w{stem})(?:[\w.]* import |(?<=  {stem}),)"):
            importers = set(self._paths_matching(file, name, pattern))
            serving = (path for sign in _WORKER_SIGNS for path in self._paths_matching(file, sign, ""))
            candidates = (self.file(path) for path in serving if path in importers)
            if any(is_in_code(pattern, each) and _serves_worker(each) for each in candidates):
                return True
        return False

    def _paths_matching(self, home: File, word: str, pattern: str) -> list[str]:
        return self.workspace.files_with(self.root_of(home), word, pattern, in_product=True)
