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
from determinism_lint.pipeline.job import Task
from determinism_lint.pipeline.one_file import Analyser
from determinism_lint.pipeline.outcome import Outcome
from determinism_lint.project.modules import Modules
from determinism_lint.project.store import News

# Below this much workflow source, starting the processes costs more than they save.
MIN_PARALLEL_BYTES = 60_000
MAX_WORKERS = 4  # each holds its own copy of the helpers

_inherited: list[Analyser] = []


def analyse_all(tasks: list[Task], modules: Modules, parallel: bool) -> Iterator[tuple[str, Outcome]]:
    sizes = {path: len(modules.workspace.data(path)) for path, _, _ in tasks}
    workers = min(len(tasks), MAX_WORKERS, len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1)
    if parallel and workers > 1 and sum(sizes.values()) - max(sizes.values()) >= MIN_PARALLEL_BYTES:
        results = _in_processes(sorted(tasks, key=lambda task: -sizes[task[0]]), modules, workers)
    else:
        analyser = Analyser(modules)
        results = (_analyse(task, analyser) for task in tasks)
    batches = []
    for path, outcome, news in results:
        # A worker read its files itself, and its offsets must fit the bytes that this process will edit.
        if not modules.workspace.still_holds(outcome.answers):
            raise FileChangedError(path)
        batches.append(news)
        yield path, outcome
    modules.store.save(batches)


def _in_processes(tasks: list[Task], modules: Modules, workers: int) -> Iterator[tuple[str, Outcome, News]]:
    """Forked, so that the workers start with the catalog and the files' bytes."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    load_catalog()
    pool = ProcessPoolExecutor(workers, get_context("fork"), _start_worker, (modules,))
    try:
        yield from pool.map(_analyse_in_worker, tasks, chunksize=1 + len(tasks) // 200)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(modules: Modules) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()
    gc.disable()
    _inherited.append(Analyser(modules))


def _end_with_parent() -> None:
    """However the parent ends. A worker that lived on would hold its output open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _analyse_in_worker(task: Task) -> tuple[str, Outcome, News]:
    gc.collect(0)  # before a task and not after it, so that no result waits for this
    return _analyse(task, _inherited[0])


def _analyse(task: Task, analyser: Analyser) -> tuple[str, Outcome, News]:
    path, settings, may_define_workflow = task

    def analyse() -> tuple[str, Outcome, News]:
        return path, analyser.analyse(path, settings, may_define_workflow), analyser.modules.store.take_news()

    return deep_stack.call(analyse)
