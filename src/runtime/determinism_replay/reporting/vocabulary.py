"""Collects the words that a report may show.

No list of secrets could be complete: they come from any file, through any library, and are encoded on their way. So
this module lists what is public instead. Outside the workflow's own file, that is identifiers and not literals.
"""

import ast
import keyword
import os
import re
import sysconfig
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import msgspec

from determinism_replay.checker.jobs import JobOutcome, WorkerJob
from determinism_replay.syntax import identifiers, nodes_of
from determinism_runtime.sources import OWN_FOLDERS, is_library

_WORD = re.compile(r"[^\W_]+")
# Published code holds all kinds of numbers, and one of them could equal a user's PIN.
_NAME = re.compile(r"[^\W\d]+\d{0,4}")
_PLAIN_WORD = re.compile(r"(?<![\w-])[A-Za-z][a-z]*(?![\w-])")
_PUBLISHED_PACKAGES = re.compile(r"-packages[/\\](temporalio|mistralai|pydantic|pydantic_core)[/\\]")


class Vocabulary:
    def __init__(self, job: WorkerJob, outcomes: list[JobOutcome]) -> None:
        self._job = job
        self._outcomes = outcomes
        self._sources = {path for outcome in outcomes for path in outcome.sources}
        self.workflow_files = {path for outcome in outcomes for path in outcome.workflow_files} or {job.path}

    @cached_property
    def for_values(self) -> set[str]:
        """Returns the words of the workflow's file, the command line and the scenario, and the project's names."""
        job = self._job
        modules = [path for path in self._sources if not is_library(path)]
        known = _words_in(
            [job.scenario, job.class_name, job.parts, list(job.histories), job.path, os.getcwd(), modules]
        )
        known.update(*(words(_text(path)) for path in self.workflow_files), *map(_identifiers, modules))
        for outcome in self._outcomes:
            # A history may name an activity that today's code has lost.
            names = [event.name for difference in outcome.differences for event in difference.recorded]
            known |= _words_in([names, list(outcome.variables), outcome.workflows])
            known |= _words_in(outcome.made_up) - _words_in(outcome.borrowed_strings)
        return known

    def is_in_messages(self, word: str) -> bool:
        """Tells whether error messages may hold this word, because Python, an SDK or a loaded module uses it."""
        if word in self.for_values or word in self._published:
            return True
        if word.isdigit():  # The name `ISO_8859` in a library does not make 8859 harmless.
            return False
        # Parsing is slow, so only the files that mention the word are parsed.
        paths = (path for path in self._sources if word in _words_of_file(path))
        return any(word in _identifiers(path) or word in _raised_words(path) for path in paths)

    @cached_property
    def _published(self) -> set[str]:
        """Returns all words of Python, the SDKs and this package. Messages from native code are made of these too."""
        own = " ".join(_text(str(path)) for folder in OWN_FOLDERS for path in Path(folder).rglob("*.py"))
        joined = own.replace("_", "")  # The SDK's core writes `timer_started` as `TimerStarted`.
        found = set(words(f"{own} {joined}")).union(*map(_words_of_file, filter(_is_published, self._sources)))
        return set(filter(_NAME.fullmatch, found)) | _words_in(list(self._sources))


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _words_in(value: object) -> set[str]:
    text = repr(msgspec.to_builtins(value))
    return set(words(re.sub(r"\\.", " ", text)))  # An escape would join two words.


def _is_published(path: str) -> bool:
    """Tells the standard library and the SDKs from other installed packages, which may hold a company's settings."""
    is_standard = path.startswith(sysconfig.get_path("stdlib") + os.sep) and f"-packages{os.sep}" not in path
    return is_standard or bool(_PUBLISHED_PACKAGES.search(path))


@cache
def _words_of_file(path: str) -> set[str]:
    return set(words(_text(path)))


@cache
def _identifiers(path: str) -> set[str]:
    """Returns the words of a module's identifiers, and Python's keywords."""
    return set(words(" ".join([*identifiers(nodes_of(path)), *keyword.kwlist])))


@cache
def _raised_words(path: str) -> set[str]:
    """Returns the ordinary words of the sentences that a module raises, as in `raise Error("the basket is empty")`."""
    parts = (part for node in nodes_of(path) if isinstance(node, ast.Raise) for part in ast.walk(node))
    texts = [part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)]
    return {word.casefold() for text in texts if " " in text for word in _PLAIN_WORD.findall(text)}


def _text(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_text(encoding="utf-8", errors="replace")
    return ""
