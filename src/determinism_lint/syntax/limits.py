"""Turns away text that would crash LibCST's parser, which has no depth check of its own."""

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.syntax.masking import STRING_OR_COMMENT

MAX_CHARACTERS = 5_000_000
MAX_BRACKETS = 200  # This is Python's own limit.
MAX_OPERATORS = 5_000
MAX_ELIFS = 20_000

_NESTING_WORDS = ("or ", "and ", "not ", "else ", "await ", "lambda", "\\\n")
_WITHOUT_WORDS = {code: None for code in range(128) if chr(code).isalnum() or chr(code) in "_ \t"}


def check_limits(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise UnreadableSourceError(f"it has more than {MAX_CHARACTERS:,} characters")
    if text.count("elif") > MAX_ELIFS:
        raise UnreadableSourceError(f"it has more than {MAX_ELIFS:,} elif branches")
    if len(text) <= MAX_OPERATORS and sum(map(text.count, "([{")) <= MAX_BRACKETS:
        return
    row, operators = 1, 0
    outer_operators: list[int] = []
    for character in _punctuation(text):
        if character == "\n":
            row += 1
            operators = operators if outer_operators else 0
        elif character == "\r":
            row += 1
        elif character in "([{":
            operators += 1
            outer_operators.append(operators)
            if len(outer_operators) > MAX_BRACKETS:
                raise UnreadableSourceError(f"brackets are nested more than {MAX_BRACKETS} deep", row)
        elif character in ")]}":
            operators = outer_operators.pop() if outer_operators else 0
        elif character == ",":
            operators = outer_operators[-1] if outer_operators else 0
        else:
            operators += 1
        if operators > MAX_OPERATORS:
            raise UnreadableSourceError(f"an expression has more than {MAX_OPERATORS:,} operators", row)


def _punctuation(text: str) -> str:
    """Keeps one character for each operator, bracket and string. A line end that continues the line is a CR."""
    text = STRING_OR_COMMENT.sub(lambda match: "" if match[0][0] == "#" else "$" + "\r" * match[0].count("\n"), text)
    for word in _NESTING_WORDS:
        text = text.replace(word, "\r" if word == "\\\n" else "|")
    return text.translate(_WITHOUT_WORDS)
