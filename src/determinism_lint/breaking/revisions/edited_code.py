"""Finds the edited statements in the code that a workflow reaches. Comments, docstrings and layout do not count."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from determinism_lint.breaking.command_graph import Reached, SourceRange
from determinism_lint.breaking.layout import parsed
from determinism_lint.findings import Position
from determinism_lint.project.modules import Module, Modules
from determinism_lint.syntax import nodes

EditedLines = list[SourceRange]
"""An edit is given by the lines of the new revision on which some adjacent statements start."""
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")


class _Statement(NamedTuple):
    meaning: str
    """This is the statement's syntax tree as text, without the statements inside."""
    place: SourceRange


Definitions = dict[str, list[_Statement]]


def edits_between(
    old: Collection[Reached],
    new: Collection[Reached],
    modules: tuple[Modules, Modules],
    home: SourceRange | None = None,
) -> list[EditedLines]:
    """Finds the edits of the definitions that both revisions reach.

    With `home`, those that only one revision reaches count too, and that place stands for one that is gone.
    """
    paths = {each.place.path for each in (*old, *new)}
    touched = {path for path in paths if modules[0].workspace.digest(path) != modules[1].workspace.digest(path)}
    touched |= {each.place.path for each in set(old) ^ set(new)}
    before, after = _definitions(old, touched, modules[0]), _definitions(new, touched, modules[1])
    edits = [edit for name in after if name in before for edit in _differences(before[name], after[name])]
    if edits or not home:
        return edits
    # Code that is newly reached may be old, so it is blamed only if nothing else can be.
    edits = [[each.place for each in after[name]] for name in after if name not in before]
    return edits or ([[home]] if before.keys() - after.keys() else [])


def new_imports(reached: Collection[Reached], modules: tuple[Modules, Modules]) -> list[EditedLines]:
    """Finds the imports of the reached files that give a name another meaning than it had."""
    found = []
    for path in sorted({each.place.path for each in reached}):
        if modules[0].workspace.digest(path) != modules[1].workspace.digest(path):
            before, after = [_imports(each.load(path)) for each in modules]
            for name, (origin, place) in after.items():
                if name in before and before[name][0] != origin:
                    found.append([place])
    return found


def _imports(module: Module) -> dict[str, tuple[str, SourceRange]]:
    """Maps each imported name to what it stands for, and to its statement."""
    statements = [each for each in nodes.walk(module.summary.body) if type(each) is nodes.Import]
    return {
        alias.renamed or alias.name: (f"{each.module}.{alias.name}", SourceRange(module.path, each.start, each.end))
        for each in statements
        for alias in each.aliases
    }


def _differences(old: list[_Statement], new: list[_Statement]) -> Iterator[EditedLines]:
    before, after = [each.meaning for each in old], [each.meaning for each in new]
    if before == after:
        return
    for kind, _, _, start, end in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            yield [each.place for each in new[start:end]] or [new[min(start, len(new) - 1)].place]


def _definitions(reached: Collection[Reached], paths: set[str], modules: Modules) -> Definitions:
    """Lists the statements of each definition under its name alone, so that a move is no edit."""
    found: Definitions = defaultdict(list)
    for path in sorted(paths):
        if own := [each for each in reached if each.place.path == path]:
            _Reader(modules.load(path), own, found).read()
    return {name: statements for name, statements in found.items() if statements}


class _Reader:
    def __init__(self, module: Module, reached: list[Reached], found: Definitions) -> None:
        self._path, self._source, self._reached, self._found = module.path, module.source, reached, found
        self._heads = {self._source.row(each.place.start) for each in reached}
        self._bodies = {self._source.row(each.place.start) for each in reached if each.has_body}
        if Reached(SourceRange(module.path, 0, len(self._source.text)), has_body=True) in reached:
            self._heads = self._bodies = set(range(len(self._source.lines) + 1))

    def read(self) -> None:
        if tree := parsed(self._source.text):
            # An expression may be too deep to print.
            with suppress(RecursionError):
                for statement in tree.body:
                    self._visit(statement, "", "", is_inside=False)
                return
        self._read_lines()

    def _read_lines(self) -> None:
        """Compares by lines instead, for syntax that is newer than this Python."""
        spans = [(self._source.row(each.place.start), self._source.row(each.place.end)) for each in self._reached]
        for row in sorted({row for first, last in spans for row in range(first, last + 1)}):
            line = self._source.lines[row - 1]
            if line.strip() and not line.lstrip().startswith("#"):
                self._found[self._path].append(_Statement(line, self._line(row)))

    def _visit(self, node: Any, owner: str, position: str, *, is_inside: bool) -> None:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return
        row = node.pattern.lineno if isinstance(node, ast.match_case) else node.lineno
        blocks = {name: vars(node).pop(name) for name in _BLOCKS if name in vars(node)}
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            owner, position, is_inside = f"{owner}.{node.name}", "", False
        elif not is_inside and row in self._heads:
            # The leftmost name groups the statements that set or fill one global, so that their order counts.
            names = [(each.lineno, each.col_offset, each.id) for each in ast.walk(node) if isinstance(each, ast.Name)]
            owner += "." + (min(names)[2] if names else "")
        if is_inside or row in self._heads:
            self._found[owner].append(_Statement(position + ast.dump(node), self._line(row)))
        for name, block in blocks.items():
            for inner in block:
                self._visit(inner, owner, f"{position}{name} ", is_inside=is_inside or row in self._bodies)

    def _line(self, row: int) -> SourceRange:
        line, start = self._source.lines[row - 1], self._source.offset(Position(row, 1))
        return SourceRange(self._path, start + len(line) - len(line.lstrip()), start + len(line))
