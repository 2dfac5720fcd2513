"""A fix is judged by what the code means, however it is spelled."""

import pytest
from support import IN_UTC, flow, lint, write

from determinism_lint.fixes.conditions import Doubt

HEAD = "import os, time\nfrom datetime import datetime, timedelta\n"
SANDBOXED = """
from datetime import datetime
from mistralai.workflows import workflow

@workflow.define(name="flow")
class Flow:
    @workflow.entrypoint
    async def run(self) -> int:
        return datetime.now().hour
"""


def finding_in(root, files):
    write(root, files)
    return lint(root, "flow.py").findings[-1]


@pytest.mark.parametrize(
    ("text", "grade"),
    [('f"{item} {now}"', "safe"), ('f"{item}" " " f"{now}"', "safe"), ('f"{item}" "-" f"{now}"', "unsafe")],
)
def test_only_a_space_in_the_text_makes_it_a_message(text, grade, tmp_path):
    body = f"names = []\nfor item in arg:\n    now = time.time()\n    names.append({text})\nreturn names"
    assert finding_in(tmp_path, {"flow.py": flow(body, HEAD)}).fix.applicability == grade


@pytest.mark.parametrize(
    ("clock", "limit", "is_zero"),
    [
        ("time.time()", "0e0", True),
        ("time.time()", "0.5", False),
        ("datetime.now()", "timedelta( )", True),
        ("datetime.now()", "timedelta(seconds=0.0)", True),
        ("datetime.now()", "timedelta(seconds=0.5)", False),
    ],
)
def test_a_comparison_with_zero_is_known_by_its_value(clock, limit, is_zero, tmp_path):
    body = f"start = {clock}\nawait workflow.sleep(1)\nreturn {clock} - start > {limit}"
    assert (Doubt.MAY_BE_ZERO.value in finding_in(tmp_path, {"flow.py": flow(body, HEAD)}).help) == is_zero


@pytest.mark.parametrize(("default", "stays_naive"), [("", False), ("= (None)", False), ("= datetime.min", True)])
def test_only_a_real_default_on_the_class_keeps_a_time_naive(default, stays_naive, tmp_path):
    text = flow("self.at = datetime.now()", HEAD) + f"\n    at: datetime {default}\n"
    assert ("tzinfo=None" in finding_in(tmp_path, {"flow.py": text, **IN_UTC}).fix.message) == stays_naive


@pytest.mark.parametrize(
    ("line", "is_tied"),
    [("workflow.logger.getChild('a').info('b')", True), ("print('not the workflow.logger')", False)],
)
def test_only_the_workflows_logger_ties_a_helper_to_it(line, is_tied, tmp_path):
    text = flow("return region()", f"{HEAD}def region() -> str:\n    {line}\n    return os.environ['REGION']")
    assert (Doubt.NOT_SELF_CONTAINED.value in finding_in(tmp_path, {"flow.py": text}).help) == is_tied


def test_a_comment_in_an_annotation_hides_no_type(tmp_path):
    helper = "def sizes() -> dict[\n    str,  # the name\n    int,\n]:\n    return {'a': os.path.getsize('a')}"
    assert "-> dict[str, int]:" in finding_in(tmp_path, {"flow.py": flow("return sizes()", HEAD + helper)}).help


@pytest.mark.parametrize(("start", "grade"), [("# ", "safe"), ("", "unsafe")])
def test_a_comment_makes_no_file_a_test_of_the_workflow(start, grade, tmp_path):
    test = f"import freezegun\n{start}Worker(workflows=['Flow'])\n"
    files = {"flow.py": flow("return time.time()", HEAD), "test_other.py": test}
    assert finding_in(tmp_path, files).fix.applicability == grade


@pytest.mark.parametrize(("start", "grade"), [("# ", "safe"), ("", "unsafe")])
def test_a_comment_lifts_no_sandbox(start, grade, tmp_path):
    files = {"flow.py": SANDBOXED, "worker.py": f"{start}environ['DEFAULT_ENFORCE_DETERMINISM'] = '0'\n"}
    assert finding_in(tmp_path, files).fix.applicability == grade
