"""No fix calls a part of an SDK that the project's pinned release lacks."""

import pytest
from refused_calls import program
from support import flow, lint, write

# The test runs the workflow without a worker, so the fix needs `in_workflow()`.
GUARDED = {
    "app/flow.py": flow("return time.time() > 0", "import time"),
    "app/test_flow.py": "from flow import Flow\nFlow().run(1)\n",
}
TOO_OLD = [
    ("requirements.txt", "temporalio==1.8.0"),
    ("requirements.txt", "flask\r\nTemporalIO[opentelemetry] >= 1.5, < 1.11 ; python_version > '3.8'\r\n"),
    ("requirements.txt", "temporalio==1.10.0\r\n".encode("utf-16")),
    ("requirements.txt", "temporalio==1.10.0 \\\n    --hash=sha256:0123"),
    ("requirements-worker.in", "temporalio~=1.8.0"),
    ("requirements/base.txt", "temporalio==1.10.*"),
    ("app/constraints.txt", "temporalio<=1.10.5"),
    ("pyproject.toml", '[project]\ndependencies = ["flask>=3", "temporalio>=1.5,<1.10"]'),
    ("pyproject.toml", '[project]\ndependencies = ["temporalio (>=1.5,<1.11.0)"]'),
    ("pyproject.toml", '[tool.poetry.dependencies]\ntemporalio = "1.9.0"'),
    ("pyproject.toml", '[tool.poetry.dependencies]\ntemporalio = { extras = ["grpc"], version = "~1.9" }'),
    ("Pipfile.lock", '{"temporalio": {\n"hashes": ["sha256:0123"],\n"version": "==1.8.0"}}'),
    ("uv.lock", '[[package]]\nname = "temporalio"\nversion = "1.10.0"'),
    ("setup.py", "setup(install_requires=['temporalio==1.8.0'])"),
    ("environment.yml", "dependencies:\n  - temporalio=1.8"),
    ("worker.py", '# /// script\r\n# dependencies = [\r\n#   "temporalio<1.9",\r\n# ]\r\n# ///\r\n'),
    ("Dockerfile", "RUN pip install temporalio==1.8.0 flask"),
]
NEW_ENOUGH = [
    ("requirements.txt", "temporalio==1.11.0"),
    ("requirements.txt", "temporalio>=1.5,<2"),
    ("requirements.txt", "temporalio<1.11.1,!=1.8.0"),
    ("requirements.txt", "temporalio<=1.11"),
    ("requirements.txt", "temporalio~=1.8"),
    ("requirements.txt", "temporalio==1.*"),
    ("requirements.txt", "# temporalio==1.8.0\ntemporalio\nflask==1.0\nnot-temporalio==1.0\ntemporalio-tools==1.0"),
    ("pyproject.toml", '[tool.poetry.dependencies]\ntemporalio = "^1.8.0"'),
    ("uv.lock", '[[package]]\nname = "temporalio"\nversion = "1.20.0"\n[[package]]\nname = "tomli"\nversion = "1.0"'),
    ("other/requirements.txt", "temporalio==1.8.0"),
    ("other/script.py", '# /// script\n# dependencies = ["temporalio<1.9"]\n# ///\n'),
    ("notes.txt", "temporalio==1.8.0"),
]


@pytest.mark.parametrize(("name", "text"), TOO_OLD)
def test_no_guard_is_written_for_a_release_without_it(name, text, tmp_path):
    write(tmp_path, GUARDED)
    assert lint(tmp_path, use_cache=True).findings[0].fix.applicability == "safe"
    write(tmp_path, {name: text})
    (finding,) = lint(tmp_path, use_cache=True).findings
    assert finding.fix is None
    assert f"it needs `workflow.in_workflow` of temporalio 1.11, and {name} pins an earlier release" in finding.help


@pytest.mark.parametrize(("name", "text"), NEW_ENOUGH)
def test_the_guard_is_written_where_a_release_with_it_is_allowed(name, text, tmp_path):
    write(tmp_path, GUARDED | {name: text})
    assert "inside a workflow" in lint(tmp_path).findings[0].fix.message


@pytest.mark.parametrize(
    ("source", "too_old", "new_enough"),
    [
        (flow("time.sleep(1)", "import time"), "temporalio==1.8.0", "temporalio==1.9.0"),
        (flow("asyncio.as_completed(arg)", "import asyncio"), "temporalio==1.6.0", "temporalio==1.7.0"),
        (program()["flow.py"], "mistralai_workflows==3.0.1", "mistralai-workflows==3.1.0"),
        (program("random.random()")["flow.py"], "mistralai-workflows<3.1", "mistralai-workflows<3.2"),
        (program("time.sleep(1)")["flow.py"], "mistralai-workflows==3.9.0", "mistralai-workflows==3.10.0"),
    ],
)
def test_other_parts_of_the_api_have_a_first_release_too(source, too_old, new_enough, tmp_path):
    write(tmp_path, {"flow.py": source, "requirements.txt": too_old})
    assert lint(tmp_path).findings[0].fix is None
    write(tmp_path, {"requirements.txt": new_enough})
    assert lint(tmp_path).findings[0].fix is not None


def test_an_included_file_counts(tmp_path):
    files = {"requirements.txt": "-r deps/all.txt", "deps/all.txt": "-r ../requirements.txt\n--constraint=pins.txt"}
    write(tmp_path, GUARDED | files | {"deps/pins.txt": "temporalio==1.8.0"})
    assert "deps/pins.txt pins" in lint(tmp_path).findings[0].help


def test_a_shared_helper_has_to_suit_the_project_of_its_workflow(tmp_path):
    source = flow("await pause()", "from helper import pause")
    helper = "import time\nasync def pause():\n    time.sleep(1)\n"
    write(tmp_path, {"helper.py": helper, "app/flow.py": source, "app/requirements.txt": "temporalio==1.8.0"})
    assert "app/requirements.txt pins" in lint(tmp_path).findings[0].help
