"""Turns the text of one catalog file into rows, or says on which line it is wrong.

It reads YAML's node tree and constructs no object from it. That is quicker, keeps lines, and shows repeated keys.
"""

import re
from difflib import get_close_matches

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from determinism_lint.catalog.entries import BANNABLE_CODES, Ban, Entries
from determinism_lint.catalog.patterns import check_pattern, is_name
from determinism_lint.catalog.roles import ROLES, is_role
from determinism_lint.errors import UsageError

_NULL = "tag:yaml.org,2002:null"
_CONDITIONS = ("unless-argument", "if-argument", "unless-text", "if-text", "unless-given")
# It does not work out the type of each scalar, so a built-in file may have no empty section.
_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read_entries(path: str, content: bytes, *, built_in: bool) -> Entries:
    """Returns the rows. The patterns of a built-in file are left to the tests, since a check expands them all."""
    try:
        # The C parser ends the process on very deep nesting, so it gets only our own files.
        root = yaml.compose(content, _FAST_LOADER if built_in else yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        fault = ", ".join(filter(None, (error.context, error.problem)))
        raise UsageError(f"{path}{line}: invalid YAML: {fault}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{path}: invalid YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise UsageError(f"{path}: invalid YAML: nested too deeply") from None
    return _Reader(path, check_patterns=not built_in).entries(root)


class _Reader:
    def __init__(self, path: str, *, check_patterns: bool) -> None:
        self._path = path
        self._check_patterns = check_patterns

    def entries(self, root: Node | None) -> Entries:
        sections = self._fields(root, "key", ("ban", "trust", "same", "roles"))
        trusted = self._items(sections.get("trust"))
        # An unquoted `{a,b}` is a mapping too, and gets the advice to quote it.
        calls = [row for row in trusted if isinstance(row, MappingNode) and any(v.tag != _NULL for _, v in row.value)]
        roles = [(self._role(key), rows) for key, rows in self._pairs(sections.get("roles"))]
        return Entries(
            bans=[
                self._ban(row, code)
                for code, rows in self._fields(sections.get("ban"), "code", BANNABLE_CODES).items()
                for row in self._items(rows)
            ],
            trusted=[self._pattern(row) for row in trusted if row not in calls],
            trusted_calls=[self._ban(row, "") for row in calls],
            same=[(self._pattern(key), self._name(value)) for key, value in self._pairs(sections.get("same"))],
            roles=[(self._pattern(row), role) for role, rows in roles for row in self._items(rows)],
        )

    def _ban(self, row: Node, code: str) -> tuple[str, Ban]:
        if not isinstance(row, MappingNode):
            return self._pattern(row), Ban(code)
        fields = self._fields(row, "key", ("name", *(["when"] if code else []), *_CONDITIONS))
        if "name" not in fields:
            raise self._fault(row, "this row has no `name`")
        when = self._text(fields["when"]) if "when" in fields else "call"
        if when not in ("call", "read"):
            raise self._fault(fields["when"], f"`when` is `call` or `read`, not {when!r}")
        ban = Ban(
            code,
            "call" if when == "call" else "read",
            self._arguments(fields.get("unless-argument")),
            self._arguments(fields.get("if-argument")),
            self._expression(fields, "unless"),
            self._expression(fields, "if"),
            self._arguments(fields.get("unless-given")),
        )
        if when == "read" and ban.is_conditional:
            raise self._fault(row, "a ban with `when: read` cannot depend on arguments")
        return self._pattern(fields["name"]), ban

    def _expression(self, fields: dict[str, Node], side: str) -> str:
        if (node := fields.get(f"{side}-text")) is None:
            return ""
        if f"{side}-argument" not in fields:
            raise self._fault(node, f"`{side}-text` needs `{side}-argument`, to say which argument has the text")
        try:
            return re.compile(self._text(node)).pattern if self._check_patterns else self._text(node)
        except (re.error, OverflowError, RecursionError) as error:
            raise self._fault(node, f"bad regular expression: {error}") from None

    def _arguments(self, node: Node | None) -> tuple[int | str, ...]:
        return tuple(map(self._argument, self._items(node))) if node else ()

    def _argument(self, node: Node) -> int | str:
        text = self._text(node)
        if text.isidentifier():
            return text
        if text.isdecimal() and len(text) <= 3:
            return int(text)
        raise self._fault(node, f"{text!r} is neither a position from 0 nor a keyword")

    def _pattern(self, node: Node) -> str:
        pattern = self._text(node)
        if self._check_patterns:
            try:
                check_pattern(pattern)
            except ValueError as error:
                raise self._fault(node, f"bad pattern {pattern!r}: {error}") from None
        return pattern

    def _role(self, node: Node) -> str:
        role = self._text(node)
        if not is_role(role):
            hint = "".join(f"; did you mean {each!r}?" for each in get_close_matches(role, ROLES, n=1))
            raise self._fault(node, f"unknown role {role!r}{hint}")
        return role

    def _name(self, node: Node) -> str:
        name = self._text(node)
        if not is_name(name):
            raise self._fault(node, f"expected one name without wildcards or braces, not {name!r}")
        return name

    def _text(self, node: Node) -> str:
        if not isinstance(node, ScalarNode):
            raise self._fault(node, "expected a name (quote a pattern that starts with `{`)")
        return str(node.value).strip()

    def _items(self, node: Node | None) -> list[Node]:
        if node is None or node.tag == _NULL:
            return []
        if not isinstance(node, SequenceNode):
            raise self._fault(node, "expected a list")
        return list(node.value)

    def _pairs(self, node: Node | None) -> list[tuple[Node, Node]]:
        if node is None or node.tag == _NULL:
            return []
        if not isinstance(node, MappingNode):
            raise self._fault(node, "expected a mapping")
        seen = set()
        for key, _ in node.value:
            text = self._text(key)
            if text in seen:
                raise self._fault(key, f"{text!r} is given twice")
            seen.add(text)
        return list(node.value)

    def _fields(self, node: Node | None, noun: str, allowed: tuple[str, ...]) -> dict[str, Node]:
        fields = {}
        for key, value in self._pairs(node):
            text = self._text(key)
            if text not in allowed:
                raise self._fault(key, f"unknown {noun} {text!r}; expected one of {', '.join(allowed)}")
            fields[text] = value
        return fields

    def _fault(self, node: Node, message: str) -> UsageError:
        return UsageError(f"{self._path}:{node.start_mark.line + 1}: {message}")
