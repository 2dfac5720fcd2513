"""How `breaking` finds the earlier revision, and what it takes from `check`."""

import json
import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from edits import AB, module

from determinism_lint.breaking import reading
from determinism_lint.cli import main

OLD, NEW = module(AB), module("await do(c)\n" + AB)


def git_files(folder=".git"):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in Path(folder).rglob("*") if path.is_file()}


def test_it_compares_with_head_and_writes_nothing_to_git(commit, write, codes, breaking):
    commit({"flow.py": OLD, "touched.py": ""})
    assert breaking().stdout == "Compared 2 workflows with HEAD: no findings.\n"
    write({"flow.py": NEW})
    os.utime("touched.py", (0, 0))  # `git diff` would refresh the index
    before = git_files()
    assert codes() == ["DET501"]
    assert git_files() == before


def test_it_takes_a_revision_from_a_folder_below_the_top(commit, codes, monkeypatch):
    commit({"app/flow.py": OLD})
    commit({"app/flow.py": NEW})
    monkeypatch.chdir("app")
    assert (codes(), codes("--against=HEAD~1")) == ([], ["DET501"])


def test_it_works_in_the_hook_of_a_worktree(commit, git, write, monkeypatch):
    commit({"flow.py": OLD})
    git("worktree", "add", "../other")
    write({".git/hooks/pre-commit": f'#!/bin/sh\n"{sys.executable}" -m determinism_lint breaking > ../said\nexit 0\n'})
    os.chmod(".git/hooks/pre-commit", 0o755)
    config = Path(".git/config").read_text()
    write({"../other/flow.py": NEW})
    git("-C", "../other", "commit", "--all", "--message=Edit")
    assert "DET501" in Path("../said").read_text()
    assert Path(".git/config").read_text() == config


def test_a_moved_file_is_still_compared(commit, write, codes):
    commit({"old/flow.py": OLD})
    write({"old/flow.py": None, "new/orders.py": OLD})
    assert (codes(), codes("old"), codes("new")) == ([], [], [])
    write({"new/orders.py": NEW})
    assert (codes(), codes("old"), codes("new")) == (["DET501"],) * 3


def test_a_moved_helper_is_read_where_it_was(commit, write, codes):
    helper = "from temporalio import workflow\nasync def first():\n    await workflow.sleep(1)\n"
    commit({"flow.py": module("from lib.steps import first\n---\nawait first()\n" + AB), "lib/steps.py": helper})
    write({"lib/steps.py": None, "flow.py": OLD})
    os.rmdir("lib")
    assert codes() == ["DET501"]


def test_a_deleted_workflow_is_reported_unless_it_is_a_test(commit, write, findings):
    commit({"flow.py": OLD, "tests/test_flow.py": OLD})
    write({"flow.py": None, "tests/test_flow.py": None})
    assert {(each["code"], os.path.basename(each["filename"])) for each in findings()} == {("DET505", "flow.py")}
    assert len(findings("flow.py")) == 2


def test_paths_narrow_the_comparison(commit, write, codes):
    commit({"a/flow.py": OLD, "b/flow.py": OLD})
    write({"a/flow.py": NEW})
    assert (codes("a"), codes("b"), codes("--extend-exclude=a")) == (["DET501"], [], [])


def test_before_the_first_commit_nothing_can_break(commit, write, breaking):
    write({"flow.py": NEW})
    result = breaking()
    assert (result.exit_code, result.stdout) == (0, "There is no commit yet, so no run can be open.\n")


def test_without_a_repository_it_says_so(write, breaking, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    result = breaking()
    assert result.exit_code == 2
    assert "not a git repository" in result.stderr


def test_an_unknown_revision_is_named_and_so_is_a_shallow_clone(commit, git, breaking, monkeypatch):
    commit({"flow.py": OLD})
    commit({"flow.py": NEW})
    result = breaking("--against=--nowhere")
    assert (result.exit_code, result.stderr) == (
        2,
        "error: `--nowhere` is neither a folder nor a revision that git knows\n",
    )
    git("clone", "--depth=1", Path.cwd().as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    assert breaking().exit_code == 0
    assert "the clone is shallow" in breaking("--against=HEAD~1").stderr


def test_a_new_file_that_does_not_parse_has_lost_no_workflow(commit, write, codes):
    commit({"flow.py": OLD})
    write({"flow.py": OLD.replace("await do(b)", "await do(b")})
    assert codes() == ["DET901"]


@pytest.mark.parametrize(
    "files",
    [
        {"flow.py": NEW.replace("do(c)", "do(c)  # determinism: ignore[DET501] its runs have ended")},
        {"flow.py": NEW.replace("class Order:", "class Order:  # determinism: ignore[DET5] pinned")},
        {"flow.py": NEW, "pyproject.toml": '[tool.determinism-lint.per-file-ignores]\n"flow.py" = ["DET5"]\n'},
    ],
)
def test_a_comment_or_a_setting_says_that_no_run_is_open(files, commit, write, codes):
    commit({"flow.py": OLD})
    write(files)
    assert codes() == []
    assert codes("--isolated") == (["DET501"] if "pyproject.toml" in files else [])
    assert CliRunner().invoke(main, ["check"]).exit_code == 0


def test_runs_that_are_pinned_to_their_build_cannot_break(commit, write, codes):
    def pinned(text):
        text = text.replace('name="order"', 'name="order", versioning_behavior=VersioningBehavior.PINNED')
        return "from temporalio.common import VersioningBehavior\n" + text

    commit({"flow.py": pinned(OLD)})
    write({"flow.py": pinned(NEW)})
    assert codes() == []


def test_each_version_of_a_file_is_analysed_once(commit, write, codes, monkeypatch):
    read, build = [], reading.Reader.command_graphs
    monkeypatch.setattr(
        reading.Reader, "command_graphs", lambda *given: read.append(Path(given[1]).name) or build(*given)
    )
    commit({"flow.py": OLD, "other.py": OLD.replace('"order"', '"other"')})
    write({"flow.py": NEW})
    assert (codes(), codes()) == (["DET501"], ["DET501"])
    assert sorted(read) == ["flow.py", "flow.py", "other.py"]
    commit({})
    write({"flow.py": NEW.replace("do(c)", "do(d)")})
    assert codes() == ["DET501"]
    assert read[3:] == ["flow.py"]


@pytest.mark.parametrize("output_format", ["full", "concise", "json", "sarif", "github", "gitlab"])
def test_it_has_the_formats_and_exit_codes_of_check(output_format, commit, write, breaking):
    commit({"flow.py": OLD})
    write({"flow.py": NEW})
    result = breaking("--no-cache", "--output-format", output_format)
    assert (result.exit_code, "DET501" in result.stdout) == (1, True)
    assert output_format not in ("json", "sarif", "gitlab") or json.loads(result.stdout)
    assert not Path(".determinism_lint_cache").exists()
    assert breaking("--exit-zero").exit_code == 0
