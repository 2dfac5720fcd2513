"""The conditions under which an operation runs: around it, in its callers, and at import."""

import pytest
from support import codes, flow, lint, write

from determinism_lint.flow.conditions import is_in_finally
from determinism_lint.pipeline import one_file

HEAD = "import asyncio, time\ndef now():\n    return time.time()\ndef stamp():\n    return now()\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("try:\n    pass\nfinally:\n    time.time()", True),
        ("try:\n    pass\nfinally:\n    stamp()", True),
        ("now()\ntry:\n    pass\nfinally:\n    stamp()", True),
        ("try:\n    stamp()\nfinally:\n    print(arg)", False),
        ("try:\n    pass\nfinally:\n    print(arg)\nstamp()", False),
        ("now()\ntry:\n    pass\nfinally:\n    await asyncio.to_thread(now)", False),
    ],
)
def test_a_test_of_one_function_is_put_to_its_callers_too(body, expected, tmp_path, monkeypatch):
    answers, find_hazards = [], one_file.find_hazards

    def asking(program):
        hazards = find_hazards(program)
        clocks = [each for each in hazards if each.code == "DET101"]
        answers.extend(program.runs_inside(each.context, each.index, is_in_finally) for each in clocks)
        return hazards

    monkeypatch.setattr(one_file, "find_hazards", asking)
    write(tmp_path, {"flow.py": flow(body, HEAD)})
    lint(tmp_path)
    assert answers == [expected]


TASKS = """
import asyncio
async def release():
    await workflow.execute_activity("release")
async def careful():
    try:
        await asyncio.Event().wait()
    {clause}:
        await release()
async def group(task):
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(task())
        tasks.create_task(task())
"""


@pytest.mark.parametrize(
    ("clause", "body", "expected"),
    [
        ("finally", "await group(careful)", ["DET301"]),
        ("except asyncio.CancelledError", "await group(careful)", ["DET301"]),
        ("except ValueError", "await group(careful)", []),
        ("finally", "try:\n    pass\nfinally:\n    await group(release)", []),
    ],
)
def test_a_task_cleans_up_only_in_its_own_code_and_in_what_that_calls(clause, body, expected, tmp_path):
    write(tmp_path, {"flow.py": flow(body, TASKS.format(clause=clause))})
    assert codes(lint(tmp_path)) == expected


@pytest.mark.parametrize(
    ("test", "patch"),
    [
        ("not (workflow.patched('a') or workflow.patched('b'))", "'a'"),
        ("not (workflow.patched('a') and workflow.patched('b'))", None),
        ("workflow.patched('a') and not workflow.patched('b')", "'b'"),
    ],
)
def test_a_patch_counts_only_if_it_alone_rules_the_branch_out(test, patch, tmp_path):
    write(tmp_path, {"flow.py": flow(f"if {test}:\n    now()", HEAD)})
    assert [finding.patch for finding in lint(tmp_path).findings] == [patch]


LAZY = """
import sys
_TEXT = None
def load():
    global _TEXT
    if _TEXT is None:
        _TEXT = open("a").read()
"""


@pytest.mark.parametrize(
    ("statement", "is_done"),
    [
        ("load()", True),
        ("if load():\n    pass", True),
        ("if sys.argv:\n    load()", False),
        ("if(sys.argv):\n    load()", False),
        ("sys.argv and load()", False),
        ("try:\n    if sys.argv:\n        load()\nexcept OSError:\n    pass", False),
    ],
)
def test_set_up_is_done_at_import_only_by_a_call_that_no_test_guards(statement, is_done, tmp_path):
    write(tmp_path, {"flow.py": flow("lazy.load()", "import lazy"), "lazy.py": f"{LAZY}{statement}\n"})
    assert ("DET201" not in codes(lint(tmp_path))) == is_done


@pytest.mark.parametrize(
    ("statement", "is_refused"),
    [
        ("with unsafe.imports_passed_through():\n    import helper", False),
        ("import helper; passing = unsafe.imports_passed_through", True),
    ],
)
def test_only_a_with_statement_passes_a_module_through(statement, is_refused, tmp_path):
    head = f"from temporalio.workflow import unsafe\n{statement}"
    write(tmp_path, {"flow.py": flow("helper.now()", head), "helper.py": HEAD})
    assert [finding.is_refused for finding in lint(tmp_path).findings] == [is_refused]


def test_an_activity_is_a_command_even_if_it_is_named_like_a_function_of_asyncio(tmp_path):
    source = """
        import time
        from mistralai.workflows import activity, workflow
        @activity()
        async def create_task() -> None: ...
        @workflow.define(name="flow")
        class Flow:
            @workflow.entrypoint
            async def run(self) -> None:
                if time.time() > 5:
                    await create_task()
    """
    write(tmp_path, {"flow.py": source})
    assert [finding.impact for finding in lint(tmp_path).findings] == ["commands"]
