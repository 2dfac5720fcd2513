"""Finds the names in the settings that match nothing, as a misspelt one does."""

import os
import re
from collections.abc import Iterator

from determinism_lint.project.imports import ImportResolver, ModuleName
from determinism_lint.project.settings import Settings
from determinism_lint.project.workspace import Workspace


def unmatched(workspace: Workspace, settings: Settings, imports: ImportResolver, path: str) -> Iterator[str]:
    """Yields a warning for each such name. `path` is any file that has these settings."""
    folder = os.path.dirname(path)
    listed = {
        "workflow-decorators": settings.workflow_decorators,
        "workflow-bases": settings.workflow_bases,
        "activity-decorators": settings.activity_decorators,
    }
    for key, name in ((key, name) for key, names in listed.items() for name in names):
        module, _, last = name.rpartition(".")
        word = rf"\b{re.escape(last)}\b"
        source = imports.find(ModuleName(module, folder)) if module else None
        if source and source.endswith(".py"):
            is_found = bool(re.search(rf"{word}|import \*".encode(), workspace.data(source)))
        else:
            users = workspace.files_with(imports.project_root(folder), last, word)
            is_found = any(name.partition(".")[0].encode() in workspace.data(each) for each in users)
        if not is_found:
            yield f"`{key}` names `{name}`, which matches nothing in the project"
