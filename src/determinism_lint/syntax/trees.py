"""LibCST's parser, with plain records for nodes. Its own classes take longer to import and to fill than it to parse.

The parser asks the module `libcst` for each class by its public name, and passes the public fields by keyword. So
for the length of a parse another module answers to that name. A test holds its trees against LibCST's own.
"""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from threading import Lock
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

__all__ = ["ParserSyntaxError", "cst", "parse_expression", "parse_module"]

_PACKAGE = "libcst"
# No reader looks into these. They are three quarters of a tree.
LAYOUT = (
    "SimpleWhitespace", "Newline", "TrailingWhitespace", "ParenthesizedWhitespace", "EmptyLine", "Comment", "Comma",
    "Dot", "AssignEqual", "Colon", "LeftSquareBracket", "RightSquareBracket", "LeftCurlyBrace", "RightCurlyBrace",
)  # fmt: skip


class ParserSyntaxError(Exception):
    def __init__(self, message: str, *, raw_line: int, **_: object) -> None:
        super().__init__(message)
        self.raw_line = raw_line


class _Record(SimpleNamespace):
    # The parser leaves out the fields that are absent.
    annotation = asname = asynchronous = bound = cause = default = exc = finalbody = format_spec = guard = None
    inner_for_in = key = keyword = lower = lpar = module = msg = name = orelse = pattern = rest = returns = None
    rpar = star_arg = star_kwarg = step = type = type_parameters = upper = value = None


def _class_named(name: str) -> type:
    if not name[0].isupper():
        raise AttributeError(name)
    setattr(cst, name, record := type(name, (_Record,), {}))
    return record


if TYPE_CHECKING:
    import libcst as cst
else:
    cst = module_from_spec(find_spec(_PACKAGE))
    vars(cst).update(dict.fromkeys(LAYOUT, "".format))  # the quickest function that takes any keywords
    vars(cst).update(ParserSyntaxError=ParserSyntaxError, __getattr__=_class_named)
_turn = Lock()
# For each node the parser runs its caller's `__import__`, and then takes the module from `sys.modules` anyway.
_call = eval("lambda work, argument: work(argument)", {"__builtins__": {"__import__": "".format}})


def _standing_in(work: Callable[..., Any], argument: str) -> Any:
    """Other code of the process, such as a plugin of flake8, may use the real module."""
    with _turn:
        real, sys.modules[_PACKAGE] = sys.modules.get(_PACKAGE), cst
        try:
            return _call(work, argument)
        finally:
            if real:
                sys.modules[_PACKAGE] = real
            else:
                del sys.modules[_PACKAGE]


_parser = _standing_in(import_module, f"{_PACKAGE}.native")
parse_module: "Callable[[str], cst.Module]" = partial(_standing_in, _parser.parse_module)
parse_expression: "Callable[[str], cst.BaseExpression]" = partial(_standing_in, _parser.parse_expression)
