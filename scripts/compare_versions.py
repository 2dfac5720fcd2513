"""Runs two versions of the linter on the same inputs, and prints where their answers differ.

    python scripts/compare_versions.py OLD NEW [FOLDER...] [--edits FOLDER...] [--keep FOLDER]

OLD and NEW are `determinism-lint` executables. A refactoring must show no difference. Exits 1 if there is one.
"""

import argparse
import difflib
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
CHECKS = {
    "findings": ("check", "--output-format", "json"),
    "report": ("check", "--show-unresolved"),
    "fixes": ("check", "--diff", "--unsafe-fixes"),
}
MOST_LINES_SHOWN = 40


class Run(NamedTuple):
    folder: Path
    arguments: tuple[str, ...]


def answer(executable: str, run: Run) -> str:
    command = [executable, *run.arguments, "--isolated", "--no-cache"]
    done = subprocess.run(command, cwd=run.folder, capture_output=True, text=True, errors="replace", check=False)
    return f"{done.stdout}\n{done.stderr}\nexit code {done.returncode}\n"


def kept_answer(executable: str, run: Run, keep: Path | None) -> str:
    if keep is None:
        return answer(executable, run)
    path = keep / hashlib.sha256(repr((executable, run)).encode()).hexdigest()
    if not path.exists():
        keep.mkdir(parents=True, exist_ok=True)
        path.write_text(answer(executable, run), encoding="utf-8")
    return path.read_text(encoding="utf-8")


def without_words(text: str, run: Run) -> str:
    """Keeps the places, codes, impacts and edits of an answer."""
    if "json" in run.arguments and text.startswith("["):
        findings, _ = json.JSONDecoder(object_hook=_without_message).raw_decode(text)
        return json.dumps(findings, indent=2)
    return re.sub(r"(?m)^Checked \d.*", "", text)


def _without_message(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name != "message"}


def planned_runs(options: argparse.Namespace) -> list[Run]:
    runs = [Run(folder, CHECKS[name]) for folder in options.folders or [FIXTURES] for name in options.only]
    for before in sorted(each for folder in options.edits for each in folder.glob("*/before")):
        runs.append(Run(before.with_name("after"), ("breaking", "--against", str(before), "--output-format", "json")))
    return runs


def difference(run: Run, options: argparse.Namespace) -> list[str]:
    old, new = kept_answer(options.old, run, options.keep), answer(options.new, run)
    if options.ignore_wording:
        old, new = without_words(old, run), without_words(new, run)
    title = f"{run.folder}: {' '.join(run.arguments)}"
    return list(difflib.unified_diff(old.splitlines(), new.splitlines(), title, "new", lineterm=""))


def parse_options() -> argparse.Namespace:
    def absolute(path: str) -> Path:
        return Path(path).absolute()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old", type=os.path.abspath)
    parser.add_argument("new", type=os.path.abspath)
    parser.add_argument("folders", nargs="*", type=absolute, help="projects to check; by default the fixtures")
    parser.add_argument("--edits", nargs="+", type=absolute, default=[], help="folders of NAME/before and NAME/after")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS), help="the answers to compare")
    parser.add_argument("--ignore-wording", action="store_true", help="leave out the messages and the closing line")
    parser.add_argument("--keep", type=absolute, help="a folder that keeps the answers of OLD for the next time")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    runs, differing = planned_runs(options), 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for lines in pool.map(lambda run: difference(run, options), runs):
            if lines:
                differing += 1
                print(*lines[:MOST_LINES_SHOWN], sep="\n", flush=True)
    print(f"{differing} of {len(runs)} runs differ.")
    return int(bool(differing))


if __name__ == "__main__":
    sys.exit(main())
