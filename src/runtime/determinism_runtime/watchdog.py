"""Interrupts code that runs too long in real time. It needs a POSIX main thread, and does nothing elsewhere."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from determinism_runtime.sources import first_users, outward

#: A process of its own sets this, to be ended with SIGPROF when code swallows the interruption or is stuck in C.
may_kill_process = False
_GRACE_SECONDS = 3


class Interrupted(BaseException):
    """This is no `Exception`, so that `except Exception` in a loop lets it through."""


@contextmanager
def limit(seconds: float, on_expiry: Callable[[str | None], None] = lambda place: None) -> Iterator[None]:
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def expire(number: int, frame: FrameType | None) -> None:
        on_expiry(first_users(outward(frame)))
        raise Interrupted(f"still running after {seconds:g} s")

    outer_handler = signal.signal(signal.SIGALRM, expire)
    outer_timer = signal.setitimer(signal.ITIMER_REAL, seconds, 0.5)
    if may_kill_process:
        signal.setitimer(signal.ITIMER_PROF, seconds + _GRACE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *outer_timer)
        signal.signal(signal.SIGALRM, outer_handler)
        if may_kill_process:
            signal.setitimer(signal.ITIMER_PROF, 0)
