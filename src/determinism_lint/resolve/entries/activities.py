"""Finds the activity behind a name that a workflow gives as text."""

from determinism_lint.ir.files import File, Unit
from determinism_lint.resolve.domain.abstract_values import ordered
from determinism_lint.resolve.domain.contexts import Context, ContextKey, Function
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.python.decorators import activity_name
from determinism_lint.resolve.solver.project import nearest


def named(reader: Context, name: str) -> list[Function]:
    heap, home = reader.heap, reader.code.file

    def find() -> list[Unit]:
        files = dict.fromkeys([home, *nearest(home, heap.project.files_matching(home, name, r"activity\.defn"))])
        return [unit for file in files for unit in _decorated(file) if "activity" in unit.decorators]

    units = definitions.remembered(heap, reader.scope.module, ("activity", name), find)
    contexts = [heap.enter(ContextKey(unit.code, heap.module(unit.file), "import")) for unit in units]
    kinds = [
        kind for context in contexts for value in context.values for kind in ordered(value) if type(kind) is Function
    ]
    return [kind for kind in kinds if "activity" in kind.roles and activity_name(kind) == name]


def _decorated(file: File) -> list[Unit]:
    classes = [unit.code.child(0) for unit in file.body.units if unit.piece.keyword == "class"]
    units = [*file.body.units, *[unit for code in classes if code.graph.kind == "class" for unit in code.body.units]]
    return [unit for unit in units if unit.piece.is_decorated and unit.piece.keyword == "def"]
