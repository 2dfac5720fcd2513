import subprocess
import sys

import pytest

ORDER = """\
import uuid

from temporalio import workflow

from pricing import price


@workflow.defn
class Order:
    @workflow.run
    async def run(self):
        self.key = uuid.uuid4()
        return price()
"""
PRICING = """\
import os


def price():
    return os.getenv("NET"), os.getenv("TAX")
"""


@pytest.fixture
def store(tmp_path):
    """A project with a fixable hazard on row 12, and two more in the helper that row 13 calls."""
    folder = tmp_path / "store"
    folder.mkdir()
    (folder / "order.py").write_text(ORDER)
    (folder / "pricing.py").write_text(PRICING)
    return folder


@pytest.fixture
def tool(store):
    """Runs a Python module in the project."""

    def tool(*arguments, **options):
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(command, cwd=store, capture_output=True, encoding="utf-8", **options)

    return tool


@pytest.fixture
def unsandboxed(store):
    """The same project with no call refused: the environment reaches the result, and the clock decides a command."""
    order = ORDER.replace("defn", "defn(sandboxed=False)").replace("import uuid", "import time")
    decision = "if time.time() > 9: await workflow.execute_activity('charge_card')"
    (store / "order.py").write_text(order.replace("self.key = uuid.uuid4()", decision))
