"""Finds the file behind an import, without any setting and without importing anything."""

import os
import sys
from collections.abc import Callable, Iterator

from msgspec import Struct

from determinism_lint.project.factories import factories
from determinism_lint.project.settings import Settings
from determinism_lint.project.workspace import Memo, Workspace

SDK_PACKAGES = frozenset({"temporalio", "mistralai", "mistralai_workflows", "determinism_runtime"})
# Python has these before it looks at any folder of the project.
PRELOADED = frozenset({*sys.builtin_module_names, "os", "time", "io", "codecs", "abc", "site", "stat"})
SUBPROJECT_DEPTH = 4


class ModuleName(Struct, frozen=True):
    dotted: str
    folder: str
    """This is the importing file's folder, or the package that a relative name starts from."""
    relative: bool = False

    @staticmethod
    def parse(name: str, importer: str) -> "ModuleName":
        dotted = name.lstrip(".")
        folder = os.path.dirname(importer)
        for _ in range(len(name) - len(dotted) - 1):
            folder = os.path.dirname(folder)
        return ModuleName(dotted, folder, dotted != name)

    def child(self, name: str) -> "ModuleName":
        return ModuleName(f"{self.dotted}.{name}" if self.dotted else name, self.folder, self.relative)


class ImportResolver:
    def __init__(self, workspace: Workspace, settings: Settings, is_known_library: Callable[[str], bool]) -> None:
        self._workspace = workspace
        self._settings = settings
        self._is_known_library = is_known_library
        self._found: dict[ModuleName, Memo[str | None]] = {}
        self._factories: dict[str, Memo[tuple[str, ...]]] = {}
        self._roots: dict[str, Memo[str]] = {}
        self._nearby: dict[str, Memo[list[str]]] = {}
        self._ancestors: dict[str, Memo[list[str]]] = {}
        self._subprojects: dict[str, Memo[list[str]]] = {}
        self._holders: dict[tuple[str, str], Memo[list[str]]] = {}

    def find(self, name: ModuleName) -> str | None:
        """Returns a module's file, a namespace package's folder, or None for a library."""
        return self._workspace.remembered(self._found, name, lambda: self._find(name))

    def project_root(self, folder: str) -> str:
        """Returns the top of the repository, or else the outermost folder with a pyproject.toml or the settings."""
        return self._workspace.remembered(self._roots, folder, lambda: self._find_root(folder))

    def _find_root(self, folder: str) -> str:
        ancestors = self._ancestors_of(folder)
        if self._is_repository(ancestors[-1]):
            return ancestors[-1]
        marked = [each for each in ancestors[:-1] if each == self._settings.root or self._has(each, "pyproject.toml")]
        return marked[-1] if marked else next((each for each in ancestors if not self._is_package(each)), folder)

    def factories(self, root: str) -> tuple[str, ...]:
        return self._workspace.remembered(self._factories, root, lambda: factories(self._workspace, root))

    def _find(self, name: ModuleName) -> str | None:
        parts = name.dotted.split(".") if name.dotted else []
        roots = [name.folder] if name.relative else self._roots_holding(parts[0], name.folder)
        bases = [os.path.join(root, *parts) for root in roots]
        for base in bases:
            if self._is_package(base):
                return os.path.join(base, "__init__.py")
            if parts and self._workspace.is_file(base + ".py"):
                return base + ".py"
        if not bases and parts[1:] and parts[0] not in SDK_PACKAGES and parts[0] not in sys.stdlib_module_names:
            # A bare folder does not hide a library of its name, but a module in it is the project's.
            roots = [
                root for root in self._near(name.folder) if self._workspace.is_folder(os.path.join(root, parts[0]))
            ]
            files = [os.path.join(root, *parts) + ".py" for root in roots]
            return next(filter(self._workspace.is_file, files), None)
        return next((base for base in bases if self._workspace.is_folder(base)), None)

    def _roots_holding(self, package: str, folder: str) -> list[str]:
        key = package, folder
        return self._workspace.remembered(self._holders, key, lambda: list(self._search_roots(package, folder)))

    def _search_roots(self, package: str, folder: str) -> Iterator[str]:
        if package in SDK_PACKAGES or package in PRELOADED:
            return
        if package in self._settings.follow_packages:
            yield from (root for root in self._installed_roots() if self._holds(root, package))
        ancestors = self._ancestors_of(folder)
        near = self._near(folder)
        if self._is_known_library(package):
            yield from (root for root in near if self._has(root, package + ".py") or self._is_package(root, package))
            return
        yield from (root for root in near if self._holds(root, package))
        yield from (root for root in self._subprojects_of(folder) if self._holds(root, package))
        yield from (root for root in ancestors if self._is_package(root) and self._holds(root, package))

    def _near(self, folder: str) -> list[str]:
        """Returns the import roots near a folder. Packages are none, so `app/secrets.py` does not hide the library."""

        def find() -> list[str]:
            plain = [each for each in self._ancestors_of(folder) if not self._is_package(each)]
            paths = [path for each in plain for path in (each, os.path.join(each, "src"))]
            return [*self._settings.src, *filter(self._workspace.is_folder, paths)]

        return self._workspace.remembered(self._nearby, folder, find)

    def _ancestors_of(self, folder: str) -> list[str]:
        def find() -> list[str]:
            parent = os.path.dirname(folder)
            is_last = parent == folder or self._is_repository(folder)
            return [folder] if is_last else [folder, *self._ancestors_of(parent)]

        return self._workspace.remembered(self._ancestors, folder, find)

    def _subprojects_of(self, folder: str) -> list[str]:
        root = self.project_root(folder)
        return self._workspace.remembered(self._subprojects, root, lambda: self._find_subprojects(root))

    def _find_subprojects(self, root: str) -> list[str]:
        found = []
        level = [root]
        for _ in range(SUBPROJECT_DEPTH):
            level = [each for parent in level for each in self._workspace.folders(parent)]
            level = [each for each in level if not self._is_package(each) and not self._has(each, "pyvenv.cfg")]
            found += [each for each in level if self._has(each, "pyproject.toml") or self._has(each, "setup.py")]
        return [path for each in found for path in (each, os.path.join(each, "src"))]

    def _installed_roots(self) -> list[str]:
        """Returns the folders of installed packages. The project's come first, as a pre-commit hook has its own."""
        environments = [os.environ.get("VIRTUAL_ENV"), os.path.join(self._settings.root, ".venv")]
        roots = []
        for environment in filter(None, environments):
            versions = [*self._workspace.folders(os.path.join(environment, "lib")), os.path.join(environment, "Lib")]
            roots += [os.path.join(version, "site-packages") for version in versions]
        return roots + [os.path.abspath(each) for each in sys.path]

    def _holds(self, root: str, package: str) -> bool:
        return self._has(root, package + ".py") or self._workspace.is_folder(os.path.join(root, package))

    def _has(self, folder: str, name: str) -> bool:
        return self._workspace.is_file(os.path.join(folder, name))

    def _is_package(self, *parts: str) -> bool:
        return self._workspace.is_file(os.path.join(*parts, "__init__.py"))

    def _is_repository(self, folder: str) -> bool:
        return self._has(folder, ".git") or self._workspace.is_folder(os.path.join(folder, ".git"))
