"""Finds the workflow classes of a file, and runs each from its entry points."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from determinism_lint.analysis import calls, classes, decorators, names, records
from determinism_lint.analysis.annotations import typed
from determinism_lint.analysis.facts import Activation, Phase
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.interpreter import Interpreter
from determinism_lint.analysis.machine import Machine, Project
from determinism_lint.analysis.scopes import ProjectClass, Scope
from determinism_lint.analysis.values import (
    DEFAULT,
    NOTHING,
    Arguments,
    Instance,
    Routine,
    Value,
    any_arguments,
    join,
    library_names,
    single,
)
from determinism_lint.syntax import nodes

HANDLER_ROLES = frozenset({"entry", "handler", "query"})
_SANDBOX_OFF = re.compile(r"\b(sandboxed|enforce_determinism)\s*=\s*False")
_DEFINER_CALL = re.compile(r"\b(defn|define)\b")

Nesting = tuple[nodes.Function | nodes.Class, ...]
"""A class, after the definitions that it is in."""


class Workflow(Struct):
    machine: Machine
    cls: ProjectClass
    sdk: str
    """The package whose `workflow` API the class uses; empty where only a setting says that it is a workflow."""
    api: str
    """How the class's decorator spells that API, such as `workflows.workflow`; empty where it does not."""
    starts: list[Activation]
    queries: list[Activation]
    has_activities: bool = False


def analyse_workflows(project: Project, path: str) -> Iterator[Workflow]:
    finder = Machine(project, path, Interpreter)
    frame = top_frame(finder)
    definitions = list(_classes(finder.home.module.summary.body, ()))
    found = [(nesting, _resolve(frame, nesting)) for nesting in definitions]
    _apply_definers(frame, finder.home.module.summary.body)
    finder.settle()
    for nesting, cls in found:
        if (sdk := _sdk_of(frame, cls)) is not None:
            yield _run(Machine(project, path, Interpreter), nesting, sdk)
    for cls, definer in list(finder.definers.items()):
        if cls.module.path != path and cls.parent is cls.top and not cls.node.decorators:
            machine = Machine(project, cls.module.path, Interpreter)
            own = nodes.enclosing(machine.home.module.summary, cls.node.name_start, cls.node.name_start + 1)
            if own and isinstance(own[-1], nodes.Class):
                yield _run(machine, (own[-1],), _package(definer))


def top_frame(machine: Machine) -> Frame:
    return Interpreter(machine, Activation(machine.home, Phase.IMPORT, lambda frame: NOTHING))


def _classes(block: tuple[nodes.Statement, ...], outer: Nesting) -> Iterator[Nesting]:
    for statement in block:
        if isinstance(statement, nodes.Class):
            yield (*outer, statement)
        if isinstance(statement, nodes.Class | nodes.Function):
            yield from _classes(statement.body, (*outer, statement))
        for inner in nodes.blocks(statement):
            yield from _classes(inner, outer)


def _resolve(frame: Frame, nesting: Nesting) -> ProjectClass:
    machine = frame.machine
    scope = machine.home
    for node in nesting:
        parent = scope
        scope = (
            machine.project_class(node, parent) if isinstance(node, nodes.Class) else Scope(parent.module, parent, node)
        )
    frame.once((nesting[-1], parent), parent, Phase.IMPORT, lambda inner: inner.define(nesting[-1]))
    if parent.function:
        frame.once(parent, parent, Phase.IMPORT, lambda inner: _apply_definers(inner, nesting[-2].body))
    assert isinstance(scope, ProjectClass)
    return scope


def _apply_definers(frame: Frame, block: tuple[nodes.Statement, ...]) -> Value:
    """Runs `workflow.define(...)(cls)` where it is a statement of its own."""
    for statement in block:
        if (
            isinstance(statement, nodes.Evaluate | nodes.Assign | nodes.Return)
            and isinstance(statement.value, nodes.Call)
            and _DEFINER_CALL.search(frame.module.text_of(statement.value.function))
        ):
            frame.evaluate(statement.value)
        for inner in nodes.blocks(statement):
            _apply_definers(frame, inner)
    return NOTHING


def _package(name: str) -> str:
    return name.partition(".workflow.")[0] if ".workflow." in name else ""


def _sdk_of(frame: Frame, cls: ProjectClass) -> str | None:
    """None for a class that is no workflow."""
    machine = frame.machine
    if definer := machine.definers.get(cls):
        return _package(definer)
    decorated = [each for each in cls.node.body if isinstance(each, nodes.Function) and each.decorators]
    if any("entry" in _roles(names.defined_in(frame, cls, each.name, each) or NOTHING) for each in decorated):
        return _package(machine.entry_decorator)
    return "" if cls in machine.definers or _has_listed_base(frame, cls) else None


def _has_listed_base(frame: Frame, cls: ProjectClass) -> bool:
    listed = frame.machine.project.settings.workflow_bases
    return bool(listed) and any(
        decorators.is_listed(owner, base, classes.base_value(frame, owner, base), listed)
        for owner in classes.ancestry(frame, cls)
        for base in classes.base_expressions(owner)
    )


