"""Holds the reference runtime against a Temporal dev server and the real SDKs. `.ci/engine` installs them."""

import base64
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "runtime"))

from runtime_support import (
    BEHAVIOURS,
    EDITS,
    FIX_ROWS,
    SDK_BEHAVIOURS,
    SOURCES,
    WITNESS_CODES,
    behaviours,
    check,
    counting_server,
    fixed_copy,
    lay_witness,
    reference_verdict,
    run_cli,
    stock_shop,
    write_workflow,
)

from determinism_replay.sdk.offline import MISTRAL_OFFLINE

pytestmark = pytest.mark.engine

FORMS = ["faulty", "fixed"]


@pytest.fixture(scope="module")
def server():
    if not shutil.which("temporal"):
        pytest.skip("needs the `temporal` program")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"127.0.0.1:{port}"
    command = (
        f"temporal server start-dev --headless --ip 127.0.0.1 --port {port} --search-attribute OtelTraceId=Keyword"
    )
    options = ["--dynamic-config-value", "frontend.enableServerVersionCheck=false", "--log-level", "never"]
    with subprocess.Popen(command.split() + options, stdout=subprocess.DEVNULL) as process:
        try:
            ready = ["temporal", "operator", "search-attribute", "list", "--address", address]
            deadline = time.monotonic() + 60
            while b"OtelTraceId" not in subprocess.run(ready, capture_output=True).stdout:
                assert process.poll() is None and time.monotonic() < deadline, "the dev server did not start"
                time.sleep(0.2)
            yield address
        finally:
            process.kill()


class RealEngine:
    """Records runs of the modules in one folder, then replays them in a process whose world differs."""

    def __init__(self, server, folder):
        self.server, self.folder, self.runs = server, folder, {}

    def add(self, key, module, scenario=None, cls=None):
        history = str(self.folder / f"{key}.json")
        self.runs[key] = {"module": module, "cls": cls, "scenario": scenario or {}, "history": history}

    def record(self):
        world = {"PYTHONHASHSEED": "1", "TZ": "UTC", "SHOP_REGION": "north"}
        return self._drive("record", self.runs, stock_shop(self.folder / "first", 1), world)

    def replay(self, keys):
        world = {"PYTHONHASHSEED": "2", "TZ": "AAA-9", "SHOP_REGION": "south"}
        return self._drive(
            "replay", {key: self.runs[key] for key in keys}, stock_shop(self.folder / "second", 2), world
        )

    def verdicts(self):
        """For each run, `failing`, `diverged` or `deterministic`, and the engine's own words."""
        recorded = self.record()
        replayed = self.replay([key for key, run in recorded.items() if "error" not in run])
        verdicts = {key: ("failing", run.get("error")) for key, run in recorded.items()}
        for key, run in replayed.items():
            error = run.get("error")
            verdicts[key] = (
                ("diverged" if error.startswith("Nondeterminism") else "failing") if error else "deterministic",
                error,
            )
        return verdicts

    def _drive(self, mode, runs, cwd, world):
        plan = self.folder / f"{mode}.plan"
        plan.write_text(json.dumps({"server": self.server, "folder": str(self.folder), "runs": runs}))
        command = [sys.executable, Path(__file__).with_name("sdk_driver.py"), mode, plan]
        environment = os.environ | world | {"DEPLOYMENT_NAME": uuid.uuid4().hex, "PYTHONDONTWRITEBYTECODE": "1"}
        result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)
        assert result.returncode == 0, result.stderr[-4000:]
        return json.loads(plan.read_text())["runs"]


@pytest.fixture(scope="module", params=["mistral", "temporal"])
def witnessed(request, server, tmp_path_factory):
    engine = RealEngine(server, tmp_path_factory.mktemp(request.param))
    witnesses = {}
    with counting_server() as (url, _):
        for code in WITNESS_CODES:
            for form in FORMS:
                witness = lay_witness(code, form, request.param, engine.folder, url)
                if request.param == "mistral" and "input" in witness.scenario:
                    witness.scenario["input"] = {"url": url}
                witnesses[witness.path.stem] = witness
                engine.add(witness.path.stem, witness.path.stem, witness.scenario)
        yield engine, witnesses, engine.verdicts()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("code", WITNESS_CODES)
def test_verdicts_agree(witnessed, code, form, monkeypatch):
    engine, witnesses, verdicts = witnessed
    key = f"{code.lower()}_{form}"
    witness = witnesses[key]
    monkeypatch.chdir(engine.folder / "first")
    ours = reference_verdict(witness.path, scenario=witness.scenario, run_activities=True)
    assert ours == witness.verdict
    on_sdk = reference_verdict(witness.path, scenario=witness.scenario, engine="temporal", run_activities=True)
    assert on_sdk == ours
    # A real engine knows no effects. It meets what follows from them: a divergence, or for these two a failed task.
    consequence = "failing" if code in ("DET104", "DET206") else "diverged"
    assert verdicts[key][0] == (consequence if ours == "effect" else ours), verdicts[key][1]


def test_the_command_replays_exported_histories_on_the_sdk(witnessed):
    engine, witnesses, _ = witnessed
    keys = [key for key, witness in witnesses.items() if witness.verdict in ("diverged", "deterministic")]
    every = engine.folder / "every.py"
    every.write_text("".join(f"from {key} import {key.partition('_')[2].title()} as {key}\n" for key in keys))
    histories = [engine.runs[key]["history"] for key in keys]
    result = run_cli("replay", every, "--engine", "temporal", "--output-format", "json", "--history", *histories)
    assert result.returncode == 1, result.stderr
    report = json.loads(result.stdout)
    assert (report["verdict"], report["effects"]) == ("diverged", [])
    found = {Path(difference["history"]).stem: difference["exposed_by"] for difference in report["differences"]}
    assert set(found) == {key for key in keys if key.endswith("faulty")}
    assert found["det304_faulty"] == "warm worker"


