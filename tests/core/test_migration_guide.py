"""Performs the commands of docs/fixes.md in one shell, and compares what they print."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[2]
SESSION = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def perform(commands, scratch):
    script = "".join(f"echo '--- next'\n{{ {command}\n}} 2>&1\n" for command in commands)
    environment = {
        **os.environ,
        "TMPDIR": str(scratch),
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
    }
    done = subprocess.run(
        ["bash", "-c", script], cwd=ROOT, env=environment, capture_output=True, text=True, check=False
    )
    return done.stdout.split("--- next\n")[1:]


def test_the_guide_shows_real_output(tmp_path):
    commands, shown = zip(*SESSION.findall((ROOT / "docs/fixes.md").read_text(encoding="utf-8")), strict=True)
    assert perform(commands, tmp_path) == list(shown)
    assert shown[-1].startswith("deterministic")
