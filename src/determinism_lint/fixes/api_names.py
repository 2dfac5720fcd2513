"""How to spell an SDK's `workflow` API at a place: by a name that the file has, or by a new import."""

import re

from msgspec import Struct

from determinism_lint.catalog import load_catalog
from determinism_lint.fixes.place import Place
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import Bindings
from determinism_lint.syntax.masking import masked

TEMPORAL = "temporalio"
OTHER_NAMES = {
    TEMPORAL: "temporal_workflow",
    "mistralai.workflows": "mistral_workflow",
    "determinism_runtime": "runtime_workflow",
}


class Api(Struct, frozen=True):
    name: str
    imports: tuple[str, ...] = ()


def api_at(place: Place, sdk: str, known_spelling: str = "", *, is_second: bool = False) -> Api:
    """`is_second` is for Temporal's API beside Mistral's, which has first call on the name `workflow`."""
    first = known_spelling.partition(".")[0]
    is_hidden = place.bindings(first) is None or any(first in function.local_names for function in place.functions)
    if known_spelling and not is_hidden:
        return Api(known_spelling)
    for table in (*(Bindings(function.body) for function in reversed(place.functions)), place.module.bindings):
        for name in table.by_name:
            if spelling := _spelling(place, name, sdk):
                return Api(spelling)
    code = masked(place.module.source.text)
    name = OTHER_NAMES[sdk]
    if not is_second and not re.search(r"(?<![.\w])workflow\b", code) and not place.module.bindings.star_imports:
        return Api("workflow", (f"from {sdk} import workflow",))
    while re.search(rf"\b{name}\b", code):
        name += "_"
    return Api(name, (f"from {sdk} import workflow as {name}",))


def _spelling(place: Place, name: str, sdk: str) -> str | None:
    bindings = place.bindings(name) or []
    if not place.node or not all(isinstance(each.statement, nodes.Import) for each in bindings):
        return None
    # `import a.b` and `import a.c` bind one module, but two other imports of a name may not agree.
    if len({_meaning(each.statement, each.part).partition(".")[0] for each in bindings}) > 1:
        return None
    for binding in bindings:
        is_local = any(function.start <= binding.part.start < function.end for function in place.functions)
        if not binding.is_certain or (is_local and binding.part.start > place.node.start):
            continue
        assert isinstance(binding.part, nodes.Alias)
        written = binding.part.renamed or binding.part.name
        meaning = load_catalog().canonical(_meaning(binding.statement, binding.part))
        if meaning == f"{sdk}.workflow":
            return written
        if meaning == sdk and sdk != TEMPORAL:  # `import temporalio` does not load its submodule
            return f"{written}.workflow"
    return None


def _meaning(statement: nodes.Statement, alias: nodes.Node) -> str:
    assert isinstance(statement, nodes.Import) and isinstance(alias, nodes.Alias)
    return f"{statement.module}.{alias.name}" if statement.module else alias.name
