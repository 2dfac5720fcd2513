"""Work that is shared, between workflows, processes or edits, is done once and changes no result."""

import multiprocessing
import os
import random
import shutil
import signal
from collections import Counter

import pytest
from support import FIXTURES, codes, flow, inputs, lint, write

from determinism_lint import checker
from determinism_lint.errors import FileChangedError
from determinism_lint.pipeline import processes, workers
from determinism_lint.project.cache import Cache
from determinism_lint.project.workspace import Workspace
from determinism_lint.resolve.domain import contexts

needs_fork = pytest.mark.skipif(not processes.CAN_FORK, reason="this work is only shared with forked processes")
PROJECTS = sorted(path for path in (FIXTURES / "findings").iterdir() if path.is_dir())
BOX = """
    class Box:
        def __init__(self):
            self.maker = int

        def chosen(self):
            return self.maker

    _BOX = Box()

    def box():
        return _BOX
"""


@pytest.fixture
def solved(monkeypatch):
    """Counts the frames that are made of each function."""
    counts, make = Counter(), contexts.Context.__init__

    def count_and_make(context, key, plan):
        counts[key.code.graph.name] += bool(plan.ops)
        make(context, key, plan)

    monkeypatch.setattr(contexts.Context, "__init__", count_and_make)
    return counts


def unsaved(root, name, text):
    return lint(root, buffers={str(root / name): text})


def using_the_box(change=""):
    return flow("return MAKE()", f"import time\nfrom box import box\nBOX = box()\n{change}\nMAKE = BOX.chosen()")


def test_an_object_that_is_built_at_import_is_solved_once_for_all_workflows(tmp_path, solved):
    write(tmp_path, {"box.py": BOX, **{f"{name}.py": using_the_box() for name in "abc"}})
    assert (codes(lint(tmp_path)), solved["__init__"], solved["chosen"]) == ([], 1, 1)


@pytest.mark.parametrize("changer", ["a.py", "z.py"])
def test_what_one_workflow_s_file_stores_at_import_is_not_seen_by_another(changer, tmp_path):
    write(tmp_path, {"box.py": BOX, changer: using_the_box("BOX.maker = time.time"), "m.py": using_the_box()})
    assert [(os.path.basename(each.path), each.code) for each in lint(tmp_path).findings] == [(changer, "DET101")]


def test_an_unsaved_edit_solves_only_its_own_file_again(tmp_path, solved):
    text = flow("return stamp()", "from helper import stamp")
    write(tmp_path, {"flow.py": text, "helper.py": "import time\ndef stamp():\n    return time.time()\n"})
    unsaved(tmp_path, "flow.py", text)
    report = unsaved(tmp_path, "flow.py", text.replace("stamp()", "stamp(), open(arg)"))
    assert (codes(report), solved["run"], solved["stamp"]) == (["DET101", "DET201"], 2, 1)


def test_an_unsaved_edit_reaches_a_helper_that_only_knows_its_class_by_an_annotation(tmp_path):
    files = {
        "flow.py": flow("return pass_on(arg)", "from middle import pass_on"),
        "middle.py": "from kinds import Clock\nfrom end import use\ndef pass_on(it: Clock):\n    return use(it)\n",
        "end.py": "def use(thing):\n    return thing.read()\n",
        "kinds.py": "from decimal import Decimal as Clock\n",
    }
    write(tmp_path, files)
    assert codes(unsaved(tmp_path, "kinds.py", files["kinds.py"])) == []
    own = "import time\nclass Clock:\n    def read(self):\n        return time.time()\n"
    assert codes(unsaved(tmp_path, "kinds.py", own)) == ["DET101"]


@pytest.mark.parametrize("project", PROJECTS, ids=lambda path: path.name)
def test_a_process_that_stays_warm_answers_each_edit_as_a_new_one(project, tmp_path):
    root, chance = shutil.copytree(project, tmp_path / "project"), random.Random(3)
    write(root, {})
    texts = {path: path.read_text(encoding="utf-8") for path in sorted(root.rglob("*.py"))}
    for path in chance.choices(list(texts), k=3):
        lines = texts[path].split("\n")
        row = chance.choice([at for at, line in enumerate(lines) if "(" in line and line[-1] != ":"] or [0])
        edited = "\n".join([*lines[:row], *lines[row + 1 :]])
        warm = lint(root, buffers={str(path): edited}, plan_fixes=False)
        path.write_text(edited, encoding="utf-8")
        assert warm == lint(root, plan_fixes=False)


