"""Joins the parts of the interpreter."""

from determinism_lint.analysis import annotations, assignments, attributes, calls, decorators
from determinism_lint.analysis.expressions import EVALUATORS
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.statements import EXECUTORS
from determinism_lint.analysis.values import Arguments, Value
from determinism_lint.syntax import nodes


class Interpreter(Frame):
    def evaluate(self, node: nodes.Expression) -> Value:
        return EVALUATORS[type(node)](self, node)

    def execute(self, block: tuple[nodes.Statement, ...]) -> None:
        for statement in block:
            if not self.alive:
                break
            EXECUTORS[type(statement)](self, statement)

    def assign(self, target: nodes.Expression, value: Value) -> None:
        assignments.assign(self, target, value)

    def call(self, callee: Value, arguments: Arguments, node: nodes.Node) -> Value:
        return calls.call(self, callee, arguments, node)

    def attribute(self, owner: Value, name: str, node: nodes.Node) -> Value:
        return attributes.get_attribute(self, owner, name, node)

    def concrete(self, value: Value) -> Value:
        return annotations.concrete(self, value)

    def define(self, node: nodes.Function | nodes.Class) -> Value:
        return decorators.define(self, node)
