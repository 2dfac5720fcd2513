"""Writes one graph: its operations, and which of them each variable stands for."""

from collections.abc import Iterable

from determinism_lint.ir.model import ENTRY, Graph, Op, Opcode, Type
from determinism_lint.syntax.nodes import Node

DEAD = -1
"""This stands for the block after a jump, which never runs."""

Variables = dict[str, int]
ControlPath = tuple[int, Variables]
"""It holds the block in which a path through the code ends, and the variables there."""


class Builder:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.ops = graph.ops
        self.ops.append(Op("entry", ENTRY, graph.start, graph.end))
        self.block = ENTRY
        self.variables: Variables = {}
        self.assignments: list[tuple[str, int, int]] = []
        """It lists each name that was bound, with its value and block."""
        self.jumps = 0
        self.free: set[str] = set()
        """The code, or a function in it, reads these names from outside."""
        self._constants: dict[tuple[str, object], int] = {}

    def emit(
        self,
        code: Opcode,
        node: Node,
        inputs: tuple[int, ...] = (),
        name: str = "",
        number: int = 0,
        labels: tuple[str, ...] = (),
        declared: Type | None = None,
    ) -> int:
        self.ops.append(Op(code, self.block, node.start, node.end, inputs, name, number, labels, declared))
        return len(self.ops) - 1

    def constant(self, node: Node, kind: str, value: str | float | None = None) -> int:
        """Returns the one operation for this constant. Without a value it is known by its type alone."""
        index = self._constants.get((kind, value))
        if index is None:
            index = self._constants[kind, value] = len(self.ops)
            op = Op("constant", ENTRY, node.start, node.end, labels=(kind,))
            self.ops.append(op)
            if isinstance(value, str):
                op.name, op.labels = value, (kind, "known")
            elif isinstance(value, float) and value:
                op.literals = (repr(value),)
            elif value is not None:
                op.number, op.labels = int(value), (kind, "known")
        return index

    def bind(self, name: str, value: int) -> None:
        self.variables[name] = value
        self.assignments.append((name, value, self.block))

    def jump(self) -> ControlPath:
        path = self.block, self.variables
        self.block = DEAD
        self.jumps += 1
        return path

    def open_paths(self) -> list[ControlPath]:
        return [] if self.block == DEAD else [(self.block, self.variables)]

    def meet(self, paths: list[ControlPath], node: Node, outer: int | None = None) -> None:
        """Goes on where the paths join. `outer` is the block in which they split, if no jump left any of them."""
        if len(paths) < 2:
            self.block, self.variables = paths[0] if paths else (DEAD, self.variables)
            if paths and outer is not None:
                self.block = outer
            return
        self.block = self.merge([block for block, _ in paths], node) if outer is None else outer
        self.variables = merged = dict(paths[0][1])
        differing = {name: None for _, other in paths[1:] for name, value in other.items() if merged.get(name) != value}
        for name in differing:
            choices = [(variables[name], block) for block, variables in paths if name in variables]
            if outer is not None and len(plain := {self._unnarrowed(value) for value, _ in choices}) == 1:
                merged[name] = self._widest([value for value, _ in choices], plain.pop(), outer)
            else:
                merged[name] = self.phi(choices, node)

    def merge(self, blocks: list[int], node: Node) -> int:
        self.ops.append(Op("merge", ENTRY, node.start, node.end, tuple(blocks)))
        return len(self.ops) - 1

    def phi(self, choices: Iterable[tuple[int, int]], node: Node) -> int:
        inputs = tuple([part for choice in choices for part in choice])
        return inputs[0] if len(set(inputs[::2])) == 1 else self.emit("phi", node, inputs)

    def _unnarrowed(self, value: int) -> int:
        while self.ops[value].code == "narrow":
            value = self.ops[value].inputs[0]
        return value

    def _widest(self, versions: list[int], plain: int, outer: int) -> int:
        """Returns the version from before the paths split, for a variable that they only narrowed."""
        value = min(versions)
        while value != plain and self.ops[value].block > outer:
            value = self.ops[value].inputs[0]
        return value