@needs_fork
def test_several_processes_give_the_same_report_and_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "usable_cores", lambda: 2)
    monkeypatch.setattr(workers, "MIN_PARALLEL_BYTES", 1)
    stages, spread = [], processes.spread
    monkeypatch.setattr(processes, "spread", lambda *given, **more: stages.append(given) or spread(*given, **more))
    text = flow("return uuid.uuid4(), open('a').read(), stamp()", "import uuid\nfrom helper import stamp")
    write(tmp_path, {"helper.py": "import time\ndef stamp():\n    return time.time()\n", "a.py": text, "b.py": text})
    report = lint(tmp_path, use_cache=True)
    assert (len(stages), sum(bool(each.fix) for each in report.findings)) == (1, 4)
    assert report == lint(tmp_path, parallel=False)
    write(tmp_path, {"helper.py": "def stamp():\n    return 1\n"})
    assert codes(lint(tmp_path, use_cache=True)) == ["DET102", "DET201"] * 2


def from_two_processes(in_helper, monkeypatch):
    """Spreads two items, of which each process takes one. An item gives whether this process did it."""
    monkeypatch.setattr(processes, "usable_cores", lambda: 2)
    parent, both_began = os.getpid(), multiprocessing.get_context("fork").Barrier(2)
    done = []

    def work(item):
        if not done:
            both_began.wait(timeout=30)
        done.append(item)
        return True if os.getpid() == parent else in_helper()

    return sorted(processes.spread(work, [0, 1], Workspace({}, {}, Cache(None))))


@needs_fork
def test_a_helper_does_its_part(monkeypatch):
    assert from_two_processes(lambda: False, monkeypatch) == [False, True]


@needs_fork
@pytest.mark.parametrize("mishap", [lambda: 1 / 0, lambda: os.kill(os.getpid(), signal.SIGKILL)], ids=["fails", "dies"])
def test_the_part_of_a_helper_that_fails_or_dies_is_done_again(mishap, monkeypatch, capfd):
    assert from_two_processes(mishap, monkeypatch) == [True, True]
    assert capfd.readouterr() == ("", "")


@needs_fork
def test_the_work_is_done_where_no_helper_can_start(monkeypatch):
    def refuse():
        raise BlockingIOError("Resource temporarily unavailable")

    monkeypatch.setattr(processes, "usable_cores", lambda: 2)
    monkeypatch.setattr(os, "fork", refuse)
    assert processes.spread(str, [0, 1], Workspace({}, {}, Cache(None))) == ["0", "1"]


def test_a_file_that_another_process_saw_differently_ends_the_attempt(tmp_path):
    ours, theirs, path = Workspace({}, {}, Cache(None)), Workspace({}, {}, Cache(None)), tmp_path / "a.py"
    for workspace, text in ((ours, "one"), (theirs, "two")):
        path.write_text(text)
        workspace.digest(str(path))
    with pytest.raises(FileChangedError):
        ours.learn(theirs.take_lessons())


def test_a_series_solves_a_helper_once_and_checks_the_text_that_it_is_given(tmp_path, solved):
    text = flow("return stamp()", "from helper import stamp")
    write(tmp_path, {"helper.py": "import time\ndef stamp():\n    return time.time()\n", "a.py": text, "b.py": text})
    series = checker.Series(inputs(tmp_path)[1])
    assert [codes(series.check(str(tmp_path / name), text)) for name in ("a.py", "b.py")] == [["DET101"]] * 2
    assert solved["stamp"] == 1
    write(tmp_path, {"helper.py": "def stamp():\n    return input()\n"})
    assert codes(series.check(str(tmp_path / "a.py"), text)) == codes(lint(tmp_path, "a.py")) != ["DET101"]
    assert codes(series.check(str(tmp_path / "b.py"), flow("return open(arg)"))) == ["DET201"]


def test_the_workflows_of_one_file_give_the_same_report_from_several_processes(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "usable_cores", lambda: 2)
    shares, spread = [], processes.spread
    monkeypatch.setattr(
        processes, "spread", lambda work, items, *more: shares.extend(items) or spread(work, items, *more)
    )
    top = "import time\ndef stamp():\n    return time.time()\n" + "# padding\n" * 50_000
    bodies = ["print(stamp())  # noqa: DET201", "return stamp()", "arg.go(stamp())"]
    flows = [flow(body).replace("Flow", f"Flow{number}") for number, body in enumerate(bodies)]
    write(tmp_path, {"flows.py": top + "".join(flows)})
    report = lint(tmp_path)
    assert (len(shares), sorted(codes(report)), len(report.findings[0].others)) == (3, ["DET101", "DET902"], 2)
    assert report == lint(tmp_path, parallel=False)
