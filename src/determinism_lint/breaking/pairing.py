"""Pairs the workflows of two revisions, compares those that changed, and makes a report of it."""

import os
from collections.abc import Collection, Iterator, Mapping

from determinism_lint import deep_stack
from determinism_lint.breaking.breakages import Breakage
from determinism_lint.breaking.command_graph import CommandGraph, SourceRange
from determinism_lint.breaking.findings import Findings, error_in, stand_in, undecided
from determinism_lint.breaking.revisions.choosing import Revisions
from determinism_lint.breaking.revisions.edited_code import EditedLines, edits_between, new_imports
from determinism_lint.breaking.revisions.overlay import MARKER, Overlay, ancestors
from determinism_lint.breaking.stored_graphs import FileGraphs, StoredGraph, StoredGraphs, files_read
from determinism_lint.breaking.wording import UNDECIDED
from determinism_lint.errors import FileChangedError
from determinism_lint.findings import Change, Report, Rewrite
from determinism_lint.fixes.edits import apply
from determinism_lint.pipeline.job import Job
from determinism_lint.pipeline.triage import TriageResults
from determinism_lint.project.cache import Cache
from determinism_lint.project.discovery import is_excluded, is_test
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.project.store import Store
from determinism_lint.project.workspace import Workspace

_Pair = tuple[StoredGraph, StoredGraph | None]
"""A pair holds a workflow's old and new revision. The new one is None if the workflow is gone."""


def compare_revisions(
    files: Collection[str],
    revisions: Revisions,
    finder: SettingsFinder,
    *,
    use_cache: bool,
    buffers: Mapping[str, str] | None = None,
) -> Report:
    # A workflow may have moved to or from any file that changed.
    changed = [path for each in revisions if each for path in each.files if path.endswith(".py")]
    others = [path for path in changed if not is_excluded(path, finder.for_path(path))]
    paths = revisions.old.distinct([*files, *others])

    def run(reads_once: bool) -> Report:
        job = Job(paths, finder, buffers or {}, use_cache, reads_once)
        return deep_stack.call(_Comparer(job, revisions, set(files).intersection(paths)).run)

    try:
        return run(reads_once=False)
    except FileChangedError:
        return run(reads_once=True)


def gate_edits(
    files: Collection[str], revisions: Revisions, finder: SettingsFinder, writable: Collection[str], *, use_cache: bool
) -> Rewrite:
    """Applies the fixes in memory, one by one, and keeps each that leaves fewer findings."""
    disk, changes, tried = Workspace({}, {}, Cache(None)), dict[str, Change](), set()
    report = compare_revisions(files, revisions, finder, use_cache=use_cache)
    while finding := next(
        (each for each in report.findings if each.fix and each.fix.path in writable and each.fix not in tried), None
    ):
        assert finding.fix
        tried.add(finding.fix)
        path = finding.fix.path
        earlier = changes.get(path) or Change(path, disk.text(path), disk.text(path), ())
        change = Change(path, earlier.before, apply(earlier.after, list(finding.fix.edits)), (*earlier.fixed, finding))
        buffers = {each.path: each.after for each in (changes | {path: change}).values()}
        after = compare_revisions(files, revisions, finder, use_cache=use_cache, buffers=buffers)
        if _decided(after) < _decided(report) and all(
            each.code != "DET901" or each in report.findings for each in after.findings
        ):
            changes[path], report = change, after
    return Rewrite(tuple(changes.values()), report)


def _decided(report: Report) -> int:
    """Counts all findings but DET508, which may only show once another finding of its workflow is fixed."""
    return sum(each.code != UNDECIDED for each in report.findings)


