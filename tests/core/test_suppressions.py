import pytest
from support import codes, flow, inputs, lint, places, write

from determinism_lint import checker
from determinism_lint.fixes.writing import write_all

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


def test_add_ignore_silences_what_is_there_and_nothing_new(tmp_path):
    body = (
        "text = '''\n''' + str(time.time())\nif os.getenv('A'):\n    pass\nelif uuid.uuid4():\n"
        "    # determinism: ignore[DET101] reviewed\n    print(time.time(), \\\n        os.getcwd())\nstamp()"
    )
    write(
        tmp_path,
        {"flow.py": flow(body, "import os, time, uuid\nfrom helper import stamp"), "helper.py": HELPER.format("")},
    )
    rewrite = checker.add_ignores(*inputs(tmp_path), use_cache=False)
    write_all(rewrite.changes)
    text = (tmp_path / "flow.py").read_text()
    assert "# determinism: ignore[DET101, DET204] reviewed" in text
    assert (len(rewrite.changes[0].fixed), codes(lint(tmp_path))) == (5, [])
    write(tmp_path, {"flow.py": text + "        time.time()\n"})
    assert codes(lint(tmp_path)) == ["DET101"]
