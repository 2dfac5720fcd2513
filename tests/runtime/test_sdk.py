"""Workflows on the real temporalio, with the engine as its server. `.ci/engine` runs these on each version."""

import json
import shutil
import subprocess
import sys
from functools import partial

import pytest
from runtime_support import SDK_BEHAVIOURS, behaviours, check, check_afresh, run_cli, write_temporal

from determinism_runtime import EngineError, Journal, load_scenario

check = partial(check, engine=None)
PARTS = ["sealed:Reversing", "sealed.py:Audit"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(("name", "result", "scenario"), list(behaviours(SDK_BEHAVIOURS)))
def test_what_the_imitation_lacks_runs_as_on_a_server(name, result, scenario):
    report = check(SDK_BEHAVIOURS, name, scenario=load_scenario(scenario), run_activities=True, save_history="run")
    assert (report.verdict, report.engine.split()[0]) == ("deterministic", "temporalio")
    assert Journal.open("run").events[-1].payload == result
    assert check(SDK_BEHAVIOURS, histories=["run"], engine="reference").engine == report.engine


def test_the_sandbox_is_the_real_one(folder):
    report = check(write_temporal(folder, "return time.time()"))
    assert [(effect.kind, effect.operation) for effect in report.effects] == [("sandbox", "time.time")]
    assert "The SDK's sandbox refuses this code" in report.as_text()
    assert ": return time.time()" in report.as_text()


def test_a_workflow_that_a_worker_would_not_load_is_told_so(folder):
    (folder / "client.py").write_text("import http.client\nclass Connection(http.client.HTTPConnection): ...")
    report = check(write_temporal(folder, "pass", "import client"))
    assert (report.verdict, "a worker would refuse to load Flow" in report.as_text()) == ("effect", True)
    passed = "with workflow.unsafe.imports_passed_through():\n    import client"
    assert check(write_temporal(folder, "pass", passed)).verdict == "deterministic"
    runner = "temporalio.worker:UnsandboxedWorkflowRunner"
    assert check(write_temporal(folder, "pass", "import client"), use=[runner]).verdict == "deterministic"


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("await workflow.execute_activity(record, hash('a'), **LIMIT)", "await workflow"),
        ("await asyncio.gather(workflow.execute_activity(record, hash('a'), **LIMIT))\nreturn", "await asyncio"),
        ("await asyncio.sleep(1)\nreturn hash('a')", "return hash"),
    ],
)
def test_a_command_is_traced_to_its_line(body, line, folder):
    text = check(write_temporal(folder, body, name="my-flow.py")).as_text()
    assert text.startswith("drifted")
    assert text.count(f": {line}") == 2


def test_the_order_in_which_a_converter_writes_a_set_is_no_drift(folder):
    body = "await workflow.execute_activity(record, Tags({'a', 'b', 'c', 'd'}), **LIMIT)"
    top = "from dataclasses import dataclass\n@dataclass\nclass Tags:\n    names: set[str]"
    assert check(write_temporal(folder, body, top)).verdict == "deterministic"


@pytest.mark.parametrize(
    ("body", "kind"),
    [("await asyncio.to_thread(len, '')", "thread"), ("import io; io.open('new', 'w')", "file")],
)
def test_what_the_sandbox_lets_through_is_still_refused(body, kind, folder):
    assert [effect.kind for effect in check(write_temporal(folder, body)).effects] == [kind]
    assert not (folder / "new").exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("while True: pass", r"Flow did not yield for 0\.2 s \(at .*flow\.py:\d+\)"),
        ("{}['key']", r"task of Flow failed: KeyError: 'key' \(at .*flow\.py:\d+\)$"),
    ],
)
def test_what_cannot_be_recorded_is_named(body, message, folder):
    with pytest.raises(EngineError, match=message):
        check(write_temporal(folder, body), scenario=load_scenario({"task_timeout": 0.2}))


