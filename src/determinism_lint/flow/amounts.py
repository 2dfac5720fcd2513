"""Tells which durations are surely above zero, since a timer of no length is not started."""

from collections.abc import Iterable

from determinism_lint.flow.program import Program
from determinism_lint.ir.queries import origin
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall, Link

ANY_SIGN, AT_LEAST_ZERO, ABOVE_ZERO = range(3)
_DEEPEST = 16
_FIRST_IS_THE_FLOOR = (".uniform", ".randint", ".triangular", "builtins.float")
_NEVER_NEGATIVE = (".random", ".randrange", ".expovariate", "builtins.abs", "builtins.len")


def is_above_zero(program: Program, context: Context, index: int) -> bool:
    return _floor(program, context, index, _DEEPEST) == ABOVE_ZERO


def _floor(program: Program, context: Context, index: int, depth: int) -> int:
    """Returns the most that is known of a number's sign."""
    op = context.ops[index := origin(context.ops, index)]
    if op.code == "constant" and op.labels[0] in ("int", "float"):
        # Zero is always kept, so a constant whose value is not kept is above it.
        return ABOVE_ZERO if op.number or len(op.labels) == 1 else AT_LEAST_ZERO
    if not depth:
        return ANY_SIGN

    def floors(indexes: Iterable[int], owner: Context = context) -> list[int]:
        return [_floor(program, owner, each, depth - 1) for each in indexes] or [ANY_SIGN]

    if op.code == "phi":
        return min(floors(op.inputs[::2]))
    if op.code == "binary":
        sides = floors(op.inputs)
        by_operator = {"add": _of_sum(sides), "mul": min(sides), "truediv": min(sides), "pow": sides[0]}
        return by_operator.get(op.name, ANY_SIGN)
    found = []
    for fact in context.facts.get(index, ()):
        if type(fact) is Link:
            found += floors([fact.source], fact.context)
        elif type(fact) is CallEdge:
            found += floors([fact.callee.code.graph.result], fact.callee)
        elif type(fact) is LibraryCall:
            found.append(_of_call(fact.name, floors(op.inputs[1:])))
    if op.code == "parameter":
        for caller, _, edge in program.callers.get(context, ()):
            sources = [argument.source for argument, at, _ in edge.bindings if at == index]
            found += floors(filter(None, sources), caller) if all(sources) else [ANY_SIGN]
    return min(found, default=ANY_SIGN)


def _of_sum(terms: list[int]) -> int:
    return ANY_SIGN if ANY_SIGN in terms else max(terms)


def _of_call(name: str, arguments: list[int]) -> int:
    if name in ("builtins.max", "builtins.min"):
        return max(arguments) if name.endswith("max") else min(arguments)
    if name == "datetime.timedelta":
        return _of_sum(arguments)
    if name.endswith(_NEVER_NEGATIVE):
        return AT_LEAST_ZERO
    return arguments[0] if name.endswith(_FIRST_IS_THE_FLOOR) else ANY_SIGN
