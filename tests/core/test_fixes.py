import re
import shutil
from textwrap import dedent

import pytest
from fix_harness import fix
from support import FIXTURES, IN_UTC, flow, lint, write

from determinism_lint.resolve.solver import worklist
from determinism_runtime.testing import assert_deterministic

HEAD = """
import asyncio, os, random, secrets, time, uuid
from datetime import UTC, date, datetime, timedelta, timezone
"""


def body_of(root):
    return dedent((root / "flow.py").read_text().partition("async def run(self, arg):\n")[2]).strip()


def cases(table):
    return [pytest.param(*(row if isinstance(row, tuple) else [row]), id=name) for name, row in table.items()]


NAIVE = "workflow.now().replace(tzinfo=None)"
SAFE = {
    "utc": ("return datetime.now(tz=timezone.utc).isoformat()", "return workflow.now().isoformat()"),
    "zone": (
        "zone = timezone(timedelta(hours=2))\nreturn datetime.now(zone).hour",
        "zone = timezone(timedelta(hours=2))\nreturn workflow.now().astimezone(zone).hour",
    ),
    "indifferent": (
        "at = datetime.now()\nreturn at.hour, at.strftime('%H')",
        "at = workflow.now()\nreturn at.hour, at.strftime('%H')",
    ),
    "timestamp": (
        "return (datetime.utcnow() + timedelta(1)).timestamp()",
        "return (workflow.now() + timedelta(1)).timestamp()",
    ),
    "formatted": ("return f'{datetime.now()}'", f"return f'{{{NAIVE}}}'"),
    "shows zone": ("return datetime.now().strftime('%z')", f"return {NAIVE}.strftime('%z')"),
    "meets naive": ("return datetime.now() > datetime(2020, 1, 1)", f"return {NAIVE} > datetime(2020, 1, 1)"),
    "in a tuple": (
        "return (datetime.now(), 1) > (datetime(2020, 1, 1), 1)",
        f"return ({NAIVE}, 1) > (datetime(2020, 1, 1), 1)",
    ),
    "subtraction": (
        "self.start = datetime.now()\nreturn (datetime.today() - self.start).seconds",
        "self.start = workflow.now()\nreturn (workflow.now() - self.start).seconds",
    ),
    "partner needs naive": (
        "self.start = datetime.now()\nreturn (datetime.now() - self.start).seconds, self.start.isoformat()",
        f"self.start = {NAIVE}\nreturn ({NAIVE} - self.start).seconds, self.start.isoformat()",
    ),
    "partner may be other": (
        "start = datetime(2020, 1, 1) if arg else datetime.now()\nreturn (datetime.now() - start).days",
        f"start = datetime(2020, 1, 1) if arg else {NAIVE}\nreturn ({NAIVE} - start).days",
    ),
    "made aware": (
        "return str(datetime.utcnow().replace(tzinfo=UTC))",
        "return str(workflow.now().replace(tzinfo=UTC))",
    ),
    "today": ("return str(date.today())", "return str(workflow.now().date())"),
    "nested": (
        "return random.choice([str(uuid.uuid4()), (lambda: time.time())()])",
        "return workflow.random().choice([str(workflow.uuid4()), (lambda: workflow.now().timestamp())()])",
    ),
    "comment": (
        "return datetime.now(  # why\n    UTC\n).hour",
        "return workflow.now().astimezone(  # why\n    UTC\n).hour",
    ),
    "waiting loop": (
        "end = time.time() + 3\nwhile time.time() < end:\n    await asyncio.sleep(1)",
        "end = workflow.now().timestamp() + 3\nwhile workflow.now().timestamp() < end:\n    await asyncio.sleep(1)",
    ),
    "number": ("return workflow.random() > 0.5", "return workflow.random().random() > 0.5"),
}
UNSAFE = {
    "monotonic": ("return time.monotonic()", "return workflow.now().timestamp()"),
    "uuid1": ("return str(uuid.uuid1())", "return str(workflow.uuid4())"),
    "sleep": ("time.sleep(2)", "await workflow.sleep(2)"),
    "maybe no zone": ("return datetime.now(arg).hour", "return workflow.now().astimezone(arg).hour"),
    "conflict": (
        "at = datetime.now()\nreturn at.timestamp(), str(at)",
        "at = workflow.now()\nreturn at.timestamp(), str(at)",
    ),
    "divisor": (
        "start = time.time()\nreturn 5 / (time.time() - start)",
        "start = workflow.now().timestamp()\nreturn 5 / (workflow.now().timestamp() - start)",
    ),
    "unsafe partner": (
        "return time.time() - time.perf_counter()",
        "return workflow.now().timestamp() - workflow.now().timestamp()",
    ),
    "names a child": (
        "await workflow.execute_child_workflow('A', id=f'a{time.time()}')",
        "await workflow.execute_child_workflow('A', id=f'a{workflow.now().timestamp()}')",
    ),
    "already draws": (
        "return workflow.uuid4(), random.random()",
        "return workflow.uuid4(), workflow.random().random()",
    ),
    "unnamed child": (
        "await workflow.execute_child_workflow('A', uuid.uuid4())",
        "await workflow.execute_child_workflow('A', workflow.uuid4())",
    ),
    "spread variable": ("tags = set(arg); return [1, *tags]", "tags = set(arg); return [1, *sorted(tags)]"),
    "list of set": ("return list(set(arg))", "return sorted(set(arg))"),
    "loop over a returned set": (
        "return [name for name in set(arg).union('ab')]",
        "return [name for name in sorted(set(arg).union('ab'))]",
    ),
    "loop over a call that takes a set": (
        "return [pair for pair in enumerate(set(arg))]",
        "return [pair for pair in enumerate(sorted(set(arg)))]",
    ),
    "joined set": ("return ' '.join({*arg} | {'a'})", "return ' '.join(sorted({*arg} | {'a'}))"),
    "wait": (
        "done, _ = await asyncio.wait(arg)\nreturn done.pop()",
        "done, _ = await workflow.wait(arg)\nreturn done.pop()",
    ),
}
NO_FIX = {
    "zipped set": ("return [pair for pair in zip(arg, set(arg))]", "no one sequence"),
    "secret": ("return secrets.token_hex(), random.SystemRandom().random()", "generate secrets in an activity"),
    "seeded": ("random.seed(1)\nreturn random.random()", "seeds `random`"),
    "spins": ("end = time.time() + 1\nwhile time.time() < end:\n    pass", "never suspends"),
    "spins with break": ("while True:\n    if datetime.now().second == 0:\n        break", "never suspends"),
    "silenced partner": ("start = time.time()  # noqa: DET101\nreturn time.time() - start", "silenced or has no fix"),
    "unfixable partner": ("return time.time() - time.time_ns()", "silenced or has no fix"),
    "thread": ("def read():\n    return time.time()\nreturn read(), await asyncio.to_thread(read)", "another thread"),
    "as a value": ("clock = time.time\nreturn clock()", "as a value"),
    "sync sleep": ("def pause():\n    time.sleep(1)\npause()", "`async def`"),
    "set of objects": ("for task in {asyncio.create_task(a) for a in arg}:\n    task.cancel()", "can be sorted"),
    "environment": ("return os.getenv('A')", "which `Worker`"),
}


