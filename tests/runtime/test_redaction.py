"""A report is meant for CI logs, so it shows only what source code or the scenario holds."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from runtime_support import SDK_BEHAVIOURS, check, run_cli, write_temporal, write_workflow

from determinism_runtime import EngineError, Journal, load_scenario

KEY, PIN = "zq7Kx-w9Plm", 73915
READ = "import base64, configparser, json, pathlib, tomllib\nHERE = pathlib.Path(__file__).parent\n"
FROM_FILE = READ + "KEY = (HERE / 'key').read_text()\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "key").write_text(KEY)
    return tmp_path


def leaks(*outputs):
    forms = [*KEY.split("-"), str(PIN), base64.b64encode(KEY.encode()).decode()[:10], KEY.encode().hex()]
    return [form for form in forms for output in outputs if form.lower() in output.lower()]


@pytest.mark.parametrize(
    ("name", "content", "read"),
    [
        ("s.json", json.dumps({"key": KEY}), "json.loads(TEXT)['key']"),
        ("s.toml", f"pin = {PIN}", "tomllib.loads(TEXT)['pin']"),
        (".env", f"KEY={KEY}", "TEXT.partition('=')[2]"),
        ("local_settings.py", f"KEY = {KEY!r}", "__import__('local_settings').KEY"),
    ],
)
def test_a_value_from_a_file_is_hidden_in_each_form_and_the_difference_is_not(name, content, read, folder):
    (folder / name).write_text(content)
    top = f"{READ}TEXT = (HERE / {name!r}).read_text()\nKEY = {read}\nDATA = str(KEY).encode()"
    forms = "KEY, f'Bearer {KEY}', base64.b64encode(DATA).decode(), DATA.hex(), DATA, {str(KEY): 1}"
    path = write_workflow(
        folder, f"await record([dish, 'table', len(DATA) * 3, hash('a'), {forms}])", top, "", ", dish"
    )
    report = check(path, scenario=load_scenario({"input": "tarte"}), save_history="run")
    assert not leaks(report.as_text(), report.as_json(), repr(report), (folder / "run").read_text())
    recorded, replayed = (
        json.loads(re.search(rf"^{side}: activity record\((.*)\)$", report.as_text(), re.MULTILINE)[1])
        for side in ("recorded", "replayed")
    )
    assert [index for index, value in enumerate(recorded) if value != replayed[index]] == [3]
    assert (recorded[:2], recorded[2] % 3, recorded[5][:14]) == (["tarte", "table"], 0, "Bearer <hidden")


@pytest.mark.parametrize(
    ("top", "body", "shown"),
    [
        ("int(KEY)", "pass", "ValueError: invalid literal for int() with base 10: '<hidden 1>' (at flow.py:"),
        ("", "raise RuntimeError(f'refused {KEY} twice')", "RuntimeError: refused <hidden 1> twice (at flow.py:"),
        ("", "None[KEY]", "TypeError: 'NoneType' object is not subscriptable"),
        ("import os", "os.system(f'curl -u {KEY}')", "process: os.system('curl -u <hidden 1>'), refused"),
        ("import os, sys", "print(KEY, file=sys.stderr, flush=True); os._exit(3)", "ended with status 3. <hidden 1>"),
    ],
)
def test_errors_and_effects_stay_readable_without_it(top, body, shown, folder):
    result = run_cli("replay", "--engine", "reference", write_workflow(folder, body, FROM_FILE + top))
    assert shown in result.stdout + result.stderr
    assert not leaks(result.stdout, result.stderr)


def test_a_made_up_result_does_not_repeat_it(folder):
    top = FROM_FILE + "@activity()\nasync def pick(keys: list[str]) -> set[str]: ..."
    report = check(write_workflow(folder, "await pick([KEY])\nreturn hash(dish)", top, parameters=", dish: str"))
    assert report.scenario["activities"]["pick"]["returns"][0].startswith("<hidden")
    assert not leaks(report.as_text(), report.as_json())


def test_a_failed_test_does_not_print_it(folder):
    write_workflow(folder, "raise RuntimeError(KEY)", FROM_FILE, name="raises.py")
    write_workflow(folder, "return [KEY, hash('a')]", FROM_FILE, name="drifts.py")
    tests = [
        f"def test_{name}(): assert_deterministic('{name}.py', engine='reference')" for name in ("raises", "drifts")
    ]
    (folder / "test_it.py").write_text("\n".join(["from determinism_runtime.testing import *", *tests]))
    output = subprocess.run([sys.executable, "-m", "pytest", "-lvv"], capture_output=True, text=True).stdout
    assert ("2 failed" in output, leaks(output)) == (True, [])


def test_the_history_of_a_faulty_run_hides_it_and_still_replays(folder):
    top = "with workflow.unsafe.imports_passed_through():\n    from keys import KEY\n"
    (folder / "keys.py").write_text(FROM_FILE)
    body = """
        await workflow.execute_activity(record, [KEY, hash('a')], **LIMIT)
        if not workflow.info().continued_run_id:
            workflow.continue_as_new(memo={'key': KEY})
    """
    path = write_temporal(folder, body, top)
    assert check(path, engine="temporal", save_history="run").verdict == "drifted"
    starts = [event.options.for_sdk.decode(errors="replace") for event in Journal.open("run").events]
    assert not leaks((folder / "run").read_text(), *starts)
    assert check(path, histories=["run"]).verdict == "deterministic"


def test_the_history_of_a_deterministic_run_is_whole_and_shows_a_later_drift(folder):
    path = write_workflow(folder, "await record(KEY)", FROM_FILE)
    assert check(path, save_history="run").verdict == check(path, histories=["run"]).verdict == "deterministic"
    (folder / "key").write_text("rotated-8841")
    report = check(path, histories=["run"])
    assert (report.verdict, leaks(report.as_text(), report.as_json())) == ("drifted", [])


def test_real_results_stay_in_the_history_of_a_faulty_run_and_out_of_its_report(folder):
    top = FROM_FILE + "@activity()\nasync def fetch() -> str: return KEY"
    path = write_workflow(folder, "await record([await fetch(), hash('a')])", top)
    assert not leaks(check(path, run_activities=True, save_history="run").as_json())
    assert (folder / "run").read_text().count(KEY) == 1


@pytest.mark.parametrize("encoding", ["json/plain", "json/wf_v1"])
def test_the_payloads_of_a_servers_history_are_hidden(encoding, folder):
    history = json.loads(SDK_BEHAVIOURS.with_name("sealed.json").read_text())
    metadata = {"encoding": encoding, "__internal_execution_token": KEY}
    payload = {
        "metadata": {name: base64.b64encode(text.encode()).decode() for name, text in metadata.items()},
        "data": base64.b64encode(json.dumps({"customer": KEY, "card": PIN}).encode()).decode(),
    }
    history["events"][0]["workflowExecutionStartedEventAttributes"].pop("input")
    scheduled = next(each for event in history["events"] if (each := event.get("activityTaskScheduledEventAttributes")))
    scheduled["input"] = {"payloads": [payload]}
    (folder / "run.json").write_text(json.dumps(history))
    path = write_temporal(folder, "await asyncio.sleep(1)")
    path.write_text(path.read_text().replace("class Flow", "class Order"))
    report = check(path, histories=["run.json"])
    command = report.as_data()["differences"][0]["recorded"][0]["command"]
    assert (report.verdict, "<hidden" in command, "$payload" in report.as_json()) == ("diverged", True, False)
    assert re.search(r"failed: \[TMPRL1100\] Nondeterminism [^<]*ActivityTaskScheduled", report.as_text())
    assert not leaks(report.as_text(), report.as_json())


def test_a_history_that_is_not_text_is_not_quoted(folder):
    (folder / "run.json").write_bytes(f'{{"events": "{KEY}'.encode() + b'\xff"}')
    with pytest.raises(EngineError, match="is not a history") as raised:
        check(write_temporal(folder, "pass"), histories=["run.json"])
    assert not leaks(str(raised.value))


def test_names_that_only_a_history_holds_are_shown(folder):
    shutil.copy(SDK_BEHAVIOURS.with_name("sealed.json"), "run.json")
    (folder / "run.json").write_text((folder / "run.json").read_text().replace('"Order"', '"Zyxxel9"'))
    with pytest.raises(EngineError, match="is a history of Zyxxel9,"):
        check(write_temporal(folder, "pass"), histories=["run.json"])


LITERALS = ["pk_test_QwZrXvBnMk77", "Autumn1987", "zXcQvRbTnYmUkIlOpWsEdFgHjAaZzQqX", "quokkaberry"]
SETTINGS = f"""\
import os, time
A = {LITERALS[0]!r}
B, C = {LITERALS[1]!r}, {LITERALS[2].encode()!r}.decode()  # {LITERALS[3]}
PIN = {PIN}
def header():
    return f"{LITERALS[3]} {{A}}"
