"""The checker's result, and its two printed forms."""

import json
import linecache
import os
import re
from itertools import zip_longest
from typing import Any, Literal

import msgspec

from determinism_runtime.checker.jobs import RECORDED, Difference, Effect
from determinism_runtime.checker.redaction import Redactor
from determinism_runtime.events import Event, EventType

Verdict = Literal["deterministic", "diverged", "drifted", "effect"]

_MEANINGS = {
    "deterministic": "Every replay agreed. This tests the path that was taken, and proves no other.",
    "diverged": "A replay issued another command. A real engine fails here, and the run is stuck.",
    "drifted": "A replay issued the same commands with other values. A real engine stays silent.",
    "effect": "Workflow code touched the world, and does so again in every replay. Move this into an activity.",
}
_CAUSES = {
    "new process": "the replay alone, with nothing changed (edited code, a random source, an object's address, "
    "is_replaying(), or state that a query or activity changed)",
    "warm worker": "a warm worker, which has run this workflow before",
    "several changes together": "several changes together",
}
_WORDS = {
    EventType.ACTIVITY_TASK_SCHEDULED: "activity",
    EventType.ACTIVITY_TASK_CANCEL_REQUESTED: "cancel activity",
    EventType.TIMER_STARTED: "timer",
    EventType.TIMER_CANCELED: "cancel timer",
    EventType.CHILD_WORKFLOW_INITIATED: "child",
    EventType.CHILD_WORKFLOW_SIGNALED: "signal child",
    EventType.CHILD_WORKFLOW_CANCEL_REQUESTED: "cancel child",
    EventType.MARKER_RECORDED: "marker",
    EventType.WORKFLOW_UPDATE_COMPLETED: "answer update",
    EventType.WORKFLOW_EXECUTION_COMPLETED: "complete",
    EventType.WORKFLOW_EXECUTION_FAILED: "fail",
    EventType.WORKFLOW_EXECUTION_CANCELED: "end as canceled",
    EventType.WORKFLOW_EXECUTION_CONTINUED_AS_NEW: "continue as new",
}
_ROWS_AROUND = 5
_COLUMN = 44


class Report(msgspec.Struct):
    workflow: str
    path: str
    replays: int = 0
    effects: list[Effect] = []
    differences: list[Difference] = []  #: At most one for each history.
    notes: list[str] = []

    @property
    def verdict(self) -> Verdict:
        # An effect comes first, because it is the cause of any difference that follows.
        if self.effects:
            return "effect"
        return min((difference.verdict for difference in self.differences), default="deterministic")

    def redact(self, redactor: Redactor) -> None:
        self.notes = [redactor.text(note) for note in self.notes]
        self.effects = [msgspec.structs.replace(each, operation=redactor.text(each.operation)) for each in self.effects]
        for difference in self.differences:
            difference.error = difference.error and redactor.text(difference.error)
            for event in difference.recorded + difference.replayed:
                redactor.event(event)

    def as_json(self) -> str:
        data = msgspec.to_builtins(self)
        for difference, plain in zip(self.differences, data["differences"], strict=True):
            plain["recorded"] = list(map(_command_as_json, difference.recorded))
            plain["replayed"] = list(map(_command_as_json, difference.replayed))
        return json.dumps({"verdict": self.verdict, **data}, indent=2)

    def as_text(self) -> str:
        lines = [f"{self.verdict}: {self.workflow} ({self.path})", _MEANINGS[self.verdict]]
        for effect in self.effects:
            lines += ["", f"{effect.kind}: {effect.operation}{', refused' if effect.refused else ''}"]
            lines += _source_lines("at", effect.source)
        for difference in self.differences:
            lines += ["", *_difference_lines(difference)]
        lines += ["", *self.notes] if self.notes else []
        return "\n".join(map(displayed, lines))


def displayed(line: str) -> str:
    """With paths relative to the working folder, and nothing that a terminal would obey."""
    line = re.sub(rf"(?<![^\s(]){re.escape(os.getcwd() + os.sep)}", "", line)
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in line)


def _command_as_json(command: Event) -> dict[str, Any]:
    return {"type": command.type, "command": _command_text(command), "source": command.source}


def _command_text(command: Event | None) -> str:
    if command is None:
        return "-"
    words = " ".join(filter(None, ("local" * command.local, _WORDS[command.type], command.name, command.workflow_id)))
    if command.failure:
        return f"{words} {command.failure.type}: {command.failure.message}"
    if command.type is EventType.TIMER_STARTED:
        return f"{words} {command.payload:g} s"
    values = json.dumps(command.payload, ensure_ascii=False)
    if isinstance(command.payload, list) and command.name:
        return f"{words}({values[1:-1]})"
    return words if command.payload is None else f"{words} {values}"


def _difference_lines(difference: Difference) -> list[str]:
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
    for side, command in zip(("recorded", "replayed"), rows[difference.index] if rows else (), strict=False):
        if command:
            lines.append(f"{side}: {_command_text(command)[:2000]}")
            if side == "replayed" or difference.history == RECORDED:
                lines += _source_lines("at", command.source)
            elif command.source:
                lines.append(f"  at {command.source}, as the file was then")
    lines += [f"The replay failed: {difference.error}"] if difference.error else []
    cause = _CAUSES.get(difference.exposed_by, f"another {difference.exposed_by}")
    return [*lines, f"exposed by: {cause}", *_source_lines("read at", difference.read_at)]


def _clipped(text: str) -> str:
    return text if len(text) <= _COLUMN else text[: _COLUMN - 3] + "..."


def _source_lines(label: str, source: str | None) -> list[str]:
    if not source:
        return []
    path, _, row = source.rpartition(":")
    return [f"  {label} {source}: {linecache.getline(path, int(row)).strip()}".removesuffix(": ")]
