from dataclasses import dataclass

import pytest
from runtime_support import (
    BEHAVIOURS,
    EDITS,
    ENGINES,
    SOURCES,
    behaviours,
    check,
    check_afresh,
    counting_server,
    reference_verdict,
    write_workflow,
)

from determinism_replay.checker.worlds import CHANGED
from determinism_runtime import EngineError, Journal, load_scenario, workflow
from determinism_runtime.testing import assert_deterministic


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(("name", "result", "scenario"), list(behaviours()), ids=[name for name, *_ in behaviours()])
@pytest.mark.parametrize("engine", ENGINES)
def test_temporal_code_runs_unchanged(name, result, scenario, engine, folder):
    verdict = reference_verdict(BEHAVIOURS, name, scenario, engine, run_activities=True, save_history="run.jsonl")
    assert verdict == "deterministic"
    assert Journal.open("run.jsonl").events[-1].payload == result


@pytest.mark.parametrize("name", EDITS)
@pytest.mark.parametrize("engine", ENGINES)
def test_an_edit_since_the_recording_gets_its_verdict(name, engine, folder):
    before, after, verdict = EDITS[name]
    (folder / "flow.py").write_text(SOURCES[name])
    check("flow.py", "Booking", save_history="run", engine=engine)
    (folder / "flow.py").write_text(SOURCES[name].replace(before, after))
    assert check("flow.py", histories=["run"]).verdict == verdict


def test_the_headline_names_the_history_that_failed_and_old_lines_are_not_quoted(folder):
    for name in ("other_activity", "other_timeout"):
        (folder / f"{name}.py").write_text(SOURCES[name])
        check(f"{name}.py", save_history=name)
        (folder / f"{name}.py").write_text("UNRELATED = 1\n" + SOURCES[name].replace(*EDITS[name][:2]))
    (folder / "both.py").write_text("from other_activity import Booking as A\nfrom other_timeout import Booking as B")
    text = check("both.py", histories=["other_activity", "other_timeout"]).as_text()
    assert text.startswith("diverged: other_activity (both.py)")
    assert "recorded: activity charge(2)\n  at other_activity.py:16, as the file was then\n" in text


def test_a_saved_history_names_no_folder_of_this_machine(folder, monkeypatch):
    (folder / "app").mkdir()
    (folder / "helper.py").write_text("async def call(step):\n    await step()\n    return 1 / 0")
    monkeypatch.chdir(folder / "app")
    with pytest.raises(EngineError, match="ZeroDivisionError"):
        check(
            write_workflow(folder / "app", "await record()\nawait call(record)", "from helper import call"),
            save_history="run",
        )
    text = (folder / "app/run").read_text()
    assert ('"flow.py:' in text, '"helper.py:2"' in text, str(folder) in text) == (True, True, False)


def test_a_history_of_version_1_still_replays(folder):
    """Never record this file again: it stands for the histories that users have saved."""
    history = BEHAVIOURS.with_name("children_v1.jsonl")
    assert history.read_text().startswith('{"format":"determinism-history","version":1}')
    assert check(BEHAVIOURS, histories=[history]).verdict == "deterministic"


@pytest.mark.parametrize(
    ("top", "value", "change"),
    [
        ("from datetime import datetime, UTC", "datetime.now(UTC).hour < 12", "clock"),
        ("from datetime import datetime, UTC", "datetime.now(UTC).weekday() >= 5", "clock"),
        ("import random", "random.random() < 0.01", "random state"),
        ("import uuid", "uuid.uuid4()", "random state"),
        ("", "workflow.now().astimezone().hour", "time zone"),
        ("", "list({'a', 'b', 'c', 'd'})", "hash seed"),
        ("import os\nSIZE = int(os.getenv('BATCH_SIZE', '10'))", "SIZE", "environment"),
        ("import os\nHOME = os.getcwd()", "HOME", "working folder"),
        ("import functools\nrun_id = functools.cache(workflow.uuid4)", "run_id()", "warm worker"),
    ],
)
def test_the_change_that_exposes_a_difference_is_named(top, value, change, folder):
    report = check(write_workflow(folder, f"await record({value})", top))
    assert (report.verdict, report.differences[0].exposed_by) == ("drifted", change)


