"""Finds a class's subclasses, and how the project gets hold of their objects."""

from collections.abc import Iterator
from functools import cached_property

from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.file_syntax import ANYWHERE
from determinism_lint.fixes.usages.node_path import NodePath, name_of
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import SDK_IMPORTS

_AS_BASE = r"class\s+\w+(?:\[.*?\])?\((?:[^()]*?[\s,.])?{}"
_BUILT = r"{}(?:\(|\.__new__|(?<=__new__\({0})\))"
_HANDED_ON = r"{}(?![.(\"'])"
_ARGUMENT = r"{}(?![.(\"'\]])"
_LOOKED_UP = r"getattr\(.*[\"']{}[\"']"
_INSPECTING = ("isinstance", "issubclass", "get_workflow_definition")


class Family:
    def __init__(self, codebase: Codebase, first: NodePath) -> None:
        self._codebase = codebase
        self.members = [first]
        seen = {first.key}
        for member in self.members:
            for place in self._references_to(member, _AS_BASE):
                heir = next((each for each in reversed(place.path) if isinstance(each, nodes.ClassDef)), None)
                if heir and isinstance(place.node, nodes.Name | nodes.Attribute) and place.of(heir).key not in seen:
                    seen.add(place.of(heir).key)
                    self.members.append(place.of(heir))

    @cached_property
    def relatives(self) -> list[NodePath]:
        """Lists the members with their bases, which are all the classes whose `self` may be one of these objects."""
        found = {each.key: each for each in self.members}
        pending = list(self.members)
        while pending:
            place = pending.pop()
            for base in getattr(place.node, "arguments", ()):
                written = base.value.value if isinstance(base.value, nodes.Subscript) else base.value
                new = [each for each in self._codebase.definitions(place, written) if each.key not in found]
                found.update((each.key, each) for each in new)
                pending += new
        return list(found.values())

    def references(self, pattern: str = ANYWHERE, also: str = "") -> Iterator[NodePath]:
        return (place for member in self.members for place in self._references_to(member, pattern, also))

    @cached_property
    def builder(self) -> NodePath | None:
        """It is a place that makes an object without a worker."""
        for member in self.members:
            for place in self._codebase.mentions(member.syntax, "cls", r"{}\(", member.node):
                return place
            for place in self._references_to(member, _BUILT.replace("{0}", name_of(member.node))):
                if not isinstance(place.node, nodes.Const) or ">>>" in place.text:
                    return place
        return None

    @cached_property
    def handed_on(self) -> list[NodePath]:
        """Lists where a class goes into a variable or to a function outside the SDK, so that anyone may build it."""
        named = [place for place in self.references(_HANDED_ON) if not self._is_only_inspected(place)]
        looked_up = self.references(_LOOKED_UP, "getattr")
        return [*named, *looked_up, *filter(None, [self._codebase.opened_up(each.syntax) for each in self.members])]

    def run_by_mistral(self) -> Iterator[NodePath]:
        """Yields the calls of `execute_workflow`, which outside a workflow runs one in its own process."""
        for place in self.references(_ARGUMENT, "execute_workflow"):
            if place.receiving_call and self.is_mistral_start(place, place.receiving_call):
                yield place.of(place.receiving_call)

    def is_mistral_start(self, place: NodePath, call: nodes.Call) -> bool:
        names = self._codebase.libraries(place, call)
        return any(name.startswith("mistralai") and name.endswith(".execute_workflow") for name in names)

    def _is_only_inspected(self, place: NodePath) -> bool:
        if isinstance(place.node, nodes.Const) or place.is_in_annotation:
            return True
        outer = place.outside_displays
        if (call := outer.receiving_call) is None:
            return isinstance(outer.parent, nodes.Arg | nodes.Compare)  # It is a base class, or is compared.
        is_sdk = any(name.startswith(SDK_IMPORTS) for name in self._codebase.libraries(place, call))
        return is_sdk or name_of(call) in _INSPECTING

    def _references_to(self, member: NodePath, pattern: str, also: str = "") -> Iterator[NodePath]:
        name, syntax = name_of(member.node), member.syntax
        if not any(isinstance(each, nodes.FunctionDef | nodes.ClassDef) for each in member.path[:-1]):
            return self._codebase.references(syntax, name, pattern, also)
        found = self._codebase.mentions(syntax, name, pattern, member.path[0])
        return (place for place in found if isinstance(place.node, nodes.Name | nodes.Attribute))
