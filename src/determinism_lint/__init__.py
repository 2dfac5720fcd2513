"""Finds code that breaks the replay of Mistral and Temporal workflows."""

import os
from collections.abc import Iterable

from determinism_lint.errors import UsageError
from determinism_lint.findings import Edit, Finding, Fix, Position, Report, Step

__all__ = ["Edit", "Finding", "Fix", "Position", "Report", "Step", "UsageError", "check"]


def check(paths: Iterable[str | os.PathLike[str]] | str | os.PathLike[str]) -> Report:
    """Checks files and folders under their own settings. It writes nothing, not even the cache."""
    from determinism_lint import checker
    from determinism_lint.project.discovery import discover
    from determinism_lint.project.settings import SettingsFinder

    finder = SettingsFinder()
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = discover([os.fspath(path) for path in listed], finder)
    return checker.run(files, finder, use_cache=False, parallel=False)
