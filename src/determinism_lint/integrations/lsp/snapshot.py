"""Holds the editor's open files at one moment, and words the linter's results on them in the protocol's terms."""

import os
import re
from difflib import SequenceMatcher
from io import StringIO

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import Workspace

from determinism_lint import checker
from determinism_lint.findings import Edit, Finding, Fix, Position
from determinism_lint.project.discovery import is_excluded
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.project.settings_file import WrittenSettings
from determinism_lint.reports.context import Sources
from determinism_lint.reports.impacts import consequence_steps, severity, tagged
from determinism_lint.reports.text import printable

NAME = "determinism-lint"
FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.{NAME}"


class Snapshot:
    """A snapshot is made on the event loop, and is then safe to use from another thread."""

    def __init__(self, workspace: Workspace, overrides: WrittenSettings) -> None:
        self._overrides = overrides
        self._root = _local_path(workspace.root_uri or "") or os.getcwd()
        self._codec = workspace.position_codec
        self._paths: dict[str, str] = {}
        self._buffers: dict[str, str] = {}
        for document in workspace.text_documents.values():
            is_python = document.language_id == "python" or document.uri.endswith(".py")
            # Other schemes, such as the old side of a diff, borrow the path of a real file.
            if is_python and document.uri.startswith(("file:", "untitled:")):
                name = _local_path(document.uri) or document.path
                path = self._paths[document.uri] = os.path.normpath(os.path.join(self._root, name))
                self._buffers[path] = document.source
        self._uris = {path: uri for uri, path in self._paths.items()}
        self._sources = Sources(self._buffers)

    def diagnostics(self) -> dict[str, list[types.Diagnostic]]:
        by_uri: dict[str, list[types.Diagnostic]] = {uri: [] for uri in self._paths}
        for finding in self._findings(list(self._buffers), plan_fixes=False):
            by_uri[self._uris[finding.path]].append(self._diagnostic(finding))
        return by_uri

    def quick_fixes(self, uri: str, selection: types.Range) -> list[types.CodeAction]:
        paths = [self._paths[uri]] if uri in self._paths else []
        by_fix: dict[Fix, list[Finding]] = {}
        for finding in self._findings(paths, plan_fixes=True):
            if finding.fix and finding.row - 1 <= selection.end.line and selection.start.line <= finding.end.row - 1:
                by_fix.setdefault(finding.fix, []).append(finding)
        return [self._quick_fix(fix, findings) for fix, findings in by_fix.items()]

    def fix_all(self, uri: str) -> list[types.CodeAction]:
        """Returns one action that applies all safe fixes of a file."""
        finder = SettingsFinder(self._overrides, working_folder=self._root)
        paths = _included([self._paths[uri]] if uri in self._paths else [], finder)
        rewrite = checker.rewrite(paths, finder, unsafe=False, buffers=self._buffers)
        return [
            types.CodeAction(
                title=f"{NAME}: apply all safe fixes",
                kind=FIX_ALL,
                edit=types.WorkspaceEdit(changes={uri: self._line_edits(change.before, change.after)}),
            )
            for change in rewrite.changes
        ]

    def _findings(self, paths: list[str], *, plan_fixes: bool) -> list[Finding]:
        # The finder is new each time, so that a saved pyproject.toml counts at once.
        finder = SettingsFinder(self._overrides, working_folder=self._root)
        files = _included(paths, finder)
        report = checker.run(files, finder, buffers=self._buffers, plan_fixes=plan_fixes, parallel=False)
        return [finding for finding in report.findings if finding.path in files]

    def _diagnostic(self, finding: Finding) -> types.Diagnostic:
        return types.Diagnostic(
            range=self._range(finding.path, finding.start, finding.end),
            message=tagged(finding),
            severity=types.DiagnosticSeverity[severity(finding).editor],
            code=finding.code,
            source=NAME,
            related_information=[
                types.DiagnosticRelatedInformation(
                    types.Location(self._uri(step.path), self._range(step.path, step.start, step.end)),
                    printable(step.message),
                )
                for step in (*consequence_steps(finding), *finding.trace)
            ],
        )

    def _quick_fix(self, fix: Fix, findings: list[Finding]) -> types.CodeAction:
        is_safe = fix.applicability == "safe"
        where = "" if fix.path == findings[0].path else f" in {os.path.basename(fix.path)}"
        line_end = re.search(r"\r\n?|\n", self._sources.text(fix.path))
        edits = [self._text_edit(fix.path, edit, line_end[0] if line_end else "\n") for edit in fix.edits]
        return types.CodeAction(
            title=printable(f"{findings[0].code}: {fix.message}{where}{'' if is_safe else ' (unsafe)'}"),
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[self._diagnostic(finding) for finding in findings],
            is_preferred=is_safe,
            edit=types.WorkspaceEdit(changes={self._uri(fix.path): edits}),
        )

    def _text_edit(self, path: str, edit: Edit, line_end: str) -> types.TextEdit:
        return types.TextEdit(self._range(path, edit.start, edit.end), edit.content.replace("\n", line_end))

    def _line_edits(self, before: str, after: str) -> list[types.TextEdit]:
        """Replaces only the lines that differ, so that the cursor and folds stay where they are."""
        old, new = (StringIO(text, newline="").readlines() for text in (before, after))

        def start_of(index: int) -> types.Position:
            if index == len(old) and not before.endswith(("\n", "\r")):
                return types.Position(index - 1, self._codec.client_num_units(old[-1]))
            return types.Position(index, 0)

        return [
            types.TextEdit(types.Range(start_of(old_start), start_of(old_end)), "".join(new[new_start:new_end]))
            for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
            if tag != "equal"
        ]

    def _uri(self, path: str) -> str:
        return self._uris.get(path) or from_fs_path(path) or path

    def _range(self, path: str, start: Position, end: Position) -> types.Range:
        return types.Range(self._position(path, start), self._position(path, end))

    def _position(self, path: str, position: Position) -> types.Position:
        lead = self._sources.line(path, position.row)[: position.column - 1]
        if position.row == 1 and self._buffers.get(path, "").startswith("\ufeff"):
            lead = "\ufeff" + lead
        return types.Position(position.row - 1, self._codec.client_num_units(lead))


def _local_path(uri: str) -> str | None:
    return to_fs_path(uri.replace("file://localhost/", "file:///", 1)) if uri.startswith("file:") else None


def _included(paths: list[str], finder: SettingsFinder) -> list[str]:
    return sorted(path for path in paths if not is_excluded(path, finder.for_path(path)))
