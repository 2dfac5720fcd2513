"""Translates glob patterns, in the dialects of ruff's settings and of .gitignore, into regular expressions."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache

_TOKEN = re.compile(r"(?<![^/])\*\*(?:/|\Z)|\\.|\[[!^]?+\]?+(?:\[:\w+:\]|[^\]])*\]|.", re.DOTALL)
_CLASS_MEMBER = re.compile(r"\[:(\w+):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_NAMED_CLASSES = {
    "alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "blank": r" \t", "cntrl": r"\x00-\x1f\x7f", "digit": "0-9",
    "graph": "!-.0-~", "lower": "a-z", "print": " -.0-~", "punct": r"!-.:-@\[-`{-~", "space": r" \t\n\r",
    "upper": "A-Z", "xdigit": "0-9a-fA-F",
}  # fmt: skip
_GIT = {"**/": "(?:.*/)?", "**": ".*[^/]", "*": "[^/]*", "?": "[^/]"}
_RUFF = {"**/": "(?:.*/)?", "**": ".*", "*": ".*", "?": "."}


def git_regex(pattern: str) -> str:
    return "".join(_translate(token, _GIT) for token in _TOKEN.findall(pattern))


def ruff_regex(pattern: str) -> str:
    """Unlike in git, `*` crosses folders and `{a,b}` is a choice."""
    parts = []
    depth = 0
    for token in _TOKEN.findall(pattern):
        if token == "{":
            depth += 1
            parts.append("(?:")
        elif depth and token == "}":
            depth -= 1
            parts.append(")")
        else:
            parts.append("|" if depth and token == "," else _translate(token, _RUFF))
    if depth:
        raise ValueError(f"unclosed `{{` in the pattern `{pattern}`")
    return "".join(parts)


def _translate(token: str, wildcards: dict[str, str]) -> str:
    if token in wildcards:
        return wildcards[token]
    if token[0] != "[" or len(token) == 1:
        return re.escape(token[-1])
    negated = token[1] in "!^"
    listing = token[2:-1] if negated else token[1:-1]
    members = "".join(
        _NAMED_CLASSES.get(name, "") if name else f"{re.escape(low)}-{re.escape(max(low, high))}"
        for name, low, high in _CLASS_MEMBER.findall(listing)
    )
    if negated:
        return f"[^/{members}]"
    return f"[{members}]" if members else "(?!)"


def any_of(regexes: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(regexes) or "(?!)", re.DOTALL)


def with_slashes(path: str) -> str:
    return path.replace(os.sep, "/")


def escape(path: str) -> str:
    """Returns a pattern that matches only `path`."""
    return re.sub(r"[*?\[\]{}]", r"[\g<0>]", path)


def anchor(pattern: str, root: str) -> tuple[str, ...]:
    """Ruff tries a pattern twice: below the folder that it was written for, and against bare names."""
    ruff_regex(pattern)
    below_root = with_slashes(os.path.normpath(os.path.join(escape(root), pattern)))
    return (below_root,) if "/" in pattern else (below_root, pattern)


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str, str], bool]:
    """Returns a test of an absolute path and its last part, for patterns that went through `anchor`."""
    by_name = any_of(ruff_regex(pattern) for pattern in patterns if "/" not in pattern).fullmatch
    by_path = any_of(ruff_regex(pattern) for pattern in patterns if "/" in pattern).fullmatch
    has_paths = any("/" in pattern for pattern in patterns)
    return lambda path, name: bool(by_name(name) or (has_paths and by_path(with_slashes(path))))
