"""Times the linter beside its peers, or against itself on a larger project. See docs/figures.md.

    python benchmarks/lint.py peers [FOLDER] [--edit FILE] [--runs N] [--no-flake8]
    python benchmarks/lint.py scaling [--runs N]

`peers` needs ruff, flake8 and temporalint on PATH. It works on a copy of the folder, or on a generated project.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from editing import Editor, Edits
from generated import SHAPES, shared_library

WARM = ["determinism-lint", "check", "--isolated", "--output-format", "concise"]
COLD = [*WARM, "--no-cache"]
TEMPORALINT = ["temporalint", "--select", "TPL008", "."]
RUFF = ["ruff", "check", "--isolated", "--no-cache", "--select", "TID251", "."]
# flake8 cannot switch a plugin off, so its distribution is hidden.
FLAKE8 = """
import importlib.metadata as metadata, sys
installed = [each for each in metadata.distributions() if each.name != {hidden!r}]
metadata.distributions = lambda: installed
from flake8.main.cli import main
sys.exit(main(["--isolated", "."]))
"""
UNREACHED = "\n\ndef _unreached() -> None:\n    pass\n"
# The cache trusts a file's stamp only once the file is this old.
SETTLING_SECONDS = 3


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.mebibytes:4.0f} MiB"


def measure(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1) and command is not TEMPORALINT:  # it exits 2 on syntax newer than its Python
        sys.exit(f"{command[0]} exited with {process.returncode}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def medians(steps: dict[str, Callable[[], Cost]], runs: int) -> dict[str, Cost]:
    """The steps take turns, so that a change in the machine's load hits all of them."""
    rounds = [{name: step() for name, step in steps.items()} for _ in range(runs)]
    return {name: Cost(*map(median, zip(*(each[name] for each in rounds), strict=True))) for name in steps}


def largest_workflow(folder: Path) -> Path:
    files = [path for path in folder.rglob("*.py") if re.search(rb"workflow\.def(n|ine)", path.read_bytes())]
    return max(files, key=lambda path: path.stat().st_size)


def compare(folder: Path, edited: Path, runs: int, with_flake8: bool) -> None:
    edits = Edits(edited.read_text(encoding="utf-8") + UNREACHED)
    edited.write_text(edits.text, encoding="utf-8")

    def after(edit: Callable[[], str]) -> Cost:
        edited.write_text(edit(), encoding="utf-8")
        return measure(WARM, folder)

    def in_editor(edit: Callable[[], str]) -> Cost:
        editor.seconds_for(edits.text)
        return Cost(editor.seconds_for(edit()), 0)

    def warm() -> Cost:
        time.sleep(SETTLING_SECONDS)
        measure(WARM, folder)
        return measure(WARM, folder)

    editor = Editor(folder, edited)
    steps: dict[str, Callable[[], Cost]] = {
        "temporalint": lambda: measure(TEMPORALINT, folder),
        "cold": lambda: measure(COLD, folder),
        "ruff": lambda: measure(RUFF, folder),
        "warm": warm,
        "log line": lambda: after(edits.log_line),
        "unreached": lambda: after(edits.unreached),
        "new call": lambda: after(edits.new_call),
        "editor, log line": lambda: in_editor(Edits(edits.text).log_line),
        "editor, new call": lambda: in_editor(Edits(edits.text).new_call),
    }
    pairs = {name: "ruff" if name == "warm" else "temporalint" for name in steps if name not in ("temporalint", "ruff")}
    if with_flake8:
        steps["flake8"] = lambda: measure([sys.executable, "-c", FLAKE8.format(hidden="determinism-lint")], folder)
        steps["flake8 with plugin"] = lambda: measure([sys.executable, "-c", FLAKE8.format(hidden="")], folder)
        pairs["flake8 with plugin"] = "flake8"
    costs = medians(steps, runs)
    editor.close()
    print(f"edited: {edited.relative_to(folder)}")
    for name, peer in pairs.items():
        own, other = costs[name], costs[peer].seconds
        print(f"{name:19}{own}  {own.seconds / other:.2f} x {peer} ({other:.2f} s)")


def scale(scratch: Path, runs: int) -> None:
    for name, (write, size) in SHAPES.items():
        folders = {factor: scratch / f"{name} {factor}" for factor in (1, 10)}
        for factor, folder in folders.items():
            write(folder, factor * size)
        costs = medians({str(factor): partial(measure, COLD, folder) for factor, folder in folders.items()}, runs)
        time_ratio, memory_ratio = (large / small for small, large in zip(*costs.values(), strict=True))
        print(f"{10 * size:5} {name:36}{costs['10']}  {time_ratio:4.1f} x time, {memory_ratio:.1f} x memory of a tenth")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["peers", "scaling"])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--edit", type=Path, help="the file to change, relative to the folder")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--no-flake8", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch).resolve() / "project"
        if options.what == "scaling":
            scale(copy, options.runs)
            return
        if options.folder:
            shutil.copytree(options.folder, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
            (copy / ".git").mkdir()
        else:
            shared_library(copy, 40)
        compare(
            copy, copy / options.edit if options.edit else largest_workflow(copy), options.runs, not options.no_flake8
        )


if __name__ == "__main__":
    main()
