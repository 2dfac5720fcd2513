"""Work that this process shares with others. What they learn of the files, it learns too."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from determinism_lint import deep_stack
from determinism_lint.pipeline.job import Progress
from determinism_lint.project.workspace import Workspace

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.queues import SimpleQueue

Item = TypeVar("Item")
Result = TypeVar("Result")

CAN_FORK = sys.platform == "linux"  # elsewhere it is missing, or unsafe with the system's libraries
MOST_PROCESSES = 4  # each holds its own copy of the helpers


def usable_cores() -> int:
    return min(MOST_PROCESSES, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)


def spread(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    workspace: Workspace,
    on_progress: Progress | None = None,
    meanwhile: Callable[[Callable[[], bool]], None] | None = None,
) -> list[Result]:
    """`work` reads through `workspace`, and without `fork` it has to be picklable.

    `meanwhile` runs here, first, and can ask whether the others are done.
    """
    from multiprocessing import get_context

    context: Any = get_context("fork" if CAN_FORK else "spawn")
    crew, helpers = _Crew(work, items, workspace, context.SimpleQueue()), {}
    try:
        for _ in range(min(len(items) - (meanwhile is None), usable_cores() - 1)):
            receiver, sender = context.Pipe(duplex=False)
            with sender:
                (helper := context.Process(target=crew.help, args=(sender,), daemon=True)).start()
            helpers[helper] = receiver
        if meanwhile:
            deep_stack.call(lambda: meanwhile(lambda: all(receiver.poll() for receiver in helpers.values())))
        results = crew.take_turns(on_progress)
        for receiver in helpers.values():
            if isinstance(answer := receiver.recv(), BaseException):
                raise answer
            workspace.learn(answer[1])
            results |= answer[0]
        return [results[at] for at in range(len(items))]
    finally:
        for helper, receiver in helpers.items():
            helper.kill()
            receiver.close()


class _Crew(Generic[Item, Result]):
    def __init__(
        self, work: Callable[[Item], Result], items: Sequence[Item], workspace: Workspace, turn: "SimpleQueue[int]"
    ) -> None:
        self._work, self._items, self._workspace, self._turn = work, items, workspace, turn
        turn.put(0)  # it always holds the number of the next item

    def take_turns(self, on_progress: Progress | None = None) -> dict[int, Result]:
        def take() -> dict[int, Result]:
            results: dict[int, Result] = {}
            while True:
                self._turn.put((at := self._turn.get()) + 1)
                if at >= len(self._items):
                    return results
                results[at] = self._work(self._items[at])
                if on_progress:
                    on_progress(at + 1, len(self._items))

        return deep_stack.call(take)

    def help(self, sender: "Connection") -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its helpers
        threading.Thread(target=_end_with_parent, daemon=True).start()
        gc.disable()
        self._workspace.take_lessons()  # the parent has these
        try:
            sender.send((self.take_turns(), self._workspace.take_lessons()))
        except BaseException as error:
            sender.send(error)


def _end_with_parent() -> None:
    """However the parent ends. A helper that lived on would hold its output open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
