"""Turns LibCST expressions into summary nodes. Children are visited in source order, as the cursor needs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, cast

import libcst as cst

from determinism_lint.syntax import nodes
from determinism_lint.syntax.cursor import Cursor

LONGEST_KEPT_STRING = 120
OPERATORS = {
    "Add": "add", "Subtract": "sub", "Multiply": "mul", "Divide": "truediv", "FloorDivide": "floordiv",
    "Modulo": "mod", "Power": "pow", "LeftShift": "lshift", "RightShift": "rshift", "BitOr": "or", "BitAnd": "and",
    "BitXor": "xor", "MatrixMultiply": "matmul",
}  # fmt: skip
COMPARISONS = {
    "LessThan": "<", "GreaterThan": ">", "LessThanEqual": "<=", "GreaterThanEqual": ">=", "Equal": "==",
    "NotEqual": "!=", "In": "in", "NotIn": "not in", "Is": "is", "IsNot": "is not",
}  # fmt: skip
_STRING = re.compile(r"""(\w*)("{3}|'{3}|["'])(.*)\2""", re.DOTALL)
KEYWORD_CONSTANTS = {"None": ("None", None), "True": ("bool", True), "False": ("bool", False)}
PARSE_ERRORS = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, SyntaxError, UnicodeError)


@dataclass
class FunctionFacts:
    bound: list[str] = field(default_factory=list)
    declared: set[str] = field(default_factory=set)
    rebound: list[str] = field(default_factory=list)
    is_generator: bool = False

    def local_names(self) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(self.bound) if name not in self.declared)


