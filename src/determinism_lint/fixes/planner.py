"""Decides, for each hazard, whether it gets a safe fix, an unsafe one or none."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec import Struct

from determinism_lint.findings import Edit, Fix
from determinism_lint.fixes import table
from determinism_lint.fixes.api_names import OTHER_NAMES, TEMPORAL, Api, api_at
from determinism_lint.fixes.edits import Replacement, as_edits
from determinism_lint.fixes.evidence import CallSpot, ClassSpot, Evidence, Spot
from determinism_lint.fixes.imports import Imports
from determinism_lint.fixes.place import Place
from determinism_lint.fixes.sharing import FilesWith, Sharing
from determinism_lint.fixes.table import NoFixError
from determinism_lint.project.modules import Module, Modules

Key = tuple[Spot, str]
"""A hazard and its code."""


# Each finding of a larger group would repeat all its edits, so only the first carries them.
LARGEST_REPEATED_GROUP = 32


class Group(Struct, eq=False):
    replacements: tuple[Replacement, ...]
    risky: set[Key]
    paths: set[str]
    edits: dict[Module, tuple[Edit, ...]] = {}


class Plan(Struct, eq=False):
    applicability: Literal["safe", "unsafe"]
    explanation: str
    own: Replacement | None = None
    group: Group | None = None
    """With the replacements of the values that it meets."""
    host_zone_to_utc: bool = False


class Planner:
    def __init__(
        self,
        modules: Modules,
        evidence: list[Evidence],
        calls: list[CallSpot],
        classes: list[ClassSpot],
        reported: set[Key],
        files_with: FilesWith,
    ) -> None:
        self._modules = modules
        self._reported = reported
        self._files_with = files_with
        self._sharing = Sharing(modules, calls, classes, files_with)
        self._evidence: dict[Key, list[Evidence]] = defaultdict(list)
        for each in evidence:
            self._evidence[each.spot, each.code].append(each)
        self._rewritten: dict[Key, table.Rewritten | NoFixError] = {}
        self._imports: dict[Module, Imports] = {}
        self._meeting = _connected(evidence, lambda each: each.meets)
        self._tied = _connected(evidence, lambda each: each.ties)
        self._groups: dict[Key, Group | None] = {}
        self._awareness: dict[Key, set[str]] = {}

    def plan(self, spot: Spot, code: str) -> Plan | None:
        """None for the rules that never have a fix."""
        key = spot, code
        if key not in self._evidence:
            return None
        own = self._rewrite(key)
        if isinstance(own, NoFixError):
            return Plan("unsafe", f"There is no fix, because {own}.")
        group, risks = self._group(self._meeting.get(key, [key])), list(own[1])
        if group is None:
            return Plan("unsafe", "There is no fix, because the value meets a reading that is silenced or has no fix.")
        if len(group.risky) > (key in group.risky) or len(group.paths) > 1:
            risks.append("the value meets a reading whose fix is unsafe or in another file")
        first = self._evidence[key][0]
        changes_zone = (
            first.subject in table.HOST_ZONE_CLOCKS and first.zone == "none" and "aware" not in first.circumstances
        )
        explanation = f"The fix is unsafe, because {risks[0]}." if risks else ""
        return Plan("unsafe" if risks else "safe", explanation, own[0], group, changes_zone)

    def fix(self, plan: Plan) -> Fix | None:
        own, group = plan.own, plan.group
        if not own or not group or (len(group.replacements) > LARGEST_REPEATED_GROUP and own != group.replacements[0]):
            return None
        module = own.module
        if module not in group.edits:
            group.edits[module] = tuple(
                self.edits(module, [each for each in group.replacements if each.module is module])
            )
        return Fix(plan.applicability, own.title, module.path, group.edits[module], plan.host_zone_to_utc)

    def edits(self, module: Module, replacements: list[Replacement]) -> list[Edit]:
        if module not in self._imports:
            self._imports[module] = Imports(module, partial(self._is_used_elsewhere, module))
        splices = [splice for each in replacements for splice in each.splices]
        return as_edits(module, splices + self._imports[module].splices(replacements))

    def _group(self, keys: list[Key]) -> Group | None:
        if keys[0] not in self._groups:
            self._groups[keys[0]] = None
            results = {key: self._rewrite(key) for key in keys if key in self._reported or len(keys) == 1}
            rewritten = {key: each for key, each in results.items() if not isinstance(each, NoFixError)}
            if len(rewritten) == len(keys):
                replacements = tuple([each[0] for each in rewritten.values()])
                risky = {key for key, each in rewritten.items() if each[1]}
                self._groups[keys[0]] = Group(replacements, risky, {key[0].path for key in keys})
        return self._groups[keys[0]]

    def _awareness_of(self, keys: list[Key]) -> set[str]:
        if keys[0] not in self._awareness:
            tied = [each for key in keys for each in self._evidence.get(key, ())]
            needs = {need for each in tied for need in each.circumstances} & {"naive", "aware"}
            self._awareness[keys[0]] = needs | ({"aware"} if any(each.zone != "none" for each in tied) else set())
        return self._awareness[keys[0]]

    def _rewrite(self, key: Key) -> table.Rewritten | NoFixError:
        if key not in self._rewritten:
            try:
                self._rewritten[key] = self._rewrite_alone(key)
            except NoFixError as refusal:
                self._rewritten[key] = refusal
        return self._rewritten[key]

    def _rewrite_alone(self, key: Key) -> table.Rewritten:
        (spot, code), evidence = key, self._evidence[key]
        if len({each.subject for each in evidence}) > 1 and code != "DET301":
            raise NoFixError("it is a different function for different callers")
        place = Place(self._modules.load(spot.path), spot)
        awareness = self._awareness_of(self._tied.get(key, [key]))
        zones = {each.zone for each in evidence}
        situation = table.Situation(
            place,
            min(each.subject for each in evidence),
            zones.pop() if len(zones) == 1 else "some" if zones == {"utc", "some"} else "unknown",
            frozenset(awareness).union(*(each.circumstances for each in evidence)),
            is_naive=awareness == {"naive"},
            is_guarded=False,
            api=partial(_api, place, evidence),
        )
        replacement, risks = table.rewrite(code, situation)
        audience = "workflows" if code in table.NEEDS_NO_API else self._sharing.audience(place)
        if audience == "workflows":
            return replacement, risks
        situation.is_guarded = True
        shared = "other code than workflows may use this function, so the old call stays for use outside a workflow"
        return table.rewrite(code, situation)[0], [shared, *risks] if audience == "anyone" else risks

    def _is_used_elsewhere(self, module: Module, name: str) -> bool:
        """Whether another file imports the name from this one, or patches it here."""
        stem = os.path.basename(module.path.removesuffix(".py").removesuffix(os.sep + "__init__"))
        uses = rf"(?:\.|, *[\"']){name}\b| import (?:\([^)]*|.*)\b{name}\b| import \*(?s:.*)\b{name}\b"
        pattern = re.compile(os.fsencode(rf"{re.escape(stem)}(?<!\w{re.escape(stem)})(?:{uses})"))
        data = self._modules.workspace.data
        leads = f"{stem}.{name}", f"{stem} import", f"{stem},"
        paths = {path for lead in leads for path in self._files_with(module.path, lead)}
        return any(pattern.search(data(path)) for path in paths - {module.path})


def _connected(evidence: list[Evidence], leader: Callable[[Evidence], Spot | None]) -> dict[Key, list[Key]]:
    """The groups that the workflows found, joined where they overlap."""
    groups: dict[Key, list[Key]] = {}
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


def _api(place: Place, evidence: list[Evidence], wanted: str) -> Api:
    sdks = {each.sdk for each in evidence}
    if "mistralai_workflows" in sdks:
        raise NoFixError("`mistralai_workflows` 2.x has no such API")
    if not sdks <= OTHER_NAMES.keys():
        raise NoFixError("it is not evident which SDK runs this workflow")
    # Temporal's API works in Mistral's workflows too.
    own = sdks.pop() if len(sdks) == 1 else TEMPORAL
    sdk = TEMPORAL if wanted and own == "mistralai.workflows" else own
    spellings = [each.api for each in evidence if each.sdk == sdk and each.api_path == place.module.path]
    return api_at(place, sdk, min(spellings, default=""), is_second=sdk != own)
