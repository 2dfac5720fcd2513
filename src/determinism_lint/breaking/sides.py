"""Reads the terms of both revisions as an open run would: it has no new field, signal or patch."""

from collections import Counter
from functools import cached_property

from determinism_lint.breaking import terms
from determinism_lint.breaking.command_graph import ANY_HANDLER, COMMANDS, CommandGraph, CommandStep
from determinism_lint.breaking.fitting import Fitting
from determinism_lint.breaking.terms import FALSE, NUMBERED, TRUE, Label, Term, node

Row = tuple[str, Label, list[int]]


class Side:
    def __init__(self, graph: CommandGraph) -> None:
        self.graph = graph
        self.steps = [step for handler in graph.handlers.values() for step in handler.steps]
        self.terms: list[Term] = []
        self.known: set[Term] = set()
        self.deciding = self._reached([step.term for step in self.steps if step.kind in ("test", "wait")])
        """These are the numbers of the terms that a test depends on."""
        self.in_ids = self._reached([step.detail for step in self.steps if step.kind in ("activity", "child")])
        self.patches, self.deprecations = [
            {graph.terms[step.term][1] for step in self.steps if step.kind == kind} for kind in ("patch", "deprecation")
        ]
        self.gating = {graph.terms[parts[0]][1] for form, _, parts in self.rows(self.deciding) if form == "patched"}
        self.state = {str(label): None for form, label, _ in graph.terms if form == "shared"}

    def rows(self, numbers: set[int]) -> list[Row]:
        return [self.graph.terms[each] for each in numbers]

    def command(self, step: CommandStep) -> tuple[str, Term]:
        return step.kind, self.terms[step.term]

    @cached_property
    def sites(self) -> Counter[tuple[str, Term]]:
        """Counts the places that issue each command."""
        found = {(self.command(step), step.place) for step in self.steps if step.kind in COMMANDS}
        return Counter(command for command, _ in found)

    @cached_property
    def tests(self) -> set[str]:
        return {step.syntax for step in self.steps if step.kind == "test"}

    def _reached(self, pending: list[int]) -> set[int]:
        found: set[int] = set()
        while pending:
            if (number := pending.pop()) not in found:
                found.add(number)
                pending += self.graph.terms[number][2]
        return found


class Sides:
    def __init__(self, old: CommandGraph, new: CommandGraph, fitting: Fitting) -> None:
        self.old, self.new, self._fitting = Side(old), Side(new), fitting
        self.new_patches = self.new.patches - self.old.patches - self.old.deprecations
        # Two revisions cannot show whether runs from before a patch are open, so who drops their path is believed.
        self.settled = (self.old.patches | self.old.deprecations) - (self.new.gating & self.old.patches)
        self._writers = {ANY_HANDLER, *old.handlers, *(new.handlers if old.handlers.keys() - new.handlers else ())}
        self._renamed = self._renamed_state()
        self._flipped: dict[str, tuple[Term, Term]] = {}
        for name, pairs in fitting.defaults.items():
            for before, after in [(old.terms[first], new.terms[second]) for first, second in pairs]:
                if before[0] == after[0] == "constant" and before[1] != after[1]:
                    self._flipped[name] = terms.constant(before[1]), terms.constant(after[1])
        self._old_fields = {label for form, label, _ in old.terms if form == "attribute"}
        for side in (self.old, self.new):
            read: dict[int, Term] = {}
            side.terms = [self._term(side, number, read) for number in range(len(side.graph.terms))]
            side.known = {*terms.within(side.terms), *[node("state", name) for name in side.graph.state]}

    def unique_command(self, old: CommandStep, new: CommandStep) -> tuple[Side | None, CommandStep | None]:
        """Returns the side and the step of a command that the other revision has nowhere."""
        for side, step, other in ((self.new, new, self.old), (self.old, old, self.new)):
            if step.kind in COMMANDS and side.command(step) not in other.sites:
                return side, step
        return None, None

    def _term(self, side: Side, number: int, read: dict[int, Term]) -> Term:
        if number not in read:
            form, label, numbers = side.graph.terms[number]
            read[number] = terms.hidden("cycle")
            parts = [self._term(side, each, read) for each in numbers]
            term = terms.make(form, "" if form in NUMBERED else label, parts)
            read[number] = self._for_old_runs(side, term, read) if term.form == form else term
        return read[number]

    def _for_old_runs(self, side: Side, term: Term, read: dict[int, Term]) -> Term:
        """Settles what an open run cannot have: a new patch, a new signal, a new field or a new choice."""
        name, is_new = str(term.label), side is self.new
        match term.form:
            case "patched" if term.parts[0].label in self.settled:
                return TRUE
            case "patched" if term.parts[0].label in self.new_patches:
                return FALSE
            case "shared" if self._writers.isdisjoint(each.label for each in term.parts[1:]):
                return term.parts[0]
            case "shared":
                return node("state", self._renamed.get(name, name) if is_new else name)
            case "sealed":
                # Any edit of error handling reshapes the path conditions in it, even one that a patch gates.
                return node("sealed", "", terms.without_failures(term))
            case "attribute":
                return self._field_for_old_runs(side, term, read)
            case "test" if is_new and term.label == "==" and term not in self.old.known:
                return FALSE if term.parts[1].label in self._fitting.new_choices else term
        return term

    def _field_for_old_runs(self, side: Side, term: Term, read: dict[int, Term]) -> Term:
        """Puts the default in the place of a field that old payloads lack, or may lack."""
        name, is_new = str(term.label), side is self.new
        if is_new and name in self._fitting.added and term not in self.old.known:
            if name not in self._old_fields or not term.split:
                return self._term(side, self._fitting.added[name], read)
        elif name in self._flipped and _is_input(term):
            before, after = self._flipped[name]
            return terms.choice(node("fails", "left out", term), after if is_new else before, term)
        return term

    def _renamed_state(self) -> dict[str, str]:
        """Maps each new attribute to one that is gone, if the same handlers write them."""
        old, new = self.old.graph.state, self.new.graph.state
        gone, found = [name for name in {**old, **self.old.state} if name not in new and name not in self.new.state], {}
        for name in (each for each in {**new, **self.new.state} if each not in old and each not in self.old.state):
            writers = self._writers.intersection(new.get(name, ()))
            if earlier := next((each for each in gone if set(old.get(each, ())) == writers), None):
                gone.remove(earlier)
                found[name] = earlier
        return found


def _is_input(term: Term) -> bool:
    while term.form in ("attribute", "element"):
        term = term.parts[0]
    return term.form == "input"
