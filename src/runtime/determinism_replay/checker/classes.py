"""Finds the workflow classes of a module, and tells implementations from interfaces, which only describe them."""

import ast
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType

from determinism_runtime.errors import EngineError

_ENTRY_POINT = re.compile(r"(.*\.)?(run|entrypoint)(\(.*)?")
_PLACEHOLDER = re.compile(r"\.\.\.|raise NotImplementedError.*")
# Unlike `...`, this body may be a real workflow that does nothing. It marks an interface only beside an implementation.
_ONLY_PASS = ["pass"]


class WorkflowClasses:
    def __init__(self, module: ModuleType, name_of: Callable[[type], str | None]) -> None:
        self._module = module
        found = [value for value in vars(module).values() if isinstance(value, type) and name_of(value)]
        self._names = {cls: name_of(cls) for cls in sorted(found, key=lambda cls: cls.__module__ != module.__name__)}
        self.interfaces = list(filter(self._is_interface, self._names))

    def choose(self, wanted: str | None) -> list[type]:
        """Returns the classes that fit `wanted`, a class's name or else a workflow's. The module's own come first."""
        by_class = [cls for cls in self._names if cls.__name__ == wanted]
        chosen = by_class or [cls for cls, name in self._names.items() if wanted in (None, name)]
        if wanted and not chosen:
            names = ", ".join(cls.__name__ for cls in self._names) or "none"
            raise EngineError(f"{self._module.__file__} has no workflow {wanted}; it has: {names}")
        return [cls for cls in chosen if cls not in self.interfaces] or chosen

    def candidates(self, offered: list[type], *, skip_imported: bool) -> list[type]:
        """Returns the classes to record: the file's own or, if it has none, those of one module that it imports."""
        if not offered:
            return []
        module = self._module.__name__ if skip_imported else offered[0].__module__
        return [cls for cls in offered if cls.__module__ == module]

    def behind_interfaces(self, chosen: list[type]) -> list[type]:
        """Returns the implementations that a worker serves for the interfaces, unless one of that name was chosen."""
        shared = {self._names[cls] for cls in self.interfaces}
        shared -= {self._names[cls] for cls in chosen if cls not in self.interfaces}
        return [cls for cls, name in self._names.items() if name in shared and cls not in self.interfaces]

    def _is_interface(self, cls: type) -> bool:
        body = _entry_point_body(cls)
        if body == _ONLY_PASS:
            return self._has_fuller_namesake(cls)
        return body is not None and all(map(_PLACEHOLDER.fullmatch, body))

    def _has_fuller_namesake(self, cls: type) -> bool:
        """Tells whether another class of the same module and workflow name does more than `pass`."""
        namesakes = [other for other, name in self._names.items() if name == self._names[cls]]
        return any(other.__module__ == cls.__module__ and _entry_point_body(other) != _ONLY_PASS for other in namesakes)


def _entry_point_body(cls: type) -> list[str] | None:
    path = getattr(sys.modules.get(cls.__module__), "__file__", None) or ""
    return _entry_points(path).get(cls.__name__) if path.endswith(".py") else None


@cache
def _entry_points(path: str) -> dict[str, list[str]]:
    """Returns the statements of each entry point, without its docstring, by the name of its class."""
    bodies = {}
    for cls in ast.parse(Path(path).read_bytes()).body:
        if not isinstance(cls, ast.ClassDef):
            continue
        for method in cls.body:
            decorators = map(ast.unparse, getattr(method, "decorator_list", ()))
            if isinstance(method, ast.AsyncFunctionDef) and any(map(_ENTRY_POINT.fullmatch, decorators)):
                start = 1 if ast.get_docstring(method) else 0
                bodies[cls.name] = list(map(ast.unparse, method.body[start:]))
    return bodies
