"""With default flags no file outside the checker's own folder changes, and an effect that is allowed happens once."""

import gzip
import os
import socket
import sys
import textwrap
import threading
import uuid
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from runtime_support import check, check_afresh, run_cli, without_confinement, write_temporal, write_workflow

from determinism_runtime import EngineError, load_scenario

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines the workers")

SYSTEMS = {"confined": partial(run_cli, "replay"), "unconfined": without_confinement}
PASSED_THROUGH = "with workflow.unsafe.imports_passed_through():\n    import setup"
LIBC = "import ctypes, os\nlibc = ctypes.CDLL(None)\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs").mkdir()
    for name in ("app.log", "app.log.1", "app.log.2001-01-01", "app.log.2001-01-02", "app.old.log"):
        (tmp_path / "logs" / name).write_text(f"real {name}\n")
        os.utime(tmp_path / "logs" / name, (1e9, 1e9))
    return tmp_path


def snapshot(folder):
    stats = {path: path.lstat() for path in (folder, *folder.rglob("*"))}
    return {
        path: (stat.st_mode, stat.st_mtime_ns, stat.st_ctime_ns, path.is_file() and path.read_bytes())
        for path, stat in stats.items()
    }


def write_setup(folder, source):
    (folder / "setup.py").write_text(f"import os\nLOGS = {str(folder / 'logs')!r}\n{textwrap.dedent(source)}")


SETUPS = {
    "logging": """
        import logging, logging.handlers as handlers, pathlib
        class MakesFolder(logging.FileHandler):
            def _open(self):
                os.makedirs(os.path.dirname(self.baseFilename), exist_ok=True)
                return super()._open()
        pathlib.Path(LOGS, "new").mkdir(exist_ok=True)
        log = logging.getLogger("shop")
        # An error inside a handler would otherwise be swallowed.
        logging.Handler.handleError = lambda *_: 1 / 0
        for handler in (
            handlers.TimedRotatingFileHandler(f"{LOGS}/app.log", when="S", backupCount=1),
            handlers.RotatingFileHandler(f"{LOGS}/app.log", maxBytes=5, backupCount=1),
            handlers.WatchedFileHandler(f"{LOGS}/new/watched.log"),
            MakesFolder(f"{LOGS}/late/app.log", delay=True),
            logging.StreamHandler(open("relative.log", "w")),
        ):
            log.addHandler(handler)
        def note():
            log.error("sold"); log.error("paid")
    """,
    "loguru": """
        from loguru import logger
        logger.add(f"{LOGS}/app.log", rotation=5, retention=1, compression="gz", catch=False)
        logger.add(f"{LOGS}/queued/{{time}}.log", rotation=5, compression="zip", enqueue=True)
        logger.error("loaded")
        def note():
            logger.error("sold"); logger.complete()
    """,
    "import": """
        import atexit, shutil, sys, tempfile, threading, weakref
        sys.dont_write_bytecode = False
        import cacher
        with open(f"{LOGS}/../logs/app.log", "a") as file:
            file.write("more")
        assert open(f"{LOGS}/app.log").read() == "real app.log\\nmore"
        with tempfile.TemporaryDirectory(dir=LOGS) as inner, tempfile.NamedTemporaryFile(dir=inner) as file:
            os.fchmod(file.fileno(), 0o600)
        thread = threading.Thread(target=os.remove, args=[f"{LOGS}/app.log.1"])
        thread.start(); thread.join()
        assert not os.path.exists(f"{LOGS}/app.log.1")
        shutil.rmtree(LOGS); os.mkdir(LOGS)
        atexit.register(os.remove, f"{LOGS}/app.old.log")
        def note(): ...
    """,
}
CACHER = """\
import os, subprocess, tempfile
folder = os.path.join(os.path.dirname(__file__), "cache")
os.makedirs(folder, exist_ok=True)
os.close(os.open(f"{folder}/lock", os.O_CREAT | os.O_EXCL))
descriptor, draft = tempfile.mkstemp(dir=folder)
os.write(descriptor, b"table")
os.replace(draft, f"{folder}/table")
assert open(f"{folder}/table").read() == "table"
try:
    subprocess.run(["touch", __file__])
except OSError:
    pass
"""


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("name", SETUPS)
def test_logging_and_imports_work_and_change_no_file(name, system, folder):
    packages = folder / "base/lib/python{}.{}/site-packages".format(*sys.version_info)
    packages.mkdir(parents=True)
    (packages / "cacher.py").write_text(CACHER)
    write_setup(folder, SETUPS[name])
    # The sandbox would refuse the `open` of a rotation.
    path = write_temporal(folder, "setup.note()", PASSED_THROUGH)
    path.write_text(path.read_text().replace("@workflow.defn", "@workflow.defn(sandboxed=False)"))
    before = snapshot(folder)
    result = SYSTEMS[system](
        path, env=os.environ | {"PYTHONUSERBASE": str(folder / "base"), "PYTHONPATH": str(packages)}
    )
    assert result.stdout.startswith("deterministic"), result.stdout + result.stderr
    assert snapshot(folder) == before


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(
    "body", ["setup.ledger.write('x')", "os.mkfifo('pipe')", "os.fchmod(setup.readable.fileno(), 0o600)"]
)
def test_workflow_code_is_refused_what_an_import_opened_and_a_finalizer_changes_nothing(body, system, folder):
    write_setup(folder, "ledger = open(f'{LOGS}/app.log', 'a', buffering=1)\nreadable = open(f'{LOGS}/app.log.1')")
    members = "def __init__(self): weakref.finalize(self, os.remove, setup.LOGS + '/app.old.log')"
    path = write_workflow(folder, body, "import gc, os, setup, weakref\ngc.set_threshold(1)", members)
    before = snapshot(folder)
    assert SYSTEMS[system](path).stdout.startswith("effect")
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    "call",
    [
        "libc.truncate(b'/dev/..' + LOG, 0)",
        "libc.truncate(b'/proc/self/cwd/logs/app.log', 0)",
        "libc.truncate(b'/proc/self/fd/%d' % READABLE, 0)",
        "libc.fchmod(READABLE, 0o600)",
        "libc.futimens(READABLE, None)",
        "libc.link(LOG, COPY + b'2')",
        "libc.symlink(LOG, COPY + b'2'); libc.truncate(COPY + b'2', 0)",
        "libc.unlinkat(FOLDER, b'app.log', 0)",
        "libc.bind(libc.socket(1, 1, 0), bytes(ctypes.c_ushort(1)) + b'socket', 8)",
    ],
)
def test_c_changes_no_file_through_a_path_that_looks_harmless(call, folder):
    top = f"{LIBC}LOG = {bytes(folder / 'logs/app.log')!r}\nCOPY = open('copy', 'w').name.encode()\n"
    top += "READABLE, FOLDER = os.open(LOG, 0), os.open(os.path.dirname(LOG), 0)"
    path = write_workflow(folder, call, top)
    before = snapshot(folder)
    assert check(path).verdict == "effect"
    assert snapshot(folder) == before


