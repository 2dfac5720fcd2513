"""No size of a table or a state machine loses a hazard, and what is not followed is said."""

import pytest
from support import codes, lint, write

from determinism_lint.flow import slices
from determinism_lint.resolve.solver import worklist

HEAD = "import abc, time, typing\nfrom temporalio import workflow\n"


def flow(tmp_path, top, body, parameters="name"):
    entry = f"@workflow.defn\nclass Flow:\n    @workflow.run\n    async def run(self, {parameters}):\n"
    write(tmp_path, {"flow.py": f"{HEAD}{top}\n{entry}        {body}\n"})
    return lint(tmp_path)


@pytest.mark.parametrize("size", [16, 17, 300])
def test_every_handler_of_a_table_is_followed(size, tmp_path):
    handlers = "".join(f"def on_{at}():\n    return time.time()\n" for at in range(size))
    table = ", ".join(f"'{at}': on_{at}" for at in range(size))
    assert codes(flow(tmp_path, f"{handlers}TABLE = {{{table}}}", "return TABLE[name]()")) == ["DET101"] * size


def test_every_state_of_a_machine_is_followed(tmp_path):
    states = "".join(f"class S{at}:\n    def next(self):\n        return S{at + 1}()\n" for at in range(40))
    last = "class S40:\n    def next(self):\n        return time.time()\n"
    body = "state = S0()\n        while state:\n            state = state.next()"
    assert codes(flow(tmp_path, states + last, body)) == ["DET101"]


@pytest.mark.parametrize("base", ["typing.Protocol", "abc.ABC"])
def test_a_method_that_nothing_implements_is_a_gap(base, tmp_path):
    top = f"class Store({base}):\n    @abc.abstractmethod\n    def load(self): ...\n"
    (gap,) = flow(tmp_path, top, "return store.load()", "store: Store").unresolved
    assert "`store.load`" in gap.message


def test_the_work_limit_is_a_finding(tmp_path, monkeypatch):
    monkeypatch.setattr(worklist, "MOST_STEPS", 60)
    calls = "".join(f"def f{at}():\n    return f{at + 1}()\n" for at in range(40))
    assert codes(flow(tmp_path, f"{calls}def f40(): ...", "return f0()")) == ["DET901"]


def test_set_up_code_is_followed_to_any_distance(tmp_path):
    relays = "".join(f"def pass_{at}():\n    return pass_{at + 1}()\n" for at in range(12))
    top = f"{relays}def pass_12():\n    return time.time\n"
    top += "CLOCK = None\ndef start():\n    global CLOCK\n    CLOCK = pass_0()"
    assert codes(flow(tmp_path, top, "return CLOCK()")) == ["DET101"]


@pytest.mark.parametrize("depth", [2, 3, 12])
def test_a_value_from_import_is_followed_to_any_depth_and_its_neighbour_is_not(depth, tmp_path):
    top = "TREE = " + "{'a': " * depth + "{'late': time.time(), 'fixed': 1}" + "}" * depth
    found = [codes(flow(tmp_path, top, "return TREE" + "['a']" * depth + f"['{key}']")) for key in ("late", "fixed")]
    assert found == [["DET305"], []]


def test_a_value_that_is_nested_without_end_is_a_gap(tmp_path):
    top = "def wrap(value):\n    for _ in range(9):\n        value = {'a': [value]}\n    return value\n"
    (gap,) = flow(tmp_path, top + "TREE = wrap(time.time())", "return TREE").unresolved
    assert "nested in too many ways" in gap.message


def test_objects_in_different_lists_or_fields_stay_apart(tmp_path):
    top = """
class Box:
    def __init__(self, item, other=None):
        self.item, self.other = item, other
LOOSE = [Box(time.time), Box(time.monotonic)]
FIRM = [Box(Box(int), Box(time.time)), Box(Box(float), Box(time.time))]"""
    bodies = ["return LOOSE[0].item()", "return FIRM[0].item.item()", "return FIRM[0].other.item()"]
    assert [bool(flow(tmp_path, top, body).findings) for body in bodies] == [True, False, True]


