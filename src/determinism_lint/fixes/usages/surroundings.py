"""Finds what a fix could upset in the rest of the project: seeds, faked clocks, and the order of imports."""

import os
from collections.abc import Iterator

from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.file_syntax import FileSyntax
from determinism_lint.fixes.usages.node_path import NodePath, name_of
from determinism_lint.resolve.solver.project import stem_of
from determinism_lint.syntax import nodes

SEEDING = ("random.seed", "random.setstate")
_FREEZERS = ("freezegun", "time_machine", "freezer", "freeze_time", "libfaketime")
_PATCHERS = ("patch", "object", "setattr")
_ENDS_A_STRING = "{}[\"']"


def seeds(codebase: Codebase, home: FileSyntax) -> bool:
    def find() -> bool:
        for word in ("seed", "setstate"):
            for syntax in codebase.files_with(home, word, "random"):
                for place in codebase.mentions(syntax, word, r"{}(?:[\s)\\]*\(|\s+as\b|(?<=random\.seed))"):
                    statement = place.parent
                    if isinstance(statement, nodes.Import) and statement.module == "random":
                        return True
                    if any(name in SEEDING for name in codebase.libraries(place, place.node)):
                        return True
        return False

    return codebase.once(("seeds", codebase.root(home)), find)


def is_faked(
    codebase: Codebase, workflow: NodePath, words: frozenset[str], is_clock: bool, on_worker_only: bool
) -> bool:
    """Tells whether a test of the workflow patches one of the names, or freezes the clock."""

    def find() -> bool:
        return any(
            _patches(codebase, syntax, words) or (is_clock and _freezes(codebase, syntax))
            for syntax in _tests_of(codebase, workflow, on_worker_only)
        )

    namesakes = codebase.root(workflow.syntax), name_of(workflow.node)
    return codebase.once(("faked", namesakes, words, is_clock, on_worker_only), find)


def _tests_of(codebase: Codebase, workflow: NodePath, on_worker_only: bool) -> Iterator[FileSyntax]:
    """Yields the files that name the workflow, with the `conftest.py` files above them."""
    words = [name_of(workflow.node)]
    if on_worker_only:
        words.append("orker")  # It is part of both `Worker` and `run_worker`.
    folders = {os.path.dirname(codebase.root(workflow.syntax))}
    for syntax in codebase.files_with(workflow.syntax, *words):
        if not all(map(syntax.has_outside_comments, words)):
            continue
        yield syntax
        folder = syntax.path
        while codebase.is_test(syntax) and (folder := os.path.dirname(folder)) not in folders:
            folders.add(folder)
            if codebase.workspace.is_file(path := os.path.join(folder, "conftest.py")):
                yield codebase.syntax(path)


def _freezes(codebase: Codebase, syntax: FileSyntax) -> bool:
    places = (place for word in _FREEZERS for place in codebase.mentions(syntax, word))
    return any(not isinstance(place.node, nodes.Const) for place in places)


def _patches(codebase: Codebase, syntax: FileSyntax, words: frozenset[str]) -> bool:
    if not any(each in syntax.text for each in ("patch", "setattr")):
        return False
    calls = (place.receiving_call for word in words for place in codebase.mentions(syntax, word, _ENDS_A_STRING))
    return any(call and name_of(call) in _PATCHERS for call in calls)


def may_load(codebase: Codebase, module: FileSyntax, package: str) -> bool:
    """Tells whether the module can import the SDK at its top without loading it anywhere new, or any earlier."""
    return codebase.once(("loads", module.path, package), lambda: _may_load(codebase, module, package, set()))


def _may_load(codebase: Codebase, module: FileSyntax, package: str, seen: set[str]) -> bool:
    seen.add(module.path)
    if _sdk_import(module, package):
        return True
    statements = [each for piece in module.pieces if not piece.keyword for each in module.statements(piece)]
    if any(map(_sets_up, statements)):
        return False
    importers = [each for each in codebase.importers(module) if not codebase.is_test(each.syntax)]
    for place in importers:
        syntax, own = place.syntax, _sdk_import(place.syntax, package)
        if own is None:
            if syntax.path not in seen and not _may_load(codebase, syntax, package, seen):
                return False
            continue
        between = [each for each in syntax.plain_statements if place.node.end <= each.start and each.end <= own.start]
        if any(_sets_up(each) or (type(each) is nodes.Import and codebase.loaded_by(syntax, each)) for each in between):
            return False
    return bool(importers)


def is_used_elsewhere(codebase: Codebase, module: FileSyntax, name: str) -> bool:
    """Tells whether another file takes this name from the module, or patches it there."""
    stem = stem_of(module.path)
    for syntax in codebase.files_with(module, stem, name):
        if syntax is not module and any(True for _ in syntax.offsets(stem, rf"{{}}(?:\.|,\s*[\"']){name}\b")):
            return True
        taking = rf"{{}} import (?:\*|(?:\([^)]*|.*)\b{name}\b)"
        statements = [each.node for each in codebase.mentions(syntax, stem, taking)]
        if any(
            isinstance(each, nodes.Import) and module.path in codebase.loaded_by(syntax, each) for each in statements
        ):
            return True
    return False


def _sdk_import(module: FileSyntax, package: str) -> nodes.Import | None:
    """Mistral's SDK loads Temporal's."""
    wanted = (package, "mistralai") if package == "temporalio" else (package,)
    if not any(each in module.text for each in wanted):
        return None
    for statement in module.imports:
        if (statement.module or statement.aliases[0].name).startswith(wanted):
            path = module.enclosing(statement.start, statement.end)
            if not any(isinstance(each, nodes.If | nodes.Try | nodes.FunctionDef) for each in path):
                return statement
    return None


def _sets_up(statement: nodes.Node) -> bool:
    """Tells whether the statement has an effect, as `load_dotenv()` and `os.environ[name] = value` have."""
    if isinstance(statement, nodes.Evaluate):
        return isinstance(statement.value, nodes.Call)
    if isinstance(statement, nodes.Assign):
        return not all(isinstance(each, nodes.Name | nodes.Display) for each in statement.targets)
    return any(_sets_up(each) for block in nodes.blocks(statement) for each in block)
