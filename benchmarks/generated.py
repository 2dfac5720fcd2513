"""Writes projects of a chosen shape and size for the benchmarks."""

from collections.abc import Callable
from pathlib import Path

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
    return sum(amounts) + {rest}
"""
PRICE = """\
import time


def price(order: dict) -> int:
    return len(order) if time.time() > order["sale_ends"] else 0
"""
FUNCTIONS_PER_WORKFLOW = 10


def shared_library(root: Path, workflows: int) -> None:
    """Each workflow reaches all of a library, which is a tree of calls with a hazard at one leaf."""
    count = FUNCTIONS_PER_WORKFLOW * workflows
    callees = {
        number: [f"step_{each}(order)" for each in (2 * number + 1, 2 * number + 2) if each < count]
        for number in range(count)
    }
    callees[count - 1] = ["price(order)"]
    library = PRICE + "".join(
        LINK.format(number=number, rest=" + ".join(own or "0")) for number, own in callees.items()
    )
    flows = {f"flow_{number}.py": WORKFLOW.format(number=number, helper="step_0") for number in range(workflows)}
    _write(root, {"helpers.py": library, **flows})


def deep_hazards(root: Path, depth: int) -> None:
    rests = [f"time.time() + step_{number + 1}(order)" for number in range(depth - 1)] + ["price(order)"]
    chain = "".join(LINK.format(number=number, rest=rest) for number, rest in enumerate(rests))
    _write(root, {"helpers.py": PRICE + chain, "flow.py": WORKFLOW.format(number="", helper="step_0")})


def compared_readings(root: Path, count: int) -> None:
    lines = [
        f"        at_{number} = time.time()\n        total += at_{number} > at_{max(number - 1, 0)}\n"
        for number in range(count)
    ]
    flow = "import time\n" + WORKFLOW.format(number="", helper="price").replace(
        "        await", "".join(lines) + "        await"
    )
    _write(root, {"helpers.py": "def price(order):\n    return 1\n", "flow.py": flow})


def long_class(root: Path, methods: int) -> None:
    flow = WORKFLOW.format(number="", helper="price") + "".join(METHOD.format(number=each) for each in range(methods))
    _write(root, {"helpers.py": PRICE, "flow.py": flow})


def _write(root: Path, files: dict[str, str]) -> None:
    (root / "shop").mkdir(parents=True)
    (root / ".git").mkdir()
    for name, text in {"__init__.py": "", **files}.items():
        (root / "shop" / name).write_text(text, encoding="utf-8")


SHAPES: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "workflows that share a library": (shared_library, 20),
    "call depths, each with a hazard": (deep_hazards, 100),
    "clock readings that are compared": (compared_readings, 100),
    "methods in one class": (long_class, 300),
}
