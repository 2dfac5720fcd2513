"""The ways from a workflow class to a hazard: the shortest for each place where one leaves the workflow's file."""

from collections import deque
from collections.abc import Iterator

from determinism_lint.analysis.facts import Activation
from determinism_lint.analysis.marks import Site
from determinism_lint.analysis.reach import Link, Reach, explore
from determinism_lint.rules.hazard import Hazard
from determinism_lint.syntax import nodes

Trace = list[tuple[Site, str]]


class Tracer:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._home = reach.machine.home.module
        self._ways: dict[tuple[Activation, Activation | None], list[list[Link]]] = {}
        cls = reach.workflow.cls.node
        self.first = Site(self._home, nodes.name_of(cls)), f"`{cls.name}` is a workflow"

    def traces(self, hazard: Hazard) -> Iterator[Trace]:
        links = explore([hazard.only_from]) if hazard.only_from else self._reach.links
        tail = [*hazard.via, (hazard.site, hazard.problem)]
        ends_at_home = hazard.activation.module is self._home or any(site.module is self._home for site, _ in tail)
        for way in [_shortest(links, hazard.activation)] if ends_at_home else self._known_ways_in(links, hazard):
            steps = [(caller.site(edge.node), edge.message) for caller, edge in way]
            if steps and isinstance(way[0][1].node, nodes.Name):
                steps[0] = steps[0][0], steps[0][1].replace("calls", "runs")
            yield [self.first, *steps, *tail]

    def _known_ways_in(self, links: dict[Activation, Link | None], hazard: Hazard) -> list[list[Link]]:
        key = hazard.activation, hazard.only_from
        if key not in self._ways:
            self._ways[key] = list(self._ways_in(links, hazard.activation))
        return self._ways[key]

    def _ways_in(self, links: dict[Activation, Link | None], target: Activation) -> Iterator[list[Link]]:
        """Searches backwards through the other files."""
        onward: dict[Activation, Link | None] = {target: None}
        queue = deque([target])
        while queue:
            callee = queue.popleft()
            if links[callee] is None:
                yield _onward(onward, callee)
            for caller, edge in self._reach.callers[callee]:
                if caller in onward or caller not in links:
                    continue
                if caller.module is self._home:
                    yield [*_shortest(links, caller), (caller, edge), *_onward(onward, callee)]
                else:
                    onward[caller] = caller, edge
                    queue.append(caller)


def _shortest(links: dict[Activation, Link | None], activation: Activation) -> list[Link]:
    way = []
    while link := links[activation]:
        way.append(link)
        activation = link[0]
    return way[::-1]


def _onward(onward: dict[Activation, Link | None], activation: Activation) -> list[Link]:
    way = []
    while link := onward[activation]:
        way.append(link)
        activation = link[1].callee
    return way
