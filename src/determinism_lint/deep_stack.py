"""Gives room for recursion. LibCST's parser and our own walks go as deep as the code that they read."""

import gc
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

# LibCST needs under 20 MiB at the bounds in `syntax/limits.py`. More would not fit under a tight `ulimit -v`.
STACK_BYTES = 32 * 2**20
RECURSION_LIMIT = 100_000


def call(function: Callable[[], Result]) -> Result:
    """Runs the function in a thread with a large stack, and waits for it.

    The recursion limit and the garbage collector belong to the whole process, so they are changed only until it ends.
    """
    results: list[Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(function())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    limit, collects = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    # Nearly all that such work allocates lives until it ends, so collecting on the way only costs time.
    gc.disable()
    try:
        _start_with_large_stack(thread)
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


def _start_with_large_stack(thread: threading.Thread) -> None:
    usual_size = threading.stack_size(STACK_BYTES)
    try:
        thread.start()
    except RuntimeError as error:
        raise MemoryError(f"no thread with a stack of {STACK_BYTES >> 20} MiB could be started") from error
    finally:
        threading.stack_size(usual_size)
