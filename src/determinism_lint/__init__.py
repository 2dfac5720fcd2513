"""Finds code that breaks the replay of Mistral and Temporal workflows."""

import os
from collections.abc import Iterable

from determinism_lint.errors import UsageError
from determinism_lint.findings import Edit, Finding, Fix, Position, Report, Step

__all__ = ["Edit", "Finding", "Fix", "Position", "Report", "Step", "UsageError", "check"]


def check(paths: Iterable[str | os.PathLike[str]] | str | os.PathLike[str]) -> Report:
    """Checks files and folders under their own settings, in another process. It writes nothing, not even the cache."""
    from determinism_lint.integrations.python import check_in_child

    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return check_in_child([os.fspath(path) for path in listed])
