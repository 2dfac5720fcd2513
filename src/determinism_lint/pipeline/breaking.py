"""Pairs the workflows of two revisions, compares those that changed, and makes a report of it."""

import os
from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct

from determinism_lint import deep_stack
from determinism_lint.commands.breakages import Breakage, Doubt
from determinism_lint.commands.model import Outline, Place
from determinism_lint.commands.revisions import Earlier, Revision
from determinism_lint.errors import FileChangedError
from determinism_lint.findings import Change, Finding, Position, Report, Rewrite, Step
from determinism_lint.fixes.edits import apply
from determinism_lint.pipeline.changed_lines import ChangedLines
from determinism_lint.pipeline.job import Job
from determinism_lint.pipeline.outlines import Outlines, Stored, Version
from determinism_lint.pipeline.triage import Verdicts
from determinism_lint.project.cache import Cache
from determinism_lint.project.discovery import is_excluded, is_test
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.project.store import Store
from determinism_lint.project.workspace import Workspace
from determinism_lint.rules.breaking import GATED_KINDS, patch_api, worded
from determinism_lint.rules.suppressions import Suppressions

_FIRST = Position(1, 1)


class Comparison(Struct, frozen=True):
    report: Report
    doubts: tuple[Step, ...]


def compare_revisions(
    files: Collection[str],
    revision: Revision,
    finder: SettingsFinder,
    *,
    use_cache: bool,
    buffers: Mapping[str, str] | None = None,
) -> Comparison:
    # A workflow may have moved to or from any file that changed.
    others = [path for path in revision.files if path.endswith(".py") and not is_excluded(path, finder.for_path(path))]

    def run(reads_once: bool) -> Comparison:
        job = Job([*files, *others], finder, buffers or {}, use_cache, reads_once)
        return deep_stack.call(_Comparer(job, revision, files).run)

    try:
        return run(reads_once=False)
    except FileChangedError:
        return run(reads_once=True)


def gate_edits(
    files: Collection[str], revision: Revision, finder: SettingsFinder, writable: Collection[str], *, use_cache: bool
) -> Rewrite:
    """Applies the fixes in memory, one by one, and keeps each that leaves fewer findings."""
    disk, changes, tried = Workspace({}, {}, Cache(None)), dict[str, Change](), set()
    report = compare_revisions(files, revision, finder, use_cache=use_cache).report
    while finding := next(
        (each for each in report.findings if each.fix and each.fix.path in writable and each.fix not in tried), None
    ):
        assert finding.fix
        tried.add(finding.fix)
        path = finding.fix.path
        earlier = changes.get(path) or Change(path, disk.text(path), disk.text(path), ())
        change = Change(path, earlier.before, apply(earlier.after, list(finding.fix.edits)), (*earlier.fixed, finding))
        buffers = {each.path: each.after for each in (changes | {path: change}).values()}
        after = compare_revisions(files, revision, finder, use_cache=use_cache, buffers=buffers).report
        if len(after.findings) < len(report.findings) and all(
            each.code != "DET901" or each in report.findings for each in after.findings
        ):
            changes[path], report = change, after
    return Rewrite(tuple(changes.values()), report)


