"""Text to summary. Importing LibCST is slow, so only a run that has to parse imports this module."""

import ast
import warnings

import libcst as cst

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.syntax.limits import check_limits
from determinism_lint.syntax.nodes import Class, Function, Summary
from determinism_lint.syntax.statements import StatementReader


def summarise(text: str) -> Summary:
    """Deeply nested text needs the stack of `deep_stack.call`."""
    return StatementReader(text).summary(_parse(text))


def summarise_definition(text: str, start: int) -> Function | Class:
    """Parses the lines of one definition, which start at that offset of their file."""
    statement = _parse("if 1:\n" * (text[0] in " \t") + text).body[0]
    definition = statement.body.body[0] if isinstance(statement, cst.If) else statement
    return StatementReader(text, start).definition(definition)


def _parse(text: str) -> cst.Module:
    check_limits(text)
    try:
        return cst.parse_module(text)
    except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError) as error:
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
