"""Analyses files, in several processes where that pays."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from determinism_lint import deep_stack
from determinism_lint.pipeline import processes
from determinism_lint.pipeline.job import Job, Task
from determinism_lint.pipeline.one_file import Analyser
from determinism_lint.pipeline.outcome import Outcome
from determinism_lint.project.modules import Modules
from determinism_lint.project.store import News

# Below this much workflow source, starting the processes costs more than they save.
MIN_PARALLEL_BYTES = 60_000 if processes.CAN_FORK else 300_000

Result = tuple[str, Outcome, News]

_kept: list[Analyser] = []
"""That of a process that checks unsaved text again and again."""


def analyse_all(tasks: list[Task], job: Job, modules: Modules, parallel: bool) -> Iterator[tuple[str, Outcome]]:
    sizes = {path: len(modules.workspace.data(path)) for path, _, _ in tasks}
    running: AbstractContextManager[Iterator[Result]]
    if parallel and sum(sizes.values()) - max(sizes.values()) >= MIN_PARALLEL_BYTES:
        if processes.CAN_FORK:
            load_parser()
            modules.store.share_with_forks()
        largest_first = sorted(tasks, key=lambda task: -sizes[task[0]])
        running = processes.spread(partial(_analyse, Analyser(modules)), largest_first, modules.workspace)
    else:
        analyser = _warm_analyser(job, modules) if job.buffers and not job.reads_once else Analyser(modules)
        running = nullcontext(_analyse(analyser, task) for task in tasks)
    batches = []
    with running as results:
        for path, outcome, news in results:
            modules.workspace.confirm(outcome.answers)
            batches.append(news)
            yield path, outcome
    modules.store.save(batches)


def load_parser() -> None:
    """So that the processes which are forked start with it."""
    from determinism_lint.graph import lowering  # noqa: F401
    from determinism_lint.syntax import parsing  # noqa: F401


def _warm_analyser(job: Job, modules: Modules) -> Analyser:
    """The last one, with its solved helpers, for as long as it sees the files as this job does."""
    if _kept:
        earlier = _kept[0].modules.workspace
        unsaved = {f"c{path}": earlier.digest(path) for path in (*job.buffers, *earlier.buffers)}
        if job.workspace.still_holds(unsaved) and job.workspace.still_holds(earlier.asked):
            return _kept[0]
    _kept[:] = [Analyser(modules)]
    return _kept[0]


def _analyse(analyser: Analyser, task: Task) -> Result:
    return deep_stack.call(lambda: (task[0], analyser.analyse(*task), analyser.modules.store.take_news()))
