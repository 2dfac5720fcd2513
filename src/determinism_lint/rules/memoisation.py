"""Tells the changes of shared state that no run can notice: lazy set-up, memoisation, and logging something once."""

from collections.abc import Hashable

from determinism_lint.flow.program import Reaching
from determinism_lint.ir.model import BLOCKS, ENTRY, Op
from determinism_lint.ir.origins import REMOVING, dependencies
from determinism_lint.ir.queries import assigned_value, call_at, enclosing_blocks, place, returned_values, worked_on
from determinism_lint.ir.views import Catch, IfBranch, Scalar
from determinism_lint.resolve.domain.contexts import Context

_WORKING_OUT = ("narrow", "phi", "append", "declare")
_ASKING_PRESENCE = ("in", "not in", "is", "is not")


def is_memoisation(context: Context, index: int, of_run: Reaching) -> bool:
    """Tells whether a change only keeps a result for later. `of_run` leads to all that gives a value of one run."""
    ops, op = context.ops, context.ops[index]
    call = call_at(ops, index)
    if op.code == "delete" or (call and call.method in (*REMOVING, "move_to_end")):
        # A cache may evict entries.
        cache = _changed_place(ops, index)
        stores = [at for at, each in enumerate(ops) if each.code == "set-item" and _changed_place(ops, at) == cache]
        return bool(stores) and all(is_memoisation(context, at, of_run) for at in stores)
    if call and call.method == "setdefault" and len(call.arguments) == 2:
        return _follows_from_key(context, call.arguments[0], call.arguments[1], of_run)
    if op.code == "set-attribute" and (made := _store_of(ops, worked_on(ops, index))):
        # An object that was just stored may be filled in.
        return is_memoisation(context, made, of_run)
    return _fills_empty_place(context, index, of_run)


def _follows_from_key(context: Context, key: int, value: int, of_run: Reaching) -> bool:
    ops = context.ops
    used = dependencies(ops, (value,))
    is_of_key = key in used and all(ops[each].code != "parameter" for each in used - dependencies(ops, (key,)))
    return is_of_key and not any(at in used for at, _ in of_run.points.get(context, ()))


def _fills_empty_place(context: Context, index: int, of_run: Reaching) -> bool:
    ops = context.ops
    stored = assigned_value(ops, index)
    if stored is None or (guard := guard_of(context, index)) is None:
        return False
    is_built_on_itself = any(place(ops, each) == _changed_place(ops, index) for each in dependencies(ops, (stored,)))
    if ops[stored].code == "parameter" or (is_built_on_itself and ops[stored].code == "binary"):
        return False
    # A flag that is set once is harmless only while nobody is told whether it was set.
    results = map(context.view, returned_values(context.code.graph))
    if ops[stored].code == "constant" and not all(isinstance(each, Scalar) and each.type == "None" for each in results):
        return False
    return not of_run.under(context, guard, is_lexical=True) and not _refuses_otherwise(context, guard)


def is_log_once(context: Context, index: int) -> bool:
    """Recognises `if key not in warned: warned.add(key); log(...)`, and the same after an early return."""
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
    results = {place(ops, each) for each in returned_values(context.code.graph)}
    return len(results) == 1 and bool(others) and all(op.code == "log" for op in others)


def guard_of(context: Context, index: int) -> int | None:
    """Returns the nearest block around a change that runs only where the changed place is empty."""
    ops = context.ops
    changed = _changed_place(ops, index)
    for block in enclosing_blocks(ops, ops[index].block):
        match context.view(block):
            case IfBranch(test=test):
                tested = dependencies(ops, (test,))
            case Catch(guarded=guarded):
                tested = set(guarded)
            case _:
                continue
        is_about_place = any(place(ops, each) == changed for each in tested)
        if is_about_place and all(ops[each].name in _ASKING_PRESENCE for each in tested if ops[each].code == "compare"):
            return block
    return None


def _store_of(ops: list[Op], read: int) -> int | None:
    """Returns the assignment, earlier in the same block, of the variable or attribute that is read."""
    block = ops[read].block
    earlier = [at for at in range(block, read) if ops[at].code in ("set-name", "set-attribute")]
    own = [at for at in earlier if ops[at].block == block and _changed_place(ops, at) == place(ops, read)]
    return own[-1] if own and block != ENTRY else None


def _refuses_otherwise(context: Context, guard: int) -> bool:
    """A place that must be empty is a claim, which a second run on the worker loses."""
    test = context.view(guard).operands
    raising = [context.view(op.block) for op in context.ops if op.code == "raise" and op.block != guard]
    return any(isinstance(block, IfBranch) and block.operands == test for block in raising)


def _changed_place(ops: list[Op], index: int) -> Hashable:
    return place(ops, index if ops[index].code in ("set-name", "set-attribute") else worked_on(ops, index))
