"""Lists the files that the whole-project hook checks. pre-commit itself would name only those that changed."""

import os
import re
import subprocess
from collections.abc import Iterable
from typing import Any

import yaml

from determinism_lint.errors import UsageError

CONFIG = ".pre-commit-config.yaml"
HOOK = "determinism-lint"


def hook_files() -> list[str]:
    """Returns the Python files in git's index, less those that pre-commit leaves out."""
    return admitted([name for name in _tracked() if name.endswith(".py")], HOOK)


def admitted(paths: Iterable[str], hook_id: str) -> list[str]:
    """Returns the absolute paths of the files that pre-commit's `files` and `exclude` let through."""
    names = [os.path.relpath(path).replace(os.sep, "/") if os.path.isabs(path) else path for path in paths]
    try:
        with open(CONFIG, "rb") as file:
            config = yaml.safe_load(file)
        hooks = [hook for repo in config["repos"] for hook in repo["hooks"] if hook["id"] == hook_id] or [{}]
        names = [name for name in names if _admits(config, name) and any(_admits(hook, name) for hook in hooks)]
    except FileNotFoundError:
        pass  # There is no such file under `pre-commit try-repo`.
    except (OSError, yaml.YAMLError, re.error, KeyError, TypeError) as error:
        raise UsageError(f"{CONFIG}: cannot read its `files` and `exclude`: {error}") from error
    return [os.path.abspath(name) for name in names]


def _tracked() -> list[str]:
    try:
        done = subprocess.run(["git", "ls-files", "-z"], capture_output=True, check=False)
    except OSError as error:
        raise UsageError(f"--pre-commit needs git: {error.strerror}") from error
    if done.returncode:
        raise UsageError(f"--pre-commit needs a git repository: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).split("\0")


def _admits(section: dict[str, Any], name: str) -> bool:
    return bool(re.search(section.get("files", ""), name)) and not re.search(section.get("exclude", "^$"), name)