class ExpressionReader:
    def __init__(self, text: str, base: int = 0) -> None:
        self.cursor = Cursor(text, base)
        self.take = self.cursor.take
        self.take_word = self.cursor.take_word
        self.function = FunctionFacts()
        self.outer_start = 0  # The last expression starts here, with its parentheses.
        self.in_annotation = False

    def expression(self, node: Any) -> nodes.Expression:
        if not node.lpar:
            result = self._READERS[type(node).__name__](self, node)
            self.outer_start = result.start
            return result
        openings = [self.take("(") for _ in node.lpar]
        self.outer_start = openings[-1]
        result = self._READERS[type(node).__name__](self, node)
        for _ in node.rpar:
            self.take(")")
        if type(node) is cst.Tuple or type(node) is cst.GeneratorExp:
            result.start, result.end = openings[0], self.cursor.offset
        self.outer_start = openings[0]
        return result

    def optional(self, node: cst.BaseExpression | None) -> nodes.Expression | None:
        return None if node is None else self.expression(node)

    def target(self, node: cst.BaseExpression) -> nodes.Expression:
        result = self.expression(node)
        pending = [result]
        while pending:
            part = pending.pop()
            if type(part) is nodes.Name:
                self.function.bound.append(part.id)
            elif type(part) is nodes.Display:
                pending.extend(part.items)
            elif type(part) is nodes.Starred:
                pending.append(part.value)
        return result

    def annotation(self, node: cst.Annotation | None) -> nodes.Expression | None:
        return None if node is None else self.as_type(node.annotation)

    def as_type(self, node: cst.BaseExpression) -> nodes.Expression:
        outer, self.in_annotation = self.in_annotation, True
        result = self.expression(node)
        self.in_annotation = outer
        return result

    def arguments(self, arguments: Sequence[cst.Arg]) -> tuple[nodes.Arg, ...]:
        result = []
        for argument in arguments:
            keyword = argument.keyword.value if argument.keyword else None
            start = self.take(argument.star) if argument.star else None
            if keyword:
                start = self.take_word(keyword)
            value = self.expression(argument.value)
            start = self.outer_start if start is None else start
            result.append(nodes.Arg(start, self.cursor.offset, value, keyword, argument.star))
        return tuple(result)

    def parameters(self, node: cst.Parameters) -> tuple[nodes.Parameter, ...]:
        kinds: list[tuple[Literal["", "keyword", "*", "**"], Sequence[object]]] = [
            ("", [*node.posonly_params, *node.params]),
            ("*", [node.star_arg]),
            ("keyword", node.kwonly_params),
            ("**", [node.star_kwarg]),
        ]
        result = []
        for kind, group in kinds:
            for each in group:
                if isinstance(each, cst.Param):
                    start = self.take_word(each.name.value)
                    annotation, default = self.annotation(each.annotation), self.optional(each.default)
                    result.append(
                        nodes.Parameter(start, self.cursor.offset, each.name.value, kind, annotation, default)
                    )
        return tuple(result)

    def enter_function(self, parameters: tuple[nodes.Parameter, ...]) -> FunctionFacts:
        """Starts a new scope, and returns the outer one."""
        outer = self.function
        self.function = FunctionFacts([parameter.name for parameter in parameters])
        return outer

    def leave_function(self, outer: FunctionFacts) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
        own, self.function = self.function, outer
        outer.rebound += own.rebound
        return own.local_names(), tuple(own.rebound), own.is_generator

    def _name(self, node: cst.Name) -> nodes.Expression:
        start = self.take_word(node.value)
        if node.value in KEYWORD_CONSTANTS:
            return nodes.Const(start, self.cursor.offset, *KEYWORD_CONSTANTS[node.value])
        return nodes.Name(start, self.cursor.offset, node.value)

    def _number(self, node: cst.Integer | cst.Float | cst.Imaginary | cst.Ellipsis) -> nodes.Expression:
        if isinstance(node, cst.Ellipsis):
            return nodes.Const(self.take("..."), self.cursor.offset, "ellipsis")
        start = self.take(node.value)
        if isinstance(node, cst.Integer):
            small = node.value.isdecimal() and len(node.value) < 10
            return nodes.Const(start, self.cursor.offset, "int", int(node.value) if small else None)
        return nodes.Const(
            start, self.cursor.offset, "float", float(node.value) if isinstance(node, cst.Float) else None
        )

    def _string(self, node: cst.SimpleString) -> nodes.Expression:
        start, end = self.take(node.value), self.cursor.offset
        if len(node.value) > LONGEST_KEPT_STRING:
            return nodes.Const(start, end, "str")
        prefix, quote, text = cast(re.Match[str], _STRING.fullmatch(node.value)).groups()
        if "b" in prefix.lower():
            return nodes.Const(start, end, "bytes")
        if self.in_annotation and (quoted := _quoted_annotation(text, end - len(quote))):
            return quoted
        return nodes.Const(start, end, "str", text)

    def _formatted(self, node: cst.FormattedString) -> nodes.Expression:
        start = self.take(node.start)
        parts = self._formatted_parts(node.parts)
        self.cursor.offset += len(node.end)
        lead, tail = [getattr(part, "value", "") for part in (*node.parts[:1], *node.parts[-1:])] or ("", "")
        return nodes.Formatted(start, self.cursor.offset, tuple(parts), lead, tail, _literals(node))

    def _formatted_parts(self, parts: Sequence[Any]) -> list[nodes.Expression]:
        result = []
        for part in parts:
            if hasattr(part, "value"):
                self.cursor.offset += len(part.value)
                continue
            self.take("{")
            result.append(self.expression(part.expression))
            if part.format_spec is not None:
                self.take(":")
                result += self._formatted_parts(part.format_spec)
            self.take("}")
        return result

    def _concatenated(self, node: cst.BaseExpression) -> nodes.Expression:
        strings: list[cst.BaseExpression] = []
        while isinstance(node, cst.ConcatenatedString):
            strings.append(node.left)
            node = node.right
        strings.append(node)
        pieces = [self.expression(each) for each in strings]
        parts = tuple(part for piece in pieces if isinstance(piece, nodes.Formatted) for part in piece.parts)
        literals = tuple(text for each in strings for text in _literals(each))
        return nodes.Formatted(pieces[0].start, self.cursor.offset, parts, literals=literals)

    def _attribute(self, node: cst.Attribute) -> nodes.Expression:
        value = self.expression(node.value)
        self.take(node.attr.value)
        return nodes.Attribute(self.outer_start, self.cursor.offset, value, node.attr.value)

    def _call(self, node: cst.Call) -> nodes.Expression:
        function, start = self.expression(node.func), self.outer_start
        self.take("(")
        outer, self.in_annotation = self.in_annotation, False
        arguments = self.arguments(node.args)
        self.in_annotation = outer
        self.take(")")
        return nodes.Call(start, self.cursor.offset, function, arguments)

    def _subscript(self, node: cst.Subscript) -> nodes.Expression:
        value, start = self.expression(node.value), self.outer_start
        opening = self.take("[")
        outer = self.in_annotation
        subscripted = (nodes.dotted(value) or "").rpartition(".")[2]
        items = []
        for element in node.slice:
            self.in_annotation &= subscripted != "Literal"
            items.append(self._index(element.slice))
            self.in_annotation &= subscripted != "Annotated"
        self.in_annotation = outer
        self.take("]")
        index = items[0] if len(items) == 1 else nodes.Display(opening, self.cursor.offset, "tuple", tuple(items))
        return nodes.Subscript(start, self.cursor.offset, value, index)

    def _index(self, node: Any) -> nodes.Expression:
        if isinstance(node, cst.Index):
            return self.expression(node.value)
        start = self.cursor.offset
        bounds = [self.expression(bound) for bound in (node.lower, node.upper, node.step) if bound]
        return nodes.Display(start, self.cursor.offset, "slice", tuple(bounds), len(bounds) == 1 and bool(node.upper))

    def _await(self, node: cst.Await) -> nodes.Expression:
        start = self.take("await")
        value = self.expression(node.expression)
        return nodes.Await(start, self.cursor.offset, value)

    def _yield(self, node: cst.Yield) -> nodes.Expression:
        self.function.is_generator = True
        start = self.take("yield")
        value = self.optional(node.value.item if isinstance(node.value, cst.From) else node.value)
        return nodes.Yield(start, self.cursor.offset, value, isinstance(node.value, cst.From))

    def _starred(self, node: cst.StarredElement) -> nodes.Expression:
        start = self.take("*")
        value = self.expression(node.value)
        return nodes.Starred(start, self.cursor.offset, value)

    def _unary(self, node: cst.UnaryOperation) -> nodes.Expression:
        symbol = {"Not": "not", "Minus": "-", "Plus": "+", "BitInvert": "~"}[type(node.operator).__name__]
        start = self.take(symbol)
        value = self.expression(node.expression)
        if symbol == "not":
            return nodes.Not(start, self.cursor.offset, value)
        return nodes.Arithmetic(start, self.cursor.offset, (), (value,))

    def _chain(self, node: Any, same_operator: bool) -> tuple[int, tuple[str, ...], tuple[nodes.Expression, ...]]:
        links = [node]
        while type(left := links[-1].left) is type(node) and not left.lpar:
            if same_operator and type(left.operator) is not type(node.operator):
                break
            links.append(left)
        links.reverse()
        operands = [self.expression(links[0].left)]
        start = self.outer_start
        operands += [self._operand(link.operator, link.right) for link in links]
        return start, tuple(type(link.operator).__name__ for link in links), tuple(operands)

    def _operand(self, operator: cst.CSTNode, node: cst.BaseExpression) -> nodes.Expression:
        """Takes the operators that could be mistaken for the start of the operand."""
        if symbol := {"Add": "+", "Subtract": "-", "NotIn": "not", "IsNot": "not"}.get(type(operator).__name__):
            self.take(symbol)
        return self.expression(node)

    def _operation(self, node: cst.BinaryOperation) -> nodes.Expression:
        start, operators, operands = self._chain(node, same_operator=False)
        return nodes.Arithmetic(start, self.cursor.offset, tuple([OPERATORS[name] for name in operators]), operands)

    def _logical(self, node: cst.BooleanOperation) -> nodes.Expression:
        start, operators, operands = self._chain(node, same_operator=True)
        return nodes.Logical(start, self.cursor.offset, "or" if operators[0] == "Or" else "and", operands)

    def _comparison(self, node: cst.Comparison) -> nodes.Expression:
        first, start = self.expression(node.left), self.outer_start
        others = [self._operand(link.operator, link.comparator) for link in node.comparisons]
        operators = tuple([COMPARISONS[type(link.operator).__name__] for link in node.comparisons])
        return nodes.Compare(start, self.cursor.offset, operators, (first, *others))

    def _conditional(self, node: cst.IfExp) -> nodes.Expression:
        then, start = self.expression(node.body), self.outer_start
        test, otherwise = self.expression(node.test), self.expression(node.orelse)
        return nodes.Conditional(start, self.cursor.offset, test, then, otherwise)

    def _walrus(self, node: cst.NamedExpr) -> nodes.Expression:
        target, value = self.target(node.target), self.expression(node.value)
        return nodes.Walrus(target.start, self.cursor.offset, target, value)

    def _lambda(self, node: cst.Lambda) -> nodes.Expression:
        start = self.take("lambda")
        parameters = self.parameters(node.params)
        outer = self.enter_function(parameters)
        value = self.expression(node.body)
        body = (nodes.Return(value.start, value.end, value),)
        facts = self.leave_function(outer)
        return nodes.FunctionDef(start, self.cursor.offset, "", start, parameters, body, *facts)

    def _items(self, elements: Sequence[Any]) -> tuple[nodes.Expression, ...]:
        return tuple([self.expression(each.value if type(each) is cst.Element else each) for each in elements])

    def _tuple(self, node: cst.Tuple) -> nodes.Expression:
        first, start = self._items(node.elements[:1]), self.outer_start
        items = first + self._items(node.elements[1:])
        return nodes.Display(start, self.cursor.offset, "tuple", items)

    def _display(self, node: cst.List | cst.Set) -> nodes.Expression:
        is_list = isinstance(node, cst.List)
        start = self.take("[" if is_list else "{")
        items = self._items(node.elements)
        self.take("]" if is_list else "}")
        return nodes.Display(start, self.cursor.offset, "list" if is_list else "set", items)

    def _dict(self, node: cst.Dict) -> nodes.Expression:
        start = self.take("{")
        keys, values = [], []
        for element in node.elements:
            keys.append(self.expression(element.key) if isinstance(element, cst.DictElement) else None)
            values.append(self.expression(element.value))
        self.take("}")
        return nodes.DictDisplay(start, self.cursor.offset, tuple(keys), tuple(values))

    def _comprehension(self, node: Any) -> nodes.Expression:
        kind: Literal["list", "set", "dict", "generator"]
        if isinstance(node, cst.GeneratorExp):
            kind, brackets = "generator", ""
        elif isinstance(node, cst.ListComp):
            kind, brackets = "list", "[]"
        else:
            kind, brackets = "set" if isinstance(node, cst.SetComp) else "dict", "{}"
        opening = self.take(brackets[0]) if brackets else None
        key = self.optional(getattr(node, "key", None))
        element = self.expression(node.value if kind == "dict" else node.elt)
        start = self.outer_start if opening is None else opening
        clauses = []
        clause = node.for_in
        while clause:
            clause_start = self.take("for")
            target = self.expression(clause.target)
            self.take("in")
            iterable = self.expression(clause.iter)
            conditions = tuple([self.expression(condition.test) for condition in clause.ifs])
            is_async = bool(clause.asynchronous)
            clauses.append(nodes.Clause(clause_start, self.cursor.offset, target, iterable, conditions, is_async))
            clause = clause.inner_for_in
        if brackets:
            self.take(brackets[1])
        return nodes.Comprehension(start, self.cursor.offset, kind, key, element, tuple(clauses))

    # They go by the name of the class, since older releases of LibCST lack the newest kinds of node.
    _READERS: ClassVar[dict[str, Callable[[Any, Any], nodes.Expression]]] = {
        "Name": _name,
        "Attribute": _attribute,
        "Call": _call,
        "Subscript": _subscript,
        "Await": _await,
        "Yield": _yield,
        "UnaryOperation": _unary,
        "BinaryOperation": _operation,
        "BooleanOperation": _logical,
        "Comparison": _comparison,
        "IfExp": _conditional,
        "NamedExpr": _walrus,
        "Lambda": _lambda,
        "StarredElement": _starred,
        "Tuple": _tuple,
        "Dict": _dict,
        "ConcatenatedString": _concatenated,
        "SimpleString": _string,
        **dict.fromkeys(["FormattedString", "TemplatedString"], _formatted),
        **dict.fromkeys(["Integer", "Float", "Imaginary", "Ellipsis"], _number),
        **dict.fromkeys(["List", "Set"], _display),
        **dict.fromkeys(["ListComp", "SetComp", "DictComp", "StarredDictComp"], _comprehension),
        "GeneratorExp": _comprehension,
    }


def _quoted_annotation(text: str, end: int) -> nodes.Expression | None:
    try:
        return ExpressionReader(text, end - len(text)).as_type(cst.parse_expression(text))
    except PARSE_ERRORS:
        return None


def _literals(string: Any) -> tuple[str, ...]:
    if isinstance(string, cst.SimpleString):
        return (string.raw_value,)
    return tuple([part.value for part in string.parts if hasattr(part, "value")])
