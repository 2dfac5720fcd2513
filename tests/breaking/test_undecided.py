"""DET508: a changed workflow is either compared to its end, or reported."""

import os

import pytest
from edits import AB, branch, module

from determinism_lint.breaking import walk
from determinism_lint.breaking.revisions import edited_code
from determinism_lint.breaking.symbolic import paths
from determinism_lint.resolve.solver import worklist

AGAINST = "--against=../old"
CHECKED = "def check(k):\n    if k < 0:\n        raise ValueError\n---\n"
PLUGIN = "import plugins\n---\nawait do(a)\nawait plugins.run(){}\nawait do(b)"
SAFE = "  # determinism: ignore[DET508] it issues no command"
HELPER = "from temporalio import workflow\n\nasync def first():\n    await workflow.sleep(1)\n"
WITH_HELPER = module("from steps import first\n---\nawait first()\n" + AB)


@pytest.fixture
def reported(write, findings):
    """The code and the source line of each finding for an edit of one file."""

    def reported(before, after, *arguments):
        write({"../old/flow.py": before, "flow.py": after})
        lines = after.splitlines()
        return [(each["code"], lines[each["location"]["row"] - 1].strip()) for each in findings(AGAINST, *arguments)]

    return reported


@pytest.mark.parametrize(
    ("before", "after", "line", "cause"),
    [
        (AB, PLUGIN.format(""), "await plugins.run()", "`await plugins.run()` cannot be followed here"),
        (AB, "if n is None:\n    raise ValueError\n" + AB, "if n is None:", "raised an error at `n is None`"),
        (CHECKED + AB + "\ncheck(n)", CHECKED + "check(n)\n" + AB, "check(n)", "raised an error at `k < 0`"),
        (branch("str(n).startswith('1')"), branch("str(n)[0] == '1'"), "if str(n)[0] == '1':", "cannot be compared"),
    ],
)
def test_it_is_at_the_edit_and_names_the_cause_and_the_commands(before, after, line, cause, reported, findings):
    assert reported(module(before), module(after)) == [("DET508", line)]
    [message] = [each["message"] for each in findings(AGAINST)]
    assert message.startswith("cannot tell whether") and cause in message and "activity `b`" in message


@pytest.mark.parametrize("output_format", ["full", "concise", "json", "sarif", "github", "gitlab"])
def test_it_fails_the_command_in_every_format(output_format, write, breaking):
    write({"../old/flow.py": module(AB), "flow.py": module(PLUGIN.format(""))})
    result = breaking(AGAINST, "--output-format", output_format)
    assert (result.exit_code, "DET508" in result.stdout) == (1, True)


def test_it_is_silenced_like_the_other_rules(reported):
    old, new = module(AB), module(PLUGIN.format(""))
    assert reported(old, new) == [("DET508", "await plugins.run()")]
    assert reported(old, new, "--ignore=DET508") == []
    assert reported(old, module(PLUGIN.format(SAFE))) == []
    assert reported(old, new.replace("class Order:", "class Order:  # determinism: ignore[DET5]")) == []
    pinned = old.replace('"order"', '"order", versioning_behavior=VersioningBehavior.PINNED')
    assert reported("from temporalio.common import VersioningBehavior\n" + pinned, new) == []


def test_a_silenced_gap_does_not_hide_a_later_edit(reported):
    before = module(AB + "\nawait do(c)")
    after = module(PLUGIN.format(SAFE) + "\nawait do(d)\nawait do(c)")
    assert reported(before, after) == [("DET508", "await do(d)")]


def test_it_shows_once_the_other_finding_is_silenced(reported):
    text = "import plugins\n---\nif n:\n    {}await do(a)\nelse:\n    {}await do(b)"
    before, after = module(text.format("", "")), module(text.format("await do(c)\n    ", "await plugins.run()\n    "))
    assert reported(before, after) == [("DET501", "await do(c)")]
    assert reported(before, after, "--ignore=DET501") == [("DET508", "await plugins.run()")]


LARGE = module(
    """\
from steps import first
LIMIT = 3

@dataclass
class Part:
    size: int

@dataclass
class Basket:
    part: Part

def unused():
    return 1

def is_late(day):
    'Whether it is late.'
    return day > LIMIT

@workflow.defn
class Other:
    @workflow.run
    async def run(self) -> None:
        self.name = 'other'
---
def spare(self):
    return 1
===
(basket: Basket)
await do(a)
await do(a)
await do(a)
await first()
if is_late(workflow.now().day):
    await do(b)
await do(c)
await do(d)"""
)


