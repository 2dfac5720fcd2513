"""Finds who may run the code at a place. Each use of each function that leads there has to be explained."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.families import Family
from determinism_lint.fixes.usages.file_syntax import FileSyntax
from determinism_lint.fixes.usages.node_path import NodePath, name_of, root_of
from determinism_lint.resolve.domain.abstract_values import Library, Package
from determinism_lint.resolve.solver.project import stem_of
from determinism_lint.syntax import nodes

Outsider = Literal["by-hand", "anyone"]
"""The first runs a workflow's method without a worker, as tests do. The second is any other code outside workflows."""
User = NodePath | Outsider | Family

PACKAGING_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_PLAIN_ROLES = frozenset({"static", "class-method", "property", "context-manager"})
_PLAIN_DECORATORS = frozenset({"override", "final", "overload", "abstractmethod", "setter"})
# These call a function that they are given where they are, and keep it for no one else.
_CALLING_AT_ONCE = frozenset({
    "wait_condition", "sorted", "sort", "min", "max", "map", "filter", "reduce", "sub", "add_done_callback",
    "call_soon", "call_later", "set_signal_handler", "set_query_handler", "set_update_handler",
})  # fmt: skip


class Audience(Struct):
    outsider: Outsider | None = None
    workflows: list[NodePath] = []
    """These classes have code that leads there, as far as the search went."""