def test_a_drift_is_not_blamed_for_a_divergence(folder):
    body = "await record(str(uuid.uuid4()))\nif time.time() > workflow.now().timestamp() + 3600:\n    await record()"
    report = check(write_workflow(folder, body, "import time, uuid"))
    assert (report.verdict, report.differences[0].exposed_by) == ("diverged", "clock")


def test_from_any_hour_of_the_week_some_world_crosses_the_weekend_and_office_hours():
    def is_weekend(hour):
        return hour // 24 % 7 >= 5

    def is_office_hour(hour):
        return 9 <= hour % 24 < 17

    for hour in range(7 * 24):
        for asks in (is_weekend, is_office_hour):
            assert any(asks(hour + world.clock_shift_hours) != asks(hour) for world in CHANGED)


def test_the_clock_keeps_pace_in_the_recording_and_not_in_a_replay(folder):
    body = """
        started = time.monotonic()
        await workflow.sleep(3600)
        if time.monotonic() - started > 60:
            await record("slow")
    """
    (difference,) = check(write_workflow(folder, body, "import time")).differences
    assert (difference.verdict, difference.recorded[difference.index].name) == ("diverged", "record")


def test_imports_logging_zone_data_and_settings_for_timeouts_are_no_effects(folder):
    top = """
        import logging, os, sqlite3, traceback, zoneinfo
        from datetime import timedelta
        logging.basicConfig(filename=os.devnull, level="INFO")
        @activity(start_to_close_timeout=timedelta(seconds=int(os.getenv("TIMEOUT", "30"))))
        async def notify(tags: set[str]) -> None: ...
    """
    body = """
        import fractions
        try:
            1 / 0
        except ZeroDivisionError:
            logging.exception(traceback.format_exc())
        print("progress")
        await notify({"a", "b", "c", "d"})
        await record(sqlite3.connect(":memory:").execute("select 1").fetchone())
        await record(workflow.now().astimezone(zoneinfo.ZoneInfo("Europe/Paris")))
    """
    assert check(write_workflow(folder, body, top)).verdict == "deterministic"


TOUCHING = """
    for touch in (
        lambda: open("new.txt", "w"),
        lambda: os.remove("kept.txt"),
        lambda: sqlite3.connect("new.db"),
        lambda: subprocess.run(["touch", "touched.txt"]),
        lambda: urllib.request.urlopen(url),
    ):
        try:
            touch()
        except OSError:
            pass
"""


@pytest.mark.parametrize("allowed", [False, True])
def test_effects_are_refused_unless_allowed_and_then_happen_once(allowed, folder):
    (folder / "kept.txt").touch()
    path = write_workflow(folder, TOUCHING, "import os, sqlite3, subprocess, urllib.request", parameters=", url")
    with counting_server() as (url, requests):
        report = check(path, scenario=load_scenario({"input": url}), allow_effects=allowed)
    assert report.verdict == "effect"
    assert {"file", "process", "network"} <= {effect.kind for effect in report.effects if effect.refused != allowed}
    assert len(requests) == allowed
    left = {"new.txt", "new.db", "touched.txt"} if allowed else {"kept.txt"}
    assert {path.name for path in folder.iterdir()} == left | {"flow.py"}


def test_an_import_that_would_start_a_process_is_refused(folder):
    with pytest.raises(EngineError, match=r"cannot load .*system\('mkdir out'\) was refused, because each.*flow\.py:2"):
        check(write_workflow(folder, "pass", "import os; os.system('mkdir out')"))
    assert not (folder / "out").exists()


def test_activity_bodies_run_only_on_request_and_then_once_with_the_real_clock(folder):
    top = """
        import time
        from mistralai.workflows import Depends
        def log_file():
            with open("sent.txt", "a") as file:
                yield file
        @activity()
        async def send(file=Depends(log_file)) -> int:
            print(time.gmtime().tm_year, file=file)
            return 1
    """
    path = write_workflow(folder, "await send()", top)
    with pytest.raises(EngineError, match=r"add `activities: \{send: \{returns: VALUE\}\}` to the scenario"):
        check(path, allow_effects=True)
    assert check(path).verdict == "deterministic"
    assert reference_verdict(path, scenario={"activities": {"send": {"returns": 2}}}) == "deterministic"
    assert not (folder / "sent.txt").exists()
    assert reference_verdict(path, scenario={"start": "2001-01-01T00:00:00Z"}, run_activities=True) == "deterministic"
    assert int((folder / "sent.txt").read_text()) in range(2025, 2200)


