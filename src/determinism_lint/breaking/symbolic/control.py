"""Executes statements symbolically. A loop becomes its first turn and one later turn, so the steps have no cycle."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, ClassVar

from determinism_lint.breaking import terms
from determinism_lint.breaking.command_graph import CUT, FAILURE
from determinism_lint.breaking.symbolic.paths import VALUE, SymbolicPath
from determinism_lint.breaking.symbolic.values import Values
from determinism_lint.breaking.terms import EMPTY, FALSE, NONE, TRUE, TURN, ZERO, Term, constant, hidden, node
from determinism_lint.resolve.domain.contexts import Class
from determinism_lint.syntax import nodes

Work = Callable[[], Term | None]
# Each level doubles the steps, so loops that are nested deeper get their first turn only.
DEEPEST_LOOP = 3
_SDK_ERRORS = ("ActivityError", "ChildWorkflowError", "ApplicationError")
_ONE = constant(1)


def error(*names: str) -> Term:
    """Returns the term of an exception, given the names of its class and of that one's bases."""
    bases = ("FailureError", "TemporalError") if set(names) & set(_SDK_ERRORS) else ()
    return node("error", "", *map(constant, (*names, *bases)))


class Control(Values):
    catching = 0
    """This counts the blocks around the current place that would see an exception."""
    handling = 0
    """This counts those that run because of an exception."""
    tasks = 0
    """This counts the tasks that the current place is in."""
    loop_depth = 0
    _loop: object = None
    _handled = error()

    @abstractmethod
    def managed(self, manager: nodes.Expression, body: Callable[[Term], None]) -> None: ...

    def run(self, block: Sequence[nodes.Statement]) -> None:
        for statement in block:
            if self.path.ends and type(statement) in self._STATEMENTS:
                self._STATEMENTS[type(statement)](self, statement)

    def throw(self, raised: Term) -> None:
        if self.catching:
            self.leave("raise", None, raised)
        else:
            self.lead_to(FAILURE)

    def throw_if(self, test: Term, raised: Term, place: nodes.Node) -> None:
        if self.catching:
            self.when(test, place, lambda: self.throw(raised))
        else:
            self.stop_unless(terms.negated(test), place, FAILURE)

    def stall_unless(self, test: Term, place: nodes.Node, ending: int, kind: str = "test") -> None:
        """Ends the path where the test fails. In a task, the code that made the task still goes on."""
        if not self.tasks:
            return self.stop_unless(test, place, ending, kind)
        other = self.fork(test, place, kind)
        path, self.path = self.path, other
        self.leave("stall")
        self.path = path
        return None

    def attempt(self, work: Work) -> tuple[Term, list[SymbolicPath]]:
        """Returns the work's result, and the paths on which it raises."""
        since = len(self.exits)
        self.catching += 1
        result = work() or NONE
        self.catching -= 1
        return result, self.take(since, "raise")

    def meet_raising(self, paths: list[SymbolicPath]) -> Term:
        raised = [each.values.pop(VALUE) for each in paths]
        errors = dict.fromkeys(each for one in raised for each in (one.parts if one.form == "errors" else (one,)))
        self.meet(paths)
        return next(iter(errors)) if len(errors) == 1 else node("errors", "", *errors)

    def finally_(self, work: Work, final: Work) -> None:
        since = len(self.exits)
        _, raising = self.attempt(work)
        kinds = dict.fromkeys((each.kind, each.owner) for each in self.exits[since:] if each.kind != "stall")
        leaving = [(kind, owner, self.take(since, kind, owner)) for kind, owner in kinds]
        final()
        path = self.path
        for kind, owner, paths in leaving:
            value = self.meet(paths)
            final()
            self.leave(kind, owner, value)
        if raising:
            raised = self.meet_raising(raising)
            self._handle(raised, final)
            self.throw(raised)
        self.path = path

    def for_each(
        self, collection: Term, place: nodes.Node, body: Callable[[Term], None], otherwise: Work | None = None
    ) -> None:
        known = terms.unwrapped(collection)

        def turn(number: Term, value: Term | None = None) -> None:
            self._turn(lambda: body(_element(collection, number, value)))

        def turns() -> None:
            if known.form in ("list", "dict"):
                for at, (guard, value) in enumerate(terms.items(known)):
                    if known.form == "dict":
                        guard, value = TRUE, terms.listed([(TRUE, guard), (TRUE, value)])
                    self.when(guard, place, partial(turn, constant(at), value))
            else:
                self._repeat(lambda number: _has_element(known, number), turn, place)

        self._as_loop(turns, otherwise)

    def comprehension(self, written: nodes.Comprehension) -> Term:
        key, before = next(self.numbers), dict(self.path.values)
        self.path.values[key] = EMPTY

        def clause(at: int, element: Term | None = None) -> None:
            if element:
                self.assign(written.clauses[at - 1].target, element)
                for condition in written.clauses[at - 1].conditions:
                    fails = terms.negated(self.test(condition))
                    self.when(fails, condition, lambda: self.leave("continue", self._loop))
            if at < len(written.clauses):
                iterable = written.clauses[at].iterable
                self.for_each(self.value(iterable), iterable, partial(clause, at + 1))
            else:
                self.append(key, self.value(written.element))

        clause(0)
        for each in nodes.walk(own.target for own in written.clauses):
            if type(each) is nodes.Name and (self.here, each.id) in before:
                self.path.values[self.here, each.id] = before[self.here, each.id]
        result = self.path.values.pop(key, EMPTY)
        return node("hidden", "table", result) if written.kind == "dict" else result

    def append(self, key: Hashable, value: Term) -> None:
        self.path.values[key] = terms.computed("add", self.path.values.get(key, EMPTY), terms.listed([(TRUE, value)]))

    def _as_loop(self, turns: Work, otherwise: Work | None) -> None:
        since, outer, self._loop = len(self.exits), self._loop, object()
        turns()
        breaks, self._loop = self.take(since, "break", self._loop), outer
        if otherwise:
            otherwise()
        self.meet([*breaks, self.path])

    def _turn(self, body: Work) -> None:
        since, loop = len(self.exits), self._loop
        body()
        self.meet([*self.take(since, "continue", loop), self.path])

    def _repeat(self, goes_on: Callable[[Term], Term], turn: Callable[[Term], None], place: nodes.Node) -> None:
        before, acts, ended = dict(self.path.values), self.acts, []
        self.loop_depth += 1
        for number in (ZERO, TURN)[: 2 if self.loop_depth <= DEEPEST_LOOP else 1]:
            if number is TURN:
                self._count_turns(before)
            ended.append(self.fork(goes_on(number), place))
            if self.path.ends:
                turn(number)
        self.loop_depth -= 1
        if self.acts != acts:
            self.stall_unless(terms.negated(goes_on(terms.computed("add", number, _ONE))), place, CUT)
        loop_test = self.here.source.syntax(place)
        for path in (*ended, self.path):
            for step, _ in path.ends:
                step.is_loop_test |= step.syntax == loop_test
        self.meet([*ended, self.path])

    def _count_turns(self, before: dict[Hashable, Term]) -> None:
        """Makes each variable that the first turn has raised by one a counter of turns."""
        for key, value in self.path.values.items() - before.items():
            if key in before and terms.is_number(value) and value is terms.computed("add", before[key], _ONE):
                self.path.values[key] = terms.computed("add", TURN, before[key])

    def _for(self, written: nodes.For) -> None:
        def body(element: Term) -> None:
            self.assign(written.target, element)
            self.run(written.body)

        self.for_each(self.value(written.iterable), written.iterable, body, lambda: self.run(written.otherwise))

    def _while(self, written: nodes.While) -> None:
        def turn(_: Term) -> None:
            self._turn(lambda: self.run(written.body))

        acts = self.acts
        self._as_loop(
            lambda: self._repeat(lambda _: self.test(written.test), turn, written.test),
            lambda: self.run(written.otherwise),
        )
        # The other turns of a loop without commands were skipped, so what they assign is unknown.
        if self.acts == acts:
            self.path.values.update({(self.here, name): hidden("repeated") for name in written.assigned})

    def _if(self, written: nodes.If, first: int = 0) -> None:
        if first == len(written.branches):
            return self.run(written.otherwise)
        branch = written.branches[first]
        rest = partial(self._if, written, first + 1)
        test, count = self.test(branch.test), len(self.steps)
        self.branch(test, branch.test, lambda: self.run(branch.body), rest)
        if _is_guard_against_none(branch) and test.form != "constant" and len(self.steps) > count:
            self.steps[count].is_guessed = True
        return None

    def _match(self, written: nodes.Match) -> None:
        subject, paths = self.value(written.subject), []
        for case in written.cases:
            options = list(map(self.value, case.compared))
            for capture in case.captures:
                self.assign(capture, node("hidden", capture.id, subject) if options else subject)
            tests = [
                terms.compared("==", subject, each) if each.form == "constant" else is_instance(subject, each)
                for each in options
            ]
            test = terms.both(terms.any_of(tests) if tests else TRUE, self.test(case.guard) if case.guard else TRUE)
            other = self.fork(test, case.compared[0] if case.compared else written.subject)
            self.run(case.body)
            paths.append(self.path)
            self.path = other
        self.meet([*paths, self.path])

    def _try(self, written: nodes.Try) -> None:
        work = partial(self.excepting, lambda: self.run(written.body), written.handlers, written.otherwise)
        if written.final:
            self.finally_(work, lambda: self.run(written.final))
        else:
            work()

    def excepting(
        self, body: Work, handlers: Sequence[nodes.ExceptHandler], otherwise: Sequence[nodes.Statement] = ()
    ) -> None:
        before = SymbolicPath([], self.path.condition, dict(self.path.values))
        first = self.emit("test", handlers[0], TRUE) if handlers else None
        _, raising = self.attempt(body)
        self.run(otherwise)
        paths = [self.path]
        for handler in handlers:
            caught, (own, raising) = nodes.caught(handler), self._divided(raising, handler)
            raised = self.meet_raising(own) if own else error(*caught)
            if not own and first in self.terms_of and self.here.is_acting:
                # Nothing in sight raises what it catches, so it is entered from the top of the block.
                test = node("raises", " ".join(caught) + f" in {first.function}")
                self.terms_of[first], first.is_guessed = (terms.negated(test), NONE), True
                self.path, first = SymbolicPath([(first, False)], (*before.condition, test), dict(before.values)), None
            elif not own:
                continue
            if handler.target:
                self.assign(handler.target, hidden("error"))
            self._handle(raised, partial(self.run, handler.body))
            paths.append(self.path)
        for self.path in raising:
            self.throw(self.path.values.pop(VALUE))
        self.meet(paths[::-1])

    def _handle(self, raised: Term, work: Work) -> None:
        outer, self._handled = self._handled, raised
        self.handling += 1
        work()
        self.handling -= 1
        self._handled = outer

    def _divided(
        self, raising: list[SymbolicPath], handler: nodes.ExceptHandler
    ) -> tuple[list[SymbolicPath], list[SymbolicPath]]:
        """Returns the paths whose exception the handler catches, and the others."""
        own, others, names = [], [], nodes.caught(handler)
        for self.path in raising:
            raised = self.path.values[VALUE]
            options = raised.parts if raised.form == "errors" else (raised,)
            verdicts = {_catches(names, each) for each in options}
            test = verdicts.pop() if len(verdicts) == 1 else None
            other = self.fork(test or node("raises", " ".join(names)), handler, is_guessed=True)
            own.append(self.path)
            others.append(other)
        return [each for each in own if each.ends], [each for each in others if each.ends]

    def _with(self, written: nodes.With, first: int = 0) -> None:
        def body(entered: Term) -> None:
            if target := written.items[first].target:
                self.assign(target, entered)
            if first + 1 < len(written.items):
                self._with(written, first + 1)
            else:
                self.run(written.body)

        self.managed(written.items[first].manager, body)

    def _simple(self, written: nodes.Simple) -> None:
        if written.keyword == "raise":
            self.throw(self._raised(written.values[0]) if written.values else self._handled)
        elif written.keyword in ("break", "continue"):
            self.leave(written.keyword, self._loop)
        elif written.keyword == "del" and type(target := written.values[0]) is nodes.Subscript:
            self.change(target.value, None)

    def _raised(self, written: nodes.Expression) -> Term:
        named = written.function if type(written) is nodes.Call else written
        value, name = self.value(named), (nodes.dotted(named) or "").rpartition(".")[2]
        if value is hidden("error"):
            return self._handled
        if type(kind := self.definitions.get(value)) is Class:
            bases = [each.rpartition(".")[2] for each in kind.scope.library_bases]
            return error(*[each.name for each in kind.scope.order], *bases)
        return error(name) if value.form == "constant" else error()

    def _assign(self, written: nodes.Assign) -> None:
        if written.value:
            value = self.value(written.value)
            for target in written.targets:
                self.assign(target, value)

    def _augmented(self, written: nodes.AugmentedAssign) -> None:
        value = terms.computed(written.operator, self.value(written.target), self.value(written.value))
        self.assign(written.target, value)

    def _return(self, written: nodes.Return) -> None:
        self.leave("return", self.here, self.value(written.value) if written.value else NONE)

    _STATEMENTS: ClassVar[dict[type, Callable[[Any, Any], object]]] = {
        nodes.FunctionDef: lambda self, written: self.assign(nodes.name_of(written), self.function(written)),
        nodes.Evaluate: lambda self, written: self.value(written.value),
        nodes.Assign: _assign,
        nodes.AugmentedAssign: _augmented,
        nodes.Return: _return,
        nodes.Simple: _simple,
        nodes.If: _if,
        nodes.While: _while,
        nodes.For: _for,
        nodes.With: _with,
        nodes.Try: _try,
        nodes.Match: _match,
    }


