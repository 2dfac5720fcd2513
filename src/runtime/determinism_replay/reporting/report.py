"""Defines the checker's result, and prints it as text or JSON."""

import json
import os
import re
from itertools import zip_longest
from typing import Any, Literal, Self

import msgspec
from msgspec.structs import replace

from determinism_replay.checker.jobs import RECORDED, Difference, Effect, JobOutcome, Recording
from determinism_replay.reporting.redaction import Redactor
from determinism_runtime import plain_yaml
from determinism_runtime.events import Event, EventType

Verdict = Literal["deterministic", "diverged", "drifted", "effect", "unchecked"]

_MEANINGS = {
    "deterministic": "Every replay agreed. This tests the path that was taken, and proves no other.",
    "diverged": "A replay issued another command. A real engine fails here, and the run is stuck.",
    "drifted": "A replay issued the same commands with other values. A real engine stays silent.",
    "effect": "Workflow code touched the world, and does so again in every replay. Move this into an activity.",
    "sandbox": "The SDK's sandbox refuses this code. A real worker fails here, and the run is stuck.",
}
_CAUSES = {
    "new process": "any replay, even with the same clock and environment",
    "warm worker": "a warm worker, which has run this workflow before",
    "several changes together": "several changes together",
}
_USUAL_CAUSES = "a random source, an object's address, is_replaying(), or state that a query or an activity changed"
_WORDS = {
    EventType.ACTIVITY_TASK_SCHEDULED: "activity",
    EventType.ACTIVITY_TASK_CANCEL_REQUESTED: "cancel activity",
    EventType.TIMER_STARTED: "timer",
    EventType.TIMER_CANCELED: "cancel timer",
    EventType.CHILD_WORKFLOW_INITIATED: "child",
    EventType.CHILD_WORKFLOW_SIGNALED: "signal child",
    EventType.CHILD_WORKFLOW_CANCEL_REQUESTED: "cancel child",
    EventType.EXTERNAL_WORKFLOW_SIGNALED: "signal",
    EventType.EXTERNAL_WORKFLOW_CANCEL_REQUESTED: "cancel workflow",
    EventType.MARKER_RECORDED: "marker",
    EventType.WORKFLOW_UPDATE_COMPLETED: "answer update",
    EventType.WORKFLOW_EXECUTION_COMPLETED: "complete",
    EventType.WORKFLOW_EXECUTION_FAILED: "fail",
    EventType.WORKFLOW_EXECUTION_CANCELED: "end as canceled",
    EventType.WORKFLOW_EXECUTION_CONTINUED_AS_NEW: "continue as new",
}
_ROWS_AROUND = 5
_COLUMN = 44
_PLACES_SHOWN = 6


