"""Which statements bind which names in a module, a class or a function that is not being run."""

from msgspec import Struct

from determinism_lint.syntax import nodes

ACCESSORS = frozenset({"setter", "deleter", "register"})
SDK_IMPORTS = ("temporalio", "mistralai")


class Binding(Struct, eq=False):
    statement: nodes.Statement
    part: nodes.Node
    """The name or alias that is bound, or the definition itself."""
    conditions: tuple[nodes.Expression, ...]
    is_certain: bool
    proves_sdk: bool = False
    """It follows the import of an SDK in a `try`, and that import works wherever a workflow runs."""


class Bindings:
    def __init__(self, body: tuple[nodes.Statement, ...]) -> None:
        self.by_name: dict[str, list[Binding]] = {}
        self.annotations: dict[str, nodes.Assign] = {}
        self.star_imports: list[str] = []
        self.effects: list[nodes.Statement] = []
        """Statements that may change a value that is bound already, such as `TABLE[key] = handler`."""
        self._read(body, (), True, False)

    def visible(self, name: str, before: int | None = None) -> list[Binding]:
        """The last certain binding, and the uncertain ones after it."""
        bindings = self.by_name.get(name, [])
        if before is None and len(bindings) < 2:
            return bindings
        if before is not None:
            bindings = [each for each in bindings if each.part.start < before and not _holds(each, before)]
        last = max((index for index, each in enumerate(bindings) if each.is_certain), default=0)
        return bindings[last:]

    def _read(
        self, body: tuple[nodes.Statement, ...], conditions: tuple[nodes.Expression, ...], certain: bool, sdk: bool
    ) -> None:
        for statement in body:
            for name, part in self._bound_by(statement):
                self.by_name.setdefault(name, []).append(Binding(statement, part, conditions, certain, sdk))
            if isinstance(statement, nodes.If):
                self._read_if(statement, conditions)
            elif isinstance(statement, nodes.Try) and _imports_sdk(statement.body):
                self._read(statement.body + statement.otherwise + statement.final, conditions, certain, True)
            else:
                for block in nodes.blocks(statement):
                    self._read(block, conditions, certain and isinstance(statement, nodes.With), sdk)

    def _read_if(self, statement: nodes.If, conditions: tuple[nodes.Expression, ...]) -> None:
        for branch in statement.branches:
            if not _is_main_guard(branch.test):
                conditions = (*conditions, branch.test)
                self._read(branch.body, conditions, False, False)
        self._read(statement.otherwise, conditions, False, False)

    def _bound_by(self, statement: nodes.Statement) -> list[tuple[str, nodes.Node]]:
        if isinstance(statement, nodes.Import):
            if statement.aliases[0].name == "*":
                self.star_imports.append(statement.module or "")
                return []
            return [(bound_name(alias), alias) for alias in statement.aliases]
        if isinstance(statement, nodes.Function | nodes.Class):
            if statement.decorators:
                self.effects.append(statement)
            for decorator in statement.decorators:
                owner, _, accessor = (nodes.dotted(decorator) or "").partition(".")
                if owner == statement.name and accessor in ACCESSORS:
                    return [(f"{owner}.{accessor}", statement)]
            return [(statement.name, statement)]
        if isinstance(statement, nodes.Evaluate) and isinstance(statement.value, nodes.Call):
            self.effects.append(statement)
        if isinstance(statement, nodes.Assign):
            first = statement.targets[0]
            if isinstance(first, nodes.Subscript | nodes.Attribute):
                self.effects.append(statement)
            if statement.annotation and isinstance(first, nodes.Name):
                self.annotations[first.id] = statement
        return [(name.id, name) for target in _targets(statement) for name in target_names(target)]


def bound_name(alias: nodes.Alias) -> str:
    return alias.renamed or alias.name.partition(".")[0]


def target_names(target: nodes.Expression) -> list[nodes.Name]:
    if isinstance(target, nodes.Display):
        return [name for item in target.items for name in target_names(item)]
    if isinstance(target, nodes.Starred):
        return target_names(target.value)
    return [target] if isinstance(target, nodes.Name) else []


def _targets(statement: nodes.Statement) -> tuple[nodes.Expression, ...]:
    if isinstance(statement, nodes.Assign):
        return statement.targets if statement.value else ()
    if isinstance(statement, nodes.AugmentedAssign | nodes.For):
        return (statement.target,)
    if isinstance(statement, nodes.With):
        return tuple(item.target for item in statement.items if item.target)
    return ()


def _holds(binding: Binding, offset: int) -> bool:
    """Whether the offset is in the statement that computes the binding's value."""
    return not nodes.blocks(binding.statement) and offset <= binding.statement.end


def _is_main_guard(test: nodes.Expression) -> bool:
    return isinstance(test, nodes.Comparison) and "__name__" in map(nodes.dotted, test.operands)


def _imports_sdk(body: tuple[nodes.Statement, ...]) -> bool:
    imports = (statement for statement in body if isinstance(statement, nodes.Import))
    return any((each.module or each.aliases[0].name).startswith(SDK_IMPORTS) for each in imports)
