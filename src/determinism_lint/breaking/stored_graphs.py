"""Gives the command graphs of the workflows in one revision's files, from the cache where they still hold."""

from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from determinism_lint.breaking.command_graph import CommandGraph, SourceRange
from determinism_lint.errors import ENDS_THE_WORK, own_fault
from determinism_lint.findings import Position
from determinism_lint.pipeline.job import Job
from determinism_lint.pipeline.triage import Triage, TriageResults
from determinism_lint.project.modules import Modules
from determinism_lint.project.store import Store
from determinism_lint.project.workspace import Answers, Workspace

if TYPE_CHECKING:
    from determinism_lint.breaking.reading import Reader

# The cache keeps the last commit, the working tree, and the tree at the last attempt to commit.
KEPT_VERSIONS = 3


class StoredGraph(Struct, array_like=True):
    """Holds an encoded command graph, which is decoded only if it is compared."""

    name: str
    place: SourceRange
    data: bytes

    def decoded(self) -> CommandGraph:
        return msgspec.msgpack.decode(self.data, type=CommandGraph)


class FileGraphs(Struct, array_like=True):
    """Holds the workflows that one file defines, and the answers about files that they rest on."""

    settings: str
    answers: Answers
    workflows: list[StoredGraph]
    error: tuple[str, Position] | None = None
    is_fault: bool = False
    """The error is the linter's own, so the answers are not all that the file rests on."""
    unreadable: list[str] = []
    """These other files are needed and do not parse. They may hide a workflow, or some of its handlers."""


def files_read(answers: Answers) -> list[str]:
    return [question[1:] for question in answers if question[0] == "c" and question.endswith(".py")]


class StoredGraphs:
    def __init__(self, job: Job, workspace: Workspace, store: Store) -> None:
        self._job, self.workspace = job, workspace
        self.modules = Modules(workspace, store)
        self._triage = Triage(job, workspace)

    def may_define_workflow(self, path: str, known: TriageResults) -> bool:
        """Looks the answer up in `known`, or works it out and adds it there."""
        if not self._triage.holds(path, known):
            if not self.workspace.is_file(path):
                return False
            known |= self._triage.verdicts([path])
        return known[path].may_define

    def of_file(self, path: str) -> FileGraphs:
        cache, identity = self._job.cache, self._job.settings_identity(path)
        versions = cache.read(f"command graphs {path}", list[FileGraphs]) or []
        for version in versions:
            if version.settings == identity and self.workspace.still_holds(version.answers):
                return version
        version = self._read(path, identity)
        if not version.is_fault:
            cache.write(f"command graphs {path}", [version, *versions[: KEPT_VERSIONS - 1]])
        return version

    def _read(self, path: str, identity: str) -> FileGraphs:
        with self.workspace.recording() as answers:
            version = FileGraphs(identity, answers, [])
            try:
                for graph in self._reader.command_graphs(path, self._job.settings[path]):
                    version.workflows.append(StoredGraph(graph.name, graph.place, msgspec.msgpack.encode(graph)))
                if error := self.modules.load(path).error:
                    version.error = error.reason, Position(error.row, error.column)
                others = [each for each in files_read(answers) if each != path]
                version.unreadable = [each for each in others if self.modules.load(each).error]
            except ENDS_THE_WORK:
                raise
            except BaseException as fault:
                del self._reader
                version.error, version.is_fault = (own_fault(fault), Position(1, 1)), True
        return version

    @cached_property
    def _reader(self) -> "Reader":
        # Most commits need no analysis, so its code is loaded late.
        from determinism_lint.breaking.reading import Reader

        return Reader(self.modules)