@pytest.mark.parametrize(("before", "after"), cases(SAFE))
def test_safe_fix(before, after, tmp_path):
    write(tmp_path, {"flow.py": flow(before, HEAD), **IN_UTC})
    assert fix(tmp_path).remaining.findings == ()
    assert body_of(tmp_path) == after
    assert_deterministic(f"{tmp_path / 'flow.py'}:Flow", input=0)


@pytest.mark.parametrize(("before", "after"), cases(UNSAFE))
def test_unsafe_fix(before, after, tmp_path):
    write(tmp_path, {"flow.py": flow(before, HEAD)})
    assert fix(tmp_path).changes == ()
    assert all("The fix is unsafe, because" in finding.help for finding in lint(tmp_path).findings)
    assert fix(tmp_path, unsafe=True).remaining.findings == ()
    assert body_of(tmp_path) == after


@pytest.mark.parametrize(("body", "reason"), cases(NO_FIX))
def test_no_fix_and_the_help_says_why(body, reason, tmp_path):
    write(tmp_path, {"flow.py": flow(body, HEAD)})
    rewrite = fix(tmp_path, unsafe=True)
    assert rewrite.changes == ()
    assert any(reason in finding.help for finding in rewrite.remaining.findings)


@pytest.mark.parametrize("unsafe", [False, True])
@pytest.mark.parametrize(
    "project",
    ["fix_rows", "witnesses", *(f"findings/{path.name}" for path in sorted((FIXTURES / "findings").iterdir()))],
)
def test_the_invariants_hold_for_every_fixture(project, unsafe, tmp_path):
    shutil.copytree(FIXTURES / project, tmp_path, dirs_exist_ok=True)
    write(tmp_path, {})
    left = fix(tmp_path, unsafe=unsafe).remaining.findings
    assert [each for each in left if each.fix and (unsafe or each.fix.applicability == "safe")] == []


