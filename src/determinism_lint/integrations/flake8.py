"""The flake8 plugin."""

import os
from collections.abc import Iterator
from functools import cache

from determinism_lint import checker
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.reports.folding import fold, folded_message
from determinism_lint.reports.text import failure


@cache
def _finder(working_folder: str) -> SettingsFinder:
    return SettingsFinder(working_folder=working_folder)


class Plugin:
    # flake8 passes arguments by name, and calls a plugin once per file only if it asks for `tree`.
    def __init__(self, tree: object, filename: str, lines: list[str]) -> None:
        self._path = os.path.abspath(filename)
        self._lines = lines

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        try:
            report = checker.run(
                [self._path],
                _finder(os.getcwd()),
                buffers={self._path: "".join(self._lines)},
                use_cache=False,
                plan_fixes=False,
                honour_noqa=False,
                parallel=False,
            )
        except Exception as error:
            # An exception would end flake8's whole run, and silence would pass the file.
            yield 1, 0, f"DET901 determinism-lint cannot check this file: {failure(error)}", type(self)
            return
        for group in fold(finding for finding in report.findings if finding.path == self._path):
            first = group[0]
            yield first.row, first.start.column - 1, f"{first.code} {folded_message(group)}", type(self)
