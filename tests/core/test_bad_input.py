"""What Python compiles is linted; what is past a limit gets DET901; and neither harms the other files."""

import subprocess
import sys

import pytest
from support import codes, flow, lint, places, write

from determinism_lint.fixes.planner import Planner
from determinism_lint.syntax import parsing

CLOCK = "time.time()"
DEEP = {
    "elif": "if arg == 0:\n    pass\n"
    + "".join(f"elif arg == {n}:\n    pass\n" for n in range(1, 1000))
    + f"else:\n    {CLOCK}",
    "additions": " + ".join(["arg"] * 900 + [CLOCK]),
    "or": " or ".join(["arg"] * 900 + [CLOCK]),
    "chained calls": CLOCK + ".real.conjugate()" * 250,
    "brackets": "[" * 190 + CLOCK + "]" * 190,
    "adjacent strings": "(" + "'a'\n" * 900 + f"f'{{{CLOCK}}}')",
    "conditionals": "1 if arg else " * 400 + CLOCK,
    "nested blocks": "".join(" " * n + "if arg:\n" for n in range(80)) + " " * 80 + CLOCK,
    "nested loops": "".join(" " * n + f"for a{n} in arg:\n" + " " * n + f" arg = [arg, a{n}]\n" for n in range(18))
    + " " * 18
    + CLOCK,
    "adjacent t-strings": f"return (t'a {{arg}} t' Rt'b'\n    T'{{{CLOCK}}}')",
    "newer syntax": f"type Pair[T] = tuple[T, T]\nreturn f'{{ {{'a': {CLOCK}}}['a'] }}'",
}
PAST_A_LIMIT = {
    "brackets": ("[" * 3000 + "]" * 3000, "brackets are nested more than 200 deep"),
    "additions": (" + ".join(["arg"] * 20_000), "more than 5,000 operators"),
    "negations": ("not " * 20_000 + "arg", "more than 5,000 operators"),
    "size": ("# " + "a" * 5_000_000 + "\npass", "more than 5,000,000 characters"),
}
SOUND = {"sound.py": flow(CLOCK, "import time")}


def flake8(root):
    command = [sys.executable, "-m", "flake8", "--isolated", "--select", "DET", "."]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("body", DEEP.values(), ids=DEEP)
@pytest.mark.parametrize("use_cache", [False, True])
def test_deep_code_is_linted(body, use_cache, tmp_path):
    write(tmp_path, {"flow.py": flow(body, "import time")})
    assert codes(lint(tmp_path, use_cache=use_cache)) == ["DET101"]
    write(tmp_path, {"other.py": flow("pass")})
    assert codes(lint(tmp_path, use_cache=use_cache)) == ["DET101"]