def _roles(value: Value) -> set[str]:
    return {role for atom in value.atoms if type(atom) is Routine for role in atom.roles}


def _run(machine: Machine, nesting: Nesting, sdk: str) -> Workflow:
    frame = top_frame(machine)
    cls = _resolve(frame, nesting)
    header = cls.module.source.text[cls.node.start : cls.node.name_start]
    machine.is_sandboxed = sdk != "mistralai_workflows" and not _SANDBOX_OFF.search(header)
    for statement in machine.home.bindings.effects:
        if isinstance(statement, nodes.Function):  # its decorator may file it in a table that the workflow uses
            names.defined_in(frame, machine.home, statement.name, statement)
    instance = machine.workflow = Instance(
        frame.site(cls.node), Activation(cls, Phase.RUN, lambda _: NOTHING), cls=cls, origin="built"
    )
    workflow = Workflow(machine, cls, sdk, _api_spelling(frame, cls, sdk), [], [])
    workflow.starts.append(machine.once((instance, "new"), cls, Phase.RUN, partial(_construct, instance)))
    methods = {
        name: classes.bound(names.defined_in(frame, owner, name, function) or NOTHING, cls, instance)
        for name, (function, owner) in classes.methods(frame, cls).items()
    }
    workflow.has_activities = any("activity" in _roles(method) for method in methods.values())
    for name, method in methods.items():
        if not HANDLER_ROLES.isdisjoint(_roles(method)):
            _start(workflow, frame, name, method, is_handler=True)
    machine.settle()
    mentioned = _mentioned_attributes(frame, cls)
    for name, method in methods.items():
        is_for_clients = not {"static", "class-method", "activity"}.isdisjoint(_roles(method))
        if name.partition(".")[0] not in mentioned and not is_for_clients and not _was_called(machine, method):
            _start(workflow, frame, name, method, is_handler=False)
    _run_the_rest(workflow)
    return workflow


def _api_spelling(frame: Frame, cls: ProjectClass, sdk: str) -> str:
    for decorator in cls.node.decorators:
        head = decorator.function if isinstance(decorator, nodes.Call) else decorator
        if isinstance(head, nodes.Attribute) and library_names(frame.evaluate(head.value)) == [f"{sdk}.workflow"]:
            return nodes.dotted(head.value) or ""
    return ""


def _construct(instance: Instance, frame: Frame) -> Value:
    name = nodes.name_of(instance.cls.node)
    calls.initialise(frame, instance, Arguments() if instance.cls.is_record else any_arguments(), name)
    return NOTHING


def _start(workflow: Workflow, frame: Frame, name: str, method: Value, is_handler: bool) -> None:
    function, owner = classes.methods(frame, workflow.cls)[name]
    start = workflow.machine.once(
        (workflow.cls, name), owner, Phase.RUN, partial(_invoke, function, method, is_handler)
    )
    workflow.starts.append(start)
    if "query" in _roles(method):
        workflow.queries.append(start)


def _invoke(function: nodes.Function, method: Value, is_handler: bool, frame: Frame) -> Value:
    place = nodes.name_of(function)
    arguments = _payloads(frame, function) if is_handler else any_arguments()
    frame.escape(frame.deep_marks(frame.call(method, arguments, place)), "result", place)
    return NOTHING


def _payloads(frame: Frame, handler: nodes.Function) -> Arguments:
    """One for each parameter, so that they stay apart on their way through a wrapper's `*args`."""
    arguments = Arguments()
    for parameter in handler.parameters[1:]:
        payload = typed(parameter.annotation, frame.scope, is_payload=True)
        records.receive(frame, payload, parameter)
        payload = join(payload, DEFAULT) if parameter.default else payload
        if parameter.kind == "*":
            arguments.spread = payload
        elif parameter.kind == "**":
            arguments.keyword_spread = payload
        elif parameter.kind:
            arguments.keywords[parameter.name] = payload
        else:
            arguments.positional.append(payload)
    return arguments


def _mentioned_attributes(frame: Frame, cls: ProjectClass) -> set[str]:
    """A method that the class itself uses is reached, or not, from where it is used."""
    text = "\n".join(each.module.text_of(each.node) for each in classes.ancestry(frame, cls))
    return set(re.findall(r"\b(?:self|cls|super\(\))\.(\w+)", text))


def _was_called(machine: Machine, value: Value) -> bool:
    return any(type(atom) is Routine and machine.contexts[atom.node, Phase.RUN] for atom in value.atoms)


def _run_the_rest(workflow: Workflow) -> None:
    """Runs the methods and inner functions that went, as values, where we could not follow."""
    machine = workflow.machine
    started: set[Routine] = set()
    machine.settle()
    while waiting := [each for each in (*machine.queries, *machine.seen_routines) if each not in started]:
        for routine in waiting:
            started.add(routine)
            is_query = routine in machine.queries
            if is_query or not ("activity" in routine.roles or _was_called(machine, single(routine))):
                start = machine.once(
                    (routine, "rest"), routine.scope, Phase.RUN, partial(_invoke, routine.node, single(routine), False)
                )
                workflow.starts.append(start)
                workflow.queries += [start] if is_query else []
                machine.settle()
