"""Edits to small workflows, each with the code that reports it. Both the linter and the real engine are given them."""

import textwrap
from typing import NamedTuple

_TEMPORAL = """\
import asyncio, contextlib, enum
from dataclasses import dataclass, field
from datetime import timedelta
from temporalio import activity, workflow
from temporalio.exceptions import ActivityError, ApplicationError

def do(step, **options):
    return workflow.execute_activity(step, start_to_close_timeout=timedelta(seconds=9), **options)

@workflow.defn
class Child:
    @workflow.run
    async def run(self) -> None: ...
"""
_MISTRAL = """\
import asyncio
from mistralai.workflows import activity, run_activities_locally, task, workflow
from pydantic import BaseModel
from temporalio.workflow import patched

class Nothing(BaseModel):
    pass

@workflow.define(name="child")
class Child:
    @workflow.entrypoint
    async def run(self, nothing: Nothing) -> None: ...
"""
SPELLINGS = {
    "temporal": (_TEMPORAL, "activity.defn", 'workflow.defn(name="order")', "workflow.run"),
    "mistral": (_MISTRAL, "activity()", 'workflow.define(name="order")', "workflow.entrypoint"),
}


def module(text, sdk="temporal"):
    """`text` is `top ---`, `members ===` and `(parameters)`, each optional, and the entry point's body."""
    head, activity, define, entry = SPELLINGS[sdk]
    top, _, text = text.rpartition("---\n")
    members, _, body = text.rpartition("===\n")
    parameters, _, body = body[1:].partition(")\n") if body.startswith("(") else ("n: int", "", body)
    steps = "".join(f"\n@{activity}\nasync def {name}() -> int:\n    return 1\n" for name in "abcd")
    method = f"@{entry}\nasync def run(self, {parameters}) -> None:\n{textwrap.indent(body, '    ')}\n"
    return f"{head}{steps}\n{top}\n@{define}\nclass Order:\n{textwrap.indent(members + method, '    ')}"


class Edit(NamedTuple):
    code: str
    """Empty for an edit that open runs survive."""
    before: str
    after: str
    sdk: str = "temporal"


AB, ABC = "await do(a)\nawait do(b)", "await do(a)\nawait do(b)\nawait do(c)"
CHAIN = "async def chain(self, _):\n    await do(a)\n    await do(b)\n===\n"
GATED = "if workflow.patched('p'):\n    await do(a)\nelse:\n    await do(b)\nawait do(c)"
CHILD = "await workflow.execute_child_workflow(Child.run{})\nawait do(a)"

