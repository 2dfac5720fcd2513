"""Observes what workflow code does to the world, and refuses what would change it. It is no security boundary."""

import functools
import os
import platform
import random
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from determinism_runtime.checker.jobs import Effect, Outcome
from determinism_runtime.loop import EFFECT_EVENT, current_source
from determinism_runtime.sources import is_users, outward

# Audit events by kind of effect: those that only look, and those that change something.
_LOOKING = {
    "file": "os.listdir os.scandir os.walk os.getxattr glob.glob",
    "environment": "socket.gethostname builtins.input os.putenv os.unsetenv os.chdir",
}
_CHANGING = {
    "file": "os.mkdir os.remove os.rename os.rmdir os.link os.symlink os.chmod os.chown os.truncate os.utime "
    "os.setxattr os.removexattr sqlite3.connect",
    "network": "socket.connect socket.bind socket.sendto socket.sendmsg socket.getaddrinfo socket.gethostbyname "
    "socket.gethostbyaddr socket.getnameinfo",
    "process": "subprocess.Popen os.system os.exec os.spawn os.posix_spawn os.fork os.forkpty os.kill os.killpg",
}
_AUDITED = {
    event: (kind, table is _CHANGING)
    for table in (_LOOKING, _CHANGING)
    for kind, events in table.items()
    for event in events.split()
}
# Functions of `os` that raise no audit event.
_UNAUDITED = {
    "file": "stat lstat access readlink statvfs",
    "environment": "getcwd getpid getppid getuid geteuid getgid getlogin uname cpu_count getloadavg",
}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

_IMPORTING = ("importlib.", "_frozen_importlib")
_LOGGING = ("logging.", "structlog.", "loguru.", "warnings.")
# These read source, zone data or their own settings, which are part of the installation and not of the world.
_HOUSEKEEPING = (
    "linecache.",
    "traceback.",
    "inspect.",
    "zoneinfo.",
    "pytz.",
    "dateutil.tz.",
    "pydantic.plugin.",
    "uuid.getnode",
)


class Refused(PermissionError):
    pass


class Caller(NamedTuple):
    """Who is behind a call that the guard sees."""

    source: str | None
    at_import: bool = False
    library: str | None = None  #: Set where a library acts for itself: import, logging or housekeeping.


