"""What the analysis knows about a piece of I/O: how the workflow gets there, and what a move would upset."""

from determinism_lint.fixes.conditions import Doubt
from determinism_lint.flow.program import ACTS, Program, explore, worked_out
from determinism_lint.ir.origins import changed_by, lineage
from determinism_lint.resolve.domain.contexts import Frame, Point
from determinism_lint.resolve.domain.facts import Edge

# These handlers catch the failure of an activity as they did the old exception, or caught neither.
_STILL_MATCHING = frozenset({"Exception", "BaseException", "ActivityError", "ChildWorkflowError", "CancelledError"})


class Reach:
    def __init__(self, program: Program, handlers: set[Frame]) -> None:
        self._program = program
        self._own = set(program.workflow.root.scope.order)
        self._in_handler = explore(handlers)
        self._entries: dict[Frame, list[tuple[Frame, int, Edge]]] = {}
        self._caught: dict[Frame, bool] = {}
        self._contained: dict[Frame, bool] = {}

    def judge(self, frame: Frame, index: int) -> tuple[list[Point], set[Doubt]]:
        """With the calls that leave the workflow class on the way, where the I/O is in a helper."""
        calls = [] if frame.scope in self._own else self._calls_into(frame)
        points = [(caller, at) for caller, at, _ in calls]
        checks = {
            Doubt.IN_HANDLER: any(each in self._in_handler for each, _ in points or [(frame, index)]),
            Doubt.CAUGHT: any(self._is_caught(*each) for each in points or [(frame, index)]),
            Doubt.CANNOT_AWAIT: frame.scope not in self._own and {edge.how for _, _, edge in calls} != {"call"},
            Doubt.NOT_SELF_CONTAINED: not all(self._is_self_contained(edge.callee) for _, _, edge in calls),
        }
        return points, {doubt for doubt, holds in checks.items() if holds}

    def _calls_into(self, helper: Frame) -> list[tuple[Frame, int, Edge]]:
        if helper not in self._entries:
            found, frames, seen = [], [helper], {helper}
            for call in (call for frame in frames for call in self._program.callers.get(frame, ())):
                if call[0].scope in self._own:
                    found.append(call)
                elif call[0] not in seen:
                    seen.add(call[0])
                    frames.append(call[0])
            self._entries[helper] = found
        return self._entries[helper]

    def _is_caught(self, frame: Frame, index: int) -> bool:
        if any(index in body for body in worked_out(frame, _guarded_ranges, _guarded_ranges)):
            return True
        if frame not in self._caught:
            self._caught[frame] = False
            self._caught[frame] = any(self._is_caught(*call[:2]) for call in self._program.callers.get(frame, ()))
        return self._caught[frame]

    def _is_self_contained(self, helper: Frame) -> bool:
        if helper not in self._contained:
            self._contained[helper] = not self._program.issuing(*sorted(ACTS)).in_frame(helper) and not any(
                frame.scope in self._own or worked_out(frame, _ties_to_the_workflow, _ties_to_the_workflow)
                for frame in explore([helper])
            )
        return self._contained[helper]


def _guarded_ranges(frame: Frame) -> list[range]:
    """The operations in each `try` that names an exception, and in each `suppress`."""
    catches = [(at, op) for at, op in enumerate(frame.ops) if op.code == "catch"]
    return [
        range(op.number, at)
        for at, op in catches
        if not _STILL_MATCHING.issuperset(op.labels) or frame.site(at).text.startswith(("with", "async"))
    ]


def _ties_to_the_workflow(frame: Frame) -> list[int]:
    """Changes that the caller would no longer see, and the workflow's logger."""
    ops, found = frame.ops, []
    for at, op in enumerate(ops):
        changed = None if frame.code.graph.name == "__init__" else changed_by(ops, op)
        is_shared = changed is not None and any(
            ops[each].code in ("name", "parameter") for each in lineage(ops, changed)
        )
        if is_shared or op.code == "set-name" or (op.code == "log" and "workflow.logger" in frame.site(at).text):
            found.append(at)
    return found
