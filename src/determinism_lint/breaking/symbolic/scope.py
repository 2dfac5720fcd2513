"""Chooses the functions to unfold: all that act, and the small ones among the rest."""

from determinism_lint.flow.program import Program, Reaching, facts_of, worked_out
from determinism_lint.ir.origins import MUTATING
from determinism_lint.resolve.domain.contexts import Frame, Instance
from determinism_lint.resolve.domain.facts import Edge, LibraryCall, Scheduled

# In operations, with those of all that it calls.
LARGEST_HELPER = 120
_ISSUES = "issues "


def issued_by(frame: Frame, name: str) -> str:
    """What the catalog says that a library's name does to a history."""
    roles = frame.heap.project.catalog.roles(name)
    return next((role.removeprefix(_ISSUES) for role in roles if role.startswith(_ISSUES)), "")


class Scope:
    def __init__(self, program: Program) -> None:
        acts = [(frame, 0) for frame in program.reached if worked_out(frame, _acts, _acts)]
        self.acting = set(Reaching(program, acts).points)
        # What starts a workflow is unfolded whatever its size.
        self._sizes = {
            edge.callee: 0 for start in program.starts for _, _, edge in facts_of(start, Edge) if edge.how == "call"
        }
        pending = [
            edge.callee
            for _, _, edge in program.facts(Edge)
            if edge.callee not in self.acting and (edge.how == "callback" or not self.unfolds(edge.callee))
        ]
        left_out: set[Frame] = set()
        while pending:
            if (frame := pending.pop()) not in left_out:
                left_out.add(frame)
                pending += [edge.callee for _, _, edge in facts_of(frame, Edge)]
        self.unseen_writes: dict[tuple[str, str], list[Frame]] = {}
        """The attributes that code which is left out changes, each after the name of its class."""
        for frame in left_out:
            for attribute in worked_out(frame, _writes, _writes):
                self.unseen_writes.setdefault(attribute, []).append(frame)

    def unfolds(self, frame: Frame) -> bool:
        return not frame.code.graph.is_stand_in and (frame in self.acting or self._size(frame) <= LARGEST_HELPER)

    def _size(self, frame: Frame) -> int:
        if frame not in self._sizes:
            self._sizes[frame] = LARGEST_HELPER + 1  # for one that leads back to itself
            callees = [edge.callee for _, _, edge in facts_of(frame, Edge) if edge.callee.code.graph.name]
            self._sizes[frame] = len(frame.ops) + sum(map(self._size, callees))
        return self._sizes[frame]


def _acts(frame: Frame) -> bool:
    calls = facts_of(frame, LibraryCall)
    is_issuing = facts_of(frame, Scheduled) or any(issued_by(frame, call.name) for _, _, call in calls)
    return bool(is_issuing) or frame.code.graph.is_async


def _writes(frame: Frame) -> list[tuple[str, str]]:
    ops, found = frame.ops, []
    for op in ops:
        if op.code in ("set-item", "delete") or (op.code == "call" and op.name in MUTATING):
            if ops[op.inputs[0]].code == "attribute":
                found.append(ops[op.inputs[0]])
        elif op.code == "set-attribute":
            found.append(op)
    owners = [(kind, op.name) for op in found for kind in frame.values[op.inputs[0]]]
    return [(kind.scope.name, name) for kind, name in owners if type(kind) is Instance]
