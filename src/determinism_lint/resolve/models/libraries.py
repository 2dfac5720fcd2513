"""Models calls of functions whose source is not read, by their roles in the catalog."""

from msgspec.structs import replace

from determinism_lint.catalog import Catalog
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Callbacks, Library, ValueSet
from determinism_lint.resolve.domain.annotations import declared
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Class, Context, Function
from determinism_lint.resolve.domain.facts import CallManner, Gap, LibraryCall, Sandbox, Write
from determinism_lint.resolve.domain.memos import memoised
from determinism_lint.resolve.domain.modelled import CallValue
from determinism_lint.resolve.domain.value_sets import (
    BOOL,
    FALSE,
    FOREIGN,
    GIVEN,
    NONE,
    NOTHING,
    SCALARS,
    TRUE,
    UNKNOWN,
    is_plain,
    library_names,
    of_type,
    one,
    ordered,
    text_of,
    union,
    widened,
)
from determinism_lint.resolve.models import adapters, callbacks, conditions, protocols, records, retries, times
from determinism_lint.resolve.models.model_call import ModelCall
from determinism_lint.resolve.models.standard_library import MODELS, awaited
from determinism_lint.resolve.python import classes, decorators, functions, names

SANDBOX_OFF = None, "sandbox off"
"""This heap location is set for a workflow that runs without the sandbox."""
QUERIES = None, "queries"
"""This heap location holds the functions that are made queries or validators while the workflow runs."""
_QUEUED = None, "queued"
"""This heap location holds the content of all the queues and futures of a workflow."""
_DECORATING = decorators.FUNCTION_ROLES | {"define", "record"}
_ANSWERS = {
    "replaying": BOOL,
    "read-only": BOOL,
    "workflow-clock": times.AWARE,
    "in-workflow": TRUE,
    "in-activity": FALSE,
}
_NOT_CALLING = frozenset({"keeps-callbacks", "logging", "command"})


def call_library(
    context: Context, function: Library, arguments: Arguments, call_back: CallValue, is_direct: bool
) -> ValueSet:
    name, catalog = function.name, context.catalog
    if function.state == "trusted" or (catalog.trusted_calls(name) and _is_trusted(context, name, arguments)):
        context.note(LibraryCall(name, arguments, is_direct, "trusted"))
        run_callbacks(context, arguments, call_back)
        result = result_of(catalog, name)
        return frozenset([Library(kind.name, "trusted") if type(kind) is Library else kind for kind in result])
    context.note(LibraryCall(name, arguments, is_direct, function.state))
    roles = catalog.roles(name)
    from_methods = protocols.run_methods(context, roles, arguments) if roles else NOTHING
    call = ModelCall(context, arguments, call_back)
    if name in MODELS:
        return MODELS[name][1](call)
    if name.startswith("datetime.") and (moment := times.result_of(function, arguments)):
        return moment
    if roles and (special := _with_roles(call, function, roles)) is not None:
        return special
    return _call_unmodelled(call, name, roles, from_methods)


def _call_unmodelled(call: ModelCall, name: str, roles: frozenset[str], from_methods: ValueSet) -> ValueSet:
    """Takes a function without a model to call the functions that it is given, and to return what the catalog names."""
    context, arguments, catalog = call.context, call.arguments, call.context.catalog
    if not catalog.knows(name):
        context.note(Gap(f"`{name.partition('.')[0]}` is not in the catalog; add it with the `catalogs` setting"))
    wrapped = arguments.value(0) if context.phase != "run" and len(arguments.all()) == 1 else NOTHING
    if wrapped and any(isinstance(kind, Class | Function) for kind in wrapped):
        return wrapped  # It is most likely a decorator that is applied by hand.
    if roles.isdisjoint(_NOT_CALLING) or "runs-tools" in roles:
        run_callbacks(context, arguments, call.call_back, "thread" if "other-thread" in roles else "callback")
    result = result_of(catalog, name)
    if "picks" in roles or "rearranges" in roles:
        result |= protocols.held_in(arguments) if "picks" in roles else protocols.rearranged(arguments)
    elif not roles and result == FOREIGN:
        result |= handed_back(context, arguments)
    return result | from_methods


