"""Calls of the project's own functions: binding the arguments, choosing the activation, running the body."""

from collections.abc import Hashable
from functools import partial

from determinism_lint.analysis import containers, names
from determinism_lint.analysis.annotations import annotated
from determinism_lint.analysis.facts import Activation, Phase
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.machine import Machine
from determinism_lint.analysis.marks import Trait
from determinism_lint.analysis.scopes import ProjectClass
from determinism_lint.analysis.values import (
    DEFAULT,
    MAYBE_NONE,
    NONE,
    NOTHING,
    STR,
    UNKNOWN,
    Arguments,
    Cell,
    Constant,
    Items,
    Library,
    Routine,
    Special,
    Surplus,
    Value,
    for_call,
    in_place_of,
    join,
    join_all,
    nesting,
    single,
)
from determinism_lint.syntax import nodes

# Each distinct set of arguments is run apart, up to a point that comes sooner for a long function. Further calls share
# a run with those of the same shape, and in the end with all others.
CHARACTERS_FOR_CONTEXTS = 8_000
MIN_CONTEXTS, MAX_CONTEXTS = 2, 8
SHAPES_PER_CONTEXT = 4


def enter(machine: Machine, routine: Routine, arguments: Arguments, phase: Phase) -> Activation:
    values = _bind(routine, arguments)
    count = machine.contexts[routine.node, phase]
    limit = min(max(CHARACTERS_FOR_CONTEXTS // (routine.node.end - routine.node.start), MIN_CONTEXTS), MAX_CONTEXTS)
    key: Hashable = (routine.node, routine.scope, phase, values)
    if key not in machine.activations and machine.is_crowded:
        key = (routine.node, phase)
    elif key not in machine.activations and count >= limit:
        key = (routine.node, routine.scope, phase, "shape", tuple([_shape(value) for value in values]))
        if key not in machine.activations and count >= limit * SHAPES_PER_CONTEXT:
            key = (routine.node, phase)
    activation = machine.activations.get(key)
    is_new = activation is None
    if activation is None:
        function = routine.scope.module.complete(routine.node)
        if function is None:
            function = routine.node
            routine.scope.top.is_broken = True
        activation = machine.activations[key] = Activation(routine.scope, phase, partial(_run, function), function)
        activation.arguments = [Cell() for _ in values]
        machine.contexts[routine.node, phase] += 1
    for cell, value in zip(activation.arguments, values, strict=True):
        machine.grow(cell, value)
    if is_new:
        machine.start(activation)
    return activation


def _bind(routine: Routine, arguments: Arguments) -> tuple[Value, ...]:
    positional = [single(routine.receiver)] if routine.receiver is not None else []
    positional += [for_call(value) for value in arguments.positional]
    keywords = {name: for_call(value) for name, value in arguments.keywords.items()}
    values = []
    for parameter in routine.node.parameters:
        if parameter.kind == "*":
            rest = [*positional, *([arguments.spread] if arguments.spread else [])]
            is_exact = arguments.spread is None and all(nesting(each) < 2 for each in rest)
            value = single(Items(tuple(rest))) if is_exact else single(Surplus((), join_all(rest)))
            positional = []
        elif parameter.kind == "**":
            value = single(Surplus(tuple(keywords.items()), arguments.keyword_spread))
        elif positional and not parameter.kind:
            value = in_place_of(parameter.default, positional.pop(0))
        elif parameter.name in keywords:
            value = in_place_of(parameter.default, keywords.pop(parameter.name))
        else:
            spread = join(
                arguments.keyword_spread or NOTHING, NOTHING if parameter.kind else arguments.spread or NOTHING
            )
            value = join(DEFAULT, spread)
        values.append(value)
    return tuple(values)


def _shape(value: Value) -> Hashable:
    """What decides which code a call reaches, and whether a mark comes back."""
    deciding = [
        atom
        for atom in value.atoms
        if isinstance(atom, Constant | Routine | ProjectClass | Special)
        or (type(atom) is Library and "()" not in atom.name)
    ]
    return frozenset(deciding) - {Special.UNKNOWN}, value.given, bool(value.marks)


def _run(function: nodes.Function, frame: Frame) -> Value:
    outer = frame.scope.parent or frame.scope
    for parameter, cell in zip(function.parameters, frame.activation.arguments, strict=True):
        value = frame.read(cell)
        if parameter.kind in ("*", "**"):
            value = _gathered(frame, parameter, value)
        else:
            if Special.DEFAULT in value.atoms:
                value = join(
                    value.with_atoms([each for each in value.atoms if each is not Special.DEFAULT]),
                    _default(frame, parameter),
                )
            value = annotated(value, parameter.annotation, outer)
        frame.bind(parameter.name, value)
    frame.execute(function.body)
    if function.is_generator:
        return single(frame.new_collection("iterator", function))
    result = for_call(frame.returned)
    if frame.alive and (result.atoms or function.returns is None):
        result = join(result, MAYBE_NONE)
    if function.name == "__hash__":
        result = result.without(Trait.IDENTITY)
    return annotated(result, function.returns, outer)


def _gathered(frame: Frame, parameter: nodes.Parameter, value: Value) -> Value:
    if parameter.kind == "*":
        if all(type(atom) is Items for atom in value.atoms):
            return value
        flat = [part for atom in value.atoms if type(atom) is Items for part in atom.values]
        flat += [atom.rest for atom in value.atoms if type(atom) is Surplus and atom.rest]
        return containers.build(frame, "list", parameter, join_all(flat))
    collection = frame.new_collection("dict", parameter)
    for atom in value.atoms:
        if type(atom) is Surplus:
            for name, each in atom.named:
                containers.put(frame, collection, single(Constant(name, "str")), each)
            if atom.rest is not None:
                containers.put(frame, collection, STR, atom.rest)
    return single(collection)


def _default(frame: Frame, parameter: nodes.Parameter) -> Value:
    default, scope = parameter.default, frame.scope.parent
    if default is None or scope is None:
        return UNKNOWN
    if isinstance(default, nodes.Constant):
        return NONE if default.type == "None" else frame.evaluate(default)
    value = frame.once((default, scope), scope, names.phase_of(scope), lambda inner: inner.evaluate(default))
    return value.with_marks(frame.observed(value.marks, parameter))
