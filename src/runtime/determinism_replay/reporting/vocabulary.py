"""The words that a report may show, because they stand in source code or in the scenario.

No list of secrets could be complete: they come from any file, through any library, and are encoded on their way.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import msgspec

from determinism_replay.checker.jobs import JobOutcome, WorkerJob
from determinism_runtime.sources import OWN_FOLDERS, is_library

_WORD = re.compile(r"[^\W_]+")
# A settings module may hold a key, and a library any number. Neither looks like a name.
_NAME = re.compile(r"[^\W\d]+\d{0,4}")


class Vocabulary:
    def __init__(self, job: WorkerJob, outcomes: list[JobOutcome]) -> None:
        self._sources = {path for outcome in outcomes for path in outcome.sources}
        ran = {line.rpartition(":")[0] for outcome in outcomes for line, has_run in outcome.lines.items() if has_run}
        self._workflow_files = {job.path, *ran}
        seen = [(outcome.made_up, list(outcome.variables), outcome.workflows) for outcome in outcomes]
        # A history may name an activity that today's code has lost.
        names = {event.name for outcome in outcomes for each in outcome.differences for event in each.recorded}
        self._given = (job.scenario, job.class_name, job.parts, list(job.histories), job.path, os.getcwd(), seen, names)

    @cached_property
    def of_project(self) -> set[str]:
        others = [path for path in self._sources if not is_library(path)]
        given = re.sub(r"\\.", " ", repr(msgspec.to_builtins(self._given)))  # An escape would join two words.
        texts = [*map(_text, self._workflow_files), *others, given]
        return {*words(" ".join(texts)), *_names(map(_text, others))}

    @cached_property
    def with_libraries(self) -> set[str]:
        """Error messages are made of these."""
        own = [_text(str(path)) for folder in OWN_FOLDERS for path in Path(folder).rglob("*.py")]
        own += [text.replace("_", "") for text in own]  # The SDK's core writes `timer_started` as `TimerStarted`.
        libraries = list(filter(is_library, self._sources))
        return self.of_project.union(_names(own), words(" ".join(libraries)), *map(_names_in_library, libraries))


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _names(texts: Iterable[str]) -> set[str]:
    return set(filter(_NAME.fullmatch, set(words(" ".join(texts)))))


@cache
def _names_in_library(path: str) -> set[str]:
    return _names([_text(path)])


def _text(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_text(encoding="utf-8", errors="replace")
    return ""
