"""Knows a logging call by its look, so that any logger counts, the project's own too."""

from determinism_lint.syntax import nodes

LEVELS = frozenset({
    "trace", "debug", "info", "success", "warn", "warning", "error", "exception", "critical", "fatal", "log", "msg",
    "adebug", "ainfo", "awarning", "aerror", "aexception",
})  # fmt: skip
DERIVING = frozenset({"bind", "opt", "new", "getChild"})


def is_logging(call: nodes.Call) -> bool:
    function = call.function
    if type(function) is nodes.Attribute:
        return (function.name in LEVELS or function.name in DERIVING) and _is_logger(function.value)
    return type(function) is nodes.Name and function.id == "print"


def only_logs(block: tuple[nodes.Statement, ...]) -> bool:
    for statement in block:
        if isinstance(statement, nodes.Evaluate):
            value = statement.value.value if isinstance(statement.value, nodes.Await) else statement.value
            if not (isinstance(value, nodes.Call) and is_logging(value)):
                return False
        elif isinstance(statement, nodes.If | nodes.For):
            if not all(only_logs(each) for each in nodes.blocks(statement)):
                return False
        elif not (isinstance(statement, nodes.Simple) and statement.keyword == "pass"):
            return False
    return True


def _is_logger(node: nodes.Expression) -> bool:
    if type(node) is nodes.Call:
        return is_logging(node) or _is_logger(node.function)
    name = node.name if type(node) is nodes.Attribute else node.id if type(node) is nodes.Name else ""
    name = name.lower().strip("_")
    return name == "log" or name.endswith(("logger", "logging"))