@pytest.mark.parametrize(("body", "reason"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_past_a_limit(body, reason, tmp_path):
    write(tmp_path, {"flow.py": flow(body), **SOUND})
    report = lint(tmp_path)
    assert codes(report) == ["DET901", "DET101"]
    assert reason in report.findings[0].message


def test_the_same_holds_under_flake8(tmp_path):
    helper = "import time\ndef stamp():\n    return {}\n"
    write(tmp_path, {
        "a.py": flow("stamp()", "from deep import stamp"), "deep.py": helper.format(DEEP["brackets"]),
        "b.py": flow("stamp()", "from deeper import stamp"), "deeper.py": helper.format(PAST_A_LIMIT["brackets"][0]),
    })  # fmt: skip
    done = flake8(tmp_path)
    assert [line.split()[1] for line in done.stdout.splitlines()] == ["DET101", "DET901"]
    assert done.stderr == ""


def test_a_call_chain_of_1500_through_an_import_cycle(tmp_path):
    files = {
        f"m{side}.py": f"import m{1 - side}, time\n"
        + "".join(f"def f{n}(a):\n    return m{1 - side}.f{n + 1}(a)\n" for n in range(side, 1500, 2))
        for side in (0, 1)
    }
    files["m0.py"] += f"def f1500(a):\n    return {CLOCK}\n"
    write(tmp_path, {"flow.py": flow("return m0.f0(arg)", "import m0"), **files})
    (finding,) = lint(tmp_path).findings
    assert (len(finding.trace), finding.fix.applicability) == (1504, "safe")


def test_definitions_that_need_each_other_end(tmp_path):
    files = {
        "a.py": "from b import *\nfrom b import Y, B\nX = Y\nclass A(B):\n    pass\n",
        "b.py": (
            "from a import *\nfrom a import X, A\nY = X\nclass B(A):\n    pass\n"
            "T = list['T']\ndef grow(x: T):\n    return grow((x, x))\n"
        ),
    }
    write(tmp_path, {"flow.py": flow(f"a.X(), a.A().go(), a.nowhere, a.grow(arg), {CLOCK}", "import a, time"), **files})
    assert codes(lint(tmp_path)) == ["DET101"]


@pytest.mark.parametrize(
    ("content", "row", "reason"),
    [
        (flow("x = (1,\ny = 2").encode(), 8, "never closed"),
        (flow("pass\nreturn 'open").encode(), 9, "unterminated string"),
        (flow("pass\n  pass").encode(), 9, "unexpected indent"),
        (flow("return 'é'").encode("latin-1"), 8, "0xe9 is not valid utf-8"),
        (flow("pass").encode("utf-16"), 1, "UTF-16"),
        (b"# coding: punycode\n" + flow("pass").encode(), 1, "coding"),
        (b"# coding: unicode_escape\n" + flow("return '\\ud800'").encode(), 1, "surrogates"),
        (b"# coding: klingon\n" + flow("pass").encode(), 1, "klingon"),
        (b'"""open\n' + flow("pass").encode(), 1, "unterminated"),
    ],
)
def test_a_broken_workflow_file_is_reported_with_its_line(content, row, reason, tmp_path):
    write(tmp_path, {"flow.py": content, "unrelated.py": "def (", **SOUND})
    report = lint(tmp_path)
    assert places(report, tmp_path) == [("flow.py", row, "DET901"), ("sound.py", 10, "DET101")]
    assert reason in report.findings[0].message


def test_a_broken_helper_is_reported_at_itself_or_else_at_the_workflow(tmp_path):
    helper = (
        "def stamp():\n    'Long enough to be left out of the outline, so that only a call finds the fault.'\n"
        "    return 1 +\n"
    )
    write(tmp_path, {"flow.py": flow("stamp()", "from helper import stamp"), "helper.py": helper})
    assert places(lint(tmp_path), tmp_path) == [("helper.py", 3, "DET901")]
    (finding,) = lint(tmp_path, "flow.py").findings
    assert (finding.row, finding.message) == (7, "cannot check the helper helper.py:3: invalid syntax")


def test_a_symlink_loop_among_the_imports_is_survived(tmp_path):
    write(tmp_path, {"flow.py": flow(f"loop.again.act(), {CLOCK}", "import loop.again, time")})
    (tmp_path / "loop").symlink_to("loop")
    assert codes(lint(tmp_path)) == ["DET101"]


def test_follow_packages_reads_an_installed_package_as_source(tmp_path):
    package = {
        ".venv/lib/python3.11/site-packages/acme/__init__.py": f"import time\ndef stamp():\n    return {CLOCK}\n"
    }
    write(tmp_path, {"flow.py": flow("acme.stamp()", "import acme"), **package})
    assert codes(lint(tmp_path)) == []
    write(tmp_path, {"pyproject.toml": "[tool.determinism-lint]\nfollow-packages = ['acme']\n"})
    assert codes(lint(tmp_path)) == ["DET101"]


@pytest.mark.parametrize("kind", [ZeroDivisionError, BaseException], ids=["error", "native panic"])
def test_a_fault_in_the_linter_costs_only_the_file_that_meets_it(kind, tmp_path, monkeypatch):
    summarise = parsing.summarise_statements

    def fail_on_odd(text):
        if "odd" in text:
            raise kind("surprise")
        return summarise(text)

    monkeypatch.setattr(parsing, "summarise_statements", fail_on_odd)
    write(tmp_path, {"flow.py": flow("odd"), **SOUND})
    report = lint(tmp_path)
    assert places(report, tmp_path) == [("flow.py", 1, "DET901"), ("sound.py", 10, "DET101")]
    assert f"a fault in the linter ({kind.__name__}('surprise') at " in report.findings[0].message


def test_a_fault_in_a_fix_costs_only_that_fix(tmp_path, monkeypatch):
    monkeypatch.setattr(Planner, "fix", lambda *_: 1 / 0)
    write(tmp_path, SOUND)
    (finding,) = lint(tmp_path).findings
    assert (finding.code, finding.fix) == ("DET101", None)
    assert "a fault in the linter (ZeroDivisionError" in finding.help
