"""Holds the verdicts of `breaking` against the real engine: a run of the old code, still open, replays on the new."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from test_real_engine import RealEngine, server  # noqa: F401

sys.path.insert(0, str(Path(__file__).parents[1] / "breaking"))

from edits import ON_THE_ENGINE, module

pytestmark = pytest.mark.engine

KEYS = {name: f"edit_{number}" for number, name in enumerate(ON_THE_ENGINE)}
INPUTS = {"temporal": 2, "mistral": {"n": 2}}


def lay(folder, sdk, revision):
    """One worker serves all the edits, so each gets names of its own."""
    folder.mkdir(exist_ok=True)
    for name, edit in ON_THE_ENGINE.items():
        if edit.sdk == sdk:
            text, key = module(getattr(edit, revision), sdk), KEYS[name]
            text = text.replace('"order"', f'"{key}"').replace('"child"', f'"{key}_child"')
            (folder / f"{key}.py").write_text(text.replace("Child", f"Child_{key}"))


def reopen(path):
    """Cuts a history before the last task that issued a command, which is the one that ended the run."""
    events = json.loads(path.read_text())["events"]
    last = max(at for at, event in enumerate(events) if "workflowTaskCompletedEventAttributes" in event)
    path.write_text(json.dumps({"events": events[:last]}))


def failing(engine, keys):
    return {key for key, run in engine.replay(keys).items() if "error" in run}


def lint(folder, *options):
    command = [sys.executable, "-m", "determinism_lint", "breaking", "--against=../old", "--output-format=json"]
    done = subprocess.run([*command, "--no-cache", *options], cwd=folder, capture_output=True, text=True)
    return {Path(each["filename"]).stem for each in json.loads(done.stdout)}


@pytest.fixture(scope="module")
def verdicts(server, tmp_path_factory):  # noqa: F811
    """By SDK: the edits that are reported, and those that fail, before the fixes and after them."""
    found = {}

    def of(sdk):
        if sdk not in found:
            folder = tmp_path_factory.mktemp(sdk) / "new"
            for each in (folder, folder.with_name("old")):
                lay(each, sdk, "before")
            engine = RealEngine(server, folder)
            for path in folder.glob("*.py"):
                engine.add(path.stem, path.stem, {"input": INPUTS[sdk]}, "Order")
            assert [run["error"] for run in engine.record().values() if "error" in run] == []
            for run in engine.runs.values():
                reopen(Path(run["history"]))
            lay(folder, sdk, "after")
            reported, failed = lint(folder), failing(engine, engine.runs)
            shutil.rmtree(folder / "second")
            found[sdk] = (reported, failed), (lint(folder, "--fix", "--unsafe-fixes"), failing(engine, reported))
        return found[sdk]

    return of


@pytest.mark.parametrize("name", ON_THE_ENGINE)
def test_an_edit_is_reported_if_and_only_if_an_open_run_fails(name, verdicts):
    edit = ON_THE_ENGINE[name]
    (reported, failed), _ = verdicts(edit.sdk)
    assert (KEYS[name] in reported, KEYS[name] in failed) == (bool(edit.code),) * 2


@pytest.mark.parametrize("sdk", INPUTS)
def test_open_runs_replay_once_an_edit_is_gated(sdk, verdicts):
    (reported, _), (left, failed) = verdicts(sdk)
    assert failed == left < reported
