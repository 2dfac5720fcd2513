"""Whichever way a value takes, its hazard is found or leaves a gap, and its fix is not safe by mistake.

In fixtures/carriers.txt, `#### title` starts a way to get `a` into `b`. Its definitions follow, and after `--` its
statements. `_N` ends each name that another carrier may have too. After `except` come the loads that it gets wrong.
"""

import asyncio
import random
import re
from collections import defaultdict
from textwrap import indent
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from support import FIXTURES, flow, lint, write

IMPORTS = (
    "import asyncio, bisect, collections, contextlib, contextvars, copy, dataclasses, datetime, functools, heapq\n"
    "import itertools, operator, pathlib, time, types, typing\n"
    "import pydantic\n"
)
COMMAND = 'await workflow.execute_activity("step", {})'


class Load(NamedTuple):
    value: str
    use: str
    expected: str = ""
    definitions: str = ""


CLOCK = "class Clock:\n    def tell(self): return time.time()\n    @property\n    def now(self): return time.time()"
LOADS = {
    "library": Load("time.time", "return b()", "DET101"),
    "function": Load("clock", "return b()", "DET101", "def clock(): return time.time()"),
    "class": Load("Stamp", "return b().at", "DET101", "class Stamp:\n    def __init__(self): self.at = time.time()"),
    "method": Load("Clock()", "return b.tell()", "DET101", CLOCK),
    "property": Load("Clock()", "return b.now", "DET101", CLOCK),
    "path": Load('pathlib.Path("x")', "return b.read_text()", "DET201"),
    "set": Load('{"x", "y"}', "for name in b:\n    " + COMMAND.format("name"), "DET301"),
    "order": Load('list({"x", "y"})', COMMAND.format("b"), "DET301"),
    "shared": Load("SEEN", "b.append(1)", "DET304", "SEEN = []"),
    "imported": Load("START", COMMAND.format("b"), "DET305", "START = time.time()"),
    "impact": Load("time.time()", "if b > 5:\n    " + COMMAND.format("1"), "commands"),
}
LOOK_ALIKES = {
    "uncalled": Load("time.time", "return callable(b)"),
    "sorted": Load('{"x", "y"}', "for name in sorted(b):\n    " + COMMAND.format("name")),
    "counted": Load('list({"x", "y"})', COMMAND.format("len(b)")),
    "own": Load("[]", "b.append(1)"),
    "copied": Load("SEEN", "list(b).append(1)", definitions="SEEN = []"),
    "logged": Load("START", "workflow.logger.info(b)", definitions="START = time.time()"),
}


class Carrier(NamedTuple):
    definitions: str
    statements: str
    exceptions: list[str]


CASE = re.compile(r"#### ([\w ]+)(?:: except ([\w ]+))?(.*?)\n--\n([^#]*)", re.DOTALL)
CARRIERS = {
    title: Carrier(definitions, statements, exceptions.split())
    for title, exceptions, definitions, statements in CASE.findall((FIXTURES / "carriers.txt").read_text("utf-8"))
}


def chained(titles):
    """The definitions, and the statements that take `value_0` to `b`."""
    definitions, statements = IMPORTS, ""
    for at, title in enumerate(titles):
        own = re.sub(r"\ba\b", f"value_{at}", re.sub(r"\bb\b", f"value_{at + 1}", CARRIERS[title].statements))
        definitions += CARRIERS[title].definitions.replace("_N", f"_{at}") + "\n"
        statements += own.replace("_N", f"_{at}")
    return definitions, statements + f"b = value_{len(titles)}\n"


def checked(root, chains, load, plan_fixes=False):
    """For each chain, its findings and its gaps."""
    files, findings, gaps = {}, defaultdict(list), defaultdict(list)
    for at, titles in enumerate(chains):
        definitions, statements = chained(titles)
        text = flow(f"value_0 = {load.value}\n{statements}{load.use}", definitions + load.definitions)
        files[f"flow_{at}.py"] = text.replace("class Flow:", f"class Flow{at}:")
    write(root, files)
    report = lint(root, plan_fixes=plan_fixes)
    for found, table in ((report.findings, findings), (report.unresolved, gaps)):
        for each in found:
            table[each.path].append(each)
    return [
        (titles, findings[str(root / name)], gaps[str(root / name)]) for titles, name in zip(chains, files, strict=True)
    ]


def with_some_pairs(titles):
    choices = random.Random(0).choices
    return [[title] for title in titles] + [choices(titles, k=2) for _ in range(50)]


def test_each_carrier_gives_back_its_value():
    for title in CARRIERS:
        definitions, statements = chained([title])
        names, value = {"__name__": __name__}, object()
        exec(f"{definitions}async def carry(self, value_0):\n{indent(statements, '    ')}    return b", names)
        assert asyncio.run(names["carry"](SimpleNamespace(), value)) is value, title


@pytest.mark.parametrize("name", LOADS)
def test_a_hazard_is_found_or_leaves_a_gap(name, tmp_path):
    load, titles = LOADS[name], [title for title, each in CARRIERS.items() if name not in each.exceptions]
    silent = [
        chain
        for chain, findings, gaps in checked(tmp_path, with_some_pairs(titles), load)
        if not gaps and not any(load.expected in (each.code, each.impact) for each in findings)
    ]
    assert silent == []


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_stays_quiet(name, tmp_path):
    titles = [title for title, each in CARRIERS.items() if name not in each.exceptions]
    results = checked(tmp_path, with_some_pairs(titles), LOOK_ALIKES[name])
    assert [chain for chain, findings, _ in results if findings] == []


def safe_edits(findings):
    fixes = [each.fix for each in findings if each.fix and each.fix.applicability == "safe"]
    return "".join(edit.content for fix in fixes for edit in fix.edits)


def test_no_safe_fix_divides_by_a_time_that_stands_still(tmp_path):
    load = Load("time.time()", "return 1 / (time.time() - b)")
    results = checked(tmp_path, with_some_pairs(list(CARRIERS)), load, plan_fixes=True)
    assert all(findings for _, findings, _ in results)
    assert [chain for chain, findings, _ in results if safe_edits(findings)] == []


def test_no_safe_fix_compares_an_aware_time_with_a_naive_one(tmp_path):
    load = Load("datetime.datetime.utcnow()", "return b < datetime.datetime(2030, 1, 1)")
    results = checked(tmp_path, with_some_pairs(list(CARRIERS)), load, plan_fixes=True)
    fixed = [(chain, edits) for chain, findings, _ in results if (edits := safe_edits(findings))]
    assert len(fixed) > len(results) / 2
    assert [chain for chain, edits in fixed if "tzinfo=None" not in edits] == []
