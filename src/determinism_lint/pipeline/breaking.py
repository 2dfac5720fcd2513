"""Pairs the workflows of two revisions, compares those that changed, and makes a report of it."""

import os
from collections.abc import Collection, Iterator, Mapping

from msgspec.structs import replace

from determinism_lint import deep_stack
from determinism_lint.commands.breakages import Breakage
from determinism_lint.commands.model import Outline, Place
from determinism_lint.commands.overlay import Overlay
from determinism_lint.commands.revisions import Revisions
from determinism_lint.errors import FileChangedError
from determinism_lint.findings import Change, Finding, Position, Report, Rewrite, Step
from determinism_lint.fixes.edits import apply
from determinism_lint.pipeline.changed_lines import ChangedLines
from determinism_lint.pipeline.edited_code import Edit, edits_between
from determinism_lint.pipeline.job import Job
from determinism_lint.pipeline.outlines import Outlines, Stored, Version, files_read
from determinism_lint.pipeline.triage import Verdicts
from determinism_lint.project.cache import Cache
from determinism_lint.project.discovery import is_excluded, is_test
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.project.store import Store
from determinism_lint.project.workspace import Workspace
from determinism_lint.rules.breaking import GATED_KINDS, UNDECIDED, patch_api, worded
from determinism_lint.rules.suppressions import Suppressions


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
    """The others do not count, because a finding hides those of its workflow until it is fixed."""
    return sum(each.code != UNDECIDED for each in report.findings)


