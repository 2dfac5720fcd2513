import asyncio
import codecs
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from determinism_runtime import ActivityError, Engine, EngineError, Journal, activity, errors, load_scenario, workflow

SCENARIO = load_scenario(
    {
        "start": "2030-01-01T00:00:00Z",
        "seed": 1,
        "activities": {"quote": [{"raises": "busy"}, {"returns": 12}]},
        "steps": [{"update": "add_note", "input": "fragile"}, {"query": "notes"}, {"signal": "approve"}],
    }
)
bodies_run = []


@activity()
async def work(name: str) -> str:
    bodies_run.append(name)
    return name.upper()


@activity()
async def quote() -> int:
    raise NotImplementedError


@workflow.define(name="leg")
class Leg:
    @workflow.entrypoint
    async def run(self, stops: int) -> str:
        name = await work(f"stop {stops} é")
        if stops:
            workflow.continue_as_new({"stops": stops - 1})
        return name


@workflow.define(name="delivery")
class Delivery:
    def __init__(self):
        self.seen = []
        self.approved = False

    @workflow.update()
    async def add_note(self, note: str):
        self.seen.append(await work(note))

    @workflow.query()
    def notes(self):
        return self.seen

    @workflow.signal()
    def approve(self):
        self.approved = True

    @workflow.entrypoint
    async def run(self, again: bool = True, seen: list | None = None) -> list:
        if not again:
            return [*seen, await work("last"), str(workflow.uuid4())]
        self.seen += await asyncio.gather(work("a"), quote(), workflow.execute_workflow(Leg, {"stops": 1}), work("b"))
        await workflow.wait_condition(lambda: self.approved, timeout=60)
        try:
            await asyncio.wait_for(work("cancelled"), 0.001)
        except ActivityError:
            self.seen.append(workflow.now().isoformat())
        return workflow.continue_as_new({"again": False, "seen": self.seen})


def run(journal):
    bodies_run.clear()
    return Engine(journal, SCENARIO).run(Delivery)


@pytest.fixture
def whole():
    journal = Journal()
    result = run(journal)
    assert result[:-1] == ["FRAGILE", "A", 12, "STOP 0 É", "B", "2030-01-01T00:00:03.001000+00:00", "LAST"]
    return result, journal.dump()


def completed_work(journal):
    results = (event.payload for event in journal.events if event.type == "ACTIVITY_TASK_COMPLETED")
    return [result.lower() for result in results if isinstance(result, str)]


def test_a_run_killed_after_each_event_resumes_to_the_same_history(whole, tmp_path):
    result, data = whole
    everything = Counter(bodies_run)
    lines = data.splitlines(keepends=True)
    assert len(lines) > 50
    assert set(everything.values()) == {1}
    for kept in range(len(lines) + 1):
        path = tmp_path / f"{kept}.jsonl"
        path.write_bytes(b"".join(lines[:kept]))
        journal = Journal.open(path)
        done_before = completed_work(journal)
        assert run(journal) == result
        assert Counter(done_before + bodies_run) == everything
        assert path.read_bytes() == data


def test_a_process_that_is_really_killed_resumes(whole, tmp_path):
    path = tmp_path / "run.jsonl"
    script = f"""
import os, signal, test_runtime_resume as program
class Deadly(list):
    def append(self, name):
        if name == "last":
            os.kill(os.getpid(), signal.SIGKILL)
program.bodies_run = Deadly()
program.run(program.Journal.open({str(path)!r}))
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent).returncode == -signal.SIGKILL
    assert run(Journal.open(path)) == whole[0]
    assert bodies_run == ["last"]


def test_a_line_torn_at_any_byte_is_survived(whole, tmp_path):
    result, data = whole
    accent = data.index("é".encode())
    start, end = data.rindex(b"\n", 0, accent), data.index(b"\n", accent)
    path = tmp_path / "torn.jsonl"
    for length in [*range(data.index(b"\n") + 1), *range(start, end + 1)]:
        path.write_bytes(data[:length])
        assert run(Journal.open(path)) == result
        assert path.read_bytes() == data


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.replace(b"\n", b"\n\n"),
        lambda data: data.rstrip(),
    ],
    ids=["crlf", "bom", "blank lines", "no final newline"],
)
def test_a_history_saved_by_an_editor_resumes(whole, tmp_path, save):
    result, data = whole
    path = tmp_path / "saved.jsonl"
    path.write_bytes(save(b"".join(data.splitlines(keepends=True)[:30])))
    assert run(Journal.open(path)) == result
    assert Journal.open(path).dump() == data


def without_line(data, number):
    lines = data.splitlines(keepends=True)
    return b"".join(lines[: number - 1] + lines[number:])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda data: data.replace(b'"version":2', b'"version":3'),
            "version 3, and this release reads up to version 2",
        ),
        (lambda data: without_line(data, 4), "corrupt at line 4: event 4 stands where event 3 belongs"),
        (lambda data: data.replace(b'"id":2,', b'"id":2'), "corrupt at line 3"),
        (lambda data: data.replace(b"TIMER_FIRED", b"TIMER_WIRED"), r"corrupt at line \d+.*TIMER_WIRED"),
        (lambda data: data.replace(b"TIMER_STARTED", b"MARKER_RECORDED"), "ends an operation that is not pending"),
        (lambda data: data.replace(b'"payload":60.0', b'"payload":"x"'), "a timer without a length"),
        (lambda data: data + b"my notes", r"corrupt at line \d+"),
        (lambda data: b"my notes", "not a history"),
        (lambda data: b'{\n  "events": []\n}', "not a history"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused_by_name_and_left_whole(whole, tmp_path, damage, message):
    path = tmp_path / "damaged.jsonl"
    path.write_bytes(damage(whole[1]))
    with pytest.raises(errors.HistoryError, match=rf"damaged\.jsonl .*{message}"):
        Journal.open(path)
    assert path.read_bytes() == damage(whole[1])


@pytest.mark.parametrize("kept", [3, 30], ids=["within a task", "after it"])
def test_other_commands_refuse_to_resume(whole, kept):
    lines = whole[1].replace(b'"name":"work"', b'"name":"rest"').splitlines(keepends=True)
    journal = Journal.parse(b"".join(lines[:kept]), "edited")
    with pytest.raises(errors.Nondeterminism, match="delivery cannot resume: it issued ACTIVITY_TASK_SCHEDULED work"):
        run(journal)
    assert len(journal.events) == kept - 1


def test_the_history_of_another_workflow_is_refused(whole):
    with pytest.raises(EngineError, match="the history is of delivery, not of leg"):
        Engine(Journal.parse(whole[1], "whole")).run(Leg)


def test_a_history_of_version_1_still_resumes():
    """Never record this file again: it stands for the histories that users have saved."""
    data = (Path(__file__).parent / "programs/delivery_v1.jsonl").read_bytes()
    lines = data.splitlines(keepends=True)
    assert lines[0] == b'{"format":"determinism-history","version":1}\n'
    saved_result = Journal.parse(data, "version 1").events[-1].payload
    for kept in (len(lines) // 2, len(lines) - 1):
        assert run(Journal.parse(b"".join(lines[:kept]), "version 1")) == saved_result
