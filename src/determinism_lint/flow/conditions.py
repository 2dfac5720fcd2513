"""Tells under which conditions an operation runs, such as only where `workflow.patched(...)` gave False."""

from determinism_lint.flow.program import calls_with_role, worked_out
from determinism_lint.ir.model import BLOCKS, ENTRY
from determinism_lint.ir.origins import dependencies
from determinism_lint.ir.queries import enclosing_blocks, origin
from determinism_lint.ir.views import Binary, Phi, Wrapper
from determinism_lint.resolve.domain.contexts import Context, Point
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall
from determinism_lint.resolve.domain.value_sets import BOOL, FALSE, TRUE, truth


def is_in_finally(context: Context, index: int) -> bool:
    """Tells this only of the operation's own function. Pass it to `Program.runs_inside` to cover the callers too."""
    return any(first <= index < end for first, end in context.code.graph.finals)


def answered_no(context: Context, index: int, role: str) -> int | None:
    """Returns a call with this role that has to give False for the operation to run."""
    if not calls_with_role(context, role):
        return None
    calls = worked_out(context, (answered_no, role), lambda _: _calls_by_branch(context, role))
    blocks = enclosing_blocks(context.ops, context.ops[index].block)
    return next((calls[each] for each in blocks if each in calls), None)


def is_ruled_out(context: Context, index: int, role: str) -> bool:
    """Tells whether the operation cannot run where every call with this role gives True."""
    live = worked_out(context, (is_ruled_out, role), lambda _: _live_blocks(context, role))
    return context.ops[index].block not in live


def _calls_by_branch(context: Context, role: str) -> dict[int, int]:
    """Maps each branch to the first call with this role that rules it out by giving True."""
    found: dict[int, int] = {}
    for branch in context.plan.having("branch"):
        tested = dependencies(context.ops, context.ops[branch].inputs[:1])
        for call in sorted(tested.intersection(calls_with_role(context, role))):
            if _Evaluator(role, (context, call)).rules_out(context, branch):
                found.setdefault(branch, call)
    return found


def _live_blocks(context: Context, role: str) -> set[int]:
    evaluator = _Evaluator(role)
    live = {ENTRY}
    for at, op in enumerate(context.ops):
        if op.code == "merge":
            if not live.isdisjoint(op.inputs):
                live.add(at)
        elif op.code in BLOCKS and op.block in live and not evaluator.rules_out(context, at):
            live.add(at)
    return live


class _Evaluator:
    """It gives a test's truth, or None for either, if the calls with a role, or `only` one of them, give True."""

    def __init__(self, role: str, only: Point | None = None) -> None:
        self._role = role
        self._only = only
        self._results: dict[Context, bool | None] = {}

    def rules_out(self, context: Context, block: int) -> bool:
        op = context.ops[block]
        return op.code == "branch" and self._truth(context, op.inputs[0]) == (not op.number)

    def _truth(self, context: Context, index: int) -> bool | None:
        found = self._from_operands(context, origin(context.ops, index))
        return truth(context.values[index]) if found is None else found

    def _from_operands(self, context: Context, index: int) -> bool | None:
        values = context.values
        match context.view(index):
            case Wrapper(value=value) as negation if negation.op.code == "not":
                inner = self._truth(context, value)
                return None if inner is None else not inner
            case Binary(operator="is" | "==", left=left, right=int(right)) if values[right] in (TRUE, FALSE):
                inner = self._truth(context, left) if values[left] == BOOL else None
                return None if inner is None else inner == truth(values[right])
            case Binary(left=left, right=int(right)) as either if either.op.code == "either":
                return self._of_several(context, (left, right), decisive=either.operator == "or")
            case Phi() as phi if phi.op.name == "result":
                return self._of_several(context, phi.values)
        return self._of_call(context, index)

    def _of_several(self, context: Context, operands: tuple[int, ...], decisive: bool | None = None) -> bool | None:
        """One operand that is `decisive` settles the answer. Otherwise all have to agree."""
        truths = {self._truth(context, each) for each in operands if context.values[context.ops[each].block]}
        if decisive in truths:
            return decisive
        return truths.pop() if len(truths) == 1 else None

    def _of_call(self, context: Context, index: int) -> bool | None:
        match context.facts.get(index, [])[-1:]:
            case [LibraryCall(name)] if self._role in context.heap.project.catalog.roles(name):
                return True if self._only in (None, (context, index)) else None
            case [CallEdge(callee, how="call")]:
                if callee not in self._results:
                    self._results[callee] = None  # This ends the recursion of a function that leads back to itself.
                    self._results[callee] = self._truth(callee, callee.code.graph.result)
                return self._results[callee]
        return None
