"""Builds the command graph of a solved workflow by symbolic execution."""

import os
from collections.abc import Iterator

from determinism_lint.breaking import terms
from determinism_lint.breaking.command_graph import (
    ANY_HANDLER,
    END,
    ENDINGS,
    CommandGraph,
    CommandStep,
    HandlerGraph,
    Reached,
)
from determinism_lint.breaking.reach import reached_by, running
from determinism_lint.breaking.symbolic.paths import TooLargeError
from determinism_lint.breaking.symbolic.payloads import Payloads
from determinism_lint.breaking.symbolic.sdk import Sdk, unwrapped
from determinism_lint.breaking.symbolic.sources import Invocation, ParsedTexts, place_of
from determinism_lint.breaking.terms import NONE, TRUE, Term, node
from determinism_lint.flow.program import Program, facts_of
from determinism_lint.resolve.domain.contexts import Class, Context, Function
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall, Unreadable
from determinism_lint.resolve.domain.value_sets import ordered
from determinism_lint.resolve.entries.workflows import Workflow

ENTRY_POINT = "entry point"
_TOO_LARGE = "is too large to compare to its end"


def command_graph_of(workflow: Workflow, sources: ParsedTexts) -> CommandGraph | None:
    """Returns None for a class that is no workflow by itself, such as an interceptor."""
    starts = [
        (start, edge, kind)
        for start in workflow.starts
        for kind in list(ordered(start.values[1]))[:1]
        for _, _, edge in [each for each in facts_of(start, CallEdge) if each[2].how == "call"][:1]
        if type(kind) is Function
    ]
    if not workflow.is_unfinished and not any("entry" in function.roles for _, _, function in starts):
        return None
    return _GraphBuilder(workflow, sources).build(starts)


def _is_called_by_sdk(function: Function) -> bool:
    """Any decorator may make a handler. Queries are left out, since they issue no command."""
    graph = function.code.graph
    is_marked = function.roles or graph.decorators or graph.name == "__init__"
    return bool(is_marked) and "query" not in function.roles