@pytest.fixture(params=["execution", "walk"])
def limit(request, monkeypatch, write):
    """Lowers one limit, so that the workflow above is too large."""
    write({"../old/steps.py": HELPER, "steps.py": HELPER})
    if request.param == "execution":
        monkeypatch.setattr(paths, "MOST_WORK", 3 * paths.LEAST_WORK)
    else:
        monkeypatch.setattr(walk, "MOST_MOVES", 3)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("await do(c)", "await do(b)", "await do(b)"),
        ("await do(c)\n        ", "", "await do(d)"),
        ("LIMIT = 3", "LIMIT = 4", "LIMIT = 4"),
        ("day > LIMIT", "day < LIMIT", "return day < LIMIT"),
        ("@activity.defn\nasync def c", "@activity.defn(name='e')\nasync def c", "async def c() -> int:"),
    ],
)
def test_an_edit_past_a_limit_is_reported(old, new, line, limit, reported):
    assert reported(LARGE, LARGE.replace(old, new)) == [("DET508", line)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("async def b() -> int:\n    return 1", "async def b() -> int:\n    print('b')\n    return 2"),
        ("def unused():\n    return 1", "def unused():\n    return 22"),
        ("def spare(self):\n        return 1", "def spare(self):\n        return 22"),
        ("'other'", "'another'"),
        ("Whether it is late.", "Tells a late day."),
        ("await do(c)", "# The third.\n        await do(\n            (c),\n        )"),
        ("LIMIT = 3", "import json\nLIMIT = 3\nUNUSED = 4"),
    ],
)
def test_a_workflow_past_a_limit_is_left_alone_while_its_code_is_the_same(old, new, limit, reported):
    assert old in LARGE
    assert reported(LARGE, LARGE.replace(old, new)) == []


@pytest.mark.parametrize("steps", [60, 120])
def test_a_workflow_that_the_solver_gives_up_on_is_reported_if_its_files_changed(steps, reported, monkeypatch):
    monkeypatch.setattr(worklist, "MOST_STEPS", steps)
    text = module("def late():\n    return 1\n---\n" + "await do(a)\n" * 60 + "if late():\n    await do(b)")
    assert reported(text, text.replace("late():\n    return 1", "late():\n    return 0")) == [("DET508", "return 0")]
    assert reported(text, "# Orders.\n" + text) == []


def test_a_method_that_is_handed_to_a_library_is_reached(limit, reported):
    text = LARGE.replace("await do(d)", "await do(d)\n        workflow.set_signal_handler('spare', self.spare)")
    assert reported(text, text.replace("self):\n        return 1", "self):\n        return 22")) == [
        ("DET508", "return 22")
    ]


def test_an_import_that_names_another_library_is_an_edit(limit, reported):
    text = LARGE.replace("LIMIT = 3", "from asyncio import sleep\nLIMIT = 3").replace("do(d)", "sleep(1)")
    edited = text.replace("from asyncio", "from temporalio.workflow")
    assert reported(text, edited) == [("DET508", "from temporalio.workflow import sleep")]


def test_the_text_does_where_this_python_cannot_parse_it(limit, reported, monkeypatch):
    monkeypatch.setattr(edited_code, "parsed", lambda _: None)
    assert reported(LARGE, LARGE.replace("day > LIMIT", "day < LIMIT")) == [("DET508", "return day < LIMIT")]
    assert reported(LARGE, LARGE.replace("await do(c)", "# The third.\n        await do(c)")) == []


def test_a_large_workflow_may_move(limit, write, codes):
    write({"../old/flow.py": LARGE, "orders.py": LARGE})
    assert codes(AGAINST) == []


def test_a_comment_on_one_edit_of_a_large_workflow_does_not_excuse_the_next(limit, reported):
    after = LARGE.replace("LIMIT = 3", "LIMIT = 4" + SAFE)
    assert reported(LARGE, after) == []
    assert reported(LARGE, after.replace("do(d)", "do(a)")) == [("DET508", "await do(a)")]


def test_the_beginning_and_the_input_of_a_large_workflow_are_compared(reported, write, monkeypatch):
    write({"../old/steps.py": HELPER, "steps.py": HELPER})
    monkeypatch.setattr(paths, "MOST_WORK", 3 * paths.LEAST_WORK)
    assert reported(LARGE, LARGE.replace("await do(a)", "await do(d)", 1)) == [("DET501", "await do(d)")]
    assert reported(LARGE, LARGE.replace("size: int", "size: int\n    name: str")) == [("DET506", "name: str")]


PADDING = "".join(f"    k = abs(k) + {number}\n" for number in range(60))
RETURNS = "".join(f"    if k == {number}:\n        return {number + 50}\n" for number in range(13))
STAGE = "async def stage(k):\n" + "    if k:\n        await do(a)\n" * 40


