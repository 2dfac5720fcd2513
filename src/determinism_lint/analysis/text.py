"""What shows when a value is turned into a string."""

from determinism_lint.analysis import classes, containers
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import Marks, Trait, merged, only, picked
from determinism_lint.analysis.values import BARE_OBJECT, STR, Arguments, Collection, Instance, Routine, Value
from determinism_lint.syntax import nodes

TEXT_METHODS = ("__format__", "__str__", "__repr__")


def as_text(
    frame: Frame,
    values: list[Value],
    node: nodes.Node,
    methods: tuple[str, ...] = TEXT_METHODS,
    sorts_keys: bool = False,
) -> Value:
    marks: Marks = ()
    for value in values:
        marks = merged(marks, frame.deep_marks(value))
        for atom in value.atoms:
            if type(atom) is Collection:
                marks = merged(marks, containers.set_order(frame, atom, node))
                marks = merged(marks, () if sorts_keys else only(frame.read(atom.keys).marks, Trait.ORDER))
            elif type(atom) is Instance and (method := classes.special_method(frame, atom, atom.cls, methods, node)):
                marks = merged(marks, frame.call(method, Arguments(), node).marks)
            elif len(value.atoms) == 1 and _shows_address(frame, atom):
                marks = merged(marks, frame.new_mark(Trait.IDENTITY, node, "repr"))
    return STR.marked(frame.derived(picked(marks), node))


def _shows_address(frame: Frame, atom: object) -> bool:
    if type(atom) is not Instance:
        return type(atom) is Routine or atom == BARE_OBJECT
    cls = atom.cls
    is_decorated = (
        any(each.node.decorators for each in classes.ancestry(frame, cls)) and atom is not frame.machine.workflow
    )
    return atom.origin == "built" and not (cls.library_bases or cls.has_unknown_base or is_decorated)
