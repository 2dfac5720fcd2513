"""Reads what a workflow and its activities expect of their payloads."""

from collections.abc import Callable

from determinism_lint.breaking.command_graph import PayloadModel, Shape, Slot
from determinism_lint.breaking.symbolic.calls import Calls
from determinism_lint.breaking.symbolic.model_settings import ModelSettings, has_validator, literal_strings
from determinism_lint.breaking.symbolic.sources import place_of
from determinism_lint.breaking.terms import Term
from determinism_lint.ir.files import Code, Site
from determinism_lint.ir.model import Type
from determinism_lint.resolve.domain.contexts import Class, ClassScope, Function
from determinism_lint.resolve.domain.value_sets import ordered
from determinism_lint.resolve.models import records
from determinism_lint.resolve.python import classes, names

ANY = (Shape("any"),)
_SCALARS = ("str", "int", "float", "bool", "None")
_LISTS = ("list", "List", "Sequence", "set", "Set", "frozenset")
_MAPPINGS = ("dict", "Dict", "Mapping")


class Payloads:
    def __init__(self, executor: Calls, number: Callable[[Term], int], by_name: bool) -> None:
        """Mistral passes arguments `by_name`, and Temporal by position."""
        self.models: dict[str, PayloadModel] = {}
        self._executor, self._number, self._by_name = executor, number, by_name

    def signature(self, key: str, function: Function) -> tuple[str, list[str]]:
        """Returns the model of a function's parameters, and their slots in it. A lone pydantic model has none."""
        code, outer = function.code, function.outer
        parameters = [each for each in code.graph.parameters if each.name not in ("self", "cls")]
        defaults = [
            self._executor.value_at(outer, each.default) if each.default and outer else None for each in parameters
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

    def shapes(self, annotation: Type | None, place: Code, field: Site | None = None) -> tuple[Shape, ...]:
        """Returns the types that an annotation admits. `field` is its statement, if it declares a model's field."""
        if annotation is None:
            return ANY
        name, arguments = annotation.name.rpartition(".")[2], annotation.arguments
        if name in ("|", "Union", "Optional"):
            members = tuple(each for argument in arguments for each in self.shapes(argument, place, field))
            return (*members, Shape("None")) if name == "Optional" else members
        if name in ("Annotated", "Literal"):
            return self._of_special_form(name, arguments, place, field)
        if name in (*_LISTS, *_MAPPINGS):
            inner = self.shapes(arguments[-1], place, field) if arguments else ANY
            return (Shape("list" if name in _LISTS else "dict", inner=inner),)
        if name in _SCALARS:
            return (Shape(name),)
        meant = list(ordered(names.spelled(self._executor.reader, place, annotation.name)))
        return self._of_class(meant[0].scope) if len(meant) == 1 and type(meant[0]) is Class else ANY

    def _of_special_form(
        self, name: str, arguments: tuple[Type, ...], place: Code, field: Site | None
    ) -> tuple[Shape, ...]:
        """Reads `Annotated` or `Literal`, whose values the graph does not keep, from the field's statement."""
        statement = self._executor.sources.statement(field)[1] if field else None
        if name == "Literal":
            choices = literal_strings(statement) if statement else []
            return (Shape("choice", choices=tuple(choices)),) if choices else ANY
        if not arguments or (statement and has_validator(statement)):
            return ANY
        return self.shapes(arguments[0], place, field)

    def _of_class(self, scope: ClassScope) -> tuple[Shape, ...]:
        is_pydantic = any(base.startswith("pydantic") for base in scope.library_bases)
        key = f"{scope.file.path} {scope.name} {'pydantic' if is_pydantic else ''}"
        if key in self.models:
            return (Shape("model", key),)
        reader = self._executor.reader
        is_enumeration = classes.has_role(reader, scope, "enumeration")
        is_model = scope.is_record and not any("RootModel" in base for base in scope.library_bases)
        if not (is_enumeration or is_model):
            return ANY
        settings = ModelSettings(scope, reader.heap, self._executor.sources, is_enumeration=is_enumeration)
        if is_enumeration:
            choices = tuple(value or name for name, value in settings.members.items())
            shape = Shape("choice" if all(settings.members.values()) else "any", choices=choices)
            return ANY if settings.adapts else (shape,)
        forbids = settings.forbids_extras or (self._by_name and not is_pydantic)
        adapts = scope.has_unknown_base or settings.adapts
        model = self.models[key] = PayloadModel(place_of(scope.code.name_site), scope.name, {}, forbids, adapts)
        for name, member in records.fields(scope).items():
            if not name.startswith("_") and member.field.type:
                model.slots[name] = self._slot(member, is_validated=name in settings.validated)
        return (Shape("model", key),)

    def _slot(self, member: records.Member, *, is_validated: bool) -> Slot:
        field, site, default = member.field, member.code.whole_site, self._executor.default_of(member)
        shapes = ANY if is_validated or field.validators else self.shapes(field.type, member.code, site)
        number = None if default is None else self._number(default)
        return Slot(place_of(site), field.name, shapes, number, field.aliases)
