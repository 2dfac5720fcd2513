"""Finds the parameters whose constant argument gets a context of its own, as it may decide a branch or a callee."""

from collections.abc import Iterator

from determinism_lint.ir.files import Code
from determinism_lint.ir.model import Op
from determinism_lint.resolve.domain.contexts import ClassScope, Heap, Scope
from determinism_lint.resolve.pruning import constant_fields
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.python.definitions import Binding


def decides(heap: Heap, scope: Scope, code: Code, index: int) -> bool:
    """Tells whether a parameter's constant matters, here or in a callee. `index` is the parameter's operation."""

    def find() -> bool:
        found, seen = [(scope, code, index)], {(scope, code, index)}
        for home, function, at in found:
            if function.graph.parameters[at - 1].is_inspected or _is_kept_as_option(home, function, at):
                return True
            new = [later for later in _passed_to(heap, home, function, at) if later not in seen]
            found += new
            seen.update(new)
        return False

    return definitions.remembered(heap, scope, (code, index), find)


def _is_kept_as_option(scope: Scope, code: Code, index: int) -> bool:
    if code.graph.name != "__init__" or not isinstance(scope, ClassScope):
        return False
    return any(
        op.code == "set-attribute" and op.inputs == (1, index) and constant_fields.is_tested(scope, op.name)
        for op in code.ops
    )


def _passed_to(heap: Heap, scope: Scope, code: Code, index: int) -> Iterator[tuple[Scope, Code, int]]:
    """Yields the parameters that get the value unchanged, of functions that are called by name or on `self`."""
    ops, versions = code.ops, {index}
    for at, op in enumerate(ops):
        if op.code == "narrow" and op.inputs[0] in versions:
            versions.add(at)
        elif op.code == "call" and not versions.isdisjoint(op.inputs[1:]):
            for binding in _callees(heap, scope, code, op):
                callee = binding.code.definition
                if callee.graph.kind == "function":
                    yield from ((binding.scope, callee.complete, each) for each in _receiving(callee, op, versions))


def _callees(heap: Heap, scope: Scope, code: Code, call: Op) -> list[Binding]:
    targets: list[definitions.Target] = []
    if dotted := definitions.callee_spelling(code, call):
        first = dotted.partition(".")[0]
        if first not in code.graph.imports and not code.file.body.binding(first):
            return []  # It is a builtin, or a variable of an outer function.
        targets, rest = definitions.of_spelling(heap, code, dotted)
        if rest:
            return []
    elif call.name and call.inputs[0] == 1 and isinstance(scope, ClassScope):
        targets = next(filter(None, (definitions.of_member(heap, each, call.name) for each in scope.order)), [])
    return [each for each in targets if isinstance(each, Binding) and not each.is_variable]


def _receiving(callee: Code, call: Op, versions: set[int]) -> Iterator[int]:
    parameters = callee.graph.parameters
    first = 2 if parameters and parameters[0].name in ("self", "cls") else 1
    for position, (source, label) in enumerate(zip(call.inputs[1:], call.labels, strict=True), first):
        for at, each in enumerate(parameters, 1):
            if source in versions and (each.name == label or (not label and not each.kind and at == position)):
                yield at
