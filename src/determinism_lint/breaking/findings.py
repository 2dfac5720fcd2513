"""Turns what the comparison of two revisions found into findings, unless a comment or a setting silences them."""

from msgspec.structs import replace

from determinism_lint.breaking.breakages import Breakage
from determinism_lint.breaking.command_graph import CommandGraph, SourceRange
from determinism_lint.breaking.revisions.changed_lines import ChangedLines
from determinism_lint.breaking.revisions.edited_code import EditedLines
from determinism_lint.breaking.stored_graphs import StoredGraphs
from determinism_lint.breaking.wording import GATED_KINDS, UNDECIDED, patch_api, worded
from determinism_lint.findings import Finding, Position, Step
from determinism_lint.pipeline.job import Job
from determinism_lint.rules.suppressions import Suppressions


class Findings:
    def __init__(self, job: Job, old: StoredGraphs, new: StoredGraphs) -> None:
        self._job, self._old, self._new = job, old, new
        self.lines = ChangedLines(old.modules, new.modules)
        self.unchecked: set[str] = set()
        """A finding already says that the workflows of these files could not be compared."""
        self._findings: dict[object, Finding] = {}

    def in_order(self) -> tuple[Finding, ...]:
        return tuple(sorted(self._findings.values(), key=lambda each: (each.path, each.start, each.code)))

    def add_unreadable(self, path: str, home: str, error: tuple[str, Position] | None = None) -> None:
        """Reports a file that does not parse. `home` is the file whose workflows need it."""
        reason, at = error or error_in(self._new, path)
        if all("DET901" in self._job.finder.for_path(home).codes_for(each) for each in (home, path)):
            help_text = "The workflows that need it stay uncompared until it can be read."
            self._findings[path] = Finding("DET901", f"cannot check this file: {reason}", path, at, at, help=help_text)
        else:
            doubt = undecided(f"the file cannot be read (line {at.row}: {reason})")
            self.add_doubt(doubt, [[self.lines.first_edit(path)]], stand_in(home))
        self.unchecked.add(home)

    def add_doubt(self, doubt: Breakage, edits: list[EditedLines], new: CommandGraph) -> None:
        """Reports at the first edit that is not silenced, so that a comment on one edit does not excuse the next."""
        from determinism_lint.breaking.compare import commands_near

        for place, *_ in edits:
            if not self._is_silenced(UNDECIDED, place, new.place.path, new):
                at_stake = doubt.old or commands_near(new, place) or "any command"
                self.add(replace(doubt, old=at_stake), place, new, new if new.name else None)
                return

    def add(self, breakage: Breakage, place: SourceRange, old: CommandGraph, new: CommandGraph | None) -> bool:
        """Adds a finding unless it is silenced, and returns whether the report has it now."""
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
            from determinism_lint.breaking.gating import gate

            api, settings = patch_api(workflow.sdk, workflow.api), self._job.settings[workflow.place.path]
            fix = gate(breakage, self._old.modules, self._new.modules, api, settings)
        self._findings[key] = Finding(code, message, edit.path, edit.start, edit.end, trace, help_text, fix)
        return True

    def _is_silenced(self, code: str, place: SourceRange, home: str, new: CommandGraph | None) -> bool:
        settings = self._job.settings.get(home) or self._job.finder.for_path(home)
        if not all(code in settings.codes_for(path) for path in (home, place.path)):
            return True
        places = [place, new.place] if new else [place]
        for each in places:
            comments = Suppressions(self._new.modules.load(each.path))
            # A bare `noqa` was not written with open runs in mind.
            if any(own.codes for own in (*comments.covering(code, each.start, each.end), *comments.file_wide(code))):
                return True
        return False

    def place_of(self, verdict: Breakage, new: CommandGraph | None) -> SourceRange:
        """Returns the place in the new revision at which to report."""
        old = verdict.old_place
        if verdict.new_place:
            return self.lines.edited(verdict.new_place)
        if new and not (old and old.path and self._new.workspace.is_file(old.path)):
            return new.place
        assert old
        return self.lines.successor(old)

    def _step(self, place: SourceRange, message: str) -> Step:
        source = self._new.modules.load(place.path).source
        return Step(place.path, source.position(place.start), source.position(place.end), message)


def undecided(reason: str) -> Breakage:
    return Breakage("undecided", "", "", subject=reason)


def stand_in(path: str) -> CommandGraph:
    """Returns an empty graph that stands for the unknown workflows of a file."""
    return CommandGraph("", SourceRange(path, 0, 0), "temporalio", "")


def error_in(graphs: StoredGraphs, path: str) -> tuple[str, Position]:
    module = graphs.modules.load(path)
    # A graph from the cache has parsed nothing, and the error is only known after parsing.
    error = module.summary and module.error
    return (error.reason, Position(error.row, error.column)) if error else ("it does not parse", Position(1, 1))
