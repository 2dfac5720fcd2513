"""Finds the smallest piece of a workflow's method that holds some I/O and the whole life of its file handles."""

from __future__ import annotations

from msgspec import Struct

from determinism_lint.fixes.activity.types import declared_result, type_of
from determinism_lint.fixes.conditions import Doubt
from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.node_path import NodePath, name_of
from determinism_lint.ir.origins import MUTATING
from determinism_lint.rules.advice import names_a_secret
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import SDK_IMPORTS, bindings_in

_JUMPS = ("break", "continue", "del")


class Input(Struct):
    name: str
    argument: str
    type: str | None
    uses: list[nodes.Node]


class Region:
    def __init__(self, codebase: Codebase, place: NodePath, helper: NodePath | None = None) -> None:
        """`place` is the I/O itself, or the call of the `helper` that leads to it."""
        self._codebase = codebase
        self.helper = helper
        self.doubts: set[Doubt] = set()
        self.parameters: dict[str, Input] = {}
        self.globals: set[str] = set()
        self.local_imports: dict[str, None] = {}
        self.output = ""
        """For a `with` block, this is the variable that later code reads, or `return`."""
        self.result: str | None = None
        self.place = self._around(place)
        if isinstance(self.place.node, nodes.With):
            self._read_block(self.place.node)
        elif isinstance(self.place.parent, nodes.Evaluate):
            self.result = "None"
        self._read_names()
        is_typed = self.result is not None and all(each.type for each in self.parameters.values())
        checks = {
            Doubt.NOT_SERIALISABLE: not is_typed,
            Doubt.CANNOT_AWAIT: not self._can_await(),
            Doubt.SECRET: any(map(names_a_secret, [*self.parameters, self.target])),
        }
        self.doubts.update(doubt for doubt, holds in checks.items() if holds)

    @property
    def target(self) -> str:
        """It is the name that the region's value is assigned to, if any."""
        if isinstance(self.place.parent, nodes.Assign):
            return name_of(self.place.parent.targets[0])
        return self.output.replace("return", "")

    @property
    def uses_a_live_object(self) -> bool:
        """Tells whether it calls an object such as a client, which an activity would have to make for itself."""
        places = [self.place.of(use) for each in self.parameters.values() if not each.type for use in each.uses]
        return any(isinstance(each.parent, nodes.Attribute) and each.up.is_called for each in places)

    def _around(self, place: NodePath) -> NodePath:
        if self.helper:
            self.result = declared_result(self.helper)
            is_async = isinstance(self.helper.node, nodes.FunctionDef) and self.helper.node.is_async
            if is_async != isinstance(place.parent, nodes.Await):
                self.doubts.add(Doubt.CANNOT_AWAIT)
            return place.up if isinstance(place.parent, nodes.Await) else place
        while place.is_called or not (result := type_of(self._codebase, place, place.node)):
            parent, call = place.parent, place.receiving_call
            is_owner = (
                isinstance(parent, nodes.Attribute | nodes.Subscript | nodes.Await) and parent.value is place.node
            )
            if call and self._codebase.libraries(place, call) == ["json.load"]:
                place = place.of(call)
            elif is_owner or place.is_called or (isinstance(parent, nodes.Compare) and "in" in parent.operators[0]):
                place = place.up
            else:
                return place.up.up if isinstance(parent, nodes.WithItem) else place
        self.result = result
        if isinstance(place.parent, nodes.Assign | nodes.AugmentedAssign) and place.parent.value is not place.node:
            self.doubts.add(Doubt.NOT_SELF_CONTAINED)  # The region is the target of the assignment.
        return place

    def _read_block(self, block: nodes.With) -> None:
        last = block.body[-1]
        bound = bindings_in((block,))
        outputs = [name for name in bound if self._is_used_outside(block, name)]
        value = None
        if isinstance(last, nodes.Return) and last.value:
            self.output, value = "return", last.value
        elif outputs:
            self.output = outputs[0]
            write, *others = [each.statement for name in outputs for each in bound[name]]
            if not others and isinstance(write, nodes.Assign) and write in block.body and _is_first_use(block, write):
                value = write.value
        else:
            self.result = "None"
        if value:
            self.result = type_of(self._codebase, self.place.of(last), value)
        only_opens_files = all(name_of(item.manager) == "open" for item in block.items)
        if not only_opens_files or any(_needs_its_method(node, last) for node in nodes.walk([block])):
            self.doubts.add(Doubt.NOT_SELF_CONTAINED)

    def _is_used_outside(self, block: nodes.With, name: str) -> bool:
        uses = self._uses_of(name)
        return any(block not in each.path for each in uses) and not all(map(_is_a_new_handle, uses))

    def _read_names(self) -> None:
        region = self.place.node
        own = bindings_in((region,)) if isinstance(region, nodes.With) else {}
        names = sorted((each for each in nodes.walk([region]) if isinstance(each, nodes.Name)), key=lambda n: n.start)
        for name in (each for each in names if each.id not in own):
            place = self.place.of(name)
            bindings = place.bindings(name.id)
            if bindings is None and not self.place.is_local(name.id):
                continue  # The variable is a comprehension's own.
            if not self.place.is_local(name.id):
                self._read_global(place)
            elif bindings and all(isinstance(each.statement, nodes.Import) for each in bindings):
                self.local_imports[place.syntax.text_of(bindings[0].statement)] = None
            else:
                self._read_input(place.up if name.id == "self" and isinstance(place.parent, nodes.Attribute) else place)

    def _read_input(self, place: NodePath) -> None:
        name, argument = name_of(place.node).lstrip("_"), place.text
        found = self.parameters.setdefault(name, Input(name, argument, type_of(self._codebase, place, place.node), []))
        found.uses.append(place.node)
        is_hiding = name != argument and (self.place.is_local(name) or name in self.globals)
        if place.is_called or name_of(place.parent) in MUTATING or found.argument != argument or is_hiding:
            self.doubts.add(Doubt.NOT_SELF_CONTAINED)

    def _read_global(self, place: NodePath) -> None:
        self.globals.add(place.text)
        while isinstance(place.parent, nodes.Attribute):
            place = place.up
        libraries = self._codebase.libraries(place, place.node)
        is_helper = self.helper and any(
            each.key == self.helper.key for each in self._codebase.definitions(place, place.node)
        )
        is_project_call = place.is_called and not libraries and not is_helper
        if any(name.startswith(SDK_IMPORTS) for name in libraries) or is_project_call:
            self.doubts.add(Doubt.NOT_SELF_CONTAINED)

    def _uses_of(self, name: str) -> list[NodePath]:
        found = self._codebase.mentions(self.place.syntax, name, within=self.place.functions[-1])
        return [each for each in found if isinstance(each.node, nodes.Name)]

    def _can_await(self) -> bool:
        """An `await` makes a generator expression an asynchronous one."""
        path, functions = self.place.path, self.place.functions
        is_method = len(functions) == 1 and functions[0].is_async and isinstance(path[0], nodes.ClassDef)
        return is_method and not any(getattr(each, "kind", "") == "generator" for each in path[:-1])


def _is_a_new_handle(use: NodePath) -> bool:
    """Each `with` may call its file `f`."""
    blocks = [each for each in use.path if isinstance(each, nodes.With)]
    return any(nodes.dotted(item.target) == use.text for block in blocks for item in block.items)


def _is_first_use(block: nodes.With, write: nodes.Assign) -> bool:
    """Tells whether the block does not read the variable's earlier value."""
    name = name_of(write.targets[0])
    uses = [each for each in nodes.walk([block]) if isinstance(each, nodes.Name) and each.id == name]
    return bool(name) and all(each in write.targets or each.start >= write.end for each in uses)


def _needs_its_method(node: nodes.Node, last: nodes.Statement) -> bool:
    """Tells whether a node jumps out of the block before its end, or changes something that outlives the block."""
    is_jump = isinstance(node, nodes.Return | nodes.Yield | nodes.Await) or getattr(node, "keyword", "") in _JUMPS
    targets = node.targets if isinstance(node, nodes.Assign) else [getattr(node, "target", None)]
    is_change = any(isinstance(each, nodes.Attribute | nodes.Subscript) for each in targets)
    return (is_jump and node is not last) or is_change or isinstance(node, nodes.AugmentedAssign | nodes.Walrus)
