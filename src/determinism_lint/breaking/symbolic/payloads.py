"""Reads what a workflow and its activities expect of their payloads."""

import re
from collections.abc import Callable

from determinism_lint.breaking.command_graph import PayloadModel, Shape, Slot
from determinism_lint.breaking.symbolic.calls import Calls
from determinism_lint.breaking.symbolic.sources import place_of
from determinism_lint.breaking.terms import Term
from determinism_lint.ir.files import Code
from determinism_lint.ir.model import Type
from determinism_lint.resolve.domain.abstract_values import ordered
from determinism_lint.resolve.domain.contexts import Class, ClassScope, Function
from determinism_lint.resolve.models import records
from determinism_lint.resolve.python import classes, names

ANY = (Shape("any"),)
_SCALARS = ("str", "int", "float", "bool", "None")
_LISTS = ("list", "List", "Sequence", "set", "Set", "frozenset")
_MAPPINGS = ("dict", "Dict", "Mapping")
_MEMBER = re.compile(r"""^[ \t]+(\w+)[ \t]*=[ \t]*(?:["']([^"'\n]*)["'])?""", re.MULTILINE)
_LITERAL = re.compile(r"Literal\[([^\]]*)")
_QUOTED = re.compile(r"""["']([^"'\n]*)["']""")
_FORBIDS = re.compile(r"""extra["']?\s*[=:]\s*(?:["']|Extra\.)forbid""")
_ADAPTS = re.compile(
    r"""model_validator\(\s*mode\s*=\s*["'](?:before|wrap)|pre\s*=\s*True|def _missing_|AliasChoices"""
)


class Payloads:
    def __init__(self, unfolder: Calls, number: Callable[[Term], int], by_name: bool) -> None:
        """Mistral passes arguments `by_name`, and Temporal by position."""
        self.models: dict[str, PayloadModel] = {}
        self._unfolder, self._number, self._by_name = unfolder, number, by_name

    def signature(self, key: str, function: Function) -> tuple[str, list[str]]:
        """The model of a function's parameters, and each one's slot in it. A model that is flattened has none."""
        code, outer = function.code, function.outer
        parameters = [each for each in code.graph.parameters if each.name not in ("self", "cls")]
        defaults = [
            self._unfolder.value_at(outer, each.default) if each.default and outer else None for each in parameters
        ]
        shapes = [self.shapes(each.type, code) for each in parameters]
        if self._by_name and len(shapes) == 1 and len(shapes[0]) == 1 and shapes[0][0].model.endswith("pydantic"):
            return shapes[0][0].model, [""]
        is_open = any(each.kind[:1] == "*" for each in parameters)
        place = place_of(code.name_site)
        model = self.models[key] = PayloadModel(place, code.graph.name, {}, not is_open, is_open, not self._by_name)
        for at, (parameter, default, shape) in enumerate(zip(parameters, defaults, shapes, strict=True)):
            slot = Slot(place, parameter.name, shape, None if default is None else self._number(default))
            model.slots[parameter.name if self._by_name else f"{key} {at}"] = slot
        return key, list(model.slots)

    def shapes(self, annotation: Type | None, place: Code, text: str = "") -> tuple[Shape, ...]:
        """`text` is the source that holds the annotation."""
        if annotation is None:
            return ANY
        name, arguments = annotation.name.rpartition(".")[2], annotation.arguments
        if name in ("|", "Union", "Optional"):
            members = [each for argument in arguments for each in self.shapes(argument, place, text)]
            return (*members, *[Shape("None")] * (name == "Optional"))
        if name == "Annotated" and arguments:
            return ANY if "Validator" in text else self.shapes(arguments[0], place, text)
        if name == "Literal" and (choices := _QUOTED.findall(" ".join(_LITERAL.findall(text)))):
            return (Shape("choice", choices=tuple(choices)),)
        if name in (*_LISTS, *_MAPPINGS):
            inner = self.shapes(arguments[-1], place, text) if arguments else ANY
            return (Shape("list" if name in _LISTS else "dict", inner=inner),)
        if name in _SCALARS:
            return (Shape(name),)
        meant = list(ordered(names.spelled(self._unfolder.reader, place, annotation.name)))
        return self._of_class(meant[0].scope) if len(meant) == 1 and type(meant[0]) is Class else ANY

    def _of_class(self, scope: ClassScope) -> tuple[Shape, ...]:
        is_pydantic = any(base.startswith("pydantic") for base in scope.library_bases)
        key = f"{scope.file.path} {scope.name} {'pydantic' if is_pydantic else ''}"
        if key in self.models:
            return (Shape("model", key),)
        text = "\n".join([each.code.whole_site.text for each in scope.order])
        if classes.has_role(self._unfolder.reader, scope, "enumeration") and not _ADAPTS.search(text):
            members = _MEMBER.findall(text)
            is_text = all(value for _, value in members)
            return (Shape("choice" if is_text else "any", choices=tuple([value or name for name, value in members])),)
        if not scope.is_record or any("RootModel" in base for base in scope.library_bases):
            return ANY
        forbids = bool(_FORBIDS.search(text)) or (self._by_name and not is_pydantic)
        adapts = scope.has_unknown_base or bool(_ADAPTS.search(text))
        model = self.models[key] = PayloadModel(place_of(scope.code.name_site), scope.name, {}, forbids, adapts)
        for name, member in records.fields(scope).items():
            if not name.startswith("_") and member.field.type:
                site, default = member.code.whole_site, self._unfolder.default_of(member)
                is_converted = member.field.validators or re.search(rf"""validator\([^)]*["']{name}["']""", text)
                shapes = ANY if is_converted else self.shapes(member.field.type, member.code, site.text)
                number = None if default is None else self._number(default)
                model.slots[name] = Slot(place_of(site), name, shapes, number, member.field.aliases)
        return (Shape("model", key),)
