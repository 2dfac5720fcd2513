"""Keeps the append-only log: one history per run, together in a journal of versioned JSON Lines."""

import codecs
import re
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from determinism_runtime.errors import HistoryError, LimitExceeded
from determinism_runtime.events import CLOSING, OPENING, RESULTS, Event, EventType
from determinism_runtime.sources import portable

FORMAT = "determinism-history"
VERSION = 2
MAX_EVENTS = 51_200
MAX_BYTES = 50 * 1024 * 1024
# At these sizes a real server starts to suggest continue-as-new.
LONG_EVENTS = 4_096
LONG_BYTES = 4 * 1024 * 1024


class _Header(msgspec.Struct):
    format: str
    version: int


_decode_event = msgspec.json.Decoder(Event).decode


def _line(record: Event | _Header) -> bytes:
    return msgspec.json.encode(record) + b"\n"


def _portable(event: Event) -> Event:
    """Histories are shared and committed, so they name no folder of the machine that saved them."""
    if event.failure and event.type in (EventType.WORKFLOW_TASK_FAILED, EventType.WORKFLOW_TASK_TIMED_OUT):
        message = re.sub(r"(?<=\(at ).+?:\d+(?=\))", lambda place: portable(place[0]), event.failure.message)
        return replace(event, failure=replace(event.failure, message=message))
    return replace(event, source=portable(event.source)) if event.source else event


class History:
    """A history holds the events of one run."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.sizes: list[int] = []  #: Each entry counts the bytes up to and including its event.
        self.pending: dict[int, Event] = {}  #: These commands await a result. The key is their `seq`.

    @property
    def started(self) -> Event:
        return self.events[0]

    @property
    def closed(self) -> bool:
        return bool(self.events) and self.events[-1].type in CLOSING

    def is_long(self, position: int) -> bool:
        return position >= LONG_EVENTS or self.sizes[position] >= LONG_BYTES

    def append(self, event: Event, size: int) -> None:
        if self.sizes:
            size += self.sizes[-1]
        if len(self.events) >= MAX_EVENTS or size > MAX_BYTES:
            limit = "50 MB" if size > MAX_BYTES else f"{MAX_EVENTS:,} events"
            raise LimitExceeded(
                f"the history of {(self.events or [event])[0].name} reached its limit of {limit}: "
                "the workflow never ends, or needs continue_as_new or smaller payloads"
            )
        if self.closed or bool(self.events) == (event.type is EventType.WORKFLOW_EXECUTION_STARTED):
            raise ValueError(f"{event.type} is out of place")
        if event.type is EventType.TIMER_STARTED and not isinstance(event.payload, int | float):
            raise ValueError("a timer without a length")
        if event.type in OPENING:
            self.pending[event.seq] = event
        ends_operation = event.type in RESULTS or event.type is EventType.TIMER_CANCELED
        if ends_operation and self.pending.pop(event.seq, None) is None:
            raise ValueError(f"{event.type} ends an operation that is not pending")
        self.events.append(event)
        self.sizes.append(size)


class Journal:
    """A journal holds the histories of a workflow, its children and its continuations, in the order of events."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.histories: dict[int, History] = {}
        self.version = VERSION
        self.torn = b""  #: A crash cut this last line short. It is no event, and the next one takes its place.
        self._path: Path | None = None

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Returns a journal that continues the file, or creates it, and saves each event as it is appended."""
        path = Path(path)
        with path.open("a+b") as file:
            file.seek(0)
            data = file.read()
            journal = cls.parse(data, str(path))
            whole = data.removesuffix(journal.torn)
            file.truncate(len(whole))
            if not whole.removeprefix(codecs.BOM_UTF8).strip():
                file.write(_line(_Header(FORMAT, VERSION)))
            elif not whole.endswith(b"\n"):
                file.write(b"\n")
        journal._path = path
        return journal

    @classmethod
    def parse(cls, data: bytes, name: str) -> Self:
        journal = cls()
        lines = data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
        filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
        for index, (number, line) in enumerate(filled):
            try:
                if index == 0:
                    journal.version = _version(line, name)
                else:
                    journal._add(_decode_event(line))
            except (msgspec.DecodeError, ValueError, LimitExceeded) as error:
                if _is_torn(line, error, is_header=index == 0):
                    journal.torn = line
                elif index == 0:
                    raise HistoryError(
                        f"{name} is not a history of the reference engine: its first line is no {FORMAT} header"
                    ) from None
                else:
                    raise HistoryError(f"{name} is corrupt at line {number}: {error}") from None
        return journal

    def append(self, event: Event) -> None:
        event.id = len(self.events) + 1
        self._add(event)
        if self._path:
            with self._path.open("ab") as file:
                file.write(_line(_portable(event)))

    def dump(self, *, portable: bool = True) -> bytes:
        events = map(_portable, self.events) if portable else self.events
        return b"".join(map(_line, [_Header(FORMAT, self.version), *events]))

    def _add(self, event: Event) -> None:
        if event.id != len(self.events) + 1:
            raise ValueError(f"event {event.id} stands where event {len(self.events) + 1} belongs")
        if not (0 <= event.cause < event.id and 0 < event.run <= len(self.histories) + 1):
            raise ValueError(f"event {event.id} refers to an event or run that does not exist")
        history = self.histories.get(event.run) or History()
        # Workflow code can ask for the size, which must not change when a place is saved. Version 1 counted places.
        history.append(event, len(_line(replace(event, source=None) if event.source and self.version > 1 else event)))
        self.histories[event.run] = history
        self.events.append(event)


def _version(line: bytes, name: str) -> int:
    header = msgspec.json.decode(line, type=_Header)
    if header.format != FORMAT or header.version < 1:
        raise ValueError(header.format)
    if header.version > VERSION:
        raise HistoryError(
            f"{name} is a history of version {header.version}, and this release reads up to version {VERSION}: "
            "upgrade determinism-lint"
        )
    return header.version


def _is_torn(line: bytes, error: Exception, *, is_header: bool) -> bool:
    """Only the start of a line that this module wrote counts, so that no other file is ever cut."""
    if line.endswith((b"\n", b"\r")):
        return False
    if is_header:
        return _line(_Header(FORMAT, VERSION)).startswith(line)
    if isinstance(error, msgspec.ValidationError):
        return False
    is_cut_json = isinstance(error, msgspec.DecodeError | UnicodeError)
    return is_cut_json and b'{"type":'.startswith(line[:8])