@pytest.mark.parametrize(
    ("text", "old", "new", "line"),
    [
        (f"def score(k):\n{PADDING}    return k\n---\n{branch('score(n)')}", "return k", "return -k", "return -k"),
        (f"def score(k):\n{PADDING}    return k\n---\n{branch('score(1)')}", "score(1)", "score(2)", "if score(2):"),
        (f"def rank(k):\n{RETURNS}---\n{branch('rank(n) == 55')}", "return 55", "return 0", "return 0"),
        (
            f"def note(self, k):\n{PADDING}    self.due = k\n===\nself.due = 0\nself.note(n)\n{branch('self.due')}",
            "due = k",
            "due = -k",
            "self.due = -k",
        ),
        (f"{STAGE}---\n(n: int, m: int)\nawait stage(n)\nawait stage(m)", "stage(m)", "stage(n)", "await stage(n)"),
    ],
    ids=["a large helper", "its argument", "many returns", "an attribute that it sets", "a large helper's second call"],
)
def test_an_edit_to_what_is_too_large_to_execute_is_reported(text, old, new, line, reported):
    assert reported(module(text), module(text.replace(old, new))) == [("DET508", line)]


def test_a_large_helper_that_decides_nothing_may_change(reported):
    text = f"def score(k):\n{PADDING}    return k\n---\nawait do(a, arg=score(n))\nawait do(b)"
    assert reported(module(text), module(text.replace("return k", "return -k"))) == []


def test_a_large_helper_may_gain_a_parameter(reported):
    text = f"{STAGE}---\nawait stage(n)\nawait stage(n)"
    assert reported(module(text), module(text.replace("(k):", "(k, note):").replace("(n)", "(n, n)"))) == []


def places(found):
    return [(each["code"], os.path.basename(each["filename"]), each["location"]["row"]) for each in found]


def test_an_old_file_that_does_not_parse_is_reported_where_it_was_mended(reported):
    assert reported(module(AB).replace("do(b)", "do(b"), module(AB)) == [("DET508", "await do(b)")]


def test_a_deleted_file_that_did_not_parse_is_reported(write, findings):
    write({"../old/flow.py": module(AB).replace("do(b)", "do(b")})
    assert places(findings(AGAINST)) == [("DET508", "flow.py", 1)]


def test_a_helper_that_does_not_parse_is_reported_in_either_revision(write, findings):
    broken = HELPER.replace("(1)", "(1")
    write({"../old/flow.py": WITH_HELPER, "flow.py": WITH_HELPER, "../old/steps.py": HELPER, "steps.py": broken})
    assert places(findings(AGAINST)) == places(findings(AGAINST)) == [("DET901", "steps.py", 4)]
    assert places(findings(AGAINST, "--select=DET5")) == [("DET508", "steps.py", 4)]
    write({"../old/steps.py": broken, "steps.py": HELPER})
    assert places(findings(AGAINST)) == [("DET508", "steps.py", 4)]


def test_a_helper_that_never_parsed_counts_only_if_the_workflow_changed(write, codes):
    broken = HELPER.replace("(1)", "(1")
    write({"../old/flow.py": WITH_HELPER, "../old/steps.py": broken, "steps.py": broken})
    write({"flow.py": "# Orders.\n" + WITH_HELPER})
    assert codes(AGAINST) == []
    write({"flow.py": WITH_HELPER.replace("do(a)", "do(c)")})
    assert codes(AGAINST) == ["DET901"]


def test_an_old_base_class_that_does_not_parse_hides_no_workflow(write, codes):
    flow = "from temporalio import workflow\nfrom base import Base\n\n@workflow.defn\nclass Order(Base): ...\n"
    base = "from temporalio import workflow\n\nclass Base:\n    @workflow.run\n    async def run(self):\n        {}\n"
    write({"../old/flow.py": flow, "../old/base.py": base.format("await workflow.sleep(1")})
    write({"flow.py": flow, "base.py": base.format("pass")})
    assert codes(AGAINST) == ["DET508"]


def test_an_unreadable_file_elsewhere_does_not_hide_a_lost_workflow(write, findings):
    other = module(AB).replace('"order"', '"other"')
    write({"../old/a/flow.py": module(AB), "../old/b/flow.py": other, "a/flow.py": "", "b/flow.py": other + "("})
    assert {each["code"] for each in findings(AGAINST, "a")} == {"DET508"}
    assert any("whether the workflow `order` is renamed or removed" in each["message"] for each in findings(AGAINST))


