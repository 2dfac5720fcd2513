"""What all the workflows that have the same settings share."""

import os
import re

from determinism_lint.catalog import load_catalog
from determinism_lint.graph.files import File
from determinism_lint.project.imports import ImportResolver
from determinism_lint.project.modules import Modules
from determinism_lint.project.settings import Settings

_TEST = re.compile(
    r"(?:^|/)(?:tests?|testing|examples?|docs|benchmarks?)/|(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$"
)
_WORKER_SIGNS = ("Worker(", "run_worker(", "workflow.def", "activity.defn", "activity(")


class Project:
    def __init__(self, modules: Modules, settings: Settings) -> None:
        self.modules = modules
        self.workspace = modules.workspace
        self.settings = settings
        self.catalog = load_catalog(settings.catalogs, modules.workspace.read)
        self.imports = ImportResolver(modules.workspace, settings, self.catalog.knows)
        self._files: dict[str, File] = {}

    def file(self, path: str) -> File:
        module = self.modules.load(path)
        if path not in self._files:
            self._files[path] = File(module, self.modules.store)
        return self._files[path]

    def root_of(self, file: File) -> str:
        return self.imports.project_root(os.path.dirname(file.path))

    def files_naming(self, home: File, word: str) -> list[File]:
        """The files of the project, without its tests and examples, whose text holds the word."""
        root = self.root_of(home)
        paths = self.workspace.files_with(root, word)
        return [self.file(path) for path in paths if not _TEST.search(path[len(root) + 1 :].replace(os.sep, "/"))]

    def worker_files_naming(self, home: File, word: str) -> list[File]:
        """Those that a worker evidently loads: they start it, define its work, or are imported by one that does."""
        root = self.root_of(home)
        loaded = {path for sign in _WORKER_SIGNS for path in self.workspace.files_with(root, sign)}
        found = self.files_naming(home, word)
        return [each for each in found if each.path in loaded or any(self._imports(path, each) for path in loaded)]

    def _imports(self, importer: str, file: File) -> bool:
        stem = os.path.basename(file.path.removesuffix(".py").removesuffix(os.sep + "__init__"))
        root = self.root_of(file)
        if _TEST.search(importer[len(root) + 1 :].replace(os.sep, "/")) or stem.encode() not in self.workspace.data(
            importer
        ):
            return False
        units = self.file(importer).body.candidates.get(stem, ())
        return any("import" in unit.masked for unit in units if not unit.piece.keyword)
