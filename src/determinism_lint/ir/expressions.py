"""Lowers expressions and assignments."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from determinism_lint.ir import logs
from determinism_lint.ir.builder import Builder
from determinism_lint.ir.declarations import any_of
from determinism_lint.ir.model import ENTRY, Graph, Type
from determinism_lint.syntax import nodes


class ExpressionLowering(Builder, ABC):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.globals: set[str] = set()
        self.outer_names: set[str] = set()
        """These names are assigned here, and live on the heap: globals, and variables shared with inner functions."""
        self.yields = ENTRY
        """This collection stands for what a generator yields and returns."""

    @abstractmethod
    def function(self, node: nodes.FunctionDef) -> int: ...

    def value(self, node: nodes.Expression) -> int:
        return self._LOWERINGS[type(node)](self, node)

    def assign(self, target: nodes.Expression, value: int, declared: Type | None = None) -> None:
        if type(target) is nodes.Name:
            self.assign_name(target.id, value, target)
        elif type(target) is nodes.Attribute:
            self.emit("set-attribute", target, (self.value(target.value), value), target.name, declared=declared)
        elif type(target) is nodes.Subscript:
            self.emit("set-item", target, (self.value(target.value), value, self.value(target.index)))
        elif type(target) is nodes.Display:
            self._unpack(target, value)

    def assign_name(self, name: str, value: int, node: nodes.Node) -> None:
        if name in self.outer_names:
            self.free.add(name)
            self.emit("set-name", node, (value,), name, name in self.globals)
        else:
            self.bind(name, value)

    def branch(self, test: int, outcome: bool, condition: nodes.Expression) -> None:
        """Enters the block that runs where the test has this outcome."""
        self.block = self.emit("branch", condition, (test,), number=outcome)
        self.variables = dict(self.variables)
        self.narrow(condition, outcome)

    def narrow(self, test: nodes.Expression, outcome: bool) -> None:
        if type(test) is nodes.Not:
            self.narrow(test.value, not outcome)
        elif type(test) is nodes.Logical and outcome == (test.operator == "and"):
            for operand in test.operands:
                self.narrow(operand, outcome)
        elif type(test) is nodes.Compare:
            other = test.operands[1]
            is_none = type(other) is nodes.Const and other.type == "None"
            if is_none and test.operators == ("is not" if outcome else "is",):
                self.narrow(test.operands[0], True)
        elif type(test) is nodes.Walrus:
            self.narrow(test.target, outcome)
        elif type(test) is nodes.Name:
            if outcome and test.id in self.variables:
                self.variables[test.id] = self.emit("narrow", test, (self.variables[test.id],), "present")
        elif type(test) is nodes.Call and nodes.dotted(test.function) == "isinstance" and len(test.arguments) == 2:
            subject, classes = test.arguments[0].value, test.arguments[1].value
            if type(subject) is nodes.Name and subject.id in self.variables:
                options = classes.items if type(classes) is nodes.Display else (classes,)
                self.narrow_to(subject, self.variables[subject.id], options, outcome)

    def narrow_to(self, subject: nodes.Node, value: int, classes: Sequence[nodes.Expression], outcome: bool) -> int:
        is_variable = any((nodes.dotted(each) or "").partition(".")[0] in self.variables for each in classes)
        stated = Type("Any") if is_variable else any_of(classes)
        narrowed = self.emit("narrow", subject, (value,), "instance" if outcome else "other", declared=stated)
        if type(subject) is nodes.Name and subject.id in self.variables:
            self.variables[subject.id] = narrowed
        return narrowed

    def enter_loop(self, loop: nodes.For | nodes.Clause) -> int:
        """Returns the element. The caller opens the block."""
        return self.emit("each", loop.iterable, (self.value(loop.iterable),), number=loop.is_async)

    def _operand(self, node: nodes.Expression, is_spread: bool) -> int:
        """A variable has no operation where it is used. One that is spread needs a place for what is found there."""
        value = self.value(node)
        is_variable = is_spread and type(node) is nodes.Name and node.id in self.variables
        return self.emit("declare", node, (value,), "spread") if is_variable else value

    def _unpack(self, target: nodes.Display, value: int) -> None:
        source = self.ops[value]
        is_exact = not any(type(item) is nodes.Starred for item in target.items)
        is_written_out = source.code == "display" and source.labels == ("",) * len(target.items)
        for position, item in enumerate(target.items):
            if is_exact and is_written_out and source.name != "set":
                self.assign(item, source.inputs[position])
            elif type(item) is nodes.Starred:
                self.assign(item.value, self.emit("display", target, (value,), "list", labels=("*",)))
            else:
                number = position if is_exact else -1
                self.assign(item, self.emit("unpack", target, (value,), str(len(target.items)), number))

    def _name(self, node: nodes.Name) -> int:
        local = self.variables.get(node.id)
        if local is not None and node.id not in self.graph.imports:
            return local
        self.free.add(node.id)
        found = self.emit("name", node, (), node.id, node.id in self.globals)
        return found if local is None else self.phi([(found, self.block), (local, self.block)], node)

    def _constant(self, node: nodes.Const) -> int:
        return self.constant(node, node.type, node.value)

    def _attribute(self, node: nodes.Attribute) -> int:
        return self.emit("attribute", node, (self.value(node.value),), node.name)

    def _subscript(self, node: nodes.Subscript) -> int:
        owner = self.value(node.value)
        if type(node.index) is nodes.Display and node.index.kind == "slice":
            bounds = map(self.value, node.index.items)
            return self.emit("slice", node, (owner, *bounds), "head" if node.index.is_head else "")
        return self.emit("item", node, (owner, self.value(node.index)))

    def _call(self, node: nodes.Call) -> int:
        if logs.is_logging(node):
            return self.emit("log", node, tuple(map(self.value, logs.logged(node))), labels=(logs.logger_of(node),))
        callee = node.function
        owner, method = (callee.value, callee.name) if type(callee) is nodes.Attribute else (callee, "")
        inputs = (self.value(owner), *[self._operand(each.value, each.star == "*") for each in node.arguments])
        labels = tuple([argument.keyword or argument.star for argument in node.arguments])
        call = self.emit("call", node, inputs, method, callee.end, labels)
        # A heap gives its elements in order, however it was filled.
        if len(inputs) == 2 and "heapify" in (method, getattr(callee, "id", "")):
            self._note_sorted(node.arguments[0].value, (inputs[1], call), node)
        elif method == "sort":
            self._note_sorted(owner, (inputs[0], call), node)
        return call

    def _note_sorted(self, items: nodes.Expression, inputs: tuple[int, int], call: nodes.Call) -> None:
        if type(items) is nodes.Name and items.id in self.variables:
            self.bind(items.id, self.emit("sorted", call, inputs))

    def _await(self, node: nodes.Await) -> int:
        return self.emit("await", node, (self.value(node.value),))

    def _yield(self, node: nodes.Yield) -> int:
        value = self.value(node.value) if node.value else self.constant(node, "None")
        if node.delegates:
            value = self.emit("display", node, (value,), "list", labels=("*",))
            self.emit("binary", node, (self.yields, value), "add", 1)
            return self.emit("item", node, (value, self.constant(node, "unknown")))
        self.emit("append", node, (self.yields, value))
        return self.constant(node, "unknown")

    def _not(self, node: nodes.Not) -> int:
        return self.emit("not", node, (self.value(node.value),))

    def _logical(self, node: nodes.Logical) -> int:
        outer, variables, assigned = self.block, self.variables, len(self.assignments)
        value = self.value(node.operands[0])
        waiting = []
        for earlier, operand in zip(node.operands, node.operands[1:], strict=False):
            left, block = value, self.block
            if not (type(operand) is nodes.Const and operand is node.operands[-1]):
                self.branch(left, node.operator == "and", earlier)
            value = self.value(operand)
            waiting.append((left, block, self.block))
        for left, self.block, inner in reversed(waiting):
            value = self.emit("either", node, (left, value, inner), node.operator)
        self._leave_expression(outer, variables, assigned, node)
        return value

    def _conditional(self, node: nodes.Conditional) -> int:
        test = self.value(node.test)
        outer, variables, assigned = self.block, self.variables, len(self.assignments)
        choices = []
        for outcome, arm in ((True, node.then), (False, node.otherwise)):
            self.block, self.variables = outer, variables
            self.branch(test, outcome, node.test)
            choices += [self.value(arm), self.block]
        self._leave_expression(outer, variables, assigned, node)
        return self.emit("phi", node, tuple(choices))

    def _leave_expression(self, outer: int, variables: dict[str, int], assigned: int, node: nodes.Node) -> None:
        """Undoes the narrowing, and keeps what `:=` bound."""
        self.block, self.variables = outer, variables
        for name, value, block in self.assignments[assigned:]:
            variables[name] = self.phi([(variables.get(name, value), outer), (value, block)], node)

    def _operation(self, node: nodes.Arithmetic) -> int:
        value = self.value(node.operands[0])
        if not node.operators:
            return self.emit("unary", node, (value,))
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            value = self.emit("binary", node, (value, self.value(operand)), operator)
        return value

    def _comparison(self, node: nodes.Compare) -> int:
        values = [self.value(operand) for operand in node.operands]
        results = [self.emit("compare", node, (*values[at : at + 2],), name) for at, name in enumerate(node.operators)]
        for result in results[1:]:
            results[0] = self.emit("either", node, (results[0], result, self.block), "and")
        return results[0]

    def _display(self, node: nodes.Display) -> int:
        labels = tuple(["*" if type(item) is nodes.Starred else "" for item in node.items])
        kind = "list" if node.kind == "slice" or (node.kind == "tuple" and "*" in labels) else node.kind
        return self.emit("display", node, tuple(map(self.value, node.items)), kind, labels=labels)

    def _starred(self, node: nodes.Starred) -> int:
        return self._operand(node.value, is_spread=True)

    def _dict(self, node: nodes.DictDisplay) -> int:
        inputs: list[int] = []
        result = None
        for key, value in zip(node.keys, node.values, strict=True):
            if key is not None:
                inputs += self.value(key), self.value(value)
                continue
            spread = self.value(value)
            result = spread if result is None else self.emit("binary", node, (result, spread), "merge")
        own = self.emit("dict", node, tuple(inputs))
        return own if result is None else self.emit("binary", node, (result, own), "merge")

    def _comprehension(self, node: nodes.Comprehension) -> int:
        kind = "iterator" if node.kind == "generator" else node.kind
        result = self.emit("dict", node) if kind == "dict" else self.emit("display", node, (), kind)
        outer, variables, assigned = self.block, self.variables, len(self.assignments)
        self.variables = dict(variables)
        outer_names, self.outer_names = self.outer_names, set()
        targets = set()
        for clause in node.clauses:
            element = self.enter_loop(clause)
            self.block = self.emit("loop", clause.iterable, (element,))
            before = len(self.assignments)
            self.assign(clause.target, element)
            targets.update(self.assignments[before:])
            for condition in clause.conditions:
                self.branch(self.value(condition), True, condition)
        key = (self.value(node.key),) if node.key else ()
        self.emit("append", node, (result, self.value(node.element), *key))
        self.outer_names = outer_names
        own, self.assignments[assigned:] = self.assignments[assigned:], []
        self.assignments += [each for each in own if each not in targets]
        self._leave_expression(outer, variables, assigned, node)
        self.assignments += [each for each in own if each in targets and each[0] in self.free]
        return result

    def _formatted(self, node: nodes.Formatted) -> int:
        if not node.parts:
            return self.constant(node, "str")
        index = self.emit("format", node, tuple(map(self.value, node.parts)), labels=(node.lead, node.tail))
        self.ops[index].literals = node.literals
        return index

    def _walrus(self, node: nodes.Walrus) -> int:
        value = self.value(node.value)
        self.assign(node.target, value)
        return value

    _LOWERINGS: ClassVar[dict[type, Callable[[Any, Any], int]]] = {
        nodes.Name: _name,
        nodes.Const: _constant,
        nodes.Attribute: _attribute,
        nodes.Subscript: _subscript,
        nodes.Call: _call,
        nodes.Await: _await,
        nodes.Yield: _yield,
        nodes.Not: _not,
        nodes.Logical: _logical,
        nodes.Conditional: _conditional,
        nodes.Arithmetic: _operation,
        nodes.Compare: _comparison,
        nodes.Display: _display,
        nodes.Starred: _starred,
        nodes.DictDisplay: _dict,
        nodes.Comprehension: _comprehension,
        nodes.Formatted: _formatted,
        nodes.Walrus: _walrus,
        nodes.FunctionDef: lambda self, node: self.function(node),
    }
