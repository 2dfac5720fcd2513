"""Spells a library's name at a place in a file: by a name that the file has, or by a new import."""

import os

from msgspec import Struct

from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.node_path import NodePath, root_of
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import SDK_IMPORTS

TEMPORAL = "temporalio"
MISTRAL = "mistralai.workflows"
PREFIXES = {TEMPORAL: "temporal", MISTRAL: "mistral", "determinism_runtime": "runtime"}


class Api(Struct, frozen=True):
    name: str
    imports: tuple[str, ...] = ()


def spell(
    codebase: Codebase, place: NodePath, module: str, member: str, *, is_second: bool = False, at_top: bool = False
) -> Api:
    """Returns the name for a module's member, or for the module itself if the member is empty.

    `is_second` is for Temporal's API beside Mistral's, which keeps the name `workflow`. With `at_top`, the name also
    has to work above the place's class.
    """
    if at_top:
        imports = [each for each in place.syntax.imports if each.start < place.path[0].start]
    else:
        imports = [each for function in reversed(place.functions) for each in _imports_in(place, function)]
        imports += place.syntax.imports
    if known := _imported_spelling(codebase, place, imports, module, member):
        return Api(known)
    if pasted := _pasted_spelling(codebase, place, f"{module}.{member}".rstrip(".")):
        return Api(pasted)
    name = member or module
    line = f"from {module} import {member}" if member else f"import {module}"
    is_exposed = module in PREFIXES and _shares_its_names(codebase, place)
    if is_second or is_exposed or _is_taken(codebase, place, name):
        name = f"{PREFIXES.get(module, 'std')}_{name}"
        while _is_taken(codebase, place, name):
            name += "_"
        line += f" as {name}"
    return Api(name, (line,))


def _imported_spelling(
    codebase: Codebase, place: NodePath, imports: list[nodes.Import], module: str, member: str
) -> str | None:
    """An import of the member itself is preferred to one of its module."""
    wanted = f"{module}.{member}".rstrip(".")
    through_module = None
    for statement in imports:
        for alias in statement.aliases:
            written = alias.renamed or alias.name
            meaning = codebase.project.catalog.canonical(imported_name(statement, alias))
            if alias.name == "*" and meaning == f"{MISTRAL}.*" and module == MISTRAL and not place.is_local(member):
                return member
            # `import temporalio` does not load its submodules.
            is_found = meaning == wanted or (meaning == module and wanted.rpartition(".")[0] != TEMPORAL)
            if is_found and _is_bound_once(codebase, place, alias):
                if meaning == wanted:
                    return written
                through_module = through_module or f"{written}.{member}"
    return through_module


def usual_spelling(place: NodePath, module: str, member: str) -> str:
    """Returns the name for an example in the help, which is worth no search for other meanings of the name."""
    aliases = [
        (imported_name(each, alias), alias.renamed or alias.name)
        for each in place.syntax.imports
        for alias in each.aliases
    ]
    direct = [written for meaning, written in aliases if meaning == f"{module}.{member}".rstrip(".")]
    through = [f"{written}.{member}" for meaning, written in aliases if meaning == module != TEMPORAL]
    return [*direct, *through, member or module][0]


def _pasted_spelling(codebase: Codebase, place: NodePath, wanted: str) -> str | None:
    """A pasted snippet has no imports, so its class's decorator is the only sign of how it spells the API."""
    outermost = place.path[0]
    if not isinstance(outermost, nodes.ClassDef):
        return None
    for decorator in outermost.decorators:
        function = decorator.function if isinstance(decorator, nodes.Call) else decorator
        is_unbound = place.bindings(root_of(function)) == []
        if (
            isinstance(function, nodes.Attribute)
            and is_unbound
            and codebase.libraries(place, function.value) == [wanted]
        ):
            return nodes.dotted(function.value)
    return None


def _imports_in(place: NodePath, function: nodes.FunctionDef) -> list[nodes.Import]:
    return [each for each in place.syntax.imports_in(function) if each.start < place.node.start]


def _is_bound_once(codebase: Codebase, place: NodePath, alias: nodes.Alias) -> bool:
    syntax, name = place.syntax, alias.renamed or alias.name.partition(".")[0]
    bindings = place.bindings(name) or []
    if not any(each.part is alias and each.is_certain for each in bindings):
        return False
    # `import a.b` and `import a.c` bind one module, but two other imports of a name may not agree.
    if len({imported_name(each.statement, each.part).partition(".")[0] for each in bindings}) > 1:
        return False
    if place.is_local(name):
        return True
    stars = [
        each
        for each in syntax.stars
        if each.start > alias.start and not imported_name(each, alias).startswith(SDK_IMPORTS)
    ]

    def is_rebound() -> bool:
        others = codebase.mentions(syntax, name, r"(?:global|del) (?:[\w, ]*[ ,])?{}(?![.\[])")
        in_main = codebase.mentions(syntax, name, r"{}(?:\s*=(?!=)| in\b)")  # `bindings` omits a script's block.
        return any(isinstance(each.node, nodes.Declare | nodes.Name) for each in others) or any(
            isinstance(each.node, nodes.Name) and not each.functions and isinstance(each.path[0], nodes.If)
            for each in in_main
        )

    return not stars and not codebase.once(("rebound", syntax.path, name), is_rebound)


def _is_taken(codebase: Codebase, place: NodePath, name: str) -> bool:
    def find() -> bool:
        found = codebase.mentions(place.syntax, name, rf"{{}}(?<!\.{name})")
        return any(not isinstance(each.node, nodes.Const | nodes.Import | nodes.Arg) for each in found)

    return codebase.once(("taken", place.syntax.path, name), find)


def _shares_its_names(codebase: Codebase, place: NodePath) -> bool:
    """A submodule becomes a name of its package, and `import *` carries names from one module into another."""
    syntax = place.syntax

    def is_starred() -> bool:
        statements = [each.node for each in codebase.importers(syntax, "import *")]
        return any(isinstance(each, nodes.Import) and each.aliases[0].name == "*" for each in statements)

    is_package = os.path.basename(syntax.path) == "__init__.py"
    return is_package or bool(syntax.stars) or codebase.once(("starred", syntax.path), is_starred)


def imported_name(statement: nodes.Statement, alias: nodes.Node) -> str:
    """Returns `a.b` for `from a import b as c`, and nothing for a statement that is no import."""
    if not isinstance(statement, nodes.Import) or not isinstance(alias, nodes.Alias):
        return ""
    return f"{statement.module}.{alias.name}" if statement.module else alias.name
