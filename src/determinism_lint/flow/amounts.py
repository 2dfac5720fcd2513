"""Tells the durations that are evidently above zero. A timer of no length is not started."""

from determinism_lint.flow.program import Program
from determinism_lint.resolve.frames import Edge, Frame, LibraryCall, Link

_DEEPEST = 16
_SCALING = ("mul", "truediv")
_FIRST_IS_THE_FLOOR = ("uniform", "randint", "randrange", "triangular", "builtins.float", "builtins.abs")


def is_above_zero(program: Program, frame: Frame, index: int, depth: int = _DEEPEST) -> bool:
    op, facts = frame.ops[index], frame.facts.get(index, ())

    def operands(indexes: tuple[int, ...], owner: Frame = frame) -> list[bool]:
        return [is_above_zero(program, owner, each, depth - 1) for each in indexes]

    if not depth or op.code == "constant":
        return op.code == "constant" and op.labels[0] in ("int", "float") and (op.number > 0 or len(op.labels) == 1)
    if op.code in ("declare", "narrow", "phi"):
        return all(operands(op.inputs[::2]))
    if op.code == "binary":
        sides = operands(op.inputs)
        return any(sides) if op.name == "add" else sides[0] if op.name == "pow" else op.name in _SCALING and all(sides)
    if op.code == "parameter":
        calls = program.callers.get(frame, ())
        given = [(caller, each.source) for caller, _, edge in calls for each, at, _ in edge.bindings if at == index]
        return bool(given) and all(source and operands((source,), caller)[0] for caller, source in given)
    answers = [operands((fact.source,), fact.frame)[0] for fact in facts if type(fact) is Link]
    answers += [operands((fact.callee.code.graph.result,), fact.callee)[0] for fact in facts if type(fact) is Edge]
    for name in (fact.name for fact in facts if type(fact) is LibraryCall):
        arguments = operands(op.inputs[1:])
        if name in ("builtins.max", "datetime.timedelta"):
            answers.append(any(arguments))
        else:
            is_least = name == "builtins.min" and all(arguments)
            answers.append(is_least or (name.endswith(_FIRST_IS_THE_FLOOR) and arguments[:1] == [True]))
    return bool(answers) and all(answers)
