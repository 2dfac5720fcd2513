"""Sets the clocks that the user's imports and workflow code see. Activities and libraries see the real ones."""

import sys
import time
from collections.abc import Callable

from determinism_replay.containment.guard import Guard

# time_machine imports pytest if it can, which would double the start-up time of every worker.
sys.modules["pytest"] = None  # type: ignore[assignment]
import time_machine  # noqa: E402

del sys.modules["pytest"]

# Each read moves the clock on, so that elapsed time is never zero, and yet the same in the same world.
_TICK_NS = 1_000_000
_BOOT_NS = 1_000_000_000 * 10**9


class Clock:
    """The clock keeps pace with workflow time, as in a live run. Once shifted it hardly moves, as in a replay."""

    def __init__(self, guard: Guard, workflow_time: Callable[[], float | None], start: float, shift_hours: int) -> None:
        self._guard = guard
        self._workflow_time = (lambda: None) if shift_hours else workflow_time
        self.now_ns = round((start + shift_hours * 3600) * 1000) * 1_000_000

    def install(self) -> None:
        traveller = time_machine.travel(0).start()
        traveller.time_ns = self._reader(time_machine.escape_hatch.time.time_ns)  # type: ignore[method-assign]
        # The rest are the clocks that time_machine leaves alone.
        asctime = time.asctime
        time.asctime = lambda moment=None: asctime(moment or time.localtime())
        time.ctime = lambda seconds=None: asctime(time.localtime(seconds))
        for name in ("monotonic", "perf_counter"):
            read_ns = self._reader(getattr(time, f"{name}_ns"), _BOOT_NS)
            setattr(time, f"{name}_ns", staticmethod(read_ns))
            setattr(time, name, staticmethod(lambda read_ns=read_ns: read_ns() / 1e9))

    def _reader(self, real: Callable[[], int], origin_ns: int = 0) -> Callable[[], int]:
        def read_ns() -> int:
            caller = self._guard.caller()
            if caller is None or caller.library:
                return real()
            self._guard.note_read("clock", caller)
            self.now_ns = max(self.now_ns, round((self._workflow_time() or 0) * 1000) * 1_000_000) + _TICK_NS
            return self.now_ns - origin_ns

        return read_ns
