"""What has to hold for every rewrite."""

import json
import subprocess
import sys
from collections import Counter

from support import inputs, lint

from determinism_lint import checker
from determinism_lint.fixes.writing import write_all


def hazards(report):
    return Counter(code for code, _ in {(each.code, each.trace[-1:]) for each in report.findings})


def name_faults(root):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", "F401,F811,F821,F823"]
    output = subprocess.run([*command, "--output-format", "json", root], capture_output=True, check=False).stdout
    return {(each["filename"], each["code"], each["message"]) for each in json.loads(output)}


def fix(root, *paths, unsafe=False):
    """Rewrites the files in place, and checks the invariants."""
    if not (root / "ruff.toml").exists():
        (root / "ruff.toml").write_text("[format]\nexclude = ['*']\n")  # so that the fixes show as they are written
    before, faults = lint(root, *paths), name_faults(root)
    rewrite = checker.rewrite(*inputs(root, *paths), unsafe=unsafe, use_cache=False)
    assert write_all(rewrite.changes) == {}
    for change in rewrite.changes:
        with open(change.path, "rb") as file:
            compile(file.read(), change.path, "exec")
    after = lint(root, *paths)
    assert after == rewrite.remaining
    fixed = Counter(
        code for code, _ in {(each.code, each.trace[-1]) for change in rewrite.changes for each in change.fixed}
    )
    # I/O that moves to an activity takes along the hazards in it.
    has_moved = any("activity" in each.fix.message for change in rewrite.changes for each in change.fixed if each.fix)
    assert hazards(after) <= hazards(before) if has_moved else hazards(after) + fixed == hazards(before)
    assert checker.rewrite(*inputs(root, *paths), unsafe=unsafe, use_cache=False).changes == ()
    assert not name_faults(root) - faults
    return rewrite
