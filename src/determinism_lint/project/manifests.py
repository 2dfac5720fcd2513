"""Reads the files beside the source that say how it is installed and deployed."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch

from determinism_lint.project.imports import SUBPROJECT_DEPTH
from determinism_lint.project.workspace import Workspace

Release = tuple[int, ...]

_REQUIREMENT_FILES = (
    "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "*.lock", "pylock*.toml", "*requirements*", "constraints*",
    "environment*.y*ml", "*Dockerfile*",
)  # fmt: skip
_DEPLOYMENT_FILES = (".env*", "*.env", "*Dockerfile*", "*.yml", "*.yaml", "*.toml", "*.sh", "Makefile", "Procfile")
_COMMENT = re.compile(r"(?m)(?:^|\s)#.*")
_INCLUDE = re.compile(r"(?<!\S)(?:-[rc]|--requirement|--constraint)[ =]+(\S+)")
_SCRIPT_METADATA = re.compile(r"(?m)^# /// script(?:\s+#.*)+")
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
    """Returns a file for `path` that allows only releases of the package before this major and minor version."""
    name = rf"(?i:(?<![\w.-]){package.replace('-', '[-_.]')})"
    for file, text in _requirements(workspace, path, root):
        declared = [found["clauses"] for each in _DECLARATIONS for found in re.finditer(name + each, text)]
        if any(_ends_before(clause, version) for each in declared for clause in re.finditer(_CLAUSE, each)):
            return file
    return None


def deployment_mentions(workspace: Workspace, path: str, root: str, word: str) -> bool:
    """Searches the folders above `path`, and the top levels of the project, where `deploy/` and the like are."""
    folders = _folders_above(path, root)
    level = [root]
    for _ in range(SUBPROJECT_DEPTH):
        level = [each for parent in level for each in workspace.folders(parent)]
        folders += level
    files = [file for folder in dict.fromkeys(folders) for file in _files_in(workspace, folder, _DEPLOYMENT_FILES)]
    return any(word in _COMMENT.sub("", _text(workspace, file)) for file in files)


def _ends_before(clause: re.Match[str], wanted: Release) -> bool:
    operator = clause["operator"]
    version = tuple(map(int, clause["version"].split(".")))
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


def _requirements(workspace: Workspace, path: str, root: str) -> Iterator[tuple[str, str]]:
    """Yields each file that may declare what `path` is run with, and the text that counts in it."""
    folders = _folders_above(path, root)
    files = [file for folder in folders for file in _files_in(workspace, folder, _REQUIREMENT_FILES)]
    files += [file for folder in folders for file in workspace.files(os.path.join(folder, "requirements"))]
    for file in files:
        text = _COMMENT.sub("", _text(workspace, file))
        yield file, text
        included = [os.path.normpath(os.path.join(os.path.dirname(file), each)) for each in _INCLUDE.findall(text)]
        files += [each for each in included if each not in files and workspace.is_file(each)]
    for script in workspace.files_with(root, "# /// script"):
        if os.path.dirname(script) in folders:
            yield script, "".join(_SCRIPT_METADATA.findall(_text(workspace, script)))


def _folders_above(path: str, root: str) -> list[str]:
    folders = [os.path.dirname(path)]
    while folders[-1] not in (root, os.path.dirname(folders[-1])):
        folders.append(os.path.dirname(folders[-1]))
    return folders


def _files_in(workspace: Workspace, folder: str, patterns: tuple[str, ...]) -> list[str]:
    files = workspace.files(folder)
    return [file for file in files if any(fnmatch(os.path.basename(file), pattern) for pattern in patterns)]


def _text(workspace: Workspace, file: str) -> str:
    # Only ASCII matters here. PowerShell saves the output of `pip freeze` as UTF-16.
    return workspace.data(file).replace(b"\0", b"").decode("ascii", "ignore")
