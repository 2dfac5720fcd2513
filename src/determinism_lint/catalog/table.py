"""Finds the patterns that match a name, without looking at the others."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

from determinism_lint.catalog.patterns import ANY_ATTRIBUTES, CALL, ITEM, expand, split_by_package, steps_of

Value = TypeVar("Value")
_ANY_PACKAGE = "*"


class _Node(Generic[Value]):
    __slots__ = ("exact", "pattern", "repeats", "values", "wildcards")

    def __init__(self, repeats: bool = False) -> None:
        self.exact: dict[str, _Node[Value]] = {}
        self.wildcards: dict[str, _Node[Value]] = {}
        self.repeats = repeats
        self.pattern = ""
        self.values: list[Value] = []

    def add(self, pattern: str, value: Value) -> None:
        node = self
        for step in steps_of(pattern):
            children = node.wildcards if "*" in step else node.exact
            if step not in children:
                children[step] = _Node(repeats=step == ANY_ATTRIBUTES)
            node = children[step]
        node.pattern = pattern
        if value not in node.values:
            node.values.append(value)

    def after(self, step: str) -> list["_Node[Value]"]:
        found = [self.exact[step]] if step in self.exact else []
        if (self.wildcards or self.repeats) and step not in (CALL, ITEM):
            found += [child for wildcard, child in self.wildcards.items() if fnmatchcase(step, wildcard)]
            found += [self] * self.repeats
        return found


class PatternTable(Generic[Value]):
    """It builds a trie for each top-level package on first use, since a project uses few of the libraries."""

    def __init__(self, rows: Iterable[tuple[str, Value]]) -> None:
        self._rows: dict[str, list[tuple[str, Value]]] = {}
        self._tries: dict[str, _Node[Value]] = {}
        for written, value in rows:
            for package, pattern in split_by_package(written):
                self._rows.setdefault(_ANY_PACKAGE if "*" in package else package, []).append((pattern, value))

    def has_package(self, package: str) -> bool:
        return package in self._rows

    def patterns(self) -> Iterator[str]:
        for rows in self._rows.values():
            for pattern, _ in rows:
                yield from expand(pattern)

    def best(self, steps: list[str]) -> list[Value]:
        """Returns the values of the most specific pattern that matches, in the order of their rows."""
        nodes = self._matching(steps)
        return max(nodes, key=lambda node: _specificity(node.pattern)).values if nodes else []

    def every(self, steps: list[str]) -> list[Value]:
        return [value for node in self._matching(steps) for value in node.values]

    def continues(self, steps: list[str]) -> bool:
        """Tells whether a pattern matches some longer name that starts like this."""
        return any(node.exact or node.wildcards or node.repeats for node in self._reached(steps))

    def _matching(self, steps: list[str]) -> list[_Node[Value]]:
        return [node for node in self._reached(steps) if node.values]

    def _reached(self, steps: list[str]) -> list[_Node[Value]]:
        if not self._rows:  # In most projects the user's tables are empty.
            return []
        nodes = [self._trie(package) for package in (*steps[:1], _ANY_PACKAGE) if package in self._rows]
        for step in steps:
            if len(nodes) == 1:
                nodes = nodes[0].after(step)
            elif nodes:
                nodes = list(dict.fromkeys([child for node in nodes for child in node.after(step)]))
        return nodes

    def _trie(self, package: str) -> _Node[Value]:
        if package not in self._tries:
            root: _Node[Value] = _Node()
            for pattern, value in self._rows[package]:
                for alternative in expand(pattern):
                    root.add(alternative, value)
            self._tries[package] = root
        return self._tries[package]


def _specificity(pattern: str) -> tuple[bool, int, int]:
    stars = pattern.count("*")
    return not stars, len(pattern) - stars, -stars
