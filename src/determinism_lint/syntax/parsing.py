"""Parses text into a summary. Only a run that has to parse imports this module."""

import ast
import re
import warnings
from collections.abc import Sequence
from typing import cast

import libcst as cst

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.syntax.expressions import PARSE_ERRORS
from determinism_lint.syntax.limits import check_limits
from determinism_lint.syntax.masking import STRING_OR_COMMENT
from determinism_lint.syntax.nodes import Statement, Summary
from determinism_lint.syntax.statements import StatementReader

_BLOCK = "if 1:\n"
_TEMPLATE_OR_OTHER = re.compile(rf"(?P<prefix>\b(?i:tr?|rt)(?=['\"]))?(?:{STRING_OR_COMMENT.pattern})", re.DOTALL)


def summarise(text: str) -> Summary:
    """Deeply nested text needs the stack of `deep_stack.call`."""
    parsed, module = _parse(text)
    return StatementReader(parsed).summary(module)


def summarise_statements(text: str) -> tuple[Statement, ...]:
    """Parses some lines of a file, however far they are indented. Positions count from their start."""
    if "\n" not in text or not text.lstrip("\f").startswith((" ", "\t")):
        parsed, module = _parse(text.lstrip(" \t\f"))
        return StatementReader(parsed.rjust(len(text))).lines(module.body)
    parsed, module = _parse(_BLOCK + text)
    lines = cst.ensure_type(module.body[0], cst.If).body.body
    return StatementReader(parsed.removeprefix(_BLOCK)).lines(cast(Sequence[cst.BaseStatement], lines))


def _parse(text: str) -> tuple[str, cst.Module]:
    """Returns the text that was parsed, in which every offset is kept, and its tree."""
    check_limits(text)
    try:
        try:
            return text, cst.parse_module(text)
        except cst.CSTLogicError:
            # LibCST cannot join adjacent t-strings, and the summary does not tell them from f-strings.
            formatted = _TEMPLATE_OR_OTHER.sub(_as_f_string, text)
            return formatted, cst.parse_module(formatted)
    except PARSE_ERRORS as error:
        raise _syntax_error(text, error) from error


def _as_f_string(found: re.Match[str]) -> str:
    prefix = found["prefix"] or ""
    return prefix.lower().replace("t", "f") + found[0].removeprefix(prefix)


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
