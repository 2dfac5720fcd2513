"""An edit that cannot change the findings moves them, and any other has them found again."""

import ast
import random
import shutil

import pytest
from support import FIXTURES, codes, flow, lint, write

from determinism_lint.pipeline import one_file, processes
from determinism_lint.project.cache import Cache

HELPER = '''\
import time


def stamp(label):
    """Says when."""
    count = 3
    log.info("stamping")
    return time.time()


class Holder:
    def first(self):
        return 1

    def second(self):
        return stamp("a")

    def third(self):
        return 3


def spare(items):
    return len(items)
'''
FLOW = flow("arg.go()\nnames = list(set(arg))\nreturn Holder().second(), names", "from helper import Holder")
FLOW += "\n\n@activity.defn\ndef fetch():\n    return 5\n"
HARMLESS = {
    "comment on top": ("helper.py", "import time\n", "# note\n\nimport time\n"),
    "comment at the end": ("helper.py", 'stamp("a")\n', 'stamp("a")\n\n# note\n'),
    "docstring": ("helper.py", "Says when.", "Says when.\n\n    At length."),
    "logged text": ("helper.py", '"stamping"', '"about to stamp"'),
    "renamed variable": ("helper.py", "count = 3", "number_of_tries = 3"),
    "in a method": ("helper.py", "        return 1\n", "        # one\n        return 1\n"),
    "in the workflow": ("flow.py", "        arg.go()\n", "        # note\n        arg.go()\n"),
    "unreached function": ("helper.py", "len(items)", "time.time()"),
    "unreached method": ("helper.py", "return 3", "return open('a').read()"),
    "new function": ("helper.py", "def spare", "def other():\n    return time.time()\n\n\ndef spare"),
    "new import": ("helper.py", "import time\n", "import time\nimport uuid\n"),
    "several places": ("helper.py", "):\n", "):\n# note\n"),
    "activity beside the workflow": ("flow.py", "return 5", "return input()"),
    "suppression": ("helper.py", "    return time", "    # determinism: ignore[DET101]\n    return time"),
}
TELLING = {
    "new hazard": ("helper.py", "count = 3", "count = time.monotonic()"),
    "hazard in a log": ("helper.py", '"stamping"', "time.monotonic()"),
    "logged value": ("helper.py", '"stamping"', '"stamping %s", label'),
    "removed log line": ("helper.py", '    log.info("stamping")\n', ""),
    "number": ("helper.py", "count = 3", "count = 400"),
    "early return": ("helper.py", "count = 3", "return 3"),
    "on the hazard's line": ("helper.py", "return time.time()", "return  time.time()"),
    "out of the class": ("helper.py", "    def second(self):\n        return", "def second(self):\n    return"),
    "name that hides a library": ("helper.py", "def spare", "class time:\n    time = int\n\n\ndef spare"),
    "new member": ("helper.py", "    def third", "    def __init__(self):\n        input()\n\n    def third"),
    "syntax error in what is not reached": ("flow.py", "return 5", "return = 5"),
    "workflow in a function": ("flow.py", "return 5", "@workflow.defn\n    class Inner: ..."),
    "syntax error": ("helper.py", "count = 3", "count = = 3"),
}
ABSTRACT = """
class Clock:
    def read(self):
        raise NotImplementedError
def arg_of(arg) -> Clock:
    return arg
"""
HEIR = "class Wall(Clock):\n    def read(self):\n        return time.time()\n"


def analyses_after(edit, root, monkeypatch):
    write(root, {"helper.py": HELPER, "flow.py": FLOW})
    before = lint(root, use_cache=True)
    name, old, new = edit
    (root / name).write_text((root / name).read_text().replace(old, new))
    fresh, analysed, analyse = lint(root), [], one_file.Analyser.analyse
    monkeypatch.setattr(one_file.Analyser, "analyse", lambda *task: analysed.append(task) or analyse(*task))
    assert len(before.findings) == 2
    assert lint(root, use_cache=True) == fresh
    return [task[1] for task in analysed if task[1].endswith("flow.py")]