def test_the_command_refuses_effects_on_the_sdk_too(witnessed):
    engine, witnesses, _ = witnessed
    history = engine.runs["det202_faulty"]["history"]
    result = run_cli("replay", witnesses["det202_faulty"].path, "--engine", "temporal", "--history", history)
    assert result.returncode == 1
    # The address is hidden, unless its small numbers happen to be in the name of the temporary folder.
    assert re.search(r"network: socket\.getaddrinfo\('(<hidden 1>|127\.0\.0\.1)'\), refused", result.stdout)


def test_the_command_passes_a_clean_export_and_names_wrong_ones(witnessed):
    engine, witnesses, _ = witnessed
    export = engine.folder / "export.json"
    workflow_id = json.loads(Path(engine.runs["det101_fixed"]["history"]).read_text())["events"][0][
        "workflowExecutionStartedEventAttributes"
    ]["workflowId"]
    show = [
        "temporal",
        "workflow",
        "show",
        "--address",
        engine.server,
        "--workflow-id",
        workflow_id,
        "--output",
        "json",
    ]
    export.write_text(subprocess.check_output(show, text=True), encoding="utf-8-sig", newline="\r\n")

    def replay(key, history):
        return run_cli("replay", witnesses[key].path, "--engine", "temporal", "--history", history)

    assert replay("det101_fixed", export).returncode == 0
    for result, message in (
        (replay("det102_fixed", export), "is a history of wall_clock_fixed"),
        (replay("det101_fixed", engine.folder / "steps.py"), "steps.py is not a history"),
    ):
        assert (result.returncode, message in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("program", [BEHAVIOURS, SDK_BEHAVIOURS], ids=lambda program: program.stem)
def test_behaviours_give_the_same_results_and_their_exports_replay(program, server, tmp_path):
    engine = RealEngine(server, tmp_path)
    shutil.copy(program, tmp_path)
    for name, _, scenario in behaviours(program):
        engine.add(name, program.stem, scenario, cls=name)
    results = {name: run.get("result", run.get("error")) for name, run in engine.record().items()}
    assert results == {name: result for name, result, _ in behaviours(program)}
    assert check(tmp_path / program.name, histories=[tmp_path]).verdict == "deterministic"


def test_replay_compares_the_same_things(server, tmp_path):
    engine = RealEngine(server, tmp_path)
    for name in EDITS:
        (tmp_path / f"{name}.py").write_text(SOURCES[name])
        engine.add(name, name, cls="Booking")
    engine.record()
    for name, (before, after, _) in EDITS.items():
        (tmp_path / f"{name}.py").write_text(SOURCES[name].replace(before, after))
    diverged = {name for name, run in engine.replay(EDITS).items() if "error" in run}
    assert diverged == {name for name, (*_, verdict) in EDITS.items() if verdict == "diverged"}
    result = run_cli("replay", tmp_path, "--history", tmp_path, "--output-format", "json")
    reports = {report["workflow"]: report for report in json.loads(result.stdout)}
    assert {name for name, report in reports.items() if report["verdict"] != "deterministic"} == diverged
    for name in diverged:
        (difference,) = reports[name]["differences"]
        recorded, replayed = (difference[side][difference["index"]] for side in ("recorded", "replayed"))
        assert recorded["command"] != replayed["command"]
        assert Path(replayed["source"]).name.startswith(f"{name}.py:")


def test_a_report_shows_neither_mistrals_execution_token_nor_a_users_data(server, tmp_path):
    token, customer = str(uuid.uuid4()), "Odalys Quenneville"
    flow = write_workflow(tmp_path, "await record(customer)", parameters=", customer: str")
    flow.write_text(flow.read_text().replace("customer: str)", "customer: str) -> None").replace("object =", "str ="))
    environment = os.environ | MISTRAL_OFFLINE | {"DEPLOYMENT_NAME": token[:8], "PYTHONPATH": str(tmp_path)}
    history = tmp_path / "run.json"
    recorder = [sys.executable, Path(__file__).with_name("record_with_token.py"), server, token, customer, history]
    subprocess.run(recorder, env=environment, check=True, timeout=120)
    assert base64.b64encode(token.encode()).decode() in history.read_text()
    flow.write_text(flow.read_text().replace("await record(customer)", "await workflow.sleep(1)"))
    for output_format in ("full", "json"):
        output = run_cli("replay", flow, "--history", history, "--output-format", output_format).stdout
        assert "activity record(" in output
        assert not re.search(rf"{token}|Odalys|\$payload|[A-Za-z0-9+]{{40}}", output)


@pytest.mark.parametrize("sdk", ["mistral", "temporal"])
def test_rewritten_fix_rows_run_in_the_sandbox_and_replay(sdk, server, tmp_path):
    engine = RealEngine(server, tmp_path)
    for row in FIX_ROWS:
        if row.stem.startswith("temporal") == (sdk == "temporal"):
            engine.add(row.stem, fixed_copy(row, tmp_path).stem)
    assert engine.runs
    assert engine.verdicts() == dict.fromkeys(engine.runs, ("deterministic", None))
