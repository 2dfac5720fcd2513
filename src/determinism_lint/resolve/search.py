"""Finds code that the call graph does not reach. A word only chooses what to parse, and then the graph decides."""

from collections.abc import Iterator

from determinism_lint.ir.files import Code, File, Site, Unit
from determinism_lint.ir.queries import origin
from determinism_lint.ir.read_set import Mention
from determinism_lint.syntax.skim import Piece

LAYOUT = r"[\s)\\]*"
"""This matches what may stand between a name and the next token that matters."""
ASSIGNED = rf"{LAYOUT}(?:[:,].*)?[|&^]?=(?!=)"
"""This matches what follows the target of an assignment, also one with an annotation or in a tuple."""


def statements_with(file: File, *mentions: Mention) -> Iterator[Unit]:
    """Yields the statements of a module and of its classes that have one of the mentions."""
    mentions = tuple(filter(file.mentions, mentions))
    pending = [file.body] if mentions else []
    while pending:
        body = pending.pop()
        found = {unit for mention in mentions for unit in body.mentioning(mention)}
        for unit in sorted(found, key=lambda unit: unit.piece.start):
            yield unit
            if unit.piece.keyword == "class":
                pending += [each.body for each in children(unit.code) if each.graph.kind == "class" and each.unit]


def is_in_code(pattern: str, place: File | Site) -> bool:
    """Tells whether the pattern is found outside comments and strings."""
    if isinstance(place, File):
        place = Site(place, 0, len(place.text))
    return Unit(place.file, Piece(place.start, place.end), None).matches(pattern)


def children(code: Code) -> list[Code]:
    return [code.child(at) for at in range(len(code.graph.children))]


def codes_in(code: Code) -> Iterator[Code]:
    """Yields a function or a statement of a module, and all the functions in it, with their bodies."""
    pending = [code]
    while pending:
        code = pending.pop()
        code = code.complete if code.graph.kind == "function" else code
        if code.graph.kind == "function" or code.outer is None:
            yield code
        pending += children(code)


def codes_with(file: File, *mentions: Mention) -> Iterator[Code]:
    """Yields the graphs of the statements that have one of the mentions."""
    for unit in statements_with(file, *mentions):
        yield from codes_in(unit.code)


def is_self(code: Code, index: int, name: str = "self") -> bool:
    """Tells whether an operation gives a method's first parameter of that name, in the method or an inner function."""
    index = origin(code.ops, index)
    if code.ops[index].code == "parameter":
        return code.graph.parameters[index - 1].name == name
    return code.ops[index].code == "name" and code.ops[index].name == name


def assignments_to(file: File, attribute: str) -> Iterator[tuple[Code, int]]:
    """Yields the owner of each assignment to an attribute of that name, as an operation of a graph."""
    for code in codes_with(file, Mention(attribute, ASSIGNED, r".*\.\s*")):
        yield from ((code, op.inputs[0]) for op in code.ops if op.code == "set-attribute" and op.name == attribute)
