"""Keeps a signal from ending the process in the middle of a write."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]


@contextmanager
def postponed() -> Iterator[list[int]]:
    """Yields the signals that have arrived so far. They take effect when the block ends."""
    arrived: list[int] = []
    may_handle = threading.current_thread() is threading.main_thread()
    earlier = {
        number: signal.signal(number, lambda number, _: arrived.append(number))
        for number in _ENDING
        if may_handle and signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield arrived
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        for number in arrived:
            signal.raise_signal(number)
