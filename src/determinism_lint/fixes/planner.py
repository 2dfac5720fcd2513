"""Decides, for each hazard, whether it gets a safe fix, an unsafe one or none."""

import os
from collections import defaultdict
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from determinism_lint.findings import Edit, Fix
from determinism_lint.fixes import table
from determinism_lint.fixes.activity.moves import Mover
from determinism_lint.fixes.conditions import Doubt, NoFixError
from determinism_lint.fixes.edits import Replacement, as_edits
from determinism_lint.fixes.evidence import ClassSpot, Evidence, Need, Spot
from determinism_lint.fixes.grading import FixGrader
from determinism_lint.fixes.imports import Imports
from determinism_lint.fixes.usages.codebase import Codebase
from determinism_lint.fixes.usages.file_syntax import FileSyntax
from determinism_lint.project.modules import Modules
from determinism_lint.project.settings import Settings
from determinism_lint.rules.advice import MOVABLE

HazardKey = tuple[Spot, str]
"""It pairs a hazard with its code."""

# Each finding of a larger group would repeat all its edits, so only the first carries them.
LARGEST_REPEATED_GROUP = 32
_NO_RUN_HAS_PASSED = (
    "The sandbox has stopped every run at this call, so the fix cannot break one. "
    "That assumes that your workers do not set `DEFAULT_ENFORCE_DETERMINISM=0`."
)


class Group(Struct, eq=False):
    """Its replacements are made together or not at all."""

    replacements: tuple[Replacement, ...]
    risky: list[HazardKey]
    paths: set[str]
    edits: dict[FileSyntax, tuple[Edit, ...]] = {}


class FixPlan(Struct, eq=False):
    applicability: Literal["safe", "unsafe"]
    explanation: str
    own: Replacement | None = None
    group: Group | None = None


