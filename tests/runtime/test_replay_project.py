"""`replay FOLDER`, and the findings beside a verdict."""

import json

import pytest
from runtime_support import run_cli, write_temporal, write_workflow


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


def order_class(name, body):
    return (
        f"@workflow.defn(name='Order')\nclass {name}:\n    @workflow.run\n    async def run(self) -> int:\n"
        f"        'Takes an order.'\n        {body}\n"
    )


HEAD = "from temporalio import workflow\n"
WORKING = "await workflow.sleep(5); return 7"


def checked(*arguments):
    result = run_cli("replay", *arguments, "--output-format", "json")
    reports = json.loads(result.stdout)
    reports = reports if isinstance(reports, list) else [reports]
    return [(report["class_name"], report["verdict"]) for report in reports]


@pytest.mark.parametrize(
    ("engine", "placeholder", "interface", "implementation"),
    [
        ("temporal", "...", "OrderApi", "Order"),
        ("temporal", "raise NotImplementedError", "Order", "RealOrder"),
        ("reference", "pass", "OrderApi", "Order"),
    ],
)
def test_an_interface_gives_way_to_its_implementation(engine, placeholder, interface, implementation, folder):
    classes = [order_class(interface, placeholder), order_class(implementation, WORKING)]
    (folder / "flow.py").write_text(HEAD + "".join(classes if engine == "temporal" else reversed(classes)))
    (folder / "api.py").write_text(HEAD + order_class("RemoteOrder", "raise NotImplementedError('elsewhere')"))
    passed = [(implementation, "deterministic")]
    assert checked(f"flow.py:{implementation}", "--engine", engine, "--save-history", "run") == passed
    assert checked(".", "--engine", engine) == checked("flow.py", "--engine", engine) == passed
    assert checked(".", "--history", "run") == checked("flow.py", "--history", "run") == passed
    assert checked(f"flow.py:{interface}", "--history", "run")[0][1] == "deterministic"


def test_a_child_that_is_started_through_its_interface_runs_its_implementation(folder):
    parent = "@workflow.defn\nclass Shop:\n @workflow.run\n async def run(self) -> int:\n"
    parent += "  return await workflow.execute_child_workflow(OrderApi.run)"
    (folder / "flow.py").write_text(HEAD + order_class("OrderApi", "...") + order_class("Order", WORKING) + parent)
    assert checked("flow.py:Shop", "--save-history", "run") == [("Shop", "deterministic")]
    assert json.loads((folder / "run").read_text().splitlines()[-1])["payload"] == 7


def test_each_class_of_one_workflow_name_is_checked_once(folder):
    (folder / "flow.py").write_text(HEAD + order_class("Old", "return hash('a')") + order_class("Order", WORKING))
    assert sorted(checked(".")) == [("Old", "drifted"), ("Order", "deterministic")]
    assert checked("flow.py:Order") == [("Order", "deterministic")]


def test_classes_that_no_name_tells_apart_are_unchecked(folder):
    twins = order_class("Order", WORKING) + "First = Order\n" + order_class("Order", WORKING)
    (folder / "flow.py").write_text(HEAD + twins)
    assert checked(".") == [(None, "unchecked")]


def test_comments_and_strings_choose_neither_the_files_nor_the_engine(folder):
    (folder / "script.py").write_text("# Starts the workflow.\nimport app\n@app.define\nclass Job: ...")
    write_temporal(folder, "pass", 'HELP = """\nfrom mistralai.workflows import workflow\nfrom ... import more\n"""')
    (report,) = json.loads(run_cli("replay", ".", "--output-format", "json").stdout)
    assert (report["verdict"], report["engine"].split()[0]) == ("deterministic", "temporalio")


def test_a_hazard_that_caused_no_fault_is_named_once(folder):
    (folder / "stamps.py").write_text("import time\ndef is_late():\n    return time.time() < 0")
    write_workflow(folder, "if is_late(): await record()\n" * 3, "from stamps import is_late")
    lines = run_cli("replay", "flow.py").stdout.splitlines()
    expected = "Flagged by the linter, and not the cause of a fault in this report: DET101 at stamps.py:3"
    assert [line for line in lines if "DET101" in line] == [expected]


def test_only_a_saved_history_suggests_an_edit(folder):
    path = write_workflow(folder, "await record(1)")
    run_cli("replay", path, "--save-history", "run")
    write_workflow(folder, "await record(2)")
    assert "the code was edited" in run_cli("replay", path, "--history", "run").stdout
    path = write_temporal(folder, "return workflow.unsafe.is_replaying()")
    output = run_cli("replay", path).stdout
    assert ("exposed by: any replay" in output, "the code was edited" in output) == (True, False)
