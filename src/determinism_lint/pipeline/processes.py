"""Work in other processes. What they learn of the files, this one learns too."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from determinism_lint.project.workspace import Lessons, Workspace

Item = TypeVar("Item")
Result = TypeVar("Result")

CAN_FORK = sys.platform == "linux"  # elsewhere it is missing, or unsafe with the system's libraries
MOST_PROCESSES = 4  # each holds its own copy of the helpers

_assignment: tuple[Callable[[Any], Any], Workspace]


def usable_cores() -> int:
    return min(MOST_PROCESSES, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)


@contextmanager
def spread(work: Callable[[Item], Result], items: Sequence[Item], workspace: Workspace) -> Iterator[Iterator[Result]]:
    """The results in order. `work` reads through `workspace`, and without `fork` it has to be picklable."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    def learned(results: Iterator[tuple[Result, Lessons]]) -> Iterator[Result]:
        for result, lessons in results:
            workspace.learn(lessons)
            yield result

    context = get_context("fork" if CAN_FORK else "spawn")
    pool = ProcessPoolExecutor(min(len(items), usable_cores()), context, _start, (work, workspace))
    try:
        yield learned(pool.map(_do, items, chunksize=1 + len(items) // 60))
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[Any], Any], workspace: Workspace) -> None:
    global _assignment
    _assignment = work, workspace
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    workspace.take_lessons()  # the parent has these


def _end_with_parent() -> None:
    """However the parent ends. A worker that lived on would hold its output open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do(item: object) -> tuple[Any, Lessons]:
    work, workspace = _assignment
    return work(item), workspace.take_lessons()