class ReplayReport(msgspec.Struct):
    workflow: str
    path: str
    replays: int = 0
    effects: list[Effect] = []
    differences: list[Difference] = []  #: There is at most one for each history.
    notes: list[str] = []
    class_name: str | None = None
    engine: str = ""  #: This engine ran the workflow's code.
    scenarios: int = 0  #: So many made-up scenarios were replayed.
    scenario: dict[str, Any] | None = None  #: This made-up scenario exposed the fault.
    lines: dict[str, bool] = {}  #: This tells whether each line of workflow code ran.
    error: str | None = None  #: This says why the workflow is unchecked.
    quotes: dict[str, str] = {}  #: The text report shows this code for each `FILE:ROW`.

    @classmethod
    def of(cls, path: str, first: JobOutcome) -> Self:
        names = dict.fromkeys(first.workflows.values() or first.classes.values())
        engine = first.sdk or "the reference runtime"
        class_name = next((key for key, name in first.classes.items() if [name] == list(names)), None)
        return cls(", ".join(names), path, class_name=class_name, notes=first.notes, engine=engine, lines=first.lines)

    @classmethod
    def unchecked(cls, workflow: str, path: str, error: Exception) -> Self:
        return cls(workflow, os.path.abspath(path), error=str(error))

    @staticmethod
    def merged(reports: "list[ReplayReport]") -> "ReplayReport":
        """Merges the reports on one file's histories, which several engines replayed."""
        worst, *others = sorted(
            reports, key=lambda report: (not report.effects, not report.differences, report.verdict)
        )
        for other in others:
            worst.effects += [effect for effect in other.effects if effect not in worst.effects]
            worst.differences += other.differences
            worst.notes += other.notes
            worst.quotes |= other.quotes
            worst.engine += f" and {other.engine}"
            worst.lines = other.lines | {line: ran or other.lines.get(line, False) for line, ran in worst.lines.items()}
        return worst

    def describe_runs(self, recordings: list[Recording], shown: Recording | None, error: str | None) -> None:
        if error := error or (shown.error if shown else None):
            self.notes.append(f"The run stopped: {error}")
        if shown is None:
            return
        if shown.ending:
            self.notes.append(f"In the recorded run, {shown.ending}.")
        self.notes += shown.notes
        self.scenarios = len(recordings) if any(each.made_up for each in recordings) else 0
        if self.verdict != "deterministic" and shown.made_up:
            self.scenario = msgspec.to_builtins(shown.scenario)
        elif failed := next((each.error for each in recordings if each.error and each is not shown), None):
            self.notes.append(f"A run on made-up data could not go on: {failed}")

    @property
    def verdict(self) -> Verdict:
        if self.error:
            return "unchecked"
        # An effect comes first, because it is the cause of any difference that follows.
        if self.effects:
            return "effect"
        return min((difference.verdict for difference in self.differences), default="deterministic")

    def redact(self, redactor: Redactor) -> None:
        self.notes = list(map(redactor.message, self.notes))
        self.effects = [replace(each, operation=redactor.message(each.operation)) for each in self.effects]
        if self.scenario:
            _redact_scenario(self.scenario, redactor)
        sources = [effect.source for effect in self.effects]
        for difference in self.differences:
            difference.error = difference.error and redactor.message(difference.error)
            for event in difference.recorded + difference.replayed:
                redactor.for_report(event)
            sources += [command.source for side, command in _differing(difference) if _is_current(difference, side)]
            sources.append(difference.read_at)
        self.quotes = {source: redactor.source_line(source) for source in sources if source}

    def as_data(self) -> dict[str, Any]:
        data = msgspec.to_builtins(self)
        del data["quotes"]
        for difference, plain in zip(self.differences, data["differences"], strict=True):
            plain["recorded"] = list(map(_command_as_json, difference.recorded))
            plain["replayed"] = list(map(_command_as_json, difference.replayed))
        data["lines"] = {"total": len(self.lines), "ran": sum(self.lines.values()), "not_reached": self._not_reached()}
        return {"verdict": self.verdict, **data}

    def as_json(self) -> str:
        return json.dumps(self.as_data(), indent=2)

    def headline(self, *, with_class: bool = False) -> str:
        target = f"{self.path}:{self.class_name}" if with_class and self.class_name else self.path
        return displayed(
            f"{self.verdict}: {self.workflow} ({target})" if self.workflow else f"{self.verdict}: {target}"
        )

    def coverage(self) -> str:
        ran, total = sum(self.lines.values()), len(self.lines)
        return f"{ran} of {total} lines ({100 * ran // total}%)" if total else "no line"

    def as_text(self) -> str:
        is_refused = self.effects and all(effect.kind == "sandbox" for effect in self.effects)
        lines = [self.headline(), self.error or _MEANINGS["sandbox" if is_refused else self.verdict]]
        for effect in self.effects:
            lines += ["", f"{effect.kind}: {effect.operation}{', refused' if effect.refused else ''}"]
            lines += _source_lines("at", effect.source, self.quotes)
        for difference in self.differences:
            lines += ["", *_difference_lines(difference, self.quotes)]
        if self.scenario is not None:
            lines += ["", "This made-up scenario exposed it. Save it, and pass it as --scenario:", ""]
            lines += [f"    {line}" for line in plain_yaml.dump(self.scenario).splitlines()]
            if "<hidden " in repr(self.scenario):
                lines += ["", "First fill in its hidden values: each is a string that your code compares or passes on."]
        if self.engine:
            lines += ["", *self.notes, *self._what_ran()]
        return "\n".join(map(displayed, lines))

    def _not_reached(self) -> list[str]:
        return [line for line, ran in self.lines.items() if not ran]

    def _what_ran(self) -> list[str]:
        tried = f", in {counted(self.scenarios, 'made-up scenario')}" if self.scenarios else ""
        lines = [f"Ran {self.coverage()} on {self.engine}{tried}."]
        if missed := self._not_reached():
            lines.append(f"Not reached: {first_few(missed)}")
        return lines


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def first_few(places: list[str]) -> str:
    more = f" and {len(places) - _PLACES_SHOWN} more" if len(places) > _PLACES_SHOWN else ""
    return ", ".join(places[:_PLACES_SHOWN]) + more


