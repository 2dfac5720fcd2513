"""Writes the fix that puts a run of edited statements behind `patched`, with the old ones in its `else`."""

import builtins
import re
from collections.abc import Iterator, Sequence
from itertools import chain, count

from determinism_lint.breaking.breakages import Breakage
from determinism_lint.breaking.command_graph import SourceRange
from determinism_lint.breaking.layout import normal_form
from determinism_lint.findings import Fix
from determinism_lint.fixes.edits import Replacement, Splice, as_edits
from determinism_lint.fixes.imports import Imports
from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.project.modules import Module, Modules
from determinism_lint.project.settings import Settings
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import target_names

Statements = Sequence[nodes.Statement]
MOST_STATEMENTS = 4
_QUOTED = re.compile(r"`([^`]*)`")


def gate(breakage: Breakage, before: Modules, after: Modules, api: str, settings: Settings) -> Fix | None:
    """Returns None unless the edit is one short run of whole statements, and the old ones would still work."""
    for last, modules in ((breakage.new_place, after), (breakage.old_place, before)):
        if last is None:
            continue
        for place in last.call_chain():
            if not (after.workspace.is_file(place.path) and before.workspace.is_file(place.path)):
                continue
            old, new = before.load(place.path), after.load(place.path)
            path = nodes.enclosing(modules.load(place.path).summary, place.start, place.end)
            names = [each.name for each in path if isinstance(each, nodes.ClassDef | nodes.FunctionDef) and each.name]
            ours, theirs = _definition(old, names), _definition(new, names)
            if ours and theirs:
                gate = _Gate(old, new, theirs, api, Codebase(after, settings))
                if fix := gate.fix(ours.body, theirs.body, breakage):
                    return fix
    return None


class _Gate:
    def __init__(self, old: Module, new: Module, function: nodes.FunctionDef, api: str, codebase: Codebase) -> None:
        self._codebase = codebase
        self._old, self._new, self._function, self._api = old, new, function, api

    def fix(self, old: Statements, new: Statements, breakage: Breakage) -> Fix | None:
        ours, theirs = [_syntax(self._old, each) for each in old], [_syntax(self._new, each) for each in new]
        first = _shared(ours, theirs)
        last = _shared(ours[first:][::-1], theirs[first:][::-1])
        removed, added = old[first : len(old) - last], new[first : len(new) - last]
        if len(removed) == len(added) == 1 and (inner := self._only_changed_block(removed[0], added[0])):
            return self.fix(*inner, breakage)
        is_meant = _holds(added, self._new, breakage.new_place) or _holds(removed, self._old, breakage.old_place)
        is_short = max(len(removed), len(added)) <= MOST_STATEMENTS
        if not (is_meant and is_short and self._can_stand_together(removed, added)):
            return None
        # With nothing added, the old statements go before the next one, or after the last.
        neighbour, text = new[min(first, len(new) - 1)], self._new.source.text
        start = neighbour.start if first < len(new) else _line_end(text, neighbour.end)
        indent = text[text.rfind("\n", 0, neighbour.start) + 1 : neighbour.start]
        bodies = [_body(module, block, indent) for module, block in ((self._new, added), (self._old, removed))]
        if indent.strip() or None in bodies:
            return None
        call = f'{self._api}.patched("{self._identity(breakage)}")'
        otherwise = f"\n{indent}else:\n{bodies[1]}" if removed else ""
        content = f"if {call}:\n{bodies[0]}{otherwise}" if added else f"if not {call}:\n{bodies[1]}"
        if not added:
            content = f"{content}\n{indent}" if first < len(new) else f"\n{indent}{content}"
        return self._with_import(Splice(start, _line_end(text, added[-1].end) if added else start, content), call)

    def _only_changed_block(self, old: nodes.Statement, new: nodes.Statement) -> tuple[Statements, Statements] | None:
        for ours, theirs in zip(nodes.blocks(old), nodes.blocks(new), strict=False):
            if ours and theirs and _syntax(self._old, old, ours) == _syntax(self._new, new, theirs):
                return ours, theirs
        return None

    def _can_stand_together(self, removed: Statements, added: Statements) -> bool:
        """Tells whether the old statements find their names, and the later code finds its variables on both paths."""
        function, bound = self._function, set(_assigned(removed))
        known = {*self._new.bindings, *function.local_names, *vars(builtins), *bound}
        attributes = [each for each in nodes.walk(removed) if type(each) is nodes.Attribute]
        members = {each.name for each in attributes if nodes.dotted(each.value) == "self"}
        if not _names(removed) <= known or not members <= set(re.findall(r"\w+", self._new.source.code)):
            return False
        if not added:
            return True
        inside = list(nodes.walk(function.body))
        earlier = [each for each in inside if isinstance(each, nodes.Assign) and each.end <= added[0].start]
        bound.update(_assigned(earlier), [each.name for each in function.parameters])
        later = {each.id for each in inside if type(each) is nodes.Name and each.start >= added[-1].end}
        return later.isdisjoint(set(_assigned(added)) - bound)

    def _identity(self, breakage: Breakage) -> str:
        """Makes up a patch id that the file does not have, such as `run-drop-charge`."""
        verb, command = ("drop", breakage.old) if breakage.kind == "removed" else ("", breakage.new)
        named = _QUOTED.search(command)
        words = re.findall(r"[A-Za-z0-9]+", f"{self._function.name} {verb} {named[1] if named else 'wait'}")
        stem = "-".join(words[:6]).lower()
        options = chain([stem], (f"{stem}-{number}" for number in count(2)))
        return next(each for each in options if each not in self._new.source.text)

    def _with_import(self, splice: Splice, call: str) -> Fix | None:
        module, root, splices = self._new, self._api.partition(".")[0], [splice]
        syntax = self._codebase.syntax(module.path)
        if root != "temporalio" and root not in module.bindings:
            return None
        if root == "temporalio" and not _imports_patch_api(module):
            addition = Replacement(syntax, (), ("import temporalio.workflow",), "")
            splices += Imports(self._codebase, syntax).splices([addition])
        return Fix("unsafe", f"Put the edit behind `{call}`", module.path, tuple(as_edits(syntax, splices)))


