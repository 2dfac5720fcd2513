"""Mistral workflows that read the local hour, which is an unsafe fix unless the sandbox stops every run there.

tests/engine runs each on the real engine: those in `STOPPED` get stuck before the fix, and those in `PASSING` complete.
"""

from textwrap import dedent, indent

TEMPLATE = """\
import asyncio
import contextlib
import random
import time
from datetime import datetime

from mistralai.workflows import workflow
{top}


@workflow.define(name="flow"{options})
class Flow:
{members}
    @workflow.entrypoint
    async def run(self) -> bool:
{body}
        return True
"""
HOUR = "datetime.now().hour"
CLOCK = (
    f"from datetime import datetime\n\nfrom mistralai.workflows import workflow\n\n\ndef hour():\n    return {HOUR}\n"
)
PASSED_THROUGH = "with workflow.unsafe.imports_passed_through():\n    "
STEP = f"async def step():\n    return {HOUR}"


def program(body=HOUR, top="", options="", members="", **modules):
    parts = {"body": indent(dedent(body), " " * 8), "top": dedent(top), "members": indent(dedent(members), " " * 4)}
    return {"flow.py": TEMPLATE.format(options=options, **parts)} | {
        f"{name}.py": text for name, text in modules.items()
    }


STOPPED = {
    "by default": program(),
    "asked for": program(options=", enforce_determinism=True"),
    "a draw before the workflow's own": program("random.random(), workflow.uuid4()"),
    "a sleep": program("time.sleep(0.01)"),
    "in the constructor": program("pass", members=f"def __init__(self):\n    self.hour = {HOUR}\n"),
    "in a static method": program("self.hour()", members=f"@staticmethod\ndef hour():\n    return {HOUR}\n"),
    "in an awaited helper": program("await step()", STEP),
    "in another file": program("hour()", "from clock import hour", clock=CLOCK),
    "beside a passed-through module": program(
        "hour()", f"from clock import hour\n{PASSED_THROUGH}import a", clock=CLOCK, a=""
    ),
    "another error is caught": program(f"try:\n    {HOUR}\nexcept (KeyError, asyncio.CancelledError):\n    pass"),
    "under a lock": program(f"async with asyncio.Lock():\n    {HOUR}"),
    "after a finally": program(f"try:\n    pass\nfinally:\n    print()\n{HOUR}"),
}
PASSING = {
    "switched off": program(options=", enforce_determinism=False"),
    "switched by a variable": program(top="STRICT = bool(0)", options=", enforce_determinism=STRICT"),
    "switched by unknown options": program(
        top="import json\nOPTIONS = json.loads('{\"enforce_determinism\": false}')", options=", **OPTIONS"
    ),
    "lifted": program(f"with workflow.unsafe.skip_determinism_enforcement():\n    {HOUR}"),
    "caught": program(f"try:\n    {HOUR}\nexcept Exception:\n    pass"),
    "caught by a bare except": program(f"try:\n    {HOUR}\nexcept:\n    pass"),
    "caught under an alias": program(f"try:\n    {HOUR}\nexcept ANY:\n    pass", "ANY = (Exception,)"),
    "caught by a caller": program("try:\n    await step()\nexcept Exception:\n    pass", STEP),
    "suppressed": program(f"with contextlib.suppress(Exception):\n    {HOUR}"),
    "suppressed by an exit stack": program(
        f"with contextlib.ExitStack() as stack:\n    stack.push(lambda *_: True)\n    {HOUR}"
    ),
    "suppressed by a manager": program(
        f"with Quiet():\n    {HOUR}",
        "class Quiet:\n    def __enter__(self):\n        pass\n    def __exit__(self, *error):\n        return True",
    ),
    "suppressed by a library's manager": program(
        f"with logger.catch():\n    {HOUR}", f"{PASSED_THROUGH}from loguru import logger"
    ),
    "dropped by a finally": program(f"try:\n    {HOUR}\nfinally:\n    return True"),
    "dropped by a decorator": program(
        "self.hour()", members=f"@contextlib.contextmanager\ndef hour(self):\n    yield {HOUR}\n"
    ),
    "kept by a task": program("await asyncio.gather(step(), return_exceptions=True)", STEP),
    "in a callback": program(f"iter(lambda: {HOUR}, None)"),
    "in a method that nothing calls": program("pass", members=f"def hook(self):\n    return {HOUR}\n"),
    "passed through": program("hour()", f"{PASSED_THROUGH}from clock import hour", clock=CLOCK),
    "passed through with its importer": program(
        "hour()", f"{PASSED_THROUGH}from tools import hour", clock=CLOCK, tools="from clock import hour\n"
    ),
    "named by way of a passed-through module": program(
        "Moment.now().hour",
        f"{PASSED_THROUGH}from names import Moment",
        names="from datetime import datetime as Moment\n",
    ),
}