def handed_back(context: Context, arguments: Arguments) -> ValueSet:
    """Returns UNKNOWN if a result may be or hold the project's own objects, so that using it leaves a gap."""
    is_open = any(protocols.is_of_project(each.value) for each in arguments.all())
    return UNKNOWN if is_open or callbacks.among(context, arguments, into_lists=False) else NOTHING


def queued(context: Context, value: ValueSet) -> ValueSet:
    """Returns what awaiting the futures in a set gives."""
    is_future = any("future" in context.catalog.roles(name) for name in library_names(value))
    return names.read(context, _QUEUED) if is_future else NOTHING


@memoised
def result_of(catalog: Catalog, name: str) -> ValueSet:
    result = catalog.canonical(name + "()")
    if result.startswith("builtins.") and result[9:-2] in SCALARS:
        return SCALARS[result[9:-2]]
    return names.without_uninformative(catalog, one(Library(result))) if catalog.knows(result) else UNKNOWN


def run_callbacks(
    context: Context,
    arguments: Arguments,
    call_back: CallValue,
    how: CallManner = "callback",
    given: Arguments | None = None,
) -> None:
    """Calls the functions among the arguments, since code out of sight is taken to call what it is given."""
    found = callbacks.among(context, arguments, into_lists=False) if context.phase == "run" else NOTHING
    if found:
        known = context.fact_count
        found = found if how != "thread" else frozenset(filter(callbacks.is_ours, found))
        call_back(context, found, given or functions.anything())
        functions.mark_edges(context, known, how)


def result_of_activity(context: Context, function: Function) -> ValueSet:
    """Returns an activity's decoded result. Its validators run again, but its default factories do not."""
    return _received(context, declared(function.code.graph.returns, function.code.outer or function.code))


def _is_trusted(context: Context, name: str, arguments: Arguments) -> bool:
    """Tells whether the catalog trusts a call. It never does outside the run, whose results all runs share."""
    rows = context.catalog.trusted_calls(name) if context.phase == "run" else ()
    return any(conditions.are_met(row, arguments, is_sure=True) for row in rows)


def _received(context: Context, result: ValueSet) -> ValueSet:
    if context.phase == "run":
        records.receive(context, result)
    return result


def _sandbox_option(arguments: Arguments) -> Sandbox:
    given = [arguments.value(None, option) for option in ("sandboxed", "enforce_determinism")]
    if FALSE in given:
        return "off"
    return "unknown" if arguments.is_open or any(each not in (NOTHING, NONE, TRUE) for each in given) else "on"


def _with_roles(call: ModelCall, function: Library, roles: frozenset[str]) -> ValueSet | None:
    """Returns what a call gives by its roles in the catalog, or None where they do not say."""
    for model in (_decorator, _library_object, _command, _concurrency, _workflow_api):
        if (result := model(call, function, roles)) is not None:
            return result
    carried = callbacks.carried_by_result(call.context, roles, call.arguments, call.call_back)
    return result_of(call.context.catalog, function.name) | carried if carried or "holds-callbacks" in roles else None


def _decorator(call: ModelCall, function: Library, roles: frozenset[str]) -> ValueSet | None:
    """Models a decorator that is applied by hand, or called with options as in `@activity.defn(name="charge")`."""
    if roles.isdisjoint(_DECORATING):
        return None
    first = call.arguments.value(0)
    if any(isinstance(kind, Class | Function) for kind in first):
        return decorators.with_roles(call.context, first, roles, function)
    state = ""
    if "define" in roles:
        state = _sandbox_option(call.arguments)
    elif "activity" in roles and (name := text_of(call.arguments.value(None, "name"))):
        state = decorators.NAMED + name
    return first if "static" in roles else one(Library(function.name + "()", state))


def _library_object(call: ModelCall, function: Library, roles: frozenset[str]) -> ValueSet | None:
    """Models the objects that remember what they were built from: agents, retriers and type adapters."""
    context, arguments = call.context, call.arguments
    if "holds-tools" in roles:
        tools = callbacks.among(context, arguments, into_lists=True)
        run_callbacks(context, Arguments([Argument(tools)]), call.call_back)
        return result_of(context.catalog, function.name).union(map(Callbacks, tools))
    if "retry-decorator" in roles or "retry-loop" in roles:
        return retries.retrier(context, function.name, arguments, "retry-decorator" in roles)
    if "combines-policies" in roles:  # `stop_any(a, b)` does what each of its parts does.
        return union([each.value for each in arguments.all()]) or FOREIGN
    if "type-adapter" in roles and (described := arguments.get(0, "type")):
        return one(adapters.Adapter(adapters.described_by(context, described)))
    return None