class _Comparer:
    def __init__(self, job: Job, revision: Revision, wanted: Collection[str]) -> None:
        self._job, self._revision, self._wanted = job, revision, set(wanted)
        self._store = Store(job.syntax_cache)
        self._new = Outlines(job, job.workspace, self._store)
        self._old = Outlines(job, Earlier(revision, job.workspace, job.cache), self._store)
        self._lines = ChangedLines(self._old.modules, self._new.modules)
        self._findings: dict[object, Finding] = {}
        self._doubts: dict[object, Step] = {}
        self._is_all_read = True

    def run(self) -> Comparison:
        before, after, count = self._changed_workflows()
        for old, new in _paired(before, after):
            if old.place.path in self._wanted or (new and new.place.path in self._wanted):
                self._compare(old, new)
        self._store.save([self._store.take_news()], self._job.workspace)
        self._job.save()
        findings = sorted(self._findings.values(), key=lambda each: (each.path, each.start, each.code))
        return Comparison(Report(tuple(findings), count, len(self._wanted)), tuple(sorted(self._doubts.values())))

    def _changed_workflows(self) -> tuple[list[Stored], list[Stored], int]:
        """Those of each revision whose files or helpers differ, and how many the working tree has in all."""
        job, before, after, count = self._job, [], [], 0
        stored = job.cache.read("triage", Verdicts) or {}
        known = dict(stored)
        # The workflows of tests have no open runs.
        paths = [path for path in job.files if not is_test(path, job.settings[path].root)]
        definers = {path for path in paths if self._new.may_define_workflow(path, known)}
        if known != stored:
            job.cache.write("triage", known)
        for path in paths:
            new = self._new.of_file(path) if path in definers else None
            count += len(new.workflows) if new and path in self._wanted else 0
            if new and not new.is_fault and self._old.workspace.still_holds(new.answers):
                continue
            if new:
                after += self._readable(path, new, is_new=True)
            if self._old.may_define_workflow(path, known):
                before += self._readable(path, self._old.of_file(path), is_new=False)
        return before, after, count

    def _readable(self, path: str, version: Version, *, is_new: bool) -> list[Stored]:
        if not version.error:
            return version.workflows
        reason, at = version.error
        self._is_all_read &= not is_new
        if path not in self._wanted:
            pass
        elif not is_new:
            message = f"its text at {self._revision.name} cannot be read (line {at.row}: {reason})"
            self._doubts[path] = Step(path, _FIRST, _FIRST, message)
        elif "DET901" in self._job.settings[path].codes_for(path):
            help_text = "Its workflows stay uncompared until it can be read."
            self._findings[path] = Finding("DET901", f"cannot check this file: {reason}", path, at, at, help=help_text)
        return []

    def _compare(self, before: Stored, after: Stored | None) -> None:
        if after and before.data == after.data:
            return
        old = before.outline()
        if old.is_pinned:
            return
        if after is None:
            if self._is_all_read:
                self._report(Breakage("lost workflow", "", "", old.place, subject=old.name), old, None)
            return
        new = after.outline()
        if obstacle := new.obstacle or (old.obstacle and f"at {self._revision.name}, {old.obstacle}"):
            self._doubts[new.place] = self._step(new.place, f"`{new.name}` was not compared: {obstacle}")
            return
        from determinism_lint.commands.compare import compare  # most commits touch no workflow

        verdicts, count = list(compare(old, new)), len(self._findings)
        for verdict in verdicts:
            if isinstance(verdict, Breakage):
                self._report(verdict, old, new)
        for verdict in verdicts if count == len(self._findings) else ():  # most only echo a finding
            if isinstance(verdict, Doubt):
                self._doubts.setdefault(verdict.reason, self._step(self._edit(verdict, new), verdict.reason))

    def _report(self, breakage: Breakage, old: Outline, new: Outline | None) -> None:
        workflow = new or old
        code, message, help_text = worded(breakage, workflow.sdk, workflow.api)
        place = self._edit(breakage, new)
        key = place, code, new is None and old.name
        if key in self._findings or self._is_silenced(code, place, workflow.place.path, new):
            return
        edit = self._step(place, message)
        trace = (self._step(new.place, f"`{new.name}` is a workflow"), edit) if new else (edit,)
        fix = None
        if breakage.kind in GATED_KINDS:
            from determinism_lint.pipeline.gating import gate

            fix = gate(
                breakage,
                self._old.modules,
                self._new.modules,
                patch_api(workflow.sdk, workflow.api),
                self._job.settings[workflow.place.path],
            )
        self._findings[key] = Finding(code, message, edit.path, edit.start, edit.end, trace, help_text, fix)

    def _is_silenced(self, code: str, place: Place, home: str, new: Outline | None) -> bool:
        settings = self._job.settings.get(home) or self._job.finder.for_path(home)
        if not all(code in settings.codes_for(path) for path in (home, place.path)):
            return True
        for each in (place, new.place) if new else (place,):
            comments = Suppressions(self._new.modules.load(each.path))
            # A bare `noqa` was not written with open runs in mind.
            if any(own.codes for own in (*comments.covering(code, each.start, each.end), *comments.file_wide(code))):
                return True
        return False

    def _edit(self, verdict: Breakage | Doubt, new: Outline | None) -> Place:
        """In the working tree."""
        old = verdict.old_place
        if verdict.new_place:
            return self._lines.edited(verdict.new_place)
        if new and not (old and old.path and self._new.workspace.is_file(old.path)):
            return new.place
        assert old
        return self._lines.successor(old)

    def _step(self, place: Place, message: str) -> Step:
        source = self._new.modules.load(place.path).source
        return Step(place.path, source.position(place.start), source.position(place.end), message)


def _paired(before: list[Stored], after: list[Stored]) -> Iterator[tuple[Stored, Stored | None]]:
    """By name. Where several have one name, those that stayed in their file come first."""
    named: dict[str, list[Stored]] = {}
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