class Planner:
    def __init__(
        self,
        modules: Modules,
        settings_of: Callable[[str], Settings],
        evidence: list[Evidence],
        classes: list[ClassSpot],
        reported: set[HazardKey],
    ) -> None:
        self._modules = modules
        self._settings_of = settings_of
        self._classes = classes
        self._reported = reported
        self._evidence: dict[HazardKey, list[Evidence]] = defaultdict(list)
        for each in evidence:
            self._evidence[each.spot, each.code].append(each)
        self._io = [each for each in evidence if each.code in MOVABLE]
        self._graders: dict[Settings, tuple[FixGrader, Mover]] = {}
        self._rewritten: dict[HazardKey, table.Rewritten | NoFixError] = {}
        self._imports: dict[str, Imports] = {}
        self._meeting = _connected(evidence, lambda each: each.meets)
        self._tied = _connected(evidence, lambda each: each.ties)
        self._groups: dict[tuple[HazardKey, bool], Group | Spot] = {}
        self._needs: dict[HazardKey, set[Need]] = {}

    def plan(self, spot: Spot, code: str, call_chain: tuple[Spot, ...]) -> FixPlan | None:
        """Returns None for the rules that never have a fix. `call_chain` starts at the finding's own place."""
        key = spot, code
        if key not in self._evidence:
            return None
        if code in MOVABLE:
            explanation, moved = self._tools(spot.path)[1].move(self._evidence[key], call_chain[0])
            group = Group(moved, [key], {each.syntax.path for each in moved})
            return FixPlan("unsafe", explanation, moved[0], group) if moved else FixPlan("unsafe", explanation)
        own = self._rewrite(key)
        if isinstance(own, NoFixError):
            return FixPlan("unsafe", f"There is no fix, because {own}.")
        joint = self._group(key)
        if isinstance(joint, Spot):
            return FixPlan("unsafe", f"There is no fix, because {Doubt.MEETS_UNFIXED.value} ({self._line(joint)}).")
        if own[1]:
            return FixPlan("unsafe", f"The fix is unsafe, because {min(own[1]).value}.", own[0], joint)
        if joint.risky or len(joint.paths) > 1:
            where = self._line(joint.risky[0][0]) if joint.risky else os.path.basename(min(joint.paths - {spot.path}))
            return FixPlan("unsafe", f"The fix is unsafe, because {Doubt.MEETS_UNSAFE.value} ({where}).", own[0], joint)
        is_refused = self._tools(spot.path)[0].stops_every_run(self._evidence[key])
        return FixPlan("safe", _NO_RUN_HAS_PASSED if is_refused else "", own[0], joint)

    def fix(self, plan: FixPlan) -> Fix | None:
        own, group = plan.own, plan.group
        if not own or not group or (len(group.replacements) > LARGEST_REPEATED_GROUP and own != group.replacements[0]):
            return None
        syntax = own.syntax
        if syntax not in group.edits:
            group.edits[syntax] = tuple(self.edits([each for each in group.replacements if each.syntax is syntax]))
        return Fix(plan.applicability, own.title, syntax.path, group.edits[syntax])

    def edits(self, replacements: list[Replacement]) -> list[Edit]:
        """Returns the edits for some replacements in one file, with the changes to its imports."""
        syntax = replacements[0].syntax
        if syntax.path not in self._imports:
            codebase = self._tools(syntax.path)[0].codebase
            self._imports[syntax.path] = Imports(codebase, codebase.syntax(syntax.path))
        splices = [splice for each in replacements for splice in each.splices]
        return as_edits(syntax, splices + self._imports[syntax.path].splices(replacements))

    def _tools(self, path: str) -> tuple[FixGrader, Mover]:
        settings = self._settings_of(path)
        if settings not in self._graders:
            grader = FixGrader(Codebase(self._modules, settings), self._classes)
            self._graders[settings] = grader, Mover(grader, self._io)
        return self._graders[settings]

    def _line(self, spot: Spot) -> str:
        return f"{os.path.basename(spot.path)}:{self._modules.load(spot.path).source.row(spot.start)}"

    def _group(self, key: HazardKey) -> Group | Spot:
        """Returns the replacements that go with this hazard's, or the first call among them that cannot be fixed."""
        keys = self._meeting.get(key, [key])
        follows = self._may_stay(key)
        identity = keys[0], follows
        if identity not in self._groups:
            keys = keys if follows else [each for each in keys if not self._may_stay(each)]
            results = {each: self._rewrite(each) for each in keys if each in self._reported or each == key}
            rewritten = {each: result for each, result in results.items() if not isinstance(result, NoFixError)}
            if unfixed := [each[0] for each in keys if each not in rewritten]:
                self._groups[identity] = unfixed[0]
            else:
                replacements = tuple([each[0] for each in rewritten.values()])
                risky = [each for each, result in rewritten.items() if result[1]]
                self._groups[identity] = Group(replacements, risky, {each[0].path for each in keys})
        return self._groups[identity]

    def _may_stay(self, key: HazardKey) -> bool:
        """A query that keeps the real clock can still tell the age of a time from the workflow's clock."""
        evidence = self._evidence.get(key, ())
        return bool(evidence) and all(e.is_in_queries_only and e.subject not in table.OTHER_EPOCH for e in evidence)

    def _needs_of(self, key: HazardKey) -> set[Need]:
        keys = self._tied.get(key, [key])
        if keys[0] not in self._needs:
            tied = [each for key in keys for each in self._evidence.get(key, ())]
            needs = self._needs[keys[0]] = {need for each in tied for need in each.needs}
            if any(each.zone != "none" for each in tied):
                needs.add("aware")
            elif len(keys) > 1 and any(map(self._may_stay, keys)):
                needs.update(("naive", "local"))
            if len({each.subject in table.HOST_ZONE_CLOCKS for each in tied}) > 1:
                needs.add("local")
        return self._needs[keys[0]]

    def _rewrite(self, key: HazardKey) -> table.Rewritten | NoFixError:
        if key not in self._rewritten:
            try:
                self._rewritten[key] = self._tools(key[0].path)[0].rewrite(self._evidence[key], self._needs_of(key))
            except NoFixError as refusal:
                self._rewritten[key] = refusal
        return self._rewritten[key]


def _connected(evidence: list[Evidence], leader: Callable[[Evidence], Spot | None]) -> dict[HazardKey, list[HazardKey]]:
    """Joins the groups that the workflows found wherever they overlap."""
    groups: dict[HazardKey, list[HazardKey]] = {}
    for each in evidence:
        if spot := leader(each):
            pair = [groups.setdefault(key, [key]) for key in ((each.spot, each.code), (spot, each.code))]
            smaller, larger = sorted(pair, key=len)
            if smaller is not larger:
                larger += smaller
                groups.update(dict.fromkeys(smaller, larger))
    for group in {id(each): each for each in groups.values()}.values():
        group.sort()
    return groups