@pytest.mark.parametrize("edit", HARMLESS.values(), ids=HARMLESS)
def test_a_harmless_edit_needs_no_analysis(edit, tmp_path, monkeypatch):
    assert analyses_after(edit, tmp_path, monkeypatch) == []


@pytest.mark.parametrize("edit", TELLING.values(), ids=TELLING)
def test_any_other_edit_gets_one(edit, tmp_path, monkeypatch):
    assert len(analyses_after(edit, tmp_path, monkeypatch)) == 1


def test_an_edit_of_a_helper_is_analysed_only_for_the_workflows_that_run_it(tmp_path, monkeypatch):
    calling = {f"{name}.py": flow(f"return {name}(arg)", f"from helper import {name}") for name in ("spare", "stamp")}
    write(tmp_path, {"helper.py": HELPER, **calling})
    lint(tmp_path, use_cache=True)
    write(tmp_path, {"helper.py": HELPER.replace("count = 3", "input()")})
    analysed, analyse = [], one_file.Analyser.analyse
    monkeypatch.setattr(one_file.Analyser, "analyse", lambda *task: analysed.append(task[1]) or analyse(*task))
    assert (len(lint(tmp_path, use_cache=True).findings), analysed) == (2, [str(tmp_path / "stamp.py")])


@pytest.mark.parametrize(
    ("helper", "call", "old", "new"),
    [
        ("MAKERS = []\ndef set_up():\n    return 1\n", "helper.MAKERS[0]()", "return 1", "MAKERS.append(time.time)"),
        ("MAKERS = []\n", "helper.MAKERS[0]()", "[]\n", "[]\nMAKERS.append(time.time)\n"),
        (ABSTRACT, "arg_of(arg).read()", "raise NotImplementedError", "return time.time()"),
        (ABSTRACT, "arg_of(arg).read()", "def arg_of", f"{HEIR}def arg_of"),
    ],
    ids=["setter", "registration", "abstract method", "subclass"],
)
def test_code_that_no_workflow_ran_may_come_to_matter(helper, call, old, new, tmp_path):
    files = {
        "helper.py": f"import time\n{helper}",
        "flow.py": flow(f"return {call}", "import helper\nfrom helper import *"),
    }
    write(tmp_path, files)
    assert codes(lint(tmp_path, use_cache=True)) == []
    write(tmp_path, {"helper.py": files["helper.py"].replace(old, new)})
    assert codes(lint(tmp_path, use_cache=True)) == ["DET101"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("list[str]\n    count: int = 1", "set[str]\n    count: int = 2"), ("Field(default=1)", "Field(default=1, gt=0)")],
    ids=["two fields at once", "bound of a field"],
)
def test_an_edit_of_a_model_that_shows_in_no_operation_is_noticed(old, new, tmp_path):
    model = "from pydantic import BaseModel, Field\nclass Order(BaseModel):\n    tags: list[str]\n    count: int = 1\n"
    model += "    took: float = Field(default=1)\n"
    body = "start = time.time()\nawait workflow.sleep(1)\nreturn list(arg.tags), Order(took=time.time() - start)"
    text = flow(body, "import time\nfrom model import Order").replace("arg)", "arg: Order)")
    write(tmp_path, {"model.py": model, "flow.py": text})
    before = lint(tmp_path, use_cache=True)
    write(tmp_path, {"model.py": model.replace(old, new)})
    assert before != lint(tmp_path) == lint(tmp_path, use_cache=True)


def test_a_result_whose_looks_another_run_overwrote_is_not_kept(tmp_path):
    write(tmp_path, {"helper.py": "STEP = 1\n", "flow.py": flow("return STEP", "from helper import STEP")})
    lint(tmp_path, use_cache=True)
    Cache(str(tmp_path)).write("read sets", (["another"], {}))
    write(tmp_path, {"helper.py": "import time\nSTEP = time.time()\n"})
    assert codes(lint(tmp_path, use_cache=True)) == ["DET305"]


