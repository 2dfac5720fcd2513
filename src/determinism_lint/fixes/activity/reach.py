"""Finds how a workflow reaches a piece of I/O, and what moving that into an activity would upset."""

from determinism_lint.fixes.conditions import Doubt
from determinism_lint.flow.program import ACTS, Program, explore, worked_out
from determinism_lint.ir.origins import changed_by, lineage
from determinism_lint.ir.views import Catch, LogCall
from determinism_lint.resolve.domain.contexts import Context, Point
from determinism_lint.resolve.domain.facts import CallEdge

# These handlers catch the failure of an activity as they did the old exception, or caught neither.
_STILL_MATCHING = frozenset({"Exception", "BaseException", "ActivityError", "ChildWorkflowError", "CancelledError"})


class Reach:
    def __init__(self, program: Program, handlers: set[Context]) -> None:
        self._program = program
        self._own = set(program.workflow.root.scope.order)
        self._in_handler = explore(handlers)
        self._entries: dict[Context, list[tuple[Context, int, CallEdge]]] = {}
        self._caught: dict[Context, bool] = {}
        self._contained: dict[Context, bool] = {}

    def judge(self, context: Context, index: int) -> tuple[list[Point], set[Doubt]]:
        """Returns the calls in the workflow class that lead to I/O in a helper, and the doubts about a move."""
        calls = [] if context.scope in self._own else self._calls_into(context)
        points = [(caller, at) for caller, at, _ in calls]
        checks = {
            Doubt.IN_HANDLER: any(each in self._in_handler for each, _ in points or [(context, index)]),
            Doubt.CAUGHT: any(self._is_caught(*each) for each in points or [(context, index)]),
            Doubt.CANNOT_AWAIT: context.scope not in self._own and {edge.how for _, _, edge in calls} != {"call"},
            Doubt.NOT_SELF_CONTAINED: not all(self._is_self_contained(edge.callee) for _, _, edge in calls),
        }
        return points, {doubt for doubt, holds in checks.items() if holds}

    def _calls_into(self, helper: Context) -> list[tuple[Context, int, CallEdge]]:
        if helper not in self._entries:
            found = []
            contexts, seen = [helper], {helper}
            for call in (call for context in contexts for call in self._program.callers.get(context, ())):
                if call[0].scope in self._own:
                    found.append(call)
                elif call[0] not in seen:
                    seen.add(call[0])
                    contexts.append(call[0])
            self._entries[helper] = found
        return self._entries[helper]

    def _is_caught(self, context: Context, index: int) -> bool:
        if any(index in body for body in worked_out(context, _guarded_ranges, _guarded_ranges)):
            return True
        if context not in self._caught:
            self._caught[context] = False
            self._caught[context] = any(self._is_caught(*call[:2]) for call in self._program.callers.get(context, ()))
        return self._caught[context]

    def _is_self_contained(self, helper: Context) -> bool:
        if helper not in self._contained:
            self._contained[helper] = not self._program.issuing(*sorted(ACTS)).in_context(helper) and not any(
                context.scope in self._own or worked_out(context, _ties_to_the_workflow, _ties_to_the_workflow)
                for context in explore([helper])
            )
        return self._contained[helper]


def _guarded_ranges(context: Context) -> list[range]:
    """Returns the operations in each `try` that names an exception, and in each `suppress`."""
    catches = [Catch(context.ops, at) for at, op in enumerate(context.ops) if op.code == "catch"]
    return [each.guarded for each in catches if each.is_context_manager or not _STILL_MATCHING.issuperset(each.errors)]


def _ties_to_the_workflow(context: Context) -> list[int]:
    """Returns the changes that the caller would no longer see, and the uses of the workflow's logger."""
    ops, found = context.ops, []
    for at, op in enumerate(ops):
        changed = None if context.code.graph.name == "__init__" else changed_by(ops, op)
        is_shared = changed is not None and any(
            ops[each].code in ("name", "parameter") for each in lineage(ops, changed)
        )
        if is_shared or op.code == "set-name" or (op.code == "log" and "workflow.logger" in LogCall(ops, at).logger):
            found.append(at)
    return found
