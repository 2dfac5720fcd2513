"""Infers the type of a value, where it is one that both SDKs carry to an activity and back unchanged."""

import re

from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.node_path import NodePath, name_of
from determinism_lint.syntax import nodes

JSON = "Any"
_PLAIN = re.compile(r"(?:(?:str|int|float|bool|None|list|tuple(?=\[))\b|dict(?:\[str,|\b(?!\[))|\.\.\.|[\[\], |])+")
_OF_CALLS = {
    **dict.fromkeys(["read_text", "getcwd", "gethostname", "getoutput", "getuser", "str"], "str"),
    **dict.fromkeys(["exists", "is_file", "is_dir", "isfile", "isdir", "bool"], "bool"),
    **dict.fromkeys(["getsize", "getpid", "system", "int", "len"], "int"),
    "listdir": "list[str]",
    **dict.fromkeys(["json", "load", "loads"], JSON),
    "float": "float",
}
_OF_ATTRIBUTES = {"text": "str", "status_code": "int", "returncode": "int", "ok": "bool", "is_success": "bool"}
_OF_TEXT_FILES = {"read": "str", "readline": "str", "readlines": "list[str]"}
_OF_TEXT = {"strip": "str", "lower": "str", "upper": "str", "split": "list[str]", "splitlines": "list[str]"}


def is_plain(annotation: str) -> bool:
    return _PLAIN.fullmatch(annotation) is not None


def type_of(codebase: Codebase, place: NodePath, node: nodes.Node, seen: tuple[str, ...] = ()) -> str | None:
    """`place` is in the same function."""
    if isinstance(node, nodes.Const):
        return node.type if is_plain(node.type) else None
    if isinstance(node, nodes.Formatted | nodes.Compare):
        return "str" if isinstance(node, nodes.Formatted) else "bool"
    if isinstance(node, nodes.Arithmetic) and set(node.operators) == {"add"}:
        return "str" if any(type_of(codebase, place, each, seen) == "str" for each in node.operands) else None
    if isinstance(node, nodes.Subscript):
        return "str" if "os.environ" in codebase.libraries(place, node.value) else None
    if isinstance(node, nodes.Await):
        return _of_result(codebase, place, node.value)
    if isinstance(node, nodes.Call):
        return _of_call(codebase, place, node, seen)
    if (name := nodes.dotted(node)) and name not in seen and re.fullmatch(r"(?:self\.)?\w+", name):
        return _of_variable(codebase, place, name, (*seen, name))
    return _OF_ATTRIBUTES.get(node.name) if isinstance(node, nodes.Attribute) else None


def declared_result(definition: NodePath) -> str | None:
    returns = definition.node.returns if isinstance(definition.node, nodes.FunctionDef) else None
    written = definition.syntax.on_one_line(returns) if returns else ""
    return written if is_plain(written) else None


def _of_result(codebase: Codebase, place: NodePath, call: nodes.Node) -> str | None:
    """Returns the declared result of a function of the project, or of an activity."""
    if not isinstance(call, nodes.Call):
        return None
    is_command = call.arguments and "returns-result" in codebase.roles(place, call)
    found = codebase.definitions(place, call.arguments[0].value if is_command else call.function)
    return declared_result(found[0]) if len(found) == 1 else None


def _of_call(codebase: Codebase, place: NodePath, call: nodes.Call, seen: tuple[str, ...]) -> str | None:
    name, libraries = name_of(call), codebase.libraries(place, call)
    if libraries in (["os.getenv"], ["os.environ.get"]):
        default = type_of(codebase, place, call.arguments[1].value, seen) if call.arguments[1:] else "None"
        return default if default in ("str", None) else f"str | {default}"
    if isinstance(call.function, nodes.Attribute):
        owner = call.function.value
        if name in _OF_TEXT_FILES:
            return _OF_TEXT_FILES[name] if _is_text_file(place, owner) else None
        if name in _OF_TEXT:
            return _OF_TEXT[name] if type_of(codebase, place, owner, seen) == "str" else None
    if name in ("load", "loads") and libraries != [f"json.{name}"]:
        return None
    return _of_result(codebase, place, call) if codebase.definitions(place, call.function) else _OF_CALLS.get(name)


def _is_text_file(place: NodePath, node: nodes.Node) -> bool:
    if isinstance(node, nodes.Name):
        items = [item for each in place.path if isinstance(each, nodes.With) for item in each.items]
        node = next((item.manager for item in items if nodes.dotted(item.target) == name_of(node)), node)
    if not isinstance(node, nodes.Call) or name_of(node) != "open":
        return False
    is_method = isinstance(node.function, nodes.Attribute) and isinstance(node.function.value, nodes.Call)
    if not is_method and not isinstance(node.function, nodes.Name):
        return False  # Functions such as `gzip.open` give bytes.
    options = node.arguments if is_method else node.arguments[1:]
    modes = [each.value for each in options if each.keyword in (None, "mode")][:1]
    return all(isinstance(each, nodes.Const) and "b" not in str(each.value) for each in modes)


def _of_variable(codebase: Codebase, place: NodePath, name: str, seen: tuple[str, ...]) -> str | None:
    """The name is that of a local variable, or `self.name`."""
    function, syntax = place.functions[-1], place.syntax
    if parameter := next((each for each in function.parameters if each.name == name), None):
        return _of_parameter(codebase, place.of(function), function, parameter)
    word = name.rpartition(".")[2]
    mentions = codebase.mentions(syntax, word, r"{}\s*(?::|=(?!=))", place.path[0] if "." in name else function)
    writes = [each for each in mentions if nodes.dotted(each.node) == name and each.functions]
    if "." not in name and len(writes) != len(place.bindings(name) or ()):
        return None
    found: set[str | None] = set()
    for each in writes:
        if isinstance(each.parent, nodes.Assign) and each.parent.annotation:
            written = syntax.on_one_line(each.parent.annotation)
            return written if is_plain(written) else None
        value = each.parent.value if isinstance(each.parent, nodes.Assign) else None
        found.add(type_of(codebase, each, value, seen) if value else None)
    return found.pop() if len(found) == 1 else None


def _of_parameter(
    codebase: Codebase, place: NodePath, function: nodes.FunctionDef, parameter: nodes.Parameter
) -> str | None:
    if not parameter.annotation or "*" in parameter.kind or parameter.name in place.syntax.locals_of(function):
        return None
    written = place.syntax.on_one_line(parameter.annotation)
    # What a run was started with has been serialised before.
    is_input = any("entry" in codebase.roles(place, each) for each in function.decorators)
    return written if is_input or is_plain(written) else None
