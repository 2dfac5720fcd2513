"""Says how each impact is worded, and which severity it has in each output."""

from typing import NamedTuple

from msgspec.structs import replace

from determinism_lint.findings import WORST_FIRST, Finding, Impact, Step
from determinism_lint.reports.text import printable


class Severity(NamedTuple):
    sarif: str
    github: str
    gitlab: str
    editor: str


class Level(NamedTuple):
    heading: str
    meaning: str
    """This completes a sentence that starts with "it". It is shown where a finding has no consequence to point at."""
    colour: str
    severity: Severity


LEVELS: dict[Impact, Level] = {
    "commands": Level(
        "Can stick a run",
        "can change which commands are issued, their order or a child's id, or whether the run fails",
        "red",
        Severity("error", "error", "critical", "Error"),
    ),
    "side-effect": Level(
        "Repeats a side effect",
        "acts on the outside world again at each replay",
        "magenta",
        Severity("error", "error", "major", "Error"),
    ),
    "unknown": Level(
        "Impact unknown",
        "goes where the analysis cannot follow",
        "yellow",
        Severity("warning", "warning", "major", "Warning"),
    ),
    "data": Level(
        "Only changes data",
        "only reaches arguments, results, timeouts, timer lengths or a query's answer",
        "yellow",
        Severity("warning", "warning", "minor", "Warning"),
    ),
    "logs": Level(
        "Only reaches logs, or nothing",
        "only reaches logs, metrics or traces, or nothing",
        "green",
        Severity("note", "notice", "info", "Information"),
    ),
}


def level(finding: Finding) -> Level:
    """Returns the level that a finding ranks with. Unchecked code may hold the worst, and an unused comment is mild."""
    if not finding.has_impact:
        return LEVELS["logs" if finding.code == "DET902" else "commands"]
    return LEVELS[WORST_FIRST[finding.rank]]


def severity(finding: Finding) -> Severity:
    return level(finding).severity


def label(finding: Finding) -> str:
    parts: list[str] = [finding.impact]
    if finding.is_refused:
        parts.append("refused by the sandbox")
    if finding.patch:
        parts.append("old histories")
    return ", ".join(parts)


def tagged(finding: Finding) -> str:
    """Returns the message with the impact in brackets, for outputs that have one line."""
    return printable(finding.message) + (f" [{label(finding)}]" if finding.has_impact else "")


def consequence_steps(finding: Finding) -> list[Step]:
    """Returns the finding's consequence, if it has one, with a message that is a whole sentence."""
    step = finding.consequence
    return [replace(step, message=f"It {step.message}")] if step else []