# With `n` = 2 and no failure, the run takes the path on which the verdict rests.
ON_THE_ENGINE = {
    "inserted": Edit("DET501", AB, "await do(a)\nawait do(c)\nawait do(b)"),
    "removed": Edit("DET501", ABC, "await do(a)\nawait do(c)"),
    "swapped": Edit("DET501", ABC, "await do(b)\nawait do(a)\nawait do(c)"),
    "timer": Edit("DET501", AB, "await do(a)\nawait workflow.sleep(0.1)\nawait do(b)"),
    "id": Edit("DET501", AB, "await do(a, activity_id='first')\nawait do(b)"),
    "task starts late": Edit("DET501", ABC, "t = asyncio.create_task(do(a))\nawait do(b)\nawait t\nawait do(c)"),
    "threshold": Edit("DET502", "if n > 1:\n    await do(a)\nawait do(b)", "if n > 2:\n    await do(a)\nawait do(b)"),
    "bound": Edit("DET502", *[f"for _ in range({n}):\n    await do(a)\nawait do(b)" for n in (3, 10)]),
    "gather to sequence": Edit("DET503", "await asyncio.gather(do(a), do(b))\nawait do(c)", ABC),
    "chains overlap": Edit(
        "DET503",
        CHAIN + "for i in range(n):\n    await self.chain(i)",
        CHAIN + "await asyncio.gather(*[self.chain(i) for i in range(n)])",
    ),
    "draw before child": Edit("DET504", CHILD.format(""), "workflow.uuid4()\n" + CHILD.format("")),
    "required parameter": Edit("DET506", AB, "(n: int, m: int)\n" + AB),
    "patch removed": Edit("DET507", GATED, "await do(a)\nawait do(c)"),
    "patch reused": Edit("DET507", GATED, GATED.replace("do(a)", "do(d)")),
    "patch inverted": Edit("DET507", "await do(a)\nawait do(c)", GATED),
    "patched": Edit("", "await do(b)\nawait do(c)", GATED),
    "deprecated": Edit("", GATED, "workflow.deprecate_patch('p')\nawait do(a)\nawait do(c)"),
    "second patch in front": Edit("", GATED, "if workflow.patched('q'):\n    await do(d)\nel" + GATED),
    "sequence to gather": Edit("", ABC, "await asyncio.gather(do(a), do(b))\nawait do(c)"),
    "task in order": Edit("", ABC, "t = asyncio.create_task(do(b))\nawait do(a)\nawait t\nawait do(c)"),
    "extracted": Edit("", ABC, CHAIN + "await self.chain(0)\nawait do(c)"),
    "table": Edit("", ABC, "for step in (a, b, c):\n    await do(step)"),
    "for to while": Edit(
        "",
        "for _ in range(n):\n    await do(a)\nawait do(b)",
        "i = 0\nwhile i < n:\n    await do(a)\n    i += 1\nawait do(b)",
    ),
    "draw before named child": Edit("", *[lead + CHILD.format(", id='x'") for lead in ("", "workflow.uuid4()\n")]),
    "new optional input": Edit("", AB, "(n: int, m: bool = False)\nawait do(a)\nif m:\n    await do(c)\nawait do(b)"),
    "mistral task": Edit(
        "DET501", "await a()\nawait b()", "async with task('t'):\n    await a()\nawait b()", "mistral"
    ),
    "mistral local": Edit(
        "DET501", "await a()\nawait b()", "with run_activities_locally():\n    await a()\nawait b()", "mistral"
    ),
    "mistral parameter renamed": Edit("DET506", "await a()\nawait b()", "(m: int)\nawait a()\nawait b()", "mistral"),
    "mistral patched": Edit(
        "", "await a()\nawait b()", "await a()\nif patched('p'):\n    await c()\nawait b()", "mistral"
    ),
    "mistral awaited later": Edit("", "await a()\nawait b()", "y, x = b(), a()\nawait x\nawait y", "mistral"),
}


def signal(name="go", attribute="ready", body=""):
    return (
        f"def __init__(self):\n    self.{attribute} = False\n"
        f"@workflow.signal\nasync def {name}(self):\n    self.{attribute} = True\n{body}===\n"
    )


def model(fields, body=AB):
    return f"@dataclass\nclass Input:\n{textwrap.indent(fields, '    ')}\n---\n(x: Input)\n{body}"


def branch(test, lead=""):
    return f"{lead}if {test}:\n    await do(a)\nawait do(b)"


WAIT = "await do(a)\nawait workflow.wait_condition(lambda: self.ready)\nawait do(b)"
KINDS = "class Kind(enum.StrEnum):\n    ONE = 'one'\n{}---\n(kind: Kind)\n"
MANAGER = "@contextlib.asynccontextmanager\nasync def held():\n    await do(a)\n    try:\n        yield\n    finally:\n        await do(c)\n---\n"  # noqa: E501
HELD = "await do(a)\ntry:\n    await do(b)\nfinally:\n    await do(c)\nawait do(d)"
CAUGHT = "try:\n    await do(a)\nexcept {}:\n    await do({})\nawait do(c)"
DEFAULTED = "try:\n    await do(c)\nexcept ActivityError as error:\n    async def log(it=error):\n        await do({})\n    await log()"  # noqa: E501
XS = "(xs: list[int])\n"

