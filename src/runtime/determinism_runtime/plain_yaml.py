"""Reads and writes YAML in which only JSON's literals are more than text: `NO`, `01234` and `12:30` stay strings."""

import re
from typing import Any

import yaml

_LITERALS = {
    "null": r"|~|null|Null|NULL",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: Any = {  # noqa: RUF012
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(rf"({pattern})\Z")) for tag, pattern in _LITERALS.items()]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise ValueError(f"the key {key.value!r} is given twice, again in line {key.start_mark.line + 1}")
                seen.add(key.value)
        return node


def load(data: bytes) -> Any:
    """Parses the text, and raises `ValueError` if it is not YAML."""
    try:
        return yaml.load(data, _Loader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None


class _Dumper(yaml.SafeDumper):
    """It quotes what either this module or another reader would take for more than text."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(rf"({_LITERALS['float']})\Z"), None)


def dump(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=110)