def without_one_part(text):
    """The text without each statement of the module or a class, and with each function emptied."""
    lines, pending = text.split("\n"), list(ast.parse(text).body)
    for node in pending:
        pending += node.body if isinstance(node, ast.ClassDef) else ()
        for first in [node, *(node.body[:1] if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else ())]:
            start = min(each.lineno for each in [first, *getattr(first, "decorator_list", ())])
            yield "\n".join([*lines[: start - 1], " " * first.col_offset + "pass", *lines[node.end_lineno :]])


@pytest.mark.parametrize("project", sorted((FIXTURES / "findings").iterdir()), ids=lambda path: path.name)
def test_the_cache_follows_a_part_that_is_taken_out_and_put_back(project, tmp_path):
    root = shutil.copytree(project, tmp_path / "project")
    write(root, {})
    whole = lint(root, use_cache=True, plan_fixes=False)
    texts = {path: path.read_text(encoding="utf-8") for path in sorted(root.rglob("*.py"))}
    edits = [(path, edited) for path, text in texts.items() for edited in without_one_part(text)]
    for path, edited in random.Random(5).choices(edits, k=5):
        path.write_text(edited, encoding="utf-8")
        assert lint(root, use_cache=True, plan_fixes=False) == lint(root, plan_fixes=False)
        path.write_text(texts[path], encoding="utf-8")
        assert lint(root, use_cache=True, plan_fixes=False) == whole


def test_a_new_test_that_starts_a_worker_needs_no_analysis(tmp_path, monkeypatch):
    write(tmp_path, {"flow.py": flow("return CLOCK()", "import time\nCLOCK = time.time")})
    before = lint(tmp_path, use_cache=True).findings
    write(tmp_path, {"tests/test_flow.py": "Worker(client)"})
    monkeypatch.delattr(one_file.Analyser, "analyse")
    assert (len(before), lint(tmp_path, use_cache=True).findings) == (1, before)


@pytest.mark.parametrize("is_unsaved", [False, True])
def test_after_any_series_of_edits_the_cache_answers_as_a_new_run(is_unsaved, tmp_path):
    chance, texts = random.Random(7), {"helper.py": HELPER, "flow.py": FLOW}
    write(tmp_path, texts)
    for _ in range(120):
        name = chance.choice(list(texts))
        lines = texts[name].split("\n")
        row = chance.randrange(len(lines))
        indent = lines[row].removesuffix(lines[row].lstrip())
        new = chance.choice(["# note", "", "log.info('a')", "unused = 2", "pass", "time.time()"])
        is_added = lines[row].strip() not in ("# note", "log.info('a')", "unused = 2", "pass", "time.time()")
        if row and lines[row - 1].lstrip().startswith("@"):
            continue
        lines[row : row + (not is_added)] = [indent + new]
        texts[name] = "\n".join(lines)
        buffers = {str(tmp_path / name): text for name, text in texts.items()} if is_unsaved else {}
        kept = lint(tmp_path, use_cache=True, buffers=buffers) if is_unsaved else None
        write(tmp_path, {name: text.encode() for name, text in texts.items()})
        assert (kept or lint(tmp_path, use_cache=True)) == lint(tmp_path)


def test_workers_that_are_started_without_fork_give_the_same_report(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "CAN_FORK", False)
    monkeypatch.setattr(processes.os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    write(tmp_path, {"helper.py": HELPER, **{f"flow{number}.py": FLOW + "# padding\n" * 40_000 for number in range(2)}})
    report = lint(tmp_path, parallel=True)
    assert (len(report.findings), report) == (4, lint(tmp_path, parallel=False))
    for comment, parallel in (("# one", False), ("# two", True)):  # the first leaves a warm analyser behind
        unsaved = {str(tmp_path / "helper.py"): f"{HELPER}\nprint({parallel})  {comment}\nx = y"}
        assert codes(lint(tmp_path, parallel=parallel, buffers=unsaved)) == codes(report)
