"""Reads the settings of a pydantic model from the graphs of its class."""

from collections.abc import Iterator

from determinism_lint.ir.files import Code, Site
from determinism_lint.ir.origins import spelling
from determinism_lint.ir.queries import origin
from determinism_lint.resolve.domain.contexts import ClassScope, Heap
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.python.definitions import Binding
from determinism_lint.resolve.search import is_in_code


def may_switch_on(heap: Heap, scope: ClassScope, setting: str) -> bool:
    """Tells whether a model, or one of its bases, gives the setting a value that may be true."""
    for owner in scope.order:
        for code in _settings_of(heap, owner):
            values = [code.ops[origin(code.ops, each)] for each in _values_of(code, setting)]
            if any(op.code != "constant" or op.number for op in values):
                return True
        # The graph drops the keywords of a class statement, so its head is searched, without comments and strings.
        name, members = owner.code.name_site, owner.body.units
        if members and is_in_code(rf"\b{setting}\s*=", Site(name.file, name.end, members[0].piece.start)):
            return True
    return False


def _settings_of(heap: Heap, scope: ClassScope) -> list[Code]:
    """Returns the statements that may hold settings: `model_config`, `Config`, decorators, and their globals."""
    found = [unit.code for unit in scope.body.binding("model_config")]
    for config in (unit.definition for unit in scope.body.binding("Config")):
        if config.graph.kind == "class":
            found += [unit.code for unit in config.body.units]
    if scope.code.graph.decorators and scope.code.outer and scope.code.outer.graph.kind == "statement":
        found.append(scope.code.outer)
    for code in found:
        for dotted in filter(None, [spelling(code.ops, at) for at in range(len(code.ops))]):
            for target in definitions.of_spelling(heap, code, dotted)[0]:
                if isinstance(target, Binding) and target.is_variable and target.code not in found:
                    found.append(target.code)
    return found


def _values_of(code: Code, setting: str) -> Iterator[int]:
    """Yields what a statement gives the setting: by assignment, as a keyword, or under a key of a dict."""
    yield from code.graph.exports.get(setting, ())
    for op in code.ops:
        if op.code == "call" and setting in op.labels:
            yield op.inputs[1 + op.labels.index(setting)]
        elif op.code == "dict":
            pairs = zip(op.inputs[::2], op.inputs[1::2], strict=True)
            yield from (value for key, value in pairs if code.ops[key].name == setting)
