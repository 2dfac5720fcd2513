"""Tells the durations that are evidently above zero. A timer of no length is not started."""

from determinism_lint.flow.program import Program
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall, Link

ANY_SIGN, AT_LEAST_ZERO, ABOVE_ZERO = range(3)
_DEEPEST = 16
_FIRST_IS_THE_FLOOR = (".uniform", ".randint", ".triangular", "builtins.float")
_NEVER_NEGATIVE = (".random", ".randrange", ".expovariate", "builtins.abs", "builtins.len")


def is_above_zero(program: Program, context: Context, index: int) -> bool:
    return _floor(program, context, index, _DEEPEST) == ABOVE_ZERO


def _floor(program: Program, context: Context, index: int, depth: int) -> int:
    op, facts = context.ops[index], context.facts.get(index, ())

    def floors(indexes: tuple[int, ...], owner: Context = context) -> list[int]:
        return [_floor(program, owner, each, depth - 1) for each in indexes] if depth else [ANY_SIGN]

    if op.code == "constant" and op.labels[0] in ("int", "float"):
        return ABOVE_ZERO if op.number or len(op.labels) == 1 else AT_LEAST_ZERO  # only zero is sure to be known
    if op.code in ("declare", "narrow", "phi"):
        return min(floors(op.inputs[::2]), default=ANY_SIGN)
    if op.code == "binary":
        sides = floors(op.inputs)
        by_operator = {"add": min(sides) and max(sides), "mul": min(sides), "truediv": min(sides), "pow": sides[0]}
        return by_operator.get(op.name, ANY_SIGN)
    found = [floors((fact.source,), fact.context)[0] for fact in facts if type(fact) is Link]
    found += [floors((fact.callee.code.graph.result,), fact.callee)[0] for fact in facts if type(fact) is CallEdge]
    found += [_of_call(fact.name, floors(op.inputs[1:]) or [ANY_SIGN]) for fact in facts if type(fact) is LibraryCall]
    for caller, _, edge in program.callers.get(context, ()) if op.code == "parameter" else ():
        sources = [argument.source for argument, at, _ in edge.bindings if at == index]
        found += [floors((each,), caller)[0] if each else ANY_SIGN for each in sources or [None]]
    return min(found, default=ANY_SIGN)


def _of_call(name: str, arguments: list[int]) -> int:
    if name in ("builtins.max", "builtins.min"):
        return max(arguments) if name.endswith("max") else min(arguments)
    if name == "datetime.timedelta":
        return min(arguments) and max(arguments)
    if name.endswith(_NEVER_NEGATIVE):
        return AT_LEAST_ZERO
    return arguments[0] if name.endswith(_FIRST_IS_THE_FLOOR) else ANY_SIGN
