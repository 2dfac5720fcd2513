import json
import subprocess

import pytest
from click.testing import CliRunner

from determinism_lint.cli import main


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files below the working folder, or deletes them."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for name in ("PRE_COMMIT", "PRE_COMMIT_FROM_REF", "PRE_COMMIT_TO_REF"):  # the tests may run in a hook
        monkeypatch.delenv(name, raising=False)

    def write(files):
        for name, content in files.items():
            path = tmp_path / "work" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    return write


@pytest.fixture
def breaking(write):
    return lambda *arguments: CliRunner().invoke(main, ["breaking", *arguments], catch_exceptions=False)


@pytest.fixture
def findings(breaking):
    return lambda *arguments: json.loads(breaking("--output-format=json", *arguments).stdout)


@pytest.fixture
def codes(findings):
    return lambda *arguments: sorted({each["code"] for each in findings(*arguments)})


@pytest.fixture
def git(write, monkeypatch):
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.setenv(f"GIT_{name}", "tests")
    return lambda *arguments: subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def commit(write, git):
    git("init", "--initial-branch=main")

    def commit(files):
        write(files)
        git("add", "--all")
        git("commit", "--message=Change")

    return commit
