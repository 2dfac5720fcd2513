"""Evaluates expressions on abstract values."""

from collections.abc import Callable
from typing import Any

from determinism_lint.analysis import bans, conditions, containers, logs, names, operators, text
from determinism_lint.analysis.annotations import is_generic
from determinism_lint.analysis.frame import Frame, Loop
from determinism_lint.analysis.marks import Marks, Trait, merged, only, without
from determinism_lint.analysis.values import (
    BOOL,
    FALSE,
    INT,
    NONE,
    NOTHING,
    SCALARS,
    STR,
    TRUE,
    UNKNOWN,
    ZERO,
    Arguments,
    Constant,
    Items,
    Library,
    Routine,
    TypeAlias,
    Value,
    items,
    join,
    join_all,
    not_none,
    single,
    truth,
    widened,
)
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import target_names

LOGGER = single(Library("logging.getLogger()"))


def _observed(frame: Frame, value: Value, node: nodes.Node) -> Value:
    return value.with_marks(frame.observed(value.marks, node)) if value.marks else value


def _name(frame: Frame, node: nodes.Name) -> Value:
    return _observed(frame, bans.checked_read(frame, names.lookup(frame, node), node), node)


def _attribute(frame: Frame, node: nodes.Attribute) -> Value:
    value = frame.attribute(frame.evaluate(node.value), node.name, node)
    return _observed(frame, bans.checked_read(frame, value, node), node)


def _constant(frame: Frame, node: nodes.Constant) -> Value:
    if node.type == "None":
        return NONE
    if node.type == "bool" or (node.type == "str" and node.value is not None):
        return single(Constant(node.value, node.type))
    return ZERO if node.value == 0 else SCALARS.get(node.type, UNKNOWN)


def _subscript(frame: Frame, node: nodes.Subscript) -> Value:
    frame.fallible_calls += 1
    owner = frame.concrete(frame.evaluate(node.value))
    if any(type(atom) is Library and is_generic(atom.name) for atom in owner.atoms):
        return join(owner, single(TypeAlias(node, frame.scope)))
    return _observed(frame, containers.get_item(frame, owner, frame.evaluate(node.index), node), node)


def _call(frame: Frame, node: nodes.Call) -> Value:
    if logs.is_logging(node):
        frame.logging += 1
        for each in _logged(node):
            frame.evaluate(each)
        frame.logging -= 1
        return LOGGER
    callee = frame.evaluate(node.function)
    arguments = _arguments(frame, node)
    frame.direct_call = node
    result = frame.call(callee, arguments, node)
    frame.direct_call = None
    return _observed(frame, result, node)


def _logged(node: nodes.Expression) -> list[nodes.Expression]:
    found: list[nodes.Expression] = []
    while isinstance(node, nodes.Call | nodes.Attribute):
        found += [argument.value for argument in node.arguments] if isinstance(node, nodes.Call) else []
        node = node.function if isinstance(node, nodes.Call) else node.value
    return found


def _arguments(frame: Frame, node: nodes.Call) -> Arguments:
    result = Arguments()
    for argument in node.arguments:
        value = frame.evaluate(argument.value)
        if argument.keyword:
            result.keywords[argument.keyword] = value
        elif argument.star == "**":
            spread = containers.keywords_of(frame, value)
            result.keywords.update(spread.keywords)
            if spread.keyword_spread is not None:
                result.keyword_spread = join(result.keyword_spread or NOTHING, spread.keyword_spread)
        elif argument.star and result.spread is None and len(value.atoms) == 1 and type(value.atoms[0]) is Items:
            result.positional += value.atoms[0].values
        elif argument.star or result.spread is not None:
            spread_value = containers.elements(frame, value, argument.value) if argument.star else value
            result.spread = join(result.spread or NOTHING, spread_value)
        else:
            result.positional.append(value)
    return result


