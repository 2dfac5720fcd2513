"""Runs the linter as a flake8 plugin."""

import os
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from functools import cache
from typing import Any

from determinism_lint import checker
from determinism_lint.findings import WORST_FIRST
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.project.settings_file import WrittenSettings
from determinism_lint.reports.folding import fold, folded_message
from determinism_lint.reports.text import failure


@cache
def _series(working_folder: str, min_impact: str | None) -> checker.Series:
    """flake8 asks about one file at a time, and the files share their helpers."""
    return checker.Series(SettingsFinder(WrittenSettings(min_impact=min_impact), working_folder=working_folder))


def _level(name: str) -> str:
    """argparse's `choices` would let a wrong value in flake8's own settings file through."""
    if name not in WORST_FIRST:
        raise ArgumentTypeError(f"{name!r} is not one of {', '.join(WORST_FIRST)}")
    return name


class Plugin:
    # flake8 passes arguments by name, and calls a plugin once per file only if it asks for `tree`.
    def __init__(self, tree: object, filename: str, lines: list[str], options: Namespace) -> None:
        self._path = os.path.abspath(filename)
        self._lines = lines
        self._min_impact: str | None = options.min_impact

    @staticmethod
    def add_options(parser: Any) -> None:
        parser.add_option(
            "--min-impact",
            type=_level,
            metavar="LEVEL",
            parse_from_config=True,
            help=f"Report only this impact and worse ones. Worst first: {', '.join(WORST_FIRST)}.",
        )

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        try:
            report = _series(os.getcwd(), self._min_impact).check(self._path, "".join(self._lines))
        except Exception as error:
            # An exception would end flake8's whole run, and silence would pass the file.
            yield 1, 0, f"DET901 determinism-lint cannot check this file: {failure(error)}", type(self)
            return
        for group in fold(finding for finding in report.findings if finding.path == self._path):
            first = group[0]
            yield first.row, first.start.column - 1, f"{first.code} {folded_message(group)}", type(self)
