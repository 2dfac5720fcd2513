"""Checks syntax quickly. Python's parser is many times as fast as LibCST, which has the last word."""

import symtable
import warnings


def is_plainly_valid(text: str) -> bool:
    """Tells whether Python accepts some statements, however far they are indented."""
    try:
        with warnings.catch_warnings(action="ignore"):
            # Unlike `ast.parse`, it builds no tree of Python objects.
            symtable.symtable(f"if 1:\n{text}" if text.startswith((" ", "\t")) else text, "", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