def _await(frame: Frame, node: nodes.Await) -> Value:
    frame.fallible_calls += 1
    value = frame.evaluate(node.value)
    if Library("asyncio.Task()") in value.atoms:
        return UNKNOWN.marked(value.marks)
    return value


def _yield(frame: Frame, node: nodes.Yield) -> Value:
    value = frame.evaluate(node.value) if node.value else NONE
    if node.delegates:
        value = containers.elements(frame, value, node)
    if frame.activation.function:
        order = tuple([mark for loop in frame.loops for mark in loop.order])
        containers.add(frame, frame.new_collection("iterator", frame.activation.function), value.marked(order))
    return UNKNOWN


def _not(frame: Frame, node: nodes.Not) -> Value:
    value = frame.evaluate(node.value)
    known = truth(value)
    return (BOOL if known is None else FALSE if known else TRUE).marked(
        frame.derived(without(value.marks, Trait.ORDER), node, None)
    )


def _logical(frame: Frame, node: nodes.Logical) -> Value:
    stops_on = node.operator == "or"
    result = NOTHING
    outer = dict(frame.variables)
    for operand in node.operands:
        value = frame.evaluate(operand)
        known = truth(value)
        if known is stops_on or operand is node.operands[-1]:
            # `unknown or True` is true, whichever operand it is.
            result = value if known is stops_on and _is_flag(value) else join(result, value)
            break
        if known is None:
            result = join(result, not_none(value) if stops_on else value)
            conditions.decide(frame, value, operand, node.end, only_logs=True)
        conditions.narrow(frame.variables, operand, not stops_on)
    frame.variables = conditions.meet([frame.variables, outer])
    return result


def _is_flag(value: Value) -> bool:
    return value.atoms in (TRUE.atoms, FALSE.atoms)


def _conditional(frame: Frame, node: nodes.Conditional) -> Value:
    test = frame.evaluate(node.test)
    known, outer, result = truth(test), frame.variables, NOTHING
    for outcome, branch in ((True, node.then), (False, node.otherwise)):
        if known is not (not outcome):
            frame.variables = dict(outer)
            conditions.narrow(frame.variables, node.test, outcome)
            result = join(result, frame.evaluate(branch))
    frame.variables = conditions.meet([outer, frame.variables])
    if known is not None or not test.marks:
        return result
    conditions.decide(frame, test, nodes.Node(node.start, node.start), node.end, only_logs=True)
    return result.marked(frame.derived(without(test.marks, Trait.ORDER), node, None))


def _operation(frame: Frame, node: nodes.Operation) -> Value:
    value = frame.evaluate(node.operands[0])
    if not node.operators:
        operators.used_as_number(frame, value, node)
        return widened(value)
    for operator, operand in zip(node.operators, node.operands[1:], strict=True):
        value = operators.operate(frame, operator, value, frame.evaluate(operand), node)
    return value


def _comparison(frame: Frame, node: nodes.Comparison) -> Value:
    values = [frame.evaluate(operand) for operand in node.operands]
    measured, bound = node.operands[:2]
    if type(measured) is nodes.Call and type(bound) is nodes.Constant and nodes.dotted(measured.function) == "len":
        means_one = (node.operators[0], bound.value) in {("==", 1), ("!=", 1), (">", 1), ("<=", 1), ("<", 2), (">=", 2)}
        if means_one and measured.arguments and (name := nodes.dotted(measured.arguments[0].value)):
            frame.counted.add(name)
    results = [
        operators.compare(frame, each, values[at], values[at + 1], node) for at, each in enumerate(node.operators)
    ]
    return results[0] if len(results) == 1 else BOOL.marked(join_all(results).marks)


def _display(frame: Frame, node: nodes.Display) -> Value:
    values = [frame.evaluate(item) for item in node.items]
    is_exact = not any(type(item) is nodes.Starred for item in node.items)
    if node.kind == "slice":
        return INT.marked(join_all(values).marks)
    if node.kind == "tuple" and is_exact:
        frame.let_go(values, node)
        return items(values)
    collection = frame.new_collection("set" if node.kind == "set" else "list", node)
    collection.is_single = is_exact and len(values) == 1
    for value in values:
        containers.add(frame, collection, value)
    return single(collection)


