"""Gives the nodes around a node, and tells what binds a name there."""

from __future__ import annotations

from determinism_lint.fixes.usages.file_syntax import FileSyntax
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import NameBinding, target_names

_NOWHERE = nodes.Node(0, 0)


class NodePath:
    def __init__(self, syntax: FileSyntax, path: list[nodes.Node]) -> None:
        self.syntax = syntax
        self.path = path
        self.node = path[-1] if path else _NOWHERE
        self.parent = path[-2] if len(path) > 1 else _NOWHERE
        self.functions = [
            each for each in path[:-1] if isinstance(each, nodes.FunctionDef) and each.body[0].start <= self.node.start
        ]
        """The node is in the bodies of these functions, outermost first."""

    @staticmethod
    def at(syntax: FileSyntax, start: int, end: int) -> NodePath:
        return NodePath(syntax, syntax.enclosing(start, end))

    @property
    def key(self) -> tuple[str, int]:
        """It identifies a definition."""
        return self.syntax.path, self.node.start

    @property
    def text(self) -> str:
        return self.syntax.text_of(self.node)

    @property
    def up(self) -> NodePath:
        return NodePath(self.syntax, self.path[:-1])

    def of(self, node: nodes.Node) -> NodePath:
        """Returns the path to another node of the file."""
        if node in self.path:
            return NodePath(self.syntax, self.path[: self.path.index(node) + 1])
        return NodePath.at(self.syntax, node.start, node.end)

    @property
    def is_called(self) -> bool:
        return isinstance(self.parent, nodes.Call) and self.parent.function is self.node

    @property
    def receiving_call(self) -> nodes.Call | None:
        """It is the call whose argument the node is."""
        call = self.path[-3] if isinstance(self.parent, nodes.Arg) else None
        return call if isinstance(call, nodes.Call) else None

    @property
    def outside_displays(self) -> NodePath:
        """It is the outermost list, tuple, set or dict that the node is written in, or the node itself."""
        place = self
        while isinstance(place.parent, nodes.Display | nodes.DictDisplay | nodes.Starred):
            place = place.up
        return place

    @property
    def is_in_annotation(self) -> bool:
        pairs = zip(self.path, self.path[1:], strict=False)
        return any(inner is (getattr(outer, "annotation", 0) or getattr(outer, "returns", 0)) for outer, inner in pairs)

    def is_local(self, name: str) -> bool:
        return self.bindings(name) is None or any(name in function.local_names for function in self.functions)

    def bindings(self, name: str) -> list[NameBinding] | None:
        """Returns the name's bindings in its nearest scope, or None for a parameter or a comprehension's variable."""
        clauses = [clause for node in self.path if isinstance(node, nodes.Comprehension) for clause in node.clauses]
        if any(each.id == name for clause in clauses for each in target_names(clause.target)):
            return None
        for function in reversed(self.functions):
            if name in function.local_names:
                is_parameter = any(each.name == name for each in function.parameters)
                return None if is_parameter else self.syntax.locals_of(function).get(name)
        return self.syntax.bindings(name)

    def is_imported(self, expression: nodes.Expression) -> bool:
        """Tells whether this is a library's own name, and not a variable that holds its function for now."""
        bindings = self.bindings(root_of(expression))
        is_import = bindings is not None and all(isinstance(each.statement, nodes.Import) for each in bindings)
        return is_import and nodes.dotted(expression) is not None

    def has_comment(self, node: nodes.Node) -> bool:
        return bool(self.syntax.comments(node.start, node.end))


def root_of(node: nodes.Node) -> str:
    return (nodes.dotted(node) or "").partition(".")[0]


def name_of(node: nodes.Node) -> str:
    """Returns the last name of an expression, of what it calls, or of a definition."""
    node = node.function if isinstance(node, nodes.Call) else node
    return node.id if isinstance(node, nodes.Name) else getattr(node, "name", "")
