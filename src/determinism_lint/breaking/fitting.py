"""Checks that the payloads which the old revision recorded fit the types of the new one."""

from determinism_lint.breaking.breakages import Breakage
from determinism_lint.breaking.command_graph import CommandGraph, PayloadModel, Shape, Slot, SourceRange

_DECODABLE = {("int", "float"), ("bool", "int"), ("bool", "float"), ("model", "dict"), ("choice", "str")}
# These depend on the values, of which nothing is known.
_MAYBE_DECODABLE = {("dict", "model"), ("str", "choice"), ("float", "int")}


class Fitting:
    def __init__(self, old: CommandGraph, new: CommandGraph) -> None:
        self._old, self._new = old, new
        self.breakages: list[Breakage] = []
        self.added: dict[str, int] = {}
        """This maps the fields that old payloads lack to their defaults."""
        self.defaults: dict[str, list[tuple[int, int]]] = {}
        """These are the old and the new defaults of what a caller may have left out."""
        self.new_choices: set[str] = set()
        self._seen: set[tuple[str, str, bool]] = set()
        for key, handler in old.handlers.items():
            if key in new.handlers:
                title = "the input" if handler.kind == "entry point" else f"the {handler.kind} `{handler.name}`"
                self._models(handler.takes, new.handlers[key].takes, title, is_input=True)
        for name in (each for each in old.results if each in new.results):
            self._shapes(old.results[name], new.results[name], f"the result of `{name}`", False)
        for name in (each for each in old.arguments if each in new.arguments):
            self._parameters(old.models[old.arguments[name]], new.models[new.arguments[name]], name)

    def _parameters(self, old: PayloadModel, new: PayloadModel, activity: str) -> None:
        """Reports a new required parameter, since a scheduled activity keeps its arguments and is retried for ever."""
        for name, slot in new.slots.items():
            if name not in old.slots and slot.default is None and not new.adapts:
                self._report(f"a scheduled `{activity}`", f"it lacks `{slot.title}`, which has no default", slot.place)

    def _models(self, old_key: str, new_key: str, title: str, is_input: bool) -> None:
        if (old_key, new_key, is_input) in self._seen:
            return
        self._seen.add((old_key, new_key, is_input))
        old, new = self._old.models[old_key], self._new.models[new_key]
        unread, count = dict(old.slots), len(self.breakages)
        for name, slot in new.slots.items():
            known = {name, *slot.aliases}
            earlier = next((each for each, own in unread.items() if known & {each, *own.aliases}), None)
            if earlier is not None:
                self._slots(name, unread.pop(earlier), slot, title, is_input, new)
            elif slot.default is not None:
                self.added[name] = slot.default
                if new.is_positional and any(each.model for own in old.slots.values() for each in own.shapes):
                    problem = f"with the new parameter `{slot.title}`, the SDK hands its models over as dicts"
                    self._report(title, problem, slot.place)
            elif not (new.adapts or old.adapts):
                self._report(title, f"it lacks `{slot.title}`, which `{new.title}` now requires", slot.place)
        if unread and new.forbids_extras and not new.adapts and count == len(self.breakages):
            self._report(title, f"`{new.title}` no longer takes `{next(iter(unread.values())).title}`", new.place)

    def _slots(self, name: str, old: Slot, new: Slot, title: str, is_input: bool, model: PayloadModel) -> None:
        problem = self._shapes(old.shapes, new.shapes, title, is_input)
        if is_input and old.default is not None:
            if new.default is None:
                problem = problem or "may have been left out, and now has no default"
            else:
                self.defaults.setdefault(name, []).append((old.default, new.default))
        if problem and not model.adapts:
            self._report(title, f"`{new.title}` of `{model.title}` {problem}", new.place)

    def _shapes(self, old: tuple[Shape, ...], new: tuple[Shape, ...], title: str, is_input: bool) -> str:
        """Says what is wrong with the types themselves. The faults of models are reported at their fields."""
        before, after = [{choice for each in shapes for choice in each.choices} for shapes in (old, new)]
        if before:
            self.new_choices |= after - before
        for shape in old:
            alike = [each for each in new if each.name == shape.name]
            if any(_may_decode(shape, each) for each in new):
                continue
            if not alike:
                held = "None" if shape.name == "None" else f"a {shape.name}"
                return f"may hold {held}, which its type no longer admits"
            if lost := [each for each in shape.choices if each not in after]:
                return f"may hold {lost[0]!r}, which its type no longer admits"
            if shape.model:
                self._successor_model(shape.model, [each.model for each in alike], title, is_input)
            elif len(alike) == 1 and (problem := self._shapes(shape.inner, alike[0].inner, title, is_input)):
                return problem
        return ""

    def _successor_model(self, old: str, options: list[str], title: str, is_input: bool) -> None:
        """Compares a model with the one of its name among the new options, or else with the only one."""
        namesakes = [each for each in options if self._new.models[each].title == self._old.models[old].title]
        if namesakes or len(options) == 1:
            self._models(old, (namesakes or options)[0], title, is_input)

    def _report(self, title: str, problem: str, place: SourceRange) -> None:
        self.breakages.append(Breakage("unfit payload", title, problem, new_place=place))


def _may_decode(old: Shape, new: Shape) -> bool:
    return "any" in (old.name, new.name) or (old.name, new.name) in _DECODABLE | _MAYBE_DECODABLE
