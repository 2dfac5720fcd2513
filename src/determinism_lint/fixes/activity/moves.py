"""Decides whether a piece of I/O can move to an activity, and says how it looks there."""

import os
import re
import sys
from collections import defaultdict
from textwrap import indent

from msgspec.structs import replace

from determinism_lint.fixes.activity import wiring
from determinism_lint.fixes.activity.region import Region
from determinism_lint.fixes.activity.writing import Writer
from determinism_lint.fixes.api_names import MISTRAL, TEMPORAL, spell, usual_spelling
from determinism_lint.fixes.conditions import Doubt, NoFixError, admitted
from determinism_lint.fixes.edits import Replacement, Splice
from determinism_lint.fixes.evidence import Evidence, Spot
from determinism_lint.fixes.grading import FixGrader, sdk_of
from determinism_lint.fixes.usages.node_path import NodePath, name_of
from determinism_lint.rules.advice import ENVIRONMENT, FILES, names_a_secret
from determinism_lint.syntax import nodes

Move = tuple[str, tuple[Replacement, ...]]
"""It holds the help, and the replacements unless the move is declined."""

LONGEST_EXAMPLE = 12
_VERBS = {FILES: "access", "DET202": "fetch", "DET203": "query", ENVIRONMENT: "read", "DET205": "run"}


class Mover:
    def __init__(self, grader: FixGrader, evidence: list[Evidence]) -> None:
        self._callers = grader.callers
        self._codebase = grader.codebase
        self._moves: dict[Spot, Move] = {}
        self._names: set[str] = set()
        self._behind: dict[Spot, list[Evidence]] = defaultdict(list)
        for each in evidence:
            for spot in each.calls or (each.spot,):
                self._behind[spot].append(each)

    def move(self, evidence: list[Evidence], finding: Spot) -> Move:
        """For I/O in a helper, the finding's own call moves. Where it has none, one of them does in each pass."""
        spots = {spot for each in evidence for spot in each.calls or (each.spot,)}
        spot = finding if finding in spots else min(spots)
        behind = self._behind[spot]
        # A helper that cannot move as a whole gets its example where the I/O is written.
        if any(Doubt.NOT_SELF_CONTAINED in each.doubts for each in behind):
            spot = evidence[0].spot
            behind = [replace(each, calls=(), doubts=frozenset({Doubt.NOT_SELF_CONTAINED})) for each in evidence]
        if spot not in self._moves:
            self._moves[spot] = self._move(spot, behind)
        return self._moves[spot]

    def _move(self, spot: Spot, evidence: list[Evidence]) -> Move:
        place = self._place(spot)
        if not place.functions or not isinstance(place.node, nodes.Expression):
            return f"There is no fix, because {Doubt.CANNOT_AWAIT.value}.", ()
        region = self._region(place, is_in_helper=any(each.calls for each in evidence))
        doubts = region.doubts.union(*[each.doubts for each in evidence])
        gives_a_secret = self._gives_a_secret(region, evidence)
        if gives_a_secret:
            doubts.add(Doubt.SECRET)
        name = _name(region, evidence[0].code, gives_a_secret)
        is_declined = any(each.bars_the_fix for each in doubts)
        name = name if is_declined else self._unused(place, name)
        imports: set[str] = set()

        def spelled(module: str, member: str) -> str:
            if is_declined:
                return usual_spelling(place, module, member)
            api = spell(self._codebase, place, module, member, at_top=True)
            imports.update(api.imports)
            return api.name

        sdk = TEMPORAL if any(each.sdk == TEMPORAL for each in evidence) else evidence[0].sdk or MISTRAL
        writer = Writer(region, name, sdk, spelled, any(each.code not in (FILES, ENVIRONMENT) for each in evidence))
        try:
            admitted(doubts)
            own = self._edits(region, writer, evidence, spelled(sdk_of(evidence), "workflow"))
            listed = self._registrations(place, name) if sdk == TEMPORAL else ()
        except NoFixError as refusal:
            sketch = "use it here, and return no secret" if gives_a_secret else "use it here, and return plain data"
            example = _example(writer, region, sketch if gives_a_secret or region.result is None else "")
            return f"There is no fix, because {refusal}.{example}", ()
        moved = Replacement(
            place.syntax, own, tuple(sorted(imports)), f"Move it to the activity `{name}`", is_exclusive=True
        )
        return _unsafe_help(writer, region, name, listed), (moved, *listed)

    def _region(self, place: NodePath, is_in_helper: bool) -> Region:
        helper = None
        if is_in_helper and isinstance(place.node, nodes.Call):
            called = self._codebase.definitions(place, place.node.function)
            helper = next((each for each in called if isinstance(each.node, nodes.FunctionDef)), None)
        region = Region(self._codebase, place, helper)
        if is_in_helper and not helper:
            region.doubts.add(Doubt.CANNOT_AWAIT)
        return region

    def _edits(self, region: Region, writer: Writer, evidence: list[Evidence], api: str) -> tuple[Splice, ...]:
        syntax, node = region.place.syntax, region.place.node
        at = syntax.above_comments(region.place.path[0].start)
        # The sandbox loads the standard library's modules, and fails on most others.
        foreign = {each.subject.partition(".")[0] for each in evidence} - sys.stdlib_module_names
        written = [self._place(each.spot) for each in evidence if each.spot.path == syntax.path]
        names = {each.id for place in written for each in nodes.walk([place.node]) if isinstance(each, nodes.Name)}
        passed = [each for each in region.globals | names if foreign and self._is_foreign(region, each, foreign)]
        return (
            Splice(node.start, node.end, writer.in_place()),
            Splice(at, at, f"{writer.activity()}\n\n"),
            *wiring.passed_through(syntax, passed, api),
        )

    def _is_foreign(self, region: Region, name: str, packages: set[str]) -> bool:
        """Tells whether the name's import loads one of the packages, or the helper that does."""
        syntax = region.place.syntax
        statements = [each.statement for each in syntax.bindings(name) if isinstance(each.statement, nodes.Import)]
        return any(
            (each.module or each.aliases[0].name).partition(".")[0] in packages
            or name in packages
            or (region.helper is not None and region.helper.syntax.path in self._codebase.loaded_by(syntax, each))
            for each in statements
        )

    def _registrations(self, place: NodePath, name: str) -> tuple[Replacement, ...]:
        if self._callers.audience(place).outsider:
            raise NoFixError("other code runs this method without a worker, where `execute_activity` raises")
        return tuple(wiring.registrations(self._codebase, self._callers.family(place.of(place.path[0])), name))

    def _gives_a_secret(self, region: Region, evidence: list[Evidence]) -> bool:
        if region.result in ("None", "bool"):
            return False
        if region.helper and names_a_secret(name_of(region.helper.node)):
            return True
        if any(each.code not in (FILES, ENVIRONMENT) for each in evidence):
            return False  # The secret moves together with its use.
        places = [region.place]
        if region.helper:
            places += [_statement_around(self._place(each.spot)) for each in evidence]
        parts = [(place.syntax, node) for place in places for node in nodes.walk([place.node])]
        strings = [syntax.text_of(node) for syntax, node in parts if _is_string(node)]
        names = [name_of(node) or getattr(node, "keyword", None) or "" for _, node in parts]
        has_computed_name = evidence[0].subject.startswith(("os.getenv", "os.environ")) and not strings
        return has_computed_name or any(map(names_a_secret, strings + names))

    def _place(self, spot: Spot) -> NodePath:
        return NodePath.at(self._codebase.syntax(spot.path), spot.start, spot.end)

    def _unused(self, place: NodePath, stem: str) -> str:
        """A worker does not start with two activities of one name."""
        name, count = stem, 1
        while name in self._names or any(
            any(each.offsets(name)) for each in self._codebase.files_with(place.syntax, name)
        ):
            count += 1
            name = f"{stem}_{count}"
        self._names.add(name)
        return name