RUN_STEPS = "\n---\nfor step in STEPS:\n    await do(step)\nawait do(d)"
APPENDED = "STEPS = []\nSTEPS.append(a)\nSTEPS.append(b)"
REGISTERED = "STEPS = []\ndef register(step):\n    STEPS.append(step)\nregister('a')"


@pytest.mark.parametrize(
    ("text", "old", "new", "line"),
    [
        (APPENDED + RUN_STEPS, "append(a)", "append(c)", "STEPS.append(c)"),
        (APPENDED + RUN_STEPS, "STEPS.append(a)\n", "", "STEPS.append(b)"),
        (APPENDED + RUN_STEPS, "(a)\nSTEPS.append(b)", "(b)\nSTEPS.append(a)", "STEPS.append(b)"),
        (APPENDED + RUN_STEPS, "STEPS = []", "STEPS = [c]", "STEPS = [c]"),
        ("STEPS = []" + RUN_STEPS, "[]", "[]\nSTEPS.append(c)", "STEPS.append(c)"),
        ("STEPS = ['a']\nSTEPS += ['b']" + RUN_STEPS, "['b']", "['c']", "STEPS += ['c']"),
        (REGISTERED + RUN_STEPS, "register('a')", "register('c')", "register('c')"),
        ("BY_SIZE = {}\nBY_SIZE[1] = 'a'\n---\nawait do(BY_SIZE[n])", "= 'a'", "= 'c'", "BY_SIZE[1] = 'c'"),
        ("STEPS = ['a']\nif enum.FAST:\n    STEPS = ['b']" + RUN_STEPS, "['b']", "['c']", "STEPS = ['c']"),
        (
            "class Plan:\n    steps = []\nPlan.steps.append('a')" + RUN_STEPS.replace("STEPS", "Plan.steps"),
            "append('a')",
            "append('c')",
            "Plan.steps.append('c')",
        ),
    ],
)
def test_an_edit_to_what_fills_a_deciding_global_is_reported(text, old, new, line, reported):
    assert reported(module(text), module(text.replace(old, new))) == [("DET508", line)]
    assert reported(module(text), module("# The steps.\nOTHER = []\nOTHER.append(1)\n" + text)) == []


def test_a_global_that_another_file_fills_is_reported_there(write, findings):
    flow = module("import plan\n---\nfor step in plan.STEPS:\n    await do(step)")
    plan = "STEPS = []\nSTEPS.append('{}')\n"
    write({"../old/flow.py": flow, "flow.py": flow, "../old/plan.py": plan.format("a"), "plan.py": plan.format("c")})
    assert places(findings(AGAINST)) == [("DET508", "plan.py", 2)]


def test_a_filled_global_that_decides_nothing_may_change(reported):
    text = APPENDED + "\n---\nawait do(a, arg=STEPS)\nawait do(d)"
    assert reported(module(text), module(text.replace("append(a)", "append(c)"))) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("await asyncio.gather(plugins.one())", "await asyncio.gather(plugins.one(), plugins.two())"),
        ("await asyncio.gather(do(c))", "await asyncio.gather(do(c), *[plugins.one(k) for k in range(n)])"),
        ("pass", "asyncio.create_task(plugins.one())"),
        ("pass", "start()"),
        ("pass", "async with plugins.lock(): pass"),
        ("pass", "async for _ in plugins.stream(): pass"),
        ("asyncio.create_task(plugins.one())", "asyncio.create_task(plugins.two())"),
    ],
)
def test_an_unresolved_call_is_reported_however_it_is_awaited(old, new, reported):
    text = "import plugins\ndef start():\n    asyncio.create_task(plugins.one())\n---\n{}\n" + AB
    assert reported(module(text.format(old)), module(text.format(new))) == [("DET508", new)]
    assert reported(module(text.format(new)), module(text.format("unused = 1\n" + new))) == []


@pytest.mark.parametrize("new", ["from plugins import two as step", "from others import one as step"])
def test_an_import_that_gives_an_awaited_name_another_meaning_is_reported(new, reported):
    text = "{}\n---\nawait step()\n" + AB
    assert reported(module(text.format("from plugins import one as step")), module(text.format(new))) == [
        ("DET508", new)
    ]


@pytest.mark.parametrize(
    "new", ["work = plugins.one()\nawait work", "await one()", "plugins.note()\nawait plugins.one()"]
)
def test_an_unresolved_call_may_be_respelled(new, reported):
    text = "import plugins\nfrom plugins import one\n---\n{}\n" + AB
    assert reported(module(text.format("await plugins.one()")), module(text.format(new))) == []


