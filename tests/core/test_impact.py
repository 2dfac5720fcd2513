"""What each finding says of its own weight."""

import pytest
from support import lint, write

HEAD = """\
import asyncio, heapq, os, random, time, uuid
from datetime import timedelta
from pathlib import Path
from temporalio import workflow
with workflow.unsafe.imports_passed_through():
    import passed, requests, unheard_of
import metrics, plain
SEEN = []
def check(value):
    if value > 5:
        raise ValueError
def backoff(factor):
    return max(factor, 0.5) * 2
@workflow.defn{options}
class Flow:
    @workflow.run
    async def run(self, name):
"""
HELPER = "import time\ndef now():\n    return time.time()\ndef read():\n    return open('a').read()\n"


def only_finding(tmp_path, body, options=""):
    source = HEAD.format(options=options) + "".join(f"        {line}\n" for line in body.splitlines())
    metrics = "import unheard_of\ndef record(value):\n    unheard_of.send(value)\n"
    metrics += "async def flush():\n    await unheard_of.flush()\n"
    write(tmp_path, {"flow.py": source, "passed.py": HELPER, "plain.py": HELPER, "metrics.py": metrics})
    (finding,) = lint(tmp_path).findings
    return finding


@pytest.mark.parametrize(
    ("body", "impact", "message"),
    [
        ("if time.time() > 5:\n    await workflow.execute_activity('pay')", "commands", "decides whether `pay` runs"),
        ("if time.time() > 5:\n    return\nawait workflow.sleep(1)", "commands", "decides whether a timer starts"),
        ("await workflow.execute_activity(os.getenv('A'))", "commands", "decides what `workflow.execute_activity`"),
        ("await workflow.execute_child_workflow('Kid', id=str(uuid.uuid4()))", "commands", "decides the id of `Kid`"),
        ("await workflow.wait_condition(lambda: time.time() > 5)", "commands", "decides when a wait ends"),
        ("await workflow.sleep(random.random())", "commands", "sets the length of a timer, which is not started"),
        ("await workflow.sleep(backoff(random.random()))", "data", "sets the length of a timer"),
        ("await asyncio.sleep(random.uniform(1, 2))", "data", "sets the length of a timer"),
        ("await workflow.sleep(timedelta(seconds=5 + 2 * random.random()))", "data", "sets the length of a timer"),
        ("await workflow.sleep(5 + (name - time.time()))", "commands", "sets the length of a timer, which is not"),
        ("random.shuffle(name)\nawait workflow.execute_activity(name[0])", "commands", "decides what"),
        (
            "due = []\nheapq.heappush(due, time.time())\nif due[0] > 5:\n    await workflow.sleep(1)",
            "commands",
            "decides",
        ),
        (
            "await workflow.get_external_workflow_handle(os.getenv('A')).signal('go')",
            "commands",
            "decides which workflow",
        ),
        ("requests.get(name).raise_for_status()", "commands", "decides whether an error is raised"),
        ("check(time.time())", "commands", "decides whether an error is raised"),
        ("try:\n    check(time.time())\nexcept ValueError:\n    print('late')", "logs", None),
        (
            "try:\n    check(time.time())\n    await workflow.execute_activity('pay')\nexcept Exception:\n    pass",
            "commands",
            "decides whether `pay` runs",
        ),
        (
            "try:\n    open(name)\nexcept OSError:\n    await workflow.execute_activity('make')",
            "commands",
            "decides by failing whether `make` runs",
        ),
        (
            "queue = asyncio.Queue()\nqueue.put_nowait(time.time())\n"
            "if await queue.get() > 5:\n    await workflow.execute_activity('pay')",
            "commands",
            "decides whether `pay` runs",
        ),
        ("for each in set(name.split()):\n    await workflow.execute_activity('pay', each)", "commands", "decides"),
        ("SEEN.append(name)\nif len(SEEN) > 1:\n    await workflow.sleep(1)", "commands", "decides whether a timer"),
        ("Path(name).unlink()", "side-effect", "does so again at each replay"),
        ("unheard_of.send(time.time())", "unknown", "goes into a call that cannot be followed"),
        ("if time.time() > 5:\n    unheard_of.send()\n    with unheard_of.span():\n        pass", "logs", None),
        ("if time.time() > 5:\n    for each in unheard_of.rows():\n        pass", "logs", None),
        ("if time.time() > 5:\n    self.tag = unheard_of.tag()\nawait self.job", "logs", None),
        ("if time.time() > 5:\n    await metrics.flush()", "logs", None),
        ("await workflow.execute_activity('pay', time.time())", "data", "is passed to `pay`"),
        ("await workflow.execute_activity('pay', ','.join(set(name.split())))", "data", "is passed to `pay`"),
        ("return 'late' if time.time() > 5 else 'early'", "data", "changes the result"),
        ("self.at = time.time()\nif self.at is not None:\n    await workflow.sleep(1)", "logs", None),
        ("workflow.logger.info(time.time())", "logs", "only reaches logs"),
        ("metrics.record(time.time())", "logs", "only reaches logs"),
    ],
)
def test_the_impact_is_the_worst_that_the_value_reaches(body, impact, message, tmp_path):
    finding = only_finding(tmp_path, body)
    assert finding.impact == impact
    assert finding.consequence is None if message is None else finding.consequence.message.startswith(message)


