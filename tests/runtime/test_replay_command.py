import codecs
import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from runtime_support import ROOT, run_cli, write_workflow

from determinism_runtime import load_scenario

MANUAL = (ROOT / "docs/replay.md").read_text()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples/noon", tmp_path / "examples/noon")
    return tmp_path


def test_the_manual_shows_real_output():
    sessions = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", MANUAL, re.MULTILINE)
    assert len(sessions) >= 3
    for command, shown in sessions:
        program, *arguments = shlex.split(command)
        launcher = {"determinism-lint": [sys.executable, "-m", "determinism_lint"], "python": [sys.executable]}
        result = subprocess.run(launcher[program] + arguments, capture_output=True, text=True)
        assert result.stdout + result.stderr == shown


def test_json_report_and_exit_code():
    result = run_cli(
        "replay", "examples/noon/lunch.py:Lunch", "--scenario", "examples/noon/scenario.yaml", "--output-format", "json"
    )
    report = json.loads(result.stdout)
    (difference,) = report["differences"]
    assert (result.returncode, report["verdict"], difference["exposed_by"]) == (1, "diverged", "clock")
    commands = [difference[side][difference["index"]]["command"] for side in ("recorded", "replayed")]
    assert commands == ['activity deliver_today("soup")', 'activity deliver_tomorrow("soup")']


def test_files_saved_on_windows_and_several_histories(folder):
    def save_on_windows(path):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))

    flow, scenario = folder / "examples/noon/lunch_fixed.py", folder / "examples/noon/scenario.yaml"
    save_on_windows(flow)
    save_on_windows(scenario)
    assert (
        run_cli(
            "replay", flow, "--scenario", scenario, "--input", '{"dish": "tarte"}', "--save-history", "a"
        ).returncode
        == 0
    )
    assert "tarte" in (folder / "a").read_text()
    (folder / "b").write_text((folder / "a").read_text().replace("deliver_today", "cancel_order") + '{"type":"TIM')
    save_on_windows(folder / "a")
    result = run_cli("replay", flow, "--history", "a", "b", "--output-format", "json")
    report = json.loads(result.stdout)
    assert (result.returncode, [difference["history"] for difference in report["differences"]]) == (1, ["b"])
    assert report["notes"] == ["The last line of b is torn, and was left out."]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.py", "missing.py is neither a file nor a folder"),
        ("flow.py other.py", "other.py is a second"),
        ("flow.py:Nope", "has no workflow Nope; it has: Flow"),
        ("broken.py", "cannot load broken.py: SyntaxError"),
        ("plain.py", "plain.py defines no workflow class"),
        ("flow.py --run-activities", 'it takes {"size": ...}'),
        ("flow.py --input {", "--input is not JSON"),
        ('flow.py --input {"size":1,"size":2}', "the key 'size' is given twice"),
        ('flow.py --input "\\ud83d"', "--input is not JSON"),
        ("flow.py --scenario twice.yaml", "the key 'seed' is given twice, again in line 2"),
        ("flow.py --scenario missing.yaml", "cannot read missing.yaml"),
        (
            "flow.py --scenario typo.yaml",
            "typo.yaml is not a valid scenario: Object contains unknown field `activites`",
        ),
        ("flow.py --save-history plain.py", "plain.py exists, and a history is never overwritten"),
        ("flow.py --history plain.py", "plain.py is not a history"),
        ("flow.py --history missing.jsonl", "missing.jsonl"),
        ("flow.py --engine reference --use shop:codec", "--use needs the workflow's SDK"),
        (". --input 1", "need one workflow: name its file"),
    ],
)
def test_bad_usage_is_one_line_and_exit_2(arguments, message, folder):
    write_workflow(folder, "pass", parameters=", size: int")
    (folder / "broken.py").write_text("def (")
    (folder / "plain.py").write_text("x = 1\n")
    (folder / "typo.yaml").write_text("activites: {}")
    (folder / "twice.yaml").write_text("seed: 1\nseed: 2")
    result = run_cli("replay", *arguments.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert (folder / "plain.py").read_text() == "x = 1\n"


@pytest.mark.parametrize("body", ["return [hash('a'), '\x1b[2J\x9b']", "raise Exception('\x1b[2J')"])
def test_users_text_stays_text(body, folder):
    result = run_cli("replay", write_workflow(folder, f"print('noise')\n{body}"))
    output = result.stdout + result.stderr
    assert "\\x1b[2J" in output
    assert not {"\x1b", "\x9b"} & set(output)
    assert "noise" not in output


def test_a_scenario_keeps_its_values_as_they_were_written(folder):
    (folder / "s.yaml").write_text(
        'start: 2030-03-04 11:55:00Z\ninput: [NO, 01234, 12:30, 2030-01-01, "\\ud83d\\ude00", 7, -1.5, 1e3, true, null]'
    )
    scenario = load_scenario("s.yaml")
    assert scenario.input == ["NO", "01234", "12:30", "2030-01-01", "\U0001f600", 7, -1.5, 1000.0, True, None]
    assert scenario.start.isoformat() == "2030-03-04T11:55:00+00:00"
