"""Lists the definitions that a solved workflow rests on, so that an edit can be told to concern it or not."""

from collections.abc import Iterator

from determinism_lint.commands.model import Place, Reached
from determinism_lint.commands.unfolding.sources import place_of
from determinism_lint.flow.program import Program, facts_of, worked_out
from determinism_lint.graph.files import Code
from determinism_lint.resolve.facts import Unreadable
from determinism_lint.resolve.frames import Class, Frame, Instance


def reached_by(program: Program) -> set[Reached]:
    frames = [*program.reached, *program.outside]
    return {each for frame in frames for each in worked_out(frame, _reached_in, _reached_in)}


def _reached_in(frame: Frame) -> set[Reached]:
    found = set(_definitions(frame.code))
    for _, _, fact in facts_of(frame, Unreadable):
        found.add(Reached(Place(fact.file.path, 0, len(fact.file.text)), has_body=True))
    for kind in set().union(*frame.values):
        if isinstance(kind, Class | Instance):
            # A payload may hold any field of a record. Other members count where they are used.
            for scope in kind.scope.order:
                found.add(Reached(place_of(scope.code.name_site), has_body=scope.is_record))
    return found


def _definitions(code: Code) -> Iterator[Reached]:
    if code.graph.is_stand_in:
        return
    if code.graph.kind == "function":
        if code.graph.name:  # a lambda is part of the statement that holds it
            yield Reached(Place(code.file.path, code.name_site.start, code.whole_site.end), has_body=True)
    elif code.definition is not code and code.graph.is_certain:
        yield Reached(place_of(code.definition.name_site), has_body=False)
    else:
        yield Reached(place_of(code.whole_site), has_body=True)
