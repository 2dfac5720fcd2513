"""Tells whether anything but workflow code may run a function. Each use of its name has to be explained."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Literal

from determinism_lint.fixes.evidence import CallSpot, ClassSpot, Spot
from determinism_lint.fixes.mentions import Mentions
from determinism_lint.fixes.place import Place
from determinism_lint.project.modules import Module, Modules
from determinism_lint.syntax import nodes

_PLAIN_DECORATOR = re.compile(r"(?:\w+\.)?(?:staticmethod|classmethod|\w*property|override|\w*contextmanager)$")
_HANDLER = re.compile(r"\.(?:run|entrypoint|signal|query|update|validator)\b")

FilesWith = Callable[[str, str], list[str]]
"""For a file and some text, the files of its project that hold the text."""
Audience = Literal["workflows", "by-hand", "anyone"]


class Sharing:
    def __init__(
        self,
        modules: Modules,
        calls: list[CallSpot],
        classes: list[ClassSpot],
        files_with: FilesWith,
    ) -> None:
        self._modules = modules
        self._files_with = files_with
        self._classes = {(each.path, each.start): each for each in classes}
        self._calls: dict[tuple[str, str], list[CallSpot]] = defaultdict(list)
        for call in calls:
            self._calls[call.path, call.name].append(call)
        self._mentions: dict[str, Mentions] = {}
        self._by_hand: dict[tuple[str, int], bool] = {}
        self._builders: dict[tuple[str, str], list[str]] = {}
        self._users: dict[tuple[str, int], list[Place] | None] = {}

    def audience(self, place: Place) -> Audience:
        audience: Audience = "workflows"
        seen, pending = set(), [place]
        while pending:
            place = pending.pop()
            function = next((each for each in place.definitions if isinstance(each, nodes.Function)), None)
            if function is None or not function.name or function not in place.functions:
                return "anyone"
            key = place.module.path, function.start
            if key not in seen:
                seen.add(key)
                if key not in self._users:
                    self._users[key] = self._users_of(place, function)
                    self._by_hand[key] = self._is_called_by_hand(place, function)
                if (users := self._users[key]) is None:
                    return "anyone"
                pending += users
                audience = "by-hand" if self._by_hand[key] else audience
        return audience

    def files_naming(self, path: str, name: str) -> list[Module]:
        paths = dict.fromkeys([path, *self._files_with(path, name)])
        return [self._modules.load(each) for each in paths]

    def _is_called_by_hand(self, place: Place, method: nodes.Function) -> bool:
        """Whether some file, as a rule a test, builds the workflow class itself and calls this method."""
        owner = place.definitions[place.definitions.index(method) - 1]
        if (place.module.path, owner.start) not in self._classes:
            return False
        if (key := (place.module.path, owner.name)) not in self._builders:
            builds = re.compile(rf"{owner.name}\((?<!\w{owner.name}\()(?<!class {owner.name}\()")
            texts = (module.source.text for module in self.files_naming(place.module.path, f"{owner.name}("))
            self._builders[key] = [text for text in texts if builds.search(text)]
        calls = re.compile("" if method.name == "__init__" else rf"\.{method.name}\((?<!self\.{method.name}\()")
        return any(calls.search(text) for text in self._builders[key])

    def _users_of(self, place: Place, function: nodes.Function) -> list[Place] | None:
        """The places in workflow code that use the function. None where there may be others."""
        module, name = place.module, function.name
        outer = place.definitions[: place.definitions.index(function)]
        owner = outer[-1] if outer else None
        decorators = " ".join(module.text_of(each) for each in function.decorators)
        workflow = self._classes.get((module.path, owner.start)) if owner else None
        # A decorator may hand the function to a framework, which calls it by no name.
        is_handed_out = not all(_PLAIN_DECORATOR.match(module.text_of(each)) for each in function.decorators)
        if "activity" in decorators or (is_handed_out and not workflow):
            return None
        if workflow and owner:
            naming = self.files_naming(module.path, owner.name)
            derives = re.compile(rf"class \w+\([^)]*\b{owner.name}\b")
            heirs = [each for each in naming if derives.search(each.source.text)]
            if name.startswith("__"):
                # A worker builds the class itself to get at its activities.
                has_activities = workflow.has_activities or any(" @activity" in each.source.text for each in heirs)
                return None if has_activities else []
            if _HANDLER.search(decorators):
                return []
            is_static = "staticmethod" in decorators or "classmethod" in decorators
            return self._uses(naming if is_static else [module, *heirs], name, is_attribute=True)
        if owner and name.startswith("__"):
            name, owner = owner.name, None
        users = self._uses(self.files_naming(module.path, name), name, is_attribute=owner is not None)
        # Without a use by name, it is reached as a value, and so by whoever else holds that value.
        return users or None

    def _is_in_workflow(self, spot: Spot) -> bool:
        return any(each.path == spot.path and each.start <= spot.start < each.end for each in self._classes.values())

    def _uses(self, modules: list[Module], name: str, is_attribute: bool) -> list[Place] | None:
        users = []
        for module in modules:
            calls = self._calls[module.path, name]
            if module.path not in self._mentions:
                self._mentions[module.path] = Mentions(module.source.text)
            for offset in self._mentions[module.path].of(name, is_attribute):
                spot = Spot(module.path, offset, offset + len(name))
                is_own = module.source.text.endswith("self.", 0, offset) and self._is_in_workflow(spot)
                if is_own or any(call.start <= offset < call.end for call in calls):
                    users.append(Place(module, spot))
                else:
                    return None
        return users
