"""Maps each opcode to its transfer function, and evaluates control flow, so that dead branches add no values."""

from determinism_lint.ir.files import Code
from determinism_lint.ir.model import BLOCKS, ENTRY, Op
from determinism_lint.resolve.domain import containers, memos
from determinism_lint.resolve.domain.abstract_values import Constant, ValueSet
from determinism_lint.resolve.domain.annotations import annotated
from determinism_lint.resolve.domain.contexts import (
    Arguments,
    Class,
    Context,
    ContextKey,
    EvaluationPlan,
    Instance,
    OpSubset,
)
from determinism_lint.resolve.domain.facts import CallEdge, Gap, LibraryCall
from determinism_lint.resolve.domain.value_sets import (
    EMPTY_TUPLE,
    FOREIGN,
    MAYBE_NONE,
    NONE,
    NOTHING,
    SCALARS,
    STR,
    TRUE,
    UNKNOWN,
    UNSET,
    ZERO,
    as_value,
    is_plain,
    of_type,
    one,
    passed,
    truth,
)
from determinism_lint.resolve.entries import generated
from determinism_lint.resolve.models import libraries, records, standard_library
from determinism_lint.resolve.python import (
    attributes,
    calls,
    classes,
    comparisons,
    container_ops,
    functions,
    names,
    operators,
)
from determinism_lint.resolve.solver.context_cache import ContextCache, Evaluator
from determinism_lint.resolve.solver.project import Project

LIVE = TRUE
"""A block that can run has this value."""

# Ordinary code raises these too, so a handler that names nothing else asks nothing about the workflow.
_ORDINARY_ERRORS = frozenset({"KeyError", "IndexError", "ValueError", "TypeError", "ZeroDivisionError"})
_PROBING = frozenset({"context", "in-workflow", "in-sandbox", "in-activity", "replaying", "needs-loop"})
_INFALLIBLE = ("temporalio.", "datetime.", "uuid.", "builtins.")
_PARSING = ("builtins.int", "builtins.float", "builtins.open")


def new_context_cache(project: Project) -> ContextCache:
    memos.forget()
    return ContextCache(project, EVALUATORS, _plan)


def _plan(code: Code, part: OpSubset | None) -> EvaluationPlan:
    ops = code.ops
    initial = [_constant(op) if op.code == "constant" else NOTHING for op in ops]
    active = [at for at, op in enumerate(ops) if at and op.code != "constant" and op.code != "parameter"]
    if part:
        active = [at for at in active if at in part.indexes and ops[at].code not in BLOCKS]
        initial = [LIVE if op.code in BLOCKS else value for op, value in zip(ops, initial, strict=True)]
    initial[ENTRY] = LIVE
    return EvaluationPlan(ops, initial, active)


def _constant(op: Op) -> ValueSet:
    kind = op.labels[0]
    is_known = len(op.labels) > 1
    if kind == "None":
        return NONE
    if is_known and kind in ("str", "bool"):
        return one(Constant(op.name if kind == "str" else op.number, kind))
    return ZERO if is_known and not op.number else SCALARS.get(kind, UNKNOWN)


def _branch(context: Context, op: Op) -> ValueSet:
    known = truth(context.values[op.inputs[0]])
    functions.call_implicit(context, op.inputs[0], standard_library.TRUTH_METHODS)
    return LIVE if known is None or known == op.number else NOTHING


def _loop(context: Context, op: Op) -> ValueSet:
    """Rules out the body of a loop over `()`, or over `None or []`."""
    iterable = context.ops[op.inputs[0]].inputs[0]
    empties = [EMPTY_TUPLE]
    if (either := context.ops[iterable]).code == "either" and either.name == "or":
        fallback = context.ops[either.inputs[1]]
        if fallback.code == "display" and not fallback.inputs and len(context.plan.users[iterable]) == 1:
            if fallback.start < either.start:  # A variable holds the list, so it may have been filled since.
                return LIVE
            iterable = either.inputs[0]
            empties.append(NONE)
    return NOTHING if context.values[iterable] in empties and context.heap.read(context, context, iterable) else LIVE


def _merge(context: Context, op: Op) -> ValueSet:
    return LIVE if any(map(context.values.__getitem__, op.inputs)) else NOTHING


def _catch(context: Context, op: Op) -> ValueSet:
    """Rules out a handler whose `try` calls only the workflow API, to ask whether this is a workflow."""
    if context.phase != "run" or (op.labels and _ORDINARY_ERRORS.issuperset(op.labels)):
        return LIVE
    if op.labels == ("_NotInWorkflowEventLoopError",):
        return NOTHING
    is_probe = False
    for fact in (fact for each in op.inputs for fact in context.facts.get(each, ())):
        if type(fact) is LibraryCall:
            roles = context.catalog.roles(fact.name)
            is_parsing = fact.name in _PARSING and fact.arguments.value(0) != SCALARS["float"]
            if not roles.isdisjoint(_PROBING):
                is_probe = True
            elif "command" in roles or is_parsing or not fact.name.startswith(_INFALLIBLE):
                return LIVE
        elif type(fact) in (CallEdge, Gap):
            return LIVE
    return NOTHING if is_probe else LIVE


