"""The search that chooses which files to parse must find a workflow however its source is laid out."""

import pytest

DECORATOR = """\
from temporalio import workflow

def durable(cls):
    cls.start = workflow.run(cls.start)
    return workflow.defn(cls)
"""
BODY = "class Order:\n    async def start(self):\n        return time.time()\n"
HEADS = {
    "plain": "from flows import wrap\n@wrap\n",
    "comment": "from flows import wrap\n@wrap\n# This class takes an order.\n",
    "blank line": "from flows import wrap\n@wrap\n\n",
    "brackets": "from flows import wrap\n@(wrap)\n",
    "another decorator": "from flows import wrap\n@wrap  # It is a class decorator.\n@final\n",
    "comment in the import": "from flows import (  # (ours)\n    wrap,\n)\n@wrap\n",
}


@pytest.mark.parametrize("head", HEADS.values(), ids=HEADS)
def test_layout_hides_no_class_decorator(codes, write, head):
    write("flows.py", DECORATOR + "wrap = durable\n")
    write("order.py", "import time\nfrom typing import final\n" + head + BODY)
    assert codes() == ["DET101"]


def test_a_string_hides_no_factory(codes, write):
    write("flows.py", DECORATOR.replace("(cls):\n", '(cls):\n    """Usage:\n\nOrder = durable(Order)\n"""\n'))
    write("order.py", "import time\nfrom flows import durable\n" + BODY + "Built = durable(Order)\n")
    assert codes() == ["DET101"]
