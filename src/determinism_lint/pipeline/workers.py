"""Analyses files, in several processes where that pays."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from determinism_lint import deep_stack
from determinism_lint.pipeline import processes
from determinism_lint.pipeline.job import Task
from determinism_lint.pipeline.one_file import Analyser
from determinism_lint.pipeline.outcome import Outcome
from determinism_lint.project.store import News

# Below this much workflow source, starting the processes costs more than they save.
MIN_PARALLEL_BYTES = 60_000 if processes.CAN_FORK else 300_000

Result = tuple[str, Outcome, News]


def analyse_all(tasks: list[Task], analyser: Analyser, parallel: bool) -> Iterator[tuple[str, Outcome]]:
    modules, analyse = analyser.modules, partial(_analyse, analyser)
    sizes = {path: len(modules.workspace.data(path)) for path, _, _ in tasks}
    running: AbstractContextManager[Iterator[Result]] = nullcontext(map(analyse, tasks))
    if parallel and sum(sizes.values()) - max(sizes.values()) >= MIN_PARALLEL_BYTES:
        if processes.CAN_FORK:
            load_parser()
            modules.store.share_with_forks()
        running = processes.spread(analyse, sorted(tasks, key=lambda task: -sizes[task[0]]), modules.workspace)
    batches = []
    with running as results:
        for path, outcome, news in results:
            batches.append(news)
            yield path, outcome
    modules.store.save(batches)


def load_parser() -> None:
    """So that the processes which are forked start with it."""
    from determinism_lint.graph import lowering  # noqa: F401
    from determinism_lint.syntax import parsing  # noqa: F401


def _analyse(analyser: Analyser, task: Task) -> Result:
    return deep_stack.call(lambda: (task[0], analyser.analyse(*task), analyser.modules.store.take_news()))
