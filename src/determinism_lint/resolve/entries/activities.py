"""Finds the activity behind a name that a workflow gives as text."""

from functools import partial

from determinism_lint.ir.files import File
from determinism_lint.resolve.domain.contexts import Context, ContextKey, Function, Heap
from determinism_lint.resolve.domain.value_sets import of_type
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.python.decorators import activity_name
from determinism_lint.resolve.solver.project import by_distance


def named(reader: Context, name: str) -> list[Function]:
    """Returns the activities of that name in the workflow's file, or else in the nearest files that define any."""
    heap, home = reader.heap, reader.code.file
    search = partial(heap.project.files_matching, home, name, r"activity\.defn")
    others = definitions.remembered(heap, reader.scope.module, ("activity", name), search)
    for files in by_distance(home, list(dict.fromkeys([home, *others]))):
        if found := [each for file in files for each in _activities_in(heap, file) if activity_name(each) == name]:
            return found
    return []


def _activities_in(heap: Heap, file: File) -> list[Function]:
    classes = [unit.definition for unit in file.body.units if unit.piece.keyword == "class"]
    members = [unit for code in classes if code.graph.kind == "class" for unit in code.body.units]
    functions = [unit for unit in (*file.body.units, *members) if unit.piece.keyword == "def"]
    units = [unit for unit in functions if "activity" in unit.decorators]
    contexts = [heap.enter(ContextKey(unit.code, heap.module(file), "import")) for unit in units]
    values = [value for context in contexts for value in context.values]
    return [kind for value in values for kind in of_type(value, Function) if "activity" in kind.roles]
