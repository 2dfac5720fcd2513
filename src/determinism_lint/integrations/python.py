"""Runs `determinism_lint.check` in a process of its own.

The analysis raises the recursion limit and pauses the garbage collector, which the caller's threads would feel.
"""

import pickle
import subprocess
import sys

from determinism_lint import checker
from determinism_lint.findings import Report
from determinism_lint.project.discovery import discover
from determinism_lint.project.settings import SettingsFinder

# The caller's import path comes last, so that a file of the project never stands in for a module that we import.
_PROGRAM = f"import sys; sys.path += sys.argv[1:]; from {__name__} import answer; answer()"


def check_in_child(paths: list[str]) -> Report:
    command = [sys.executable, "-P", "-c", _PROGRAM, *map(str, sys.path)]
    done = subprocess.run(command, input=pickle.dumps(paths), capture_output=True, check=False)
    if done.returncode:
        details = done.stderr.decode(errors="replace")
        raise RuntimeError(f"the process that did the check ended with exit code {done.returncode}\n{details}".strip())
    outcome: Report | Exception = pickle.loads(done.stdout)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def answer() -> None:
    """Reads the paths from standard input, and writes the report or the error to standard output."""
    outcome: Report | Exception
    try:
        finder = SettingsFinder()
        outcome = checker.run(discover(pickle.load(sys.stdin.buffer), finder), finder, use_cache=False)
    except Exception as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)
