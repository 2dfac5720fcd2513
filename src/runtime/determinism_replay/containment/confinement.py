"""Has Linux stop each connection and write of a worker, from any thread or C library, and ask its parent."""

import errno
import mmap
import os
import re
import select
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

import seccompy
from seccompy.notify import Notification, RespFlag, pidfd_open
from seccompy.syscalls import syscall_name

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

# These system calls are listed by the positions of the arguments that hold the paths they change.
_CHANGES = {
    (0,): "open creat truncate mkdir rmdir unlink mknod chmod chown lchown utime utimes setxattr lsetxattr "
    "removexattr lremovexattr",
    (1,): "openat mkdirat unlinkat mknodat fchmodat fchmodat2 fchownat futimesat utimensat symlink",
    (2,): "symlinkat",
    (0, 1): "rename link",
    (1, 3): "renameat renameat2 linkat",
    (): "fchmod fchown fsetxattr fremovexattr",  # These also work on a descriptor that was opened for reading.
}
_PATHS = {name: positions for positions, names in _CHANGES.items() for name in names.split()}
_OPEN_FLAGS = {"open": 1, "openat": 2}
_ADDRESS = {"connect": 1, "bind": 1, "sendto": 4, "sendmsg": 1, "sendmmsg": 1}
# A filter cannot see into these. Libraries fall back to the calls above.
_OPAQUE = ("openat2", "io_uring_setup")
_DEVICE = re.compile(rb"/dev/(null|zero|u?random|tty|stdout|stderr)")
# A lock of `multiprocessing` is a file for the moment in which it is made.
_SEMAPHORE = re.compile(rb"/dev/shm/sem\.(mp-\w+|\w{6})")
# The C library tries these to look up a user, make a UUID, log or name a thread, and does without them.
_ROUTINE = re.compile(rb"(/var)?/run/(nscd|systemd/userdb|uuidd)/|/var/lib/libuuid/|/dev/log$|/proc/self/task/")
_TEXT = 8192
_WORKING_FOLDER = 2**32 - 100  # This is AT_FDCWD as an unsigned number.


class Policy(IntEnum):
    REFUSE = 0
    REPORT = 1
    PASS = 2


class _Subject(NamedTuple):
    given: bytes  #: This is the path or address as the caller wrote it.
    real: bytes = b""  #: This real folder holds the path and all that it leads to.

    def is_harmless(self, call: str, scratch: bytes) -> bool:
        opens_device = call in _OPEN_FLAGS and _DEVICE.fullmatch(self.given)
        return bool(opens_device or _SEMAPHORE.fullmatch(self.given) or (self.real + b"/").startswith(scratch + b"/"))