def _command(call: ModelCall, function: Library, roles: frozenset[str]) -> ValueSet | None:
    """Encodes the arguments of a command, and gives the result of the activity or workflow that it runs."""
    context, arguments = call.context, call.arguments
    if "command" in roles:
        for argument in arguments.all():
            records.serialise(context, argument.value, argument.source)
    if "returns-result" not in roles and "starts-work" not in roles:
        return None
    result = _result_of_command(context, arguments)
    if "returns-list" in roles:
        return containers.holding("list", result)
    if "starts-work" in roles or arguments.value(None, "wait") == FALSE:
        return containers.holding("task", result) | result_of(context.catalog, function.name) - FOREIGN
    return result


def _concurrency(call: ModelCall, function: Library, roles: frozenset[str]) -> ValueSet | None:
    """Models queues, futures, tasks and waits."""
    context, arguments = call.context, call.arguments
    first = arguments.value(0)
    if "queues" in roles and (item := arguments.get(0)):
        context.note(Write(_QUEUED, item))
        if not is_plain(first) or containers.containers_in(first):
            context.heap.store(context, _QUEUED, widened(first))
    if "dequeues" in roles:
        return names.read(context, _QUEUED) | FOREIGN
    if "waits-for" in roles:
        return awaited(first)
    if "hands-on" in roles:
        return _hand_on(call)
    if "schedules" in roles or "queues" in roles:
        return containers.holding("task", first) if function.name.endswith(("task", "future")) else FOREIGN
    if "ordered-wait" in roles:
        tasks = containers.holding("list", containers.elements(first))
        return containers.row([tasks, tasks]) if function.name.endswith("wait") else tasks
    return None


def _hand_on(call: ModelCall) -> ValueSet:
    """Calls a function with the arguments that follow it, as `loop.call_later(1, function, argument)` does."""
    positional = call.arguments.positional
    if at := next((at for at, each in enumerate(positional, 1) if not is_plain(each.value)), 0):
        rest = replace(call.arguments, positional=positional[at:])
        run_callbacks(call.context, Arguments(positional[:at]), call.call_back, given=rest)
    else:
        run_callbacks(call.context, call.arguments, call.call_back)
    return FOREIGN


def _workflow_api(call: ModelCall, function: Library, roles: frozenset[str]) -> ValueSet | None:
    """Models the SDK's functions that register a handler, or tell where the code runs."""
    context = call.context
    if "registers-query" in roles:
        context.heap.store(context, QUERIES, union([each.value for each in call.arguments.all()]))
        return FOREIGN
    if "registers-update" in roles:
        context.heap.store(context, QUERIES, call.arguments.value(None, "validator"))
        return None
    if context.phase != "run":
        return None
    if "needs-loop" in roles:
        return result_of(context.catalog, function.name) | GIVEN
    if "in-sandbox" in roles:
        return BOOL if context.heap.load(context, SANDBOX_OFF) else TRUE
    return next((answer for role, answer in _ANSWERS.items() if role in roles), None)


def _result_of_command(context: Context, arguments: Arguments) -> ValueSet:
    for option in ("result_type", "type_hint"):
        if (argument := arguments.keywords.get(option)) and argument.value != NONE:
            return _received(context, adapters.described_by(context, argument))
    target = arguments.value(0, "activity") or arguments.value(None, "workflow") or arguments.value(None, "schema")
    results = []
    for kind in ordered(target):
        if type(kind) is Class and kind.scope.is_record:
            results.append(_received(context, names.instance_of(context, kind, is_payload=True)))
        elif type(kind) is Class:
            entries = [unit.piece.name for unit in classes.decorated_methods(kind.scope, ("entrypoint",))]
            methods = union([classes.member(context, kind.scope, name) for name in entries or ("run", "__call__")])
            results += [result_of_activity(context, each) for each in of_type(methods, Function)]
        elif type(kind) is Function:
            results.append(result_of_activity(context, kind))
    return union(results) or UNKNOWN
