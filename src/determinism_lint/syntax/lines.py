"""Finds where a file's comments and statements start, without parsing it."""

import re

from determinism_lint.syntax.masking import STRING_OR_COMMENT

_LINE = re.compile(r"[^\n]*\n?")


def comment_starts(text: str) -> list[int]:
    return [found.start() for found in STRING_OR_COMMENT.finditer(text) if text[found.start()] == "#"]


def statement_starts(code: str) -> list[int]:
    """Returns the start of each statement, decorator and clause that opens its line. `code` is masked."""
    starts = []
    depth, continues = 0, False
    for line in _LINE.finditer(code):
        content = line[0].strip()
        if content and depth <= 0 and not continues:
            starts.append(line.start() + line[0].index(content[0]))
        depth = max(depth, 0) + sum(map(content.count, "([{")) - sum(map(content.count, ")]}"))
        continues = content.endswith("\\")
    return starts
