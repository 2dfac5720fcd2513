"""Knows a logging call by its look, so that any logger counts, the project's own too."""

from determinism_lint.syntax import nodes

# On something named `log` these are a collection's or a file's, and on a logger they give no message.
_NOT_LEVELS = frozenset(dir(list) + dir(dict) + dir(set) + dir(str)) | {"read", "write", "open", "close", "flush"}
# structlog runs these in a thread, which the catalog knows.
_NOT_LEVELS |= {"adebug", "ainfo", "awarning", "aerror", "acritical", "afatal", "aexception", "alog"}


def is_logging(call: nodes.Call) -> bool:
    function = call.function
    if type(function) is nodes.Attribute:
        return _is_logger(function.value) and function.name not in _NOT_LEVELS
    return type(function) is nodes.Name and function.id == "print"


def logged(node: nodes.Expression) -> list[nodes.Expression]:
    """The arguments of all the calls in a chain such as `log.bind(a=1).info(b)`."""
    found: list[nodes.Expression] = []
    while isinstance(node, nodes.Call | nodes.Attribute):
        found += [argument.value for argument in node.arguments] if isinstance(node, nodes.Call) else []
        node = node.function if isinstance(node, nodes.Call) else node.value
    return found


def _is_logger(node: nodes.Expression) -> bool:
    if type(node) is nodes.Call:
        return is_logging(node) or _is_logger(node.function)
    name = node.name if type(node) is nodes.Attribute else node.id if type(node) is nodes.Name else ""
    name = name.lower().strip("_")
    return name == "log" or name.endswith(("logger", "logging"))
