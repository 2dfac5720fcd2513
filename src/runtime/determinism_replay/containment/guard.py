"""Observes what workflow code does to the world, and refuses what would change it. It is no security boundary."""

import functools
import os
import platform
import random
import socket
import ssl
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from determinism_replay.checker.jobs import Effect, JobOutcome, WorkerJob
from determinism_replay.containment import callers
from determinism_replay.containment.callers import Caller
from determinism_replay.containment.confinement import WRITING, Confinement, Policy
from determinism_replay.containment.scratch import PATH_TYPES, Scratch
from determinism_runtime.errors import EngineError
from determinism_runtime.loop import EFFECT_EVENT, current_source
from determinism_runtime.worker import ACTIVITY_EVENT

# These audit events are listed by kind of effect. Some only read, and the others change something.
_READING = {
    "file": "os.listdir os.scandir os.walk os.getxattr glob.glob",
    "environment": "socket.gethostname builtins.input os.putenv os.unsetenv os.chdir",
}
_CHANGING = {
    "file": "os.mkdir os.remove os.rename os.rmdir os.link os.symlink os.chmod os.chown os.truncate os.utime "
    "os.setxattr os.removexattr os.chflags sqlite3.connect",
    "network": "socket.connect socket.bind socket.sendto socket.sendmsg socket.getaddrinfo socket.gethostbyname "
    "socket.gethostbyaddr socket.getnameinfo",
    "process": "subprocess.Popen os.system os.exec os.spawn os.posix_spawn os.fork os.forkpty os.kill os.killpg",
}
_AUDITED = {
    event: (kind, table is _CHANGING)
    for table in (_READING, _CHANGING)
    for kind, events in table.items()
    for event in events.split()
}
# These functions of `os` raise no audit event.
_UNAUDITED = {
    "file": "stat lstat access readlink statvfs",
    "environment": "getcwd getpid getppid getuid geteuid getgid getlogin uname cpu_count getloadavg",
}
_SENDING = [(socket.socket, "send"), (socket.socket, "sendall"), (socket.socket, "sendfile"), (ssl.SSLSocket, "send")]
#: A thread gets this long to send what workflow code left in its queue.
_SECONDS_FOR_SENDERS = 0.05
_KNOWN_NATIVE = {*sys.stdlib_module_names, "temporalio", "google", "pydantic", "pydantic_core"}
_ALLOW_IT = " was refused; --allow-effects lets it through"
# The option would let only the recording load the code, which gives no verdict.
_MOVE_IT = " was refused, because each replay would repeat it. Do it in a function that only activities call"


class Refused(PermissionError):
    pass


