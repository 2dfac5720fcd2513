"""Recognises a logging call by its spelling, so that any logger counts, the project's own too."""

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
    """Returns the arguments of all the calls in a chain such as `log.bind(a=1).info(b)`."""
    found: list[nodes.Expression] = []
    while isinstance(node, nodes.Call | nodes.Attribute):
        if isinstance(node, nodes.Call):
            found += [argument.value for argument in node.arguments]
        node = node.function if isinstance(node, nodes.Call) else node.value
    return found


def logger_of(node: nodes.Expression) -> str:
    """Returns `self.log` for `self.log.bind(a=1).info(b)`."""
    while isinstance(node, nodes.Call | nodes.Attribute) and not nodes.dotted(node):
        node = node.function if isinstance(node, nodes.Call) else node.value
    return (nodes.dotted(node) or "").rpartition(".")[0]


def _is_logger(node: nodes.Expression) -> bool:
    if type(node) is nodes.Call:
        return is_logging(node) or _is_logger(node.function)
    if not isinstance(node, nodes.Attribute | nodes.Name):
        return False
    name = (node.id if isinstance(node, nodes.Name) else node.name).lower().strip("_")
    return name == "log" or name.endswith(("logger", "logging"))
