"""DET902. It is reported only where the run has seen all that could use the comment."""

from collections.abc import Callable, Mapping

from determinism_lint.descriptions import RULES
from determinism_lint.findings import Finding
from determinism_lint.pipeline.outcome import Outcome
from determinism_lint.project.settings import Settings


def unused_suppressions(
    outcomes: Mapping[str, Outcome], settings: Mapping[str, Settings], is_whole_project: Callable[[str], bool]
) -> list[Finding]:
    candidates = [candidate for outcome in outcomes.values() for candidate in outcome.candidates]
    used: dict[tuple[str, int], set[str]] = {}
    for candidate in candidates:
        for silencer in candidate.silencers:
            used.setdefault((silencer.path, silencer.offset), set()).add(candidate.finding.code)
    is_all_read = all(candidate.finding.code != "DET901" for candidate in candidates)
    findings = []
    for path, outcome in outcomes.items():
        selected = settings[path].codes_for(path)
        is_read = all(candidate.finding.code != "DET901" for candidate in outcome.candidates)
        for comment in outcome.comments if "DET902" in selected else ():
            silenced = used.get((path, comment.offset), ())
            # Other tools have codes that start with DET too, and a rule that is switched off proves nothing.
            unused = [code for code in comment.codes if code in RULES and code in selected and code not in silenced]
            unused = [code for code in unused if not code.startswith("DET5")]  # Only `breaking` uses those.
            if not unused or "DET902" in comment.codes:
                continue
            if is_read if comment.is_in_workflow else is_all_read and is_whole_project(path):
                message = f"the suppression of {', '.join(unused)} silences nothing; remove it"
                findings.append(Finding("DET902", message, path, comment.start, comment.end, help="Remove it."))
    return findings
