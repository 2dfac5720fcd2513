"""Looks in the rest of the project for anything that lets a call of a sandboxed Mistral workflow escape the sandbox."""

import sys

from determinism_lint.fixes.api_names import imported_name
from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.file_syntax import FileSyntax
from determinism_lint.fixes.usages.node_path import NodePath, name_of, root_of
from determinism_lint.project.manifests import deployment_mentions
from determinism_lint.syntax import nodes

_WORKER_SETTING = "default_enforce_determinism"


def may_escape_sandbox(codebase: Codebase, call: NodePath, home: FileSyntax) -> bool:
    """`home` is the workflow's file, which the sandbox imports anew for each run."""
    if not _names_standard_library(call) or codebase.once(("lifts", home.path), lambda: _may_lift(codebase, home)):
        return True
    module = call.syntax
    return module is not home and codebase.once(("passed", module.path), lambda: _is_passed_through(codebase, module))


def _names_standard_library(call: NodePath) -> bool:
    """A name that comes from another module is not watched if that module is passed through."""
    if not isinstance(call.node, nodes.Call):
        return False
    bindings = call.bindings(root_of(call.node.function))
    if not bindings:
        return bindings is not None and not call.syntax.stars
    return {imported_name(each.statement, each.part).partition(".")[0] for each in bindings} <= sys.stdlib_module_names


def _may_lift(codebase: Codebase, home: FileSyntax) -> bool:
    """One setting of the worker takes the sandbox from all classes that do not ask for it."""
    workspace, root = codebase.workspace, codebase.root(home)
    return any(
        any(codebase.syntax(path).has_outside_comments(word) for path in workspace.files_with(root, word))
        or deployment_mentions(workspace, home.path, root, word)
        for word in (_WORKER_SETTING, _WORKER_SETTING.upper())
    )


def _is_passed_through(codebase: Codebase, module: FileSyntax) -> bool:
    """All that a passed-through module imports is passed through with it."""
    pending = [module]
    for syntax in pending:
        for place in codebase.importers(syntax):
            managers = [item.manager for node in place.path if isinstance(node, nodes.With) for item in node.items]
            if any(name_of(each) == "imports_passed_through" for each in managers):
                return True
            if place.syntax not in pending:
                pending.append(place.syntax)
    return False
