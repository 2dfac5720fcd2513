"""Lists the definitions that a solved workflow rests on, so that an edit can be told to concern it or not."""

from collections.abc import Iterable, Iterator

from determinism_lint.breaking.command_graph import Reached, SourceRange
from determinism_lint.breaking.symbolic.sources import place_of
from determinism_lint.flow.program import Program, facts_of, worked_out
from determinism_lint.ir.files import Code, File, Site
from determinism_lint.resolve.domain.contexts import Class, Context, Function, Instance
from determinism_lint.resolve.domain.facts import Unreadable
from determinism_lint.resolve.entries.workflows import Workflow


def running(workflow: Workflow, starts: list[Context]) -> Program:
    """Returns the code that can run. A method that nothing calls counts only if it is handed on as a value."""
    while True:
        program = Program(workflow, starts)
        handed_on = set(program.gather(_functions))
        more = [each for each in workflow.starts if each not in starts and handed_on.intersection(_functions(each))]
        if not more:
            return program
        starts = starts + more


def reached_by(program: Program, more: Iterable[Reached] = ()) -> list[Reached]:
    contexts = [*program.reached, *program.outside]
    found = {each for context in contexts for each in worked_out(context, _reached_in, _reached_in)}.union(more)
    if program.workflow.is_unfinished:  # The workflow may reach more of these files.
        found = {_whole(context.code.file) for context in (*contexts, *program.workflow.contexts)}
    return sorted(found, key=lambda each: (each.place.path, each.place.start, each.place.end, each.has_body))


def _functions(context: Context) -> list[Site]:
    return [
        kind.code.name_site for kind in set().union(*context.values) if type(kind) is Function and kind.code.graph.name
    ]


def _whole(file: File) -> Reached:
    return Reached(SourceRange(file.path, 0, len(file.text)), has_body=True)


def _reached_in(context: Context) -> set[Reached]:
    found = set(_definitions(context.code))
    found.update(_whole(fact.file) for _, _, fact in facts_of(context, Unreadable))
    found.update(Reached(place_of(site), has_body=False) for site in _functions(context))
    for kind in set().union(*context.values):
        if isinstance(kind, Class | Instance):
            # A payload may hold any field of a record. Other members count where they are used.
            for scope in kind.scope.order:
                found.add(Reached(place_of(scope.code.name_site), has_body=scope.is_record))
    return found


def _definitions(code: Code) -> Iterator[Reached]:
    if code.graph.is_stand_in:
        return
    if code.graph.kind == "function":
        if code.graph.name:  # A lambda is part of the statement that holds it.
            yield Reached(SourceRange(code.file.path, code.name_site.start, code.whole_site.end), has_body=True)
    elif code.definition is not code and code.graph.is_certain:
        yield Reached(place_of(code.definition.name_site), has_body=False)
    else:
        yield Reached(place_of(code.whole_site), has_body=True)
