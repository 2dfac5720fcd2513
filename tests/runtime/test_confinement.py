"""Effects that Python's own hooks cannot see: those of C libraries and of other threads."""

import ctypes
import socket
import sys
from contextlib import suppress

import pytest
from runtime_support import check, counting_server, without_confinement, write_workflow

from determinism_runtime import EngineError, load_scenario

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines the workers")

NATIVE = """
    import ctypes, os, socket
    libc = ctypes.CDLL(None)
    def append(path):
        libc.write(libc.open(path.encode(), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644), b"x", 1)
"""
OUTBOX = """
    import queue, threading, urllib.request
    pending = queue.Queue()
    def work():
        while url := pending.get():
            try:
                urllib.request.urlopen(url).read()
            except OSError:
                pass
            pending.task_done()
    threading.Thread(target=work, daemon=True).start()
    @activity()
    async def send(url: str) -> None:
        pending.put(url)
        pending.join()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("allowed", [False, True])
def test_a_write_from_c_is_refused_at_its_line_or_happens_once(allowed, folder):
    report = check(write_workflow(folder, f"append({str(folder / 'ledger')!r})", NATIVE), allow_effects=allowed)
    assert [(effect.kind, effect.refused) for effect in report.effects] == [("file", not allowed)]
    assert "libc.write(libc.open(" in report.as_text()
    assert [path.read_text() for path in folder.glob("ledger")] == ["x"] * allowed


@pytest.mark.parametrize(
    "call", ["unlink(b'kept')", "rename(b'kept', b'new')", "truncate(b'kept', 0)", "mkdir(b'new', 7)"]
)
def test_c_changes_no_file(call, folder):
    (folder / "kept").write_text("whole")
    assert check(write_workflow(folder, f"libc.{call}", NATIVE)).verdict == "effect"
    assert ((folder / "kept").read_text(), (folder / "new").exists()) == ("whole", False)


@pytest.mark.parametrize("kind", ["tcp", "udp", "unix"])
def test_c_reaches_no_server(kind, folder):
    family = socket.AF_UNIX if kind == "unix" else socket.AF_INET
    style = socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM
    with socket.socket(family, style | socket.SOCK_NONBLOCK) as server:
        server.bind("server" if kind == "unix" else ("127.0.0.1", 0))
        with suppress(OSError):
            server.listen()
        where = b"server" if kind == "unix" else server.getsockname()[1].to_bytes(2) + bytes([127, 0, 0, 1])
        address = (bytes(ctypes.c_ushort(family)) + where).ljust(16, b"\0")
        call = "sendto(descriptor, b'x', 1, 0," if kind == "udp" else "connect(descriptor,"
        body = f"descriptor = libc.socket({family.value}, {style.value}, 0)\nlibc.{call} {address!r}, 16)"
        # A report shows an address only if the source holds it.
        report = check(write_workflow(folder, f"{body}  # {server.getsockname()}", NATIVE))
        with pytest.raises(BlockingIOError):
            server.recv(1) if kind == "udp" else server.accept()
    (effect,) = report.effects
    assert (effect.kind, "server" in effect.operation or "127.0.0.1:" in effect.operation) == ("network", True)


def test_an_import_that_needs_a_write_from_c_is_told_why_it_failed(folder):
    path = write_workflow(folder, "pass", NATIVE + "    assert libc.mkdir(b'cache', 0o755) == 0")
    with pytest.raises(EngineError, match=r"cannot load .*mkdir(at)?\('cache'\) was refused, because each"):
        check(path)


@pytest.mark.parametrize(
    ("body", "options", "verdict", "sent"),
    [
        ("pending.put(url); pending.join()", {}, "effect", 0),
        ("pending.put(url)", {}, "effect", 0),
        ("pending.put(url); pending.join()", {"allow_effects": True}, "effect", 1),
        ("await send(url)", {"run_activities": True}, "deterministic", 1),
    ],
)
def test_a_sender_thread_sends_only_what_is_allowed_and_once(body, options, verdict, sent, folder):
    path = write_workflow(folder, body, OUTBOX, parameters=", url")
    with counting_server() as (url, requests):
        assert check(path, scenario=load_scenario({"input": url}), **options).verdict == verdict
    assert len(requests) == sent


def test_running_activities_lets_their_c_code_write_and_not_the_workflows(folder):
    top = NATIVE + "    @activity()\n    async def book() -> None: append('booked')"
    report = check(write_workflow(folder, "await book()\nappend('ledger')", top), run_activities=True)
    assert (report.verdict, (folder / "booked").read_text(), (folder / "ledger").exists()) == ("effect", "x", False)


def test_a_log_file_is_no_effect_and_gets_no_line(folder):
    top = "import logging\nlogging.basicConfig(filename='app.log')"
    assert check(write_workflow(folder, "logging.error('sold')", top)).verdict == "deterministic"
    assert not (folder / "app.log").exists()


@pytest.mark.parametrize("top", [NATIVE + "    append('ledger')", "try: import yaml._yaml\nexcept Exception: pass"])
def test_without_confinement_native_code_runs_only_on_request(top, folder):
    path = write_workflow(folder, "pass", top)
    result = without_confinement(path)
    assert (result.returncode, "pass --allow-native" in result.stderr, (folder / "ledger").exists()) == (2, True, False)
    assert without_confinement(path, "--allow-native").returncode == 0


def test_without_confinement_pydantic_loads_and_a_thread_is_still_refused(folder):
    top = OUTBOX + "    import pydantic, sqlite3\n    class Order(pydantic.BaseModel): ..."
    with counting_server() as (url, requests):
        result = without_confinement(
            write_workflow(folder, f"pending.put({url!r}); pending.join()", top, "", ", n: int")
        )
    assert (result.returncode, requests) == (1, []), result.stderr
