"""Imports the file under test as its worker would."""

import ast
import importlib
import importlib.util
import sys
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from operator import attrgetter
from pathlib import Path
from types import ModuleType

from determinism_replay.syntax import nodes_of
from determinism_runtime.errors import EngineError


def import_file(path: Path, import_path: list[str]) -> ModuleType:
    # A relative import shows a package even where there is no __init__.py.
    depth = max((node.level for node in nodes_of(path) if isinstance(node, ast.ImportFrom)), default=0)
    while (path.parents[depth] / "__init__.py").is_file():
        depth += 1
    root = path.parents[depth]
    sys.path[:] = dict.fromkeys([str(root), *sys.path, *import_path, *_project_folders(root), str(path.parent)])
    name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    is_free = name not in sys.stdlib_module_names and getattr(sys.modules.get(name), "__file__", str(path)) == str(path)
    if not (depth or (path.suffix == ".py" and name.isidentifier() and is_free)):
        if path.suffix != ".py":
            raise EngineError(f"{path} is not a Python file")
        name = f"_checked_{len(sys.meta_path)}"
        sys.meta_path.append(_Alias(name, path))
    return importlib.import_module(name)


def import_object(target: str, import_path: list[str]) -> object:
    module, _, name = target.rpartition(":")
    found = import_file(Path(module), import_path) if module.endswith(".py") else importlib.import_module(module)
    return attrgetter(name)(found)


@dataclass
class _Alias:
    """Finds a file whose own name is taken, or is none that `import` accepts. A sandbox imports it again by name."""

    name: str
    path: Path

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return importlib.util.spec_from_file_location(name, self.path) if name == self.name else None


def _project_folders(root: Path) -> list[str]:
    """Returns `root` and its ancestors up to the project's top, each with its `src`."""
    folders = [root, *root.parents]
    tops = (i for i, folder in enumerate(folders) if (folder / "pyproject.toml").exists() or (folder / ".git").exists())
    return [str(each) for folder in folders[: next(tops, 1) + 1] for each in (folder, folder / "src")]
