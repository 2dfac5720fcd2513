"""Adds the imports that replacements need, and removes those that they leave unused."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator

from determinism_lint.fixes.edits import Replacement, Splice
from determinism_lint.project.modules import Module
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import bound_name

Block = tuple[nodes.Statement, ...]
Variable = tuple[nodes.Function | None, str]
"""A name, after the function whose local it is."""


class Imports:
    def __init__(self, module: Module, is_used_elsewhere: Callable[[str], bool]) -> None:
        self._module = module
        self._text = module.source.text
        self._is_used_elsewhere = is_used_elsewhere
        self._uses: dict[Variable, list[int]] = defaultdict(list)
        self._variable_at: dict[int, Variable] = {}
        self._aliases: dict[Variable, list[tuple[nodes.Alias, nodes.Import]]] = defaultdict(list)
        self._blocks: dict[nodes.Import, tuple[Block, nodes.Node | None]] = {}
        self._strings: set[object] = set()

    def splices(self, replacements: list[Replacement]) -> list[Splice]:
        gone = {at for each in replacements for splice in each.splices for at in range(splice.start, splice.end)}
        if gone and not self._uses:
            self._index()
        new_text = " ".join(splice.content for each in replacements for splice in each.splices)
        unused: dict[nodes.Import, list[nodes.Alias]] = defaultdict(list)
        notes: set[Splice] = set()
        for variable in dict.fromkeys(self._variable_at[at] for at in sorted(gone) if at in self._variable_at):
            if gone.issuperset(self._uses[variable]) and not re.search(rf"(?<![.\w]){variable[1]}\.", new_text):
                for alias, statement in self._aliases[variable]:
                    if self._is_meant_to_stay(variable, alias, statement):
                        continue
                    if variable[0] is None and self._is_used_elsewhere(variable[1]):
                        notes.add(self._note_on(alias))
                    else:
                        unused[statement].append(alias)
        removals = sorted({each for statement in unused for each in self._remove(statement, unused)})
        lines = sorted({line for each in replacements for line in each.imports})
        return [*notes, *(self._with_additions(removals, lines) if lines else self._tidied(removals))]

    def _index(self) -> None:
        body = self._module.summary.body
        pending: list[tuple[nodes.Node, nodes.Node | None, tuple[nodes.Function, ...]]] = [
            (each, None, ()) for each in body
        ]
        while pending:
            node, parent, functions = pending.pop()
            if isinstance(node, nodes.Name):
                is_field = isinstance(parent, nodes.Assign) and node in parent.targets
                if not is_field:
                    self._variable_at[node.start] = variable = _variable(node.id, node, functions)
                    self._uses[variable].append(node.start)
            elif isinstance(node, nodes.Constant):
                self._strings.add(node.value)
            elif isinstance(node, nodes.Import):
                for alias in node.aliases:
                    self._aliases[_variable(bound_name(alias), alias, functions)].append((alias, node))
                blocks = [getattr(parent, name, ()) for name in ("body", "otherwise", "final")] if parent else [body]
                self._blocks[node] = next(block for block in blocks if node in block), parent
            inner = (*functions, node) if isinstance(node, nodes.Function) else functions
            pending += [(child, node, inner) for child in nodes.children(node)]

    def _is_meant_to_stay(self, variable: Variable, alias: nodes.Alias, statement: nodes.Import) -> bool:
        lines = self._text[self._line_start(statement.start) : self._line_end(statement.end)]
        is_exported = variable[1] in self._strings and "__all__" in self._text
        return is_exported or alias.renamed == alias.name or re.search(r"#\s*noqa(?!:)|F401", lines) is not None

    def _note_on(self, alias: nodes.Alias) -> Splice:
        """Keeps other tools from removing an import that another file relies on."""
        end = self._line_start(alias.end) + len(self._module.source.lines[self._module.source.row(alias.end) - 1])
        return Splice(end, end, "" if self._text[end - 1] == "\\" else "  # noqa: F401")

    def _remove(self, statement: nodes.Import, unused: dict[nodes.Import, list[nodes.Alias]]) -> Iterator[Splice]:
        def is_emptied(each: nodes.Statement) -> bool:
            return isinstance(each, nodes.Import) and len(unused.get(each, ())) == len(each.aliases)

        if not is_emptied(statement):
            yield from self._remove_aliases(statement, unused[statement])
            return
        block, parent = self._blocks[statement]
        leaves_nothing = parent is not None and all(is_emptied(each) for each in block)
        if leaves_nothing and self._is_idle_pass_through(parent):
            assert parent is not None
            yield Splice(self._line_start(parent.start), self._line_end(parent.end), "")
            return
        start, end = self._line_start(statement.start), self._line_end(statement.end)
        indent, rest = self._text[start : statement.start], self._text[statement.end : end].strip()
        comments = [
            self._text[at : self._line_end(at)].rstrip("\n") for at in self._comments(statement.start, statement.end)
        ]
        if indent.strip() or rest.startswith(";") or (leaves_nothing and statement is block[0]):
            above = "".join(f"{each}\n{indent}" for each in comments) if not indent.strip() else ""
            yield Splice(statement.start, statement.end, f"{above}pass")
        else:
            yield Splice(start, end, "".join(f"{indent}{each}\n" for each in [*comments, rest] if each))

    def _is_idle_pass_through(self, parent: nodes.Node | None) -> bool:
        if not isinstance(parent, nodes.With) or parent not in self._module.summary.body:
            return False
        is_bare = len(parent.items) == 1 and not self._comments(parent.start, self._line_end(parent.end))
        return is_bare and self._module.text_of(parent.items[0]).endswith("imports_passed_through()")

    def _remove_aliases(self, statement: nodes.Import, aliases: list[nodes.Alias]) -> Iterator[Splice]:
        last_kept = [each for each in statement.aliases if each not in aliases][-1]
        for index, alias in enumerate(statement.aliases):
            if alias not in aliases:
                continue
            start, end = self._line_start(alias.start), self._line_end(alias.end)
            before, after = self._text[start : alias.start], self._text[alias.end : end]
            comma = re.compile(r"[ \t]*,[ \t]*").match(self._text, alias.end)
            previous = statement.aliases[index - 1]
            if not before.strip() and not after.strip(", \t\n") and self._text[statement.end - 1] == ")":
                yield Splice(start, end, "")
            elif alias.start > last_kept.start and not self._comments(previous.end, alias.start):
                yield Splice(previous.end, alias.end, "")
            else:
                yield Splice(alias.start, comma.end() if comma else alias.end, "")

    def _with_additions(self, removals: list[Splice], lines: list[str]) -> list[Splice]:
        text = "".join(f"{line}\n" for line in lines)
        body = self._module.summary.body
        has_docstring = isinstance(body[0], nodes.Evaluate) and isinstance(
            body[0].value, nodes.Constant | nodes.Formatted
        )
        count = int(has_docstring)
        while count < len(body) and self._is_library_import(body[count]):
            count += 1
        if count == 0:
            at = self._above_comments(body[0].start)
            return [
                *self._tidied(removals),
                Splice(at, at, text + ("\n" if isinstance(body[0], nodes.Import) else "\n\n")),
            ]
        at = self._line_end(body[count - 1].end)
        kept = [
            each
            for each in body[:count]
            if not any(cut.start <= each.start and each.end <= cut.end for cut in removals)
        ]
        last = kept[-1] if kept else None
        above = self._text[: self._line_start(body[count - 1].start)]
        is_in_place = last is not body[count - 1] and (not above or above.endswith("\n\n"))
        needs_gap = not is_in_place and (not isinstance(last, nodes.Import) or _is_standard(last))
        return [*removals, Splice(at, at, "\n" * needs_gap + text)]

    def _is_library_import(self, statement: nodes.Statement) -> bool:
        """New imports go after these, and before the project's own, where a sorter would put them."""
        if not isinstance(statement, nodes.Import):
            return False
        package = (statement.module or statement.aliases[0].name).partition(".")[0]
        return _is_standard(statement) or package not in ("", *self._module.path.split(os.sep))

    def _tidied(self, removals: list[Splice]) -> list[Splice]:
        """Where a whole paragraph of imports goes, so does the blank line that set it off."""
        merged: list[Splice] = []
        for each in removals:
            if merged and merged[-1].end >= each.start:
                previous = merged.pop()
                each = Splice(previous.start, max(previous.end, each.end), previous.content + each.content)
            merged.append(each)
        for index, each in enumerate(merged):
            opens_paragraph = each.start == 0 or self._text[each.start - 2 : each.start] == "\n\n"
            if not each.content and opens_paragraph and self._text[each.end : each.end + 1] == "\n":
                merged[index] = Splice(each.start, each.end + 1, "")
        return merged

    def _above_comments(self, offset: int) -> int:
        """A comment right above a definition belongs to it, unless it heads the file."""
        start = at = self._line_start(offset)
        while at and self._text[self._line_start(at - 1)] == "#":
            at = self._line_start(at - 1)
        return at or start

    def _comments(self, start: int, end: int) -> list[int]:
        return [at for at in self._module.summary.comments if start <= at < end]

    def _line_start(self, offset: int) -> int:
        return self._text.rfind("\n", 0, offset) + 1

    def _line_end(self, offset: int) -> int:
        return self._text.find("\n", offset) + 1 or len(self._text)


def _variable(name: str, node: nodes.Node, functions: tuple[nodes.Function, ...]) -> Variable:
    owners = (each for each in reversed(functions) if name in each.local_names and each.body[0].start <= node.start)
    return next(owners, None), name


def _is_standard(statement: nodes.Import) -> bool:
    return (statement.module or statement.aliases[0].name).partition(".")[0] in sys.stdlib_module_names
