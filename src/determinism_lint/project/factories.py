"""Finds the names of a project's functions that build workflows, and of its own interceptor bases."""

import os
import re

from determinism_lint.project.workspace import Workspace
from determinism_lint.syntax.masking import masked

HOOKED = r"workflow[\s)]*\.\s*def(?:n|ine)\b"
# It starts with a literal, which makes the search many times faster.
_IN_A_FUNCTION = r"orkflow(?:[\s)]*\.\s*def(?<!\n@workflow\.def)(?:n|ine)\b|(?:In|Out)boundInterceptor\s*[,)#])"
AFFECTS_FACTORIES = f"{HOOKED}|boundInterceptor"
"""An edit of a statement that does not match this pattern cannot change what `factories` returns."""
_DEFINITION = re.compile(r"^(?:def (?!test|_)(\w+)\s*\([^)]|class (\w+)\s*\([^)]*boundInterceptor\b|\w)", re.MULTILINE)


def factories(workspace: Workspace, root: str) -> tuple[str, ...]:
    found = []
    for path in workspace.files_with(root, "orkflow", _IN_A_FUNCTION):
        if os.path.basename(path).startswith("test_"):
            continue
        code = masked(workspace.data(path).decode("latin-1"))
        heads = list(_DEFINITION.finditer(code))
        ends = [*[head.start() for head in heads[1:]], len(code)]
        for head, end in zip(heads, ends, strict=False):
            function, interceptor = head.groups()
            if function and re.search(HOOKED, code[head.end() : end].partition("\n@")[0]):
                found.append(function)
            elif interceptor and "Activity" not in head[0]:
                found.append(interceptor)
    return tuple(sorted(set(found)))
