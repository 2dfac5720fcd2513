"""Lets a parse share its nodes for spaces, punctuation and names, which are three quarters of a tree."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import libcst as cst

_CLASSES = {
    each.__name__: each
    for each in (
        cst.SimpleWhitespace, cst.Newline, cst.TrailingWhitespace, cst.ParenthesizedWhitespace, cst.EmptyLine,
        cst.Comma, cst.Dot, cst.AssignEqual, cst.LeftParen, cst.RightParen, cst.LeftSquareBracket,
        cst.RightSquareBracket, cst.Name,
    )
}  # fmt: skip
_REMEMBERING = {name: lru_cache(maxsize=1024)(each) for name, each in _CLASSES.items()}


@contextmanager
def shared_layout() -> Iterator[None]:
    """The parser gets its classes by these public names. Nodes are frozen, so the tree is the same as without this."""
    vars(cst).update(_REMEMBERING)
    try:
        yield
    finally:
        vars(cst).update(_CLASSES)
