"""`--add-ignore` silences today's hazards, and no later one."""

import subprocess
import sys

import pytest
from support import codes, flow, inputs, lint, write

from determinism_lint import checker
from determinism_lint.fixes.writing import write_all

HEAD = "import os, socket, time, uuid\nfrom helper import stamp"
HELPER = "import time\n\n\ndef stamp():\n    return time.time()\n"
CLOCK = "# determinism: ignore[DET101] at=time.time"


def add_ignore(root, *paths):
    """Returns the comments of each file."""
    write_all(checker.add_ignores(*inputs(root, *paths), use_cache=False).changes)
    assert codes(lint(root, *paths)) == []
    assert checker.add_ignores(*inputs(root, *paths), use_cache=False).changes == ()
    lines = {path.name: path.read_text().splitlines() for path in root.glob("*.py")}
    return {name: [line.strip() for line in own if line.strip().startswith("#")] for name, own in lines.items()}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_one_comment_where_the_hazard_is_written_serves_every_way_to_it(tmp_path):
    user = flow("stamp()\nstamp()", HEAD)
    write(tmp_path, {"a.py": user, "b.py": user, "helper.py": HELPER})
    assert add_ignore(tmp_path) == {"a.py": [], "b.py": [], "helper.py": [CLOCK]}


@pytest.mark.parametrize("paths", [(), ("flow.py",)], ids=["all", "helper not given"])
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("helper.py", "():\n", "():\n    time.time()\n"),
        ("helper.py", "time.time()", "time.time() - time.time()"),
        ("helper.py", "time.time()", "time.monotonic(), time.time()"),
        ("flow.py", "time.time()", "time.time(), time.time()"),
        ("flow.py", "os.getenv('A')", "socket.gethostname(), os.getenv('A')"),
    ],
)
def test_a_later_hazard_fails(name, old, new, paths, tmp_path):
    write(tmp_path, {"flow.py": flow("return time.time(), stamp(), os.getenv('A')", HEAD), "helper.py": HELPER})
    add_ignore(tmp_path, *paths)
    edit(tmp_path / name, old, new)
    assert len(lint(tmp_path, *paths).findings) == 1
    add_ignore(tmp_path, *paths)


def test_another_hazard_in_place_of_the_old_one_fails(tmp_path):
    write(tmp_path, {"flow.py": flow("return os.getenv('A')", HEAD)})
    add_ignore(tmp_path)
    edit(tmp_path / "flow.py", "os.getenv('A')", "socket.gethostname()")
    assert codes(lint(tmp_path)) == ["DET902", "DET204"]


def test_a_comment_too_many_is_unused(tmp_path):
    write(tmp_path, {"flow.py": flow("return time.time() - time.time()", HEAD)})
    assert add_ignore(tmp_path) == {"flow.py": [CLOCK, CLOCK]}
    edit(tmp_path / "flow.py", "time.time() - ", "")
    assert codes(lint(tmp_path)) == ["DET902"]


def test_a_helper_that_may_not_be_written_is_named_at_the_call(tmp_path):
    write(tmp_path, {"flow.py": flow("stamp()", HEAD), "helper.py": HELPER})
    comments = add_ignore(tmp_path, "flow.py")
    assert comments == {"flow.py": ["# determinism: ignore[DET101] at=helper.py:time.time"], "helper.py": []}
    assert codes(lint(tmp_path)) == []


def test_present_comments_keep_their_text_and_their_line(tmp_path):
    body = (
        "# determinism: ignore[DET204] reviewed\n# pylint: disable-next=all\n"
        "print(\n    time.time(),  # noqa: DET101\n    time.time(),\n    os.getcwd(),\n)"
    )
    write(tmp_path, {"flow.py": flow(body, HEAD)})
    expected = ["# determinism: ignore[DET204] reviewed", CLOCK, "# pylint: disable-next=all"]
    assert add_ignore(tmp_path) == {"flow.py": expected}


def test_comments_fit_any_statement_and_survive_a_formatter(tmp_path):
    body = (
        "text = '''\n# noinspection''' + str(time.time())\nif os.getenv('A'):\n    pass\nelif uuid.uuid4():\n"
        "    print(time . time(), \\\n        os.getcwd())\n"
        f"return list({{'a', 'b'}}), START, '{'long ' * 20}', os.environ['B'], stamp()"
    )
    write(tmp_path, {"flow.py": flow(body, f"{HEAD}\nSTART = time.time()"), "helper.py": HELPER})
    before = codes(lint(tmp_path))
    assert {"DET301", "DET305"} < set(before)
    comments = add_ignore(tmp_path)
    assert sum("at=" in each for own in comments.values() for each in own) == len(before)
    subprocess.run([sys.executable, "-m", "ruff", "format", "--isolated", "-q", tmp_path], check=True, cwd=tmp_path)
    assert codes(lint(tmp_path)) == []


def test_a_helper_that_is_broken_elsewhere_is_named_at_the_call(tmp_path):
    broken = f"{HELPER}\n\ndef unused():\n    '{'Too long for the outline. ' * 4}'\n    return 1 +\n"
    write(tmp_path, {"flow.py": flow("stamp()", HEAD), "helper.py": broken})
    assert add_ignore(tmp_path)["flow.py"] == ["# determinism: ignore[DET101] at=helper.py:time.time"]
