"""Workflows on the real Mistral SDK, with the engine as its server. `.ci/engine` installs it."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "runtime"))

from runtime_support import check

from determinism_runtime import Journal, load_scenario

pytestmark = pytest.mark.engine

SHOP = """\
from mistralai.workflows import Depends, InteractiveWorkflow, activity, workflow
from pydantic import BaseModel
class Order(BaseModel):
    dish: str
    count: int = 1
def tax() -> int:
    return 7
@activity()
async def price(order: Order, rate: int = Depends(tax)) -> int:
    return order.count * rate
@workflow.define(name="kitchen")
class Kitchen:
    @workflow.entrypoint
    async def run(self, order: Order) -> str:
        return order.dish.upper()
@workflow.define(name="table")
class Table:
    notes = ()
    @workflow.signal()
    def note(self, text: str, urgent: bool = False) -> None:
        self.notes = [text, urgent]
    @workflow.entrypoint
    async def run(self, order: Order) -> list:
        await workflow.wait_condition(lambda: bool(self.notes))
        return [*self.notes, await price(order), await workflow.execute_workflow(Kitchen, order)]
@workflow.define(name="waiter")
class Waiter(InteractiveWorkflow):
    @workflow.entrypoint
    async def run(self) -> int:
        return hash("a") if (await self.wait_for_input(Order)).dish == "soup" else 0
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.py").write_text(SHOP)


def test_input_signals_activities_and_children_take_mistrals_forms():
    scenario = {"input": {"dish": "soup", "count": 2}, "steps": [{"signal": "note", "input": {"text": "hot"}}]}
    report = check(
        "shop.py", "Table", scenario=load_scenario(scenario), run_activities=True, save_history="run", engine=None
    )
    assert (report.verdict, report.engine.split()[0]) == ("deterministic", "mistralai-workflows")
    assert Journal.open("run").events[-1].payload == {"result": ["hot", False, 14, "SOUP"]}
    assert check("shop.py", "Table", engine=None).verdict == "deterministic"


def test_the_input_that_a_workflow_asks_for_is_made_up():
    report = check("shop.py", "Waiter", engine=None)
    assert report.verdict == "drifted"
    assert report.scenario["steps"][0]["input"]["input"]["dish"] == "soup"