def _survive(context: Context, op: Op) -> ValueSet:
    roles = context.catalog.roles
    facts = context.facts.get(op.inputs[0], ()) if context.phase == "run" else ()
    return NOTHING if any(type(fact) is LibraryCall and "activity-only" in roles(fact.name) for fact in facts) else LIVE


def _phi(context: Context, op: Op) -> ValueSet:
    values, inputs = context.values, op.inputs
    found = NOTHING
    for at in range(0, len(inputs), 2):
        if values[inputs[at + 1]] and not (value := values[inputs[at]]) <= found:
            found = found | value if found else value
    if op.name != "result":
        return found
    if found == NONE and op.type:  # It is a stub, or a method that subclasses fill in.
        found = MAYBE_NONE
    return annotated(passed(found), op.type, context.code) if found else NOTHING


def _declare(context: Context, op: Op) -> ValueSet:
    value = context.values[op.inputs[0]]
    return value if op.name else annotated(value, op.type, context.code)


def _enter(context: Context, op: Op) -> ValueSet:
    source = op.inputs[0]
    manager = context.values[source]
    if not is_plain(manager):
        manager = names.concrete(context, manager)
        functions.call_special(context, source, ("__aexit__", "__exit__"), how="effect")
        entered = functions.call_special(context, source, ("__aenter__", "__enter__"))
        manager = entered | manager.difference([kind for kind in manager if entered and type(kind) is Instance])
    return containers.entered(manager) or UNSET


def _not(context: Context, op: Op) -> ValueSet:
    functions.call_implicit(context, op.inputs[0], standard_library.TRUTH_METHODS)
    known = truth(context.values[op.inputs[0]])
    return as_value(None if known is None else not known)


def _await(context: Context, op: Op) -> ValueSet:
    functions.call_implicit(context, op.inputs[0], ("__await__",))
    value = context.values[op.inputs[0]]
    return standard_library.awaited(value) | libraries.queued(context, value)


def _delete(context: Context, op: Op) -> ValueSet:
    functions.call_implicit(context, op.inputs[0], ("__delitem__",), op.inputs[1])
    return NOTHING


def _class(context: Context, op: Op) -> ValueSet:
    """Evaluates a class. If the workflow itself defines it, its whole body runs there, whatever is used."""
    value = classes.evaluate_class(context, op)
    for scope in (kind.scope for kind in value if type(kind) is Class and context.phase == "run"):
        statements = [unit.code for unit in scope.body.units if unit.piece.keyword != "def"]
        run = [context.heap.enter(ContextKey(code, scope, "run")) for code in statements]
        for each in (*run, *generated.call_of_hook(context, scope, "run")):
            context.heap.read(context, each, ENTRY)
            context.note(CallEdge(each, [], f"defines `{scope.name}`", "effect"))
    return value


def _raise(context: Context, op: Op) -> ValueSet:
    """Builds the error that `raise Error` makes of a class."""
    error = context.values[op.inputs[0]] if op.inputs else NOTHING
    for kind in of_type(error, Class):
        calls.construct(context, kind.scope, Arguments())
    return NOTHING


def _format(context: Context, op: Op) -> ValueSet:
    for each in op.inputs:
        functions.call_implicit(context, each, standard_library.TEXT_METHODS)
    return STR


EVALUATORS: dict[str, Evaluator] = {
    "branch": _branch,
    "loop": _loop,
    "merge": _merge,
    "catch": _catch,
    "survive": _survive,
    "name": names.evaluate_name,
    "attribute": attributes.evaluate_attribute,
    "item": container_ops.evaluate_item,
    "slice": container_ops.evaluate_slice,
    "call": calls.evaluate_call,
    "log": lambda context, op: FOREIGN,
    "await": _await,
    "not": _not,
    "either": comparisons.evaluate_either,
    "compare": comparisons.evaluate_compare,
    "binary": operators.evaluate_binary,
    "unary": operators.evaluate_unary,
    "display": container_ops.evaluate_display,
    "dict": container_ops.evaluate_dict,
    "each": container_ops.evaluate_each,
    "unpack": container_ops.evaluate_unpack,
    "format": _format,
    "function": functions.evaluate_function,
    "class": _class,
    "decorate": calls.evaluate_decorate,
    "phi": _phi,
    "narrow": comparisons.evaluate_narrow,
    "declare": _declare,
    "enter": _enter,
    "sorted": lambda context, op: context.values[op.inputs[0]],
    "append": container_ops.evaluate_append,
    "set-attribute": attributes.assign_attribute,
    "set-item": container_ops.assign_item,
    "set-name": names.assign_name,
    "delete": _delete,
    "raise": _raise,
    "receive": records.evaluate_receive,
}
