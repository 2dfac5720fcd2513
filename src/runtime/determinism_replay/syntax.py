"""Reads the user's files without running them."""

import ast
import warnings
from pathlib import Path


def nodes_of(path: str | Path) -> list[ast.AST]:
    """Returns all nodes of a file. One that cannot be parsed has none, and its import will report why."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(ast.walk(ast.parse(Path(path).read_bytes())))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return []


def identifiers(nodes: list[ast.AST]) -> set[str]:
    """Returns the names of variables, attributes, definitions and imported modules."""
    fields = (value for node in nodes if not isinstance(node, ast.Constant) for _, value in ast.iter_fields(node))
    return {value for value in fields if isinstance(value, str) and value.replace(".", "").isidentifier()}
