"""Finds which statements bind which names in a module, a class or a function."""

from msgspec import Struct

from determinism_lint.syntax import nodes
from determinism_lint.syntax.nodes import Block

SDK_IMPORTS = ("temporalio", "mistralai")
_ACCESSORS = frozenset({"setter", "deleter", "register"})


class NameBinding(Struct, eq=False):
    statement: nodes.Statement
    part: nodes.Node
    """It is the name or alias that is bound, or the definition itself."""
    is_certain: bool


def bindings_in(body: Block) -> dict[str, list[NameBinding]]:
    found: dict[str, list[NameBinding]] = {}

    def read(block: Block, is_certain: bool) -> None:
        for statement in block:
            for name, part in _bound_by(statement):
                found.setdefault(name, []).append(NameBinding(statement, part, is_certain))
            if isinstance(statement, nodes.If):
                for inner in (
                    *[each.body for each in statement.branches if not is_main_guard(each.test)],
                    statement.otherwise,
                ):
                    read(inner, False)
            elif isinstance(statement, nodes.Try) and imports_sdk(statement.body):
                read(statement.body + statement.otherwise + statement.final, is_certain)
            else:
                for inner in nodes.blocks(statement):
                    read(inner, is_certain and isinstance(statement, nodes.With))

    read(body, True)
    return found


def bound_name(alias: nodes.Alias) -> str:
    return alias.renamed or alias.name.partition(".")[0]


def defined_name(definition: nodes.FunctionDef | nodes.ClassDef) -> str:
    """Accessors, such as a property's setter, get names of their own, such as `total.setter`."""
    spellings = [nodes.dotted(each.function if type(each) is nodes.Call else each) for each in definition.decorators]
    accessors = [f"{definition.name}.{each}" for each in _ACCESSORS] if spellings else []
    return next((each for each in spellings if each and each in accessors), definition.name)


def target_names(target: nodes.Expression) -> list[nodes.Name]:
    if isinstance(target, nodes.Display):
        return [name for item in target.items for name in target_names(item)]
    if isinstance(target, nodes.Starred):
        return target_names(target.value)
    return [target] if isinstance(target, nodes.Name) else []


def is_main_guard(test: nodes.Expression) -> bool:
    return isinstance(test, nodes.Compare) and "__name__" in map(nodes.dotted, test.operands)


def imports_sdk(body: Block) -> bool:
    """Tells whether the block imports an SDK, which succeeds wherever a workflow runs."""
    imports = (statement for statement in body if isinstance(statement, nodes.Import))
    return any((each.module or each.aliases[0].name).startswith(SDK_IMPORTS) for each in imports)


def _bound_by(statement: nodes.Statement) -> list[tuple[str, nodes.Node]]:
    if isinstance(statement, nodes.Import):
        return [(bound_name(alias), alias) for alias in statement.aliases if alias.name != "*"]
    if isinstance(statement, nodes.FunctionDef | nodes.ClassDef):
        return [(defined_name(statement), statement)]
    return [(name.id, name) for target in _targets(statement) for name in target_names(target)]


def _targets(statement: nodes.Statement) -> tuple[nodes.Expression, ...]:
    if isinstance(statement, nodes.Assign):
        return statement.targets if statement.value else ()
    if isinstance(statement, nodes.AugmentedAssign | nodes.For):
        return (statement.target,)
    if isinstance(statement, nodes.With):
        return tuple(item.target for item in statement.items if item.target)
    return ()
