"""Reads source text through Python's parser, so that comments, brackets and layout make no difference."""

import ast
import warnings


def parsed(text: str) -> ast.Module | None:
    """Returns None for a syntax error, which may only mean that the syntax is newer than this Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def parsed_expression(text: str) -> ast.expr | None:
    tree = parsed(f"({text})")
    return tree.body[0].value if tree and isinstance(tree.body[0], ast.Expr) else None


def normal_form(text: str) -> str:
    """Returns a key that is the same for all layouts of some statements, which may be indented."""
    tree = parsed(f"if 1:\n{text}" if text[:1].isspace() else f"if 1: {text}")
    return ast.dump(tree) if tree else " ".join(text.split())


def text_between_fields(string: ast.expr) -> list[str]:
    """Returns the literal pieces of an f-string: `f"a{x}b{y}"` gives `a`, `b` and an empty one."""
    pieces = [""]
    for each in string.values if isinstance(string, ast.JoinedStr) else [string]:
        if isinstance(each, ast.Constant):
            pieces[-1] += str(each.value)
        elif isinstance(each, ast.FormattedValue):
            pieces += [""] * len(text_between_fields(each.format_spec) if each.format_spec else [""])
    return pieces