def test_a_query_may_read_the_clock_but_gets_no_draw(tmp_path):
    query = "\n    @workflow.query\n    def peek(self):\n        return time.time(), uuid.uuid4()\n"
    write(tmp_path, {"flow.py": flow("pass", HEAD) + query})
    fix(tmp_path, unsafe=True)
    assert "return workflow.now().timestamp(), uuid.uuid4()" in (tmp_path / "flow.py").read_text()


def test_a_work_limit_that_is_hit_is_a_finding_and_no_fix_is_safe(tmp_path, monkeypatch):
    monkeypatch.setattr(worklist, "MOST_STEPS", 60)
    late = "\n    @workflow.signal\n    def late(self):\n" + "        len(self.a)\n" * 30
    write(tmp_path, {"flow.py": flow("return time.time()", HEAD) + late})
    unfinished, clock = lint(tmp_path).findings
    assert (unfinished.code, clock.fix.applicability) == ("DET901", "unsafe")
    assert "cannot finish checking this workflow" in unfinished.message


def test_a_reading_that_meets_one_from_import_is_left(tmp_path):
    write(tmp_path, {"flow.py": flow("return time.monotonic() - START", "import time\nSTART = time.monotonic()")})
    assert fix(tmp_path, unsafe=True).changes == ()


@pytest.mark.parametrize(
    ("head", "decorator", "parameters", "expected"),
    [
        ("import mistralai.workflows as workflows", "workflows.workflow.define()", "", "workflows.workflow.uuid4()"),
        ("from mistralai.workflows import workflow as wf", "wf.define()", "", "return wf.uuid4()"),
        ("import temporalio.workflow", "temporalio.workflow.defn", "", "temporalio.workflow.uuid4()"),
        ("from temporalio.workflow import defn", "defn", "", "from temporalio import workflow\n"),
        ("from temporalio import workflow", "workflow.defn", ", workflow", "return temporal_workflow.uuid4()"),
        ("import mistralai_workflows as workflows", "workflows.workflow.define()", "", "return uuid.uuid4()"),
    ],
)
def test_the_api_is_spelled_as_the_file_can_reach_it(head, decorator, parameters, expected, tmp_path):
    text = (
        f"import uuid\n{head}\n@{decorator}\nclass Flow:\n    def run(self{parameters}):\n        return uuid.uuid4()\n"
    )
    write(tmp_path, {"flow.py": text})
    fix(tmp_path, unsafe=True)
    assert expected in (tmp_path / "flow.py").read_text()


IMPORTS = {
    "one of several": ("import os, time, re\nos, re", "import os, re\nos, re"),
    "last of several": (
        "from time import sleep, time as t\nimport time\nsleep, t",
        "from time import sleep, time as t\nsleep, t",
    ),
    "still used": ("import time\nSLEEP = time.sleep", "import time\nSLEEP = time.sleep"),
    "used in a quoted annotation": ("import time\nx: 'time.struct_time'", "import time\nx: 'time.struct_time'"),
    "only shadowed elsewhere": ("import time\ndef f(time):\n    return time", "def f(time):\n    return time"),
    "unused before": ("import time\nimport os", "import os"),
    "exported": ("import time\n__all__ = ['time']", "import time\n__all__ = ['time']"),
    "comments stay": ("# above\nimport time  # beside", "# above\n# beside"),
    "alone in try": (
        "try:\n    import time  # beside\nexcept ImportError:\n    raise",
        "try:\n    pass  # beside\nexcept ImportError:\n    raise",
    ),
    "in a with": (
        "import contextlib\nwith contextlib.nullcontext():\n    import time\n    import os\nos",
        "import contextlib\nwith contextlib.nullcontext():\n    import os\nos",
    ),
    "after a semicolon": ("x = 1; import time", "x = 1; pass"),
}


