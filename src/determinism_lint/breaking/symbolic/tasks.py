"""Executes awaiting, tasks and context managers.

A task is executed whole where it starts, which is when the code that made it next waits. That keeps the order of the
tasks' first commands. Their later ones are marked, since those may overlap.
"""

from collections.abc import Callable
from functools import partial

from determinism_lint.breaking import terms
from determinism_lint.breaking.command_graph import Order
from determinism_lint.breaking.symbolic.calls import Calls
from determinism_lint.breaking.symbolic.control import error
from determinism_lint.breaking.symbolic.paths import GROUP, UNSTARTED
from determinism_lint.breaking.terms import EMPTY, FALSE, NONE, TRUE, Term, constant, hidden, node
from determinism_lint.resolve.domain.facts import CallEdge
from determinism_lint.syntax import nodes

HAS_WAITED = "the task has waited"


class SymbolicTask:
    def __init__(self, work: Term, order: Order) -> None:
        self.work, self.order = work, order
        self.awaits: dict[Term, None] = {}
        """These are the names of the commands that the task waits for."""
        self.raised = error()


class Tasks(Calls):
    def prepare(self) -> None:
        super().prepare()
        self._made: dict[Term, SymbolicTask] = {}
        self._current: SymbolicTask | None = None
        self._in_group = False

    def issue(self, kind: str, place: nodes.Node, name: Term, detail: Term = NONE) -> None:
        step = self.emit(kind, place, name, detail)
        step.handles_error = self.handling > 0
        if self._current and (waited := self.path.values.get(HAS_WAITED, FALSE)) is not FALSE:
            step.order = self._current.order if waited is TRUE else "in a task"

    def wait_for(self, name: Term, place: nodes.Node) -> None:
        """Waits for the command of this name to end."""
        self.pause(place)
        if self._current:
            self._current.awaits[name] = None
        else:
            self.emit("await", place, name)

    def pause(self, place: nodes.Node) -> None:
        self._start_all(place)
        if self._current:
            self.path.values[HAS_WAITED] = TRUE

    def each_work(self, work: Term, place: nodes.Node, act: Callable[[Term], Term | None]) -> Term:
        """Applies `act` to each coroutine and task in a value, and keeps the shape of its lists and choices."""
        work = terms.unwrapped(work)
        if not work.is_work:
            return work
        if work.form == "choice":
            return self.by_case(work, place, lambda each: self.each_work(each, place, act))
        if work.form in ("coroutine", "task"):
            return act(work) or NONE
        if work.form != "list":
            return hidden("work")
        results = []
        for guard, each in terms.items(work):
            result = self.when(guard, place, partial(self.each_work, each, place, act))
            results.append((guard, terms.picked(terms.picked(result, guard, True), terms.negated(guard), False)))
        return terms.listed(results)

    def spawn(self, work: Term, place: nodes.Node, *, has_company: bool) -> Term:
        def make(each: Term) -> Term:
            if each.form == "task":
                return each
            task = node("task", next(self.numbers))
            is_one_of_many = has_company or self.loop_depth or self._in_group
            self._made[task] = SymbolicTask(each, "overlapped" if is_one_of_many else "in a task")
            self.append(UNSTARTED, task)
            if self._in_group:
                self.append(GROUP, task)
            return task

        tasks = self.each_work(work, place, make)
        # Otherwise each later turn and branch would get to start them.
        if self.loop_depth:
            self._start_all(place)
        return tasks

    def awaited(self, term: Term, place: nodes.Node) -> Term:
        if term.form == "hidden" and str(term.label).startswith("call "):
            # A call that is awaited at once needs only one gap.
            if self.latest_gap and self.latest_gap is self.steps[-1]:
                self.latest_gap.kind = ""
            self.emit("gap", place, constant(str(term.label).removeprefix("call ")))
            self.pause(place)
        elif term.form == "call" and self._current:
            self.pause(place)
        return self.each_work(term, place, partial(self.join, place, True))

    def join(self, place: nodes.Node, raises: bool, work: Term) -> Term:
        if work.form == "coroutine":
            run, gap = self.coroutines[work]
            if gap:
                gap.kind = ""
            return run()
        task = self._made[work]
        self.pause(place)
        for name in task.awaits:
            self.wait_for(name, place)
        if raises:
            self.throw_if(self.path.values.get((work, "failed"), FALSE), task.raised, place)
        return self.path.values.get((work, "result"), hidden("task"))

    def as_group(self, place: nodes.Node, body: Callable[[], None]) -> None:
        outer, members = self._in_group, self.path.values.get(GROUP, EMPTY)
        self._in_group, self.path.values[GROUP] = True, EMPTY
        body()
        self._in_group = outer
        self.awaited(self.path.values.get(GROUP, EMPTY), place)
        self.path.values[GROUP] = members

    def managed(self, manager: nodes.Expression, body: Callable[[Term], None]) -> None:
        here, value = self.here, self.value(manager)

        def inside(entered: Term) -> None:
            inner, self.here = self.here, here
            body(entered)
            self.here = inner

        if value in self.generators:
            self.generators[value](inside)
            return
        if value.form == "call" and value.label == "contextlib.suppress" and type(manager) is nodes.Call:
            caught = nodes.Display(
                manager.start, manager.end, "tuple", tuple([each.value for each in manager.arguments])
            )
            self.excepting(partial(body, NONE), [nodes.ExceptHandler(manager.start, manager.end, caught, None, ())])
            return
        edges = [each for each in here.facts(here.operation("enter", manager)) if type(each) is CallEdge]
        edges = [each for each in edges if each.callee in self.scope.acting]

        def run(how: str) -> Term:
            edge = next((each for each in edges if each.how == how), None)
            return self.awaited(self.invoke(edge, {1: value}, manager), manager) if edge else value

        if edges:
            entered = run("call")
            self.finally_(partial(body, entered), partial(run, "effect"))
        else:
            body(value)

    def _start_all(self, place: nodes.Node) -> None:
        self.each_work(self.path.values.pop(UNSTARTED, EMPTY), place, partial(self._start, place))

    def _start(self, place: nodes.Node, work: Term) -> None:
        task, since = self._made[work], len(self.exits)
        outer = self._current, self._in_group, self.path.values.get(HAS_WAITED, FALSE)
        self._current, self._in_group = task, False
        self.path.values[HAS_WAITED] = outer[2]
        self.path.values[work, "failed"] = FALSE
        self.tasks += 1
        result, raising = self.attempt(partial(self.join, place, True, task.work))
        self.tasks -= 1
        paths = [*self.take(since, "stall"), self.path]
        if raising:
            task.raised = self.meet_raising(raising)
            self.path.values[work, "failed"] = TRUE
            paths.insert(0, self.path)
        self.meet(paths)
        self.path.values[work, "result"] = result
        self._current, self._in_group, self.path.values[HAS_WAITED] = outer
