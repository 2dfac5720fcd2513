"""A hazard's surroundings in its file, and what names mean there."""

from determinism_lint.fixes.evidence import Spot
from determinism_lint.project.modules import Module
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import Binding, Bindings, target_names


class Place:
    def __init__(self, module: Module, spot: Spot) -> None:
        self.module = module
        self.path = nodes.enclosing(module.summary, spot.start, spot.end)
        self.node = self.path[-1] if self.path else None
        self.functions = [each for each in self.path if isinstance(each, nodes.Function) and _in_body(each, spot)]

    @property
    def parent(self) -> nodes.Node | None:
        return self.path[-2] if len(self.path) > 1 else None

    @property
    def definitions(self) -> list[nodes.Function | nodes.Class]:
        return [each for each in self.path if isinstance(each, nodes.Function | nodes.Class)]

    def bindings(self, name: str) -> list[Binding] | None:
        """Those of the nearest scope that has the name. None where it is a parameter or a comprehension's variable."""
        clauses = [clause for node in self.path if isinstance(node, nodes.Comprehension) for clause in node.clauses]
        if any(each.id == name for clause in clauses for each in target_names(clause.target)):
            return None
        for function in reversed(self.functions):
            if name in function.local_names:
                is_parameter = any(each.name == name for each in function.parameters)
                return None if is_parameter else Bindings(function.body).by_name.get(name)
        return self.module.bindings.by_name.get(name, [])

    def is_imported(self, expression: nodes.Expression) -> bool:
        """Whether this is a library's own name, and not a variable that holds its function for now."""
        bindings = self.bindings((nodes.dotted(expression) or "").partition(".")[0])
        is_import = bindings is not None and all(isinstance(each.statement, nodes.Import) for each in bindings)
        return is_import and nodes.dotted(expression) is not None

    def has_comment(self, node: nodes.Node) -> bool:
        return any(node.start <= comment < node.end for comment in self.module.summary.comments)


def _in_body(function: nodes.Function, spot: Spot) -> bool:
    return function.body[0].start <= spot.start
