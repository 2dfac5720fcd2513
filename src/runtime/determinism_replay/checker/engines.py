"""Decides what runs a file's workflows, without importing anything: a real SDK, or the reference runtime."""

import ast
import importlib.util
import json
import os
import re
from importlib.machinery import PathFinder

from determinism_replay.checker.jobs import EngineName, is_exported
from determinism_replay.syntax import nodes_of
from determinism_runtime.errors import EngineError, HistoryError
from determinism_runtime.history import Journal

_MISTRAL = re.compile(r"mistralai\.workflows\b")
_NO_SDK = re.compile(r"(mistralai_workflows|determinism_runtime(?!\.testing))\b")


def choose(path: str, wanted: EngineName | None, histories: dict[str, bytes]) -> dict[str, dict[str, bytes]]:
    """Groups the histories by the engine that recorded them. Without any, the one key is the engine that records."""
    imported = _imported_names(path)
    sdk = "mistral" if any(map(_MISTRAL.match, imported)) else "temporal"
    groups: dict[str, dict[str, bytes]] = {}
    for name, data in histories.items():
        _, by_sdk = started_by(name, data)
        groups.setdefault(sdk if by_sdk else "reference", {})[name] = data
    if not groups:
        lacks_sdk = any(map(_NO_SDK.match, imported)) or not _is_installed(sdk)
        imitates = wanted == "reference" if wanted else lacks_sdk
        groups["reference" if imitates else sdk] = {}
    if sdk in groups and not _is_installed(sdk):
        package = "mistralai-workflows" if sdk == "mistral" else "temporalio"
        raise EngineError(f"{next(iter(groups[sdk]), '--engine temporal')} needs {package} beside determinism-lint")
    return groups


def started_by(name: str, data: bytes) -> tuple[str, bool]:
    """Returns the name of a history's workflow, and whether an SDK ran it."""
    if is_exported(data):
        try:
            started = json.loads(data)["events"][0]["workflowExecutionStartedEventAttributes"]
            return started["workflowType"]["name"], True
        except (ValueError, LookupError, TypeError) as error:
            form = "as `temporal workflow show --output json` exports it"
            cause = f"{type(error).__name__}: {error}"  # The `repr` of a decoding error holds the whole file.
            raise HistoryError(f"{name} is not a history, neither of `--save-history` nor {form}: {cause}") from None
    if not (events := Journal.parse(data, name).events):
        raise HistoryError(f"{name} holds no event")
    return events[0].name, bool(events[0].sdk)


def absolute(part: str) -> str:
    """Returns `MODULE:NAME` or `FILE:NAME` in a form that works from any working folder."""
    module, colon, name = part.rpartition(":")
    if not (module and name):
        raise EngineError(f"--use takes MODULE:NAME or FILE:NAME, and not {part}")
    return (os.path.abspath(module) if module.endswith(".py") else module) + colon + name


def _imported_names(path: str) -> list[str]:
    names = []
    for node in nodes_of(path):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def _is_installed(sdk: str) -> bool:
    if sdk == "mistral":
        parent = importlib.util.find_spec("mistralai")
        return bool(parent and PathFinder.find_spec("workflows", list(parent.submodule_search_locations or ())))
    return bool(importlib.util.find_spec("temporalio"))
