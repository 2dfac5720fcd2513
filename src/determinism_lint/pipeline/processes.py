"""Shares work with helper processes, and takes over what they have learned about the files.

A helper only saves time. If one cannot start, fails or is killed, this process does its part.
"""

import gc
import mmap
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from determinism_lint import deep_stack
from determinism_lint.pipeline.job import Progress
from determinism_lint.project.workspace import Workspace

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

Item = TypeVar("Item")
Result = TypeVar("Result")

CAN_FORK = sys.platform == "linux"  # Elsewhere it is missing, or unsafe with the system's libraries.
MOST_PROCESSES = 4  # Each holds its own copy of the analysed code.


def usable_cores() -> int:
    return min(MOST_PROCESSES, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)


def spread(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    workspace: Workspace,
    on_progress: Progress | None = None,
) -> list[Result]:
    """Returns each item's result. `work` reads through `workspace`, and without `fork` it has to be picklable."""
    from multiprocessing import get_context

    context: Any = get_context("fork" if CAN_FORK else "spawn")
    # On Linux, `RawArray` needs /dev/shm, which some containers lack.
    claims = mmap.mmap(-1, len(items)) if CAN_FORK else context.RawArray("b", len(items))
    queue = _WorkQueue(work, items, workspace, claims)
    helpers: dict[BaseProcess, Connection] = {}
    try:
        with suppress(OSError):
            for _ in range(min(len(items), usable_cores()) - 1):
                receiver, sender = context.Pipe(duplex=False)
                with sender:
                    helper = context.Process(target=queue.help, args=(sender,), daemon=True)
                    helper.start()
                helpers[helper] = receiver
        results = deep_stack.call(lambda: queue.take_turns(on_progress))
        for receiver in helpers.values():
            with suppress(EOFError, OSError):
                theirs, lessons = receiver.recv()
                workspace.learn(lessons)
                results |= theirs
        return deep_stack.call(lambda: [results[at] if at in results else work(item) for at, item in enumerate(items)])
    finally:
        for helper, receiver in helpers.items():
            helper.kill()
            receiver.close()


class _WorkQueue(Generic[Item, Result]):
    """Each process takes the next item that none has claimed.

    There is no lock, since a killed process would keep it. Two that claim one item at once both do it, to no harm.
    """

    def __init__(self, work: Callable[[Item], Result], items: Sequence[Item], workspace: Workspace, claims: Any):
        self._work = work
        self._items = items
        self._workspace = workspace
        self._claims = claims

    def take_turns(self, on_progress: Progress | None = None) -> dict[int, Result]:
        results: dict[int, Result] = {}
        for at, item in enumerate(self._items):
            if not self._claims[at]:
                self._claims[at] = 1
                results[at] = self._work(item)
                if on_progress:
                    on_progress(at + 1, len(self._items))
        return results

    def help(self, sender: "Connection") -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its helpers.
        gc.disable()
        self._workspace.take_lessons()  # The parent has these.
        with suppress(Exception):  # The parent does this work again, and reports the error if it recurs.
            threading.Thread(target=_end_with_parent, daemon=True).start()
            sender.send((deep_stack.call(self.take_turns), self._workspace.take_lessons()))


def _end_with_parent() -> None:
    """Ends this helper however its parent ends. One that lived on would hold the parent's output open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
