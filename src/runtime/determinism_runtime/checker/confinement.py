"""Has Linux stop each connection and write of a worker, from any thread or C library, and ask its parent."""

import errno
import mmap
import os
import select
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum

import seccompy
from seccompy.notify import Notification, RespFlag, pidfd_open
from seccompy.syscalls import syscall_name

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

# System calls, by the positions of the arguments that hold the paths they change.
_CHANGES = {
    (0,): "open creat truncate mkdir rmdir unlink mknod chmod chown lchown utime utimes setxattr lsetxattr "
    "removexattr lremovexattr",
    (1,): "openat mkdirat unlinkat mknodat fchmodat fchmodat2 fchownat futimesat utimensat link symlink",
    (2,): "symlinkat",
    (3,): "linkat",
    (0, 1): "rename",
    (1, 3): "renameat renameat2",
}
_PATHS = {name: positions for positions, names in _CHANGES.items() for name in names.split()}
_OPEN_FLAGS = {"open": 1, "openat": 2}
_ADDRESS = {"connect": 1, "sendto": 4, "sendmsg": 1, "sendmmsg": 1}
# A filter cannot see into these. Libraries fall back to the calls above.
_OPAQUE = ("openat2", "io_uring_setup")
_HARMLESS = (b"/dev/", b"/proc/")
# The C library tries these to look up a user or make a UUID, and does without them.
_ROUTINE = (b"/var/run/nscd/", b"/run/nscd/", b"/run/systemd/userdb/", b"/run/uuidd/", b"/var/lib/libuuid/")
_TEXT = 8192


class Policy(IntEnum):
    REFUSE = 0
    REPORT = 1
    PASS = 2


class Confinement:
    """Binds this process and all that it starts. Raises `OSError` where the system cannot do that."""

    def __init__(self) -> None:
        # With this flag, of Linux 5.19, the signal that reports a call does not interrupt it.
        rules = seccompy.Filter(flags=seccompy.FilterFlag.NEW_LISTENER | seccompy.FilterFlag.WAIT_KILLABLE_RECV)
        for name in (*_PATHS, *_ADDRESS, *_OPAQUE):
            with suppress(ValueError):  # Not on this processor.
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
        # Memory that a forked worker shares.
        self._policies, self._tolerated, self._attempt = (mmap.mmap(-1, size) for size in (2, _TEXT, _TEXT))

    # In the worker.

    def enter(self, on_attempt: Callable[[str, str, bool], None]) -> None:
        """`on_attempt` gets the kind of effect, the operation, and whether the main thread tried it."""

        def report(number: int, frame: object) -> None:
            kind, thread, operation = _read(self._attempt).decode().split(" ", 2)
            on_attempt(kind, operation, thread == "main")

        self._listener.close()
        self.tolerate()
        signal.signal(signal.SIGSYS, report)

    def set_policies(self, main_thread: Policy, others: Policy) -> None:
        self._policies[:] = bytes((main_thread, others))

    def tolerate(self, *paths: bytes) -> None:
        """Let these paths be written, until the next call."""
        _write(self._tolerated, b"\n".join(paths))

    # In its parent, which must itself neither write nor connect.

    def supervise(self, worker: int) -> None:
        """Answer until the worker has ended."""
        ended = pidfd_open(worker)  # Some builds of Python lack the one in `os`.
        while ended not in select.select([ended, self._listener.fileno()], [], [])[0]:
            with suppress(OSError):  # The caller is gone.
                call = self._listener.recv()
                if self._admits(call, worker):
                    self._listener.respond(call.id, flags=RespFlag.CONTINUE)
                else:
                    self._listener.respond(call.id, error=errno.EACCES)
        os.close(ended)

    def _admits(self, call: Notification, worker: int) -> bool:
        policy = self._policies[call.pid != worker]
        if policy == Policy.PASS:
            return True
        name = syscall_name(call.nr)
        try:
            subjects = _subjects(name, call)
        except OSError:
            subjects = [b"?"]
        tolerated = _read(self._tolerated).split(b"\n")
        subjects = [each for each in subjects if not (each.startswith(_HARMLESS) or each in tolerated)]
        if subjects and not subjects[0].startswith(_ROUTINE):
            kind, thread = "file" if name in _PATHS else "network", "main" if call.pid == worker else "other"
            _write(self._attempt, f"{kind} {thread} {name}({os.fsdecode(subjects[-1])!r})".encode())
            os.kill(worker, signal.SIGSYS)
        return not subjects or policy == Policy.REPORT


def _subjects(name: str, call: Notification) -> list[bytes]:
    """The paths or the address that a call is about."""
    with open(f"/proc/{call.pid}/mem", "rb", buffering=0) as memory:

        def at(pointer: int) -> bytes:
            return os.pread(memory.fileno(), 4096, pointer) if pointer else b""

        if name in _PATHS:
            return list(filter(None, (at(call.args[position]).partition(b"\0")[0] for position in _PATHS[name])))
        address = at(call.args[_ADDRESS[name]])
        if name.endswith("msg"):
            address = at(int.from_bytes(address[:8], sys.byteorder))
    family = int.from_bytes(address[:2], sys.byteorder)
    if family in (socket.AF_UNSPEC, socket.AF_NETLINK):
        return []
    if family in (socket.AF_INET, socket.AF_INET6):
        host = socket.inet_ntop(family, address[4:8] if family == socket.AF_INET else address[8:24])
        return [f"{host}:{int.from_bytes(address[2:4])}".encode()]
    return [address[2:].partition(b"\0")[0] or b"an abstract socket"]


def _write(memory: mmap.mmap, text: bytes) -> None:
    memory[:] = text[:_TEXT].ljust(_TEXT, b"\0")


def _read(memory: mmap.mmap) -> bytes:
    return memory[:].rstrip(b"\0")
