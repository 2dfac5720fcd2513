"""Gives decorated functions and classes their roles, such as workflow, handler or activity."""

import re
from typing import cast

from determinism_lint.ir.files import Code
from determinism_lint.ir.model import Import, Op
from determinism_lint.ir.origins import MUTATING, called_name
from determinism_lint.ir.queries import origin
from determinism_lint.resolve.domain.abstract_values import AbstractValue, Library, Partial, ValueSet
from determinism_lint.resolve.domain.contexts import Class, ClassScope, Context, Function, Instance
from determinism_lint.resolve.domain.facts import Defined, Sandbox
from determinism_lint.resolve.domain.value_sets import of_type, ordered
from determinism_lint.resolve.entries import generated
from determinism_lint.resolve.python import definitions, names
from determinism_lint.resolve.search import codes_in

FUNCTION_ROLES = frozenset({
    "entry", "handler", "query", "activity", "scheduled", "property", "static", "class-method", "cached",
    "context-manager", "validator", "default", "dispatcher",
})  # fmt: skip
# A wrapper is still the handler that it wraps, but it is the inner function that is scheduled or cached.
KEPT_BY_WRAPPERS = FUNCTION_ROLES - {"scheduled", "cached", "context-manager", "dispatcher"}
NAMED = "named "
_ENTRY_WORDS = re.compile(r"entry|run|main|signal|query|update|handler")


def activity_name(function: Function) -> str:
    given = [role.removeprefix(NAMED) for role in function.roles if role.startswith(NAMED)]
    return min(given, default=function.code.graph.name)


def with_roles(context: Context, value: ValueSet, roles: frozenset[str], decorator: Library | None = None) -> ValueSet:
    """Returns what a library's decorator makes of a function or a class."""
    added = roles & FUNCTION_ROLES
    if decorator and "entry" in roles:
        added |= {f"entry of {decorator.name}"}
    if decorator and decorator.state.startswith(NAMED):
        added |= {decorator.state}
    kinds: list[AbstractValue] = []
    for kind in ordered(value):
        if type(kind) is Class:
            kind.scope.is_record |= "record" in roles
            if "define" in roles:
                name, state = (decorator.name, decorator.state) if decorator else ("", "")
                context.note(Defined(kind.scope, name, cast(Sandbox, state or "unknown")))
        elif type(kind) is Function and added:
            kind = Function(kind.code, kind.outer, kind.roles | added, kind.receiver)
        kinds.append(kind)
    return frozenset(kinds)


def as_wrapper(context: Context, result: ValueSet, wrapped: ValueSet) -> ValueSet:
    """Returns what a project's decorator gives. If that is nothing callable, it is taken to give what it got."""
    functions = of_type(wrapped, Function)
    callables = frozenset([kind for kind in result if isinstance(kind, Function | Instance | Partial)])
    if not functions or not callables:
        return wrapped
    return with_roles(context, callables, functions[0].roles & KEPT_BY_WRAPPERS)


def roles_without_a_call(context: Context, op: Op) -> frozenset[str]:
    """Returns the roles that a decorator has from a setting, a framework or a member of the class."""
    settings = context.heap.project.settings
    if is_listed(context, op.name, settings.workflow_decorators):
        return frozenset({"define"})
    if is_listed(context, op.name, settings.activity_decorators) or _marks_a_task(context, op.name):
        return frozenset({"activity", "scheduled"})
    # What is left is `@total.setter`, an update's `@deposit.validator`, or `@size.default` of an attrs field.
    sibling, _, accessor = op.name.partition(".")
    units = context.scope.body.binding(sibling) if accessor and type(context.scope) is ClassScope else None
    if not units or context.code.graph.kind != "statement":
        return frozenset()
    return frozenset({"query" if accessor == "validator" and units[0].piece.keyword == "def" else accessor})


def _marks_a_task(context: Context, spelling: str) -> bool:
    """Tells whether a framework that builds workflows from classes swaps the decorated method for an activity."""
    if type(context.scope) is not ClassScope or _ENTRY_WORDS.search(spelling):
        return False
    base = generated.base_of(context.scope)
    if base is None or not generated.runs_activities(context.heap, base):
        return False
    functions = of_type(names.spelled(context, context.code, spelling), Function)
    return any(_leaves_a_mark(code) for function in functions for code in codes_in(function.code))


def _leaves_a_mark(code: Code) -> bool:
    """Tells whether a decorator sets an attribute of a function or registers it, so that a framework can find it."""
    for op in code.ops:
        if op.code == "set-attribute" and not op.name.startswith("__"):
            marked = op.inputs[:1]
        elif op.code == "set-item" or (op.code == "call" and called_name(code.ops, op) in ("setattr", *MUTATING)):
            marked = op.inputs[1:2]
        else:
            continue
        if any(code.ops[origin(code.ops, each)].code in ("parameter", "function", "decorate") for each in marked):
            return True
    return False


def is_listed(context: Context, spelling: str, listed: tuple[str, ...]) -> bool:
    """Tells whether a setting names this decorator or base, as it is written or by any other name of it."""
    if not listed or not spelling:
        return False
    meant = names.spelled(context, context.code, spelling)
    spellings = {spelling, *[kind.name for kind in meant if type(kind) is Library]}
    for kind in meant:
        if isinstance(kind, Class | Function):
            spellings.update(definitions.qualified_names(kind.scope.code if isinstance(kind, Class) else kind.code))
    return not spellings.isdisjoint(listed) or any(not meant.isdisjoint(_named_by(context, each)) for each in listed)


def _named_by(context: Context, setting: str) -> ValueSet:
    """Returns the definitions of the project that a dotted name in a setting leads to."""
    module, _, name = setting.rpartition(".")
    targets = definitions.of_import(context.heap, context.scope.module, Import(module, name)) if module else []
    return frozenset([kind for kind in names.defined(context, targets) if isinstance(kind, Class | Function)])
