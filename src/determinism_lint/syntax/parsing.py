"""Text to summary. Only a run that has to parse imports this module."""

import ast
import warnings
from collections.abc import Sequence
from typing import cast

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.syntax.limits import check_limits
from determinism_lint.syntax.nodes import Statement, Summary
from determinism_lint.syntax.statements import StatementReader
from determinism_lint.syntax.trees import ParserSyntaxError, cst, parse_module

_BLOCK = "if 1:\n"


def summarise(text: str) -> Summary:
    """Deeply nested text needs the stack of `deep_stack.call`."""
    return StatementReader(text).summary(_parse(text))


def summarise_statements(text: str) -> tuple[Statement, ...]:
    """Parses some lines of a file, however far they are indented. Positions count from their start."""
    if "\n" not in text or not text.lstrip("\f").startswith((" ", "\t")):
        return StatementReader(text).lines(_parse(text.lstrip(" \t\f")).body)
    block = cast(cst.If, _parse(_BLOCK + text).body[0]).body
    return StatementReader(text).lines(cast(Sequence[cst.BaseStatement], block.body))


def _parse(text: str) -> cst.Module:
    check_limits(text)
    try:
        return parse_module(text)
    except (ParserSyntaxError, UnicodeError) as error:
        raise _syntax_error(text, error) from error


def _syntax_error(text: str, error: Exception) -> UnreadableSourceError:
    """LibCST often names a later line, or line 1, so Python's own diagnosis is preferred."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as precise:
        return UnreadableSourceError(precise.msg, precise.lineno or 1, max(precise.offset or 1, 1))
    except (ValueError, RecursionError, MemoryError) as other:
        return UnreadableSourceError(str(other))
    return UnreadableSourceError("LibCST does not support this syntax", getattr(error, "raw_line", 1))