class Confinement:
    """Binds this process and all that it starts. Raises `OSError` where the system cannot do that."""

    def __init__(self) -> None:
        # With this flag, of Linux 5.19, the signal that reports a call does not interrupt it.
        rules = seccompy.Filter(flags=seccompy.FilterFlag.NEW_LISTENER | seccompy.FilterFlag.WAIT_KILLABLE_RECV)
        for name in (*_PATHS, *_ADDRESS, *_OPAQUE):
            with suppress(ValueError):  # This processor has no such call.
                if name in _OPAQUE:
                    rules.errno(name, errno.ENOSYS)
                    continue
                if name in _OPEN_FLAGS:
                    rules.allow(name, args=[seccompy.ArgCmp(_OPEN_FLAGS[name], seccompy.CmpOp.MASKED_EQ, 0, WRITING)])
                if name == "sendto":
                    rules.allow(name, args={_ADDRESS[name]: 0})
                rules.notify(name)
        listener = rules.load()
        assert listener is not None
        self._listener = listener
        # A forked worker shares this memory.
        self._policies, self._tolerated, self._attempt = (mmap.mmap(-1, size) for size in (2, _TEXT, _TEXT))

    # The worker calls these methods.

    def enter(self, on_attempt: Callable[[str, str, bool], None]) -> None:
        """Has `on_attempt` called with each effect's kind, its operation, and whether the main thread tried it."""

        def report(number: int, frame: object) -> None:
            kind, thread, operation = _read(self._attempt).decode().split(" ", 2)
            on_attempt(kind, operation, thread == "main")

        self._listener.close()
        self.tolerate()
        self.set_policies(Policy.REFUSE, Policy.REFUSE)
        signal.signal(signal.SIGSYS, report)

    def set_policies(self, main_thread: Policy, others: Policy) -> None:
        self._policies[:] = bytes((main_thread, others))

    def tolerate(self, *paths: bytes) -> None:
        """Lets these paths be written, until the next call."""
        _write(self._tolerated, b"\n".join(paths))

    # The worker's parent calls these methods, and must itself neither write nor connect.

    def supervise(self, worker: int, scratch: str) -> None:
        """Answers system calls until the worker has ended. Files under `scratch` may always change."""
        ended = pidfd_open(worker)  # Some builds of Python lack the one in `os`.
        while ended not in select.select([ended, self._listener.fileno()], [], [])[0]:
            with suppress(OSError):  # The caller is gone.
                call = self._listener.recv()
                if self._admits(call, worker, os.fsencode(scratch)):
                    self._listener.respond(call.id, flags=RespFlag.CONTINUE)
                else:
                    self._listener.respond(call.id, error=errno.EACCES)
        os.close(ended)

    def _admits(self, call: Notification, worker: int, scratch: bytes) -> bool:
        is_main = call.pid == worker
        policy = self._policies[0 if is_main else 1]
        if policy == Policy.PASS:
            return True
        name = syscall_name(call.nr)
        try:
            subjects = _subjects(name, call)
        except OSError:
            subjects = [_Subject(b"?")]
        tolerated = _read(self._tolerated).split(b"\n")
        subjects = [each for each in subjects if not (each.is_harmless(name, scratch) or each.given in tolerated)]
        if subjects and not _ROUTINE.match(subjects[0].given):
            kind = "file" if name in _PATHS else "network"
            thread = "main" if is_main else "other"
            _write(self._attempt, f"{kind} {thread} {name}({os.fsdecode(subjects[-1].given)!r})".encode())
            os.kill(worker, signal.SIGSYS)
        return not subjects or policy == Policy.REPORT


def _subjects(name: str, call: Notification) -> list[_Subject]:
    """Returns the paths or the address that a call is about."""
    with open(f"/proc/{call.pid}/mem", "rb", buffering=0) as memory:

        def at(pointer: int) -> bytes:
            return os.pread(memory.fileno(), 4096, pointer) if pointer else b""

        if name in _PATHS:
            paths = {position: at(call.args[position]).partition(b"\0")[0] for position in _PATHS[name]}
            return [_file(name, call, position, path) for position, path in (paths or {1: b""}).items()]
        address = at(call.args[_ADDRESS[name]])
        if name.endswith("msg"):
            address = at(int.from_bytes(address[:8], sys.byteorder))
    family = int.from_bytes(address[:2], sys.byteorder)
    # Binding changes something only where it makes a file.
    if family in (socket.AF_UNSPEC, socket.AF_NETLINK) or (name == "bind" and family != socket.AF_UNIX):
        return []
    if family in (socket.AF_INET, socket.AF_INET6):
        host = socket.inet_ntop(family, address[4:8] if family == socket.AF_INET else address[8:24])
        return [_Subject(f"{host}:{int.from_bytes(address[2:4])}".encode())]
    return [_Subject(address[2:].partition(b"\0")[0] or b"an abstract socket")]


def _file(name: str, call: Notification, position: int, path: bytes) -> _Subject:
    """Resolves a path. A relative or empty one starts at the descriptor before it, where the call has one."""
    start = b"/proc/%d/cwd" % call.pid
    if position and name not in ("rename", "link", "symlink"):
        descriptor = call.args[position - 1] & 0xFFFF_FFFF
        start = start if descriptor == _WORKING_FOLDER else b"/proc/%d/fd/%d" % (call.pid, descriptor)
    joined = os.path.join(start, path)
    # A call may change a link itself, so its folder counts as well as its target.
    places = [os.path.realpath(each) for each in (joined, os.path.dirname(joined))]
    return _Subject(path or places[0], os.path.commonpath(places))


def _write(memory: mmap.mmap, text: bytes) -> None:
    memory[:] = text[:_TEXT].ljust(_TEXT, b"\0")


def _read(memory: mmap.mmap) -> bytes:
    return memory[:].rstrip(b"\0")
