"""Analyses files, in several processes where that pays."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import groupby

from determinism_lint import deep_stack
from determinism_lint.pipeline import processes
from determinism_lint.pipeline.job import Task
from determinism_lint.pipeline.merging import Portions, merged
from determinism_lint.pipeline.one_file import Analyser
from determinism_lint.pipeline.outcome import Outcome
from determinism_lint.project.modules import Modules
from determinism_lint.project.store import News
from determinism_lint.project.workspace import Workspace
from determinism_lint.resolve.workflows import ALL

# Below this much workflow source, starting the processes costs more than they save.
MIN_PARALLEL_BYTES = 60_000 if processes.CAN_FORK else 300_000

_WORKFLOW = re.compile(rb"\n@[\w.]*workflow\.def")

Share = tuple[Task, slice]
Result = tuple[str, Portions, News]


def analyse_all(tasks: list[Task], analyser: Analyser, parallel: bool) -> Iterator[tuple[str, Outcome]]:
    modules, analyse = analyser.modules, partial(_analyse, analyser)
    shares = _shares(tasks, modules.workspace) if parallel else []
    running: AbstractContextManager[Iterator[Result]] = nullcontext(analyse((task, ALL)) for task in tasks)
    if shares:
        if processes.CAN_FORK:
            load_parser()
            modules.store.share_with_forks()
        else:  # what has been solved cannot be pickled
            analyse = partial(_analyse, Analyser(Modules(modules.workspace, modules.store)))
        running = processes.spread(analyse, shares, modules.workspace)
    batches = []
    with running as results:
        for path, own in groupby(results, key=lambda result: result[0]):
            done = list(own)
            batches += [news for _, _, news in done]
            yield path, merged([each for _, portions, _ in done for each in portions])
    modules.store.save(batches)


def _shares(tasks: list[Task], workspace: Workspace) -> list[Share]:
    """The largest first, and none where one process would do most of the work."""
    sizes = {task: len(workspace.data(task[0])) for task in tasks}
    total, cores = sum(sizes.values()), processes.usable_cores()
    shares, largest = [], 0
    for task in sorted(tasks, key=lambda task: -sizes[task]):
        workflows = _WORKFLOW.findall(workspace.data(task[0])) if sizes[task] * cores * 2 > total else ()
        parts = min(len(workflows), cores * 2) or 1
        shares += [(task, slice(at, None, parts)) for at in range(parts)]
        largest = max(largest, sizes[task] // parts)
    return shares if total - largest >= MIN_PARALLEL_BYTES else []


def load_parser() -> None:
    """So that the processes which are forked start with it."""
    from determinism_lint.graph import lowering  # noqa: F401
    from determinism_lint.syntax import parsing  # noqa: F401


def _analyse(analyser: Analyser, share: Share) -> Result:
    task, part = share
    return deep_stack.call(lambda: (task[0], analyser.analyse(*task, part), analyser.modules.store.take_news()))
