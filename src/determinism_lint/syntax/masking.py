"""Finds strings and comments without parsing, for the quick searches that decide what to parse."""

import re
from functools import lru_cache

STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]+|\\.|"(?!""))*+"""|"(?:[^"\\\n]+|\\.)*+"|'''
    r"""'''(?:[^'\\]+|\\.|'(?!''))*+'''|'(?:[^'\\\n]+|\\.)*+'|#[^\n]*""",
    re.DOTALL,
)


@lru_cache(maxsize=4)  # The text before an edit was the text after the last one.
def masked(text: str) -> str:
    """Returns text of the same length, with spaces for comments and dollar signs for strings."""
    return STRING_OR_COMMENT.sub(lambda match: (" " if match[0][0] == "#" else "$") * len(match[0]), text)