SUMMED = "total = 0\n" + "".join(f"if flags[{at}]:\n    total += {at + 11}\n" for at in range(8))
MATCHED = "match flags[0]:\n" + "".join(f"    case {at}:\n        total = {at + 11}\n" for at in range(14))


@pytest.mark.parametrize(
    ("lead", "old", "new"),
    [
        (SUMMED, "total += 11", "total += 100"),
        (SUMMED, "total = 0", "total = 100"),
        (SUMMED, "if flags[3]:", "if not flags[3]:"),
        (MATCHED, "total = 12", "total = 100"),
    ],
    ids=["a summand", "the start", "a condition", "one of many cases"],
)
def test_an_edit_that_feeds_a_value_with_too_many_cases_is_reported(lead, old, new, reported):
    text = module("(flags: list)\nnote = 1\n" + lead + branch("total > 20"))
    assert reported(text, text.replace(old, new)) == [("DET508", new)]
    assert reported(text, text.replace("note = 1", "note = 2")) == []
    assert reported(text, text.replace("total", "score")) == []


def test_a_gated_retry_does_not_feed_a_value_with_too_many_cases(reported):
    retry = "try:\n        await do(c)\n    except ActivityError:\n        if not (n and workflow.patched('again')):\n"
    retry += "            raise\n        await do(c)"
    text = "async def call(n):\n    {}\n---\n(flags: list)\n"
    text += "try:\n    await call(flags)\n    more = 1\nexcept ActivityError:\n    more = 2\n"
    text += SUMMED + branch("total > more")
    assert reported(module(text.format("await do(c)")), module(text.format(retry))) == []


def test_a_new_command_in_a_late_turn_of_a_loop_is_reported(reported):
    text = "for turn in range(n):\n{}    await do(a)\nawait do(b)"
    late = "    if turn == 5:\n        await do(c)\n"
    assert reported(module(text.format("")), module(text.format(late))) == [("DET508", "if turn == 5:")]


LOOPS = ["for i in range(10):", "for i in range(n):", "for i, x in enumerate(n):", "i = 0\nwhile True:\n    i += 1"]


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("after", ["", "await do(b)"])
@pytest.mark.parametrize("test", ["i == 2", "i == 5", "i % 4 == 3"])
def test_a_command_at_the_end_of_a_late_turn_is_reported(loop, after, test, reported):
    plain = module(f"{loop}\n    await do(a)\n{after}")
    longer = module(f"{loop}\n    await do(a)\n    if {test}:\n        await do(c)\n{after}")
    for edit in ((plain, longer), (longer, plain)):
        codes = {code for code, _ in reported(*edit)}
        assert codes and codes <= {"DET501", "DET502", "DET508"}


@pytest.mark.parametrize("action", ["await do(b)", "await workflow.sleep(1)", "break"])
@pytest.mark.parametrize("body", ["{}    await do(a)\n", "    await do(a)\n{}"])
@pytest.mark.parametrize("turn", [1, 5])
def test_a_late_turn_is_reported_wherever_its_test_stands(action, body, turn, reported):
    text = f"for i in range(10):\n{body}await do(b)"
    assert reported(module(text.format("")), module(text.format(f"    if i == {turn}:\n        {action}\n")))


def test_a_command_that_is_added_under_an_old_test_of_the_turn_is_reported(reported):
    text = "for i in range(10):\n    await do(a)\n    if i == 5:\n        await do(b)"
    assert reported(module(text), module(text + "\n        await do(c)")) == [("DET508", "await do(c)")]


@pytest.mark.parametrize(
    "after",
    [
        "for i in range(4):\n    await do(a)\n    if i == 3:\n        await do(c)",
        "for i in range(4):\n    await do(a)\n    if i == 2 and workflow.patched('p'):\n        await do(c)",
        "for i in range(4):\n    await do(a)\n    if i == 2:\n"
        "        if workflow.patched('p'):\n            await do(c)",
        "await do(a)\nfor i in range(3):\n    await do(a)",
        "i = 0\nwhile True:\n    await do(a)\n    i += 1\n    if i >= 4:\n        break",
        "await do(a)\n" * 4 + "await do(c)",
    ],
)
def test_a_safe_edit_of_late_turns_is_not_reported(after, reported):
    assert reported(module("for i in range(4):\n    await do(a)"), module(after)) == []


def test_a_gated_case_does_not_feed_a_value_with_too_many_cases(reported):
    text = "(flags: list)\n{}" + MATCHED + branch("total > 20")
    gated = text.format("new = workflow.patched('p')\n").replace(
        "case 3:", "case 99 if new:\n        total = 0\n    case 3:"
    )
    assert reported(module(text.format("")), module(gated)) == []
