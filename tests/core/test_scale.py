"""No size of a table or a state machine loses a hazard, and what is not followed is said."""

import pytest
from support import codes, lint, write

from determinism_lint.resolve import solver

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
    monkeypatch.setattr(solver, "MOST_STEPS", 60)
    calls = "".join(f"def f{at}():\n    return f{at + 1}()\n" for at in range(40))
    assert codes(flow(tmp_path, f"{calls}def f40(): ...", "return f0()")) == ["DET901"]