@pytest.mark.parametrize(("decorator", "workflows", "found"), [("@workflow.defn", 1, 1), ("", 2, 2)])
def test_the_base_of_a_workflow_is_checked_as_a_part_of_it(decorator, workflows, found, tmp_path):
    base = """
class Base:
    @workflow.run
    async def run(self):
        return self.kept(), self.replaced()
    def kept(self):
        return time.time()
    def replaced(self):
        return time.monotonic()
"""
    heir = "class Heir(Base):\n    @workflow.run\n    async def run(self):\n        return await super().run()\n"
    write(tmp_path, {"flow.py": f"{HEAD}{base}{decorator}\n{heir}    def replaced(self): ...\n"})
    report = lint(tmp_path)
    assert (report.workflows, len(report.findings)) == (workflows, found)


RELAYED = "def relay(value):\n    return value"


def test_a_question_that_is_too_large_is_a_finding_and_bars_safe_fixes(tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "MOST_USES", 2)
    limit, clock = flow(tmp_path, RELAYED, "return relay(relay(relay(time.time())))").findings
    assert (limit.code, clock.code, clock.fix.applicability) == ("DET901", "DET101", "unsafe")


@pytest.mark.parametrize(("exact_states", "impact"), [(slices.MOST_EXACT_STATES, "logs"), (0, "data")])
def test_in_a_large_question_a_result_goes_to_every_caller(exact_states, impact, tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "MOST_EXACT_STATES", exact_states)
    (finding,) = flow(tmp_path, RELAYED, "print(relay(name or time.time()))\n        return relay(name)").findings
    assert finding.impact == impact


def test_work_on_values_of_many_kinds_counts_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(worklist, "MOST_STEPS", 3000)
    functions = "".join(f"def f{at}(): ...\n" for at in range(200))
    body = "\n        ".join(["found = [TABLE[0]]"] * 100)
    tables = ["f0, " * 200, ", ".join(f"f{at}" for at in range(200))]
    assert [codes(flow(tmp_path, f"{functions}TABLE = [{each}]", body)) for each in tables] == [[], ["DET901"]]


def test_a_decorator_that_passes_through_many_modules_still_makes_a_workflow(tmp_path):
    chain = {f"m{number}.py": f"from m{number + 1} import durable\nfrom m0 import *\n" for number in range(30)}
    chain["m30.py"] = "from temporalio import workflow\ndurable = workflow.defn\n"
    own = "import time\nfrom m0 import durable\n@durable\nclass Flow:\n    def run(self):\n        return time.time()\n"
    write(tmp_path, {**chain, "flow.py": own})
    assert codes(lint(tmp_path)) == ["DET101"]


@pytest.mark.parametrize(("test", "expected"), [("not is_0()", []), ("is_0()", ["DET402"])])
def test_a_guard_behind_many_helpers_still_decides_what_a_query_does(test, expected, tmp_path):
    helpers = [f"def is_{number}():\n    return is_{number + 1}() or is_{number + 1}()\n" for number in range(40)]
    helpers.append("def is_40():\n    return workflow.unsafe.is_read_only()\n")
    query = f"    @workflow.query\n    def look(self):\n        if {test}:\n            workflow.uuid4()\n"
    write(tmp_path, {"flow.py": HEAD + "".join(helpers) + f"@workflow.defn\nclass Flow:\n{query}"})
    assert codes(lint(tmp_path)) == expected


@pytest.mark.parametrize(("count", "grade"), [(100, "safe"), (3_000, "unsafe")])
def test_a_reading_that_goes_to_too_many_places_gets_no_safe_fix(count, grade, tmp_path):
    flow(tmp_path, "", "at = time.time(); " + "at = [at][0]\n        " * count + "return at")
    assert [finding.fix.applicability for finding in lint(tmp_path).findings] == [grade]
