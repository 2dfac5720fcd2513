"""Analyses files, in several processes where that pays."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from determinism_lint import deep_stack
from determinism_lint.ir.read_set import ReadSet
from determinism_lint.pipeline import processes
from determinism_lint.pipeline.job import FileTask, Progress
from determinism_lint.pipeline.merging import Portions, merged, united
from determinism_lint.pipeline.one_file import Analyser
from determinism_lint.pipeline.outcome import Outcome
from determinism_lint.project.modules import Modules
from determinism_lint.project.store import News
from determinism_lint.project.workspace import Workspace
from determinism_lint.resolve.entries.workflows import ALL

# Below this much workflow source, starting the processes costs more than they save.
MIN_PARALLEL_BYTES = 60_000 if processes.CAN_FORK else 300_000

_WORKFLOW = re.compile(rb"\n@[\w.]*workflow\.def")

Share = tuple[FileTask, slice]


class Result(NamedTuple):
    path: str
    portions: Portions
    news: News
    read_set: dict[str, ReadSet]
    """These are the read sets of the process, which all its results share."""


def analyse_all(
    tasks: list[FileTask], analyser: Analyser, parallel: bool, on_progress: Progress | None
) -> tuple[dict[str, Outcome], dict[str, ReadSet]]:
    modules = analyser.modules
    # The largest file comes first, so that the others fill the processes evenly and reuse its memory.
    tasks = sorted(tasks, key=lambda task: -len(modules.workspace.data(task[0])))
    if parallel and (shares := _shares(tasks, modules.workspace)):
        if processes.CAN_FORK:
            _load_parser()
        else:  # The analyser's results so far cannot be pickled.
            analyser = Analyser(Modules(modules.workspace, modules.store))
        results = processes.spread(partial(_analyse, analyser), shares, modules.workspace, on_progress)
    else:
        results = deep_stack.call(lambda: list(_one_by_one(tasks, analyser, on_progress)))
    modules.store.save([each.news for each in results], modules.workspace)
    by_path = groupby(results, key=lambda each: each.path)
    outcomes = {path: merged([portion for each in own for portion in each.portions]) for path, own in by_path}
    return outcomes, united(list({id(each.read_set): each.read_set for each in results}.values()))


def _one_by_one(tasks: list[FileTask], analyser: Analyser, on_progress: Progress | None) -> Iterator[Result]:
    for done, task in enumerate(tasks, 1):
        yield _analyse(analyser, (task, ALL))
        if on_progress:
            on_progress(done, len(tasks))


def _shares(tasks: list[FileTask], workspace: Workspace) -> list[Share]:
    """Splits the work between processes. It returns no shares where one process would do most of the work."""
    sizes = {task: len(workspace.data(task[0])) for task in tasks}
    total = sum(sizes.values())
    cores = processes.usable_cores()
    shares = []
    largest = 0
    for task in tasks:
        workflows = _WORKFLOW.findall(workspace.data(task[0])) if sizes[task] * cores * 2 > total else ()
        parts = min(len(workflows), cores * 2) or 1
        shares += [(task, slice(at, None, parts)) for at in range(parts)]
        largest = max(largest, sizes[task] // parts)
    return shares if total - largest >= MIN_PARALLEL_BYTES else []


def _load_parser() -> None:
    """Imports the parser, so that the processes which are forked start with it."""
    from determinism_lint.ir import lowering  # noqa: F401
    from determinism_lint.syntax import parsing  # noqa: F401


def _analyse(analyser: Analyser, share: Share) -> Result:
    (path, settings, may_define), part = share
    read_set = analyser.context_cache(settings).project.read_set
    return Result(
        path, analyser.analyse(path, settings, may_define, part), analyser.modules.store.take_news(), read_set
    )
