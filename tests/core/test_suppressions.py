import itertools
import subprocess
import sys
import threading

import pytest
from support import codes, flow, lint, places, write

HELPER = (
    "import time\n\n\ndef stamp():\n"
    "    # Long enough to be left out of the outline of this module, with its comments.\n    return time.time(){}\n"
)


@pytest.mark.parametrize(
    "body",
    [
        "time.time()  # noqa: DET101",
        "time.time()  # NOQA:E501,DET101",
        "time.time()  # noqa",
        "x = 1 + \\\n    time.time() + \\\n    2  # noqa: DET101",
        "x = time.time(), '''\n# text\n'''  # noqa: DET101",
        "time.time()  # type: ignore  # noqa: DET101 reviewed",
        "time.time(\n)  # noqa: DET101",
        "time.time()  # determinism: ignore[DET101] reviewed",
        "# determinism: ignore[DET101]\n# because\ntime.time()",
        "# determinism: ignore[DET101]\nprint(\n    1,\n    time.time(),\n)",
        "print(\n    1, time.time()\n)  # determinism: ignore[DET101]",
        "print(\n    # determinism: ignore[DET101]\n    time.time(),\n)",
    ],
)
def test_silenced(body, tmp_path):
    write(tmp_path, {"flow.py": flow(body, "import time")})
    assert codes(lint(tmp_path)) == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("time.time()  # noqa: E501", ["DET101"]),
        ("time.time()  # a \\\npass  # noqa", ["DET101"]),
        ("time.time()  # noqa: DET001", ["DET101"]),
        ("time.time(), '# noqa: DET101'", ["DET101"]),
        ("time.time()  # noqa: DET102", ["DET101", "DET902"]),
        ("time.time()  # noqa: DET101, DET102", ["DET902"]),
        ("# determinism: ignore[DET101]\nif arg:\n    time.time()", ["DET902", "DET101"]),
        ("print(\n    time.time(),  # determinism: ignore[DET101]\n    time.time(),\n)", ["DET101"]),
        ("pass  # determinism: ignore[DET101]\ntime.time()", ["DET902", "DET101"]),
    ],
)
def test_not_silenced_or_unused(body, expected, tmp_path):
    write(tmp_path, {"flow.py": flow(body, "import time")})
    assert codes(lint(tmp_path)) == expected


def test_a_comment_in_a_helper_silences_every_path_to_it(tmp_path):
    user = flow("stamp()\nstamp()", "from helper import stamp")
    write(tmp_path, {"a.py": user, "b.py": user, "helper.py": HELPER.format("")})
    assert codes(lint(tmp_path)) == ["DET101"] * 4
    write(tmp_path, {"helper.py": HELPER.format("  # noqa: DET101")})
    assert codes(lint(tmp_path)) == []


def test_a_comment_in_a_helper_is_called_unused_only_when_the_whole_project_is_checked(tmp_path):
    write(tmp_path, {"flow.py": flow("pass"), "helper.py": HELPER.format("  # noqa: DET101")})
    assert codes(lint(tmp_path, "helper.py")) == []
    assert places(lint(tmp_path), tmp_path) == [("helper.py", 6, "DET902")]


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("# flake8: noqa", []),
        ("# flake8: noqa: DET101", ["DET102"]),
        ("# ruff: noqa: E501, DET102", ["DET101"]),
        ("# flake8: noqa: E501", ["DET101", "DET102"]),
        ("# ruff: noqa", ["DET101", "DET102"]),
        ("x = 1  # flake8: noqa", ["DET101", "DET102"]),
    ],
)
def test_a_comment_for_the_whole_file(comment, expected, tmp_path):
    write(tmp_path, {"flow.py": flow("time.time(), uuid.uuid4()", f"{comment}\nimport time, uuid")})
    assert codes(lint(tmp_path)) == expected


@pytest.mark.parametrize(("comment", "expected"), [("# flake8: noqa: DET101", []), ("# flake8: noqa", ["DET101"])])
def test_a_comment_for_all_of_a_helper_must_name_the_rule(comment, expected, tmp_path):
    helper = f"{comment}\n{HELPER.format('')}"
    write(tmp_path, {"flow.py": flow("stamp()", "from helper import stamp"), "helper.py": helper})
    assert codes(lint(tmp_path)) == expected


def test_a_comment_on_a_call_silences_all_behind_it(tmp_path):
    user = flow("# determinism: ignore[DET101]\nstamp()", "from helper import stamp")
    write(tmp_path, {"flow.py": user, "helper.py": HELPER.format(" + time.time()")})
    assert codes(lint(tmp_path)) == []


def calls_made(root):
    """A measure of work that, unlike time, is the same on every machine."""
    count = itertools.count()
    threading.setprofile(lambda *_: next(count))
    try:
        assert codes(lint(root)) == []
    finally:
        threading.setprofile(None)
    return next(count)


@pytest.mark.parametrize("comment", ["# determinism: ignore[DET102]", "# determinism: ignore[DET102] at=uuid.uuid4"])
def test_many_suppressions_cost_linear_work(comment, tmp_path):
    work = []
    for count in (100, 500):
        write(tmp_path, {"flow.py": flow(f"{comment}\nuuid.uuid4()\n" * count, "import uuid")})
        work.append(calls_made(tmp_path))
    assert work[1] < 6 * work[0]


@pytest.mark.parametrize("item", ["#ff00aa", "workflow import a", "workflow import (a"])
def test_a_long_line_does_not_stall_the_run(item, tmp_path):
    write(tmp_path, {"palette.py": "DETAIL = [" + f"'{item}', " * 200_000 + "]\n"})
    # It takes milliseconds in linear time, and an hour in quadratic.
    subprocess.run([sys.executable, "-m", "determinism_lint"], cwd=tmp_path, check=True, timeout=60)
