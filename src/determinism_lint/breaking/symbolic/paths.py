"""Writes the steps of one handler, while paths fork and merge again."""

from collections.abc import Callable, Hashable
from functools import reduce
from itertools import count
from typing import NamedTuple

from msgspec import Struct

from determinism_lint.breaking import terms
from determinism_lint.breaking.command_graph import CUT, ENDINGS, CommandStep
from determinism_lint.breaking.symbolic.sources import Invocation
from determinism_lint.breaking.terms import FALSE, NONE, TRUE, Term
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.syntax import nodes

# Each step counts once for each variable that it carries along, and at least so often.
MOST_WORK, LEAST_WORK = 10_000_000, 150
# Where more paths meet, a variable that differs among them is not worth its term.
MOST_PATHS_TOLD_APART = 12
# A test with more choices is compared as a whole, and not case by case.
MOST_CHOICES = 150
VALUE = "value"
"""Under this key a path holds the value that it returns or raises, until it merges with others."""
UNSTARTED, GROUP = _LISTS = "tasks that have not started", "tasks of the group"
UNSET = terms.hidden("unset")
"""This is the value of an attribute on a path that has not assigned it."""


class StoreKey(NamedTuple):
    owner: Term
    name: str


class TooLargeError(Exception):
    pass


class SymbolicPath(Struct):
    ends: list[tuple[CommandStep, bool]]
    """These steps wait for a successor, each for one outcome. A path without any cannot be taken."""
    condition: tuple[Term, ...]
    """These tests hold on the path, and make up its path condition."""
    values: dict[Hashable, Term]


class Exit(Struct):
    kind: str
    """The kind is `return`, `break`, `continue`, `raise`, or `stall` for a task that gets no further."""
    owner: object
    path: SymbolicPath