class Callers:
    def __init__(self, codebase: Codebase, was_analysed: Callable[[NodePath], bool]) -> None:
        self._codebase = codebase
        self._was_analysed = was_analysed
        self._finished: dict[tuple[str, int], Audience] = {}

    def audience(self, place: NodePath) -> Audience:
        key = place.syntax.path, place.functions[-1].start
        self._finished[key] = self._codebase.once(("audience", key), lambda: self._audience(place))
        return self._finished[key]

    def family(self, place: NodePath) -> Family:
        return self._codebase.once(("family", place.key), lambda: Family(self._codebase, place))

    def is_workflow(self, place: NodePath) -> bool:
        decorators = place.node.decorators if isinstance(place.node, nodes.ClassDef) else ()
        return self._was_analysed(place) or any("define" in self._codebase.roles(place, each) for each in decorators)

    def _audience(self, start: NodePath) -> Audience:
        found = Audience()
        seen = set()
        workflows = {}
        pending: list[Iterator[User]] = [iter([start])]
        while pending and found.outsider != "anyone":
            user = next(pending[-1], None)
            if user is None:
                pending.pop()
            elif isinstance(user, str):
                found.outsider = user
            elif isinstance(user, Family):
                workflows.update({each.key: each for each in user.members if self.is_workflow(each)})
            elif not user.functions:
                found.outsider = "anyone"
            elif known := self._finished.get((user.syntax.path, user.functions[-1].start)):
                found.outsider = known.outsider or found.outsider
                workflows.update({each.key: each for each in known.workflows})
            elif (function := user.of(user.functions[-1])).key not in seen:
                seen.add(function.key)
                pending.append(self._codebase.shared(("users", function.key), self._users_of(function)))
        found.workflows = list(workflows.values())
        return found

    def _users_of(self, place: NodePath) -> Iterator[User]:
        function = place.node
        assert isinstance(function, nodes.FunctionDef)
        owner = next(
            (each for each in place.path[-2::-1] if isinstance(each, nodes.FunctionDef | nodes.ClassDef)), None
        )
        family = self.family(place.of(owner)) if isinstance(owner, nodes.ClassDef) and function.name else None
        roles = [self._codebase.roles(place, each) for each in function.decorators]
        if family and any(map(self.is_workflow, family.members)):
            if _is_activity(function, roles) or function.name == "__del__":
                yield "anyone"
            yield from self._of_workflow_method(place, family, set().union(*roles))
        elif not function.name:
            yield self._use(place)
        elif any(
            own.isdisjoint(_PLAIN_ROLES) and name_of(each) not in _PLAIN_DECORATORS
            for each, own in zip(function.decorators, roles, strict=True)
        ):
            yield "anyone"  # A decorator may hand it to a framework, which calls it by no name.
        elif family:
            yield from self._of_object(family)
        elif owner:
            uses = self._codebase.mentions(place.syntax, function.name, within=owner)
            yield from (self._use(each) for each in uses if isinstance(each.node, nodes.Name))
        else:
            yield from self._of_global(place)

    def _of_global(self, place: NodePath) -> Iterator[User]:
        home, name = place.syntax, name_of(place.node)
        is_used = False
        for each in self._codebase.references(home, name):
            if not isinstance(each.node, nodes.Const):
                is_used = True
                yield self._use(each)
            elif _names_a_global(each, name):
                yield "anyone"
        if not is_used or self._is_exposed(home, name):
            yield "anyone"

    def _of_object(self, family: Family) -> Iterator[User]:
        """A method runs where its objects are. Those of a record are also made wherever one is decoded."""
        first = family.members[0]
        is_plain = not any(getattr(each.node, "decorators", ()) for each in family.relatives) and all(
            self._codebase.definitions(each, base.value) or "plain-base" in self._codebase.roles(each, base.value)
            for each in family.relatives
            for base in getattr(each.node, "arguments", ())
        )
        for each in family.references():
            if isinstance(each.node, nodes.Const):
                if _names_a_global(each, name_of(first.node)):
                    yield "anyone"
            elif each.is_in_annotation:
                if not is_plain and not each.functions:
                    yield "anyone"
            elif each.is_called or isinstance(each.parent, nodes.Attribute):
                yield each
            elif (
                not isinstance(each.parent, nodes.Arg)
                or each.parent.keyword == "metaclass"
                or (each.receiving_call and name_of(each.receiving_call) != "isinstance")
            ):
                yield "anyone"
        if any(self._is_exposed(each.syntax, name_of(each.node)) for each in family.members):
            yield "anyone"

    def _of_workflow_method(self, place: NodePath, family: Family, roles: set[str]) -> Iterator[User]:
        name = name_of(place.node)
        yield family
        for relative in family.relatives:
            for each in self._codebase.mentions(relative.syntax, name, _attribute(name), relative.node):
                if isinstance(each.node, nodes.Attribute) and _is_own(each.node.value):
                    yield each if "property" in roles else self._use_of_method(each)
            yield from self._computed_lookups(relative)
        # The SDK is given a handler as a value, so only a call of one counts.
        ending = r"\b" if roles.isdisjoint(("entry", "handler", "query")) else r"\("
        for each in family.references(rf"{{}}\.{name}{ending}"):
            yield self._from_outside(each)
        if "entry" in roles or name == "__init__":
            yield from map(self._from_outside, family.run_by_mistral())
        if family.builder:
            if name.startswith("__") or ">>>" in family.builder.text or self._is_used_by_hand(family, name, roles):
                yield "by-hand"
        elif any(self._may_be_run(family, each, name, "entry" in roles) for each in family.handed_on):
            yield "by-hand"

    def _use_of_method(self, place: NodePath) -> User:
        """Where the project's own code gets it, the analysis has followed it, and a guard serves all other callers."""
        user, call = self._use(place), place.outside_displays.receiving_call
        is_followed = user == "anyone" and call and self._codebase.definitions(place, call.function)
        return "by-hand" if is_followed else user

    def _from_outside(self, place: NodePath) -> User:
        """Judges a use of a workflow class, which runs on a worker only if it is in another workflow."""
        classes = [place.of(each) for each in place.path if isinstance(each, nodes.ClassDef)]
        is_inside = classes and any(map(self.is_workflow, self.family(classes[-1]).members))
        return place if is_inside and place.functions else "by-hand"

    def _computed_lookups(self, relative: NodePath) -> Iterator[NodePath]:
        def find() -> list[NodePath]:
            found = self._codebase.mentions(relative.syntax, "getattr", r"{}\(\s*self,(?!\s*[\"'])", relative.node)
            return [each for each in found if each.is_called]

        return iter(self._codebase.once(("lookups", relative.key), find))

    def _is_used_by_hand(self, family: Family, name: str, roles: set[str]) -> bool:
        """An object can travel, so any use of the name counts unless it is known to be on another object."""
        assert family.builder
        home = family.builder.syntax
        if self._codebase.once(("getattr", home.path), lambda: _looks_up_by_name(self._codebase, home)):
            return True
        for syntax in self._codebase.files_with(home, name):
            is_value_enough = "property" in roles or syntax is home
            pattern = _attribute(name) + ("" if is_value_enough else r"\(")
            for each in self._codebase.mentions(syntax, name, pattern):
                if isinstance(each.node, nodes.Attribute) and not self._is_other(each, each.node.value, family):
                    return True
            lookups = self._codebase.mentions(syntax, name, r"(?:getattr|methodcaller|attrgetter)\(.*[\"']{}[\"']")
            if any(isinstance(each.node, nodes.Const) for each in lookups):
                return True
        return False

    def _is_other(self, place: NodePath, receiver: nodes.Node, family: Family) -> bool:
        if _is_own(receiver):
            return any(isinstance(each, nodes.ClassDef) for each in place.path)
        meanings = self._codebase.meanings(place, receiver)
        if any(isinstance(each, Library | Package) for each in meanings) or self._codebase.definitions(place, receiver):
            return True
        keys = {each.key for each in family.members}
        for call in (calls := _calls_behind(place, receiver)):
            made = [] if call is None else self._codebase.definitions(place, call.function)
            is_other_class = made and all(
                isinstance(each.node, nodes.ClassDef) and each.key not in keys for each in made
            )
            is_library = call and name_of(call)[:1].isupper() and self._codebase.libraries(place, call)
            if not is_other_class and not is_library:
                return False
        return bool(calls)

    def _may_be_run(self, family: Family, handed_on: NodePath, name: str, is_entry: bool) -> bool:
        """Tells whether code that can reach a class in a variable, a table or a parameter may run this method."""
        home, statement = handed_on.syntax, next(each for each in handed_on.path if not nodes.blocks(each))
        holders = [name_of(each) for each in getattr(statement, "targets", [statement])]
        call = handed_on.outside_displays.receiving_call
        files = [
            each
            for holder in filter(None, holders)
            for each in self._codebase.files_with(home, holder)
            if each.has_outside_comments(holder)
        ]
        if call:
            files += [each.syntax for each in self._codebase.definitions(handed_on, call.function)]
        variables = holders if isinstance(statement, nodes.Assign) and name == "__init__" else []
        for syntax in dict.fromkeys([home, *files]):
            if any(any(syntax.offsets(each, r"{}(?:\[.*\])?\(")) for each in variables if each):
                return True
            if self._calls_on_any_class(syntax, name) or (is_entry and self._starts_any_class(syntax, family)):
                return True
        return name == "__init__" and self._codebase.is_test(home)

    def _calls_on_any_class(self, syntax: FileSyntax, method: str) -> bool:
        """Looks for code such as `chosen().method()`, where `chosen` is a variable."""
        for each in self._codebase.mentions(syntax, method, _attribute(method) + r"\("):
            calls = _calls_behind(each, each.node.value) if isinstance(each.node, nodes.Attribute) else []
            if any(call and self._is_variable(each, call.function) for call in calls):
                return True
        return False

    def _starts_any_class(self, syntax: FileSyntax, family: Family) -> bool:
        """Looks for Mistral's `execute_workflow(chosen)` outside a workflow, where `chosen` is a variable."""
        for each in self._codebase.mentions(syntax, "execute_workflow", r"{}\("):
            start = each.parent
            if isinstance(start, nodes.Call) and start.arguments and family.is_mistral_start(each, start):
                is_chosen = self._is_variable(each, start.arguments[0].value)
                if is_chosen and self._from_outside(each) == "by-hand":
                    return True
        return False

    def _is_variable(self, place: NodePath, node: nodes.Node) -> bool:
        is_fixed = self._codebase.definitions(place, node) or self._codebase.libraries(place, node)
        return isinstance(node, nodes.Call) or not is_fixed

    def _use(self, place: NodePath) -> User:
        """A function that is not called on the spot has to stay with its workflow."""
        call, statement = place.receiving_call, place.outside_displays.parent
        if place.is_called or (call and name_of(call) in _CALLING_AT_ONCE):
            return place
        targets = statement.targets if isinstance(statement, nodes.Assign) else ()
        is_on_self = all(isinstance(each, nodes.Attribute) and _is_own(each.value) for each in targets)
        variable = name_of(targets[0]) if len(targets) == 1 and isinstance(targets[0], nodes.Name) else ""
        if variable and place.is_local(variable):
            uses = self._codebase.mentions(place.syntax, variable, within=place.functions[-1])
            loads = [each for each in uses if isinstance(each.node, nodes.Name) and each.node not in targets]
            is_kept = all((each.up if isinstance(each.parent, nodes.Subscript) else each).is_called for each in loads)
            return place if is_kept else "anyone"
        return place if targets and is_on_self else "anyone"

    def _is_exposed(self, home: FileSyntax, name: str) -> bool:
        """Tells whether a global is a script or a plugin of the package, or may be looked up by a computed name."""
        folder, root = home.path, self._codebase.root(home)
        entry = re.compile(rf"\b{re.escape(stem_of(home.path))}\s*:\s*{name}\b".encode(errors="replace"))
        while folder != root and folder != (folder := os.path.dirname(folder)):
            if any(entry.search(self._codebase.workspace.data(os.path.join(folder, file))) for file in PACKAGING_FILES):
                return True
        return self._codebase.opened_up(home) is not None