class _Comparer:
    def __init__(self, job: Job, revisions: Revisions, wanted: set[str]) -> None:
        self._job, self._revision, self._wanted = job, revisions.old, wanted
        self._store = Store(job.syntax_cache)
        current = Overlay(revisions.new, job.workspace, job.cache) if revisions.new else job.workspace
        self._new = Outlines(job, current, self._store)
        self._old = Outlines(job, Overlay(revisions.old, job.workspace, job.cache), self._store)
        self._lines = ChangedLines(self._old.modules, self._new.modules)
        self._findings: dict[object, Finding] = {}
        self._unreadable: list[str] = []
        """The changed files whose workflows are out of sight now."""
        self._unchecked: set[str] = set()
        """The files whose workflows a finding already says to be out of sight."""
        self._read: set[str] = set()

    def run(self) -> Report:
        before, after, count = self._changed_workflows()
        for old, new in _paired(before, after):
            if old.place.path in self._wanted or (new and new.place.path in self._wanted):
                self._compare(old, new)
        self._store.save([self._store.take_news()], self._job.workspace)
        self._job.save()
        findings = sorted(self._findings.values(), key=lambda each: (each.path, each.start, each.code))
        unknown = [path for path in sorted(self._read) if not self._revision.knows(path)]
        warnings = [
            f"{os.path.relpath(path)} is no part of {self._revision.name}, and is taken as unchanged"
            for path in unknown
        ]
        return Report(tuple(findings), count, len(self._wanted), warnings=tuple(warnings))

    def _changed_workflows(self) -> tuple[list[Stored], list[Stored], int]:
        """Those of each revision whose files or helpers differ, and how many the working tree has in all."""
        job, count = self._job, 0
        before: list[Stored] = []
        after: list[Stored] = []
        stored = job.cache.read("triage", Verdicts) or {}
        known = dict(stored)
        # The workflows of tests have no open runs.
        paths = [path for path in job.files if not is_test(path, job.settings[path].root)]
        definers = {path for path in paths if self._new.may_define_workflow(path, known)}
        if known != stored:
            job.cache.write("triage", known)
        for path in paths:
            new = self._new.of_file(path) if path in definers else None
            if new and path in self._wanted:
                count += len(new.workflows)
                self._check_known(path, new)
            if new and not new.is_fault and self._old.workspace.still_holds(new.answers):
                continue
            old = self._old.of_file(path) if self._old.may_define_workflow(path, known) else None
            if new and not self._is_readable(path, new):
                new = None
            if old and not self._was_readable(path, old, new):
                old = None
            before += old.workflows if old else []
            after += new.workflows if new else []
        return before, after, count

    def _check_known(self, path: str, new: Version) -> None:
        """A workflow whose file the earlier revision cannot have would be compared with itself."""
        if self._revision.knows(path):
            self._read.update(each for each in files_read(new.answers) if "site-packages" not in each.split(os.sep))
            return
        reason = f"{self._revision.name} has no text of this file, which git ignores or which lies outside the project"
        for outline in [each.outline() for each in new.workflows]:
            if not outline.is_pinned:
                self._report_doubt(_doubt(reason), [[outline.place]], outline)

    def _is_readable(self, path: str, new: Version) -> bool:
        broken = [path] if new.error else list(filter(self._is_changed, new.unreadable))
        self._unreadable += broken
        if broken and path in self._wanted:
            self._report_unreadable(broken[0], path, new.error)
        return not broken

    def _was_readable(self, path: str, old: Version, new: Version | None) -> bool:
        broken = path if old.error else next(filter(self._is_changed, old.unreadable), None)
        if broken and path in self._wanted and path not in self._unreadable:
            error, at = old.error or _error_in(self._old, broken)
            reason = f"{os.path.basename(broken)} cannot be read at {self._revision.name} (line {at.row}: {error})"
            outlines = [each.outline() for each in new.workflows] if new else []
            for outline in outlines or [_stand_in(path)]:
                self._report_doubt(_doubt(reason), [[self._lines.first_edit(broken)]], outline)
        return not broken

    def _is_changed(self, path: str) -> bool:
        return self._old.workspace.digest(path) != self._new.workspace.digest(path)

    def _report_unreadable(self, path: str, home: str, error: tuple[str, Position] | None = None) -> None:
        """`home` is the file whose workflows need it."""
        reason, at = error or _error_in(self._new, path)
        if all("DET901" in self._job.finder.for_path(home).codes_for(each) for each in (home, path)):
            help_text = "The workflows that need it stay uncompared until it can be read."
            self._findings[path] = Finding("DET901", f"cannot check this file: {reason}", path, at, at, help=help_text)
        else:
            doubt = _doubt(f"the file cannot be read (line {at.row}: {reason})")
            self._report_doubt(doubt, [[self._lines.first_edit(path)]], _stand_in(home))
        self._unchecked.add(home)

    def _compare(self, before: Stored, after: Stored | None) -> None:
        old = before.outline()
        if old.is_pinned:
            return
        if after is None:
            self._report_loss(old)
            return
        new, verdicts = after.outline(), []
        if before.data != after.data and old.handlers and new.handlers:
            from determinism_lint.commands.compare import compare  # most commits touch no workflow

            verdicts = list(compare(old, new))
        doubts = [each for each in verdicts if each.kind == "undecided"]
        breakages = [(each, self._edit(each, new)) for each in verdicts if each.kind != "undecided"]
        reported = [self._report(each, place, old, new) for each, place in breakages]
        # Most doubts only echo a finding. They show once it is mended or silenced.
        if any(reported):
            return
        if new.obstacle or old.obstacle:
            when = "" if new.obstacle else f" at {self._revision.name}"
            doubts.append(_doubt(f"`{new.name}`{when} {new.obstacle or old.obstacle}"))
        edits = self._edits(old, new) if doubts else []
        if edits and new.unreadable:
            self._report_unreadable(new.unreadable, new.place.path)
            return
        for doubt in doubts:
            place = self._edit(doubt, new)
            own = [[place] for edit in edits if any(self._lines.overlap(place, each) for each in edit)]
            if not (own and any(self._lines.overlap(place, silenced) for _, silenced in breakages)):
                self._report_doubt(doubt, own or _nearest_first(edits, place), new)

    def _edits(self, old: Outline, new: Outline) -> list[Edit]:
        edits = edits_between(old.reached, new.reached, (self._old.modules, self._new.modules), new.place)
        return [[new.place]] if not edits and old.libraries != new.libraries else edits

    def _report_loss(self, old: Outline) -> None:
        if old.place.path in self._unchecked:
            return
        loss = Breakage("lost workflow", "", "", old.place, subject=old.name)
        if self._unreadable:
            reason = f"{os.path.relpath(self._unreadable[0])} cannot be read"
            loss = Breakage("perhaps lost", old.name, "", old.place, subject=reason)
        self._report(loss, self._edit(loss, None), old, None)

    def _report_doubt(self, doubt: Breakage, edits: list[Edit], new: Outline) -> None:
        """At the first edit that is not silenced, so that a comment on one edit does not excuse the next."""
        from determinism_lint.commands.compare import commands_near

        for place, *_ in edits:
            if not self._is_silenced(UNDECIDED, place, new.place.path, new):
                at_stake = doubt.old or commands_near(new, place) or "any command"
                self._report(replace(doubt, old=at_stake), place, new, new if new.name else None)
                return

    def _report(self, breakage: Breakage, place: Place, old: Outline, new: Outline | None) -> bool:
        """Returns whether the report has it now."""
        workflow = new or old
        code, message, help_text = worded(breakage, workflow.sdk, workflow.api)
        if self._is_silenced(code, place, workflow.place.path, new):
            return False
        edit = self._step(place, message)
        key = (edit.path, edit.start.row) if code == UNDECIDED else place, code, new is None and old.name
        if key in self._findings:
            return True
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
        return True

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

    def _edit(self, verdict: Breakage, new: Outline | None) -> Place:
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


def _doubt(reason: str) -> Breakage:
    return Breakage("undecided", "", "", subject=reason)


def _stand_in(path: str) -> Outline:
    """For the workflows of a file, where they are not known."""
    return Outline("", Place(path, 0, 0), "temporalio", "")


def _error_in(outlines: Outlines, path: str) -> tuple[str, Position]:
    module = outlines.modules.load(path)
    error = module.summary and module.error  # an outline from the cache has parsed nothing
    return (error.reason, Position(error.row, error.column)) if error else ("it does not parse", Position(1, 1))


def _nearest_first(edits: list[Edit], place: Place) -> list[Edit]:
    return sorted(edits, key=lambda edit: (edit[0].path != place.path, abs(edit[0].start - place.start)))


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
