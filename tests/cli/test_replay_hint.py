"""The report's help gives a command that shows the finding."""

import shlex
import subprocess
import sys

FLOW = """\
import uuid
from mistralai.workflows import workflow
@workflow.define(name="label", enforce_determinism=False)
class Label:
    @workflow.entrypoint
    async def run(self) -> str:
        return str(uuid.uuid4())
"""


def test_the_command_in_the_help_confirms_the_finding(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "determinism_lint", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    (tmp_path / "my flow.py").write_text(FLOW)
    command = run("check", "--no-cache").partition("To see it happen: determinism-lint ")[2].splitlines()[0]
    assert "drifted" in run(*shlex.split(command))