def is_instance(subject: Term, classes: Term) -> Term:
    return terms.truth(node("hidden", "isinstance", subject, classes))


def _is_guard_against_none(branch: nodes.Branch) -> bool:
    """Recognises `if x is None: raise`, which is mostly there for a type checker."""
    last, test = branch.body[-1], branch.test
    is_for_none = type(test) is nodes.Compare and test.operators == ("is",)
    return is_for_none and type(last) is nodes.Simple and last.keyword == "raise"


def _catches(names: tuple[str, ...], raised: Term) -> Term | None:
    """Tells whether the named classes catch the exception, or returns None where that is unknown."""
    if not names or {"Exception", "BaseException", *[each.label for each in raised.parts]}.intersection(names):
        return TRUE
    return FALSE if raised.parts else None


def _has_element(collection: Term, number: Term) -> Term:
    if collection.form == "call" and collection.label == "range" and 0 < len(collection.parts) < 3:
        return terms.compared("<", _element(collection, number, None), collection.parts[-1])
    if collection.form == "call" and collection.label == "zip" and collection.parts:
        return _has_element(collection.parts[0], number)
    if collection.form == "call" and collection.label == "range" and collection.parts:
        return terms.truth(node("more", "", collection, number))
    return terms.compared("<", number, terms.length(collection))


def _element(collection: Term, number: Term, known: Term | None) -> Term:
    """Returns a turn's element. `known` is that of the unwrapped collection: for a dict, a key and its value."""
    name, parts = collection.label if collection.form == "call" and collection.parts else "", collection.parts
    if name == "range" and len(parts) < 3:
        return terms.computed("add", number, parts[0]) if len(parts) == 2 else number
    if name == "enumerate":
        return terms.listed([(TRUE, number), (TRUE, _element(parts[0], number, known))])
    if name in ("list", "tuple", ".copy"):
        return _element(parts[0], number, known)
    if known and "dict" in (collection.form, *[each.form for each in parts[:1] if name]):
        return known if name == ".items" else terms.element(known, _ONE if name == ".values" else ZERO)
    return known if known and not name else terms.element(collection, number)
