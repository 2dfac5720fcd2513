"""Finds the calls that could not be followed and that the workflow waits for.

Such a call may be an activity of a package that is not installed, so it may issue any command.
"""

from collections.abc import Iterator

from determinism_lint.flow.edges_at_methods import ADDING
from determinism_lint.flow.program import Program, Reaching, calls_with_role, has_fact
from determinism_lint.ir.origins import parents
from determinism_lint.ir.views import Assignment, Binary, Call, CollectionLiteral, DictLiteral
from determinism_lint.resolve.domain.contexts import Context, Point
from determinism_lint.resolve.domain.facts import CallEdge, Gap, Link, Read

_GIVING_ELEMENTS = ("values", "items", "copy", "pop", "popleft")
_COLLECTING = ("list", "tuple", "set", "reversed")


def awaited_gaps(program: Program) -> list[Point]:
    """Follows each awaited value back to the call that made it."""
    return program.once(_awaited_gaps)


def possible_commands(program: Program) -> Reaching:
    """Returns `program.commands` together with the awaited calls that could not be followed."""
    known = [(context, index) for context, index, _, _ in program.acts("command", "schedules", "draw")]
    return Reaching(program, [*known, *awaited_gaps(program)])


def _awaited_gaps(program: Program) -> list[Point]:
    found = []
    pending = list(dict.fromkeys(program.gather(_awaited_values)))
    seen = set(pending)
    for context, index in pending:
        if has_fact(context, index, Gap):
            found.append((context, index))
        for origin in _origins(program, context, index):
            if origin not in seen:
                seen.add(origin)
                pending.append(origin)
    return found


def _awaited_values(context: Context) -> list[Point]:
    """Lists the operands of `await`, `async with` and `async for`, and what `gather` and its kin are given."""
    found = []
    for at in context.plan.having("await", "enter", "each"):
        op = context.ops[at]
        if context.values[op.block] and (op.code == "await" or op.number):
            found.append(op.inputs[0])
    for at in calls_with_role(context, "awaits-its-arguments"):
        op = context.ops[at]
        found += [each for each, label in zip(op.inputs[1:], op.labels, strict=True) if label in ("", "*")]
    return [(context, index) for index in found]


def _origins(program: Program, context: Context, index: int) -> Iterator[Point]:
    """Yields the values that this one is, or that it holds as a collection."""
    ops, op = context.ops, context.ops[index]
    if op.code == "await":
        return
    if op.code != "attribute":
        yield from ((context, each) for each, _ in parents(ops, index))
    yield from ((context, each) for each in _parts(context, index))
    for fact in context.facts.get(index, ()):
        # An `async def` gives a coroutine of its own, whose body is followed anyway.
        if type(fact) is CallEdge and fact.how == "call" and not fact.callee.code.graph.is_async:
            yield fact.callee, fact.callee.code.graph.result
        elif type(fact) is Link:
            yield fact.context, fact.source
        elif type(fact) is Read:
            # Other readers of the attribute or the global may add to it.
            yield from ((reader, at) for reader, at, _ in program.readers.get(fact.location, ()))
            yield from program.writers.get(fact.location, ())
    if op.code == "parameter":
        for caller, _, call in program.callers.get(context, ()):
            given = [argument.source for argument, parameter, _ in call.bindings if parameter == index]
            yield from ((caller, source) for source in given if source)


def _parts(context: Context, index: int) -> Iterator[int]:
    """Yields what a collection was made of, and what its own function puts into it later."""
    match context.view(index):
        case CollectionLiteral(operands=items) | DictLiteral(values=items) | Binary(operator="add", operands=items):
            yield from items
        case Call() as call if call.method in _GIVING_ELEMENTS:
            yield call.callee
        case Call() as call if call.name in _COLLECTING:
            yield from call.positional
    for user in context.plan.users[index]:
        match context.view(user):
            case Assignment() as store if store.owner == index and store.op.code != "set-attribute":
                yield store.value
            case Call() as call if call.receiver == index and call.method in ADDING:
                yield from call.arguments[-1:]