def _statement_around(place: NodePath) -> NodePath:
    """Returns the simple statement, or the part of a compound statement's head, that holds the place."""
    while len(place.path) > 1 and not hasattr(place.parent, "body") and not nodes.blocks(place.parent):
        place = place.up
    return place


def _is_string(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Formatted) or (isinstance(node, nodes.Const) and node.type in ("str", "bytes"))


def _name(region: Region, code: str, is_secret: bool) -> str:
    if region.helper:
        return f"{name_of(region.helper.node).lstrip('_')}_activity"
    place = region.place
    keys = [each.value for each in nodes.walk([place.node]) if isinstance(each, nodes.Const)]
    noun = str(keys[-1]) if keys and code == ENVIRONMENT else region.target or f"for {place.functions[0].name}"
    verb = "read" if code == FILES and region.result != "None" else _VERBS[code]
    if is_secret:
        verb = "use"
    return re.sub(r"[^a-z0-9]+", "_", f"{verb}_{noun}".lower()).strip("_")


def _example(writer: Writer, region: Region, sketch: str = "") -> str:
    if region.place.text.count("\n") > LONGEST_EXAMPLE or region.uses_a_live_object:
        return ""
    return "\n\n" + indent(f"{writer.activity(sketch)}\n{writer.call() if sketch else writer.statement()}", "    ")


def _unsafe_help(writer: Writer, region: Region, name: str, listed: tuple[Replacement, ...]) -> str:
    gate = f'if {"" if listed else "temporalio."}workflow.patched("{name}"):'
    form = f"    {gate}\n        ...  # the new call\n    else:\n        ...  # the old code, with its finding silenced"
    reason = f"The fix is unsafe, because {Doubt.NEW_COMMAND.value}."
    if listed:
        files = ", ".join(sorted({os.path.basename(each.syntax.path) for each in listed}))
        reason += f" The `Worker` in {files} has to list the activity, which `--fix` sees to."
    return f"{reason}{_example(writer, region)}\n\nOpen runs need a gate:\n\n{form}"