def _is_activity(function: nodes.FunctionDef, roles: list[set[str]]) -> bool:
    return any("activity" in each for each in [*map(name_of, function.decorators), *roles])


def _attribute(name: str) -> str:
    return rf"{{}}(?<=\.{name})"


def _is_own(receiver: nodes.Node) -> bool:
    return nodes.dotted(receiver) in ("self", "cls") or (type(receiver) is nodes.Call and name_of(receiver) == "super")


def _names_a_global(string: NodePath, name: str) -> bool:
    """Tells whether the string names it in a doctest, in `__all__`, as a dotted path, or for `getattr`."""
    statement, call = string.outside_displays.parent, string.receiving_call
    targets = [*getattr(statement, "targets", ()), getattr(statement, "target", statement)]
    is_path = re.search(rf"[.:]{name}\b", string.text) is not None
    is_listed = "__all__" in map(name_of, targets) or (call is not None and root_of(call.function) == "__all__")
    is_looked_up = call is not None and name_of(call) in ("getattr", "setattr", "object", "attrgetter", "methodcaller")
    return ">>>" in string.text or is_path or is_listed or is_looked_up


def _looks_up_by_name(codebase: Codebase, syntax: FileSyntax) -> bool:
    calls = [each.parent for each in codebase.mentions(syntax, "getattr", r"{}\(") if each.is_called]
    return any(isinstance(each, nodes.Call) and len(each.arguments) == 2 for each in calls)


def _calls_behind(place: NodePath, receiver: nodes.Node) -> list[nodes.Call | None]:
    """Returns the calls whose result the expression may be. None stands for any other origin."""
    if not isinstance(receiver, nodes.Name):
        return [receiver if isinstance(receiver, nodes.Call) else None]
    found: list[nodes.Call | None] = []
    for statement in (each.statement for each in place.bindings(receiver.id) or ()):
        value = statement.items[0].manager if isinstance(statement, nodes.With) else getattr(statement, "value", None)
        found.append(value if isinstance(value, nodes.Call) else None)
    return found