EDITS = ON_THE_ENGINE | {
    "appended": Edit("", AB, ABC),
    "empty list against None": Edit("DET501", *[f"found = []\nif found != None:\n    await do({it})" for it in "ab"]),
    "default from a handler": Edit("DET501", DEFAULTED.format("a"), DEFAULTED.format("b")),
    "global that is added to": Edit("DET501", *[f"N = 1\nN += 1\n---\nawait do({it}, args=[N])" for it in "ab"]),
    "appended to a signal": Edit("DET501", signal() + WAIT, signal(body="    await do(c)\n") + WAIT),
    "inserted twice the same": Edit("DET501", AB, "await do(a)\n" + AB),
    "other handler command": Edit("DET501", CAUGHT.format("ActivityError", "b"), CAUGHT.format("ActivityError", "d")),
    "handler of an unseen error": Edit("DET501", CAUGHT.format("KeyError", "b"), CAUGHT.format("KeyError", "d")),
    "wider handler": Edit("", CAUGHT.format("ActivityError", "b"), CAUGHT.format("Exception", "b")),
    "new handler of an unseen error": Edit("", "await do(a)\nawait do(c)", CAUGHT.format("KeyError", "b")),
    "suppress": Edit(
        "",
        "try:\n    await do(a)\nexcept ActivityError:\n    pass\nawait do(b)",
        "with contextlib.suppress(ActivityError):\n    await do(a)\nawait do(b)",
    ),
    "context manager": Edit("", HELD, MANAGER + "async with held():\n    await do(b)\nawait do(d)"),
    "context manager added": Edit("DET501", "await do(b)", MANAGER + "async with held():\n    await do(b)"),
    "de Morgan": Edit("", branch("not (n > 1 and n < 9)"), branch("n <= 1 or n >= 9")),
    "same integers": Edit("", branch("n > 1"), branch("2 <= n")),
    "named test": Edit("", branch("n > 1"), branch("is_big", "is_big = n > 1\n")),
    "test in a helper": Edit("", branch("n > 1"), "def big(k):\n    return k > 1\n---\n" + branch("big(n)")),
    "test in a property": Edit(
        "",
        branch("n > 1"),
        "@property\ndef big(self):\n    return self.n > 1\n===\n" + branch("self.big", "self.n = n\n"),
    ),
    "helper's threshold": Edit(
        "DET502", *[f"def big(k):\n    return k > {k}\n---\n" + branch("big(n)") for k in (1, 2)]
    ),
    "float constant": Edit("DET502", *[f"LIMIT = {k}\n---\n" + branch("n > LIMIT") for k in (0.5, 0.75)]),
    "emptiness": Edit("", XS + branch("len(xs) > 0"), XS + branch("xs")),
    "membership": Edit("", branch("n == 1 or n == 2"), branch("n in (2, 1)")),
    "and to or": Edit("DET502", branch("n > 1 and n < 9"), branch("n > 1 or n < 9")),
    "condition removed": Edit("DET502", branch("n > 1"), AB),
    "test repeated": Edit(
        "",
        "if n:\n    await do(a)\n    await do(b)\nelse:\n    await do(c)\nawait do(d)",
        "await do(a if n else c)\nif n:\n    await do(b)\nawait do(d)",
    ),
    "elif to match": Edit(
        "",
        "if n == 1:\n    await do(a)\nelif n == 2:\n    await do(b)\nawait do(c)",
        "match n:\n    case 2:\n        await do(b)\n    case 1:\n        await do(a)\nawait do(c)",
    ),
    "elif to table": Edit(
        "",
        "if n == 1:\n    await do(a)\nelif n == 2:\n    await do(b)\nawait do(c)",
        "STEPS = {1: a, 2: b}\n---\nif n in STEPS:\n    await do(STEPS[n])\nawait do(c)",
    ),
    "filter to comprehension": Edit(
        "",
        XS + "for x in xs:\n    if x < 0:\n        continue\n    await do(a)\nawait do(b)",
        XS + "for x in [x for x in xs if x >= 0]:\n    await do(a)\nawait do(b)",
    ),
    "enumerated": Edit(
        "",
        *[
            XS + f"for {each}:\n    if x:\n        await do(a)\nawait do(b)"
            for each in ("x in xs", "i, x in enumerate(xs)")
        ],
    ),
    "loop to gather": Edit(
        "",
        XS + "for x in xs:\n    await do(a)\nawait do(b)",
        XS + "await asyncio.gather(*(do(a) for x in xs))\nawait do(b)",
    ),
    "gather to task group": Edit(
        "",
        "await asyncio.gather(do(a), do(b))\nawait do(c)",
        "async with asyncio.TaskGroup() as g:\n    g.create_task(do(a))\n    g.create_task(do(b))\nawait do(c)",
    ),
    "written out to range": Edit("", "await do(a)\nawait do(a)\n" + AB, "for _ in range(3):\n    " + AB),
    "list filled by a helper": Edit(
        "",
        ABC,
        "def fill(steps):\n    steps.append(a)\n    steps.append(b)\n---\n"
        "steps = []\nfill(steps)\nfor step in steps:\n    await do(step)\nawait do(c)",
    ),
    "closure": Edit(
        "", branch("n > 1"), "async def maybe():\n    if n > 1:\n        await do(a)\nawait maybe()\nawait do(b)"
    ),
    "decorated helper": Edit(
        "",
        ABC,
        "def traced(f):\n    async def inner(*xs, **kw):\n        return await f(*xs, **kw)\n    return inner\n"
        "---\n@traced\n" + CHAIN + "await self.chain(0)\nawait do(c)",
    ),
    "helper object": Edit(
        "",
        branch("n > 1"),
        "class Job:\n    def __init__(self, size):\n        self.size = size\n    async def go(self):\n"
        "        if self.size > 1:\n            await do(a)\n---\nawait Job(n).go()\nawait do(b)",
    ),
    "name as text": Edit("", AB, "LEAD = ''\n---\nawait do(f'{LEAD}a')\nawait do('b')"),
    "child id changed": Edit("DET501", *[CHILD.format(f", id=f'{each}-{{n}}'") for each in "xy"]),
    "child id respelled": Edit("", CHILD.format(", id=f'x-{n}-y'"), CHILD.format(", id='x-' + str(n) + '-y'")),
    "draw before a random branch": Edit(
        "DET504", *[branch("workflow.random().random() > 0.5", lead) for lead in ("", "workflow.uuid4()\n")]
    ),
    "draw after a child": Edit("", CHILD.format(""), CHILD.format("") + "\nworkflow.uuid4()"),
    "state renamed": Edit("", signal() + WAIT, signal(attribute="ok") + WAIT.replace("ready", "ok")),
    "wait removed": Edit("", signal() + WAIT, signal() + AB),
    "wait added": Edit("DET503", signal() + AB, signal() + WAIT),
    "timeout added": Edit("", signal() + WAIT, signal() + WAIT.replace("ready)", "ready, timeout=5)")),
    "timeout removed": Edit("DET501", signal() + WAIT.replace("ready)", "ready, timeout=5)"), signal() + WAIT),
    "signal renamed": Edit("DET505", signal() + WAIT, signal("start") + WAIT),
    "idle signal removed": Edit("", signal() + AB, AB),
    "branch for a new signal": Edit("", "await do(b)", signal() + branch("self.ready")),
    "inserted before a model is returned": Edit(
        "DET501", *[model("n: int", each + "\nreturn Input(1)") for each in (AB, "await do(c)\n" + AB)]
    ),
    "required field": Edit("DET506", model("n: int"), model("n: int\nm: int")),
    "narrower field": Edit("DET506", model("n: int | None"), model("n: int")),
    "wider field": Edit("", model("n: int"), model("n: float | None")),
    "field dropped": Edit("", model("n: int\nm: int"), model("n: int")),
    "loop over a new field": Edit(
        "",
        model("n: int"),
        model("n: int\nxs: list[int] = field(default_factory=list)", "for _ in x.xs:\n    await do(c)\n" + AB),
    ),
    "parameter beside a model": Edit(
        "DET506", model("n: int"), model("n: int").replace("Input)", "Input, m: int = 0)")
    ),
    "branch for a new member": Edit(
        "", KINDS.format("") + "await do(b)", KINDS.format("    TWO = 'two'\n") + branch("kind is Kind.TWO")
    ),
    "member removed": Edit("DET506", KINDS.format("    TWO = 'two'\n") + AB, KINDS.format("") + AB),
    "patch in a variable": Edit("", "await do(b)", branch("n and new", "new = workflow.patched('p')\n")),
    "patch on self": Edit(
        "",
        "await do(c)\nawait do(b)",
        "def ask(self):\n    self.new = workflow.patched('p')\n===\n" + branch("self.new", "self.ask()\nawait do(c)\n"),
    ),
    "patch in the constructor": Edit(
        "", "await do(b)", "def __init__(self):\n    self.new = workflow.patched('p')\n===\n" + branch("self.new")
    ),
    "patch in an or": Edit("", branch("n > 1"), branch("n > 1 or workflow.patched('p')")),
    "patch beside an open door": Edit("DET507", "await do(b)", branch("workflow.patched('p') or n > 1")),
    "patch renamed": Edit("DET507", GATED, GATED.replace("'p'", "'q'")),
    "patch moved": Edit(
        "DET507", *[each.format("workflow.patched('p')") for each in ("{}\n" + AB, "await do(a)\n{}\nawait do(b)")]
    ),
    "patch asked again": Edit("", GATED + "\nawait do(d)", GATED + "\nworkflow.patched('p')\nawait do(d)"),
    "deprecation removed": Edit("", "workflow.deprecate_patch('p')\n" + AB, AB),
}
