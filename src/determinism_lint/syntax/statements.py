"""Turns a LibCST module into a summary."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Literal

import libcst as cst

from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import target_names
from determinism_lint.syntax.expressions import OPERATORS, ExpressionReader
from determinism_lint.syntax.nodes import Block

# `case str(text)` captures the subject itself.
_MATCHING_WHOLE = ("bool", "bytearray", "bytes", "dict", "float", "frozenset", "int", "list", "set", "str", "tuple")


class StatementReader(ExpressionReader):
    def summary(self, module: cst.Module) -> nodes.Summary:
        body = self.lines(module.body)
        self.cursor.take_rest()
        return nodes.Summary(body, tuple(self.cursor.comments))

    def lines(self, lines: Sequence[cst.BaseStatement]) -> Block:
        result: list[nodes.Statement] = []
        for line in lines:
            result += self._statements(line.body if isinstance(line, cst.SimpleStatementLine) else [line])
        return tuple(result)

    def _statements(self, statements: Sequence[cst.CSTNode]) -> Block:
        return tuple([self._STATEMENT_READERS[type(each).__name__](self, each) for each in statements])

    def _header(self, keyword: str, asynchronous: object = None) -> int:
        start = self.take("async" if asynchronous else keyword)
        if asynchronous:
            self.take(keyword)
        return start

    def _block(self, suite: cst.BaseSuite) -> Block:
        self.take(":")
        return self.lines(suite.body) if isinstance(suite, cst.IndentedBlock) else self._statements(suite.body)

    def _clause(self, keyword: str, clause: cst.Else | cst.Finally | None) -> Block:
        if clause is None:
            return ()
        self._header(keyword)
        return self._block(clause.body)

    def _evaluate(self, node: cst.Expr) -> nodes.Statement:
        value = self.expression(node.value)
        return nodes.Evaluate(self.outer_start, self.cursor.offset, value)

    def _assign(self, node: cst.Assign) -> nodes.Statement:
        first, start = self.target(node.targets[0].target), self.outer_start
        others = [self.target(each.target) for each in node.targets[1:]]
        value = self.expression(node.value)
        return nodes.Assign(start, self.cursor.offset, (first, *others), value)

    def _annotated_assign(self, node: cst.AnnAssign) -> nodes.Statement:
        target, start = self.target(node.target), self.outer_start
        annotation, value = self.annotation(node.annotation), self.optional(node.value)
        return nodes.Assign(start, self.cursor.offset, (target,), value, annotation)

    def _augmented_assign(self, node: cst.AugAssign) -> nodes.Statement:
        target, start = self.target(node.target), self.outer_start
        self.take("=")
        value = self.expression(node.value)
        operator = OPERATORS[type(node.operator).__name__.removesuffix("Assign")]
        return nodes.AugmentedAssign(start, self.cursor.offset, target, operator, value)

    def _type_alias(self, node: cst.TypeAlias) -> nodes.Statement:
        start = self.take("type")
        target = self.target(node.name)
        bounds = self._type_bounds(node.type_parameters)
        value = self.as_type(node.value)
        held = nodes.Display(bounds[0].start, bounds[-1].end, "tuple", bounds) if bounds else None
        return nodes.Assign(start, self.cursor.offset, (target,), value, held)

    def _type_bounds(self, node: cst.TypeParameters | None) -> tuple[nodes.Expression, ...]:
        if node is None:
            return ()
        bounds = []
        for each in node.params:
            self.take_word(each.param.name.value)
            bounds += [self.optional(getattr(each.param, "bound", None)), self.optional(each.default)]
        self.take("]")
        return tuple(bound for bound in bounds if bound)

    def _return(self, node: cst.Return) -> nodes.Statement:
        start = self.take("return")
        value = self.optional(node.value)
        return nodes.Return(start, self.cursor.offset, value)

    def _simple(
        self, keyword: Literal["pass", "break", "continue", "raise", "assert", "del"], *values: cst.BaseExpression
    ) -> nodes.Statement:
        start = self.take(keyword)
        read = tuple([self.expression(value) for value in values if value])
        return nodes.Simple(start, self.cursor.offset, keyword, read)

    def _declare(self, keyword: Literal["global", "nonlocal"], node: cst.Global | cst.Nonlocal) -> nodes.Statement:
        start = self.take(keyword)
        names = tuple(item.name.value for item in node.names)
        for name in names:
            self.take_word(name)
        self.function.declared.update(names)
        if keyword == "nonlocal":
            self.function.rebound += names
        return nodes.Declare(start, self.cursor.offset, keyword, names)

    def _import(self, node: Any) -> nodes.Statement:
        is_from = type(node).__name__.endswith("From")
        keyword = "from" if is_from else "import"
        start = self.take("lazy" if type(node).__name__.startswith("Lazy") else keyword)
        module = None
        if is_from:
            module = "." * len(node.relative) + (nodes.dotted(self.optional(node.module)) or "")
            self.take("import")
        if isinstance(node.names, cst.ImportStar):
            aliases = [nodes.Alias(self.take("*"), self.cursor.offset, "*", None)]
        else:
            aliases = [self._alias(alias) for alias in node.names]
        if is_from and node.rpar:
            self.take(")")
        return nodes.Import(start, self.cursor.offset, module, tuple(aliases))

    def _alias(self, node: cst.ImportAlias) -> nodes.Alias:
        name = self.expression(node.name)
        renamed = nodes.dotted(self.expression(node.asname.name)) if node.asname else None
        alias = nodes.Alias(name.start, self.cursor.offset, nodes.dotted(name) or "", renamed)
        self.function.bound.append(renamed or alias.name.partition(".")[0])
        return alias

    def _definition_head(self, keyword: str, node: cst.FunctionDef | cst.ClassDef) -> tuple[int, int, Any]:
        """Returns where the definition starts, where its name starts, and its decorators."""
        starts, decorators = [], []
        for decorator in node.decorators:
            starts.append(self._header("@"))
            decorators.append(self.expression(decorator.decorator))
        starts.append(self._header(keyword, getattr(node, "asynchronous", None)))
        self.function.bound.append(node.name.value)
        return starts[0], self.take_word(node.name.value), tuple(decorators)

    def _function(self, node: cst.FunctionDef) -> nodes.FunctionDef:
        start, name_start, decorators = self._definition_head("def", node)
        bounds = self._type_bounds(node.type_parameters)
        self.take("(")
        parameters = self.parameters(node.params)
        self.take(")")
        returns = self.annotation(node.returns)
        outer = self.enter_function(parameters)
        body = self._block(node.body)
        facts = self.leave_function(outer)
        return nodes.FunctionDef(
            start, self.cursor.offset, node.name.value, name_start, parameters, body, *facts,
            bool(node.asynchronous), decorators, returns, bounds,
        )  # fmt: skip

    def _class(self, node: cst.ClassDef) -> nodes.ClassDef:
        start, name_start, decorators = self._definition_head("class", node)
        bounds = self._type_bounds(node.type_parameters)
        if isinstance(node.lpar, cst.LeftParen):
            self.take("(")
        arguments = self.arguments([*node.bases, *node.keywords])
        outer = self.enter_function(())
        body = self._block(node.body)
        self.leave_function(outer)
        return nodes.ClassDef(
            start, self.cursor.offset, node.name.value, name_start, arguments, body, decorators, bounds
        )

    def _if(self, node: Any) -> nodes.Statement:
        branches: list[nodes.Branch] = []
        while isinstance(node, cst.If):
            start = self._header("elif" if branches else "if")
            test, body = self.expression(node.test), self._block(node.body)
            branches.append(nodes.Branch(start, self.cursor.offset, test, body))
            node = node.orelse
        otherwise = self._clause("else", node)
        return nodes.If(branches[0].start, self.cursor.offset, tuple(branches), otherwise)

    def _while(self, node: cst.While) -> nodes.Statement:
        start, earlier = self._header("while"), len(self.function.bound)
        test, body, otherwise = self.expression(node.test), self._block(node.body), self._clause("else", node.orelse)
        return nodes.While(start, self.cursor.offset, test, body, otherwise, self._bound_since(earlier))

    def _bound_since(self, count: int) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.function.bound[count:]))

    def _for(self, node: cst.For) -> nodes.Statement:
        start, earlier = self._header("for", node.asynchronous), len(self.function.bound)
        target = self.target(node.target)
        self.take("in")
        iterable, body = self.expression(node.iter), self._block(node.body)
        otherwise = self._clause("else", node.orelse)
        bound, is_async = self._bound_since(earlier), bool(node.asynchronous)
        return nodes.For(start, self.cursor.offset, target, iterable, body, otherwise, bound, is_async)

    def _with(self, node: cst.With) -> nodes.Statement:
        start = self._header("with", node.asynchronous)
        items = []
        for item in node.items:
            manager = self.expression(item.item)
            target = self.target(item.asname.name) if item.asname else None
            items.append(nodes.WithItem(manager.start, self.cursor.offset, manager, target))
        body = self._block(node.body)
        return nodes.With(start, self.cursor.offset, tuple(items), body, bool(node.asynchronous))

    def _try(self, node: cst.Try | cst.TryStar) -> nodes.Statement:
        start = self._header("try")
        body = self._block(node.body)
        handlers = []
        for handler in node.handlers:
            handler_start = self._header("except")
            caught = self.optional(handler.type)
            target = self.target(handler.name.name) if handler.name else None
            handler_body = self._block(handler.body)
            handlers.append(nodes.ExceptHandler(handler_start, self.cursor.offset, caught, target, handler_body))
        otherwise, final = self._clause("else", node.orelse), self._clause("finally", node.finalbody)
        return nodes.Try(start, self.cursor.offset, body, tuple(handlers), otherwise, final)

    def _match(self, node: cst.Match) -> nodes.Statement:
        start = self._header("match")
        subject = self.expression(node.subject)
        cases = []
        for case in node.cases:
            case_start = self._header("case")
            compared: list[nodes.Expression] = []
            captured = dict(self._pattern(case.pattern, (), compared))
            guard, body = self.optional(case.guard), self._block(case.body)
            parts = tuple(compared), tuple(captured), guard, body, _test_of(case.pattern), tuple(captured.values())
            cases.append(nodes.Case(case_start, self.cursor.offset, *parts))
        return nodes.Match(start, self.cursor.offset, subject, tuple(cases))

    def _pattern(
        self, node: Any, place: nodes.PatternPath, compared: list[nodes.Expression]
    ) -> Iterator[tuple[nodes.Name, nodes.PatternPath]]:
        """Yields a pattern's captures. `compared` receives its values, keys and classes."""
        if isinstance(node, cst.MatchValue | cst.MatchSingleton):
            compared.append(self.expression(node.value))
        elif isinstance(node, cst.MatchOr):
            for option in node.patterns:
                yield from self._pattern(option.pattern, place, compared)
        elif isinstance(node, cst.MatchMapping):
            for element in node.elements:
                compared.append(key := self.expression(element.key))
                written = key.value if type(key) is nodes.Const else None
                yield from self._pattern(element.pattern, (*place, ("item", written)), compared)
        elif isinstance(node, cst.MatchClass):
            compared.append(named := self.expression(node.cls))
            for at, part in enumerate(node.patterns):
                inner: nodes.PatternPath = place if nodes.dotted(named) in _MATCHING_WHOLE else (*place, ("item", at))
                yield from self._pattern(part.value, inner, compared)
            for keyword in node.kwds:
                self.take_word(keyword.key.value)
                yield from self._pattern(keyword.pattern, (*place, ("attribute", keyword.key.value)), compared)
        elif isinstance(node, cst.MatchList | cst.MatchTuple):
            is_exact = not any(isinstance(each, cst.MatchStar) for each in node.patterns)
            for at, each in enumerate(node.patterns):
                if isinstance(each, cst.MatchStar):
                    yield from self._pattern(each, (*place, ("rest", None)), compared)
                else:
                    yield from self._pattern(each.value, (*place, ("item", at if is_exact else None)), compared)
        elif isinstance(node, cst.MatchAs) and node.pattern:
            yield from self._pattern(node.pattern, place, compared)
        if name := getattr(node, "name", None) or getattr(node, "rest", None):
            yield target_names(self.target(name))[0], place

    _STATEMENT_READERS: ClassVar[dict[str, Callable[[Any, Any], nodes.Statement]]] = {
        "Expr": _evaluate,
        "Assign": _assign,
        "AnnAssign": _annotated_assign,
        "AugAssign": _augmented_assign,
        "TypeAlias": _type_alias,
        "Return": _return,
        "Pass": lambda self, node: self._simple("pass"),
        "Break": lambda self, node: self._simple("break"),
        "Continue": lambda self, node: self._simple("continue"),
        "Raise": lambda self, node: self._simple("raise", node.exc, node.cause and node.cause.item),
        "Assert": lambda self, node: self._simple("assert", node.test, node.msg),
        "Del": lambda self, node: self._simple("del", node.target),
        "Global": lambda self, node: self._declare("global", node),
        "Nonlocal": lambda self, node: self._declare("nonlocal", node),
        **dict.fromkeys(["Import", "ImportFrom", "LazyImport", "LazyImportFrom"], _import),
        "FunctionDef": _function,
        "ClassDef": _class,
        "If": _if,
        "While": _while,
        "For": _for,
        "With": _with,
        "Try": _try,
        "TryStar": _try,
        "Match": _match,
    }


def _test_of(pattern: cst.MatchPattern) -> Literal["one of", "instance of", "match class", "match"]:
    pattern = pattern.pattern or pattern if isinstance(pattern, cst.MatchAs) else pattern
    options = [each.pattern for each in pattern.patterns] if isinstance(pattern, cst.MatchOr) else [pattern]
    if all(isinstance(each, cst.MatchValue | cst.MatchSingleton) for each in options):
        return "one of"
    if all(isinstance(each, cst.MatchClass) and not each.patterns and not each.kwds for each in options):
        return "instance of"
    return "match class" if isinstance(pattern, cst.MatchClass) else "match"
