"""Merges the outcomes of a file's workflows into one, whichever processes they come from."""

from collections import defaultdict
from typing import TypeVar

from msgspec.structs import replace

from determinism_lint.findings import WORST_FIRST, Impact
from determinism_lint.ir.read_set import ReadSet
from determinism_lint.pipeline.outcome import Candidate, Outcome

Joinable = TypeVar("Joinable", ReadSet, set[str])
Portions = list[tuple[int, Outcome]]
"""Each outcome comes with the position of its workflow. The outcome for the file itself has the position -1."""


def merged(portions: Portions) -> Outcome:
    outcomes = [outcome for _, outcome in sorted(portions, key=lambda each: each[0])]
    alike: dict[object, list[Candidate]] = defaultdict(list)
    for candidate in (each for outcome in outcomes for each in outcome.candidates):
        finding = candidate.finding
        key = (finding.path, finding.start, finding.code, candidate.hazard) if candidate.hazard else finding
        alike[key].append(candidate)
    comments = sorted(
        [each for outcome in outcomes for each in outcome.comments], key=lambda each: (each.offset, each.is_in_workflow)
    )
    return Outcome(
        {question: answer for outcome in outcomes for question, answer in outcome.answers.items()},
        list(map(_worst, alike.values())),
        [each for outcome in outcomes for each in outcome.classes],
        [each for outcome in outcomes for each in outcome.evidence],
        list({each.offset: each for each in comments}.values()),
        sorted({step for outcome in outcomes for step in outcome.unresolved}),
        outcomes[0].was_searched,
        united([outcome.ran for outcome in outcomes]),
    )


def united(tables: list[dict[str, Joinable]]) -> dict[str, Joinable]:
    found: dict[str, Joinable] = {}
    for table in tables:
        found |= {path: found[path] | own if path in found else own for path, own in table.items()}
    return found


def _worst(candidates: list[Candidate]) -> Candidate:
    """Picks the worst of the findings at one place, and of those the shortest trace. It names the other workflows."""
    worst = min(candidates, key=_rank)
    reaching: dict[str, Impact] = {}
    for name, impact in (own for each in candidates for own in each.finding.others):
        reaching[name] = min(reaching.get(name, impact), impact, key=WORST_FIRST.index)
    others = tuple([each for each in reaching.items() if each[0] != worst.finding.others[0][0]])
    return replace(worst, finding=replace(worst.finding, others=others))


def _rank(candidate: Candidate) -> tuple[bool, int, bool, int]:
    finding = candidate.finding
    return not finding.is_refused, WORST_FIRST.index(finding.impact), finding.patch is not None, len(finding.trace)
