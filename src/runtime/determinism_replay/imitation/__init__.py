"""Lets source written for Mistral or Temporal run unchanged: their module names import this runtime."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from determinism_replay.imitation import mistral, temporal
from determinism_replay.imitation.missing import fill

_SDKS = ("temporalio", "mistralai.workflows", "mistralai_workflows")
_MODULES = temporal.MODULES | mistral.MODULES


class _Importer:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        is_sdk = any(name == sdk or name.startswith(f"{sdk}.") for sdk in _SDKS)
        # `mistralai` also holds the API client, which activities may need: the installed one is left alone.
        if is_sdk or (name.partition(".")[0] == "mistralai" and not PathFinder.find_spec(name, path)):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        submodules = {other.rpartition(".")[2] for other in _MODULES if other.rpartition(".")[0] == name}
        fill(module, _MODULES.get(name, {}), submodules)


def install() -> None:
    """Redirects imports for the rest of the process, so it needs a process of its own."""
    sys.meta_path.insert(0, _Importer())
