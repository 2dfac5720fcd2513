"""Analyses files, in several processes where that pays."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator

from determinism_lint import deep_stack
from determinism_lint.catalog import load_catalog
from determinism_lint.errors import FileChangedError
from determinism_lint.pipeline.job import Job, Task
from determinism_lint.pipeline.one_file import Analyser
from determinism_lint.pipeline.outcome import Outcome
from determinism_lint.project.modules import Modules
from determinism_lint.project.store import News, Store

CAN_FORK = sys.platform == "linux"  # elsewhere it is missing, or unsafe with the system's libraries
# Below this much workflow source, starting the processes costs more than they save.
MIN_PARALLEL_BYTES = 60_000 if CAN_FORK else 300_000
MAX_WORKERS = 4  # each holds its own copy of the helpers

Result = tuple[str, Outcome, News]

_kept: list[Analyser] = []
"""That of a worker, or of a process that checks unsaved text again and again."""


def analyse_all(tasks: list[Task], job: Job, modules: Modules, parallel: bool) -> Iterator[tuple[str, Outcome]]:
    sizes = {path: len(modules.workspace.data(path)) for path, _, _ in tasks}
    workers = min(
        len(tasks), MAX_WORKERS, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    )
    if parallel and workers > 1 and sum(sizes.values()) - max(sizes.values()) >= MIN_PARALLEL_BYTES:
        results = _in_processes(sorted(tasks, key=lambda task: -sizes[task[0]]), job, modules, workers)
    else:
        analyser = _warm_analyser(job, modules) if job.buffers and not job.reads_once else Analyser(modules)
        results = (_analyse(task, analyser) for task in tasks)
    batches = []
    for path, outcome, news in results:
        # A worker read its files itself, and its offsets must fit the bytes that this process will edit.
        if not modules.workspace.still_holds(outcome.answers):
            raise FileChangedError(path)
        batches.append(news)
        yield path, outcome
    modules.store.save(batches)


def _warm_analyser(job: Job, modules: Modules) -> Analyser:
    """The last one, with its solved helpers, for as long as it sees the files as this job does."""
    if _kept:
        earlier = _kept[0].modules.workspace
        unsaved = {f"c{path}": earlier.digest(path) for path in (*job.buffers, *earlier.buffers)}
        if job.workspace.still_holds(unsaved) and job.workspace.still_holds(earlier.asked):
            return _kept[0]
    _kept[:] = [Analyser(modules)]
    return _kept[0]


def _in_processes(tasks: list[Task], job: Job, modules: Modules, workers: int) -> Iterator[Result]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    if CAN_FORK:  # so that the workers start with the parser, the catalog and the files' bytes
        from determinism_lint.syntax import parsing  # noqa: F401

        load_catalog()
    else:
        modules = Modules(job.workspace.unread(), Store(job.syntax_cache))
    pool = ProcessPoolExecutor(workers, get_context("fork" if CAN_FORK else "spawn"), _start_worker, (modules,))
    try:
        yield from pool.map(_analyse_in_worker, tasks, chunksize=1 + len(tasks) // 60)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(modules: Modules) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()
    gc.disable()
    _kept[:] = [Analyser(modules)]


def _end_with_parent() -> None:
    """However the parent ends. A worker that lived on would hold its output open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _analyse_in_worker(task: Task) -> Result:
    gc.collect(0)  # before a task and not after it, so that no result waits for this
    return _analyse(task, _kept[0])


def _analyse(task: Task, analyser: Analyser) -> Result:
    return deep_stack.call(lambda: (task[0], analyser.analyse(*task), analyser.modules.store.take_news()))
