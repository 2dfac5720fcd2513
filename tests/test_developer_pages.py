"""The pages for developers show what the code does today."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import determinism_lint

ROOT = Path(__file__).parents[1]
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```python\n(.*?)```", ARCHITECTURE, re.DOTALL)[1]


def test_the_roles_page_is_current():
    script = runpy.run_path(str(ROOT / "scripts/write_roles_page.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["render"](), "run scripts/write_roles_page.py"


def show_graph(folder, function):
    (folder / "lunch.py").write_text(EXAMPLE)
    command = [sys.executable, ROOT / "scripts/show_graph.py", "lunch.py", function]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_architecture_shows_real_graphs(tmp_path):
    shown = re.findall(r"\$ python scripts/show_graph.py lunch.py (\w+)\n(.*?)```", ARCHITECTURE, re.DOTALL)
    assert len(shown) == 2
    assert [(function, show_graph(tmp_path, function).stdout) for function, _ in shown] == shown


def test_the_example_gets_the_finding_that_the_architecture_describes(tmp_path):
    (tmp_path / "lunch.py").write_text(EXAMPLE)
    (finding,) = determinism_lint.check(tmp_path).findings
    assert (finding.code, finding.impact, finding.fix.applicability) == ("DET101", "commands", "safe")
    assert finding.consequence.message in ARCHITECTURE


def test_a_function_that_no_workflow_reaches_is_named(tmp_path):
    done = show_graph(tmp_path, "dinner")
    assert (done.returncode, done.stderr.endswith("reaches a function named dinner.\n")) == (1, True)


def test_each_file_that_the_architecture_names_exists():
    folders = (ROOT, ROOT / "src/determinism_lint", ROOT / "src/runtime")
    names = set(re.findall(r"`([\w./]+/[\w.]*)`", ARCHITECTURE)) - {"descriptions/CODE.yaml", "rules/NAME.py"}
    assert len(names) > 30
    assert [name for name in names if not any((folder / name).exists() for folder in folders)] == []
