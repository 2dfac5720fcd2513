"""The earlier text of a file is really read, wherever git keeps it, and a hook compares what is being committed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from edits import AB, module

OLD, NEW = module(AB), module("await do(c)\n" + AB)
HELPER = "from temporalio import workflow\n\nasync def first():\n    await workflow.sleep(1)\n"
EDITED_HELPER = HELPER.replace("workflow.sleep(1)", "workflow.execute_activity('d')")
WITH_HELPER = module("from lib.steps import first\n---\nawait first()\n" + AB)


def relink(name, target):
    os.remove(name)
    os.symlink(target, name)


def test_a_path_may_lead_through_a_link(commit, write, codes, findings, tmp_path):
    commit({"app/flow.py": OLD})
    os.symlink("work", tmp_path / "link")
    os.symlink("app", "current")
    given = [str(tmp_path / "link/app"), str(tmp_path / "link/app/flow.py"), "../link"]
    assert [codes(each) for each in given] == [[]] * 3
    write({"app/flow.py": NEW})
    assert [len(findings(each)) for each in given] == [1] * 3
    assert codes("current") == ["DET501"]
    write({"app/flow.py": None})
    assert [codes(each) for each in given] == [["DET505"]] * 3


def test_a_link_may_lead_to_a_file_that_is_not_named_as_python(commit, write, codes):
    os.symlink("flow.txt", "flow.py")
    commit({"flow.txt": OLD})
    assert codes() == []
    write({"flow.txt": NEW})
    assert codes() == ["DET501"]


@pytest.mark.parametrize(("link", "first", "second"), [("flow.py", "v1/flow.py", "v2/flow.py"), ("app", "v1", "v2")])
def test_a_link_that_gets_another_target_is_an_edit(link, first, second, commit, codes):
    os.symlink(first, link)
    commit({"v1/flow.py": OLD, "v2/flow.py": NEW})
    assert codes() == []
    relink(link, second)
    assert codes() == codes(link) == ["DET501"]


def test_a_second_name_of_a_file_may_come_and_go(commit, breaking):
    os.symlink("flow.py", "alias.py")
    commit({"flow.py": OLD})
    assert breaking().stdout == "Compared 2 workflows with HEAD: no findings.\n"
    os.rename("alias.py", "other.py")
    assert breaking().exit_code == 0


@pytest.mark.parametrize("against", ["HEAD", "../old"])
def test_a_helper_may_be_behind_a_link(against, commit, write, codes):
    os.symlink("shared/v1", "lib")
    commit({"flow.py": WITH_HELPER, "shared/v1/steps.py": HELPER, "shared/v2/steps.py": EDITED_HELPER})
    shutil.copytree(".", "../old", symlinks=True)
    assert codes("--against", against) == []
    write({"shared/v1/steps.py": EDITED_HELPER})
    assert codes("--against", against) == ["DET501"]
    write({"shared/v1/steps.py": HELPER})
    relink("lib", "shared/v2")
    assert codes("--against", against) == ["DET501"]


def test_a_loop_of_links_does_no_harm(commit, codes):
    os.symlink("loop.py", "loop.py")
    commit({"flow.py": OLD})
    assert codes() == []


@pytest.mark.parametrize("bit", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_that_git_is_told_not_to_look_at_is_compared(bit, commit, git, write, codes):
    commit({"flow.py": OLD})
    git("update-index", bit, "flow.py")
    write({"flow.py": NEW})
    assert codes() == ["DET501"]


def test_a_file_outside_a_sparse_checkout_is_not_lost(commit, git, codes):
    commit({"a/flow.py": OLD, "b/notes.py": ""})
    git("sparse-checkout", "set", "b")
    assert codes() == codes("--pre-commit") == []


def test_a_filtered_file_is_read_as_it_would_be_checked_out(commit, git, write, codes):
    for way in ("clean", "smudge"):
        git("config", f"filter.turn.{way}", "tr a-z n-za-m")
    commit({".gitattributes": "*.py filter=turn\n", "flow.py": OLD})
    write({"flow.py": NEW})
    assert codes() == ["DET501"]


def test_a_tracked_file_is_compared_although_git_would_ignore_it(commit, write, codes):
    commit({"app/flow.py": WITH_HELPER, "lib/steps.py": HELPER})
    commit({".gitignore": "app/\n"})
    write({"lib/steps.py": EDITED_HELPER})
    assert codes() == ["DET501"]


def test_what_git_never_had_is_not_passed_as_compared(commit, write, codes, breaking):
    commit({".gitignore": "lib/\nmade.py\n", "flow.py": WITH_HELPER, "lib/steps.py": HELPER, "made.py": OLD})
    write({"../outside/flow.py": OLD})
    assert codes("made.py") == codes("../outside") == ["DET508"]
    result = breaking()
    assert result.exit_code == 0
    assert f"{Path('lib/steps.py')} is no part of HEAD, and is taken as unchanged" in result.stderr


def test_a_copy_has_its_own_text_of_an_ignored_helper(write, codes):
    for folder, helper in (("../old", HELPER), (".", EDITED_HELPER)):
        files = {".git/HEAD": "", ".gitignore": "lib/\n", "flow.py": WITH_HELPER, "lib/steps.py": helper}
        write({f"{folder}/{name}": text for name, text in files.items()})
    assert codes("--against=../old") == ["DET501"]


@pytest.fixture
def submodule(commit, git, write):
    """Makes a repository of some files, and adds it to another."""

    def submodule(name, files, parent="."):
        write({f"../{name}/{path}": text for path, text in files.items()})
        for step in (["init"], ["add", "."], ["commit", "--message=First"]):
            git("-C", f"../{name}", *step)
        git("-C", parent, "-c", "protocol.file.allow=always", "submodule", "add", os.path.abspath(f"../{name}"))

    return submodule


def test_a_submodule_is_compared_with_the_commit_that_was_recorded(submodule, commit, git, write, codes):
    submodule("lib", {"steps.py": HELPER})
    commit({"flow.py": WITH_HELPER})
    assert codes() == []
    write({"lib/steps.py": EDITED_HELPER})
    assert (codes(), codes("--pre-commit")) == (["DET501"], [])
    git("-C", "lib", "commit", "--all", "--message=Edit")
    assert (codes(), codes("--pre-commit")) == (["DET501"], [])
    git("add", "lib")
    assert codes("--pre-commit") == ["DET501"]


def test_a_submodule_may_be_nested(submodule, commit, git, write, codes):
    submodule("outer", {"notes.py": ""})
    submodule("inner", {"flow.py": OLD}, parent="outer")
    git("-C", "outer", "commit", "--message=Nest")
    commit({})
    write({"outer/inner/flow.py": NEW})
    assert codes() == ["DET501"]


def test_a_submodule_may_come_move_and_go(submodule, commit, git, write, codes):
    commit({"flow.py": OLD})
    submodule("flows", {"flow.py": OLD})
    write({"flow.py": None})
    assert codes() == []
    write({"flows/flow.py": NEW})
    assert codes() == ["DET501"]
    write({"flows/flow.py": OLD})
    commit({})
    git("mv", "flows", "moved")
    assert codes() == []
    git("rm", "--force", "moved")
    assert codes() == ["DET505"]


def test_a_submodule_whose_commit_is_missing_is_an_error(submodule, commit, git, breaking):
    submodule("flows", {"flow.py": OLD})
    git("update-index", "--cacheinfo", f"160000,{'1' * 40},flows")
    git("commit", "--message=Record a commit that was never fetched")
    result = breaking()
    assert result.exit_code == 2 and "cannot read the submodule flows at 111111111111" in result.stderr
    assert breaking("--extend-exclude=flows").exit_code == 0


def test_a_submodule_that_is_not_checked_out_matters_only_if_it_moved(submodule, commit, git, write, breaking):
    submodule("flows", {"flow.py": OLD})
    commit({})
    write({"flows/flow.py": NEW})
    git("-C", "flows", "commit", "--all", "--message=Edit")
    commit({})
    git("submodule", "deinit", "flows")
    assert (breaking().exit_code, breaking("--against=HEAD~1").exit_code) == (0, 2)


def test_a_git_hook_reads_submodules_with_their_own_index(submodule, commit, git, write):
    submodule("flows", {"flow.py": OLD})
    commit({})
    write({".git/hooks/pre-commit": f'#!/bin/sh\n"{sys.executable}" -m determinism_lint breaking --pre-commit\n'})
    os.chmod(".git/hooks/pre-commit", 0o755)
    write({"flows/flow.py": NEW})
    git("-C", "flows", "commit", "--all", "--message=Edit")
    done = subprocess.run(["git", "commit", "--all", "--message=Move on"], capture_output=True, text=True)
    assert done.returncode == 1 and "DET501" in done.stderr


def test_an_untracked_file_holds_no_workflow_of_a_commit(commit, git, codes):
    commit({"flow.py": OLD})
    git("rm", "--cached", "flow.py")
    assert codes("--pre-commit") == ["DET505"]
    os.rename("flow.py", "orders.py")
    assert (codes(), codes("--pre-commit")) == ([], ["DET505"])
    git("add", "orders.py")
    assert codes("--pre-commit") == []


def test_an_untracked_file_shadows_no_module_of_a_commit(commit, git, write, codes):
    commit({"flow.py": WITH_HELPER, "lib/steps.py": HELPER})
    write({"lib/steps.py": EDITED_HELPER, "lib/steps/__init__.py": HELPER})
    git("add", "--update")
    assert (codes(), codes("--pre-commit")) == ([], ["DET501"])


def test_the_staged_text_is_compared_and_shown_but_not_fixed(commit, git, write, breaking):
    commit({"flow.py": OLD})
    write({"flow.py": NEW})
    git("add", "flow.py")
    write({"flow.py": OLD})
    result = breaking("--pre-commit", "--fix", "--unsafe-fixes")
    assert result.exit_code == 1 and "await do(c)" in result.stdout
    assert Path("flow.py").read_text() == OLD


@pytest.fixture
def pre_commit(commit, tmp_path):
    """Runs the hook under the real pre-commit, from this environment."""
    entry = f"{sys.executable} -m determinism_lint breaking --pre-commit --force-exclude"
    hook = f"id: determinism-lint-breaking, name: breaking, entry: '{entry}', language: system"
    config = f"repos:\n- repo: local\n  hooks:\n  - {{{hook}, pass_filenames: false, always_run: true}}\n"
    commit({".pre-commit-config.yaml": config, "flow.py": OLD})

    def run(*arguments):
        command = [sys.executable, "-m", "pre_commit", "run", *arguments]
        environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "home")}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        return done.returncode, "DET501" in done.stdout

    return run


def test_pre_commit_compares_a_range_from_its_merge_base(pre_commit, commit, git):
    git("branch", "harmless")
    git("switch", "--create", "harmful")
    commit({"flow.py": NEW})
    assert pre_commit("--from-ref=main", "--to-ref=HEAD") == (1, True)
    git("switch", "harmless")
    commit({"notes.py": ""})
    assert pre_commit("--from-ref=harmful", "--to-ref=HEAD") == (0, False), "the other branch's edit is not this one's"
    assert pre_commit("--from-ref=main", "--to-ref=harmful") == (1, True), "it need not be checked out"


def test_pre_commit_compares_the_working_tree_when_asked_about_all_files(pre_commit, write):
    write({"flow.py": NEW})
    assert (pre_commit(), pre_commit("--all-files")) == ((0, False), (1, True))


def test_against_comes_before_the_range_of_pre_commit(commit, codes, monkeypatch):
    commit({"flow.py": OLD})
    commit({"flow.py": NEW})
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD~1")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD")
    assert (codes(), codes("--pre-commit"), codes("--pre-commit", "--against=HEAD")) == ([], ["DET501"], [])
