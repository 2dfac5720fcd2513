"""Working programs that a careless fix breaks, each with the verdict that its hazard has to get.

The verdict is a doubt, or `safe` for a plain fix, or `guarded` for one inside `in_workflow()`. tests/engine runs each
program that `--fix` changes on the real engine, before and after. One with a `main.py` is run as that script.
"""

from dataclasses import dataclass, field
from textwrap import dedent, indent

from determinism_lint.fixes.conditions import Doubt

TEMPORAL = """\
import asyncio
import random
import time
import uuid
from datetime import UTC, date, datetime, timedelta

from temporalio import activity, workflow
{top}

@activity.defn
async def repeat(text: str) -> str:
    return text


async def echo(text):
    return await workflow.execute_activity(repeat, text, start_to_close_timeout=timedelta(seconds=5))


def work():
    return sum(range(20000))


@workflow.defn(name="flow", sandboxed=False)
class Flow:
{members}
    @workflow.run
    async def run(self):
{body}
"""
MISTRAL = """\
import uuid

from mistralai.workflows import workflow
from pydantic import BaseModel
{top}

class Page(BaseModel):
    text: str = ""


@workflow.define(name="flow", enforce_determinism=False)
class Flow:
{members}
    @workflow.entrypoint
    async def run(self, page: Page) -> str:
{body}
"""
IDS = "import uuid\n\n\ndef new_id():\n    return uuid.uuid4().hex\n"
USES_IDS = {"body": "return len(new_id())", "top": "from ids import new_id"}
DRAWS = "return len(uuid.uuid4().hex)"
CHILD = """
@workflow.defn(sandboxed=False)
class Child:
    @workflow.run
    async def run(self):
        return 1
"""


@dataclass
class Attempt:
    verdict: Doubt | str
    body: str
    top: str = ""
    members: str = ""
    others: dict[str, str] = field(default_factory=dict)
    zone: str = "UTC"
    template: str = TEMPORAL
    paths: tuple[str, ...] = ()

    @property
    def files(self):
        flow = self.template.format(
            top=dedent(self.top).strip() + "\n",
            members=indent(dedent(self.members).strip() + "\n", " " * 4),
            body=indent(dedent(self.body).strip(), " " * 8),
        )
        return {
            "flow.py": flow,
            "pyproject.toml": f'[tool.determinism-lint]\ntimezone = "{self.zone}"\n',
            **self.others,
        }


def script(text, **others):
    main = f"import asyncio\n{dedent(text).strip()}\n"
    return {"main.py": main, **{f"{name}.py": dedent(each) for name, each in others.items()}}


