"""A quick check of syntax. Python's parser is many times as fast as LibCST, which has the last word."""

import symtable
import warnings


def is_plainly_valid(text: str) -> bool:
    """Of some statements, however far they are indented."""
    try:
        with warnings.catch_warnings(action="ignore"):
            # Unlike `ast.parse`, it builds no tree of Python objects.
            symtable.symtable("if 1:\n" * text.startswith((" ", "\t")) + text, "", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
