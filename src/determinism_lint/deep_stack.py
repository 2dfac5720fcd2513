"""Room for recursion. LibCST's parser and our own walks go as deep as the code that they read."""

import gc
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

STACK_BYTES = 255 * 2**20  # address space only; Windows refuses 256 MiB
RECURSION_LIMIT = 100_000


def call(function: Callable[[], Result]) -> Result:
    results: list[Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(_with_spare_frames(function))
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    limit, size = sys.getrecursionlimit(), threading.stack_size(STACK_BYTES)
    # Nearly all that such work allocates lives until it ends, so collecting on the way only costs time.
    collects = gc.isenabled()
    gc.disable()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        thread.start()
        threading.stack_size(size)
        thread.join()
    finally:
        if collects:
            gc.enable()
        # After Ctrl-C the thread is still deep, and a lower limit would make it fail noisily.
        if not thread.is_alive():
            sys.setrecursionlimit(limit)
    if errors:
        raise errors[0]
    return results[0]


def _with_spare_frames(function: Callable[[], Result]) -> Result:
    return function()


# CPython keeps frames in small chunks, and maps and unmaps one whenever calls cross an edge, which deep recursion does
# all the time. A frame of this size gets a chunk with as much room again behind it.
_with_spare_frames.__code__ = _with_spare_frames.__code__.replace(co_stacksize=2**20)
