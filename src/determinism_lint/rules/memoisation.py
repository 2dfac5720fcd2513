"""The changes of shared state that no run can notice: lazy set-up, memoisation, and logging something once."""

from collections.abc import Hashable

from determinism_lint.flow.program import Reaching
from determinism_lint.ir.model import BLOCKS, ENTRY, Op
from determinism_lint.ir.origins import REMOVING, dependencies
from determinism_lint.resolve.domain.contexts import Context

_WORKING_OUT = ("narrow", "phi", "append", "declare")
_ASKING_PRESENCE = ("in", "not in", "is", "is not")


def is_memoisation(context: Context, index: int, of_run: Reaching) -> bool:
    """`of_run` leads to all that gives a value of one run."""
    op = context.ops[index]
    if op.code == "delete" or (op.code == "call" and op.name in (*REMOVING, "move_to_end")):  # a cache's upkeep
        stores = [
            at
            for at, each in enumerate(context.ops)
            if each.code == "set-item" and _place(context, at) == _place(context, index)
        ]
        return bool(stores) and all(is_memoisation(context, at, of_run) for at in stores)
    if op.code == "call" and op.name == "setdefault" and len(op.inputs) == 3:  # what follows from the key alone
        key, value = (dependencies(context.ops, (each,)) for each in op.inputs[1:])
        is_of_key = all(context.ops[each].code != "parameter" for each in value - key) and op.inputs[1] in value
        return is_of_key and not any(at in value for at, _ in of_run.points.get(context, ()))
    if op.code == "set-attribute" and (made := _store_of(context, op.inputs[0])):  # the new object is filled in
        return is_memoisation(context, made, of_run)
    if not op.code.startswith("set-") or (guard := guard_of(context, index)) is None:
        return False
    ops, stored = context.ops, op.inputs[op.code != "set-name"]
    is_built_on_itself = any(_identity(ops, each) == _place(context, index) for each in dependencies(ops, (stored,)))
    if ops[stored].code == "parameter" or (is_built_on_itself and ops[stored].code == "binary"):
        return False
    # A flag that is set once is harmless only while nobody is told whether it was set.
    results = ops[context.code.graph.result].inputs[::2]
    if ops[stored].code == "constant" and any(ops[each].labels != ("None",) for each in results):
        return False
    return not of_run.under(context, guard, is_lexical=True) and not _refuses_otherwise(context, guard)


def is_log_once(context: Context, index: int) -> bool:
    """`if key not in warned: warned.add(key); log(...)`, or the same after an early return."""
    ops, block = context.ops, context.ops[index].block
    if guard_of(context, index) != block:
        return False
    inside = {block}
    others: list[Op] = []
    for at, op in enumerate(ops[block + 1 :], block + 1):
        if op.block in inside and op.code in BLOCKS:
            inside.add(at)
        elif op.block in inside and at != index and not context.plan.users[at] and op.code not in _WORKING_OUT:
            others.append(op)
    results = ops[context.code.graph.result].inputs[::2]
    return (
        len({_identity(ops, each) for each in results}) == 1 and bool(others) and all(op.code == "log" for op in others)
    )


def guard_of(context: Context, index: int) -> int | None:
    """The nearest block around a change that runs only where the changed place is empty."""
    ops, place = context.ops, _place(context, index)
    block = ops[index].block
    while block != ENTRY:
        op = ops[block]
        tested = [] if op.code != "branch" else list(dependencies(ops, op.inputs))
        tested = list(range(op.number, block)) if op.code == "catch" else tested
        is_about_place = any(_identity(ops, each) == place for each in tested)
        if is_about_place and all(ops[each].name in _ASKING_PRESENCE for each in tested if ops[each].code == "compare"):
            return block
        block = op.inputs[0] if op.code == "merge" else op.block
    return None


def _store_of(context: Context, read: int) -> int | None:
    """The assignment, earlier in the same block, of the variable or attribute that is read."""
    ops = context.ops
    earlier = [at for at in range(ops[read].block, read) if ops[at].code in ("set-name", "set-attribute")]
    own = [at for at in earlier if ops[at].block == ops[read].block and _place(context, at) == _identity(ops, read)]
    return own[-1] if own and ops[read].block != ENTRY else None


def _refuses_otherwise(context: Context, guard: int) -> bool:
    """A place that must be empty is a claim, which a second run on the worker loses."""
    ops = context.ops
    sides = {at for at, op in enumerate(ops) if op.code == "branch" and op.inputs == ops[guard].inputs and at != guard}
    return any(op.code == "raise" and op.block in sides for op in ops)


def _place(context: Context, index: int) -> Hashable:
    op = context.ops[index]
    return _identity(context.ops, index if op.code in ("set-name", "set-attribute") else op.inputs[0])


def _identity(ops: list[Op], index: int) -> Hashable:
    """The same for all the operations that read or assign one variable or attribute."""
    op = ops[index]
    if op.code == "narrow":
        return _identity(ops, op.inputs[0])
    if op.code in ("attribute", "set-attribute"):
        return _identity(ops, op.inputs[0]), op.name
    return op.name if op.code in ("name", "set-name") else index
