"""Runs what the fixes write on a Temporal dev server, with the real SDKs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "core"))
sys.path.insert(0, str(Path(__file__).parents[1] / "runtime"))

from fix_attempts import ATTEMPTS
from fix_harness import fix
from io_moves import SHAPES, TEMPLATES, program
from refused_calls import PASSING, STOPPED
from runtime_support import counting_server
from support import write
from test_real_engine import RealEngine, server  # noqa: F401

from determinism_lint.fixes.conditions import Doubt
from determinism_replay.sdk.offline import MISTRAL_OFFLINE

pytestmark = pytest.mark.engine

FIXED = {name: each for name, each in ATTEMPTS.items() if not isinstance(each.verdict, Doubt)}


def outcome(engine, attempt):
    if "main.py" in attempt.others:
        environment = os.environ | MISTRAL_OFFLINE | {"PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "main.py"]
        done = subprocess.run(command, cwd=engine.folder, env=environment, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[-1]
    run = engine._drive("record", engine.runs, engine.folder, {"TZ": attempt.zone})["flow"]
    assert "error" not in run, run["error"]
    return run["result"]


@pytest.mark.parametrize("attempt", FIXED.values(), ids=FIXED)
def test_a_safe_fix_keeps_the_result_and_the_old_run_replays(attempt, server, tmp_path):  # noqa: F811
    write(tmp_path, attempt.files)
    engine = RealEngine(server, tmp_path)
    engine.add("flow", "flow", cls="Flow")
    before = outcome(engine, attempt)
    assert fix(tmp_path, *attempt.paths).changes
    if "main.py" not in attempt.others and "while" not in attempt.body:  # a run that branched on the clock may be stuck
        assert "error" not in engine.replay(["flow"])["flow"]
    assert outcome(engine, attempt) == before


def recorded(files, server, folder):  # noqa: F811
    write(folder, files)
    engine = RealEngine(server, folder)
    engine.add("flow", "flow", cls="Flow")
    return engine.record()["flow"]


@pytest.mark.parametrize("files", STOPPED.values(), ids=STOPPED)
def test_a_refused_call_stops_the_run_until_it_is_fixed(files, server, tmp_path):  # noqa: F811
    assert "Cannot access" in recorded(files, server, tmp_path / "old")["error"]
    write(tmp_path / "new", files)
    assert fix(tmp_path / "new").changes
    assert recorded({}, server, tmp_path / "new")["result"] == {"result": True}


@pytest.mark.parametrize("files", PASSING.values(), ids=PASSING)
def test_a_run_passes_a_call_that_escapes_the_sandbox(files, server, tmp_path):  # noqa: F811
    assert recorded(files, server, tmp_path)["result"] == {"result": True}


@pytest.mark.parametrize("sdk", TEMPLATES)
def test_moved_io_runs_in_the_sandbox_and_replays(sdk, server, tmp_path):  # noqa: F811
    for name, (top, body, _) in SHAPES.items():
        write(tmp_path, program(sdk, body, top, name))
    assert fix(tmp_path, unsafe=True).remaining.findings == ()
    engine, home = RealEngine(server, tmp_path), tmp_path / "home"
    write(tmp_path, {"home/note.txt": "hello\n", "home/note.json": '{"a": "b"}', "home/null.json": "null"})
    with counting_server() as (url, _):
        for name in SHAPES:
            engine.add(name, name, {"input": {"url": url} if sdk == "mistral" else url}, cls="Flow")
        runs = engine._drive("record", engine.runs, home, {"SHOP_REGION": "north"})
    results = {name: run.get("result", run.get("error")) for name, run in runs.items()}
    wrap = (lambda value: {"result": value}) if sdk == "mistral" else (lambda value: value)
    assert results == {name: wrap(result) for name, (_, _, result) in SHAPES.items()}
    assert [run["error"] for run in engine.replay(SHAPES).values() if "error" in run] == []


def test_the_legacy_example_runs_in_the_sandbox_once_it_is_fixed(server, tmp_path):  # noqa: F811
    shutil.copytree(Path(__file__).parents[2] / "examples/legacy", tmp_path, dirs_exist_ok=True)
    write(tmp_path, {})
    assert fix(tmp_path, unsafe=True).remaining.findings == ()
    flow = tmp_path / "renewal.py"
    flow.write_text(flow.read_text().replace(", enforce_determinism=False", ""))
    engine = RealEngine(server, tmp_path)
    engine.add("renewal", "renewal", {"input": {"account": "a", "cents": 1}})
    assert engine.verdicts() == {"renewal": ("deterministic", None)}
