"""What a condition tells about the variables, and how the variables of several paths meet again."""

from determinism_lint.analysis.facts import Decision
from determinism_lint.analysis.frame import Frame, Variables
from determinism_lint.analysis.marks import Marks, Trait, only, without
from determinism_lint.analysis.values import Constant, HeapObject, Routine, Value, join, not_none, widened
from determinism_lint.syntax import nodes

# These show in whatever a branch computes, not only in the values that they flow into.
CONTROLLING = (Trait.IMPORTED, Trait.REPLAYING, Trait.FROM_CLOCK)


def narrow(variables: Variables, test: nodes.Expression, outcome: bool) -> None:
    """Removes None from the variables that cannot be None once the test came out this way."""
    if type(test) is nodes.Not:
        narrow(variables, test.value, not outcome)
    elif type(test) is nodes.Logical:
        if outcome == (test.operator == "and"):
            for operand in test.operands:
                narrow(variables, operand, outcome)
    elif type(test) is nodes.Comparison:
        subject, other = test.operands[:2]
        if (
            type(other) is nodes.Constant
            and other.type == "None"
            and test.operators == ("is not" if outcome else "is",)
        ):
            narrow(variables, subject, True)
    elif type(test) is nodes.Walrus:
        narrow(variables, test.target, outcome)
    elif outcome and type(test) is nodes.Name and test.id in variables:
        variables[test.id] = not_none(variables[test.id])


def meet(paths: list[Variables]) -> Variables:
    result = paths[0]
    for path in paths[1:]:
        for name, value in path.items():
            known = result.get(name)
            if known is not value:
                result[name] = value if known is None else join(known, value)
    return result


def decide(frame: Frame, test: Value, node: nodes.Node, end: int, only_logs: bool = False) -> Marks:
    """Notes what a marked condition decides, up to `end`. Returns the marks that control that stretch."""
    if not test.marks:
        return ()
    marks = frame.derived(without(test.marks, Trait.ORDER), node, None)
    if frame.in_run and not frame.logging:
        frame.emit(Decision(node, marks, node.end, end, only_logs))
        for loop in frame.loops:
            if isinstance(loop.node, nodes.While):
                frame.emit(Decision(loop.node, only(marks, Trait.FROM_CLOCK), loop.node.start, loop.node.end))
    return only(marks, *CONTROLLING)


def controlled(frame: Frame, value: Value) -> Value:
    """The value as it is assigned or returned under the current conditions."""
    if not frame.control:
        return value
    if any(isinstance(atom, HeapObject | Routine) for atom in value.atoms):
        return value.marked(only(frame.control, Trait.IMPORT_READ))
    is_flag = all(type(atom) is Constant and atom.type == "bool" for atom in value.atoms)
    marks = frame.control if is_flag else without(frame.control, Trait.FROM_CLOCK)
    return widened(value).marked(marks) if marks else value