def _starred(frame: Frame, node: nodes.Starred) -> Value:
    return containers.elements(frame, frame.evaluate(node.value), node)


def _dict(frame: Frame, node: nodes.DictDisplay) -> Value:
    collection = frame.new_collection("dict", node)
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            containers.update(frame, collection, frame.evaluate(value), node)
        else:
            containers.put(frame, collection, frame.evaluate(key), frame.evaluate(value))
    return single(collection)


def enter_loop(frame: Frame, node: nodes.Node, target: nodes.Expression, iterable: nodes.Expression) -> Value:
    """Pushes the loop, and returns its element."""
    found = containers.elements(frame, frame.evaluate(iterable), iterable)
    order = only(found.marks, Trait.ORDER)
    frame.loops.append(Loop(node, order, frozenset([name.id for name in target_names(target)])))
    frame.decide_order(order, nodes.Node(iterable.end if isinstance(node, nodes.For) else node.start, node.end))
    return found.without(Trait.ORDER)


def _comprehension(frame: Frame, node: nodes.Comprehension) -> Value:
    outer, depth = dict(frame.variables), len(frame.loops)
    chosen_by: Marks = ()
    for clause in node.clauses:
        frame.assign(clause.target, enter_loop(frame, node, clause.target, clause.iterable))
        for condition in clause.conditions:
            test = frame.evaluate(condition)
            chosen_by = merged(chosen_by, frame.derived(without(test.marks, Trait.ORDER), node, None))
            conditions.narrow(frame.variables, condition, True)
    order = tuple([mark for loop in frame.loops[depth:] for mark in loop.order])
    collection = frame.new_collection("iterator" if node.kind == "generator" else node.kind, node)
    if node.kind == "dict":
        key = frame.evaluate(node.key) if node.key else UNKNOWN
        containers.put(frame, collection, widened(key).marked(order), frame.evaluate(node.element).marked(chosen_by))
    else:
        element = frame.evaluate(node.element)
        containers.add(
            frame,
            collection,
            (element if element.atoms else UNKNOWN.marked(element.marks)).marked(merged(order, chosen_by)),
        )
    for name in {name for loop in frame.loops[depth:] for name in loop.targets}:
        frame.variables.pop(name, None)
    del frame.loops[depth:]
    frame.variables = conditions.meet([outer, frame.variables])
    return single(collection)


def _formatted(frame: Frame, node: nodes.Formatted) -> Value:
    return text.as_text(frame, [frame.evaluate(part) for part in node.parts], node) if node.parts else STR


def _walrus(frame: Frame, node: nodes.Walrus) -> Value:
    value = frame.evaluate(node.value)
    frame.assign(node.target, value)
    return value


def _lambda(frame: Frame, node: nodes.Function) -> Value:
    routine = Routine(node, frame.scope)
    frame.note_inner(routine)
    return single(routine)


EVALUATORS: dict[type, Callable[[Frame, Any], Value]] = {
    nodes.Name: _name,
    nodes.Attribute: _attribute,
    nodes.Constant: _constant,
    nodes.Subscript: _subscript,
    nodes.Call: _call,
    nodes.Await: _await,
    nodes.Yield: _yield,
    nodes.Not: _not,
    nodes.Logical: _logical,
    nodes.Conditional: _conditional,
    nodes.Operation: _operation,
    nodes.Comparison: _comparison,
    nodes.Display: _display,
    nodes.Starred: _starred,
    nodes.DictDisplay: _dict,
    nodes.Comprehension: _comprehension,
    nodes.Formatted: _formatted,
    nodes.Walrus: _walrus,
    nodes.Function: _lambda,
}
