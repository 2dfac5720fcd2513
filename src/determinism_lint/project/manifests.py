"""Reads the files beside the source that say how it is installed and deployed."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch

from determinism_lint.project.workspace import Workspace

Release = tuple[int, ...]

_REQUIREMENT_FILES = (
    "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "*.lock", "pylock*.toml", "*requirements*", "constraints*",
    "environment*.y*ml", "*Dockerfile*",
)  # fmt: skip
_DEPLOYMENT_FILES = (".env*", "*.env", "*Dockerfile*", "*.yml", "*.yaml", "*.toml", "*.sh", "Makefile", "Procfile")
_COMMENT = re.compile(r"(?m)(?:^|\s)#.*")
_CLAUSE = r"(?P<operator>[<>=~!^]*)\s*(?P<version>\d+(?:\.\d+)*)[\w.*]*"
_CLAUSES = r"(?P<clauses>(?:[<>=~!^ \t,]*\d[\w.*]*)+)"
# Each of these follows a package's name.
_DECLARATIONS = (
    rf"\s*(?:\[[^\]]*\])?\s*\(?(?=[<>=~!]+\s*\d){_CLAUSES}",  # temporalio[grpc]>=1.5,<1.10
    rf"""["']?\s*=\s*["']{_CLAUSES}""",  # temporalio = "~1.8"
    rf"""["']?\s*[=:]\s*{{[^}}]*?version["']?\s*[=:]\s*["']{_CLAUSES}""",  # temporalio = {version = "1.8.0"}
    rf"""["']\s*version\s*=\s*["']{_CLAUSES}""",  # A lock file has the name on one line and the version on the next.
)


def file_that_pins_before(workspace: Workspace, path: str, root: str, package: str, version: Release) -> str | None:
    """Returns a file above `path` that allows only releases of the package before this major and minor version."""
    name = rf"(?i:(?<![\w.-]){package.replace('-', '[-_.]')})"
    for file, text in _texts_above(workspace, path, root, _REQUIREMENT_FILES):
        declared = [found["clauses"] for each in _DECLARATIONS for found in re.finditer(name + each, text)]
        if any(_ends_before(clause, version) for each in declared for clause in re.finditer(_CLAUSE, each)):
            return file
    return None


def deployment_mentions(workspace: Workspace, path: str, root: str, word: str) -> bool:
    return any(word in text for _, text in _texts_above(workspace, path, root, _DEPLOYMENT_FILES))


def _ends_before(clause: re.Match[str], wanted: Release) -> bool:
    operator, version = clause["operator"], tuple(map(int, clause["version"].split(".")))
    if operator == "<":
        return version <= (*wanted, 0)
    if operator == "<=":
        return version < wanted
    if operator in ("~=", "^"):
        # `~=1.8.0` allows each 1.8, while `~=1.8` and Poetry's `^1.8.0` allow each later 1.x too.
        version = version[: 1 if operator == "^" else len(version) - 1]
    elif operator not in ("", "=", "==", "===", "~"):
        return False
    return version < wanted[: len(version)]


def _texts_above(workspace: Workspace, path: str, root: str, patterns: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Yields each matching file in the folders from `path` up to `root`, with its text less the comments."""
    folder = path
    while folder != root and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        for file in [*workspace.files(folder), *workspace.files(os.path.join(folder, "requirements"))]:
            if any(fnmatch(os.path.relpath(file, folder), pattern) for pattern in patterns):
                # Only ASCII matters here. PowerShell saves the output of `pip freeze` as UTF-16.
                text = workspace.data(file).replace(b"\0", b"").decode("ascii", "ignore")
                yield file, _COMMENT.sub("", text)
