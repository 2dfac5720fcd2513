"""Adds the imports that replacements need, and removes those that they leave unused."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile, tee

from determinism_lint.fixes.edits import Replacement, Splice
from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.file_syntax import FileSyntax
from determinism_lint.fixes.usages.node_path import NodePath, name_of
from determinism_lint.fixes.usages.surroundings import is_used_elsewhere
from determinism_lint.syntax import nodes
from determinism_lint.syntax.nodes import Block

Variable = tuple[nodes.FunctionDef | None, str]
"""It pairs a name with the function whose local it is, or with None for a global."""


class Imports:
    def __init__(self, codebase: Codebase, syntax: FileSyntax) -> None:
        self._codebase = codebase
        self._syntax = syntax
        self._text = syntax.text
        self._comments, self._line_start, self._line_end = syntax.comments, syntax.line_start, syntax.line_end
        self._uses: dict[Variable, Iterator[int]] = {}

    def splices(self, replacements: list[Replacement]) -> list[Splice]:
        own = [splice for each in replacements for splice in each.splices]
        unused: dict[nodes.Import, list[nodes.Alias]] = defaultdict(list)
        notes: set[Splice] = set()
        for (function, name), statement, alias in self._left_unused(own):
            if function is None and self._is_used_elsewhere(name):
                notes.add(self._note_on(alias))
            else:
                unused[statement].append(alias)
        removals = sorted({each for statement in unused for each in self._remove(statement, unused)})
        needed = {line for each in replacements for line in each.imports}
        additions, lines = [], []
        for line in sorted(needed, key=lambda each: (each.startswith("from "), each)):
            if joined := self._joined(line, own + removals):
                additions.append(joined)
            else:
                lines.append(line)
        return [*notes, *additions, *(self._with_additions(removals, lines) if lines else self._tidied(removals))]

    def _left_unused(self, splices: list[Splice]) -> Iterator[tuple[Variable, nodes.Import, nodes.Alias]]:
        """Yields the imports whose last uses the splices remove."""
        gone = {at for splice in splices for at in range(splice.start, splice.end)}
        new_text = " ".join(splice.content for splice in splices)
        for variable, place in self._variables_in(splices).items():
            function, name = variable
            moves_into_activity = function is not None and re.search(rf"import .*\b{name}\b", new_text)
            is_written_again = re.search(rf"(?<![.\w]){name}\b", new_text) and not moves_into_activity
            if is_written_again or not gone.issuperset(self._uses_of(variable)):
                continue
            for binding in place.bindings(name) or ():
                statement, alias = binding.statement, binding.part
                if (
                    isinstance(statement, nodes.Import)
                    and isinstance(alias, nodes.Alias)
                    and not self._is_meant_to_stay(alias, statement)
                ):
                    yield variable, statement, alias

    def _variables_in(self, splices: list[Splice]) -> dict[Variable, NodePath]:
        found = {}
        for splice in splices:
            for word in re.finditer(r"(?<![.\w])\w+", self._text[splice.start : splice.end]):
                place = NodePath.at(self._syntax, splice.start + word.start(), splice.start + word.end())
                if isinstance(place.node, nodes.Name):
                    found[_variable(place, word[0])] = place
        return found

    def _uses_of(self, variable: Variable) -> Iterator[int]:
        """Yields the uses lazily, since the first one that remains decides."""
        self._uses[variable], uses = tee(self._uses.get(variable) or self._find_uses(variable))
        return uses

    def _find_uses(self, variable: Variable) -> Iterator[int]:
        function, name = variable
        for place in self._codebase.mentions(self._syntax, name, rf"{{}}(?<!\.{name})", function):
            if isinstance(place.node, nodes.Const):
                call, statement = place.receiving_call, place.outside_displays.parent
                is_listed = "__all__" in map(name_of, getattr(statement, "targets", ()))
                is_type = place.is_in_annotation or (call is not None and name_of(call) in ("cast", "TypeVar"))
                is_used = is_listed or is_type or ">>>" in place.text or f"{name}." in place.text
            else:
                is_used = isinstance(place.node, nodes.Name) and place.node not in getattr(place.parent, "targets", ())
            if is_used and _variable(place, name) == variable:
                yield place.node.start

    def _is_used_elsewhere(self, name: str) -> bool:
        key = "used elsewhere", self._syntax.path, name
        return self._codebase.once(key, lambda: is_used_elsewhere(self._codebase, self._syntax, name))

    def _joined(self, line: str, others: list[Splice]) -> Splice | None:
        """Adds a name to the import that the file has from the same module."""
        module, _, name = line.removeprefix("from ").partition(" import ")
        for statement in self._syntax.plain_statements:
            is_touched = any(each.start < statement.end and statement.start < each.end for each in others)
            if isinstance(statement, nodes.Import) and statement.module == module and not is_touched:
                return None if statement.aliases[0].name == "*" else with_name(statement, name)
        return None

    def _is_meant_to_stay(self, alias: nodes.Alias, statement: nodes.Import) -> bool:
        lines = self._text[self._line_start(statement.start) : self._line_end(statement.end)]
        return alias.renamed == alias.name or re.search(r"#\s*noqa(?!:)|F401", lines) is not None

    def _note_on(self, alias: nodes.Alias) -> Splice:
        """Keeps other tools from removing an import that another file relies on."""
        end = self._line_end(alias.end)
        if self._text[end - 1] == "\n":
            end -= 1
        return Splice(end, end, "" if self._text[end - 1] == "\\" else "  # noqa: F401")

    def _remove(self, statement: nodes.Import, unused: dict[nodes.Import, list[nodes.Alias]]) -> Iterator[Splice]:
        def is_emptied(each: nodes.Statement) -> bool:
            return isinstance(each, nodes.Import) and len(unused.get(each, ())) == len(each.aliases)

        if not is_emptied(statement):
            yield from self._remove_aliases(statement, unused[statement])
            return
        place = NodePath.at(self._syntax, statement.start, statement.start + 1)
        parent = place.parent if len(place.path) > 1 else None
        blocks = [getattr(parent, name, ()) for name in ("body", "otherwise", "final")]
        block: Block = next((each for each in blocks if statement in each), ())
        if isinstance(parent, nodes.ClassDef):  # Only this member of the class was parsed.
            block, parent = (), None
        leaves_nothing = parent is not None and all(is_emptied(each) for each in block)
        if leaves_nothing and len(place.path) == 2 and self._is_idle_pass_through(parent):
            assert parent is not None
            yield Splice(self._line_start(parent.start), self._line_end(parent.end), "")
            return
        yield self._without_statement(statement, needs_pass=leaves_nothing and statement is block[0])

    def _without_statement(self, statement: nodes.Import, needs_pass: bool) -> Splice:
        """The statement's comments stay."""
        start, end = self._line_start(statement.start), self._line_end(statement.end)
        indent, rest = self._text[start : statement.start], self._text[statement.end : end].strip()
        comments = [
            self._text[at : self._line_end(at)].rstrip("\n") for at in self._comments(statement.start, statement.end)
        ]
        if indent.strip():
            return Splice(statement.start, statement.end, "pass")
        if needs_pass or rest.startswith(";"):
            return Splice(statement.start, statement.end, "".join(f"{each}\n{indent}" for each in comments) + "pass")
        return Splice(start, end, "".join(f"{indent}{each}\n" for each in [*comments, rest] if each))

    def _is_idle_pass_through(self, parent: nodes.Node | None) -> bool:
        if not isinstance(parent, nodes.With):
            return False
        item, *others = parent.items
        is_bare = not others and not self._comments(parent.start, self._line_end(parent.end))
        return is_bare and name_of(item.manager) == "imports_passed_through" and not item.target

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
        """Adds each line where a sorter would put it: the standard library first, and the project's own last."""
        head = self._head()
        kept = [each for each in head if not any(cut.start <= each.start and each.end <= cut.end for cut in removals)]
        standard = "".join(f"{line}\n" for line in lines if line.split()[1] in sys.stdlib_module_names)
        text = "".join(f"{line}\n" for line in lines if line.split()[1] not in sys.stdlib_module_names)
        imports = [each for each in kept if isinstance(each, nodes.Import) and each.module != "__future__"]
        if standard and imports:
            removals = [*removals, *self._among_standard(imports, standard)]
        else:
            text = "\n".join(filter(None, [standard, text]))
        if not text:
            return removals
        if head:
            return [*removals, self._below(head[-1], kept, text)]
        first = self._syntax.pieces[0].start
        at = self._syntax.above_comments(first)
        gap = "\n" if self._text.startswith(("import ", "from "), first) else "\n\n"
        return [*self._tidied(removals), Splice(at, at, text + gap)]

    def _among_standard(self, imports: list[nodes.Import], text: str) -> list[Splice]:
        standard = [each for each in imports if _is_standard(each)]
        if not standard:
            at = self._syntax.above_comments(imports[0].start)
            return [Splice(at, at, f"{text}\n")]
        first, last = self._line_start(standard[0].start), self._line_end(standard[-1].end)
        plain, keyword, named = text.partition("from ")
        splices = [Splice(first, first, plain), Splice(last, last, keyword + named)]
        return splices if plain else splices[1:]

    def _below(self, statement: nodes.Statement, kept: list[nodes.Statement], text: str) -> Splice:
        """Puts the text below the last statement of the head, of which only `kept` remains."""
        at, last = self._line_end(statement.end), kept[-1] if kept else None
        above = self._text[: self._line_start(statement.start)]
        is_in_place = last is not statement and (not above or above.endswith("\n\n"))
        needs_gap = not is_in_place and (not isinstance(last, nodes.Import) or _is_standard(last))
        return Splice(at, at, f"\n{text}" if needs_gap else text)

    def _head(self) -> list[nodes.Statement]:
        """Returns the docstring, and the imports of libraries that follow it."""
        head: list[nodes.Statement] = []
        for piece in takewhile(lambda each: not each.keyword, self._syntax.pieces):
            for each in self._syntax.statements(piece):
                is_text = isinstance(each, nodes.Evaluate) and isinstance(each.value, nodes.Const | nodes.Formatted)
                is_library = isinstance(each, nodes.Import) and not self._codebase.loaded_by(self._syntax, each)
                if not is_library and (head or not is_text):
                    return head
                head.append(each)
        return head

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


def with_name(statement: nodes.Import, name: str) -> Splice:
    """Adds a name to a `from` import, where a sorter would put it."""
    later = next((each for each in statement.aliases if each.name > name), None)
    end = statement.aliases[-1].end
    return Splice(later.start, later.start, f"{name}, ") if later else Splice(end, end, f", {name}")


def _variable(place: NodePath, name: str) -> Variable:
    return next((each for each in reversed(place.functions) if name in each.local_names), None), name


def _is_standard(statement: nodes.Import) -> bool:
    return (statement.module or statement.aliases[0].name).partition(".")[0] in sys.stdlib_module_names
