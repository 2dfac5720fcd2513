"""Rewrites one hazard, and collects the doubts that the rest of the project raises."""

from collections.abc import Iterator
from functools import partial

from determinism_lint.fixes import releases, table
from determinism_lint.fixes.api_names import MISTRAL, PREFIXES, TEMPORAL, Api, spell
from determinism_lint.fixes.conditions import ABOUT_EARLIER_RUNS, Doubt, NoFixError, admitted
from determinism_lint.fixes.edits import Replacement
from determinism_lint.fixes.evidence import ClassSpot, Evidence, Need, Zone
from determinism_lint.fixes.usages import surroundings
from determinism_lint.fixes.usages.callers import Audience, Callers
from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.file_syntax import FileSyntax
from determinism_lint.fixes.usages.node_path import NodePath, root_of
from determinism_lint.fixes.usages.sandbox_escapes import may_escape_sandbox
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import SDK_IMPORTS

_ZONES_BY_DOUBT: tuple[Zone, ...] = ("named", "unknown", "some", "utc", "none")


class FixGrader:
    def __init__(self, codebase: Codebase, classes: list[ClassSpot]) -> None:
        self.codebase = codebase
        self._analysed = {(each.path, each.start) for each in classes}
        self.callers = Callers(codebase, self._was_analysed)

    def rewrite(self, evidence: list[Evidence], needs: set[Need]) -> table.Rewritten:
        spot, code = evidence[0].spot, evidence[0].code
        if len({each.subject for each in evidence}) > 1 and code != "DET301":
            raise NoFixError("this line calls a different function for different callers")
        void = ABOUT_EARLIER_RUNS if self.stops_every_run(evidence) else frozenset()
        doubts = admitted({doubt for each in evidence for doubt in each.doubts} - void)
        place = NodePath.at(self.codebase.syntax(spot.path), spot.start, spot.end)
        zones = {each.zone for each in evidence}
        situation = table.Situation(
            place,
            min(each.subject for each in evidence),
            "unknown" if "none" in zones and len(zones) > 1 else min(zones, key=_ZONES_BY_DOUBT.index),
            needs,
            self.codebase.project.settings.workers_zone,
            partial(self._api, place, evidence),
        )
        replacement, own = table.rewrite(code, situation)
        doubts |= admitted(own - void)
        if code in table.NEEDS_NO_API:
            return replacement, doubts
        audience = self.callers.audience(place)
        if audience.outsider:
            situation.is_guarded = True
            replacement = table.rewrite(code, situation)[0]
        if not doubts:  # The searches go on only until the first doubt.
            doubts.update(filter(None, [next(self._doubts(situation, audience, replacement), None)]))
        return replacement, doubts

    def stops_every_run(self, evidence: list[Evidence]) -> bool:
        """Tells whether the sandbox surely refuses the call in all its workflows, so that no run has passed it."""
        if not all(each.stops_every_run for each in evidence):
            return False
        spot = evidence[0].spot
        place = NodePath.at(self.codebase.syntax(spot.path), spot.start, spot.end)
        return not any(may_escape_sandbox(self.codebase, place, home) for home in self._homes(evidence))

    def _doubts(self, situation: table.Situation, audience: Audience, replacement: Replacement) -> Iterator[Doubt]:
        codebase, place, subject = self.codebase, situation.place, situation.subject
        assert isinstance(place.node, nodes.Call)
        name = root_of(place.node.function)
        if audience.outsider == "anyone":
            yield Doubt.SHARED
        if not all(map(self._was_analysed, audience.workflows)):
            yield Doubt.UNSEEN_WORKFLOW
        if subject.startswith("random.") and surroundings.seeds(codebase, place.syntax):
            yield Doubt.SEEDED_ELSEWHERE
        if self._may_be_hidden(place, name):
            yield Doubt.STAR_IMPORT
        # A guard keeps the old call for a test that runs no worker, unless that test fakes the guard's API too.
        faked = partial(surroundings.is_faked, codebase)
        words = frozenset({name, subject.rpartition(".")[2]})
        guard = frozenset({"in_workflow", situation.api(TEMPORAL, "in_workflow").name} if situation.is_guarded else ())
        for workflow in audience.workflows:
            if faked(workflow, words, "time" in subject, situation.is_guarded) or faked(workflow, guard, False, False):
                yield Doubt.FAKED
        packages = {line.split()[1].partition(".")[0] for line in replacement.imports}
        if not all(surroundings.may_load(codebase, place.syntax, package) for package in packages):
            yield Doubt.LOADS_SDK

    def _may_be_hidden(self, place: NodePath, name: str) -> bool:
        last = max((each.part.start for each in place.bindings(name) or ()), default=0)
        stars = [each for each in place.syntax.stars if each.start > last] if not place.is_local(name) else []
        return any(not (each.module or "").startswith((*SDK_IMPORTS, "typing", name)) for each in stars)

    def _homes(self, evidence: list[Evidence]) -> list[FileSyntax]:
        return [self.codebase.syntax(path) for path in sorted({each.home for each in evidence})]

    def _was_analysed(self, place: NodePath) -> bool:
        return place.key in self._analysed

    def _api(self, place: NodePath, evidence: list[Evidence], wanted: str, member: str) -> Api:
        own = sdk_of(evidence)
        sdk = TEMPORAL if wanted and own == MISTRAL else own
        releases.require(self.codebase, [place.syntax, *self._homes(evidence)], sdk, member)
        return spell(self.codebase, place, sdk, "workflow", is_second=sdk != own)


def sdk_of(evidence: list[Evidence]) -> str:
    sdks = {each.sdk for each in evidence}
    if "mistralai_workflows" in sdks:
        raise NoFixError("`mistralai_workflows` 2.x has no replacement for this call")
    if not sdks <= PREFIXES.keys():
        raise NoFixError("the linter cannot tell which SDK runs this workflow")
    return sdks.pop() if len(sdks) == 1 else TEMPORAL  # Temporal's API works in Mistral's workflows too.