def displayed(line: str) -> str:
    """Returns the line with paths relative to the working folder, and with nothing that a terminal would obey."""
    line = re.sub(rf"(?<![^\s(]){re.escape(os.getcwd() + os.sep)}", "", line)
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in line)


def _command_as_json(command: Event) -> dict[str, Any]:
    return {"type": command.type, "command": _command_text(command), "source": command.source}


def _command_text(command: Event | None) -> str:
    if command is None:
        return "-"
    kind = "local activity" if command.local else _WORDS[command.type]
    words = " ".join(filter(None, (kind, command.name, command.workflow_id)))
    if command.failure:
        return f"{words} {command.failure.type}: {command.failure.message}"
    if command.type is EventType.TIMER_STARTED:
        return f"{words} {command.payload:g} s"
    values = json.dumps(command.payload, ensure_ascii=False)
    if isinstance(command.payload, list) and command.name:
        return f"{words}({values[1:-1]})"
    return words if command.payload is None else f"{words} {values}"


def _redact_scenario(scenario: dict[str, Any], redactor: Redactor) -> None:
    """A made-up value can be a literal of any module, or a choice among the values that the code passed."""
    entries = [scenario, *scenario.get("steps", ())]
    for attempts in scenario.get("activities", {}).values():
        entries += attempts if isinstance(attempts, list) else [attempts]
    for entry in entries:
        for key in entry.keys() & {"input", "returns"}:
            entry[key] = redactor.value(entry[key])


def _differing(difference: Difference) -> list[tuple[str, Event]]:
    """Returns the first command that differs, for each side that has one."""
    sides = {"recorded": difference.recorded, "replayed": difference.replayed}
    return [(side, commands[difference.index]) for side, commands in sides.items() if difference.index < len(commands)]


def _is_current(difference: Difference, side: str) -> bool:
    """Tells whether today's code issued this side's commands. The rows in a saved history may have moved."""
    return side == "replayed" or difference.history == RECORDED


def _difference_lines(difference: Difference, quotes: dict[str, str]) -> list[str]:
    lines = [f"Replay of {difference.workflow}, from {difference.history}:"]
    rows = list(zip_longest(difference.recorded, difference.replayed))
    if rows:
        lines += ["", f"  {'#':>5}  {'recorded':{_COLUMN}}  replayed"]
    shown = range(max(difference.index - _ROWS_AROUND, 0), min(difference.index + _ROWS_AROUND + 1, len(rows)))
    for index in shown:
        recorded, replayed = (_clipped(displayed(_command_text(command))) for command in rows[index])
        lines.append(f"{'>' if index == difference.index else ' '} {index + 1:>5}  {recorded:{_COLUMN}}  {replayed}")
    if len(shown) < len(rows):
        lines.append(f"  {'':5}  ({len(shown)} of {len(rows):,} commands shown)")
    lines.append("")
    for side, command in _differing(difference):
        lines.append(f"{side}: {_command_text(command)[:2000]}")
        if _is_current(difference, side):
            lines += _source_lines("at", command.source, quotes)
        elif command.source:
            lines.append(f"  at {command.source}, as the file was then")
    if difference.error:
        lines.append(f"The replay failed: {difference.error}")
    cause = _CAUSES.get(difference.exposed_by, f"another {difference.exposed_by}")
    lines.append(f"exposed by: {cause}")
    if difference.exposed_by == "new process":
        if difference.history != RECORDED:
            lines.append("  Most likely the code was edited after this history was recorded.")
        lines.append(f"  Unedited code can differ through {_USUAL_CAUSES}.")
    return [*lines, *_source_lines("read at", difference.read_at, quotes)]


def _clipped(text: str) -> str:
    return text if len(text) <= _COLUMN else text[: _COLUMN - 3] + "..."


def _source_lines(label: str, source: str | None, quotes: dict[str, str]) -> list[str]:
    return [f"  {label} {source}: {quotes.get(source, '')}".removesuffix(": ")] if source else []
