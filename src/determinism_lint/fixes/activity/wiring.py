"""Gives a new activity a worker that lists it, and imports that the sandbox lets through."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from determinism_lint.fixes.conditions import Doubt, NoFixError
from determinism_lint.fixes.edits import Replacement, Splice
from determinism_lint.fixes.imports import with_name
from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.families import Family
from determinism_lint.fixes.usages.file_syntax import FileSyntax
from determinism_lint.fixes.usages.node_path import NodePath, root_of
from determinism_lint.syntax import nodes


def registrations(codebase: Codebase, family: Family, name: str) -> Iterator[Replacement]:
    """Yields a replacement for each Temporal worker that lists the workflow."""
    if family.handed_on:
        raise NoFixError(Doubt.NO_WORKER)
    seen: set[tuple[str, int]] = set()
    imported: set[FileSyntax] = set()
    for place in family.references(r"{}(?![.(\"'])", "Worker"):
        call = place.outside_displays.receiving_call
        is_worker = call and any(each.endswith(".Worker") for each in codebase.libraries(place, call))
        if call and is_worker and place.of(call).key not in seen:
            seen.add(place.of(call).key)
            spelling, imports = _reached(codebase, place, family.members[0].syntax, name)
            splices = _listed(call, place.outside_displays.parent, spelling)
            if place.syntax not in imported:
                splices += imports
            imported.add(place.syntax)
            yield Replacement(place.syntax, tuple(splices), (), "List the activity", is_exclusive=True)
    if not seen:
        raise NoFixError(Doubt.NO_WORKER)


def _reached(codebase: Codebase, place: NodePath, home: FileSyntax, name: str) -> tuple[str, list[Splice]]:
    """Returns the activity's name in a worker's file, which imports it as it imports the class."""
    if place.syntax is home:
        return name, []
    if isinstance(place.node, nodes.Attribute) and codebase.is_module(place, place.node.value, home):
        return f"{nodes.dotted(place.node.value)}.{name}", []
    statements = [each.statement for each in place.bindings(root_of(place.node)) or ()]
    statement = statements[0] if len(statements) == 1 else None
    if not isinstance(statement, nodes.Import) or home.path not in codebase.loaded_by(place.syntax, statement):
        raise NoFixError(Doubt.NO_WORKER)
    return name, [with_name(statement, name)]


def _listed(worker: nodes.Call, workflows: nodes.Node, name: str) -> list[Splice]:
    if any(each.star for each in worker.arguments):
        raise NoFixError(Doubt.NO_WORKER)
    listed = next((each.value for each in worker.arguments if each.keyword == "activities"), None)
    if listed is None:
        return [Splice(workflows.end, workflows.end, f", activities=[{name}]")]
    if not isinstance(listed, nodes.Display) or listed.kind != "list":
        is_simple = isinstance(listed, nodes.Name | nodes.Attribute | nodes.Call)
        opening, closing = ("[*", "") if is_simple else ("[*(", ")")
        return [Splice(listed.start, listed.start, opening), Splice(listed.end, listed.end, f"{closing}, {name}]")]
    at = listed.items[-1].end if listed.items else listed.start + 1
    return [Splice(at, at, f", {name}" if listed.items else name)]


def passed_through(syntax: FileSyntax, names: Iterable[str], api: str) -> list[Splice]:
    """Moves the plain imports of these names to the end of their paragraph, into a block of their own."""
    top = syntax.plain_statements
    bound = {each.statement for name in names for each in syntax.bindings(name)}
    moved = [each for each in top if each in bound and isinstance(each, nodes.Import)]
    if not moved:
        return []
    *_, last = takewhile(lambda each: isinstance(each, nodes.Import), top[top.index(moved[0]) :])
    if not _can_move_below(syntax, moved, last, api):
        raise NoFixError("its import cannot be put under `imports_passed_through()` where it stands")
    lines = [Splice(syntax.line_start(each.start), syntax.line_end(each.end), "") for each in moved]
    body = "".join(f"    {line}" for each in lines for line in syntax.text[each.start : each.end].splitlines(True))
    block = f"with {api}.unsafe.imports_passed_through():\n{body}"
    at = syntax.line_end(last.end)
    # The block goes after the blank line, so that new imports come before it.
    return [*lines, Splice(at + 1, at + 1, f"{block}\n") if syntax.text[at] == "\n" else Splice(at, at, block)]


def _can_move_below(syntax: FileSyntax, moved: list[nodes.Import], last: nodes.Statement, api: str) -> bool:
    is_api_missing = any(each.part.start > last.end for each in syntax.bindings(api.partition(".")[0]))
    is_used_early = any(each.keyword and moved[0].start < each.start < last.start for each in syntax.pieces)
    lines = [syntax.file.code[syntax.line_start(each.start) + 1 : syntax.line_end(each.end) + 1] for each in moved]
    return not (is_api_missing or is_used_early or moved[-1].start > last.start or ";" in "".join(lines))
