"""A program that calls the linter finds its own process as it left it."""

import gc
import subprocess
import sys
import threading

import libcst
import pytest
from support import codes, flow, write

import determinism_lint
from determinism_lint import deep_stack


def state_of_process():
    return sys.getrecursionlimit(), gc.isenabled(), sys.modules["libcst"]


def test_other_threads_notice_nothing_of_a_check(tmp_path):
    body = "\n".join(f"arg = arg.replace('{line}', str(time.time()))" for line in range(20))
    write(tmp_path, {f"flow{number}.py": flow(body, "import time") for number in range(10)})
    usual, seen, is_done = state_of_process(), set(), threading.Event()

    def watch():
        while not is_done.wait(0.001):
            seen.add((state_of_process(), libcst.parse_module("total = 1").code))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        report = determinism_lint.check(tmp_path)
    finally:
        is_done.set()
        watcher.join()
    assert codes(report) == ["DET101"] * 200
    assert seen == {(usual, "total = 1")}


def test_a_bad_path_raises_in_the_caller(tmp_path):
    with pytest.raises(determinism_lint.UsageError, match="nowhere"):
        determinism_lint.check(tmp_path / "nowhere")


def test_a_child_that_cannot_work_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "none")
    with pytest.raises(RuntimeError, match=r"(?s)ended with exit code 1.*PYTHONHASHSEED"):
        determinism_lint.check(tmp_path)


def test_no_file_of_the_project_stands_in_for_a_module_of_the_linter(tmp_path):
    write(tmp_path, {"flow.py": flow("return time.time()", "import time"), "libcst.py": "open('ran', 'w')"})
    program = "import determinism_lint; print(len(determinism_lint.check('.').findings))"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, (tmp_path / "ran").exists()) == ("1\n", False)


@pytest.mark.parametrize("can_start", [True, False])
def test_deep_work_restores_what_it_changed(can_start, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    usual = state_of_process()
    if not can_start:
        monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(ZeroDivisionError if can_start else MemoryError):
        deep_stack.call(lambda: 1 / 0)
    assert (state_of_process(), threading.stack_size()) == (usual, 0)
