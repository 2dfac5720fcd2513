"""Writes a project of a chosen size for the benchmarks."""

from pathlib import Path
from typing import NamedTuple


class Size(NamedTuple):
    workflows: int = 40
    depth: int = 150
    """Calls between the first workflow and its hazard."""
    length: int = 300
    """Methods in the longest workflow class."""


WORKFLOW = """\
from datetime import timedelta

from temporalio import workflow

from shop.helpers import {helper}


@workflow.defn
class Flow{number}:
    @workflow.run
    async def run(self, order: dict) -> int:
        total = {helper}(order)
        await workflow.execute_activity("bill", total, start_to_close_timeout=timedelta(minutes=1))
        return total
"""
METHOD = """
    @workflow.signal
    def change_{number}(self, amounts: list[int]) -> None:
        self.total_{number} = sum(amount * 2 for amount in amounts if amount > {number})
"""
LINK = """

def step_{number}(order: dict) -> int:
    amounts = [item["price"] for item in order["items"] if item["count"] > {number}]
    return sum(amounts) + {callee}(order)
"""
HELPERS = """\
import time


def price(order: dict) -> int:
    return len(order) if time.time() > order["sale_ends"] else 0
"""


def write_project(root: Path, size: Size) -> None:
    chain = [
        LINK.format(number=number, callee=f"step_{number + 1}" if number + 1 < size.depth else "price")
        for number in range(size.depth)
    ]
    files = {f"flow_{number}.py": WORKFLOW.format(number=number, helper="price") for number in range(size.workflows)}
    files["flow_deep.py"] = WORKFLOW.format(number="Deep", helper="step_0").replace("shop.helpers", "shop.chain")
    files["flow_0.py"] += "".join(METHOD.format(number=number) for number in range(size.length))
    files |= {"__init__.py": "", "helpers.py": HELPERS, "chain.py": "from shop.helpers import price\n" + "".join(chain)}
    (root / "shop").mkdir(parents=True)
    (root / ".git").mkdir()
    for name, text in files.items():
        (root / "shop" / name).write_text(text, encoding="utf-8")
