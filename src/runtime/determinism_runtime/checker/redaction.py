"""Keeps the values of environment variables out of reports and saved histories."""

import base64
import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from determinism_runtime.checker.jobs import Outcome
from determinism_runtime.events import Event

# A shorter value is hidden only where it is the whole string: "1" is part of too much else.
_MIN_LENGTH_INSIDE_TEXT = 5


class Redactor:
    def __init__(self, outcomes: Iterable[Outcome], path: str) -> None:
        variables = [item for outcome in outcomes for item in outcome.variables.items()]
        # Reports show the file's path anyway, and its places must stay readable.
        self._names = {value: f"${name}" for name, value in variables if value and not path.startswith(value)}
        long = sorted((value for value in self._names if len(value) >= _MIN_LENGTH_INSIDE_TEXT), key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, long)) or r"(?!)")

    def text(self, text: str) -> str:
        return self._names.get(text) or self._pattern.sub(lambda match: self._names[match[0]], text)

    def event(self, event: Event) -> None:
        event.payload = self.payload(event.payload)
        event.workflow_id = self.text(event.workflow_id)
        event.activity_id = self.text(event.activity_id)
        if self._holds_value(event.options.for_sdk):
            event.options = replace(event.options, for_sdk=b"")
        failure = event.failure
        while failure:
            failure.message, failure.details = self.text(failure.message), self.payload(failure.details)
            failure = failure.cause

    def _holds_value(self, data: bytes) -> bool:
        return bool(self._pattern.search(data.decode(errors="replace")))

    def payload(self, payload: Any) -> Any:
        if isinstance(payload, list):
            return [self.payload(item) for item in payload]
        if isinstance(payload, dict) and list(payload) in (["$bytes"], ["$payload"]):
            data = base64.b64decode(*payload.values())
            return self.text(data.decode(errors="replace")) if self._holds_value(data) else payload
        if isinstance(payload, dict):
            return {self.text(key): self.payload(item) for key, item in payload.items()}
        return self.text(payload) if isinstance(payload, str) else payload
