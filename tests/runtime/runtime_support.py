"""Witnesses, fix rows and the small world that they read. The engine tests use these too."""

import ast
import atexit
import itertools
import re
import shutil
import sqlite3
import subprocess
import sys
import textwrap
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import yaml

from determinism_replay.checker.check import check as check_afresh
from determinism_replay.checker.processes import ProcessPool
from determinism_runtime import EngineError, load_scenario

ROOT = Path(__file__).parents[2]
WITNESSES = ROOT / "tests/fixtures/witnesses"
WITNESS_CODES = sorted(folder.name for folder in WITNESSES.glob("DET*"))
FIX_ROWS = sorted((ROOT / "tests/fixtures/fix_rows").glob("*.py"))
BEHAVIOURS = Path(__file__).parent / "programs/behaviours.py"
SDK_BEHAVIOURS = BEHAVIOURS.with_name("sdk_behaviours.py")

# One set of interpreters serves all tests. They keep their environment, so a test that sets one needs `check_afresh`.
POOL = ProcessPool()
atexit.register(POOL.__exit__)
check = partial(check_afresh, pool=POOL, engine="reference")
ENGINES = ["reference", "temporal"]


def run_cli(*arguments, **options):
    command = [sys.executable, "-m", "determinism_lint", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def without_confinement(*arguments, **options):
    """The command, on a system that offers no seccomp."""
    script = (
        "import errno, seccompy; rules = seccompy.Filter(); rules.errno('seccomp', errno.ENOSYS); rules.load()\n"
        "from determinism_lint.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "replay", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def fixed_copy(path, folder):
    """A copy of the file after `--fix --unsafe-fixes`, which must leave no finding."""
    copy = Path(shutil.copy(path, folder))
    result = run_cli("check", "--fix", "--unsafe-fixes", "--isolated", "--no-cache", copy)
    assert result.returncode == 0, result.stdout + result.stderr
    assert copy.read_bytes() != path.read_bytes()
    return copy


def reference_verdict(path, class_name=None, scenario=None, engine="reference", **options):
    """The checker's verdict, or "failing" where the workflow's own code raises."""
    try:
        return check(path, class_name, scenario=load_scenario(scenario or {}), engine=engine, **options).verdict
    except EngineError as error:
        if str(error).startswith(("the workflow task of", "the query")):
            return "failing"
        raise


def write_workflow(folder, body, top="", members="", parameters="", name="flow.py"):
    """A Mistral workflow `Flow` whose entry point is `body`, with the activity `record`."""
    path = folder / name
    path.write_text(
        f"from mistralai.workflows import activity, workflow\n{textwrap.dedent(top)}\n"
        "@activity()\nasync def record(value: object = None) -> None: ...\n"
        f'@workflow.define(name="flow")\nclass Flow:\n{textwrap.indent(textwrap.dedent(members), " " * 4)}\n'
        f"    @workflow.entrypoint\n    async def run(self{parameters}):\n"
        f"{textwrap.indent(textwrap.dedent(body), ' ' * 8)}\n"
    )
    return path


def write_temporal(folder, body, top="", members="", parameters="", name="flow.py"):
    """The same for Temporal. An activity takes `**LIMIT`."""
    path = folder / name
    path.write_text(
        "import asyncio, time\nfrom datetime import timedelta\nfrom temporalio import activity, exceptions, workflow\n"
        f"LIMIT = dict(start_to_close_timeout=timedelta(seconds=30))\n{textwrap.dedent(top)}\n"
        "@activity.defn\nasync def record(value=None) -> None: ...\n"
        f"@workflow.defn\nclass Flow:\n{textwrap.indent(textwrap.dedent(members), ' ' * 4)}\n"
        f"    @workflow.run\n    async def run(self{parameters}):\n"
        f"{textwrap.indent(textwrap.dedent(body), ' ' * 8)}\n"
    )
    return path


def for_temporal(source):
    """The same code in Temporal's spelling, line for line."""
    for name in re.findall(r"@activity\(\)\nasync def (\w+)", source):
        call = rf"workflow.execute_activity({name}, args=[\1], start_to_close_timeout=Duration(seconds=10))"
        source = re.sub(rf"(?<!def )\b{name}\(([^()]*)\)", call, source)
    for mistral, temporal in {
        "from mistralai.workflows import": "from datetime import timedelta as Duration; from temporalio import",
        "@activity()": "@activity.defn",
        "@workflow.define": "@workflow.defn",
        "@workflow.entrypoint": "@workflow.run",
        "enforce_determinism=": "sandboxed=",
    }.items():
        source = source.replace(mistral, temporal)
    return source


@dataclass
class Witness:
    path: Path
    scenario: dict
    row: int | None  # Where the hazard is marked, in a faulty form.
    verdict: str


def lay_witness(code, form, sdk, folder, url=None):
    """Write the `faulty` or `fixed` form of a rule's witness into `folder`, spelled for `mistral` or `temporal`."""
    translate = for_temporal if sdk == "temporal" else str
    (folder / "steps.py").write_text(translate((WITNESSES / "steps.py").read_text()))
    source = translate((WITNESSES / code / f"{form}.py").read_text())
    path = folder / f"{code.lower()}_{form}.py"
    path.write_text(source)
    script = WITNESSES / code / "scenario.yaml"
    scenario = yaml.safe_load(script.read_text()) if script.exists() else {}
    if "url: str" in source:
        scenario["input"] = url
    if form == "fixed":
        return Witness(path, scenario, None, "deterministic")
    mark = re.search(r"# witness: (\w+)", source)
    return Witness(path, scenario, source.count("\n", 0, mark.start()) + 1, mark[1])


def stock_shop(folder, edition):
    """The files that witnesses read from the working folder."""
    folder.mkdir(exist_ok=True)
    (folder / "prices.txt").write_text(f"edition {edition}")
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.execute(f"create table stock as select {edition} as count")
    return folder


@contextmanager
def counting_server():
    """A loopback server that answers each request with its number. Yields its URL and the paths asked for."""
    requests, numbers = [], itertools.count()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"%d" % next(numbers))

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", requests
        finally:
            server.shutdown()


def behaviours(program=BEHAVIOURS):
    """For each workflow of the program with a docstring: its name, result and scenario."""
    for node in ast.parse(program.read_bytes()).body:
        if isinstance(node, ast.ClassDef) and (docstring := ast.get_docstring(node)):
            result, _, scenario = docstring.partition("\n")
            yield node.name, yaml.safe_load(result), yaml.safe_load(scenario) or {}


# An edit to this workflow between recording and replay, and the checker's verdict. A real engine fails on "diverged".
EDITED = """\
import asyncio
from datetime import timedelta
from temporalio import activity, workflow
from temporalio.exceptions import ApplicationError
LIMIT = timedelta(seconds=10)
@activity.defn
async def reserve(seat: int) -> None: ...
@activity.defn
async def charge(seat: int) -> None: ...
@workflow.defn(name="{name}")
class Booking:
    @workflow.run
    async def run(self) -> str:
        await workflow.execute_activity(reserve, 1, start_to_close_timeout=LIMIT)
        await asyncio.sleep(0.01)
        await workflow.execute_activity(charge, 2, start_to_close_timeout=LIMIT)
        return "booked"
"""
EDITS = {
    "other_activity": ("(charge, 2", "(reserve, 2", "diverged"),
    "local_activity": ("execute_activity(charge", "execute_local_activity(charge", "diverged"),
    "timer_added": ('return "booked"', 'return await asyncio.sleep(1, "booked")', "diverged"),
    "timer_becomes_zero": ("sleep(0.01)", "sleep(0)", "diverged"),
    "fails_instead": ('return "booked"', 'raise ApplicationError("full")', "diverged"),
    "other_argument": ("(charge, 2", "(charge, 3", "drifted"),
    "longer_timer": ("sleep(0.01)", "sleep(5)", "drifted"),
    "other_result": ('"booked"', '"done"', "drifted"),
    "other_timeout": ("seconds=10", "seconds=20", "deterministic"),
    "patched": ("sleep(0.01)", 'sleep(0 if workflow.patched("no-pause") else 0.01)', "deterministic"),
}
SOURCES = {name: EDITED.format(name=name) for name in EDITS}

# Two things that a replay cancels in the other order.
CANCELS = """\
import asyncio
from datetime import timedelta
from temporalio import activity, workflow
LIMIT = timedelta(seconds=30)
@activity.defn
async def hold(seat: int) -> None:
    await asyncio.sleep(1)
@activity.defn
async def free() -> None: ...
@activity.defn
async def refund() -> None: ...
async def held(seat, undo):
    try:
        await workflow.execute_activity(hold, seat, start_to_close_timeout=LIMIT)
    except Exception:
        if undo:
            await workflow.execute_activity(undo, start_to_close_timeout=LIMIT)
@workflow.defn(name="{name}")
class Booking:
    @workflow.run
    async def run(self) -> None:
        tasks = [asyncio.create_task(each) for each in ({pair})]
        await asyncio.sleep(0.01)
        for task in tasks[::1]:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
"""
for name, (pair, verdict) in {
    "timers": ("asyncio.sleep(60), asyncio.sleep(70)", "deterministic"),
    "activities": ("held(1, None), held(2, None)", "deterministic"),
    "activities_that_clean_up": ("held(1, free), held(2, refund)", "diverged"),
}.items():
    SOURCES[f"cancel_{name}"] = CANCELS.format(name=f"cancel_{name}", pair=pair)
    EDITS[f"cancel_{name}"] = ("[::1]", "[::-1]", verdict)

SOURCES["other_signal"] = """\
from temporalio import workflow
@workflow.defn
class Waiter:
    @workflow.run
    async def run(self) -> None:
        await workflow.sleep(60)
    @workflow.signal
    def hurry(self) -> None: ...
    @workflow.signal
    def relax(self) -> None: ...
@workflow.defn(name="other_signal")
class Booking:
    @workflow.run
    async def run(self) -> None:
        await (await workflow.start_child_workflow(Waiter.run)).signal("hurry")
"""
EDITS["other_signal"] = ('signal("hurry")', 'signal("relax")', "drifted")