def test_shared_memory_is_a_folder_like_any_other(folder):
    target = Path(f"/dev/shm/determinism-test-{uuid.uuid4()}")
    try:
        report = check(write_workflow(folder, f"libc.creat({bytes(target)!r}, 0o600)", LIBC))
        assert (report.verdict, target.exists()) == ("effect", False)
    finally:
        target.unlink(missing_ok=True)


def test_a_lock_between_processes_keeps_no_name_in_shared_memory(folder):
    top = "import multiprocessing\nassert multiprocessing.get_context('spawn').Lock()._semlock.name is None"
    assert check(write_workflow(folder, "pass", top)).verdict == "deterministic"


@contextmanager
def listener():
    """A loopback server. Yields its address, and a list that gains what each connection sent."""
    received = []

    def serve():
        while (data := server.accept()[0].makefile("rb").read()) != b"end":
            received.append(data)

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield server.getsockname(), received
        with socket.create_connection(server.getsockname()) as last:
            last.sendall(b"end")
        thread.join(30)


def test_what_a_start_up_hook_opened_leads_nowhere(folder, monkeypatch):
    with listener() as (address, received):
        (folder / "sitecustomize.py").write_text(
            f"import socket\nlog = open('logs/app.log', 'ab', 0)\nline = socket.create_connection({address})"
        )
        monkeypatch.setenv("PYTHONPATH", str(folder))
        body = "hook.log.write(b'x'); os.write(hook.line.fileno(), b'x')"
        check_afresh(write_workflow(folder, body, "import os, sitecustomize as hook"))
    assert (set(received), (folder / "logs/app.log").read_text()) == ({b""}, "real app.log\n")


