"""Finds strings and comments without parsing, for the quick looks that decide what to parse."""

import re
from functools import lru_cache

STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]+|\\.|"(?!""))*+"""|"(?:[^"\\\n]+|\\.)*+"|'''
    r"""'''(?:[^'\\]+|\\.|'(?!''))*+'''|'(?:[^'\\\n]+|\\.)*+'|#[^\n]*""",
    re.DOTALL,
)


@lru_cache(maxsize=4)  # the text before an edit was the text after the last one
def masked(text: str) -> str:
    """Text of the same length, with spaces for comments and dollar signs for strings."""
    return STRING_OR_COMMENT.sub(lambda match: (" " if match[0][0] == "#" else "$") * len(match[0]), text)
