"""Tells a changed meaning from what may be only another spelling, or a blind spot of symbolic execution."""

from determinism_lint.breaking import terms
from determinism_lint.breaking.assumptions import Assumptions, decide, subject_of
from determinism_lint.breaking.command_graph import CommandStep
from determinism_lint.breaking.sides import Side, Sides
from determinism_lint.breaking.terms import FALSE, NONE, TURN, Clarity, Term

Tests = list[CommandStep]
ARTEFACT = "-"
"""This doubt is not reported, since safe edits cause it: only one side has skipped turns of a loop, or has guessed
that its code raises."""


def atoms(side: Side, tests: Tests, assumed: Assumptions) -> dict[Term, CommandStep]:
    """Maps each atom on which the tests' outcomes rested to its test."""
    found: dict[Term, CommandStep] = {}
    for step in tests:
        consulted: dict[Term, None] = {}
        decide(side.terms[step.term], assumed, consulted)
        found |= dict.fromkeys(consulted, step)
    return found


def doubt_of_error(test: CommandStep) -> str:
    return f"nothing tells whether an open run raised an error at `{test.text}`"


def doubt_of_value(test: CommandStep) -> str:
    return f"`{test.text}` decides commands, and its value cannot be compared"


def is_same_call(old: Term, new: Term) -> bool:
    """Compares two calls that were not executed again. A parameter that only one revision has is left out."""
    given = {each.label: each for each in old.parts}
    return old.label == new.label and all(given.get(each.label, each) is each for each in new.parts)


class Ambiguity:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides

    def about(self, old: Tests, new: Tests, assumed: Assumptions, only: Side | None = None) -> str:
        """Says why the outcomes of these tests prove no difference, or returns an empty string where they do.

        With `only`, that side is at a command which the other has nowhere, so the other's path does not matter.
        """
        sides = self._sides
        ours, theirs = [
            {subject_of(atom): step for atom, step in atoms(side, tests, assumed).items()}
            for side, tests in ((sides.old, old), (sides.new, new))
        ]
        foreign: list[list[tuple[Term, CommandStep]]] = []
        for own, others, other in ((ours, theirs, sides.new), (theirs, ours, sides.old)):
            lone = [(subject, step) for subject, step in own.items() if subject not in others]
            foreign.append([(each, step) for each, step in lone if each not in other.known and only is not other])
            for subject, step in lone:
                if subject is TURN and decide(terms.compared("<", TURN, terms.constant(2)), assumed) is FALSE:
                    return self.about_late_turn(old, new, assumed, step if only else None)
                if subject.form == "raises":
                    return ARTEFACT
        is_respelled = all(foreign) and not _only_constants_differ(foreign[0][-1][0], foreign[1][-1][0])
        for subject, step in reversed(foreign[0] + foreign[1]):
            if step.is_guessed:
                return doubt_of_error(step)
            if subject.clarity is Clarity.HIDDEN or (is_respelled and subject.clarity is Clarity.COMPUTED):
                return doubt_of_value(step)
        return ""

    def about_late_turn(self, old: Tests, new: Tests, assumed: Assumptions, suspect: CommandStep | None) -> str:
        """Blames an edited test of the turn's number, or else the suspect. A loop's own test may only be respelled."""
        for side, tests, other in ((self._sides.old, old, self._sides.new), (self._sides.new, new, self._sides.old)):
            for atom, step in atoms(side, tests, assumed).items():
                if atom not in other.known and not step.is_loop_test and TURN in terms.within([atom]):
                    suspect = step
        return f"`{suspect.text}` decides commands in a late turn of a loop" if suspect else ARTEFACT

    def are_alike(self, old: CommandStep, ours: Term, new: CommandStep, theirs: Term) -> bool:
        """Tells whether a test is written as before, while what feeds it is no longer known to be the same."""
        if old.syntax != new.syntax or "constant" in (ours.form, theirs.form) or subject_of(ours) is subject_of(theirs):
            return False
        pairs = (subject_of(ours), self._sides.new), (subject_of(theirs), self._sides.old)
        return any(subject.clarity is Clarity.HIDDEN and subject not in other.known for subject, other in pairs)

    @staticmethod
    def differ(old: Term, new: Term) -> bool:
        """Tells whether two names or ids certainly differ."""
        if old.split or new.split:
            return False
        if NONE in (old, new):
            return Clarity.HIDDEN not in (old.clarity, new.clarity) or "text" in (old.form, new.form)
        ours, theirs = [each.parts if each.form == "text" else (each,) for each in (old, new)]
        is_plain = all(each.clarity is Clarity.RECORDED or (each in ours and each in theirs) for each in ours + theirs)
        return is_plain and ours != theirs


def _only_constants_differ(old: Term, new: Term) -> bool:
    if old is new or old.form == new.form == "constant":
        return True
    is_alike = (old.form, old.label, len(old.parts)) == (new.form, new.label, len(new.parts))
    return is_alike and all(map(_only_constants_differ, old.parts, new.parts))