def test_a_connection_of_the_import_is_made_and_used_once_and_only_if_allowed(folder):
    with listener() as (address, received):
        path = write_workflow(
            folder, "line.sendall(b'x')", f"import socket\nline = socket.create_connection({address})"
        )
        with pytest.raises(EngineError, match="was refused"):
            check(path)
        report = check(path, allow_effects=True)
    assert ([effect.kind for effect in report.effects], received) == (["network"], [b"x"])
    assert "Nothing was replayed" in report.as_text()


def test_a_send_that_python_does_not_see_happens_once_and_gets_no_verdict(folder):
    with listener() as (address, received):
        top = f"{LIBC}import socket\nline = socket.create_connection({address})"
        path = write_workflow(folder, "libc.write(line.fileno(), b'x', 1)", top)
        with pytest.raises(EngineError, match=r"recorded and not replayed: each replay would repeat socket\."):
            check(path, allow_effects=True, save_history="run")
        report = check(path, allow_effects=True, histories=["run"])
    assert (report.verdict, report.replays, received) == ("deterministic", 1, [b"x", b"x"])
    assert "were not varied" in report.as_text()


def test_workflow_code_may_not_use_the_connection_of_an_activity(folder):
    with listener() as (address, received):
        top = (
            f"import socket\npool = []\n@activity()\nasync def dial(): pool.append(socket.create_connection({address}))"
        )
        report = check(write_workflow(folder, "await dial()\npool[0].send(b'x')", top), run_activities=True)
    assert (report.verdict, received) == ("effect", [b""])


@pytest.mark.parametrize(
    ("top", "body", "verdict"),
    [
        ("ledger = open(LEDGER, 'a')", "ledger.write('x')", "effect"),
        ("with open(LEDGER, 'a') as file: file.write('x')", "pass", "deterministic"),
        ("ledger = os.open(LEDGER, os.O_WRONLY | os.O_CREAT | os.O_APPEND)", "os.write(ledger, b'x')", "effect"),
        ("logging.basicConfig(filename=LEDGER, format='%(message)s')", "logging.error('x')", "deterministic"),
    ],
)
def test_an_allowed_write_happens_once(top, body, verdict, folder):
    path = write_workflow(folder, body, f"import logging, os\nLEDGER = {str(folder / 'ledger')!r}\n{top}")
    assert check(path, allow_effects=True).verdict == verdict
    assert (folder / "ledger").read_text().strip() == "x"


def test_a_write_from_c_at_import_happens_once(folder):
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
    top = f"{LIBC}libc.write(libc.open({bytes(folder / 'ledger')!r}, {flags}, 0o600), b'x', 1)"
    with pytest.raises(EngineError, match="recorded and not replayed"):
        check(write_workflow(folder, "pass", top), allow_effects=True)
    assert (folder / "ledger").read_text() == "x"


def test_a_query_with_an_allowed_effect_is_asked_once(folder):
    members = "@workflow.query()\ndef status(self):\n    with open('ledger', 'a') as file: file.write('x')"
    path = write_workflow(folder, "await record()\nawait record()", members=members)
    assert check(path, allow_effects=True, scenario=load_scenario({})).verdict == "effect"
    assert (folder / "ledger").read_text() == "x"


def test_what_would_import_a_file_twice_with_effects_is_an_error(folder):
    path = write_temporal(folder, "pass")
    for engine in ("reference", "temporal"):
        check(path, engine=engine, save_history=engine)
    with pytest.raises(EngineError, match="two engines recorded these histories"):
        check(path, histories=["reference", "temporal"], allow_effects=True)
    assert "name its file" in run_cli("replay", ".", "--history", "temporal", "--allow-effects").stderr
    (folder / "shim.py").write_text("from determinism_runtime import workflow\nopen('ledger', 'a').write('x')")
    path.write_text(
        "from shim import workflow\n@workflow.define(name='f')\nclass F:\n"
        " @workflow.entrypoint\n async def run(self): pass"
    )
    with pytest.raises(EngineError, match="a second import would repeat effects: use --engine reference"):
        check(path, engine=None, allow_effects=True)
    assert (folder / "ledger").read_text() == "x"


@pytest.mark.parametrize("allow_effects", [False, True])
def test_a_file_that_an_import_drops_is_closed_at_once(allow_effects, folder):
    top = "import gc\ngc.disable()\nopen('menu', 'w').write('soup')\nassert open('menu').read() == 'soup'"
    assert check(write_workflow(folder, "pass", top), allow_effects=allow_effects).verdict == "deterministic"
    assert (folder / "menu").exists() == allow_effects


