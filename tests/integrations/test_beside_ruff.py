import json
import os

import pytest

ACTIVITY = "import uuid\nfrom temporalio import activity\n\n@activity.defn\ndef key():\n    return uuid.uuid4()\n"


@pytest.fixture
def bans(tool, store):
    def bans(*arguments):
        (store / "determinism.toml").write_text(tool("determinism_lint", "ruff-config", *arguments).stdout, "utf-8")
        result = tool("ruff", "check", "--config", "determinism.toml", "--output-format=json", "--no-cache")
        assert result.returncode < 2, result.stderr
        return [(os.path.relpath(it["filename"], store), it["message"]) for it in json.loads(result.stdout)]

    return bans


def test_ruff_finds_a_ban_in_workflow_files_only(bans, store):
    order = (store / "order.py").read_text()
    (store / "activities").mkdir()
    (store / "activities/order.py").write_text(ACTIVITY)
    (store / "mixed.py").write_text(order + ACTIVITY)
    (store / '[é] {"x".py').write_text(order)
    found = dict(bans())
    assert found.keys() - {"pricing.py"} == {"order.py", '[é] {"x".py'}
    assert "`uuid.uuid4` is banned: DET102" in found["order.py"]


def test_a_rule_that_is_off_bans_nothing(bans):
    assert bans("--ignore", "DET102,DET204") == []


def test_without_a_workflow_file_ruff_checks_nothing(bans, tool, store):
    (store / "order.py").write_text(ACTIVITY)
    assert bans() == []
    assert "no file holds only workflow code" in tool("determinism_lint", "ruff-config").stderr


def test_suppressions_survive_ruff(tool, store):
    (store / "pyproject.toml").write_text('[tool.ruff.lint]\nextend-select = ["RUF10"]\nexternal = ["DET"]\n')
    order = store / "order.py"
    long_call = f"workflow.memo(first={'1' * 40}, second={'2' * 40}, third=price())"
    order.write_text(
        order.read_text().replace("uuid4()", "uuid4()  # noqa: DET102, F401").replace("price()", long_call)
    )
    assert tool("determinism_lint", "--add-ignore").returncode == 0
    assert tool("ruff", "check", "--fix", "--no-cache").returncode == 0
    assert tool("ruff", "format", "--no-cache").returncode == 0
    assert long_call not in order.read_text() and "F401" not in order.read_text()
    result = tool("determinism_lint")
    assert result.returncode == 0, result.stdout


def test_the_two_tools_fixes_settle(tool, store):
    (store / "pricing.py").write_text(
        "import random\nimport time\ndef price():\n    return time.time()*random.random()\n"
    )

    def round_of_fixes():
        results = [
            tool("determinism_lint", "--fix"),
            tool("ruff", "check", "--isolated", "--no-cache", "--fix", "--select=E,F,I,UP"),
            tool("ruff", "format", "--isolated", "--no-cache"),
        ]
        assert [result.returncode for result in results] == [0, 0, 0], [result.stdout for result in results]
        return [path.read_text() for path in sorted(store.glob("*.py"))]

    first = round_of_fixes()
    assert "workflow.random().random()" in first[1]
    assert round_of_fixes() == first
