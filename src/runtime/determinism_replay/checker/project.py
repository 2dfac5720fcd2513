"""Checks every workflow of many files. One that cannot be checked gets a report that says so."""

import ast
import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from determinism_replay.checker.check import SeveralWorkflows, check, history_files
from determinism_replay.checker.engines import started_by
from determinism_replay.checker.processes import ProcessPool
from determinism_replay.reporting.report import ReplayReport
from determinism_replay.syntax import identifiers, nodes_of
from determinism_runtime.errors import EngineError

_DECORATOR = re.compile(r"(.*\.)?(defn|define|run|entrypoint)")
_MENTION = re.compile(rb"@[\w.]*\b(defn|define|run|entrypoint)\b")


def may_define_workflow(path: str) -> bool:
    """Tells whether a file has a workflow's decorator. Other files are never imported: a script may act as it loads."""
    try:
        source = Path(path).read_bytes()
    except OSError:
        return True
    if not (_MENTION.search(source) and re.search(rb"workflow", source, re.IGNORECASE)):
        return False
    if not (nodes := nodes_of(path)):
        return True
    if not any("workflow" in name.lower() for name in identifiers(nodes)):
        return False
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    local = {inner for function in functions for inner in ast.walk(function)}
    decorated = [each for cls in classes if cls not in local for each in (cls, *cls.body)]
    decorators = [getattr(node, "func", node) for each in decorated for node in getattr(each, "decorator_list", ())]
    return any(_DECORATOR.fullmatch(ast.unparse(node)) for node in decorators)


def check_files(
    files: Sequence[str], histories: Sequence[str], on_progress: Callable[[int, int], None], **options: Any
) -> Iterator[ReplayReport]:
    """Yields the reports in the order of the files. `options` are those of `check`."""
    threads = ThreadPoolExecutor(os.cpu_count())
    try:
        with ProcessPool() as pool:
            options["pool"] = pool
            tasks: list[tuple[str, str | None, list[str]]] = [(path, None, []) for path in files]
            if histories:
                tasks = []
                yield from _match(files, histories, tasks, threads, options)
            for done, reports in enumerate(threads.map(lambda task: _check(options, *task), tasks), 1):
                yield from reports
                on_progress(done, len(tasks))
    finally:
        threads.shutdown(cancel_futures=True)


def _check(options: dict[str, Any], path: str, class_name: str | None, histories: list[str]) -> list[ReplayReport]:
    try:
        return [check(path, class_name, histories=histories, purpose="check among others", **options)]
    except (EngineError, OSError) as error:
        if isinstance(error, SeveralWorkflows) and class_name is None:
            return [report for name in error.classes for report in _check(options, path, name, histories)]
        return [ReplayReport.unchecked(class_name or "", path, error)]


def _match(
    files: Sequence[str],
    histories: Sequence[str],
    tasks: list[tuple[str, str | None, list[str]]],
    threads: ThreadPoolExecutor,
    options: dict[str, Any],
) -> Iterator[ReplayReport]:
    """Adds a task for each workflow that has histories, and reports the histories that fit none or several."""

    def classes_of(path: str) -> dict[str, str] | ReplayReport:
        try:
            return check(path, purpose="list", **options)
        except SeveralWorkflows as several:
            return several.classes
        except EngineError as error:
            return ReplayReport.unchecked("", path, error)

    by_workflow: dict[str, list[str]] = {}
    for name, data in history_files(histories).items():
        try:
            by_workflow.setdefault(started_by(name, data)[0], []).append(name)
        except EngineError as error:
            yield ReplayReport.unchecked("", name, error)
    listed = dict(zip(files, threads.map(classes_of, files), strict=True))
    loaded = {path: classes for path, classes in listed.items() if isinstance(classes, dict)}
    for workflow, names in by_workflow.items():
        places = [(path, cls) for path, classes in loaded.items() for cls, name in classes.items() if name == workflow]
        if len(places) == 1:
            tasks.append((*places[0], names))
            continue
        where = f"is defined in {' and '.join(path for path, _ in places)}: name one" if places else "was not found"
        yield ReplayReport.unchecked(workflow, names[0], EngineError(f"the workflow {workflow} {where}"))
    # A file that does not load matters only if it may hold a workflow that is wanted.
    if by_workflow.keys() - {name for classes in loaded.values() for name in classes.values()}:
        yield from (each for each in listed.values() if isinstance(each, ReplayReport))
