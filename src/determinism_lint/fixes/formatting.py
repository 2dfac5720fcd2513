"""Keeps a file that ruff had formatted so. Only ruff knows its settings and its style, so it is asked."""

import os
import shutil
import subprocess
import sysconfig


def as_formatted_as(before: str, after: str, path: str) -> str:
    """Returns `after`, formatted if ruff is installed and would leave `before` as it is."""
    ruff = shutil.which("ruff", path=os.pathsep.join([os.environ.get("PATH", ""), sysconfig.get_path("scripts")]))
    if ruff and _formatted(ruff, before, path) == before:
        return _formatted(ruff, after, path) or after
    return after


def _formatted(ruff: str, text: str, path: str) -> str | None:
    command = [ruff, "format", "--no-cache", "--force-exclude", "--stdin-filename", path]
    try:
        done = subprocess.run(command, input=text.encode(), capture_output=True, cwd=os.path.dirname(path), check=True)
    except (OSError, UnicodeEncodeError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode()