def test_a_version_that_cannot_be_driven_is_named_and_the_imitation_serves(folder, monkeypatch):
    (folder / "sitecustomize.py").write_text(
        "import sys\nif sys.orig_argv[-1] == 'temporal':\n    from temporalio.worker import _workflow\n"
        "    del _workflow._WorkflowWorker._create_workflow_instance"
    )
    monkeypatch.setenv("PYTHONPATH", str(folder))
    path = write_temporal(folder, "pass")
    with pytest.raises(EngineError, match=r"cannot be driven: .*_create_workflow_instance"):
        check_afresh(path, engine="temporal")
    report = check_afresh(path)
    assert (report.verdict, report.engine) == ("deterministic", "the reference runtime")
    assert "_create_workflow_instance" in report.notes[0]


def test_the_mistral_sdk_is_offline_before_it_loads_and_other_code_keeps_its_settings(folder):
    (folder / "mistralai/workflows").mkdir(parents=True)
    (folder / "mistralai/__init__.py").touch()
    (folder / "mistralai/workflows/__init__.py").write_text("import os; print(os.environ['SERVER_URL'])")
    script = (
        "import os; from determinism_replay.sdk.offline import keep_offline\n"
        "os.environ['SERVER_URL'] = 'mine'; keep_offline(); print(os.environ['SERVER_URL']); import mistralai.workflows"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["mine", "http://127.0.0.1:9"]


@pytest.fixture
def sealed(folder):
    (folder / "open").mkdir()
    shutil.copy(SDK_BEHAVIOURS.with_name("sealed.json"), folder / "open")
    return folder / shutil.copy(SDK_BEHAVIOURS.with_name("sealed.py"), ".")


def test_a_servers_history_replays_with_the_workers_parts_and_is_no_divergence_without_its_codec(sealed):
    assert check(sealed, histories=["open"], use=PARTS).verdict == "deterministic"
    with pytest.raises(EngineError, match=r"sealed\.json needs a converter or codec: name your worker's with --use"):
        check(sealed, histories=["open"])
    with pytest.raises(EngineError, match="--use takes a converter"):
        check(sealed, histories=["open"], use=["sealed:LIMIT"])


def test_a_run_that_ignores_its_eviction_does_not_hang_the_replayer(sealed):
    stubborn = """try: await workflow.wait_condition(lambda: False)
        finally: await asyncio.Event().wait()"""
    sealed.write_text("import asyncio\n" + sealed.read_text().replace('return "served"', stubborn))
    report = check(sealed, histories=["open"], use=PARTS)
    assert report.verdict == "diverged"


def test_a_folder_of_a_servers_histories_gets_two_columns_and_the_line(sealed, folder):
    sealed.write_text(sealed.read_text().replace('"cook"', '"serve"'))
    write_temporal(folder, "pass")
    history = (folder / "open/sealed.json").read_text()
    (folder / "open/again.json").write_text(history, encoding="utf-16")
    (folder / "open/gone.json").write_text(history.replace('"Order"', '"Gone"'))
    result = run_cli("replay", ".", "--history", "open", *(f"--use={part}" for part in PARTS), "--output-format=json")
    gone, order = json.loads(result.stdout)
    assert (result.returncode, gone["verdict"], gone["error"]) == (1, "unchecked", "the workflow Gone was not found")
    assert [each["history"] for each in order["differences"]] == ["open/again.json", "open/sealed.json"]
    difference = order["differences"][0]
    commands = [
        "activity audit()",
        "marker check-stock",
        "local activity stock",
        "timer 0.5 s",
        'activity cook("<hidden 1>")',
    ]
    assert [each["command"] for each in difference["recorded"]] == [*commands, 'complete "served"']
    assert difference["replayed"][difference["index"]]["command"] == 'activity serve("<hidden 1>")'
    assert difference["replayed"][difference["index"]]["source"] == f"{sealed}:38"