CALLERS = {
    "built_by_new": Attempt(
        "guarded", DRAWS, others=script("from flow import Flow\nprint(asyncio.run(Flow.__new__(Flow).run()))")
    ),
    "unbound_method": Attempt("guarded", DRAWS, others=script("import flow\nprint(asyncio.run(flow.Flow.run(None)))")),
    "class_in_a_variable": Attempt(
        "guarded", DRAWS, others=script("from flow import Flow\nsubject = Flow\nprint(asyncio.run(subject().run()))")
    ),
    "class_from_a_table": Attempt(
        "guarded",
        DRAWS,
        others=script(
            "from table import FLOWS\nflow = FLOWS['a']()\nprint(asyncio.run(flow.run()))",
            table="from flow import Flow\nFLOWS = {'a': Flow}",
        ),
    ),
    "class_given_to_a_driver": Attempt(
        "guarded",
        DRAWS,
        others=script(
            "from flow import Flow\nfrom kit import drive\nprint(asyncio.run(drive(Flow)))",
            kit="async def drive(cls):\n    return await cls().run()",
        ),
    ),
    "object_given_to_a_driver": Attempt(
        "guarded",
        DRAWS,
        others=script(
            "from flow import Flow\nfrom kit import drive\nprint(asyncio.run(drive(Flow())))",
            kit="async def drive(it):\n    return await it.run()",
        ),
    ),
    "renamed_twice": Attempt(
        "guarded",
        DRAWS,
        others=script(
            "from api import Order as O\nprint(asyncio.run(O().run()))", api="from flow import Flow as Order"
        ),
    ),
    "method_by_a_computed_name": Attempt(
        "guarded", DRAWS, others=script("from flow import Flow\nprint(asyncio.run(getattr(Flow(), 'nur'[::-1])()))")
    ),
    "method_by_a_caller_object": Attempt(
        "guarded",
        DRAWS,
        others=script(
            "import operator\nfrom flow import Flow\nprint(asyncio.run(operator.methodcaller('run')(Flow())))"
        ),
    ),
    "static_method": Attempt(
        "guarded",
        "return self.size()",
        members=f"@staticmethod\ndef size():\n    {DRAWS}",
        others=script("from flow import Flow\nprint(Flow.size())"),
    ),
    "property_read_by_hand": Attempt(
        "guarded",
        "return self.size",
        members=f"@property\ndef size(self):\n    {DRAWS}",
        others=script("from flow import Flow\nprint(Flow().size)"),
    ),
    "grandchild_class": Attempt(
        "guarded",
        DRAWS,
        others=script(
            "from middle import Middle\nclass Last(Middle): ...\nprint(asyncio.run(Last().run()))",
            middle="import flow\nclass Middle(flow.Flow): ...",
        ),
    ),
    "only_another_method_is_tested": Attempt(
        "safe",
        DRAWS,
        members="def double(self, n):\n    return 2 * n",
        others=script("from flow import Flow\nprint(Flow().double(2), asyncio.run(asyncio.sleep(0)))"),
    ),
    "in_process_under_another_name": Attempt(
        "guarded",
        "return str(uuid.uuid4().version)",
        template=MISTRAL,
        others=script(
            "from mistralai.workflows import execute_workflow as go\nfrom flow import Flow, Page\n"
            "print(asyncio.run(go(Flow, Page())))"
        ),
    ),
    "in_process_from_a_list": Attempt(
        "guarded",
        "return str(uuid.uuid4().version)",
        template=MISTRAL,
        others=script(
            "from mistralai import workflows\nfrom flow import Flow, Page\n"
            "print([asyncio.run(workflows.execute_workflow(each, Page())) for each in [Flow]])"
        ),
    ),
    "helper_by_star_import": Attempt(
        Doubt.SHARED, **USES_IDS, others=script("from ids import *\nprint(len(new_id()))", ids=IDS)
    ),
    "helper_by_vars": Attempt(
        Doubt.SHARED, **USES_IDS, others=script("import ids as m\nprint(len(vars(m)['new' + '_id']()))", ids=IDS)
    ),
    "helper_by_import_module": Attempt(
        Doubt.SHARED,
        **USES_IDS,
        others=script("import importlib\nprint(len(importlib.import_module('ids').new_id()))", ids=IDS),
    ),
    "helper_as_a_default_factory": Attempt(
        Doubt.SHARED,
        **USES_IDS,
        others=script(
            "import dataclasses, ids\n@dataclasses.dataclass\nclass Row:\n"
            "    id: str = dataclasses.field(default_factory=ids.new_id)\nprint(len(Row().id))",
            ids=IDS,
        ),
    ),
    "helper_under_main": Attempt(
        Doubt.SHARED, **USES_IDS, others={"ids.py": IDS + "\n\nif __name__ == '__main__':\n    print(new_id())\n"}
    ),
    "callback_for_an_activity": Attempt(
        Doubt.SHARED,
        """
        HOOKS.append(lambda: uuid.uuid4().hex)
        return await workflow.execute_activity(fire, start_to_close_timeout=timedelta(seconds=5))
        """,
        top="HOOKS = []\n@activity.defn\nasync def fire() -> int:\n    return len(HOOKS[0]())",
    ),
    "metaclass_shared_with_a_script": Attempt(
        Doubt.SHARED,
        "return len(Order())",
        top="from ids import Order",
        others=script(
            "from ids import Order\nprint(len(Order()))",
            ids="import uuid\nclass Naming(type):\n    def __call__(cls):\n        return uuid.uuid4().hex\n"
            "class Order(metaclass=Naming): ...",
        ),
    ),
    "object_shared_with_a_script": Attempt(
        Doubt.SHARED,
        "return len(Maker().make())",
        top="from ids import Maker",
        others=script(
            "from ids import Maker\nprint(len(Maker().make()))",
            ids="import uuid\nclass Maker:\n    def make(self):\n        return uuid.uuid4().hex",
        ),
    ),
    "query_of_a_workflow_that_is_not_checked": Attempt(
        Doubt.UNSEEN_WORKFLOW,
        **USES_IDS,
        paths=("flow.py", "ids.py"),
        others={
            "ids.py": IDS,
            "other.py": "from temporalio import workflow\nfrom ids import new_id\n@workflow.defn\nclass Other:\n"
            "    @workflow.query\n    def peek(self):\n        return new_id()\n",
        },
    ),
    "mocked_api": Attempt(
        Doubt.FAKED,
        "return time.time() > 5",
        others=script(
            "from unittest.mock import patch\nfrom flow import Flow\n"
            "with patch('flow.workflow'):\n    print(asyncio.run(Flow().run()))"
        ),
    ),
    "built_by_its_class_method": Attempt(
        "guarded",
        DRAWS,
        members="@classmethod\nasync def local(cls):\n    return await cls().run()",
        others=script("from flow import Flow\nprint(asyncio.run(Flow.local()))"),
    ),
    "constructor_through_a_table": Attempt(
        "guarded",
        "return self.size",
        members="def __init__(self):\n    self.size = len(uuid.uuid4().hex)",
        others=script("from flow import Flow\nFLOWS = [Flow]\nprint(FLOWS[0]().size)"),
    ),
    "class_by_its_name": Attempt(
        "guarded", DRAWS, others=script("import flow\nprint(asyncio.run(getattr(flow, 'Flow')().run()))")
    ),
    "class_by_discovery": Attempt(
        "guarded",
        DRAWS,
        others=script("import flow\nprint([asyncio.run(c().run()) for n, c in vars(flow).items() if n[0] == 'F'])"),
    ),
    "script_in_setup_py": Attempt(
        Doubt.SHARED, **USES_IDS, others={"ids.py": IDS, "setup.py": "POINTS = {'console_scripts': ['x = ids:new_id']}"}
    ),
}
TIME = {
    "ids_in_a_list": Attempt(Doubt.AS_NAME, "return [str(int(time.time() * 1000)) for _ in 'ab' if work()]"),
    "ids_by_strftime": Attempt(
        Doubt.AS_NAME, "return [await echo(f()), f()]", top="def f():\n    return datetime.now().strftime('%S%f')"
    ),
    "set_of_a_list": Attempt(Doubt.AS_KEY, "return len(set([time.time() for _ in 'ab' if work()]))"),
    "dict_of_pairs": Attempt(Doubt.AS_KEY, "return len(dict([(time.time(), n) for n in 'ab' if work()]))"),
    "endless_generator": Attempt(
        Doubt.MAY_SPIN,
        "end = time.time() + 0.02\nreturn any(time.time() > end for _ in count())",
        top="from itertools import count",
    ),
    "mutual_recursion": Attempt(
        Doubt.MAY_SPIN,
        "return a(time.time() + 0.002)",
        top="def a(end):\n    return time.time() > end or b(end)\ndef b(end):\n    return work() and a(end)",
    ),
    "pause_of_zero": Attempt(
        Doubt.SPINS,
        "end = time.time() + 0.02\nwhile time.time() < end:\n    await asyncio.sleep(PAUSE)",
        top="PAUSE = 0",
    ),
    "wait_in_the_else": Attempt(
        Doubt.SPINS, "end = time.time() + 0.02\nwhile time.time() < end:\n    pass\nelse:\n    await echo('a')"
    ),
    "wait_for_what_is_done": Attempt(
        Doubt.MAY_SPIN,
        """
        end = time.time() + 0.5
        handle = workflow.start_activity(repeat, 'a', start_to_close_timeout=timedelta(seconds=5))
        while time.time() < end:
            await handle
        """,
    ),
    "measured_by_a_method": Attempt(
        Doubt.MAY_BE_ZERO,
        "self.start = time.time()\nwork()\nreturn await echo(str(self.took())) != '0.0'",
        members="def took(self):\n    return time.time() - self.start",
    ),
    "formatted_through_self": Attempt(Doubt.DYNAMIC, "self.at = datetime.now()\nreturn '+' in '{0.at}'.format(self)"),
    "set_of_stamps": Attempt(Doubt.AS_KEY, "return len({datetime.now(UTC).isoformat() for _ in 'ab' if work()})"),
    "milliseconds_as_keys": Attempt(
        Doubt.AS_KEY,
        "seen = {}\nfor n in 'ab':\n    seen.setdefault(int(time.time() * 1e6), work())\nreturn len(seen)",
    ),
    "names_from_a_helper": Attempt(
        Doubt.AS_NAME,
        "first, _, second = name(), work(), name()\nreturn len(set(await asyncio.gather(echo(first), echo(second))))",
        top="def name():\n    return 'file-' + str(time.time())",
    ),
    "latest_entry": Attempt(
        Doubt.AS_ORDER,
        "rows = [{'at': time.time(), 'n': n} for n in (1, 2) if work()]\nreturn max(rows, key=lambda r: r['at'])['n']",
    ),
    "newest_first": Attempt(
        Doubt.AS_ORDER,
        """
        self.rows = [(time.time(), n) for n in 'ba' if work()]
        self.rows.sort()
        return [n for _, n in self.rows]
        """,
    ),
    "priority_queue": Attempt(
        Doubt.AS_ORDER,
        """
        jobs = asyncio.PriorityQueue()
        for n in range(3):
            jobs.put_nowait((time.time(), {"n": work() + n}))
        return jobs.qsize()
        """,
    ),
    "rate_through_a_queue": Attempt(
        Doubt.MAY_BE_ZERO,
        """
        starts = asyncio.Queue()
        starts.put_nowait(time.time())
        return work() / (time.time() - starts.get_nowait()) > 0
        """,
    ),
    "heap": Attempt(
        Doubt.AS_ORDER,
        "heap = []\nfor n in range(3):\n    heapq.heappush(heap, (time.time(), {'n': work()}))\nreturn len(heap)",
        top="import heapq",
    ),
    "rate_in_a_helper": Attempt(
        Doubt.MAY_BE_ZERO,
        "start = time.time()\nreturn rate(work(), time.time() - start) > 0",
        top="def rate(count, seconds):\n    return count / seconds",
    ),
    "rate_in_an_activity": Attempt(
        Doubt.MAY_BE_ZERO,
        """
        start = datetime.now(UTC)
        work()
        took = (datetime.now(UTC) - start).total_seconds()
        return await workflow.execute_activity(rate, took, start_to_close_timeout=timedelta(seconds=5))
        """,
        top="@activity.defn\nasync def rate(seconds: float) -> bool:\n    return seconds > 0",
    ),
    "length_of_a_wait": Attempt(
        "safe", "start = time.time()\nawait asyncio.sleep(0.3)\nreturn time.time() - start > 0.1"
    ),
    "yielding_loop": Attempt(
        Doubt.SPINS, "end = time.time() + 0.02\nwhile time.time() < end:\n    await asyncio.sleep(0)\nreturn 1"
    ),
    "loop_that_waits_once": Attempt(
        Doubt.MAY_SPIN,
        """
        end, turns = time.time() + 0.3, 0
        while time.time() < end:
            if (turns := turns + 1) == 1:
                await echo('a')
        return 1
        """,
    ),
    "loop_on_a_true_condition": Attempt(
        Doubt.MAY_SPIN,
        "end = time.time() + 0.02\nwhile time.time() < end:\n    await workflow.wait_condition(lambda: True)\nreturn 1",
    ),
    "loop_ended_by_a_helper": Attempt(
        Doubt.MAY_SPIN,
        "self.end, self.over = time.time() + 0.02, False\nwhile not self.over:\n    self.look()\nreturn 1",
        members="def look(self):\n    if time.time() > self.end:\n        self.over = True",
    ),
    "loop_that_waits_in_a_helper": Attempt(
        "safe", "end = time.time() + 0.2\nwhile time.time() < end:\n    await echo('a')\nreturn 1"
    ),
    "formatted_by_vars": Attempt(Doubt.DYNAMIC, "self.at = datetime.now()\nreturn '+' in '{at}'.format(**vars(self))"),
    "restored_by_dict": Attempt(
        Doubt.DYNAMIC,
        "self.at = datetime.now()\nself.__dict__.update(at=datetime.min)\n"
        "return datetime.now() + timedelta(1) > self.at",
    ),
    "default_on_a_base": Attempt(
        "safe",
        "late = is_late(self.last)\nself.last = datetime.now()\nreturn late",
        top="def is_late(last):\n    return datetime.now() - last > timedelta(days=1)",
        members="last = datetime.min",
    ),
    "default_of_getattr": Attempt(
        "safe",
        "late = datetime.now() - timedelta(1) > getattr(self, 'last', datetime.min)\n"
        "self.last = datetime.now()\nreturn late",
    ),
    "capped_by_min": Attempt("safe", "return min(datetime.now(), datetime(2020, 1, 1)).year"),
    "parsed_back": Attempt("safe", "return datetime.fromisoformat(await echo(str(datetime.now()))).tzinfo is None"),
}
ZONES = {
    "local_hour": Attempt(
        Doubt.SHOWS_ZONE, "return (datetime.now().hour - workflow.now().hour) % 24", zone="Asia/Tokyo"
    ),
    "summer_time_only": Attempt(Doubt.SHOWS_ZONE, "return datetime.now().strftime('%H') > ''", zone="Europe/London"),
    "offset_of_the_host": Attempt(
        Doubt.MEETS_LOCAL, "return round((datetime.now() - datetime.utcnow()).total_seconds() / 60)", zone="Asia/Tokyo"
    ),
    "local_day_meets_a_date": Attempt(Doubt.MEETS_LOCAL, "return date.today() > date(2020, 1, 1)", zone="Asia/Tokyo"),
    "local_difference": Attempt(
        "safe",
        "start = datetime.now()\nawait echo('a')\nreturn abs((datetime.now() - start).seconds) < 60",
        zone="Asia/Tokyo",
    ),
    "naive_utc_elsewhere": Attempt(
        "safe",
        "return round((datetime.utcnow().replace(tzinfo=UTC) - workflow.now()).total_seconds() / 60)",
        zone="Asia/Tokyo",
    ),
    "named_zone": Attempt(
        Doubt.SANDBOX_ZONE, "return datetime.now(ZoneInfo('Asia/Tokyo')).tzname()", top="from zoneinfo import ZoneInfo"
    ),
}
STREAM = {
    "child_id_by_options": Attempt(
        Doubt.SHIFTS_DRAWS,
        "await echo(uuid.uuid4().hex)\nreturn await workflow.execute_child_workflow(Child.run, **{'id': None})",
        top=CHILD,
    ),
    "child_behind_a_gap": Attempt(
        Doubt.SHIFTS_DRAWS,
        "await echo(uuid.uuid4().hex)\nreturn await vars(workflow)['execute_child_workflow'](Child.run)",
        top=CHILD,
    ),
    "child_with_an_id": Attempt(
        "safe",
        """
        await echo(uuid.uuid4().hex)
        return await workflow.execute_child_workflow(Child.run, id="child")
        """,
        top=CHILD,
    ),
    "seeded_by_the_worker": Attempt(
        Doubt.SEEDED_ELSEWHERE,
        "return random.random()",
        top="import setup",
        others={"setup.py": "from random import seed\nseed(3)\n"},
    ),
}
IMPORTS = {
    "api_rebound_by_a_loop": Attempt("safe", DRAWS, template=TEMPORAL + "\n\nfor workflow in 'ab':\n    pass\n"),
    "api_rebound_by_global": Attempt(
        "safe", DRAWS, template=TEMPORAL + "\n\ndef pick():\n    global workflow\n    workflow = 1\n\n\npick()\n"
    ),
    "api_deleted": Attempt("safe", DRAWS, template=TEMPORAL + "\n\ndel workflow\n"),
    "api_shadowed_by_a_handler": Attempt(
        "safe", f"try:\n    raise KeyError\nexcept KeyError as workflow:\n    {DRAWS}"
    ),
    "helper_is_star_imported": Attempt(
        "safe",
        "return len(new_id()), workflow.info().attempt",
        top="from ids import *",
        others={"ids.py": IDS},
    ),
    "hidden_by_a_star": Attempt(
        Doubt.STAR_IMPORT,
        "return str(uuid.uuid4())",
        top="from fakes import *",
        others={"fakes.py": "class uuid:\n    uuid4 = staticmethod(lambda: 1)\n"},
    ),
    "light_module_through_another": Attempt(
        Doubt.LOADS_SDK,
        **USES_IDS,
        others=script(
            "import sys\nsys.modules['temporalio'] = None\nimport money\nprint(money.SIZE)",
            money="from ids import SIZE",
            ids=IDS + "SIZE = 3\n",
        ),
    ),
}
ATTEMPTS = CALLERS | TIME | ZONES | STREAM | IMPORTS
