"""Refuses a fix that calls a part of an SDK which the project's release of it lacks."""

import os
from collections.abc import Iterable
from functools import partial

from determinism_lint.fixes.api_names import MISTRAL, TEMPORAL
from determinism_lint.fixes.conditions import NoFixError
from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.file_syntax import FileSyntax
from determinism_lint.project.manifests import file_that_pins_before

_PACKAGES = {TEMPORAL: "temporalio", MISTRAL: "mistralai-workflows"}
# The other members of `workflow` that fixes call are in every release.
FIRST_RELEASES = {
    (TEMPORAL, "wait"): (1, 7),
    (TEMPORAL, "as_completed"): (1, 7),
    (TEMPORAL, "sleep"): (1, 9),
    (TEMPORAL, "in_workflow"): (1, 11),
    (MISTRAL, "now"): (3, 1),
    (MISTRAL, "uuid4"): (3, 1),
    (MISTRAL, "random"): (3, 1),
    (MISTRAL, "sleep"): (3, 10),
}


def require(codebase: Codebase, users: Iterable[FileSyntax], sdk: str, member: str) -> None:
    """Raises `NoFixError` if one of the files belongs to a project that pins a release without `workflow.MEMBER`."""
    if (sdk, member) not in FIRST_RELEASES:
        return
    package, (major, minor) = _PACKAGES[sdk], FIRST_RELEASES[sdk, member]
    for syntax in users:
        root = codebase.root(syntax)
        search = partial(file_that_pins_before, codebase.workspace, syntax.path, root, package, (major, minor))
        if file := codebase.once(("pin", os.path.dirname(syntax.path), sdk, member), search):
            raise NoFixError(
                f"it needs `workflow.{member}` of {package} {major}.{minor}, "
                f"and {os.path.relpath(file, root)} pins an earlier release"
            )
