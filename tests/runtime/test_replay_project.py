"""`replay FOLDER`, and the findings beside a verdict."""

import json

import pytest
from runtime_support import run_cli, write_workflow


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def replay(*arguments):
    return run_cli("replay", "--engine", "reference", *arguments)


def test_every_workflow_gets_a_line_and_one_that_does_not_load_stops_no_other(folder):
    write_workflow(folder, "await record()", name="clean.py")
    write_workflow(folder, "await record(time.time())", "import time", name="clock.py")
    write_workflow(folder, "pass", "import nowhere", name="broken.py")
    second = "@workflow.define(name='second')\nclass Second:\n @workflow.entrypoint\n async def run(self):\n  pass"
    write_workflow(folder, "pass", f"from clean import Flow as Imported\n{second}", name="two.py")
    (folder / "script.py").write_text("# Starts the workflow.\nraise SystemExit('imported')")
    result = replay(".")
    summary, broken, clock, *_, total = result.stdout.split("\n\n")
    assert summary.splitlines() == [
        "unchecked: broken.py",
        "deterministic: flow (clean.py), 1 of 1 lines (100%)",
        "drifted: flow (clock.py), 1 of 1 lines (100%), 1 finding confirmed",
        "deterministic: second (two.py:Second), 1 of 1 lines (100%)",
        "deterministic: flow (two.py:Flow), 1 of 1 lines (100%)",
    ]
    assert ("No module named 'nowhere'" in broken, clock.startswith("drifted")) == (True, True)
    assert (result.returncode, total) == (
        1,
        "Replayed on the reference runtime: 3 deterministic, 1 drifted, 1 unchecked.\n",
    )
    (folder / "clock.py").unlink()
    result = replay(".", "--output-format", "json")
    reports = json.loads(result.stdout)
    assert (result.returncode, [report["verdict"] for report in reports]) == (2, ["unchecked", *["deterministic"] * 3])
    assert reports[1] == json.loads(replay("clean.py", "--output-format", "json").stdout)
    assert replay("two.py").returncode == 0


def test_a_folder_without_workflows_is_an_error():
    result = replay(".")
    assert (result.returncode, "holds no workflow" in result.stderr) == (2, True)


def test_findings_are_confirmed_or_not_reached(folder):
    body = """
        if workflow.now().year < 2000:
            await record(uuid.uuid4())
        await record(time.time())
        await record(random.random() < 2)
    """
    path = write_workflow(folder, body, "import random, time, uuid")
    report = json.loads(replay(path, "--output-format", "json").stdout)
    statuses = {finding["code"]: finding["status"] for finding in report["findings"]}
    assert (statuses, report["unexplained"]) == ({"DET102": "not reached", "DET101": "confirmed", "DET103": "ran"}, [])


def test_an_effect_confirms_the_finding_on_its_line(folder):
    (folder / "helper.py").write_text("import os\ndef region():\n    return os.getenv('REGION')")
    output = replay(write_workflow(folder, "await record(region())", "from helper import region")).stdout
    assert output.splitlines()[-1] == "DET204 at flow.py:10: confirmed"


def test_a_fault_that_no_finding_explains_is_named(folder):
    output = replay(write_workflow(folder, "await record(eval('hash(\"a\")'))")).stdout
    assert output.splitlines()[-1] == "No finding explains why the replay of the recording drifted."
