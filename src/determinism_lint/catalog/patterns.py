"""Defines the syntax of names and patterns: steps, wildcards and `{a,b}` alternatives."""

import re
from collections.abc import Iterator

CALL = "()"
ITEM = "[]"
ANY_ATTRIBUTES = "**"

_STEP = re.compile(r"\(\)|\[\]|[^.(\[]+")
_BRACE_OR_COMMA = re.compile(r"[{},]")
_PACKAGE = re.compile(r"[\w*]+(?=[.(\[]|$)")
_ATTRIBUTE = r"(?:\*\*|(?:\w|\*(?!\*))+)"
_PLAIN_PATTERN = re.compile(rf"{_ATTRIBUTE}(?:\.{_ATTRIBUTE}|\(\)|\[\])*")
_MAX_ALTERNATIVES = 20_000


def steps_of(name: str) -> list[str]:
    """`a.b()[].c` gives `a`, `b`, `()`, `[]` and `c`."""
    return _STEP.findall(name)


def with_step(name: str, step: str) -> str:
    return f"{name}.{step}" if name and step not in (CALL, ITEM) else name + step


def expand(pattern: str) -> Iterator[str]:
    """Yields every pattern without braces that this one stands for, in written order."""
    pending = [pattern]
    while pending:
        current = pending.pop()
        if "{" in current:
            pending.extend(reversed(_expand_first_braces(current)))
        else:
            yield current


def split_by_package(pattern: str) -> Iterator[tuple[str, str]]:
    """Expands no more braces than it takes to know the first step. Yields that step and the pattern."""
    pending = [pattern]
    while pending:
        current = pending.pop()
        if package := _PACKAGE.match(current):
            yield package[0], current
        else:
            pending.extend(reversed(_expand_first_braces(current)))


def check_pattern(pattern: str) -> None:
    """Raises ValueError with the fault, if there is one."""
    for count, alternative in enumerate(expand(pattern), 1):
        if count > _MAX_ALTERNATIVES:
            raise ValueError(f"it has more than {_MAX_ALTERNATIVES:,} alternatives")
        if not _PLAIN_PATTERN.fullmatch(alternative):
            raise ValueError("expected a dotted name such as `package.Client().send`")


def is_name(text: str) -> bool:
    return "*" not in text and _PLAIN_PATTERN.fullmatch(text) is not None


def _expand_first_braces(pattern: str) -> list[str]:
    opening = pattern.index("{")
    options = []
    depth = 0
    start = opening + 1
    for mark in _BRACE_OR_COMMA.finditer(pattern, start):
        if mark[0] == "{":
            depth += 1
        elif depth:
            depth -= mark[0] == "}"
        else:
            options.append(pattern[start : mark.start()].strip())
            start = mark.end()
            if mark[0] == "}":
                # White space is allowed around braces, so that YAML can fold a long pattern.
                before, after = pattern[:opening].rstrip(), pattern[start:].lstrip()
                return [before + option + after for option in options]
    raise ValueError("a `{` is never closed")