@pytest.mark.parametrize(
    ("top", "write"),
    [("", "open('menu', 'w').write('soup')"), ("files = [open('menu', 'w')]", "files.pop().write('soup')")],
)
def test_a_file_that_workflow_code_drops_can_be_read_back(top, write, folder):
    body = f"{write}\nopen('copy', 'w').write(open('menu').read())\ngc.collect()"
    check(write_workflow(folder, body, f"import gc\ngc.disable()\n{top}"), allow_effects=True)
    assert (folder / "copy").read_text() == "soup"


@pytest.mark.parametrize("engine", ["reference", "temporal"])
def test_allowed_effects_that_wait_for_the_exit_happen_once(engine, folder):
    write_setup(
        folder,
        """
        import atexit, gzip, logging.handlers, threading, time
        packed = gzip.open("packed", "at")
        by_descriptor = os.fdopen(os.open("by_descriptor", os.O_WRONLY | os.O_CREAT | os.O_APPEND), "w")
        log = logging.getLogger("buffered")
        log.addHandler(logging.handlers.MemoryHandler(99, target=logging.FileHandler("buffered")))
        def append(name):
            with open(name, "a") as file:
                file.write("x")
        def act():
            packed.write("x"); by_descriptor.write("x"); log.warning("x")
            atexit.register(append, "at_exit")
            threading.Timer(0.5, append, ["late"]).start()
        """,
    )
    path = write_temporal(folder, "setup.act()", "import setup")
    path.write_text(path.read_text().replace("@workflow.defn", "@workflow.defn(sandboxed=False)"))
    assert "did not finish" not in check(path, engine=engine, allow_effects=True).as_text()
    written = [(folder / name).read_text().strip() for name in ("by_descriptor", "buffered", "at_exit", "late")]
    assert (written, gzip.decompress((folder / "packed").read_bytes())) == (["x"] * 4, b"x")


def test_an_allowed_thread_that_never_ends_is_stopped_and_reported(folder):
    path = write_workflow(folder, "threading.Thread(target=threading.Event().wait).start()", "import threading")
    report = check(path, allow_effects=True, scenario=load_scenario({"task_timeout": 2}))
    assert (report.verdict, "did not finish" in report.as_text()) == ("effect", True)


def test_the_advice_for_a_refusal_leads_to_a_verdict(folder):
    with pytest.raises(EngineError, match="in a function that only activities call") as raised:
        check(write_workflow(folder, "pass", "import sqlite3\nstore = sqlite3.connect('store.db')"))
    assert "--allow-effects" not in str(raised.value)
    moved = "import sqlite3\n@activity()\nasync def save() -> None: sqlite3.connect('store.db')"
    assert check(write_workflow(folder, "await save()", moved)).verdict == "deterministic"
    path = write_workflow(folder, "pass", "open('menu', 'w').close()")
    with pytest.raises(EngineError, match="--allow-effects lets it through"):
        check(path, run_activities=True)
    assert check(path, run_activities=True, allow_effects=True).verdict == "deterministic"


def test_an_import_sees_its_own_changes_when_it_lists_a_real_folder(folder):
    write_setup(
        folder,
        """
        import glob, pathlib
        expected = sorted({*os.listdir(LOGS), "new.log", "inner"} - {"app.log.1"})
        os.mkdir(f"{LOGS}/inner"); os.remove(f"{LOGS}/app.log.1")
        for name in ("new.log", "app.log"):
            pathlib.Path(LOGS, name).write_text("new")
        assert sorted(os.listdir(LOGS)) == sorted(map(os.fsdecode, os.listdir(os.fsencode(LOGS)))) == expected
        assert sorted(path.name for path in pathlib.Path(LOGS).iterdir()) == expected
        assert glob.glob(f"{LOGS}/new*") == [f"{LOGS}/new.log"]
        assert next(os.walk(LOGS))[1] == ["inner"]
        assert {entry.name: entry.stat().st_size for entry in os.scandir(LOGS)}["app.log"] == 3
        """,
    )
    path = write_workflow(folder, "pass", "import setup")
    before = snapshot(folder)
    assert check(path).verdict == "deterministic"
    assert snapshot(folder) == before
