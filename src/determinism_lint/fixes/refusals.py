"""Tells whether the sandbox surely stops every run at a call, as far as the solved workflow shows.

No open run has passed such a call, and no code relies on its value. `sandbox_escapes` asks the rest of the project.
"""

import builtins
from functools import cached_property

from determinism_lint.fixes.api_names import MISTRAL
from determinism_lint.flow.errors import unwind
from determinism_lint.flow.program import Program, facts_of
from determinism_lint.ir.views import Catch, Wrapper
from determinism_lint.resolve.domain.abstract_values import Library
from determinism_lint.resolve.domain.contexts import Context, roles_of
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall
from determinism_lint.resolve.python import definitions
from determinism_lint.rules.hazard import Hazard

_HANDLER_ROLES = frozenset({"entry", "handler", "query"})
_PLAIN_DECORATOR_ROLES = _HANDLER_ROLES | {"static", "class-method", "property"}
# The sandbox's error derives from none of these.
_OTHER_ERRORS = {name for name in dir(builtins) if name.endswith("Error")} | {
    "ActivityError", "ApplicationError", "CancelledError", "ChildWorkflowError", "FailureError", "ValidationError",
}  # fmt: skip


class Refusals:
    def __init__(self, program: Program) -> None:
        self._program = program

    def stops_every_run(self, hazard: Hazard) -> bool:
        is_restricted = "sandbox-refuses" in self._program.catalog.roles(hazard.subject)
        return is_restricted and self._is_always_sandboxed and not self._may_be_caught(hazard.context, hazard.index)

    @cached_property
    def _is_always_sandboxed(self) -> bool:
        """A Mistral class says whether it has the sandbox. For Temporal that depends on the worker's runner."""
        root, roles = self._program.workflow.root, self._program.catalog.roles
        is_lifted = any("lifts-sandbox" in roles(call.name) for _, _, call in self._program.facts(LibraryCall))
        return root.sdk == MISTRAL and root.sandbox == "on" and not is_lifted

    def _may_be_caught(self, context: Context, index: int) -> bool:
        for catcher, handler in unwind(self._program, context, index).handlers:
            errors = Catch(catcher.ops, handler).errors
            if not errors or not _OTHER_ERRORS.issuperset(errors):
                return True
        pending, seen = [(context, index)], {(context, index)}
        for context, index in pending:
            if _may_swallow(context, index) or (context in self._program.starts and not _is_called_by_sdk(context)):
                return True
            for caller, at, edge in self._program.callers.get(context, ()):
                if not _raises_in_caller(caller, at, edge):
                    return True
                if (caller, at) not in seen:
                    seen.add((caller, at))
                    pending.append((caller, at))
        return False


def _may_swallow(context: Context, index: int) -> bool:
    """Besides `except`, an error may end in a `finally` that returns, in a context manager or in a decorator."""
    graph = context.code.graph
    managers = [Wrapper(context.ops, at).value for at in context.plan.having("enter") if at < index]
    return (
        any(index < first for first, _ in graph.finals)
        or not all(_lets_errors_through(context, each) for each in managers)
        or not all(_is_plain_decorator(context, each.spelling) for each in graph.decorators)
    )


def _lets_errors_through(context: Context, manager: int) -> bool:
    roles = context.heap.project.catalog.roles
    return all(type(kind) is Library and "lets-errors-through" in roles(kind.name) for kind in context.values[manager])


def _is_plain_decorator(context: Context, spelling: str) -> bool:
    targets = definitions.of_spelling(context.heap, context.code, spelling)[0]
    roles = [context.heap.project.catalog.roles(each.name) for each in targets if type(each) is Library]
    return any(each & _PLAIN_DECORATOR_ROLES for each in roles)


def _is_called_by_sdk(start: Context) -> bool:
    """Tells whether only the SDK calls the method. Any other may be called by code that was not analysed."""
    called = start.values[1]
    is_constructor = any(edge.callee.code.graph.name == "__init__" for _, _, edge in facts_of(start, CallEdge))
    return is_constructor or bool(roles_of(called) & _HANDLER_ROLES)


def _raises_in_caller(caller: Context, index: int, edge: CallEdge) -> bool:
    """A library may catch the error of a callback, and a task keeps that of a coroutine."""
    if edge.how == "callback":
        return False
    if not edge.callee.code.graph.is_async or caller.code.graph.is_stand_in:
        return True
    return [caller.ops[each].code for each in caller.plan.users[index]] == ["await"]
