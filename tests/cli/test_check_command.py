import json
import os

import pytest

from determinism_lint import checker
from determinism_lint.descriptions import RULES
from determinism_lint.version import __version__


def test_check_is_the_default_command(cli, with_helper):
    results = [cli(), cli("check"), cli("."), cli("--no-cache", "."), cli("check", "--", ".")]
    assert {(result.exit_code, result.stdout) for result in results} == {(1, results[0].stdout)}
    assert results[0].stdout.endswith("Checked 1 workflow in 2 files: 1 finding.\n")


def test_a_clean_run_differs_from_one_without_workflows(cli, write, flow):
    write("plain.py", "import time\ntime.time()\n")
    assert (cli().exit_code, cli().stdout) == (0, "Found no workflow in 1 file.\n")
    write("order.py", flow("return workflow.now()"))
    assert (cli().exit_code, cli().stdout) == (0, "Checked 1 workflow in 2 files: no findings.\n")


def test_exit_zero_hides_findings_but_not_errors(cli, with_helper):
    assert cli("--exit-zero").exit_code == 0
    assert cli("--exit-zero", "nowhere").exit_code == 2


def test_flags_choose_rules_and_files(codes, write, flow):
    write("order.py", flow("self.a = time.time()\nself.b = uuid.uuid4()\nself.c = os.getenv('C')"))
    assert codes() == ["DET101", "DET102", "DET204"]
    assert codes("--select", "DET101, DET2") == codes("--select=DET101", "--extend-select=DET2") == ["DET101", "DET204"]
    assert codes("--ignore", "DET101", "--ignore", "DET102") == ["DET204"]
    assert codes("--exclude", "order.py") == codes("--extend-exclude=order.py", "--force-exclude", "order.py") == []
    write("pyproject.toml", '[tool.determinism-lint]\nselect = ["DET102"]')
    write("other.toml", 'select = ["DET204"]')
    assert (codes(), codes("--config", "other.toml"), len(codes("--isolated"))) == (["DET102"], ["DET204"], 3)


def test_no_cache_writes_nothing(cli, with_helper):
    cli("--no-cache")
    cli("--no-cache", "--diff")
    assert sorted(os.listdir()) == ["clock.py", "order.py"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nowhere.py"], "nowhere.py: No such file or directory"),
        (["--select", "DET7"], "command line: unknown rule code `DET7`"),
        (["--select", ""], "command line: unknown rule code ``"),
        (["--config", "none.toml"], "none.toml: No such file or directory"),
        (["rule", "DET7"], "unknown rule `DET7`"),
    ],
)
def test_a_bad_path_or_setting_is_one_line(cli, arguments, complaint):
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(f"error: {complaint}") and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "arguments",
    ["--fix --add-ignore", "--config a --isolated", "--statistics --output-format sarif", "- a.py", "--fox"],
)
def test_flags_that_make_no_sense(cli, arguments):
    result = cli(*arguments.split())
    assert result.exit_code == 2 and "Usage:" in result.stderr


def test_standard_input_replaces_the_file_and_still_follows_helpers(cli, with_helper):
    unsaved = "# a new first line\n" + with_helper.read_text()
    result = cli("-", "--stdin-filename", "order.py", input=unsaved.replace("stamp()", "stamp(), open(1)"))
    assert result.exit_code == 1
    assert "order.py:9:16" in result.stdout and "return stamp(), open(1)" in result.stdout
    assert cli("-", input=unsaved).exit_code == 1


def test_undecodable_standard_input(cli):
    result = cli("-", input=b"a = 1\nb = 2\nc = '\xff'\n")
    assert (result.exit_code, result.stderr) == (2, "error: standard input, line 3: byte 0xff is not valid utf-8\n")


def test_a_broken_file_does_not_stop_the_others(cli, codes, write, flow, with_helper):
    write("broken.py", flow("return (]"))
    write("binary.py", flow("return 'x'").encode().replace(b"'x'", b"'\xff'"))
    assert codes() == ["DET901", "DET901", "DET101"]
    assert "broken.py:8:" in cli().stdout


def test_statistics(cli, write, flow):
    write("order.py", flow("self.a = time.time()\nself.b = os.getenv('B')\nself.c = os.getenv('C')"))
    assert cli("--statistics").stdout.splitlines()[:2] == [
        "2  DET204  environment-read",
        "1  DET101  wall-clock (1 fixable)",
    ]
    rows = json.loads(cli("--statistics", "--output-format=json").stdout)
    assert [(row["code"], row["count"], row["fixable"]) for row in rows] == [("DET204", 2, False), ("DET101", 1, True)]


def test_show_unresolved(cli, write, flow):
    write("order.py", flow("return mystery.guess()", "import mystery"))
    assert "mystery" not in cli().stdout
    result = cli("--show-unresolved")
    assert result.exit_code == 0
    assert result.stdout.startswith("order.py:8:16: unresolved") and "mystery.guess" in result.stdout
    assert "1 gap (code that could not be followed, which `--show-unresolved` lists)" in cli().stdout
    assert json.loads(cli("--show-unresolved", "--output-format=json").stdout) == []


def test_an_internal_error_is_not_mistaken_for_findings(cli, monkeypatch):
    monkeypatch.setattr(checker, "run", lambda *_, **__: 1 / 0)
    result = cli()
    assert result.exit_code == 2
    assert "ZeroDivisionError" in result.stderr and "fault in the linter" in result.stderr


def test_version_and_help(cli):
    assert cli("--version").stdout == f"determinism-lint {__version__}\n"
    listing = cli("--help").stdout.partition("Commands:")[2]
    assert all(f"\n  {name} " in listing for name in ("check", "rule", "replay", "ruff-config", "server"))


def test_rule_lists_and_explains(cli):
    assert [line.split()[0] for line in cli("rule").stdout.splitlines()] == list(RULES)
    page = cli("rule", "DET101").stdout
    assert page.strip() == RULES["DET101"].markdown.strip()
    assert cli("rule", "det101").stdout == cli("rule", "wall-clock").stdout == page
