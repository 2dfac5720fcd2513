import json
from argparse import Namespace

import pytest

from determinism_lint import checker
from determinism_lint.integrations.flake8 import Plugin
from determinism_lint.project import workspace

BOTH = ["order.py:12:20: DET102", "order.py:13:16: DET204"]


@pytest.fixture
def flake8(tool):
    def flake8(*arguments, **options):
        result = tool("flake8", "--isolated", *arguments, **options)
        assert result.stderr == ""
        return result.stdout.splitlines()

    return flake8


def heads(lines):
    return [" ".join(line.removeprefix("./").split()[:2]) for line in lines]


def test_it_follows_helpers_folds_and_leaves_no_cache(flake8, store):
    lines = flake8("--jobs=2")
    assert heads(lines) == BOTH
    assert "pricing.py" in lines[1] and lines[1].endswith("(and 1 more)")
    assert sorted(path.name for path in store.iterdir()) == ["order.py", "pricing.py"]


def test_it_reads_the_lines_that_flake8_gives_it(flake8, store):
    unsaved = (store / "order.py").read_text().replace("uuid.uuid4()", "uuid.UUID(int=1)")
    assert heads(flake8("--stdin-display-name=order.py", "-", input=unsaved)) == BOTH[1:]
    assert heads(flake8("-", input=unsaved)) == ["stdin:13:16: DET204"]


def test_a_file_saved_on_windows(flake8, store):
    path = store / "order.py"
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert heads(flake8()) == BOTH


def test_noqa_is_left_to_flake8_and_our_comment_works(flake8, store):
    path = store / "order.py"
    text = path.read_text().replace("uuid4()", "uuid4()  # noqa: DET102")
    path.write_text(text.replace("price()", "price()  # determinism: ignore[DET204] set once"))
    assert flake8() == []
    assert heads(flake8("--disable-noqa")) == BOTH[:1]


def test_both_tools_settings_apply(flake8, store):
    assert heads(flake8("--extend-ignore=DET1")) == BOTH[1:]
    (store / "pyproject.toml").write_text('[tool.determinism-lint]\nignore = ["DET204"]\n')
    assert heads(flake8()) == BOTH[:1]


def test_a_bad_setting_is_reported_and_flake8_goes_on(flake8, store):
    (store / "pyproject.toml").write_text("[tool.determinism-lint]\nselct = []\n")
    (store / "unused.py").write_text("import os\n")
    lines = flake8("unused.py")
    assert sorted(heads(lines)) == ["unused.py:1:1: DET901", "unused.py:1:1: F401"]
    assert "unknown setting `selct`" in "".join(lines)


def test_an_internal_error_becomes_a_finding(monkeypatch):
    monkeypatch.setattr(checker.Series, "check", lambda *_, **__: 1 / 0)
    ((row, _, message, _),) = Plugin(None, "order.py", [], Namespace(min_impact=None)).run()
    assert row == 1 and message.startswith("DET901") and "ZeroDivisionError" in message


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        ("import uuid", "# flake8: noqa\nimport uuid", set()),
        ("import uuid", "# ruff: noqa: DET102\nimport uuid", {"DET204"}),
        ("uuid4()", "uuid4(), \\\n            1  # noqa: DET102", {"DET204"}),
        ("uuid4()", "uuid4(), '''\n'''  # noqa: DET102", {"DET204"}),
        ("uuid4()", "uuid4()  #noqa:DET102", {"DET204"}),
    ],
)
def test_flake8_and_the_command_read_noqa_alike(flake8, tool, store, old, new, left):
    path = store / "order.py"
    path.write_text(path.read_text().replace(old, new))
    assert {line.split()[1] for line in flake8("--select=DET")} == left
    assert {each["code"] for each in json.loads(tool("determinism_lint", "--output-format=json").stdout)} == left


def test_a_bad_level_is_refused(tool, store):
    (store / ".flake8").write_text("[flake8]\nmin-impact = worst\n")
    for arguments in ([], ["--isolated", "--min-impact=worst"]):
        result = tool("flake8", *arguments)
        assert result.returncode == 2 and "'worst' is not one of commands, side-effect," in result.stderr


def test_min_impact_as_our_setting_as_flake8s_and_as_a_flag(tool, store, unsandboxed):
    def codes(*arguments):
        return [line.split()[1] for line in tool("flake8", "--select=DET", "--jobs=2", *arguments).stdout.splitlines()]

    assert tool("flake8", "--select=DET1").stdout.endswith(" [commands]\n")
    assert codes() == ["DET101", "DET204"]
    (store / "pyproject.toml").write_text('[tool.determinism-lint]\nmin-impact = "side-effect"\n')
    assert codes() == ["DET101"]
    (store / ".flake8").write_text("[flake8]\nmin-impact = data\n")
    assert codes() == ["DET101", "DET204"]
    assert codes("--min-impact=commands") == ["DET101"]


def test_the_project_is_searched_once_for_all_files(tmp_path, monkeypatch):
    listings, list_files = [], workspace.project_files
    monkeypatch.setattr(workspace, "project_files", lambda root: listings.append(root) or list_files(root))
    (tmp_path / ".git").mkdir()
    paths = [tmp_path / f"model{number}.py" for number in range(5)]
    for path in paths:
        path.write_text("import base\nclass Model(base.Base): ...\n")
    for path in paths:
        assert not list(Plugin(None, str(path), [path.read_text()], Namespace(min_impact=None)).run())
    assert listings == [str(tmp_path)]
