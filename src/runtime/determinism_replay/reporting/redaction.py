"""Hides from reports and saved histories each value that is not known to be harmless."""

import linecache
import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

from msgspec.structs import replace

from determinism_replay.checker.jobs import JobOutcome, WorkerJob
from determinism_replay.reporting.vocabulary import Vocabulary, words
from determinism_runtime.events import Event, EventType, Failure

# A shorter value of a variable is named only where it is the whole string: "1" is part of too much else.
_MIN_LENGTH_INSIDE_TEXT = 5
# Counts and positions are shown, and in a message also the number of an error.
_DIGITS_IN_VALUE, _DIGITS_IN_MESSAGE = 2, 3
_TERM = re.compile(r"""[^\s'"`(),\[\]{}]+""")
# A URL is no path here, because its password could be a common word.
_PATH = re.compile(r"(?P<start>\.{0,2}|[A-Za-z]:|[\w.-]{3,})[/\\][^@:]*(:\d+)?")
_PATH_PART = re.compile(r"[^/\\]+")
_ROW_OR_CODE = re.compile(r"(?<=\.py):\d+|^TMPRL\d{4}$")


class Redactor:
    """Replaces values with numbers. Equal values get equal numbers, so that a reader still sees which differ."""

    def __init__(self, job: WorkerJob, outcomes: list[JobOutcome]) -> None:
        self._vocabulary = Vocabulary(job, outcomes)
        self._numbers: dict[str, int] = {}
        variables = [item for outcome in outcomes for item in outcome.variables.items()]
        # Reports show the file's path anyway, and its places must stay readable.
        self._names = {value: f"${name}" for name, value in variables if value and not job.path.startswith(value)}
        long = sorted((value for value in self._names if len(value) >= _MIN_LENGTH_INSIDE_TEXT), key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, long)) or r"(?!)")

    def message(self, text: str) -> str:
        return _TERM.sub(lambda term: self._term(term[0]), self._named(text))

    def source_line(self, source: str) -> str:
        """Returns the code at `FILE:ROW`. Outside the workflow's file, its literals and comments count as values."""

        def shown(term: re.Match[str]) -> str:
            return term[0] if self._is_public(term[0]) else self._hidden(repr(term[0]))

        path, _, row = source.rpartition(":")
        line = linecache.getline(path, int(row)).strip()
        return line if path in self._vocabulary.workflow_files else _TERM.sub(shown, line)

    def value(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self.value, value))
        if isinstance(value, dict) and list(value) not in (["$bytes"], ["$payload"]):
            return {self._key(key): self.value(item) for key, item in value.items()}
        if isinstance(value, str):
            return self._text(self._named(value))
        if value is None or isinstance(value, bool):
            return value
        text = str(*value.values()) if isinstance(value, dict) else str(value)
        return value if self._is_public(text) else self._hidden(repr(value))

    def for_report(self, event: Event) -> None:
        self.for_history(event)
        event.workflow_id, event.activity_id = self.value(event.workflow_id), self.value(event.activity_id)

    def for_history(self, event: Event) -> None:
        """Hides an event's values. It keeps the ids, which a replay compares even where an event is `redacted`."""
        before = event.payload, event.failure
        if event.type is not EventType.TIMER_STARTED:
            event.payload = self.value(event.payload)
        event.failure = self._failure(event.failure)
        event.redacted |= before != (event.payload, event.failure)
        event.workflow_id, event.activity_id = self._named(event.workflow_id), self._named(event.activity_id)
        if event.options.for_sdk:
            bare = import_module("determinism_replay.sdk.values").without_headers_and_memo(event.options.for_sdk)
            event.options = replace(event.options, for_sdk=bare)

    def _term(self, term: str) -> str:
        """Returns a term of a message. A path keeps its harmless parts, as in `cache/<hidden 1>.json`."""
        if self._is_prose(_ROW_OR_CODE.sub("", term)):
            return term
        path = _PATH.fullmatch(term)
        if path and self._is_prose(path["start"]):
            return _PATH_PART.sub(lambda part: self._path_part(part[0]), term)
        return self._hidden(term)

    def _path_part(self, part: str) -> str:
        if self._is_prose(_ROW_OR_CODE.sub("", part)):
            return part
        start, dot, rest = part.partition(".")
        if not (dot and self._is_prose(start)):
            start, dot, rest = "", "", part
        stem, suffix = os.path.splitext(rest)
        if not self._is_prose(suffix):
            stem, suffix = rest, ""
        return start + dot + self._hidden(stem) + suffix

    def _failure(self, failure: Failure | None) -> Failure | None:
        if failure is None:
            return None
        texts = {"type": self.message(failure.type), "message": self.message(failure.message)}
        return replace(failure, **texts, details=self.value(failure.details), cause=self._failure(failure.cause))

    def _named(self, text: str) -> str:
        """Returns the text with `$NAME` in place of the value of each variable that the code read."""
        return self._names.get(text) or self._pattern.sub(lambda match: self._names[match[0]], text)

    def _key(self, key: str) -> str:
        """It may be the name of a field in a library's class."""
        key = self._named(key)
        return key if self._is_prose(key) else self._hidden(repr(key))

    def _text(self, text: str) -> str:
        """Hides all from the first unknown word on, as in `Bearer <hidden 1>`."""
        if self._is_public(text):
            return text
        start = next(term.start() for term in re.finditer(r"\S+", text) if not self._is_public(term[0], digits=0))
        return text[:start] + self._hidden(repr(text[start:]))

    def _is_public(self, text: str, digits: int = _DIGITS_IN_VALUE) -> bool:
        return _is_known(text, self._vocabulary.for_values.__contains__, digits)

    def _is_prose(self, text: str) -> bool:
        # Libraries are large, so they are read only where the project's own words do not suffice.
        is_public = self._is_public(text, _DIGITS_IN_MESSAGE)
        return is_public or _is_known(text, self._vocabulary.is_in_messages, _DIGITS_IN_MESSAGE)

    def _hidden(self, text: str) -> str:
        return f"<hidden {self._numbers.setdefault(text, len(self._numbers) + 1)}>"


def _is_known(text: str, knows: Callable[[str], bool], digits: int) -> bool:
    unknown = "".join(word for word in words(text) if not knows(word))
    return not unknown or (unknown.isdigit() and len(unknown) <= digits)