def test_reports_and_histories_never_hold_the_environment(folder, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2-secret")
    monkeypatch.setenv("UNRELATED", "other-secret")
    path = write_workflow(folder, "await record(f'Bearer {TOKEN}')", "import os\nTOKEN = os.environ['SHOP_TOKEN']")
    report = check_afresh(path, save_history="run.jsonl")
    assert report.verdict == "drifted"
    for output in (report.as_text(), report.as_json(), (folder / "run.jsonl").read_text()):
        assert "Bearer $SHOP_TOKEN" in output
        assert "secret" not in output
    with pytest.raises(EngineError, match=r"invalid literal .*'\$SHOP_TOKEN'"):
        check_afresh(write_workflow(folder, "pass", "import os\nPORT = int(os.environ['SHOP_TOKEN'])"))


def test_a_query_that_changes_state_is_found_without_a_scenario(folder):
    members = """
        views = 0
        @workflow.query()
        def view(self):
            self.views += 1
        @workflow.query()
        def ticket(self):
            return workflow.uuid4()
    """
    report = check(write_workflow(folder, "await record()\nreturn self.views", members=members))
    assert report.verdict == "drifted"
    assert "The query ticket fails: a query or validator may not draw" in report.as_text()


def test_code_that_loads_only_in_its_own_world_is_still_checked(folder, monkeypatch):
    monkeypatch.setenv("STAGE", "test")
    (folder / "settings.json").write_text("{}")
    top = "import os\nSETTINGS = open('settings.json').read()\nassert os.environ['STAGE'] == 'test'"
    report = check_afresh(write_workflow(folder, "await record()", top))
    assert (report.verdict, report.replays) == ("deterministic", 4)
    assert "loads only in this working folder" in report.as_text()


def test_every_spelling_of_the_sdks_loads_without_them(folder):
    package = folder / "src/shop/flows"
    package.mkdir(parents=True)
    (folder / "pyproject.toml").touch()
    (folder / "src/shop/prices.py").write_text("PRICE = 3")
    (package / "sibling.py").write_text("from shop.prices import PRICE")
    top = """
        import mistralai.workflows, mistralai_workflows, temporalio.workflow
        from mistralai import workflows
        from mistralai.workflows import *
        from mistralai.workflows.core.workflow import workflow as core
        from mistralai.workflows.exports import activity as exported
        from temporalio import workflow as temporal_workflow
        from temporalio.client import Client
        from .sibling import PRICE
        def connect(client: Client | None) -> list[Client]: ...
    """
    body = "return [PRICE, temporal_workflow.in_workflow(), workflows.workflow.now() == core.now()]"
    assert check(write_workflow(package, body, top, name="select.py"), save_history="run").verdict == "deterministic"
    assert Journal.open("run").events[-1].payload == [3, True, True]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "try: workflow.add_search_keys({})\nexcept Exception: pass",
            r"lacks mistralai\.workflows\.workflow\.add_search_keys",
        ),
        ("while True: pass", r"flow did not yield for 0\.2 s \(at .*flow\.py:\d+\)"),
        ("sum(range(10**15))", "did not yield and could not be interrupted"),
        ("import os; os._exit(3)", "ended with status 3"),
        ("import sys; sys.exit(0)", "SystemExit"),
    ],
)
def test_what_cannot_be_recorded_is_named(body, message, folder):
    with pytest.raises(EngineError, match=message):
        check(write_workflow(folder, body), scenario=load_scenario({"task_timeout": 0.2}))


@dataclass
class Greeting:
    name: str


@workflow.define(name="greets")
class Greets:
    @workflow.entrypoint
    async def run(self, greeting: Greeting) -> int:
        return len(greeting.name) if greeting.name == "steady" else hash(greeting.name)


def test_assert_deterministic_takes_a_class_and_fails_with_the_report():
    assert assert_deterministic(Greets, Greeting("steady")).replays == 4
    with pytest.raises(AssertionError, match=r"(?s)drifted: greets.*return len.*another hash seed"):
        assert_deterministic(Greets, Greeting("shaky"))