@pytest.mark.parametrize(("before", "after"), cases(IMPORTS))
def test_imports_are_cleaned_up(before, after, tmp_path):
    write(tmp_path, {"flow.py": flow("return time.time()", before)})
    fix(tmp_path)
    assert (tmp_path / "flow.py").read_text() == flow("return workflow.now().timestamp()", after)


def test_names_go_from_a_bracketed_import_and_an_emptied_pass_through_goes_too(tmp_path):
    head = (
        "from temporalio import workflow\nfrom datetime import (\n"
        "    UTC,\n    date,  # days\n    timedelta,\n    datetime,\n)\n"
    )
    block = "with workflow.unsafe.imports_passed_through():\n    import uuid\n"
    tail = "@workflow.defn\nclass Flow:\n    def run(self):\n        return {}, timedelta(1)\n"
    write(tmp_path, {"flow.py": head + block + tail.format("datetime.now(UTC), date.today(), uuid.uuid4()"), **IN_UTC})
    fix(tmp_path)
    assert (tmp_path / "flow.py").read_text() == (
        "from temporalio import workflow\nfrom datetime import (\n    # days\n    timedelta,\n)\n"
        + tail.format("workflow.now(), workflow.now().date(), workflow.uuid4()")
    )


def test_an_import_that_a_test_patches_stays(tmp_path):
    write(tmp_path, {"flow.py": flow("return time.time()", "import time"), "test_it.py": "patch('flow.time')"})
    fix(tmp_path, "flow.py")
    assert "import time  # noqa: F401\n" in (tmp_path / "flow.py").read_text()


HELPER = '"""Stamps."""\n\nimport time\n\n\ndef stamp():\n    return time.time()\n'
HELPER += "\n\ndef label():\n    return str(stamp())\n"
USER = flow("return label()", "from helper import label")


def test_a_helper_that_only_workflows_use_gets_a_safe_fix(tmp_path):
    write(tmp_path, {"flow.py": USER, "helper.py": HELPER, "notes.py": "# see stamp()\n'the label is nice'\n"})
    fix(tmp_path)
    expected = HELPER.replace("import time", "from temporalio import workflow").replace(
        "time.time()", "workflow.now().timestamp()"
    )
    assert (tmp_path / "helper.py").read_text() == expected


@pytest.mark.parametrize(
    "other",
    [
        {"tests/test_it.py": "from helper import stamp\nassert stamp()"},
        {"api.py": "import helper\ndef view():\n    return helper.label()"},
        {"api.py": "from helper import label as title\ntitle()"},
        {"api.py": "import helper\nf'{helper.stamp()}'"},
        {"api.py": "import helper\ngetattr(helper, 'stamp')()"},
        {"helper.py": HELPER + "\n\nAT_IMPORT = label()\n"},
    ],
)
def test_a_shared_helper_gets_only_a_guarded_unsafe_fix(other, tmp_path):
    write(tmp_path, {"flow.py": USER, "helper.py": HELPER, **other})
    assert fix(tmp_path).changes == ()
    assert fix(tmp_path, unsafe=True).remaining.findings == ()
    assert (
        "return workflow.now().timestamp() if workflow.in_workflow() else time.time()"
        in (tmp_path / "helper.py").read_text()
    )


@pytest.mark.parametrize(
    "helper",
    [
        "@dataclass\nclass Made:\n    def __post_init__(self):\n        self.at = time.time()\n"
        "@activity.defn\ndef save(made: Made): ...\n",
        "@app.get('/')\ndef Made():\n    return time.time()\n",
    ],
    ids=["decoded in an activity", "handed to a framework"],
)
def test_code_that_others_run_without_naming_it_gets_no_safe_fix(helper, tmp_path):
    head = "import time, app\nfrom dataclasses import dataclass\nfrom temporalio import activity\n"
    write(tmp_path, {"flow.py": flow("Made()", head + helper)})
    assert [finding.fix.applicability for finding in lint(tmp_path).findings] == ["unsafe"]


