"""Checks with no scenario."""

import re
import textwrap

import pytest
from runtime_support import ENGINES, check, write_temporal

from determinism_runtime import EngineError, Journal, load_scenario

pytestmark = pytest.mark.parametrize("engine", ENGINES)

HAZARD = "await workflow.execute_activity(record, hash('a'), **LIMIT)"
MODELS = """
    import enum
    from dataclasses import dataclass, field
    from datetime import datetime
    from typing import Literal
    from uuid import UUID
    with workflow.unsafe.imports_passed_through():
        from pydantic import BaseModel, Field
    class Size(enum.IntEnum):
        SMALL = 1
        LARGE = 2
    @dataclass
    class Box:
        size: Size
        inside: list["Box"] = field(default_factory=list)
    class Order(BaseModel):
        id: UUID
        due: datetime
        kind: Literal["gift", "plain"]
        count: int = Field(ge=100, le=200)
        note: str | None = Field(None, alias="Note")
        boxes: dict[str, Box]
    @activity.defn
    async def weigh() -> int: ...
    @activity.defn
    async def look_up() -> dict: ...
"""
MEMBERS = """
    code = None
    @workflow.signal
    def enter(self, code: str) -> None:
        self.code = code
    @workflow.update
    def add(self, box: Box) -> None:
        self.code = box.size
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("parameters", "lead"),
    [
        (", order: Order", "if order.kind == 'gift' and order.count >= 100 and order.boxes:"),
        (", plan: str, seats: int = 1", "if plan == 'enterprise':"),
        ("", "if await workflow.execute_activity(weigh, **LIMIT) > 44_000:"),
        ("", "if (await workflow.execute_activity(look_up, **LIMIT))['status']:"),
        ("", "if await workflow.execute_child_workflow('Elsewhere', result_type=bool):"),
        ("", "try: await workflow.execute_activity(record, **LIMIT)\nexcept exceptions.ActivityError:"),
        ("", "await workflow.wait_condition(lambda: self.code == 'sesame')\nif True:"),
        ("", "await asyncio.sleep(3600)\nif self.code is Size.LARGE:"),
        ("", "try: await asyncio.sleep(3600)\nexcept asyncio.CancelledError:"),
        ("", "for _ in range(200): await asyncio.sleep(1)\nelse:"),
    ],
    ids=["model", "text", "number", "key", "child", "failure", "signal", "update", "cancel", "long"],
)
def test_a_hazard_behind_a_condition_is_exposed_by_a_scenario_that_can_be_saved(parameters, lead, engine, folder):
    path = write_temporal(folder, f"{lead}\n    {HAZARD}", MODELS, MEMBERS * ("self" in lead), parameters)
    report = check(path, engine=engine)
    assert report.verdict == "drifted"
    printed = re.search(r"--scenario:\n\n((    .*\n)+)", report.as_text())
    (folder / "saved.yaml").write_text(textwrap.dedent(printed[1]) if printed else "")
    again = check(path, scenario=load_scenario("saved.yaml"), explore=False, engine=engine)
    assert (again.verdict, again.scenario, bool(printed)) == ("drifted", None, "range" not in lead)


def test_a_given_scenario_wins_and_the_lines_that_ran_are_counted(engine, folder):
    body = f"if await workflow.execute_activity(weigh, **LIMIT) > size:\n    {HAZARD}"
    path = write_temporal(folder, body, MODELS, parameters=", size: int")
    report = check(path, scenario=load_scenario({"activities": {"weigh": {"returns": 0}}}), engine=engine)
    last_row = len(path.read_text().splitlines())
    assert report.verdict == "deterministic"
    assert "Ran 1 of 2 lines (50%)" in report.as_text()
    assert f"Not reached: flow.py:{last_row}" in report.as_text()


@pytest.mark.parametrize("error", ["ValueError('no')", "exceptions.ApplicationError('no')"])
def test_a_run_that_only_failed_on_made_up_data_is_not_called_deterministic(error, engine, folder):
    path = write_temporal(folder, f"if len(iban) != 22:\n    raise {error}", parameters=", iban: str")
    with pytest.raises(EngineError, match=r"no.*Every run on made-up data failed: give --input or --scenario"):
        check(path, engine=engine)
    assert check(path, scenario=load_scenario({"input": "x" * 22}), engine=engine).verdict == "deterministic"


@pytest.mark.parametrize(
    ("end", "why"),
    [
        ("while True: await asyncio.sleep(1)", r"has not ended after 40\d events"),
        ("workflow.continue_as_new()", "has not ended after 9 runs"),
        ("await workflow.wait_condition(lambda: False)", r"waits at flow\.py:\d+"),
    ],
)
def test_a_run_without_end_is_stopped_and_replayed_that_far(end, why, engine, folder):
    report = check(write_temporal(folder, end), engine=engine)
    assert report.verdict == "deterministic"
    assert re.search(f"The run was stopped, and replayed that far: Flow {why}", report.as_text())
    assert check(write_temporal(folder, f"{HAZARD}\n{end}"), engine=engine).verdict == "drifted"


def test_the_seed_decides_the_data_and_real_activities_get_none(engine, folder):
    path = write_temporal(folder, "return words", parameters=", words: list[str]")
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        check(path, scenario=load_scenario({"seed": seed}), save_history=name, engine=engine)
    a, b, c = (Journal.open(name).events[-1].payload for name in "abc")
    assert a == b != c
    with pytest.raises(EngineError, match="the input does not fit"):
        check(path, run_activities=True, engine=engine)


def test_a_set_that_an_activity_returns_is_a_choice_among_what_it_was_given(engine, folder):
    top = "@activity.defn\nasync def broken(nodes: list[str]) -> set[str]: ..."
    body = """
        states = dict.fromkeys(nodes, "up")
        for node in await workflow.execute_activity(broken, nodes, **LIMIT):
            states[node] = "down"
        return list(states)
    """
    assert (
        check(write_temporal(folder, body, top, parameters=", nodes: list[str]"), engine=engine).verdict
        == "deterministic"
    )
