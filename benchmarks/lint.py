"""Times the linter beside its peers, or against itself on a larger project. See docs/figures.md.

    python benchmarks/lint.py peers [FOLDER] [--helper FILE] [--runs N] [--no-flake8]
    python benchmarks/lint.py scaling [--runs N]

`peers` needs ruff, flake8 and temporalint on PATH. It works on a copy of the folder, or on a generated project.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from generated import Size, write_project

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


def busiest_helper(folder: Path) -> Path:
    """The file on the most traces that holds no workflow itself."""
    output = subprocess.run([*COLD, "--output-format", "json"], cwd=folder, capture_output=True, check=False).stdout
    findings = json.loads(output)
    homes = {finding["filename"] for finding in findings}
    counts = Counter(step["filename"] for each in findings for step in each["trace"] if step["filename"] not in homes)
    if not counts:
        sys.exit("no finding leads to a helper: name one with --helper")
    return folder / counts.most_common(1)[0][0]


def compare(folder: Path, helper: Path, runs: int, with_flake8: bool) -> None:
    def after_change() -> Cost:
        helper.write_bytes(helper.read_bytes() + b"\n# changed\n")
        return measure(WARM, folder)

    time.sleep(SETTLING_SECONDS)
    measure(WARM, folder)
    steps: dict[str, Callable[[], Cost]] = {
        "temporalint": lambda: measure(TEMPORALINT, folder),
        "cold": lambda: measure(COLD, folder),
        "ruff": lambda: measure(RUFF, folder),
        "warm": lambda: measure(WARM, folder),
        "helper changed": after_change,
    }
    pairs = {"cold": "temporalint", "warm": "ruff", "helper changed": "temporalint"}
    if with_flake8:
        steps["flake8"] = lambda: measure([sys.executable, "-c", FLAKE8.format(hidden="determinism-lint")], folder)
        steps["flake8 with plugin"] = lambda: measure([sys.executable, "-c", FLAKE8.format(hidden="")], folder)
        pairs["flake8 with plugin"] = "flake8"
    costs = medians(steps, runs)
    print(f"helper: {helper.relative_to(folder)}")
    for name, peer in pairs.items():
        own, other = costs[name], costs[peer].seconds
        print(f"{name:19}{own}  {own.seconds / other:.2f} x {peer} ({other:.2f} s)")


def scale(scratch: Path, runs: int) -> None:
    base = Size()
    sizes = {"base": base} | {name: base._replace(**{name: 10 * value}) for name, value in base._asdict().items()}
    sizes["all three"] = Size(*(10 * value for value in base))
    for name, size in sizes.items():
        write_project(scratch / name, size)
    costs = medians({name: lambda name=name: measure(COLD, scratch / name) for name in sizes}, runs)
    for name, cost in costs.items():
        time_ratio, memory_ratio = (own / other for own, other in zip(cost, costs["base"], strict=True))
        print(f"{name:10}{cost}  {time_ratio:4.1f} x time, {memory_ratio:.1f} x memory  {sizes[name]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["peers", "scaling"])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--helper", type=Path, help="the file to change, relative to the folder")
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
            write_project(copy, Size())
        helper = copy / options.helper if options.helper else busiest_helper(copy)
        compare(copy, helper, options.runs, not options.no_flake8)


if __name__ == "__main__":
    main()
