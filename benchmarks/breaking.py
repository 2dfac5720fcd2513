"""Times `breaking` on one-file commits, with a warm cache, beside temporalint.

    python benchmarks/breaking.py FOLDER FILE...

It works on a copy of the folder's Python files, and needs git, determinism-lint and temporalint on PATH.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BREAKING = ["determinism-lint", "breaking"]
TEMPORALINT = ["temporalint", "--select", "TPL008", "."]
GIT = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
ROUNDS = 3


def seconds(command: list[str], folder: Path) -> float:
    """Returns the command's processor time, which other work on the machine moves least. Both use one core."""
    start = sum(os.times()[2:4])
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert done.returncode in (0, 1) or command is TEMPORALINT, done.stderr
    return sum(os.times()[2:4]) - start


def commit(folder: Path) -> None:
    for arguments in (["add", "--all"], ["commit", "--message=Edit"]):
        subprocess.run([*GIT, *arguments], cwd=folder, capture_output=True, check=True)


def main(source: Path, names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for path in (*source.rglob("*.py"), *source.rglob("pyproject.toml")):
            (copy := folder / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        subprocess.run([*GIT, "init"], cwd=folder, capture_output=True, check=True)
        commit(folder)
        print(f"cold: {seconds(BREAKING, folder):.2f} s")
        ours: dict[str, list[float]] = {name: [] for name in names}
        theirs = []
        for number in range(ROUNDS):
            theirs.append(seconds(TEMPORALINT, folder))
            for name in names:
                with (folder / name).open("a", encoding="utf-8") as file:
                    file.write(f"\nEDIT_{number} = {number}\n")
                ours[name].append(seconds(BREAKING, folder))
                commit(folder)
        print(f"temporalint: {(peer := statistics.median(theirs)):.2f} s")
        for name, times in ours.items():
            print(f"{name}: {statistics.median(times):.2f} s, {statistics.median(times) / peer:.2f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
