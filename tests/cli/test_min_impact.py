import json

import pytest

from determinism_lint.pipeline import workers

BODY = """\
workflow.logger.info(time.time())
httpx.post("https://example.invalid")
if os.getenv("CHARGE"):
    await workflow.execute_activity("charge_card")
return uuid.uuid4()"""
COMMANDS, SIDE_EFFECT, DATA, LOGS = "DET204", "DET202", "DET102", "DET101"


@pytest.fixture
def order(write, flow):
    """One hazard of each impact but `unknown`, outside the sandbox."""
    return write("order.py", flow(BODY, "import os, time, uuid, httpx").replace("defn", "defn(sandboxed=False)"))


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("commands", [COMMANDS]),
        ("side-effect", [SIDE_EFFECT, COMMANDS]),
        ("unknown", [SIDE_EFFECT, COMMANDS]),
        ("data", [SIDE_EFFECT, COMMANDS, DATA]),
        ("logs", [LOGS, SIDE_EFFECT, COMMANDS, DATA]),
    ],
)
def test_a_level_reports_itself_and_worse(codes, order, level, expected):
    assert codes("--min-impact", level) == expected


def test_the_report_leads_with_what_sticks_a_run(cli, order):
    lines = cli("--min-impact=data").stdout.splitlines()
    assert [line.split()[0] for line in lines if line.startswith("DET")] == [COMMANDS, SIDE_EFFECT, DATA]
    assert "charge_card" in next(line for line in lines if line.startswith("impact:"))
    assert lines[-2:] == [
        "3 hazards by impact: 1 commands, 1 side-effect, 0 unknown, 1 data, 0 logs.",
        "Checked 1 workflow in 1 file: 3 findings, 1 hidden by `min-impact`.",
    ]


def test_the_flag_overrides_the_setting_and_neither_needs_a_new_analysis(codes, write, order, monkeypatch):
    assert len(codes()) == 4
    monkeypatch.delattr(workers, "analyse_all")
    write("pyproject.toml", '[tool.determinism-lint]\nmin-impact = "commands"\n')
    assert codes() == [COMMANDS]
    assert len(codes("--min-impact=logs")) == 4
    assert codes("--min-impact=data", "--ignore=DET2") == [DATA]


def test_it_governs_the_exit_code_and_the_statistics(cli, order):
    assert cli("--min-impact=side-effect", "--select=DET1").exit_code == 0
    assert cli("--min-impact=data", "--select=DET1").exit_code == 1
    counts = json.loads(cli("--min-impact=commands", "--statistics", "--output-format=json").stdout)
    assert [each["code"] for each in counts] == [COMMANDS]


def test_hidden_findings_get_no_fix_and_no_comment(cli, codes, order):
    cli("--min-impact=data", "--fix")
    assert codes() == [LOGS, SIDE_EFFECT, COMMANDS]
    assert cli("--min-impact=side-effect", "--add-ignore").exit_code == 0
    assert codes() == [LOGS]


def test_a_comment_goes_to_the_reported_one_of_two_twins(cli, write, flow):
    body = "if (workflow.logger.info(time.time()), time.time())[1] > 9:\n    await workflow.execute_activity('a')"
    write("order.py", flow(body).replace("defn", "defn(sandboxed=False)"))
    assert cli("--min-impact=commands", "--add-ignore").exit_code == 0


def test_a_comment_on_a_hidden_finding_is_in_use(cli, codes, order):
    cli("--add-ignore")
    assert codes("--min-impact=commands") == []
    order.write_text(order.read_text().replace("time.time()", "1"))
    assert codes("--min-impact=commands") == ["DET902"]


def test_a_refused_call_and_an_unreadable_file_are_always_reported(codes, write, flow):
    write("order.py", flow("workflow.logger.info(time.time())"))
    write("unreadable.py", flow("return (]"))
    assert codes("--min-impact=commands") == [LOGS, "DET901"]


@pytest.mark.parametrize(("value", "problem"), [('"Data"', "`Data`, but must be one of commands, "), ("1", "type")])
def test_a_bad_setting_is_an_error(cli, write, order, value, problem):
    write("pyproject.toml", f"[tool.determinism-lint]\nmin-impact = {value}\n")
    result = cli()
    assert result.exit_code == 2 and all(part in result.stderr for part in ("pyproject.toml", "min-impact", problem))


def test_a_bad_flag_is_an_error(cli, order):
    result = cli("--min-impact=")
    assert result.exit_code == 2 and "side-effect" in result.stderr