class Guard:
    """It sees what Python does. The confinement, where there is one, stops and reports the rest."""

    def __init__(
        self, job: WorkerJob, outcome: JobOutcome, in_workflow: Callable[[], bool], confinement: Confinement | None
    ) -> None:
        self.refused_at_import = ""
        self._job = job
        self._outcome = outcome
        self._in_workflow = in_workflow
        self._confinement = confinement
        self._loading = self._in_activity = self._activity_has_run = False
        self._is_real = job.is_first and (job.allow_effects or job.run_activities)
        self._scratch = Scratch(job.scratch, self._gets_copies)
        self._unguarded: str | None = None
        self._seen: set[tuple[str, str | None, bool]] = set()

    def install(self) -> None:
        """Guards the rest of the process. It must come before the user's imports, which bind these functions."""
        if self._confinement:
            self._confinement.enter(self._observe_system_call)
        self._scratch.install()
        sys.addaudithook(self._audit)
        for kind, names in _UNAUDITED.items():
            for name in names.split():
                _precede(os, name, functools.partial(self._observe_call, kind, f"os.{name}"))
        for name in ("mkfifo", "mknod"):
            _precede(os, name, functools.partial(self._observe_call, "file", f"os.{name}", changing=True))
        for owner, name in _SENDING:
            _precede(owner, name, self._observe_send)
        _precede(os, "write", self._observe_write)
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

    @contextmanager
    def watching(self) -> Iterator[None]:
        try:
            yield
        finally:
            if threading.active_count() > 1:
                time.sleep(_SECONDS_FOR_SENDERS)
            for file in list(self._scratch.open_files):  # The process may end without closing them.
                _flush(file)
            if self._unguarded:  # An import may have swallowed this error, so it is raised again.
                raise EngineError(self._unguarded)

    @contextmanager
    def loading(self) -> Iterator[None]:
        self._loading = True
        self._set_policies()
        try:
            yield
        finally:
            self._loading = False
            self._set_policies()
            for file, path in list(self._scratch.open_files.items()):
                if "write" not in vars(file):
                    self._watch_writes(file, path)
        if self._unguarded:
            raise EngineError(self._unguarded)

    def caller(self) -> Caller | None:
        """Returns who is calling, or None in the checker itself, an activity or another thread."""
        if not (self._in_workflow() or (self._loading and _is_main_thread())):
            return None
        return callers.in_user_code(is_loading=self._loading)

    def note_read(self, change: str, caller: Caller | None) -> None:
        if caller and not caller.library:
            self._outcome.first_reads.setdefault(change, caller.source)

    def observe(self, kind: str, operation: str, *paths: object, changing: bool = False) -> bool:
        """Tells whether this is an effect of workflow code, and refuses it if it would change something."""
        caller = self._changer(kind) if changing else self.caller()
        if caller is None:
            return False
        if not changing or self._is_tolerated(caller, kind, operation, paths):
            return self._record(Effect(kind, operation, caller.source, refused=False), caller)
        # Activities that run need the files and logs of their libraries.
        is_allowed = self._job.may_act or bool(self._is_real and caller.library and kind == "file")
        is_effect = self._record(Effect(kind, operation, caller.source, refused=not is_allowed), caller)
        can_get_copy = kind == "file" and not operation.startswith("sqlite3")
        if not is_allowed:
            flag_helps = caller.is_workflow or (can_get_copy and self._is_real)
            raise Refused(operation + (_ALLOW_IT if flag_helps else _MOVE_IT))
        if not (is_effect or can_get_copy):
            self._note_unrepeatable(operation)
        if self._confinement:
            self._confinement.tolerate(*(os.fsencode(path) for path in paths if isinstance(path, PATH_TYPES)))
        return is_effect

    def _note_unrepeatable(self, operation: str) -> None:
        if self._job.may_act:
            self._outcome.unrepeatable = self._outcome.unrepeatable or operation

    def _gets_copies(self) -> bool:
        caller = None if self._is_real else self._changer("file")
        return bool(caller and not caller.is_workflow)

    def _is_tolerated(self, caller: Caller, kind: str, operation: str, paths: tuple[object, ...]) -> bool:
        if caller.is_workflow:
            return False
        if kind == "network":
            # urllib3 binds a port at import, to learn whether IPv6 works.
            return caller.library == "import" and operation.startswith("socket.bind((")
        if kind == "thread" or (kind == "file" and paths and all(map(self._scratch.holds, paths))):
            return True
        # A library may ask a program for its version, or read a database, where the kernel keeps these from writing.
        may_only_read = caller.library == "import" and (kind == "process" or operation.startswith("sqlite3"))
        return may_only_read and bool(self._confinement or self._job.allow_native)

    def _changer(self, kind: str) -> Caller | None:
        """Returns who is behind a change. Another thread counts as workflow code until an activity has run."""
        caller = self.caller()
        if caller or kind == "thread" or self._in_activity:
            return caller
        if _is_main_thread():  # The checker has called a codec or a default factory, say, or a finalizer runs.
            return Caller(None, at_import=True) if current_source() or (kind == "file" and not self._is_real) else None
        if self._activity_has_run:
            return None
        return callers.in_other_thread(is_loading=self._loading)

    def _set_policies(self) -> None:
        if self._confinement:
            outside_activities = Policy.REPORT if self._job.may_act else Policy.REFUSE
            own = Policy.PASS if self._in_activity else outside_activities
            self._confinement.set_policies(own, Policy.PASS if self._activity_has_run else own)

    def _record(self, effect: Effect, caller: Caller) -> bool:
        if caller.is_workflow and (effect.kind, effect.source, effect.refused) not in self._seen:
            self._seen.add((effect.kind, effect.source, effect.refused))
            self._outcome.effects.append(effect)
        return caller.is_workflow

    def _observe_system_call(self, kind: str, operation: str, by_main_thread: bool) -> None:
        if caller := self.caller() or (None if by_main_thread else Caller(None)):
            if not self._record(Effect(kind, operation, caller.source, not self._job.may_act), caller):
                self._note_unrepeatable(operation)
            if caller.at_import and not self._job.may_act:
                self.refused_at_import = f". {operation}{_MOVE_IT}"

    def _observe_send(self, connection: socket.socket, *_: object, **__: object) -> None:
        peer = None
        with suppress(OSError):
            peer = connection.getpeername()
        if peer:  # An event loop wakes itself through a pair of sockets without names.
            self._observe_use("network", f"socket.send({peer!r})")

    def _observe_write(self, descriptor: int, data: object) -> None:
        if descriptor > 2:  # Printing is no effect.
            self._observe_use("file", "os.write")

    def _watch_writes(self, file: Any, path: str) -> None:
        """Observes a file that an import left open. The wrapper keeps it alive, so it must hold nothing back."""
        write = file.write

        def observed(data: object) -> object:
            self._observe_use("file", f"write({path!r})")
            count = write(data)
            file.flush()
            return count

        _flush(file)
        file.write = observed

    def _observe_use(self, kind: str, operation: str) -> None:
        """Reports workflow code that uses a file or a connection which an import or an activity has opened."""
        if (caller := self.caller()) and caller.is_workflow:
            self.observe(kind, operation, changing=True)

    def _observe_native(self, name: str) -> None:
        """Without a confinement, nothing would stop native code from acting in every replay."""
        if not (self._confinement or self._job.allow_native or self._in_activity):
            self._unguarded = (
                f"{self._job.path} loads native code ({name}), and this system cannot keep that from connecting and "
                "writing in every replay: pass --allow-native to run it all the same"
            )
            raise Refused(self._unguarded)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(args[0], int):
            path = os.fsdecode(args[0])
            writing = bool(args[2] & WRITING)
            # ZoneInfo opens its file from C, where no frame gives it away.
            if path != os.devnull and (writing or f"{os.sep}zoneinfo{os.sep}" not in path):
                self._observe_call("file", event, path, changing=writing)
        elif event == "exec" and getattr(args[0], "co_filename", "").endswith(".py"):
            self._outcome.sources.add(args[0].co_filename)
        elif event == EFFECT_EVENT:
            self.observe(*args)
        elif event == ACTIVITY_EVENT:
            self._in_activity = args[0]
            self._activity_has_run = True
            self._set_policies()
        elif event == "ctypes.dlsym":
            self._observe_native("through ctypes")
        elif event == "import" and args[1] and args[0].partition(".")[0] not in _KNOWN_NATIVE:
            self._observe_native(args[0])
        elif event in _AUDITED and (event, args[:1]) != ("sqlite3.connect", (":memory:",)):
            kind, changing = _AUDITED[event]
            # Only the subject is shown: later arguments hold whole environments, and the data that is sent.
            subject = args[1:2] if event in ("socket.connect", "socket.bind", "socket.sendto") else args[:2]
            self._observe_call(kind, event, *subject, changing=changing)

    def _observe_call(
        self, kind: str, name: str, subject: object = "", *more: object, changing: bool = False, **_: Any
    ) -> None:
        shown = os.fsdecode(subject).removeprefix(self._scratch.folder) if isinstance(subject, PATH_TYPES) else subject
        more = more if name in ("os.rename", "os.link", "os.symlink") else ()
        operation = f"{name}({shown!r})" if shown and isinstance(shown, str | tuple) else name
        self.observe(kind, operation, subject, *more, changing=changing)

    def _observe_variable(self, environ: Any, key: str | bytes) -> None:
        caller = self.caller()
        if caller and not caller.library and isinstance(key, str | bytes):
            name = os.fsdecode(key)
            value = environ._data.get(environ.encodekey(key))
            self._outcome.variables.setdefault(name, value and os.fsdecode(value))
            self.note_read("environment", caller)
            self.observe("environment", f"os.environ[{name!r}]")


def _flush(file: IO[Any]) -> None:
    with suppress(OSError, ValueError):
        file.flush()


def _is_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident


def _precede(owner: Any, name: str, observe: Callable[..., object]) -> None:
    original = getattr(owner, name, None)
    if original is None:  # This platform lacks it.
        return

    @functools.wraps(original)
    def observed(*args: Any, **kwargs: Any) -> Any:
        observe(*args, **kwargs)
        return original(*args, **kwargs)

    # A function stored on a class would be bound to its instances. The built-in that it replaces never is.
    setattr(owner, name, observed if isinstance(owner, type) else staticmethod(observed))
