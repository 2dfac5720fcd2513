"""Holds what an output format needs to know besides the findings."""

from collections.abc import Iterable, Mapping

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.findings import Finding
from determinism_lint.source import Source, decode


class Sources:
    """Reads the text that findings point into, from an unsaved buffer or else from the file."""

    def __init__(self, buffers: Mapping[str, str]) -> None:
        self._buffers = buffers
        self._lines: dict[str, list[str]] = {}

    def text(self, path: str) -> str:
        """Returns no text for an unreadable file, whose finding says why."""
        if path in self._buffers:
            return self._buffers[path]
        try:
            with open(path, "rb") as file:
                return decode(file.read())[0]
        except (OSError, UnreadableSourceError):
            return ""

    def line(self, path: str, row: int) -> str:
        if path not in self._lines:
            self._lines[path] = Source(self.text(path)).lines
        lines = self._lines[path]
        return lines[row - 1] if 0 < row <= len(lines) else ""


class ReportContext:
    def __init__(self, sources: Sources, writable: Iterable[str], *, unsafe_fixes: bool) -> None:
        self.sources = sources
        self.writable = frozenset(writable)
        self.unsafe_fixes = unsafe_fixes

    def is_fixable(self, finding: Finding) -> bool:
        """Tells whether adding `--fix` to this command would rewrite the finding."""
        fix = finding.fix
        return fix is not None and fix.path in self.writable and (self.unsafe_fixes or fix.applicability == "safe")
