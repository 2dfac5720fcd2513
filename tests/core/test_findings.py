"""Each folder of fixtures/findings is a project. Its findings are exactly the lines marked `# expect: CODE`."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from support import FIXTURES, codes, flow, lint, marked, places, write

from determinism_lint.descriptions import RULES

PROJECTS = sorted(path.name for path in (FIXTURES / "findings").iterdir())


def copy_of(name, tmp_path):
    shutil.copytree(FIXTURES / "findings" / name, tmp_path, dirs_exist_ok=True)
    write(tmp_path, {})
    return tmp_path


@pytest.mark.parametrize("name", PROJECTS)
def test_findings_are_the_marked_lines(name, tmp_path):
    root = copy_of(name, tmp_path)
    assert places(lint(root), root) == marked(root)


@pytest.mark.parametrize("name", PROJECTS)
def test_a_file_alone_gets_the_findings_it_gets_in_its_project(name, tmp_path):
    root = copy_of(name, tmp_path)
    alone = [place for path in root.rglob("*.py") for place in places(lint(root, path), root)]
    assert sorted(set(alone)) == marked(root)


@pytest.mark.parametrize("name", ["sets", "identity", "shared_state", "import_time", "library_calls"])
def test_the_same_code_outside_a_workflow_is_silent(name, tmp_path):
    root = copy_of(name, tmp_path)
    for path in root.rglob("*.py"):
        path.write_text(re.sub(r" *@workflow\.(defn|run|define|entrypoint).*\n", "", path.read_text()))
    assert lint(root).findings == ()


def test_output_is_the_same_for_any_hash_seed_and_order_of_files(tmp_path):
    shutil.copytree(FIXTURES / "findings", tmp_path / "all")
    files = sorted(str(path) for path in tmp_path.rglob("*.py"))
    command = [sys.executable, "-m", "determinism_lint", "check", "--no-cache", "--output-format", "json"]
    outputs = [
        subprocess.run([*command, *order], env={**os.environ, "PYTHONHASHSEED": seed}, capture_output=True).stdout
        for seed, order in (("1", files), ("2", files[::-1]), ("3", files))
    ]
    assert len(json.loads(outputs[0])) > 100
    assert outputs[0] == outputs[1] == outputs[2]


@pytest.mark.parametrize("code", [code for code, rule in RULES.items() if not rule.before])
def test_the_example_of_a_rule_gives_it_and_the_replacement_is_clean(code, tmp_path):
    write(tmp_path, {"bad/flow.py": RULES[code].example, "good/flow.py": RULES[code].replacement})
    assert set(codes(lint(tmp_path))) == {code}
    assert codes(lint(tmp_path, "good")) == []


def test_the_trace_is_the_shortest_way_from_the_class_to_the_hazard(tmp_path):
    helpers = """
        import time
        def outer():
            return middle() + stamp()
        def middle():
            return stamp()
        def stamp():
            return time.time()
    """
    write(tmp_path, {"flow.py": flow("return outer()", "from lib.helpers import outer"), "lib/helpers.py": helpers})
    (finding,) = lint(tmp_path).findings
    assert finding.message == "`time.time` reads the wall clock (in lib/helpers.py:7); use `workflow.now()`"
    assert (finding.start.row, finding.start.column, finding.end.column) == (10, 16, 23)
    assert [(os.path.basename(step.path), step.start.row, step.message) for step in finding.trace] == [
        ("flow.py", 7, "`Flow` is a workflow"),
        ("flow.py", 9, "runs `run`"),
        ("flow.py", 10, "calls `outer`"),
        ("helpers.py", 3, "calls `stamp`"),
        ("helpers.py", 7, "`time.time` reads the wall clock"),
    ]


@pytest.mark.parametrize(
    ("head", "decorator", "expected"),
    [
        ("from temporalio import workflow", "workflow.defn", "await workflow.execute_activity(\n        read_a,"),
        ("import mistralai.workflows as wf", "wf.workflow.define()", "@wf.activity(start_to_close_timeout="),
    ],
)
def test_the_help_shows_an_activity_in_the_sdks_own_spelling(head, decorator, expected, tmp_path):
    text = f"import os\n{head}\n@{decorator}\nclass Flow:\n    def run(self):\n        return os.getenv('A')\n"
    write(tmp_path, {"flow.py": text})
    assert expected in lint(tmp_path).findings[0].help


def test_linting_runs_none_of_the_code(tmp_path):
    alarm = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    write(tmp_path, {"flow.py": flow("helper.act()", "import helper\n" + alarm), "helper.py": alarm + "def act(): ..."})
    assert lint(tmp_path).workflows == 1
    assert not (tmp_path / "ran").exists()


def test_unresolved_lists_what_is_neither_followed_nor_known(tmp_path):
    write(tmp_path, {"flow.py": flow("arg.go()\nacme.send()\nlen(arg)\nmath.sqrt(2)", "import acme, math")})
    assert [step.message for step in lint(tmp_path).unresolved] == [
        "cannot follow `arg.go`: its object's class is unknown; annotate the object",
        "cannot follow `acme.send`: `acme` is not in the catalog; add it with the `catalogs` setting",
    ]