class Paths:
    here: Invocation

    def __init__(self) -> None:
        self.path = SymbolicPath([], (), {})
        self.exits: list[Exit] = []
        self.steps: list[CommandStep] = []
        self.terms_of: dict[CommandStep, tuple[Term, Term]] = {}
        self.work = self.acts = 0
        """`acts` counts the steps that are no tests."""
        self.numbers = count()
        self.cut_short: dict[Term, set[Context]] = {}
        """This maps each term that stands for a value too large to follow to the functions that compute it."""

    def too_large(self, label: str, context: Context, *given: Term) -> Term:
        term = terms.node("hidden", label, *given)
        self.cut_short.setdefault(term, set()).add(context)
        return term

    def _sealed(self, value: Term, label: str) -> Term:
        """Returns a term for a value with too many cases, which the comparison then does not split into them.

        In a function that issues commands the term keeps the value as its part, so it changes just when what feeds it
        does. In any other function, every edit counts.
        """
        if self.here.is_acting:
            return terms.node("sealed", "", value)
        return self.too_large(label, self.here.context)

    def begin(self, values: dict[Hashable, Term]) -> CommandStep:
        """Returns a step whose successor is the first one."""
        self.steps, self.exits, first = [CommandStep(kind) for kind in ENDINGS], [], CommandStep("")
        self.path = SymbolicPath([(first, True)], (), dict(values))
        return first

    def emit(self, kind: str, node: nodes.Node, term: Term = NONE, detail: Term = NONE) -> CommandStep:
        source = self.here.source
        place = source.place(node, None if kind in ("test", "await") else self.here.caller)
        step = CommandStep(kind, place, source.shown(node), source.syntax(node), self.here.context.code.graph.name)
        if kind in ("test", "wait") and term.choices > MOST_CHOICES:
            term = terms.truth(self._sealed(term, step.syntax))
        if self.path.ends:
            self.lead_to(len(self.steps))
            self.steps.append(step)
            self.terms_of[step] = term, detail
            self.path.ends = [(step, True)]
            if kind != "test":
                self.acts += 1
            self.work += max(len(self.path.values), LEAST_WORK)
            if self.work > MOST_WORK:
                raise TooLargeError
        return step

    def lead_to(self, target: int) -> None:
        for step, side in self.path.ends:
            if side:
                step.then = target
            else:
                step.otherwise = target
        self.path.ends = []

    def fork(self, test: Term, node: nodes.Node, kind: str = "test", *, is_guessed: bool = False) -> SymbolicPath:
        """Goes on where the test holds, and returns the other path."""
        path = self.path
        if test is TRUE or not path.ends:
            return SymbolicPath([], path.condition, {})
        if test is FALSE:
            self.path = SymbolicPath([], path.condition, {})
            return path
        step = self.emit(kind, node, test)
        step.is_guessed = is_guessed or not self.here.is_acting
        other = SymbolicPath([(step, False)], (*path.condition, terms.negated(test)), dict(path.values))
        path.condition += (test,)
        return other

    def stop_unless(self, test: Term, node: nodes.Node, ending: int = CUT, kind: str = "test") -> None:
        if test is FALSE:
            self.lead_to(ending)
        elif test is not TRUE:
            self.emit(kind, node, test).otherwise = ending

    def branch(
        self, test: Term, node: nodes.Node, then: Callable[[], Term | None], otherwise: Callable[[], Term | None]
    ) -> Term:
        other = self.fork(test, node)
        first = (then() if self.path.ends else None) or NONE
        path, self.path = self.path, other
        second = (otherwise() if other.ends else None) or NONE
        result = first if path.ends else second
        if path.ends and self.path.ends:
            result = terms.choice(test, first, second)
        self.meet([path, self.path])
        return result

    def when(self, test: Term, node: nodes.Node, work: Callable[[], Term | None]) -> Term:
        return self.branch(test, node, work, lambda: None)

    def by_case(self, term: Term, node: nodes.Node, work: Callable[[Term], Term | None]) -> Term:
        """Does the work once for each thing that a choice may give."""
        cases = list(terms.cases(term).items())

        def starting_at(at: int) -> Term:
            case, test = cases[at]
            if at + 1 == len(cases):
                return work(case) or NONE
            return self.branch(test, node, lambda: work(case), lambda: starting_at(at + 1))

        return starting_at(0)

    def leave(self, kind: str, owner: object = None, value: Term = NONE) -> None:
        if self.path.ends:
            self.path.values[VALUE] = value
            self.exits.append(Exit(kind, owner, self.path))
            self.path = SymbolicPath([], (), {})

    def take(self, since: int, kind: str, owner: object = None) -> list[SymbolicPath]:
        """Removes and returns the paths that have left in this way since there were so many exits."""
        recent = self.exits[since:]
        self.exits[since:] = [each for each in recent if each.kind != kind or each.owner is not owner]
        return [each.path for each in recent if each.kind == kind and each.owner is owner]

    def meet(self, paths: list[SymbolicPath]) -> Term:
        """Merges the paths into the current one, and returns the value that they return or raise."""
        paths = [each for each in paths if each.ends]
        are_too_many = len(paths) > MOST_PATHS_TOLD_APART
        self.path = paths.pop() if paths else SymbolicPath([], (), {})
        for path in reversed(paths):
            self._join(path, are_too_many)
        return self.path.values.pop(VALUE, NONE)

    def _join(self, other: SymbolicPath, are_too_many: bool) -> None:
        """Merges another path into the current one."""
        path, shared = self.path, 0
        while (
            shared < min(len(path.condition), len(other.condition))
            and path.condition[shared] is other.condition[shared]
        ):
            shared += 1
        ours, theirs = path.condition[shared:], other.condition[shared:]
        are_opposite = bool(ours and theirs) and terms.negated(ours[0]) is theirs[0]
        self._join_values(other, theirs[0] if are_opposite else _all_of(theirs), are_too_many)
        path.condition = path.condition[:shared]
        if not (are_too_many or (are_opposite and len(ours) == len(theirs) == 1)):
            path.condition += (terms.either(_all_of(theirs), _all_of(ours)),)
        path.ends += other.ends

    def _join_values(self, other: SymbolicPath, test: Term, are_too_many: bool) -> None:
        """Gives each variable the other path's value where the test holds."""
        values = self.path.values
        differing = [key for key, value in other.values.items() if values.get(key) is not value]
        for key in (*differing, *values.keys() - other.values.keys()):
            first, second = other.values.get(key), values.get(key)
            missing = UNSET if type(key) is StoreKey else first or second or NONE
            if key in _LISTS:
                missing = terms.EMPTY
            values[key] = terms.choice(test, first or missing, second or missing)
            if first and second and are_too_many and not (first.is_work or second.is_work):
                values[key] = self._sealed(values[key], f"merged in {self.here.context.code.graph.name}")


def _all_of(tests: tuple[Term, ...]) -> Term:
    return reduce(lambda rest, test: terms.both(test, rest), reversed(tests), TRUE)