class _Comparer:
    def __init__(self, job: Job, revisions: Revisions, wanted: set[str]) -> None:
        self._job, self._revision, self._wanted = job, revisions.old, wanted
        self._store = Store(job.syntax_cache)
        current = Overlay(revisions.new, job.workspace, job.cache) if revisions.new else job.workspace
        self._new = StoredGraphs(job, current, self._store)
        self._old = StoredGraphs(job, Overlay(revisions.old, job.workspace, job.cache), self._store)
        self._modules = self._old.modules, self._new.modules
        self._findings = Findings(job, self._old, self._new)
        self._unreadable: list[str] = []
        """These changed files no longer parse, so their workflows are unknown."""
        self._read: set[str] = set()
        """These are the files that the workflows rest on."""
        self._count = 0
        """This counts the workflows of the new revision in the wanted files."""

    def run(self) -> Report:
        before, after, unchanged = self._workflows()
        pairs = list(_paired(before, after))
        added = [each for each in after if not any(each is new for _, new in pairs)]
        for old, new in (*pairs, *self._copies(added, [*before, *unchanged])):
            if old.place.path in self._wanted or (new and new.place.path in self._wanted):
                self._compare(old, new)
        self._store.save([self._store.take_news()], self._job.workspace)
        self._job.save()
        unknown = [path for path in sorted(self._read) if not self._revision.knows(path)]
        warnings = [
            f"{os.path.relpath(path)} is no part of {self._revision.name}, and is taken as unchanged"
            for path in unknown
        ]
        return Report(self._findings.in_order(), self._count, len(self._wanted), warnings=tuple(warnings))

    def _workflows(self) -> tuple[list[StoredGraph], list[StoredGraph], list[StoredGraph]]:
        """Returns the old and the new workflows whose files or helpers differ, and then the unchanged workflows."""
        job = self._job
        before: list[StoredGraph] = []
        after: list[StoredGraph] = []
        unchanged: list[StoredGraph] = []
        stored = job.cache.read("triage", TriageResults) or {}
        known = dict(stored)
        # The workflows of tests have no open runs.
        paths = [path for path in job.files if not is_test(path, job.settings[path].root)]
        definers = {path for path in paths if self._new.may_define_workflow(path, known)}
        if known != stored:
            job.cache.write("triage", known)
        for path in paths:
            new = self._new.of_file(path) if path in definers else None
            if new and path in self._wanted:
                self._count += len(new.workflows)
                self._check_known(path, new)
            if new and not new.is_fault and self._old.workspace.still_holds(new.answers):
                unchanged += new.workflows
                continue
            if new and self._is_readable(path, new):
                after += new.workflows
            else:
                new = None
            if self._old.may_define_workflow(path, known):
                old = self._old.of_file(path)
                if self._was_readable(path, old, new):
                    before += old.workflows
        return before, after, unchanged

    def _copies(self, added: list[StoredGraph], earlier: list[StoredGraph]) -> Iterator[_Pair]:
        """Pairs each added workflow with the one that had its name, since a worker may now register either class.

        A project that already had several workflows of one name keeps them apart in some other way.
        """
        for new in added:
            namesakes = [each for each in earlier if each.name == new.name]
            namesakes = [each for each in namesakes if self._project_of(each) == self._project_of(new)]
            if len(namesakes) == 1:
                yield namesakes[0], new

    def _project_of(self, workflow: StoredGraph) -> str:
        folders = ancestors(workflow.place.path)
        return next((each for each in folders if self._new.workspace.is_file(os.path.join(each, MARKER))), "")

    def _check_known(self, path: str, new: FileGraphs) -> None:
        """Reports a file that the old revision cannot have, since its workflows would be compared with themselves."""
        if self._revision.knows(path):
            self._read.update(each for each in files_read(new.answers) if "site-packages" not in each.split(os.sep))
            return
        reason = f"{self._revision.name} has no text of this file, which git ignores or which lies outside the project"
        for graph in [each.decoded() for each in new.workflows]:
            if not graph.is_pinned:
                self._findings.add_doubt(undecided(reason), [[graph.place]], graph)

    def _is_readable(self, path: str, new: FileGraphs) -> bool:
        broken = [path] if new.error else list(filter(self._is_changed, new.unreadable))
        self._unreadable += broken
        if broken and path in self._wanted:
            self._findings.add_unreadable(broken[0], path, new.error)
        return not broken

    def _was_readable(self, path: str, old: FileGraphs, new: FileGraphs | None) -> bool:
        broken = path if old.error else next(filter(self._is_changed, old.unreadable), None)
        if broken and path in self._wanted and path not in self._unreadable:
            error, at = old.error or error_in(self._old, broken)
            reason = f"{os.path.basename(broken)} cannot be read at {self._revision.name} (line {at.row}: {error})"
            graphs = [each.decoded() for each in new.workflows] if new else []
            for graph in graphs or [stand_in(path)]:
                self._findings.add_doubt(undecided(reason), [[self._findings.lines.first_edit(broken)]], graph)
        return not broken

    def _is_changed(self, path: str) -> bool:
        return self._old.workspace.digest(path) != self._new.workspace.digest(path)

    def _compare(self, before: StoredGraph, after: StoredGraph | None) -> None:
        old = before.decoded()
        if old.is_pinned:
            return
        if after is None:
            self._report_loss(old)
            return
        new = after.decoded()
        verdicts = []
        if before.data != after.data and old.handlers and new.handlers:
            # Most commits touch no workflow, so this code is loaded late.
            from determinism_lint.breaking.compare import compare

            verdicts = list(compare(old, new))
        doubts = [each for each in verdicts if each.kind == "undecided"]
        breakages = [(each, self._findings.place_of(each, new)) for each in verdicts if each.kind != "undecided"]
        reported = [self._findings.add(each, place, old, new) for each, place in breakages]
        # Most doubts only echo a finding. They show once it is mended or silenced.
        if not any(reported):
            self._report_doubts(doubts, [place for _, place in breakages], old, new)

    def _report_doubts(
        self, doubts: list[Breakage], silenced: list[SourceRange], old: CommandGraph, new: CommandGraph
    ) -> None:
        findings, overlap = self._findings, self._findings.lines.overlap
        if obstacle := new.obstacle or old.obstacle:
            when = "" if new.obstacle else f" at {self._revision.name}"
            doubts = [*doubts, undecided(f"`{new.name}`{when} {obstacle}")]
        else:
            self._report_unfollowed_edits(old, new)
        edits = self._edits(old, new) if doubts else []
        if edits and new.unreadable:
            findings.add_unreadable(new.unreadable, new.place.path)
            return
        for doubt in doubts:
            place = findings.place_of(doubt, new)
            if not any(overlap(place, each) for edit in edits for each in edit):
                findings.add_doubt(doubt, _nearest_first(edits, place), new)
            elif not any(overlap(place, each) for each in silenced):
                findings.add_doubt(doubt, [[place]], new)

    def _report_unfollowed_edits(self, old: CommandGraph, new: CommandGraph) -> None:
        """Reports the edits of code that decides commands and that symbolic execution has left out."""
        edits = edits_between(old.unseen, new.unseen, self._modules)
        self._findings.add_doubt(undecided("this code decides commands, and is too large to follow"), edits, new)
        for name in sorted(old.opaque_globals.keys() & new.opaque_globals.keys()):
            edits = edits_between(old.opaque_globals[name], new.opaque_globals[name], self._modules, new.place)
            doubt = undecided(f"`{name}` decides commands, and the code that gives it its value has changed")
            self._findings.add_doubt(doubt, edits, new)

    def _edits(self, old: CommandGraph, new: CommandGraph) -> list[EditedLines]:
        edits = edits_between(old.reached, new.reached, self._modules, new.place)
        if not edits and old.libraries != new.libraries:
            # No statement that runs is edited, so an import has come to mean something else.
            return new_imports(new.reached, self._modules) or [[new.place]]
        return edits

    def _report_loss(self, old: CommandGraph) -> None:
        if old.place.path in self._findings.unchecked:
            return
        loss = Breakage("lost workflow", "", "", old.place, subject=old.name)
        if self._unreadable:
            reason = f"{os.path.relpath(self._unreadable[0])} cannot be read"
            loss = Breakage("perhaps lost", old.name, "", old.place, subject=reason)
        self._findings.add(loss, self._findings.place_of(loss, None), old, None)


def _nearest_first(edits: list[EditedLines], place: SourceRange) -> list[EditedLines]:
    return sorted(edits, key=lambda edit: (edit[0].path != place.path, abs(edit[0].start - place.start)))


def _paired(before: list[StoredGraph], after: list[StoredGraph]) -> Iterator[_Pair]:
    """Pairs workflows by name. Where several have one name, those that stayed in their file come first."""
    named: dict[str, list[StoredGraph]] = {}
    for each in after:
        named.setdefault(each.name, []).append(each)
    moved = []
    for old in before:
        if new := next((each for each in named.get(old.name, ()) if each.place.path == old.place.path), None):
            named[old.name].remove(new)
            yield old, new
        else:
            moved.append(old)
    for old in moved:
        namesakes = named.get(old.name, [])
        namesakes.sort(key=lambda each: os.path.basename(each.place.path) != os.path.basename(old.place.path))
        yield old, namesakes.pop(0) if namesakes else None
