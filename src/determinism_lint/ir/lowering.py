"""Lowers a statement of a module or a class, with the functions and classes in it."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from determinism_lint.ir.builder import DEAD
from determinism_lint.ir.control import ControlLowering
from determinism_lint.ir.declarations import is_field_call, read_decorator, read_field, read_type
from determinism_lint.ir.model import ENTRY, Graph, Import, Op, Parameter, Type
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import bound_name, defined_name
from determinism_lint.syntax.nodes import Block


def lower(statements: Sequence[nodes.Node]) -> Graph:
    """Lowers one statement, or several with semicolons between them."""
    return _lower_line(tuple([each for each in statements if isinstance(each, nodes.Statement)])).graph


def _lower_line(line: Block) -> "_Lowering":
    is_certain = all(not nodes.blocks(each) or isinstance(each, nodes.With) for each in line)
    start, end = (line[0].start, line[-1].end) if line else (0, 0)
    lowering = _Lowering(Graph("statement", start, end, is_certain=is_certain))
    lowering.run(line)
    lowering.graph.exports = {name: [value] for name, value in lowering.variables.items()}
    return lowering


class _Lowering(ControlLowering):
    def run(self, block: Block) -> None:
        for statement in block:
            if self.block == DEAD:
                break
            self._STATEMENTS[type(statement)](self, statement)

    def function(self, node: nodes.FunctionDef) -> int:
        parameters = [
            Parameter(
                each.name, each.kind, read_type(each.annotation), self.value(each.default) if each.default else None
            )
            for each in node.parameters
        ]
        graph = Graph("function", node.start, node.end, node.name, node.name_start, parameters=parameters)
        graph.returns = read_type(node.returns)
        graph.is_async = node.is_async
        graph.is_abstract = _is_stub(node)
        graph.decorators = tuple(map(read_decorator, node.decorators))
        inner = _Lowering(graph)
        inner._lower_body(node)
        self.free |= inner.free.difference(node.local_names)
        self.graph.children.append(graph)
        defaults = tuple([each.default for each in parameters if each.default is not None])
        return self.emit("function", nodes.name_of(node), defaults, number=len(self.graph.children) - 1)

    def _lower_body(self, node: nodes.FunctionDef) -> None:
        graph = self.graph
        graph.boxed = tuple([name for name in node.local_names if name in node.rebound])
        self.outer_names.update(graph.boxed)
        values = [self.emit("parameter", each, name=each.name) for each in node.parameters]
        for parameter, value in zip(node.parameters, values, strict=True):
            self.assign_name(parameter.name, value, parameter)
        if node.is_generator:
            self.yields = self.emit("display", nodes.name_of(node), (), "iterator")
        self.run(node.body)
        self.results += [(self.constant(node, "None"), block) for block, _ in self.open_paths()]
        self.block = ENTRY
        results = [(self.yields, ENTRY)] if node.is_generator else self.results
        inputs = tuple([part for result in results for part in result])
        graph.result = self.emit("phi", nodes.name_of(node), inputs, "result", declared=graph.returns)
        for name, value, _ in self.assignments:
            if graph.children and name in self.free:
                graph.exports.setdefault(name, []).append(value)
        self._note_inspected_parameters()
        self._note_tested_parameters()

    def _note_inspected_parameters(self) -> None:
        ops, count = self.ops, len(self.graph.parameters)
        for op in ops:
            for value in _inspected_by(ops, op):
                if value <= count:
                    self.graph.parameters[value - 1].is_inspected = True
        keys = {key for graph in (self.graph, *self.graph.children) for key in _keys_of_registries(graph.ops)}
        for parameter in self.graph.parameters:
            parameter.is_inspected |= parameter.name in keys

    def _note_tested_parameters(self) -> None:
        """Notes the parameters whose type is tested. A test for None is left out if the parameter has a default."""
        ops, parameters = self.ops, self.graph.parameters
        tested = set()
        for op in ops:
            if op.code == "call" and op.labels and ops[op.inputs[0]].name in ("isinstance", "hasattr", "getattr"):
                tested.add(self._unnarrowed(op.inputs[1]))
            elif op.code == "compare" and op.name in ("instance of", "match class"):
                tested.add(self._unnarrowed(op.inputs[0]))
            elif op.code == "compare" and ops[op.inputs[-1]].labels == ("None",):
                at = self._unnarrowed(op.inputs[0])
                tested.add(at if at <= len(parameters) and parameters[at - 1].default is None else ENTRY)
        self.graph.tested = tuple([at for at in range(1, len(parameters) + 1) if at in tested])

    def _class(self, node: nodes.ClassDef) -> int:
        written = [argument.value for argument in node.arguments if not argument.keyword]
        bases = [self.value(base.value if type(base) is nodes.Subscript else base) for base in written]
        bases += [self.value(argument.value) for argument in node.arguments if argument.keyword == "metaclass"]
        statements = [_lower_line((statement,)) for statement in node.body]
        graph = Graph("class", node.start, node.end, node.name, node.name_start)
        graph.children = [each.graph for each in statements]
        graph.decorators = tuple(map(read_decorator, node.decorators))
        self.free.update(*[each.free for each in statements])
        self.graph.children.append(graph)
        spellings = tuple(
            [nodes.dotted(base.value if type(base) is nodes.Subscript else base) or "" for base in written]
        )
        return self.emit("class", nodes.name_of(node), tuple(bases), "", len(self.graph.children) - 1, spellings)

    def _define(self, node: nodes.FunctionDef | nodes.ClassDef) -> None:
        value = self.function(node) if isinstance(node, nodes.FunctionDef) else self._class(node)
        for decorator in reversed(node.decorators):
            value = self.emit("decorate", decorator, (self.value(decorator), value), read_decorator(decorator).spelling)
        self.assign_name(defined_name(node), value, nodes.name_of(node))

    def _evaluate(self, node: nodes.Evaluate) -> None:
        if type(node.value) is not nodes.Const:
            self.value(node.value)

    def _assign(self, node: nodes.Assign) -> None:
        first, declared = node.targets[0], read_type(node.annotation)
        if declared and declared.name.endswith("TypeAlias"):
            declared = None
        field = None
        if self.graph.kind == "statement" and type(first) is nodes.Name and (declared or is_field_call(node.value)):
            field = self.graph.declared = read_field(first.id, node, self.value)
        if node.value is None:
            return
        value = self.constant(node, "unknown") if field and is_field_call(node.value) else self.value(node.value)
        if field and not is_field_call(node.value):
            field.default = value
        if declared and type(first) is nodes.Name:
            value = self.emit("declare", first, (value,), declared=declared)
        elif self.graph.kind == "statement" and type(first) is nodes.Name:
            # This gives each variable of a module or a class its own position, and keeps its meaning as a type.
            value = self.emit("declare", first, (value,), "alias", declared=_as_alias(node.value))
        for target in node.targets:
            self.assign(target, value, declared)

    def _augmented_assign(self, node: nodes.AugmentedAssign) -> None:
        inputs = self.value(node.target), self._operand(node.value, is_spread=node.operator == "add")
        self.assign(node.target, self.emit("binary", node, inputs, node.operator, 1))

    def _declare(self, node: nodes.Declare) -> None:
        if self.graph.kind == "function":
            self.outer_names.update(node.names)
            self.globals.update(node.names if node.keyword == "global" else ())

    def _import(self, node: nodes.Import) -> None:
        for alias in node.aliases:
            if node.module is None:
                imported = Import(alias.name, binds_root=alias.renamed is None)
            else:
                imported = Import(node.module, alias.name)
            self.graph.imports.setdefault(bound_name(alias), []).append(imported)

    _STATEMENTS: ClassVar[dict[type, Callable[[Any, Any], None]]] = {
        nodes.FunctionDef: _define,
        nodes.ClassDef: _define,
        nodes.Evaluate: _evaluate,
        nodes.Assign: _assign,
        nodes.AugmentedAssign: _augmented_assign,
        nodes.Declare: _declare,
        nodes.Import: _import,
        nodes.Return: ControlLowering.lower_return,
        nodes.Simple: ControlLowering.lower_simple,
        nodes.If: ControlLowering.lower_if,
        nodes.While: ControlLowering.lower_loop,
        nodes.For: ControlLowering.lower_loop,
        nodes.With: ControlLowering.lower_with,
        nodes.Try: ControlLowering.lower_try,
        nodes.Match: ControlLowering.lower_match,
    }


def _as_alias(value: nodes.Expression) -> Type | None:
    return read_type(value) if type(value) in (nodes.Subscript, nodes.Arithmetic) else None


def _is_stub(node: nodes.FunctionDef) -> bool:
    last = node.body[-1]
    if type(last) is nodes.Simple and last.keyword == "raise":
        return len(node.body) < 3 and any(nodes.dotted(each) == "NotImplementedError" for each in nodes.walk([last]))
    return all(
        (type(each) is nodes.Simple and each.keyword == "pass")
        or (type(each) is nodes.Evaluate and type(each.value) is nodes.Const)
        for each in node.body
    )


def _inspected_by(ops: list[Op], op: Op) -> tuple[int, ...]:
    """Returns the values that the operation chooses by, or looks something up by."""
    if op.code == "compare":
        return op.inputs if _is_choice(ops, op) else ()
    is_lookup = op.code == "call" and (op.name == "get" or ops[op.inputs[0]].name == "getattr")
    return op.inputs[1:] if is_lookup or op.code == "item" else ()


def _is_choice(ops: list[Op], comparison: Op) -> bool:
    other = ops[comparison.inputs[-1]].code
    is_listed = comparison.name in ("in", "not in") and other == "display"
    return (
        comparison.name in ("==", "!=", "one of")
        or is_listed
        or (comparison.name.startswith("is") and other == "attribute")
    )


def _keys_of_registries(ops: list[Op]) -> list[str]:
    """Returns the names that serve as keys where the code stores something in a global."""
    return [ops[op.inputs[2]].name for op in ops if op.code == "set-item" and ops[op.inputs[0]].code == "name"]
