"""Reports DET902, but only where the check has seen all the workflows that could use the comment."""

from collections.abc import Callable, Mapping

from determinism_lint.findings import Finding
from determinism_lint.pipeline.outcome import Outcome
from determinism_lint.project.settings import Settings


def unused_suppressions(
    outcomes: Mapping[str, Outcome], settings: Mapping[str, Settings], is_whole_project: Callable[[str], bool]
) -> list[Finding]:
    used: dict[tuple[str, int], set[str]] = {}
    for outcome in outcomes.values():
        for candidate in outcome.candidates:
            for silencer in candidate.silencers:
                used.setdefault((silencer.path, silencer.offset), set()).add(candidate.finding.code)
    is_all_read = all(map(_is_read, outcomes.values()))
    findings = []
    for path, outcome in outcomes.items():
        selected = settings[path].codes_for(path)
        if "DET902" not in selected:
            continue
        is_read = _is_read(outcome)
        for comment in outcome.comments:
            # Other tools have DET codes too, a rule that is off proves nothing, and only `breaking` uses DET5xx.
            provable = [code for code in comment.codes if code in selected and not code.startswith("DET5")]
            unused = [code for code in provable if code not in used.get((path, comment.offset), ())]
            if not unused or "DET902" in comment.codes:
                continue
            is_proven = is_read if comment.is_in_workflow else is_all_read and is_whole_project(path)
            if is_proven:
                message = f"the suppression of {', '.join(unused)} silences nothing; remove it"
                findings.append(Finding("DET902", message, path, comment.start, comment.end, help="Remove it."))
    return findings


def _is_read(outcome: Outcome) -> bool:
    return all(candidate.finding.code != "DET901" for candidate in outcome.candidates)
