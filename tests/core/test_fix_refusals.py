"""Where the sandbox stops every run at a call, its fix cannot break one."""

import pytest
from fix_harness import fix
from refused_calls import HOUR, PASSING, STOPPED, program
from support import flow, lint, write

SNIPPET = """\
@workflow.define(name="greeting")
class Greeting:
    @workflow.entrypoint
    async def run(self, user: str) -> None:
        if {clock}.hour < 12:
            await greet(user)
        if {draw} > 0.5:
            await survey(user)
"""
SDK = "from mistralai.workflows import workflow\n"


def grades(root, **options):
    return [each.fix and each.fix.applicability for each in lint(root, **options).findings]


@pytest.mark.parametrize(
    "head", ["", SDK, f"import mistralai.workflows as workflows\n{SDK}", f"from mailers import greet, survey\n{SDK}"]
)
@pytest.mark.parametrize("settings", ["", "timezone = 'Asia/Tokyo'"])
def test_a_pasted_example_can_stick_a_run_and_gets_both_fixes(head, settings, tmp_path):
    source = head + SNIPPET.format(clock="datetime.datetime.now()", draw="random.random()")
    write(tmp_path, {"flow.py": source, "pyproject.toml": f"[tool.determinism-lint]\n{settings}"})
    findings = lint(tmp_path).findings
    assert [(each.code, each.impact) for each in findings] == [("DET101", "commands"), ("DET103", "commands")]
    assert all("assumes that your workers do not set `DEFAULT_ENFORCE_DETERMINISM=0`" in each.help for each in findings)
    fix(tmp_path)
    fixed = SNIPPET.format(clock="workflow.now()", draw="workflow.random().random()")
    assert (tmp_path / "flow.py").read_text() == head + fixed


@pytest.mark.parametrize("files", STOPPED.values(), ids=STOPPED)
def test_a_call_that_stops_every_run_has_a_safe_fix(files, tmp_path):
    write(tmp_path, files)
    assert grades(tmp_path) == ["safe"]


@pytest.mark.parametrize("files", PASSING.values(), ids=PASSING)
def test_a_call_that_a_run_can_pass_keeps_its_doubts(files, tmp_path):
    write(tmp_path, files)
    assert grades(tmp_path) == ["unsafe"]


def test_a_temporal_class_does_not_show_whether_its_worker_has_a_sandbox(tmp_path):
    write(tmp_path, {"flow.py": flow(f"return {HOUR}", "from datetime import datetime")})
    assert grades(tmp_path) == ["unsafe"]


def test_a_helper_is_judged_by_all_its_workflows(tmp_path):
    files = STOPPED["in another file"]
    write(tmp_path, files | {"lax.py": files["flow.py"].replace('"flow"', '"lax", enforce_determinism=False')})
    assert grades(tmp_path) == ["unsafe", "unsafe"]


@pytest.mark.parametrize(
    ("name", "text", "grade"),
    [
        (".env", "DEFAULT_ENFORCE_DETERMINISM=0", "unsafe"),
        (".env", "# DEFAULT_ENFORCE_DETERMINISM=0", "safe"),
        ("compose.yaml", "environment:\n  DEFAULT_ENFORCE_DETERMINISM: 'false'", "unsafe"),
        ("deploy/chart/templates/worker.yaml", "- name: DEFAULT_ENFORCE_DETERMINISM\n  value: '0'", "unsafe"),
        ("app/worker.py", "config.worker.default_enforce_determinism = False", "unsafe"),
    ],
)
def test_a_project_may_take_the_sandbox_from_its_worker(name, text, grade, tmp_path):
    write(tmp_path, {"app/flow.py": program()["flow.py"]})
    assert grades(tmp_path, use_cache=True) == ["safe"]
    write(tmp_path, {name: text})
    assert grades(tmp_path, use_cache=True) == [grade]


def test_a_new_finally_changes_a_cached_verdict(tmp_path):
    write(tmp_path, program(f"{HOUR}\nlen('')"))
    assert grades(tmp_path, use_cache=True) == ["safe"]
    write(tmp_path, program(f"try:\n    {HOUR}\nfinally:\n    len('')"))
    assert grades(tmp_path, use_cache=True) == grades(tmp_path) == ["unsafe"]
