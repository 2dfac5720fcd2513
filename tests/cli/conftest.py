import json
import textwrap

import pytest
from click.testing import CliRunner

from determinism_lint.cli import main


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file below an empty working folder."""
    monkeypatch.chdir(tmp_path)
    for name in ("NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def write(name, content=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def flow():
    """A workflow whose body starts on row 8."""

    def flow(body, imports="import os, time, uuid"):
        head = f"{imports}\nfrom temporalio import workflow\n\n@workflow.defn\nclass Order:\n"
        return f"{head}    @workflow.run\n    async def run(self):\n{textwrap.indent(body, ' ' * 8)}\n"

    return flow


@pytest.fixture
def cli(write):
    return lambda *arguments, **options: CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


@pytest.fixture
def codes(cli):
    return lambda *arguments: [it["code"] for it in json.loads(cli("--output-format=json", *arguments).stdout)]


@pytest.fixture
def with_helper(write, flow):
    """A workflow that reaches the clock through another file."""
    write("clock.py", "import time\n\ndef stamp():\n    return time.time()\n")
    return write("order.py", flow("return stamp()", "from clock import stamp"))
