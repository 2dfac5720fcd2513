"""The names by which a project makes workflow code of other code: its factories, and its own interceptor bases."""

import os
import re

from determinism_lint.project.workspace import Workspace

HOOKED = r"workflow\.def(?:n|ine)\b"
# It starts with a literal, which makes the search many times faster.
_IN_A_FUNCTION = r"orkflow(?:\.def(?<!\n@workflow\.def)(?:n|ine)\b|(?:In|Out)boundInterceptor[,)])"
TELLING = f"{HOOKED}|boundInterceptor"
"""An edit of a statement without this changes no answer."""
_DEFINITION = re.compile(r"^(?:def (?!test|_)(\w+)\([^)]|class (\w+)\([^)]*boundInterceptor\b|\w)", re.MULTILINE)


def factories(workspace: Workspace, root: str) -> tuple[str, ...]:
    found = []
    for path in workspace.files_with(root, "orkflow", _IN_A_FUNCTION):
        text = "" if os.path.basename(path).startswith("test_") else workspace.data(path).decode("latin-1")
        heads = list(_DEFINITION.finditer(text))
        for head, end in zip(heads, [*[each.start() for each in heads[1:]], len(text)], strict=False):
            is_factory = head[1] and re.search(HOOKED, text[head.end() : end].partition("\n@")[0])
            found += [head[1]] if is_factory else [head[2]] if head[2] and "Activity" not in head[0] else []
    return tuple(sorted(set(found)))
