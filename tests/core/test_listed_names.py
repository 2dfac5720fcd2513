"""Settings name a definition, however it is spelled."""

import pytest
from support import codes, lint, write

PROJECT = {
    "kit/__init__.py": "from kit.base import Saga as Story\nfrom kit.base import step\n",
    "kit/base.py": "class Saga: ...\ndef step(method):\n    return method\n",
    "flow.py": """
import time, uuid
from kit import Story
from kit.base import step as marked
class Trip(Story):
    async def run(self):
        return time.time(), await self.book()
    @marked
    async def book(self):
        return uuid.uuid4()
""",
}


def report_with(base, tmp_path):
    settings = f"[tool.determinism-lint]\nworkflow-bases = ['{base}']\nactivity-decorators = ['kit.step']\n"
    write(tmp_path, {**PROJECT, "pyproject.toml": settings})
    return lint(tmp_path)


@pytest.mark.parametrize("base", ["kit.Story", "kit.base.Saga"])
def test_any_name_of_a_definition_matches(base, tmp_path):
    report = report_with(base, tmp_path)
    assert (codes(report), report.warnings) == (["DET101"], ())


@pytest.mark.parametrize("base", ["kit.base.Sage", "kit.base.Trip", "elsewhere.Saga"])
def test_a_name_that_matches_nothing_draws_a_warning(base, tmp_path):
    (warning,) = report_with(base, tmp_path).warnings
    assert warning == f"`workflow-bases` names `{base}`, which matches nothing in the project"
