"""Lints and fixes, in memory, copies of other people's code in which every class is made a workflow.

    python scripts/crash_test.py [FOLDER...]

The default folders are the standard library and the installed packages. It prints each crash and each slow file.
"""

import re
import shutil
import sys
import sysconfig
import tempfile
import time
import traceback
from pathlib import Path

from determinism_lint import checker
from determinism_lint.errors import OWN_FAULT
from determinism_lint.project.settings import SettingsFinder

SLOW_SECONDS = 10
CLASS_LINE = re.compile(rb"^([ \t]*)class \w+[(:]", re.MULTILINE)


def force(path: Path) -> bool:
    text, count = CLASS_LINE.subn(rb"\1@workflow.define()\n\g<0>", path.read_bytes())
    path.write_bytes(text)
    return count > 0


def other_files(folder: str, names: list[str]) -> list[str]:
    is_kept = {name: name.endswith(".py") or Path(folder, name).is_dir() for name in names}
    return [name for name in names if not is_kept[name] or name in ("site-packages", "__pycache__")]


def crashes_in(folder: Path) -> int:
    crashes = 0
    for package in sorted(folder.iterdir()):
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch).resolve()
            (root / ".git").mkdir()
            if package.is_dir() and package.name != "site-packages":
                shutil.copytree(package, root / package.name, ignore=other_files)
            elif package.suffix == ".py":
                shutil.copy(package, root)
            for path in [each for each in sorted(root.rglob("*.py")) if force(each)]:
                start = time.perf_counter()
                try:
                    finder = SettingsFinder(isolated=True, working_folder=str(root))
                    for finding in checker.rewrite([str(path)], finder, unsafe=True).remaining.findings:
                        if OWN_FAULT in finding.message + finding.help:
                            raise RuntimeError(finding.message, finding.help)
                except Exception:
                    crashes += 1
                    print(path.relative_to(root), traceback.format_exc(limit=-3), flush=True)
                if (seconds := time.perf_counter() - start) > SLOW_SECONDS:
                    print(path.relative_to(root), f"took {seconds:.0f} s", flush=True)
    return crashes


if __name__ == "__main__":
    folders = sys.argv[1:] or [sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")]
    total = sum(crashes_in(Path(folder)) for folder in folders)
    print(f"{total} crashes")
    sys.exit(total > 0)
