"""The code that a workflow can reach, as a graph that the rules ask questions of."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from determinism_lint.analysis.facts import Act, Action, Activation, Birth, Decision, Edge, Escape, Event
from determinism_lint.analysis.marks import Mark, Trait
from determinism_lint.analysis.values import HeapObject, Items, Typed, Value
from determinism_lint.analysis.workflows import Workflow

Kind = TypeVar("Kind", bound=Event)
Link = tuple[Activation, Edge]
"""A caller, and its call."""


def explore(starts: Iterable[Activation], *, into_threads: bool = True) -> dict[Activation, Link | None]:
    """All that is reachable, nearest first, each with the last link of a shortest way to it."""
    found: dict[Activation, Link | None] = dict.fromkeys(starts)
    queue = deque(found)
    while queue:
        caller = queue.popleft()
        for event in caller.events:
            if type(event) is Edge and event.callee not in found and (into_threads or not event.in_thread):
                found[event.callee] = caller, event
                queue.append(event.callee)
    return found


class Reach:
    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        self.machine = workflow.machine
        self.links = explore(workflow.starts)
        self._events: dict[type, list[tuple[Activation, Event]]] = defaultdict(list)
        self.callers: dict[Activation, list[Link]] = defaultdict(list)
        for activation in self.links:
            for event in activation.events:
                self._events[type(event)].append((activation, event))
                if type(event) is Edge:
                    self.callers[event.callee].append((activation, event))

    def events(self, kind: type[Kind]) -> list[tuple[Activation, Kind]]:
        return [(activation, event) for activation, event in self._events[kind] if isinstance(event, kind)]

    def actions(self, *acts: Act) -> list[tuple[Activation, Action]]:
        return [(activation, event) for activation, event in self.events(Action) if event.act in acts]

    def births(self, trait: Trait) -> list[tuple[Activation, Mark]]:
        return [(activation, event.mark) for activation, event in self.events(Birth) if event.mark.trait is trait]

    def escaped(self, *sinks: str) -> set[Mark]:
        return {mark for _, event in self.events(Escape) if event.sink in sinks for mark in event.marks}

    def deciding(self, matters: Callable[[Activation, Decision], bool]) -> set[Mark]:
        return {
            mark
            for owner, event in self.events(Decision)
            if event.marks and matters(owner, event)
            for mark in event.marks
        }

    def values_that_matter(self) -> set[Mark]:
        """The marks that leave the workflow, or decide more than what is logged."""
        return self.escaped("command", "result", "unknown") | self.deciding(
            lambda activation, decision: (
                not decision.only_logs or self.issues_commands(activation, decision.start, decision.end)
            )
        )

    def stretch_test(self, places: Iterable[tuple[Activation, Event]]) -> Callable[[Activation, int, int], bool]:
        """A test of whether one of the events happens in a stretch of a function, or in what that stretch calls."""
        offsets: dict[Activation, list[int]] = defaultdict(list)
        pending = list(places)
        while pending:
            activation, event = pending.pop()
            if activation not in offsets:
                pending += self.callers[activation]
            offsets[activation].append(event.node.start)
        return lambda activation, start, end: any(start <= offset < end for offset in offsets.get(activation, ()))

    @cached_property
    def issues_commands(self) -> Callable[[Activation, int, int], bool]:
        return self.stretch_test(self.actions(Act.COMMAND, Act.SCHEDULE, Act.DRAW))

    @cached_property
    def depends_on_run(self) -> Callable[[Activation, int, int], bool]:
        return self.stretch_test(self.actions(Act.COMMAND, Act.CONTEXT, Act.DRAW))

    @cached_property
    def state(self) -> set[HeapObject]:
        """The workflow object, and all that it holds."""
        return set(self.objects_in(Value((self.machine.workflow,) if self.machine.workflow else ())))

    def objects_in(self, value: Value) -> Iterator[HeapObject]:
        seen: set[HeapObject] = set()
        pending = list(value.atoms)
        while pending:
            atom = pending.pop()
            if type(atom) is Items:
                pending += [each for part in atom.values for each in part.atoms]
            elif type(atom) is Typed and atom in self.machine.activations:
                pending += self.machine.activations[atom].result.value.atoms
            elif isinstance(atom, HeapObject) and atom not in seen:
                seen.add(atom)
                yield atom
                pending += [each for cell in atom.cells() for each in cell.value.atoms]