@pytest.mark.parametrize(
    "body",
    [
        "if late():\n    await unheard_of.send()",
        "if late():\n    await undefined()",
        "if late():\n    await name.send()",
        "if late():\n    return\nawait unheard_of.send()",
        "if late():\n    async with unheard_of.send():\n        pass",
        "if late():\n    async for each in unheard_of.send():\n        pass",
        "if late():\n    [each async for each in unheard_of.send()]",
        "if late():\n    asyncio.create_task(unheard_of.send())",
        "async with asyncio.TaskGroup() as group:\n    if late():\n        group.create_task(unheard_of.send())",
        "await asyncio.gather(*[unheard_of.send(each) for each in name if late()])",
        "sends = []\nif late():\n    sends.append(unheard_of.send())\nawait asyncio.gather(*sends)",
        "if late():\n    sends = [unheard_of.send()]\n    for each in sends:\n        await each",
        "sends = []\nif late():\n    sends.extend(unheard_of.send(a) for a in name)\nawait asyncio.gather(*sends)",
        "sends = []\nif late():\n    sends += [unheard_of.send()]\nawait asyncio.gather(*list(sends))",
        "sends = {}\nif late():\n    sends['a'] = unheard_of.send()\nawait asyncio.gather(*sends.values())",
        "if late():\n    self.job = unheard_of.send()\nawait self.job",
        "self.jobs = []\nif late():\n    self.jobs.append(unheard_of.send())\nawait self.jobs.pop()",
        "if late():\n    job = unheard_of.send()\nasync def wait():\n    await job\nawait wait()",
        "def send():\n    return unheard_of.send()\nif late():\n    await send()",
        "async def wait(work):\n    await work\nif late():\n    await wait(unheard_of.send())",
        "async def retry(work):\n    await work()\nif late():\n    await retry(lambda: unheard_of.send())",
        "for each in set(name.split()):\n    await unheard_of.send(each)",
    ],
)
def test_an_awaited_call_that_cannot_be_followed_may_issue_a_command(body, tmp_path):
    finding = only_finding(tmp_path, body.replace("late()", "time.time() > 5"))
    assert finding.impact == "commands"
    assert finding.consequence.message.endswith("runs, which cannot be followed and may issue a command")


@pytest.mark.parametrize(
    ("body", "options", "is_refused"),
    [
        ("time.time()", "", True),
        ("time.time()", "(sandboxed=False)", False),
        ("plain.now()", "", True),
        ("passed.now()", "", False),
        ("passed.read()", "", True),
        ("with workflow.unsafe.sandbox_unrestricted():\n    time.time()", "", False),
        ("await asyncio.to_thread(print)", "(sandboxed=False)", True),
        ("os.stat(name)", "", False),
    ],
)
def test_it_says_where_the_sandbox_refuses_the_call(body, options, is_refused, tmp_path):
    assert only_finding(tmp_path, body, options).is_refused == is_refused


@pytest.mark.parametrize(
    ("body", "patch"),
    [
        ("if workflow.patched('v2'):\n    return\nplain.now()", "'v2'"),
        ("is_new = workflow.patched('v2')\nif name and not is_new:\n    time.time()", "'v2'"),
        ("if workflow.patched('v2'):\n    time.time()", None),
        ("if not workflow.patched('v2') or name:\n    time.time()", None),
    ],
)
def test_it_says_where_only_old_histories_reach_the_hazard(body, patch, tmp_path):
    assert only_finding(tmp_path, body).patch == patch


def test_a_finding_names_the_other_workflows_that_reach_its_place(tmp_path):
    classes = [
        f"@workflow.defn\nclass {name}:\n    @workflow.run\n    async def run(self):\n        {use}\n"
        for name, use in (("Logs", "print(now())"), ("Returns", "return now()"))
    ]
    write(tmp_path, {"flow.py": f"from temporalio import workflow\n{HELPER}{''.join(classes)}"})
    (finding,) = lint(tmp_path).findings
    assert (finding.impact, finding.others) == ("data", (("Logs", "logs"),))
