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


class Plan(Struct, frozen=True):
    applicability: Literal["safe", "unsafe"]
    explanation: str
    group: tuple[Replacement, ...] = ()
    """The hazard's own replacement, then those of the values that it meets. Empty where there is no fix."""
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
        self._fixes: dict[Plan, Fix] = {}

    def plan(self, spot: Spot, code: str) -> Plan | None:
        """None for the rules that never have a fix."""
        key = spot, code
        if key not in self._evidence:
            return None
        own = self._rewrite(key)
        if isinstance(own, NoFixError):
            return Plan("unsafe", f"There is no fix, because {own}.")
        group, risks = [own[0]], list(own[1])
        for other in self._connected(key, lambda each: each.meets)[1:]:
            rewritten = self._rewrite(other) if other in self._reported else NoFixError()
            if isinstance(rewritten, NoFixError):
                return Plan(
                    "unsafe", "There is no fix, because the value meets a reading that is silenced or has no fix."
                )
            group.append(rewritten[0])
            if rewritten[1] or other[0].path != spot.path:
                risks.append("the value meets a reading whose fix is unsafe or in another file")
        first = self._evidence[key][0]
        changes_zone = (
            first.subject in table.HOST_ZONE_CLOCKS and first.zone == "none" and "aware" not in first.circumstances
        )
        explanation = f"The fix is unsafe, because {risks[0]}." if risks else ""
        return Plan("unsafe" if risks else "safe", explanation, tuple(group), changes_zone)

    def fix(self, plan: Plan) -> Fix | None:
        if plan.group and plan not in self._fixes:
            module = plan.group[0].module
            edits = self.edits(module, [each for each in plan.group if each.module is module])
            self._fixes[plan] = Fix(
                plan.applicability, plan.group[0].title, module.path, tuple(edits), plan.host_zone_to_utc
            )
        return self._fixes.get(plan)

    def edits(self, module: Module, replacements: list[Replacement]) -> list[Edit]:
        if module not in self._imports:
            self._imports[module] = Imports(module, partial(self._is_used_elsewhere, module))
        splices = [splice for each in replacements for splice in each.splices]
        return as_edits(module, splices + self._imports[module].splices(replacements))

    def _connected(self, key: Key, neighbours: Callable[[Evidence], tuple[Spot, ...]]) -> list[Key]:
        found = {key: None}
        pending = [key]
        while pending:
            for evidence in self._evidence.get(pending.pop(), ()):
                new = [(spot, key[1]) for spot in neighbours(evidence) if (spot, key[1]) not in found]
                found.update(dict.fromkeys(new))
                pending += new
        return list(found)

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
        place = Place(self._modules.load(spot.path, is_whole=True), spot)
        tied = [
            each for other in self._connected(key, lambda each: each.ties) for each in self._evidence.get(other, ())
        ]
        awareness = {need for each in tied for need in each.circumstances} & {"naive", "aware"}
        awareness |= {"aware"} if any(each.zone != "none" for each in tied) else set()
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
