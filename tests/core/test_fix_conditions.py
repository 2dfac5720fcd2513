import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from fix_attempts import ATTEMPTS
from fix_harness import fix
from support import IN_UTC, flow, lint, write

from determinism_lint.errors import UsageError
from determinism_lint.fixes.conditions import Doubt


@pytest.mark.parametrize("attempt", ATTEMPTS.values(), ids=ATTEMPTS)
def test_an_attempt_to_break_a_fix_gets_its_verdict(attempt, tmp_path):
    write(tmp_path, attempt.files)
    findings = [each for each in lint(tmp_path, *attempt.paths).findings if each.code < "DET104"]
    safe = [each.fix for each in findings if each.fix and each.fix.applicability == "safe"]
    if isinstance(attempt.verdict, Doubt):
        assert safe == []
        assert any(attempt.verdict.value in each.help for each in findings), [each.help for each in findings]
    else:
        assert len(safe) == len(findings), [each.help for each in findings]
        assert {"inside a workflow" in each.message for each in safe} == {attempt.verdict == "guarded"}
        fix(tmp_path, *attempt.paths)


def test_the_manual_lists_every_condition():
    page = (Path(__file__).parents[2] / "docs/fixes.md").read_text(encoding="utf-8")
    assert [doubt.name for doubt in Doubt if doubt.value[1:] not in page] == []


@pytest.mark.parametrize(
    ("first", "doubt"),
    [("time.time()  # noqa: DET101", Doubt.MEETS_UNFIXED), ("time.time(); seen = {start: 1}", Doubt.MEETS_UNSAFE)],
)
def test_the_help_names_the_other_clock_call_that_holds_a_fix_back(first, doubt, tmp_path):
    text = flow(f"start = {first}\nawait workflow.sleep(1)\nreturn time.time() - start", "import time")
    write(tmp_path, {"flow.py": text})
    row = text[: text.index("start =")].count("\n") + 1
    assert f"{doubt.value} (flow.py:{row})." in lint(tmp_path).findings[-1].help


MORNING = flow("return datetime.datetime.now().hour < 12, random.random() > 0.5", "import datetime, random")


@pytest.mark.parametrize(
    ("zone", "grade"), [("UTC", "safe"), ("Atlantic/Reykjavik", "safe"), ("Europe/Paris", "unsafe")]
)
def test_the_hour_is_plain_where_the_workers_are_in_utc(zone, grade, tmp_path):
    write(tmp_path, {"flow.py": MORNING, "pyproject.toml": f'[tool.determinism-lint]\ntimezone = "{zone}"'})
    assert [each.fix.applicability for each in lint(tmp_path).findings] == [grade, "safe"]
    fix(tmp_path, unsafe=True)
    assert "return workflow.now().hour < 12, workflow.random().random() > 0.5" in (tmp_path / "flow.py").read_text()


@pytest.mark.parametrize("machines_zone", ["UTC", "Asia/Tokyo"])
@pytest.mark.parametrize("settings", ["", "timezone = 'localtime'"])
def test_the_zone_of_the_machine_that_lints_counts_for_nothing(machines_zone, settings, tmp_path):
    body = "await workflow.execute_activity('a', datetime.now())\nreturn datetime.utcnow().hour, datetime.now().hour"
    settings = f"[tool.determinism-lint]\n{settings}"
    write(tmp_path, {"flow.py": flow(body, "from datetime import datetime"), "pyproject.toml": settings})
    command = [sys.executable, "-m", "determinism_lint", "--output-format", "json"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"TZ": machines_zone}, capture_output=True)
    assert [each["fix"]["applicability"] for each in json.loads(done.stdout)] == ["unsafe", "safe", "unsafe"]
    assert 'set `timezone = "UTC"`' in lint(tmp_path).findings[0].help


def test_a_zone_is_known_on_a_machine_without_zone_data(tmp_path):
    write(tmp_path, {"flow.py": MORNING, "pyproject.toml": '[tool.determinism-lint]\ntimezone = "Etc/UTC"'})
    command = [sys.executable, "-m", "determinism_lint", "--fix"]
    assert subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONTZPATH": ""}).returncode == 0


def test_an_unknown_zone_is_named(tmp_path):
    write(tmp_path, {"flow.py": MORNING, "pyproject.toml": '[tool.determinism-lint]\ntimezone = "Paris"'})
    with pytest.raises(UsageError, match=re.escape("`timezone` names `Paris`")):
        lint(tmp_path)


def test_a_new_caller_anywhere_changes_a_cached_verdict(tmp_path):
    write(tmp_path, {"flow.py": flow("return time.time()", "import time")})
    assert "inside" not in lint(tmp_path, "flow.py", use_cache=True).findings[0].fix.message
    write(tmp_path, {"tests/test_it.py": "from flow import Flow\nFlow().run(1)\n"})
    assert "inside" in lint(tmp_path, "flow.py", use_cache=True).findings[0].fix.message


def test_the_start_of_an_age_is_fixed_while_its_query_keeps_the_wall_clock(tmp_path):
    query = "\n    @workflow.query\n    def age(self):\n        return datetime.now() - self.start\n"
    write(tmp_path, {"flow.py": flow("self.start = datetime.now()", "from datetime import datetime") + query, **IN_UTC})
    (left,) = fix(tmp_path).remaining.findings
    assert Doubt.STANDS_IN_QUERY.value in left.help
    assert "self.start = workflow.now().replace(tzinfo=None)" in (tmp_path / "flow.py").read_text()


@pytest.mark.parametrize(("quote", "lines"), [('"', 5), ("'", 1)])
def test_only_a_file_that_ruff_had_formatted_is_formatted_again(quote, lines, tmp_path):
    body = f"return dict(first=random.random(), second=random.random(), third={quote}x{quote})"
    write(tmp_path, {"flow.py": flow(body, "import random"), "ruff.toml": ""})
    fix(tmp_path)
    assert (tmp_path / "flow.py").read_text().partition("return")[2].count("\n") == lines
