"""Decides tests under a path condition, which assumes the outcomes of atoms: tests that have no choice inside."""

from functools import cache

from determinism_lint.breaking import terms
from determinism_lint.breaking.terms import COMPARISONS, TRUE, TURN, Term

Assumption = tuple[Term, bool]
Assumptions = tuple[Assumption, ...]


def subject_of(atom: Term) -> Term:
    return atom.parts[0] if atom.form == "test" else atom


def decide(test: Term, assumed: Assumptions, consulted: dict[Term, None] | None = None) -> Term:
    """Returns TRUE, FALSE, or an atom on which that depends. `consulted` receives the atoms that were looked up."""
    known: dict[Term, Term] = {}

    def outcome(term: Term) -> Term:
        if term not in known:
            known[term] = work_out(term)
        return known[term]

    def work_out(term: Term) -> Term:
        if term.form == "constant":
            return terms.truth(term)
        if term.split is None:
            if consulted is not None:
                consulted[term] = None
            subject = subject_of(term)
            return _settled(term, tuple([each for each in assumed if subject_of(each[0]) is subject]))
        first = outcome(term.split)
        if first.form == "constant":
            return outcome(_picked(term, first is TRUE))
        # `a and b` is false where b is, whatever a is.
        if assumed and consulted is None and term.form == "choice":
            then = outcome(term.parts[1])
            return then if then.form == "constant" and then is outcome(term.parts[2]) else first
        return first

    return outcome(test)


def resolved(term: Term, assumed: Assumptions) -> Term:
    """Returns the term with those of its choices made that the assumptions settle."""
    while term.split and (first := decide(term.split, assumed)).form == "constant":
        term = terms.picked(term, term.split, first is TRUE)
    return term


def are_consistent(assumed: Assumptions, atom: Term, outcome: bool) -> bool:
    return decide(atom, assumed) is not terms.constant(not outcome)


def _picked(term: Term, outcome: bool) -> Term:
    assert term.split
    return terms.truth(terms.picked(term, term.split, outcome))


@cache
def _settled(atom: Term, assumed: Assumptions) -> Term:
    if atom.form != "test":
        return terms.constant(assumed[0][1]) if assumed else atom
    values = [
        each
        for each in _samples([atom, *[own for own, _ in assumed]])
        if all(_holds(own, each) is outcome for own, outcome in assumed)
    ]
    outcomes = {_holds(atom, each) for each in values}
    return terms.constant(outcomes.pop()) if len(outcomes) == 1 else atom


def _samples(atoms: list[Term]) -> list[object]:
    """Returns values for the atoms' subject, among which is one for each way in which they can come out."""
    subject, constants = atoms[0].parts[0], [each.parts[1].label for each in atoms if each.parts[1:]]
    numbers = [each for each in constants if isinstance(each, int | float) and not isinstance(each, bool)]
    step = 1 if all(isinstance(each, int) for each in numbers) else 1e-6
    around = [each + shift for each in (*numbers, 0) for shift in (-step, 0, step)]
    if subject is TURN or subject.form == "length":
        least = 1 if subject is TURN else 0
        return [each for each in (*around, 1, 2) if each >= least]
    if numbers:
        return [*around, *[each for each in constants if not isinstance(each, int | float)]]
    if any(isinstance(each, bool) for each in constants):
        return [True, False, *constants]
    # Code that tests a value now for None and now for truth is taken to mean the same by both.
    return [None, object(), *constants]


def _holds(atom: Term, value: object) -> bool:
    if atom.label == "truth":
        return bool(value)
    try:
        return bool(COMPARISONS[atom.label](value, atom.parts[1].label))
    except TypeError:
        return False