@pytest.mark.parametrize(
    "helper",
    [
        "@functools.cache\ndef token():\n    return uuid.uuid4()",
        "T = None\ndef token():\n    global T\n    if T is None:\n        T = uuid.uuid4()\n    return T",
    ],
)
def test_a_cached_value_is_left(helper, tmp_path):
    write(tmp_path, {"flow.py": flow("return token()", f"import functools, uuid\n{helper}")})
    (finding,) = fix(tmp_path, unsafe=True).remaining.findings
    assert "the value is cached" in finding.help


def test_mistral_helpers_are_guarded_through_temporals_api(tmp_path):
    user = (
        "from mistralai.workflows import workflow\nimport helper\n@workflow.define()\n"
        "class F:\n    def run(self):\n        helper.pick([])\n"
    )
    helper = "import random\n\n\ndef pick(names):\n    return [random.choice(names)]\n"
    write(tmp_path, {"flow.py": user, "helper.py": helper, "cli.py": "import helper\nhelper.pick([1])\n"})
    fix(tmp_path, unsafe=True)
    assert (tmp_path / "helper.py").read_text() == dedent("""\
        import random

        from mistralai.workflows import workflow
        from temporalio import workflow as temporal_workflow


        def pick(names):
            return [(workflow.random().choice if temporal_workflow.in_workflow() else random.choice)(names)]
    """)


def test_a_method_that_a_test_calls_by_hand_keeps_working_outside_a_worker(tmp_path):
    test = "from flow import Flow\nFlow().run(1)\n"
    write(tmp_path, {"flow.py": flow("return time.time()", "import time"), "test_flow.py": test})
    fix(tmp_path)
    assert body_of(tmp_path) == "return workflow.now().timestamp() if workflow.in_workflow() else time.time()"


def test_a_method_that_an_activity_uses_too_gets_no_safe_fix(tmp_path):
    methods = (
        "\n    @activity.defn\n    def act(self):\n        return self.at()\n"
        "\n    def at(self):\n        return time.time()\n"
    )
    write(tmp_path, {"flow.py": flow("return self.at()", "import time\nfrom temporalio import activity") + methods})
    assert fix(tmp_path).changes == ()
    assert len(fix(tmp_path, unsafe=True).changes) == 1


def test_a_method_that_the_activity_of_a_subclass_uses_gets_no_safe_fix(tmp_path):
    method = "\n    def at(self):\n        return time.time()\n"
    heir = "from temporalio import activity\nfrom flow import Flow\nclass Heir(Flow):\n"
    heir += "    @activity.defn\n    def act(self):\n        return self.at()\n"
    write(tmp_path, {"flow.py": flow("return self.at()", "import time") + method, "heir.py": heir})
    assert [finding.fix.applicability for finding in lint(tmp_path).findings] == ["unsafe"]


def test_without_a_repository_the_search_covers_the_working_folder(tmp_path):
    other = {"tools/report.py": "from helper import stamp\nstamp()\n"}
    write(tmp_path, {"app/flow.py": USER, "app/helper.py": HELPER, "app/pyproject.toml": "", **other})
    (tmp_path / ".git").rmdir()
    assert fix(tmp_path).changes == ()


def test_a_file_outside_the_given_paths_is_not_written(tmp_path):
    write(tmp_path, {"flow.py": USER, "helper.py": HELPER})
    assert fix(tmp_path, "flow.py", unsafe=True).changes == ()


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    "tabs": lambda text: re.sub("    ", "\t", text).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "form feed": lambda text: text.replace("\n@", "\n\f\n@").encode(),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_differs_only_where_it_is_fixed(save, tmp_path):
    text = "import os\n{}\n@defn\nclass Flow:\n    def run(self):\n        return 'é', {}, os  # é\n"
    imports = "from temporalio.workflow import defn\n"
    write(tmp_path, {"flow.py": save(text.format(f"import uuid\n{imports}", "uuid.uuid4()"))})
    fix(tmp_path)
    expected = text.format(f"{imports}from temporalio import workflow\n", "workflow.uuid4()")
    assert (tmp_path / "flow.py").read_bytes() == save(expected)