class _GraphBuilder:
    def __init__(self, workflow: Workflow, sources: ParsedTexts) -> None:
        self._workflow, self._program = workflow, Program(workflow)
        self._executor = Sdk(self._program, sources)
        self._executor.prepare()
        self._numbers: dict[Term, int] = {}
        self._number(NONE)
        self._payloads = Payloads(self._executor, self._number, workflow.root.sdk != "temporalio")

    def build(self, starts: list[tuple[Context, CallEdge, Function]]) -> CommandGraph:
        workflow, executor, own = self._workflow, self._executor, Class(self._workflow.root.scope)
        name = terms.text_of(executor.name_of(own)) or own.scope.name
        graph = CommandGraph(name, place_of(workflow.name_site), workflow.root.sdk, workflow.api)
        graph.is_pinned = str((executor.option(own, "versioning_behavior") or NONE).label).endswith("PINNED")
        if broken := [fact.file for _, _, fact in self._program.facts(Unreadable) if fact.file.module.error]:
            graph.obstacle = f"needs {os.path.basename(broken[0].path)}, which cannot be read"
            graph.unreadable = broken[0].path
        elif workflow.is_unfinished:
            graph.obstacle = "is too large to analyse"
        else:
            try:
                self._add_handlers(graph, starts)
                self._add_targets(graph)
            except TooLargeError:
                graph.obstacle, graph.handlers = _TOO_LARGE, {}
        graph.models, graph.registered = self._payloads.models, executor.registered
        self._add_reached(graph, starts)
        graph.terms = [(each.form, each.label, [self._numbers[part] for part in each.parts]) for each in self._numbers]
        return graph

    def _add_reached(self, graph: CommandGraph, starts: list[tuple[Context, CallEdge, Function]]) -> None:
        executor = self._executor
        slots = [slot for model in graph.models.values() for slot in model.slots.values()]
        called = [start for start, _, function in starts if _is_called_by_sdk(function)]
        program = running(self._workflow, called)
        graph.reached = reached_by(program, [Reached(slot.place, has_body=False) for slot in slots])
        graph.libraries = sorted({call.name for _, _, call in program.facts(LibraryCall)})
        unseen = [
            context for term, contexts in executor.cut_short.items() if term in self._numbers for context in contexts
        ]
        state = {term.label for term in self._numbers if term.form == "shared"}
        for (_, name), writers in executor.scope.unseen_writes.items():
            unseen += writers if name in state else []
        graph.unseen = reached_by(Program(self._workflow, unseen))
        setters: dict[str, list[Context]] = {}
        for term in self._numbers:
            for name, context in executor.opaque_globals.get(term, ()):
                setters.setdefault(name, []).append(context)
        graph.opaque_globals = {name: reached_by(Program(self._workflow, own)) for name, own in setters.items()}

    def _add_handlers(self, graph: CommandGraph, starts: list[tuple[Context, CallEdge, Function]]) -> None:
        """Executes the constructor, the handlers, and last the entry point, when it is known what the others write."""
        executor = self._executor
        entry_start, entry_edge, entry = next(each for each in starts if "entry" in each[2].roles)
        takes, inputs = self._inputs(ENTRY_POINT, unwrapped(entry))
        first = executor.begin({})
        if starts[0][2].code.graph.name == "__init__":
            self._execute(starts[0][1], dict(enumerate([executor.itself, *inputs], 1)))
        steps, constructed = executor.steps, executor.path
        for start, edge, function in starts:
            for kind, name in self._handled_by(unwrapped(function)):
                key = executor.handler = f"{kind} {name}"
                executor.written = set()
                own, given = self._inputs(key, unwrapped(function))
                executed = self._steps(edge, given, executor.begin(constructed.values))
                graph.handlers[key] = HandlerGraph(kind, name, place_of(start.code.name_site), own, *executed)
        executor.handler, executor.written, executor.steps, executor.path = "", set(), steps, constructed
        try:
            executed = self._steps(entry_edge, inputs, first)
        except TooLargeError:
            # The beginning can still be compared.
            graph.obstacle, executed = _TOO_LARGE, self._pruned(steps, first.then)
        graph.handlers[ENTRY_POINT] = HandlerGraph(
            ENTRY_POINT, "", place_of(entry_start.code.name_site), takes, *executed
        )
        for (_, name), writers in executor.writers.items():
            graph.state.setdefault(name, []).extend(writers)

    def _handled_by(self, function: Function) -> Iterator[tuple[str, str]]:
        """Yields the kind and the name of each signal or update that the function handles."""
        executor = self._executor
        if "handler" not in function.roles and not function.code.graph.decorators:
            return
        for _, decorator, options in executor.decorators(function):
            if (kind := decorator.rpartition(".workflow.")[2]) in ("signal", "update"):
                name = terms.text_of(executor.name_of(function))
                if name and "dynamic" not in options:
                    yield kind, name
                else:
                    executor.registered.append(ANY_HANDLER)

    def _inputs(self, key: str, function: Function) -> tuple[str, list[Term]]:
        model, slots = self._payloads.signature(key, function)
        whole = node("input", key)
        return model, [terms.attribute(whole, slot) if slot else whole for slot in slots]

    def _add_targets(self, graph: CommandGraph) -> None:
        for name, (kind, definition) in list(self._executor.targets.items()):
            if isinstance(definition, Function):
                graph.results[name] = self._payloads.shapes(definition.code.graph.returns, definition.code)
                if kind == "activity":
                    graph.arguments[name] = self._payloads.signature(f"activity {name}", definition)[0]

    def _steps(self, edge: CallEdge, inputs: list[Term], first: CommandStep) -> tuple[list[CommandStep], int]:
        executor = self._executor
        self._execute(edge, executor.bound(edge.callee, edge, dict(enumerate(inputs, 2)), executor.itself))
        executor.lead_to(END)
        return self._pruned(executor.steps, first.then)

    def _execute(self, edge: CallEdge, arguments: dict[int, Term]) -> None:
        executor = self._executor
        source, written = executor.sources.function(edge.callee.code)
        executor.here = Invocation(edge.callee, source, executor.sources)
        executor.here.is_acting = True
        executor.large.clear()
        executor.awaited(executor.invoke(edge, arguments, written), written)
        executor.pause(written)

    def _pruned(self, steps: list[CommandStep], first: int) -> tuple[list[CommandStep], int]:
        """Drops the tests that decide nothing. Steps lead only to later ones, so one pass from the end does it."""
        kept, moved = steps[: len(ENDINGS)], {at: at for at in range(len(ENDINGS))}
        for at in reversed(range(len(ENDINGS), len(steps))):
            step, (term, detail) = steps[at], self._executor.terms_of.pop(steps[at])
            step.then, step.otherwise = moved[step.then], moved[step.otherwise]
            if not step.kind or (step.kind == "test" and (term is TRUE or step.then == step.otherwise)):
                moved[at] = step.then
            else:
                step.term, step.detail, moved[at] = self._number(term), self._number(detail), len(kept)
                kept.append(step)
        return kept, moved[first]

    def _number(self, term: Term) -> int:
        for _ in terms.within([term], self._numbers):
            pass
        return self._numbers[term]