def stamp():
    return [time.time(), {LITERALS[1]!r}]  # {LITERALS[3]}
def is_admin(token):
    return token == A
def refuse():
    raise RuntimeError("the wombat hutch is shut to " + A)
"""


def literals_in(*outputs):
    return [word for word in (*LITERALS, str(PIN)) for output in outputs if word.lower() in output.lower()]


@pytest.mark.parametrize("values", ["conf.A, conf.B, conf.C, conf.PIN", "conf.header(), conf.B, conf.C, conf.PIN"])
def test_the_literals_of_another_module_are_hidden_whether_or_not_it_ran(values, folder):
    (folder / "conf.py").write_text(SETTINGS)
    path = write_workflow(folder, f"await record(['header', {values}, hash('a')])", "import conf")
    report = check(path, save_history="run")
    assert 'record(["header", "<hidden' in report.as_text()
    assert not literals_in(report.as_text(), report.as_json(), (folder / "run").read_text())


def test_the_named_file_is_not_public_where_it_only_imports_the_workflow(folder):
    write_workflow(folder, "import conf\nawait record([conf.B, hash('a')])")
    (folder / "conf.py").write_text(SETTINGS + "from flow import Flow")
    report = check(folder / "conf.py")
    assert (report.verdict, literals_in(report.as_text())) == ("drifted", [])


def test_a_quoted_line_of_another_module_keeps_its_code_and_loses_its_literals(folder):
    (folder / "conf.py").write_text(SETTINGS)
    text = check(write_workflow(folder, "await record(conf.stamp())", "import conf")).as_text()
    assert re.search(r"read at conf.py:8: return \[time.time\(\), '<hidden \d+>'\]", text)
    assert not literals_in(text)


def test_a_made_up_input_does_not_repeat_what_another_module_compares_with(folder):
    (folder / "conf.py").write_text(SETTINGS)
    body = "if conf.is_admin(token):\n    await record([token, hash('a')])"
    report = check(write_workflow(folder, body, "import conf", parameters=", token: str"), save_history="run")
    assert "fill in its hidden values" in report.as_text()
    assert not literals_in(report.as_text(), report.as_json(), (folder / "run").read_text())


@pytest.mark.parametrize("place", [".", "base/lib/python{}.{}/site-packages".format(*sys.version_info)])
@pytest.mark.parametrize(
    ("body", "shown"),
    [("conf.refuse()", "the wombat hutch is shut to <hidden 1>"), ("int(conf.B)", "base 10: '<hidden 1>'")],
)
def test_an_error_shows_the_sentence_that_a_module_raises_and_not_its_constants(body, shown, place, folder):
    (folder / place).mkdir(parents=True, exist_ok=True)
    (folder / place / "conf.py").write_text(SETTINGS)
    environment = os.environ | {"PYTHONUSERBASE": str(folder / "base"), "PYTHONPATH": str(folder / place)}
    result = run_cli("replay", write_workflow(folder, body, "import conf"), env=environment)
    assert shown in result.stderr
    assert not literals_in(result.stderr)


def test_a_number_in_the_names_of_a_library_does_not_make_that_number_public(folder):
    packages = folder / "base/lib/python{}.{}/site-packages".format(*sys.version_info)
    packages.mkdir(parents=True)
    (packages / "standards.py").write_text(f"ISO_{PIN} = None\n")
    (folder / "key").write_text(str(PIN))
    environment = os.environ | {"PYTHONUSERBASE": str(folder / "base"), "PYTHONPATH": str(packages)}
    path = write_workflow(folder, "raise RuntimeError(f'refused {KEY}')", FROM_FILE + "import standards")
    assert "refused <hidden 1>" in run_cli("replay", path, env=environment).stderr


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("f'cache/orders/{KEY}.json'", "'cache/orders/<hidden 1>.json'"),
        ("f'/cache/{KEY}/table.py.{PIN}-{KEY}'", "'/cache/<hidden 1>/table.<hidden 2>'"),
        ("f'{KEY}/orders'", "'<hidden 1>'"),
        ("f'https://orders:table@cache/{KEY}'", "'<hidden 1>'"),
    ],
)
def test_a_path_keeps_its_harmless_parts(text, shown, folder):
    (folder / "pin").write_text(str(PIN))
    top = FROM_FILE + "PIN = (HERE / 'pin').read_text()"
    assert f"file: open({shown}), refused" in check(write_workflow(folder, f"open({text}, 'w')", top)).as_text()