def _definition(module: Module, names: list[str]) -> nodes.FunctionDef | None:
    found: nodes.Summary | nodes.ClassDef | nodes.FunctionDef | None = module.summary
    for name in names:
        inner = nodes.walk(found.body) if found else ()
        found = next(
            (each for each in inner if isinstance(each, nodes.ClassDef | nodes.FunctionDef) and each.name == name), None
        )
    return found if isinstance(found, nodes.FunctionDef) else None


def _shared(ours: list[str], theirs: list[str]) -> int:
    pairs = list(zip(ours, theirs, strict=False))
    return next((at for at, (old, new) in enumerate(pairs) if old != new), len(pairs))


def _holds(block: Statements, module: Module, place: SourceRange | None) -> bool:
    places = [each for each in place.call_chain() if each.path == module.path] if place and block else []
    return any(block[0].start <= each.start and each.end <= block[-1].end for each in places)


def _syntax(module: Module, statement: nodes.Statement, without: Statements = ()) -> str:
    """Returns the statement's normal form, with `pass` in the place of one of its blocks if that is given."""
    text = module.source.text
    line = text[text.rfind("\n", 0, statement.start) + 1 : statement.start]
    indent = line[: len(line) - len(line.lstrip())]
    if without:
        return normal_form(
            f"{indent}{text[statement.start : without[0].start]}pass{text[without[-1].end : statement.end]}"
        )
    return normal_form(indent + module.text_of(statement))


def _imports_patch_api(module: Module) -> bool:
    imports = [each for each in module.summary.body if type(each) is nodes.Import and not each.module]
    return any(alias.name == "temporalio.workflow" and not alias.renamed for each in imports for alias in each.aliases)


def _line_end(text: str, offset: int) -> int:
    return offset + len(text[offset:].partition("\n")[0])


def _body(module: Module, block: Statements, indent: str) -> str | None:
    """Returns the statements one level below the indent, or None where indenting would change them."""
    if not block:
        return ""
    text = module.source.text
    start, end = text.rfind("\n", 0, block[0].start) + 1, _line_end(text, block[-1].end)
    strings = [module.text_of(each) for each in nodes.walk(block) if isinstance(each, nodes.Const | nodes.Formatted)]
    shares_a_line = text[start : block[0].start] != indent or text[block[-1].end : end].strip()[:1] not in ("", "#")
    if shares_a_line or any("\n" in each for each in strings):
        return None
    step = "\t" if "\t" in indent else "    "
    return "\n".join([step + line if line else line for line in text[start:end].split("\n")])


def _names(block: Statements) -> set[str]:
    return {each.id for each in nodes.walk(block) if type(each) is nodes.Name}


def _assigned(block: Statements) -> Iterator[str]:
    for each in nodes.walk(block):
        targets = each.targets if isinstance(each, nodes.Assign) else [getattr(each, "target", None)]
        yield from (name.id for target in targets if target for name in target_names(target))
