import os
import subprocess

import pytest

from determinism_lint.errors import UsageError
from determinism_lint.project.discovery import discover, project_files
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.project.settings_file import WrittenSettings


def found(*paths, **overrides):
    return [os.path.relpath(path) for path in discover(paths or ["."], SettingsFinder(WrittenSettings(**overrides)))]


def test_tool_folders_and_environments_are_skipped(write):
    for name in ("b.py", "a/.hidden/c.py", "a.pyi", "node_modules/x.py", "a/.venv/x.py", "env/x.py", "env/pyvenv.cfg"):
        write(name)
    assert found() == ["a/.hidden/c.py", "b.py"]


def test_exclude_replaces_the_defaults_and_extend_exclude_adds(write):
    for name in ("a.py", "dist/a.py", "old/a.py", "deep/old/a.py"):
        write(name)
    assert found(exclude=("old",)) == ["a.py", "dist/a.py"]
    assert found(extend_exclude=("old/",)) == ["a.py", "deep/old/a.py"]


def test_each_project_excludes_its_own_files(write):
    write("one/pyproject.toml", '[tool.determinism-lint]\nextend-exclude = ["gen"]')
    write("one/gen/a.py")
    write("two/gen/a.py")
    assert found() == ["two/gen/a.py"]
    assert len(project_files(".")) == 2


def test_a_named_path_is_checked_unless_exclusion_is_forced(write):
    write("old/deep/a.py")
    write("script")
    assert found("old/deep/a.py", "script", exclude=("old",)) == ["old/deep/a.py", "script"]
    assert found("old/deep/a.py", "old", "script", exclude=("old",), force_exclude=True) == ["script"]


def test_folders_above_the_project_exclude_nothing(write, monkeypatch):
    monkeypatch.chdir(write("dist/project/a.py").parent)
    assert found(".", force_exclude=True) == found("a.py", force_exclude=True) == ["a.py"]


@pytest.mark.parametrize(
    "lines",
    [
        "build/\n!keep.py",
        "build/*\n!build/keep.py",
        "/a.py\nsrc/gen",
        "*.py\n!a.py\nsrc/a.py",
        "*\n!*/\n!keep.py",
        "**/gen/**\n!**/gen/keep.py",
        "src/**/a.py",
        "src/*.py",
        "**/build",
        "a.py/\ngen/",
        "[a-b].py",
        "*[[:space:]]*\n[[:punct:]]*",
        "[[:xdigit:]].py",
        "[!a].py\n[[:digit:]]*",
        "?.py  \n# keep.py\n\\#x.py\n\\!y.py",
        "\ufeffbuild/\r\na.py\r\n",
        "with\\ space.py\n[\nsrc**.py",
    ],
)
def test_gitignore_agrees_with_git(write, lines):
    for folder in ("", "build/", "src/", "src/gen/", "src/gen/build/", "nested/"):
        for name in ("a.py", "b.py", "c.py", "keep.py", "1st.py", "#x.py", "!y.py", "with space.py"):
            write(folder + name)
    write(".gitignore", lines)
    write("nested/.gitignore", "!a.py\n/c.py\n")
    subprocess.run(["git", "init", "-q"], check=True)
    write(".git/info/exclude", "src/b.py\n")
    command = ["git", "-c", f"core.excludesFile={os.devnull}", "ls-files", "-zo", "--exclude-standard", "*.py"]
    expected = sorted(subprocess.check_output(command, text=True).split("\0")[:-1])
    assert found() == [os.path.relpath(path) for path in project_files(".")] == expected
    assert found("src") == [name for name in expected if name.startswith("src/")]


def test_a_repository_inherits_no_ignores(write):
    write(".gitignore", "a.py")
    write("inner/.git/HEAD")
    write("inner/a.py")
    assert found() == found("inner") == ["inner/a.py"]


def test_links_lead_to_no_loop_and_no_duplicate(write, tmp_path):
    write("pkg/real.py")
    write("outside/shared.py")
    for link, target in {
        "pkg/loop": "..",
        "pkg/self.py": "self.py",
        "pkg/broken.py": "nowhere",
        "pkg/alias.py": "real.py",
        "pkg/shared.py": "../outside/shared.py",
        "same": "pkg",
    }.items():
        (tmp_path / link).symlink_to(target)
    os.mkfifo("pkg/pipe.py")
    assert found("pkg", "same", "pkg/real.py", "./pkg/") == ["pkg/real.py", "pkg/shared.py"]


def test_a_missing_path_is_an_error(write):
    with pytest.raises(UsageError, match="nowhere: No such file"):
        found("nowhere")


def test_an_unreadable_folder_is_an_error_until_it_is_excluded(write, monkeypatch):
    write("data/a.py")
    write("a.py")
    scandir = os.scandir

    # Root reads any folder, so a mode would prove nothing.
    def refuse_data(path):
        if os.path.basename(path) == "data":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse_data)
    with pytest.raises(UsageError, match="data: Permission denied"):
        found()
    assert found(extend_exclude=("data",)) == ["a.py"]
