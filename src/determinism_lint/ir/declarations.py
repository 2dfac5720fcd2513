"""Reads annotations, decorators and the fields of records, as they are spelled."""

from collections.abc import Callable, Iterable

from determinism_lint.ir.model import Decorator, Field, Type
from determinism_lint.syntax import nodes

FIELD_FUNCTIONS = frozenset({"field", "Field", "ib", "attrib", "PrivateAttr", "Factory"})
ANY = Type("Any")

Lower = Callable[[nodes.Expression], int]


def read_type(node: nodes.Expression | None) -> Type | None:
    if node is None:
        return None
    if type(node) is nodes.Const:
        return Type(node.type) if node.type in ("None", "ellipsis") else ANY
    if type(node) is nodes.Arithmetic and set(node.operators) == {"or"}:
        return Type("|", tuple([read_type(each) or ANY for each in node.operands]))
    if type(node) is nodes.Subscript and (name := nodes.dotted(node.value)):
        return Type(name, tuple([read_type(each) or ANY for each in _parameters(node)]))
    return Type(nodes.dotted(node) or "Any")


def read_decorator(node: nodes.Expression) -> Decorator:
    if type(node) is not nodes.Call:
        return Decorator(nodes.dotted(node) or "", (), ())
    constants = [each.value for each in node.arguments if not each.keyword and type(each.value) is nodes.Const]
    texts = tuple([each.value for each in constants if isinstance(each.value, str)])
    return Decorator(nodes.dotted(node.function) or "", texts, tuple([each.keyword or "" for each in node.arguments]))


def is_field_call(node: nodes.Expression | None) -> bool:
    return _called(node) in FIELD_FUNCTIONS


def read_field(name: str, statement: nodes.Assign, lower: Lower) -> Field:
    """Lowers the default factory and the validators. A plain value is left to the caller."""
    field = Field(name, read_type(statement.annotation))
    metadata = _parameters(statement.annotation)[1:] if type(statement.annotation) is nodes.Subscript else ()
    for call in (*metadata, statement.value):
        if type(call) is nodes.Call:
            field.keywords += tuple([each.keyword for each in call.arguments if each.keyword])
        if type(call) is nodes.Call and is_field_call(call):
            _read_options(field, call, lower)
        elif type(call) is nodes.Call and call.arguments and _called(call).endswith("Validator"):
            field.validators += (lower(call.arguments[0].value),)
        elif type(call) is nodes.Call and call.arguments and _called(call) in ("PlainSerializer", "WrapSerializer"):
            field.serializers += (lower(call.arguments[0].value),)
    return field


def _read_options(field: Field, call: nodes.Call, lower: Lower) -> None:
    for argument in call.arguments:
        keyword, value = argument.keyword or ("factory" if _called(call) == "Factory" else "default"), argument.value
        if keyword in ("default_factory", "factory"):
            field.factory = lower(value)
        elif keyword == "default" and type(value) is nodes.Call and _called(value) == "Factory":
            _read_options(field, value, lower)
        elif keyword == "default":
            field.default = lower(value)
        elif keyword in ("alias", "validation_alias") and type(value) is nodes.Const:
            field.aliases += (str(value.value),)
        elif keyword in ("init", "kw_only") and type(value) is nodes.Const:
            field.is_positional &= value.value is (keyword == "init")
            field.is_parameter &= keyword != "init" or bool(value.value)


def _parameters(node: nodes.Subscript) -> tuple[nodes.Expression, ...]:
    return node.index.items if type(node.index) is nodes.Display and node.index.kind == "tuple" else (node.index,)


def _called(node: nodes.Node | None) -> str:
    return (nodes.dotted(node.function) or "").rpartition(".")[2] if type(node) is nodes.Call else ""


def any_of(classes: Iterable[nodes.Expression | None]) -> Type:
    return Type("|", tuple(filter(None, map(read_type, classes))))
