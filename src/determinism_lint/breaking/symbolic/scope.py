"""Chooses the functions to execute: all that act, by awaiting or leading to a command, and the small other ones."""

from determinism_lint.flow.awaited import awaited_gaps
from determinism_lint.flow.program import Program, Reaching, facts_of, worked_out
from determinism_lint.ir.origins import MUTATING
from determinism_lint.resolve.domain.contexts import Context, Instance
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall, Scheduled

# A helper's size counts its operations, and those of all that it calls.
LARGEST_HELPER = 120
_ISSUES = "issues "


def issued_by(context: Context, name: str) -> str:
    """Returns what the catalog says that a library's function adds to a history, such as `timer`."""
    roles = context.heap.project.catalog.roles(name)
    return next((role.removeprefix(_ISSUES) for role in roles if role.startswith(_ISSUES)), "")


class ExecutionScope:
    def __init__(self, program: Program) -> None:
        self.awaited_gaps = set(awaited_gaps(program))
        acts = [(context, 0) for context in program.reached if worked_out(context, _acts, _acts)]
        acts += [(context, 0) for context, _ in self.awaited_gaps if context in program.reached]
        self.acting = set(Reaching(program, acts).points)
        # What starts a workflow is executed whatever its size.
        self._sizes = {
            edge.callee: 0 for start in program.starts for _, _, edge in facts_of(start, CallEdge) if edge.how == "call"
        }
        pending = [
            edge.callee
            for _, _, edge in program.facts(CallEdge)
            if edge.callee not in self.acting and (edge.how == "callback" or not self.executes(edge.callee))
        ]
        left_out: set[Context] = set()
        while pending:
            if (context := pending.pop()) not in left_out:
                left_out.add(context)
                pending += [edge.callee for _, _, edge in facts_of(context, CallEdge)]
        self.unseen_writes: dict[tuple[str, str], list[Context]] = {}
        """This maps a class's name and an attribute to the functions that change it and are not executed."""
        for context in left_out:
            for attribute in worked_out(context, _writes, _writes):
                self.unseen_writes.setdefault(attribute, []).append(context)

    def executes(self, context: Context) -> bool:
        return not context.code.graph.is_stand_in and (context in self.acting or self._size(context) <= LARGEST_HELPER)

    def _size(self, context: Context) -> int:
        if context not in self._sizes:
            self._sizes[context] = LARGEST_HELPER + 1  # A recursive function is too large.
            callees = [edge.callee for _, _, edge in facts_of(context, CallEdge) if edge.callee.code.graph.name]
            self._sizes[context] = len(context.ops) + sum(map(self._size, callees))
        return self._sizes[context]


def _acts(context: Context) -> bool:
    calls = facts_of(context, LibraryCall)
    is_issuing = facts_of(context, Scheduled) or any(issued_by(context, call.name) for _, _, call in calls)
    return bool(is_issuing) or context.code.graph.is_async


def _writes(context: Context) -> list[tuple[str, str]]:
    ops, found = context.ops, []
    for op in ops:
        if op.code in ("set-item", "delete") or (op.code == "call" and op.name in MUTATING):
            if ops[op.inputs[0]].code == "attribute":
                found.append(ops[op.inputs[0]])
        elif op.code == "set-attribute":
            found.append(op)
    owners = [(kind, op.name) for op in found for kind in context.values[op.inputs[0]]]
    return [(kind.scope.name, name) for kind, name in owners if type(kind) is Instance]
