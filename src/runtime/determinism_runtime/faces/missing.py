"""Stands in for what the faces lack: importing or naming it is fine, and calling it is an error that names it."""

import importlib
from collections.abc import Collection, Mapping
from types import ModuleType
from typing import Any, NoReturn

from determinism_runtime.errors import Unsupported
from determinism_runtime.instance import current, in_workflow
from determinism_runtime.loop import current_source


def unsupported(name: str) -> NoReturn:
    message = f"the reference runtime lacks {name}"
    advice = "replay a history from a real server with --engine temporal"
    if in_workflow():
        # Set here, because `except Exception` in the workflow would turn the gap into a wrong verdict.
        current().error = Unsupported(f"{message} (at {current_source()}): {advice}")
    raise Unsupported(f"{message}: {advice}")


class _Missing(type):
    _missing_name: str

    def __getattr__(cls, attribute: str) -> Any:
        if attribute.startswith(("_", "model_")):
            raise AttributeError(attribute)
        return missing(f"{cls._missing_name}.{attribute}")

    def __getitem__(cls, item: object) -> Any:
        return cls

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        unsupported(cls._missing_name)


def missing(name: str) -> Any:
    # An exception class is good in the most places: annotations, base classes and `except` clauses.
    return _Missing(name.rpartition(".")[2], (Exception,), {"_missing_name": name})


def fill(module: ModuleType, members: Mapping[str, Any], submodules: Collection[str] = ()) -> ModuleType:
    def fallback(attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        name = f"{module.__name__}.{attribute}"
        return importlib.import_module(name) if attribute in submodules else missing(name)

    vars(module).update(members, __getattr__=fallback, __all__=list(members))
    return module


def namespace(name: str, members: Mapping[str, Any]) -> ModuleType:
    return fill(ModuleType(name), members)