class Guard:
    def __init__(self, outcome: Outcome, in_workflow: Callable[[], bool], *, allow_effects: bool) -> None:
        self.loading = False
        self._outcome = outcome
        self._in_workflow = in_workflow
        self._allow_effects = allow_effects
        self._seen: set[tuple[str, str | None, bool]] = set()

    def install(self) -> None:
        """For the rest of the process. It must come before the user's imports, which bind these functions."""
        sys.addaudithook(self._audit)
        for kind, names in _UNAUDITED.items():
            for name in names.split():
                _precede(os, name, functools.partial(self._observe_call, kind, f"os.{name}"))
        _precede(platform, "uname", lambda: self.observe("environment", "platform.uname"))
        _precede(type(os.environ), "__iter__", lambda _: self.observe("environment", "os.environ"))
        _precede(type(os.environ), "__getitem__", self._observe_variable)
        _precede(threading.Thread, "start", lambda _: self.observe("thread", "Thread.start", changing=True))
        _precede(
            sys.modules["_thread"], "start_new_thread", lambda *_: self.observe("thread", "_thread", changing=True)
        )
        for module, name in ((os, "urandom"), (random, "_urandom")):
            _precede(module, name, lambda _: self.note_read("random state", self.caller()))
        sleep = time.sleep
        # Waiting would prove no more, and the watchdog would take a long sleep for a hang.
        time.sleep = lambda seconds: None if self.observe("sleep", "time.sleep") else sleep(seconds)

    def caller(self) -> Caller | None:
        """None outside the user's imports and workflow code: in the checker itself, or in an activity."""
        if not (self._in_workflow() or (self.loading and threading.current_thread() is threading.main_thread())):
            return None
        frames = list(outward(sys._getframe()))
        functions = [f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}" for frame in frames]
        called = functions[: next((depth for depth, frame in enumerate(frames) if is_users(frame)), None)]
        for library, prefixes, among in (
            ("import", _IMPORTING, called),
            ("logging", _LOGGING, functions),
            ("housekeeping", _HOUSEKEEPING, called),
        ):
            if any(name.startswith(prefixes) for name in among):
                return Caller(None, library=library)
        return Caller(current_source(), self.loading or any(name.startswith(_IMPORTING) for name in functions))

    def note_read(self, change: str, caller: Caller | None) -> None:
        if caller and not caller.library:
            self._outcome.first_reads.setdefault(change, caller.source)

    def observe(self, kind: str, operation: str, *, changing: bool = False) -> bool:
        """Whether this is an effect of workflow code. One that changes something is refused."""
        caller = self.caller()
        if caller is None:
            return False
        refuse = changing and not self._allow_effects and not _is_tolerated(caller, kind, operation)
        is_effect = not (caller.library or caller.at_import)
        if is_effect and (kind, caller.source, refuse) not in self._seen:
            self._seen.add((kind, caller.source, refuse))
            self._outcome.effects.append(Effect(kind, operation, caller.source, refuse))
        if refuse:
            raise Refused(f"{operation} was refused; --allow-effects lets it through")
        return is_effect

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(args[0], int):
            path, writing = os.fsdecode(args[0]), bool(args[2] & _WRITING)
            # ZoneInfo opens its file from C, where no frame gives it away.
            if path != os.devnull and (writing or f"{os.sep}zoneinfo{os.sep}" not in path):
                self._observe_call("file", event, path, changing=writing)
        elif event == EFFECT_EVENT:
            self.observe(*args)
        elif event in _AUDITED and (event, args[:1]) != ("sqlite3.connect", (":memory:",)):
            kind, changing = _AUDITED[event]
            # Only the subject is shown: later arguments hold whole environments, and the data that is sent.
            subject = args[1:2] if event in ("socket.connect", "socket.bind", "socket.sendto") else args[:1]
            self._observe_call(kind, event, *subject, changing=changing)

    def _observe_call(
        self, kind: str, name: str, subject: object = "", *_: Any, changing: bool = False, **__: Any
    ) -> None:
        shown = os.fsdecode(subject) if isinstance(subject, str | bytes | os.PathLike) else subject
        self.observe(
            kind, f"{name}({shown!r})" if shown and isinstance(shown, str | tuple) else name, changing=changing
        )

    def _observe_variable(self, environ: Any, key: str | bytes) -> None:
        caller = self.caller()
        if caller and not caller.library and isinstance(key, str | bytes):
            name = os.fsdecode(key)
            value = environ._data.get(environ.encodekey(key))
            self._outcome.variables.setdefault(name, value and os.fsdecode(value))
            self.note_read("environment", caller)
            self.observe("environment", f"os.environ[{name!r}]")


def _is_tolerated(caller: Caller, kind: str, operation: str) -> bool:
    if kind == "network":
        # urllib3 binds a port at import, to learn whether IPv6 works.
        return caller.library == "import" and operation.startswith("socket.bind")
    if kind == "thread":
        return caller.at_import or caller.library is not None
    return caller.library == "import" or (caller.library == "logging" and kind == "file")


def _precede(owner: Any, name: str, observe: Callable[..., object]) -> None:
    original = getattr(owner, name, None)
    if original is None:  # Not on this platform.
        return

    @functools.wraps(original)
    def observed(*args: Any, **kwargs: Any) -> Any:
        observe(*args, **kwargs)
        return original(*args, **kwargs)

    # A function stored on a class would be bound to its instances. The built-in that it replaces never is.
    setattr(owner, name, observed if isinstance(owner, type) else staticmethod(observed))
