"""The cache never changes a result."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import codes, flow, inputs, lint, write

from determinism_lint import checker
from determinism_lint.pipeline import one_file
from determinism_lint.project import cache, workspace

PROJECT = {
    "app/flow.py": flow("return stamp(), ids.fresh(), missing.act()", "from helper import stamp\nimport ids, missing"),
    "app/plain.py": (
        "from kit import durable\nimport time\n@durable\nclass Plain:\n    def run(self):\n        time.time()\n"
    ),
    "kit.py": "def durable(cls):\n    return cls\n",
    "helper.py": "import time\n\n\ndef stamp():\n    return time.time()\n",
    "ids.py": "import uuid\n\n\ndef fresh():\n    return uuid.uuid4()\n",
}
CHANGES = {
    "edit": lambda root: write(root, {"helper.py": "def stamp():\n    return open('a')\n"}),
    "edit of the same size": lambda root: write(root, {"ids.py": PROJECT["ids.py"].replace("uuid4", "uuid5")}),
    "moved lines": lambda root: write(root, {"helper.py": "\n# a\n" + PROJECT["helper.py"]}),
    "rename": lambda root: (root / "helper.py").rename(root / "missing.py"),
    "deletion": lambda root: (root / "ids.py").unlink(),
    "shadowing file": lambda root: write(root, {"app/helper.py": "def stamp():\n    return 1\n"}),
    "file that was missing": lambda root: write(root, {"missing.py": "def act():\n    input()\n"}),
    "new user of a helper": lambda root: write(root, {"cli.py": "import helper\nhelper.stamp()\n"}),
    "decorator turns into a definer": lambda root: write(
        root, {"kit.py": "from temporalio.workflow import defn as durable"}
    ),
    "suppression": lambda root: write(root, {"ids.py": PROJECT["ids.py"].replace("4()", "4()  # noqa: DET102")}),
    "broken helper": lambda root: write(root, {"ids.py": "def ("}),
    "settings": lambda root: write(root, {"pyproject.toml": "[tool.determinism-lint]\nignore = ['DET101']\n"}),
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    # The files are new, and only settled ones are recognised by their stamps.
    monkeypatch.setattr(workspace, "SETTLED_NANOSECONDS", -(10**10))
    write(tmp_path, PROJECT)
    return tmp_path


def entries(root):
    return [path for path in (root / cache.FOLDER_NAME).iterdir() if path.name not in cache.MARKERS]


@pytest.mark.parametrize("paths", [(), ("app/flow.py", "app/plain.py")], ids=["all", "some"])
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_warm_run_agrees_with_a_cold_one_after(change, paths, root):
    before = lint(root, *paths, use_cache=True)
    assert lint(root, *paths, use_cache=True) == before == lint(root, *paths)
    change(root)
    after = lint(root, *paths)
    assert after != before
    assert lint(root, *paths, use_cache=True) == after


def test_a_changed_catalog_is_noticed(root):
    write(
        root, {"pyproject.toml": "[tool.determinism-lint]\ncatalogs = ['own.yaml']\n", "own.yaml": "trust: [ids.other]"}
    )
    assert codes(lint(root, use_cache=True)) == ["DET101", "DET102"]
    write(root, {"own.yaml": "trust: [ids.fresh]"})
    assert codes(lint(root, use_cache=True)) == ["DET101"]


def test_a_young_file_is_read_even_if_its_stamp_is_the_same(tmp_path):
    write(tmp_path, PROJECT)
    files = workspace.Workspace({}, {}, cache.Cache(None))
    assert files.digest(str(tmp_path / "ids.py"))
    assert files.stamps == {}


def test_another_version_reads_no_entry(tmp_path, monkeypatch):
    cache.Cache(str(tmp_path)).write("key", 1)
    assert cache.Cache(str(tmp_path)).read("key", int) == 1
    monkeypatch.setattr(cache, "linter_identity", lambda: "another")
    assert cache.Cache(str(tmp_path)).read("key", int) is None


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"DET101", b"DET104")]
)
def test_a_damaged_cache_costs_only_time(damage, root):
    expected = lint(root, use_cache=True)
    for entry in entries(root):
        entry.write_bytes(damage(entry.read_bytes()))
    assert lint(root, use_cache=True) == expected


def test_a_cache_that_cannot_be_written_costs_only_time(root):
    (root / cache.FOLDER_NAME).write_text("a file is in the way")
    assert lint(root, use_cache=True) == lint(root)


def run(root, *arguments):
    command = [sys.executable, *arguments, "-m", "determinism_lint", "check", "--output-format", "json"]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


def test_runs_that_write_at_once_agree(root):
    with ThreadPoolExecutor(4) as pool:
        outputs = {done.stdout for done in pool.map(run, [root] * 4)}
    assert outputs == {run(root).stdout}
    assert "DET102" in outputs.pop()


def test_a_warm_run_does_not_import_the_parser(root):
    assert "libcst" in run(root, "-X", "importtime").stderr
    assert "libcst" not in run(root, "-X", "importtime").stderr


def test_git_ignores_the_cache(root):
    os.rmdir(root / ".git")
    subprocess.run(["git", "init", "-q", root], check=True)
    lint(root, use_cache=True)
    status = subprocess.run(["git", "status", "--porcelain"], cwd=root, capture_output=True, text=True, check=True)
    assert entries(root)
    assert cache.FOLDER_NAME not in status.stdout


def test_worker_processes_give_the_same_report(root):
    padding = "# padding\n" * 7000
    write(root, {f"app/flow{number}.py": PROJECT["app/flow.py"] + padding for number in range(3)})
    assert lint(root, parallel=True, use_cache=True) == lint(root, parallel=False)


def on_first_analysis(monkeypatch, action):
    """Acts after the cache has been consulted, in the process that analyses."""
    analyse, pending = one_file.Analyser.analyse, [action]

    def act_then_analyse(*arguments):
        if pending:
            pending.pop()()
        return analyse(*arguments)

    monkeypatch.setattr(one_file.Analyser, "analyse", act_then_analyse)


@pytest.mark.parametrize(
    ("name", "meanwhile"), [("helper.py", "def stamp():\n    return 1\n"), ("own.yaml", "trust: [helper.stamp]")]
)
def test_an_edit_during_a_run_leaves_nothing_wrong_in_the_cache(name, meanwhile, root, monkeypatch):
    write(root, {"pyproject.toml": "[tool.determinism-lint]\ncatalogs = ['own.yaml']\n", "own.yaml": "trust: [a.b]"})
    original = (root / name).read_text()
    lint(root, use_cache=True)
    write(root, {"app/flow.py": PROJECT["app/flow.py"] + "print(edited)\n"})
    on_first_analysis(monkeypatch, lambda: write(root, {name: meanwhile}))
    lint(root, use_cache=True)
    assert codes(lint(root, use_cache=True)) == ["DET102"]
    write(root, {name: original})
    assert codes(lint(root, use_cache=True)) == ["DET101", "DET102"]


def test_a_fix_is_planned_on_the_bytes_that_it_edits(root, monkeypatch):
    lint(root, use_cache=True)
    innocent = PROJECT["helper.py"].replace("time", "shop")
    write(root, {"new.py": flow("pass")})
    on_first_analysis(monkeypatch, lambda: write(root, {"helper.py": innocent}))
    changes = checker.rewrite(*inputs(root), unsafe=True).changes
    assert [os.path.basename(change.path) for change in changes] == ["ids.py"]


def test_what_a_worker_read_must_be_what_its_parent_reads(root, monkeypatch):
    write(root, {f"app/flow{number}.py": PROJECT["app/flow.py"] + "# padding\n" * 7000 for number in range(3)})
    lint(root, use_cache=True)
    for number in range(3):
        write(root, {f"app/flow{number}.py": PROJECT["app/flow.py"] + "# other\n" * 9000})
    moved = "import time\n\n\ndef stamp():\n    pass\n    return time.time()\n"
    report = lint(root, use_cache=True, on_progress=lambda done, _: done == 1 and write(root, {"helper.py": moved}))
    rows = {
        (each.trace[-1].start.row, each.fix.edits[-1].start.row) for each in report.findings if each.code == "DET101"
    }
    assert rows in ({(5, 5)}, {(6, 6)})


def test_set_up_code_is_found_after_a_re_export_that_another_workflow_had_looked_up(tmp_path):
    setter = "import time\nfrom relay import HOOKS\ndef start():\n    HOOKS['now'] = time.time\n    Worker()\n"
    files = {
        "a_worker.py": flow("return HOOKS", setter),
        "relay.py": "HOOKS = {}\n",
        "hooks.py": "HOOKS = {}\ndef now():\n    return HOOKS['now']()\n",
        "b_flow.py": flow("return now()", "from hooks import now"),
    }
    write(tmp_path, files)
    assert codes(lint(tmp_path, use_cache=True)) == []
    write(tmp_path, {"relay.py": "from hooks import HOOKS\n"})
    assert codes(lint(tmp_path, use_cache=True)) == codes(lint(tmp_path)) == ["DET101"]
